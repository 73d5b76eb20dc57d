"""The memories as an earlier commit had them, and which of today's each has become."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

from postil.markdown.encoding import decode, unix_lines
from postil.markdown.parse import parse
from postil.model import limits
from postil.model.file_paths import is_markdown, is_postils, package_of
from postil.model.memory import Kind, Memory, Scope
from postil.review.audit import Audit
from postil.review.playbook_changes import RUNME_FIELDS, renamed_from
from postil.store.git import Git
from postil.store.packages import package_folder
from postil.store.scopes import FOLDER
from postil.store.shelf import Folder

_MOST_RENAMES = 200
"""Of playbooks that are followed by their likeness, which compares each with each."""


class EarlierMemories:
    """Only the files that differ from the working tree are read from git."""

    def __init__(self, git: Git, commit: str, audit: Audit) -> None:
        self.git, self.commit = git, commit
        self.changed = git.changes(commit)
        """Git's status letter for each path that differs."""
        self.texts: dict[str, str] = {}
        """The earlier text of each memory that has changed, by its uid then."""
        self._folder = f"{self._real(FOLDER)}/"
        same = [each for each in audit.catalog.memories if not self._status(each)]
        touched = [each for each in audit.memories if self._status(each)]
        earlier = [*self._own(), *self._linked(touched), *self._renamed_runbooks(touched)]
        self.memories = [*same, *earlier]
        self.before = {each.uid: each for each in same}
        """Each memory's earlier self, by its present uid."""
        self.removed = self._pair(touched, earlier)

    def touches(self, path: str) -> bool:
        """Say whether the branch changed the file, or the submodule or link that leads to it."""
        parts = self._real(path).split("/")
        return path in self.changed or any(
            "/".join(parts[: n + 1]) in self.changed for n in range(len(parts))
        )

    def _real(self, path: str) -> str:
        real = os.path.realpath(self.git.root / path)
        return real.removeprefix(f"{self.git.root}{os.sep}").replace(os.sep, "/")

    def _status(self, memory: Memory) -> str | None:
        if memory.scope is not Scope.PROJECT:
            return None
        return self.changed.get(memory.path) or self.changed.get(self._real(memory.path))

    def read(self, path: str) -> bytes | None:
        """Return a changed file as it was. Raises Refused if a partial clone lacks it: to guess would hide a change."""
        if self.changed.get(path) == "A":
            return None
        data = self.git.run("cat-file", "blob", f"{self.commit}:{path}")
        return data if len(data) <= limits.MEMORY_BYTES else None

    def _own(self) -> Iterator[Memory]:
        """Yield the earlier selves of the changed files in Postil's own folders."""
        main = Folder(Scope.PROJECT, self.git.root / FOLDER, self.git.root)
        for path in self.changed:
            folder = package_folder(self.git.root, package_of(path)) or main
            name = path.removeprefix(self._folder if folder is main else f"{folder.shown('')}/")
            if name != path and folder.concerns(name, False) and (data := self.read(path)) is not None:
                yield self._noted(folder.parse(name, data), data)

    def _linked(self, touched: list[Memory]) -> Iterator[Memory]:
        """Yield the earlier selves of sources and symlinks. A source's reader needs the disk, so only its text is known."""
        for memory in touched:
            is_own = (
                not memory.source
                and (memory.path if memory.package else memory.path.replace(f"{FOLDER}/", self._folder, 1))
                in self.changed
            )
            path = memory.path if memory.path in self.changed else self._real(memory.path)
            if not is_own and (data := self.read(path)) is not None:
                old = parse(data, memory.path.split(f"{FOLDER}/", 1)[-1], path=memory.path, file=memory.file)
                if memory.source:
                    old = _as_source(memory, old)
                yield self._noted(old, data)

    def _renamed_runbooks(self, touched: list[Memory]) -> Iterator[Memory]:
        """Yield the earlier selves of other tools' runbooks that have new paths."""
        added = [
            each
            for each in touched
            if each.source and each.kind is Kind.PLAYBOOK and self._status(each) == "A"
        ]
        deleted = [path for path, status in self.changed.items() if status == "D" and is_markdown(path)]
        gone = {
            parse(data, path, path=path, file=path): data
            for path in (deleted[:_MOST_RENAMES] if added else ())
            if not is_postils(path) and (data := self.read(path)) is not None
        }
        for memory in added[:_MOST_RENAMES]:
            if old := renamed_from(memory, list(gone)):
                yield self._noted(_as_source(memory, old), gone.pop(old))

    def _noted(self, memory: Memory, data: bytes) -> Memory:
        self.texts[memory.uid] = unix_lines(decode(data).text)
        return memory

    def _pair(self, touched: list[Memory], earlier: list[Memory]) -> list[Memory]:
        """Follow renamed files and changed ids, and return the earlier memories that are gone."""
        left = {each.uid: each for each in earlier}
        fields: list[Callable[[Memory], object]] = [
            attrgetter(each) for each in ("uid", "id", "path", "body")
        ]
        for trait in (*fields, _without_targets, _name_and_title):
            known = {trait(each): each for each in left.values()}
            for memory in touched if known else ():
                if memory.uid not in self.before and (old := known.pop(trait(memory), None)):
                    self.before[memory.uid] = left.pop(old.uid)
        new = [each for each in touched if each.kind is Kind.PLAYBOOK and each.uid not in self.before]
        for memory in new[:_MOST_RENAMES]:
            gone = [each for each in left.values() if each.kind is Kind.PLAYBOOK]
            if old := renamed_from(memory, gone[:_MOST_RENAMES]):
                self.before[memory.uid] = left.pop(old.uid)
        return list(left.values())


def _without_targets(memory: Memory) -> str:
    """Return the body without the targets of its links, which change when the file is moved."""
    return re.sub(
        r"(?<=\[\[)[^\]|\n]{1,300}|(?<=\]\()[^)\n]{1,600}|(?m:^\[[^\]\n]{1,300}\]: .*)", "", memory.body
    )


def _name_and_title(memory: Memory) -> tuple[str, str]:
    return os.path.basename(memory.path), memory.title


def _as_source(memory: Memory, old: Memory) -> Memory:
    """Return a source's memory with the text that its file had, and with what that said about running it."""
    extra = {name: value for name, value in memory.extra.items() if name not in RUNME_FIELDS}
    extra |= {name: old.extra[name] for name in RUNME_FIELDS if name in old.extra}
    return replace(
        memory, body=old.body, body_line=old.body_line, revision=old.revision, params=old.params, extra=extra
    )
