"""Goldfish's `.memories/`, read as the source is, to be kept as Postil's own."""

from collections.abc import Iterator
from pathlib import Path

from postil.model import limits
from postil.model.fields import FIELDS
from postil.model.imports import Skipped
from postil.model.memory import Kind, Memory, Scope, Status
from postil.sources import formats, goldfish
from postil.sources.document import SourceFile
from postil.sources.importers.record import Record, no_store
from postil.store import files


def read(path: Path) -> Iterator[Record | Skipped]:
    store = path / ".memories" if (path / ".memories").is_dir() else path
    folders = ("briefs", "plans", "[0-9][0-9][0-9][0-9]-*")
    known = [file for folder in folders for file in sorted(store.glob(f"{folder}/*.md"))]
    if not known:
        raise no_store(path, "Goldfish store", "a project's folder, or its .memories folder")
    for file in known:
        name = file.relative_to(store).as_posix()
        try:
            if files.inside(store, name) is None:
                raise OSError(0, "it is a link that leads out of the store")
            data = files.read_bytes(file, limits.MEMORY_BYTES)
        except OSError as error:
            yield Skipped(name, f"it cannot be read: {error.strerror}")
            continue
        memory = goldfish.read(SourceFile(store, name, data, formats.GOLDFISH))[0]
        yield Skipped(name, memory.problems[0].message) if memory.problems else _record(memory)
    for file in sorted(store.glob("[!.]*.*")):
        yield Skipped(
            file.name, "it is neither a checkpoint nor a brief; save what still holds with `postil remember`"
        )


def _record(memory: Memory) -> Record:
    record = Record("goldfish", memory.extra, memory.kind, Scope.PROJECT)
    usual = Memory(memory.id, "")
    record.fields |= {
        name: value for name in FIELDS if (value := getattr(memory, name)) != getattr(usual, name)
    }
    record.set("id", memory.id.removesuffix(".md").removeprefix("briefs/").removeprefix("plans/"))
    record.move(id="id")
    for name in ("timestamp", "briefId", "planId"):
        record.rest.pop(name, None)
    # Here the status alone says which plan is the active one.
    if not record.rest.pop("active", None) and memory.kind is Kind.PLAN and memory.status is Status.ACTIVE:
        record.set("status", Status.PROPOSED)
    record.title, record.body = record.fields.pop("title"), memory.body.lstrip("\n")
    return record
