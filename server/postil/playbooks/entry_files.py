"""Finding a playbook by any of its names, and the files that hold its entries."""

import contextlib
import os
import re
from collections.abc import Iterable
from typing import Any

from postil.library.library import Library
from postil.library.references import Name
from postil.library.view import View
from postil.model.entry import Entry
from postil.model.errors import NotFound
from postil.model.memory import Kind, Memory, Sensitivity
from postil.search.conditions import every, has
from postil.search.schema import Facet
from postil.store import file_names, writes
from postil.store.shelf import Folder

_UUID = r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"


class EntryFiles:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._caller = library, library.scopes, library.caller

    def playbook(self, reference: str) -> Memory:
        def find(view: View) -> Memory:
            name = Name(reference, self._library.root)
            playbooks = name.among(each for each in view.candidates([name]) if each.kind is Kind.PLAYBOOK)
            if not playbooks:
                wanted = name.id.casefold()
                known = [
                    each for each in view.select(Facet.KIND, [Kind.PLAYBOOK]) if wanted in _spellings(each)
                ]
                known = [each for each in known if name.scope in (None, each.scope)]
                if known:
                    return Name(known[0].id).only(known)
                raise NotFound(
                    f"No playbook is called '{reference[:200]}'. `postil list --kind playbook` shows them."
                )
            return name.only(playbooks)

        for index in self._library.indexes:
            if not index.whole:  # A server is still starting, and a partial index would pass for an answer.
                index.sync()
        return self._library.ask(find)

    def _names(self, view: View, playbook: Memory) -> list[str]:
        """What an entry may call its playbook, the best first. A name that another has too will not do."""
        short = (playbook.id, Name(playbook.path).file_name)
        rivals = {name: [each for each in view.linked(name) if each.kind is Kind.PLAYBOOK] for name in short}
        return [*(name for name in short if rivals[name] == [playbook]), playbook.ref, *_spellings(playbook)]

    def name_of(self, playbook: Memory) -> str:
        """What a new entry calls it."""
        best = self._library.ask(lambda view: self._names(view, playbook))[0]
        return best if best == playbook.id else playbook.ref

    def all(self, playbook: Memory) -> list[Entry]:
        return _distinct(self._indexed(playbook))

    def _indexed(self, playbook: Memory, key: str | None = None) -> list[Memory]:
        return self._library.ask(lambda view: self._select(view, playbook, key))

    def _select(self, view: View, playbook: Memory, key: str | None) -> list[Memory]:
        own = self._names(view, playbook)
        keyed = [] if key is None else [has(Facet.KEY, [key])]
        of_playbook = has(Facet.PLAYBOOK, {playbook.id, *own})
        found = view.finder.select(every([has(Facet.KIND, [Kind.ENTRY]), of_playbook, *keyed]))
        # An id that two playbooks share means the one in the entry's own scope, as in a link.
        return [
            view.dated(each)
            for each in found
            if each.key and (each.playbook in own or each.scope is playbook.scope)
        ]

    def lineage(self, playbook: Memory, key: str) -> set[str]:
        """A key and those above it. A merge or an edit by hand may have made a ring of them."""

        def walk(view: View) -> set[str]:
            seen = set[str]()
            above: str | None = key
            while above and above not in seen:
                seen.add(above)
                found = _distinct(each for each in self._select(view, playbook, above) if each.key == above)
                above = found[0].memory.parent if found else None
            return seen

        return self._library.ask(walk)

    def find(self, playbook: Memory, key: str) -> Entry | None:
        """Read an entry from the disk, because another process may have written it since the index last looked."""
        indexed = {each.file: each for each in self._indexed(playbook, key)}
        folder_name, stem = file_names.of_entry(playbook.scope, playbook.id, key)
        found = []
        for folder in self._scopes.folders():
            wanted = {name for file in indexed if (name := folder.name_of(file))}
            with contextlib.suppress(OSError):
                beside = os.listdir(folder.file(folder_name))
                wanted |= {f"{folder_name}/{name}" for name in beside if name.startswith(stem)}
            for memory in self._read(folder, wanted):
                known = indexed.get(memory.file)
                if known and known.revision == memory.revision:
                    found.append(known)
                elif known or memory.playbook in (playbook.id, playbook.ref):
                    found.append(memory)
        return next(iter(_distinct(each for each in found if each.key == key)), None)

    def _read(self, folder: Folder, wanted: Iterable[str]) -> list[Memory]:
        found = []
        for name in wanted:
            if folder.concerns(name, False) and folder.reaches(folder.file(name)):
                with contextlib.suppress(NotFound):
                    found.append(folder.parse(name, writes.read(folder, name)))
        return [each for each in found if not each.sensitivity.exceeds(self._caller.ceiling(each.scope))]

    def required(self, playbook: Memory, key: str) -> Entry:
        if entry := self.find(playbook, key):
            return entry
        raise NotFound(f"The playbook {playbook.id} has no entry {key[:200]!r}. Its tree shows the keys.")


def _spellings(playbook: Memory) -> list[str]:
    """Return a playbook's other ids: its `guid`, and its id if that is a UUID. Their case does not matter."""
    ids = [str(playbook.extra.get("guid") or ""), playbook.id if re.fullmatch(_UUID, playbook.id) else ""]
    return [spelt for each in ids if each for spelt in (each, each.casefold(), each.upper())]


def _distinct(memories: Iterable[Memory]) -> list[Entry]:
    """Keep one entry a key, as a merge may leave several: the most personal, the most guarded, the last written."""

    def rank(memory: Memory) -> tuple[Any, ...]:
        written = memory.touched
        level = list(Sensitivity).index(memory.sensitivity)
        return -memory.scope.reach, level, written.timestamp() if written else 0, memory.file

    return [*{each.key: Entry(each) for each in sorted(memories, key=rank)}.values()]
