"""Bringing other tools' stores in. Each record is one atomic write, so a second run finishes a killed one."""

import contextlib
import importlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from postil.library.library import Library
from postil.markdown.parse import parse
from postil.model.errors import BadCall, PostilError, Refused
from postil.model.imports import TOOLS, Outcome, Skipped
from postil.model.memory import Kind, Memory, Scope
from postil.search.index import Progress
from postil.search.schema import Facet
from postil.sources.importers.record import Note, Record
from postil.store import file_names, writes
from postil.store.home import digest
from postil.store.scopes import NO_WORKSPACE
from postil.store.trash import Trash


class _Planned(NamedTuple):
    name: str
    data: bytes
    memory: Memory
    exact: bool


class Imports:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes

    def run(
        self,
        tool: str,
        path: str | Path,
        *,
        scope: Scope | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Outcome:
        """`scope` overrides the one that the store implies. The store is only read."""
        self._library.caller.require_owner("Importing")
        if tool not in TOOLS:
            raise BadCall(f"'{tool}' is not known; use one of {', '.join(TOOLS)}.")
        if scope is Scope.TEAM:
            raise BadCall("scope: a team's memories change by pull request. Import them, then promote them.")
        store = Path(os.path.realpath(os.path.expanduser(path)))
        if not store.exists():
            raise BadCall(
                f"{path} does not exist. Give the folder or file in which {tool} keeps its memories."
            )
        found = list(importlib.import_module(f"postil.sources.importers.{tool}").read(store))
        skipped = [each for each in found if isinstance(each, Skipped)]
        planned = [*_plan([each for each in found if isinstance(each, Record)], scope, skipped)]
        if not self._scopes.root and any(each.memory.scope is not Scope.USER for each in planned):
            raise Refused(f"{NO_WORKSPACE} Or import with `--scope user`.")
        with contextlib.nullcontext() if dry_run else self._scopes.home.locked("imports"):
            new, present = self._new_and_present(planned, skipped)
            for target, count in Counter(each.memory.scope for each in new).items():
                self._library.require_room(target, count)
            imported = [each.memory for each in new] if dry_run else self._write(new, progress)
        notes = (*(each.text for each in found if isinstance(each, Note)), *self._notes(tool, store))
        return Outcome(dry_run, tuple(imported), tuple(present), tuple(skipped), notes)

    def _new_and_present(
        self, planned: list[_Planned], skipped: list[Skipped]
    ) -> tuple[list[_Planned], list[Memory]]:
        """Split records into those to write and those that any scope has, as one may have been promoted since."""
        ids, keys = ({getattr(each.memory, name) or "" for each in planned} for name in ("id", "key"))
        here = self._library.ask(lambda view: view.select(Facet.ID, ids) + view.select(Facet.KEY, keys))
        by_name: dict[object, list[Memory]] = {}
        for memory in here:
            by_name.setdefault(memory.id, []).append(memory)
            by_name.setdefault((memory.playbook, memory.key), []).append(memory)
        forgotten = {(each.memory.id, each.memory.origin) for each in Trash(self._scopes).items()}
        new, present = [], []
        for each in planned:
            memory = each.memory
            key = memory.key and (memory.playbook, memory.key)
            namesakes = by_name.get(memory.id, []) + by_name.get(key, [])
            if same := [other for other in namesakes if _is_same(other, memory)]:
                present.append(same[0])
            elif rivals := [other for other in namesakes if other.scope is memory.scope]:
                skipped.append(
                    Skipped(memory.id, f"{rivals[0].path} has that name already, and was left as it is")
                )
            elif (memory.id, memory.origin) in forgotten:
                skipped.append(
                    Skipped(memory.id, "it was imported and then forgotten; `postil restore` brings it back")
                )
            elif each.exact and os.path.lexists(self._scopes.home.data / "user" / each.name):
                skipped.append(Skipped(memory.id, f"your {each.name} exists already, and was left as it is"))
            else:
                new.append(each)
        return new, present

    def _write(self, planned: list[_Planned], progress: Progress | None) -> list[Memory]:
        folders = {scope: self._scopes.writable(scope) for scope in {each.memory.scope for each in planned}}
        home, written, listed = self._scopes.home, [], dict[Path, set[str]]()
        for name, data, memory, exact in planned:
            written.append(writes.place(home, folders[memory.scope], name, data, exact=exact, listed=listed))
            if progress:
                progress(len(written), len(planned))
        self._library.saved(each.file for each in written)
        return written

    def _notes(self, tool: str, store: Path) -> tuple[str, ...]:
        root = self._scopes.root
        is_read_in_place = root and store in (root, root / ".memories") and self._scopes.config.discover
        note = "Postil also reads .memories/ in place. Remove it after the import, or each will show twice."
        return (note,) if tool == "goldfish" and is_read_in_place else ()


def _is_same(here: Memory, arriving: Memory) -> bool:
    """An entry goes by its key, whoever wrote it last, and its playbook may be one that the user made."""
    if arriving.kind is Kind.ENTRY or arriving.origin == "agentplaybooks":
        return here.kind is arriving.kind
    return here.origin == arriving.origin and here.created == arriving.created


def _plan(records: list[Record], scope: Scope | None, skipped: list[Skipped]) -> Iterator[_Planned]:
    """Render each record as the file that it will be, so that a dry run meets every refusal of a real one."""
    contents: dict[str, bytes] = {}
    for record in records:
        try:
            given, data = record.id, record.content()
            if given in contents and contents[given] == data:
                raise Refused("it is in the store twice")
            if not given or given in contents:
                record.set("id", f"{given or record.tool}-{digest(data.hex())[:8]}")
                data = record.content()
            writes.vet(data, "its file")
            memory = parse(data, scope=record.scope if record.name else scope or record.scope)
        except (PostilError, RecursionError) as error:
            skipped.append(Skipped(record.id or record.title, str(error).removeprefix("Not saved: ")))
            continue
        if contents.setdefault(record.id, data) is data:
            name = record.name or _name(memory)
            yield _Planned(name, data, parse(data, name, scope=memory.scope), bool(record.name))


def _name(memory: Memory) -> str:
    """Name a record's file as `remember` and `entry set` would."""
    if memory.kind is Kind.ENTRY:
        return "/".join(file_names.of_entry(memory.scope, memory.playbook or "", memory.key or "")) + ".md"
    return f"{file_names.of_memory(memory)}.md"
