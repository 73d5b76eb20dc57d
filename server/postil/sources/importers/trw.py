"""TRW's store: its SQLite database, or the YAML copies where there is none."""

import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from postil.markdown import yaml_tree
from postil.model.errors import Refused
from postil.model.imports import Skipped
from postil.model.memory import Kind, Scope, Status
from postil.sources.importers.record import Note, Record, attempt, converted, json_of, no_store, read_text
from postil.store.git import Git

_KINDS = {"incident": Kind.INCIDENT, "convention": Kind.CONVENTION, "workaround": Kind.WORKAROUND}
_TEXTS = ("id", "content", "detail", "nudge_line")
"""Columns that are never JSON, whatever they start with."""


def read(path: Path) -> Iterator[Record | Skipped | Note]:
    store = path / ".trw" if (path / ".trw").is_dir() else path
    databases = [each for each in (path, store / "memory/memory.db", store / "memory.db") if each.is_file()]
    copies = sorted(store.glob("learnings/entries/*.y*ml"))
    if not databases and not copies:
        raise no_store(path, "TRW store", "a project's folder, its .trw folder, or its memory.db")
    rows = _table(databases[0]) if databases else [(each.name, attempt(_yaml, each)) for each in copies]
    known = {str(row.get("id")) for _, row in rows if isinstance(row, dict) and row.get("id")}
    older: dict[str, list[str]] = {}
    for _, row in rows:
        if isinstance(row, dict) and str(row.get("invalidated_by")) in known:
            older.setdefault(str(row["invalidated_by"]), []).append(str(row.get("id")))
    personal = path.is_relative_to(Path.home().resolve() / ".trw") or path == Path.home().resolve()
    # The project's YAML copies include the user tier's learnings, unmarked, so none may be newly shared unread.
    unshared = set() if personal or databases else {each.name for each in copies} - _committed(store)
    for where, row in rows:
        usual = Scope.USER if personal else Scope.PRIVATE if where in unshared else Scope.PROJECT
        yield from converted([(where, row)], partial(_learning, older, usual))
    if not databases:
        yield Note(
            "There is no memory.db, so the YAML copies were read. They lack supersession: "
            "a learning that was replaced arrives as current."
        )
    if unshared:
        yield Note(
            "The YAML copies do not say which learnings are personal, so without `--scope` those that are "
            "not committed go to the private scope. Share the project's with `postil promote`."
        )


def _committed(store: Path) -> set[str]:
    """The names of the copies that the project's colleagues have already."""
    git = Git.at(store.parent)
    listing = ("ls-tree", "-z", "--name-only", f"HEAD:{store.name}/learnings/entries")
    return set(git.names(*listing)) if git else set()


def _table(database: Path) -> list[tuple[str, Any]]:
    """Read a table from a copy: SQLite writes beside a database in WAL mode even to read it."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for suffix in ("", "-wal", "-journal"):
                with contextlib.suppress(FileNotFoundError):
                    shutil.copyfile(f"{database}{suffix}", f"{scratch}/copy{suffix}")
            with contextlib.closing(sqlite3.connect(f"{scratch}/copy")) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = lambda data: data.decode(errors="replace")
                rows = [dict(row) for row in connection.execute("SELECT * FROM memories")]
    except (sqlite3.Error, OSError) as error:
        raise Refused(
            f"{database} cannot be read: {error}. Stop TRW and try again, or import a copy of .trw without it."
        ) from None
    return [(database.name, {name: _cell(name, value) for name, value in row.items()}) for row in rows]


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, str) and name not in _TEXTS and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            return json_of(value)
    return value.hex() if isinstance(value, bytes) else value


def _yaml(file: Path) -> Any:
    try:
        node = yaml_tree.compose(read_text(file))
    except yaml_tree.Unreadable as error:
        raise ValueError(f"it is not YAML: {error}") from None
    return node and node.value(typed=True)


def _learning(older: dict[str, list[str]], usual: Scope, row: dict[str, Any]) -> Record:
    metadata = row["metadata"] if isinstance(row.get("metadata"), dict) else {}
    if str(metadata.get("system_canary")).lower() in ("true", "1"):
        raise ValueError("it is one of TRW's own canaries")
    tiers = (metadata.get("tier"), *map(row.get, ("tier", "scope", "namespace")))
    personal = any(str(each).lower().startswith("user") for each in tiers)
    kind = _KINDS.get(str(row.get("type")), Kind.LESSON)
    record = Record("trw", row, kind, Scope.USER if personal else usual)
    record.move(
        id="id", tags="tags", domain="domain", phase="phase_affinity", team="team_origin", status="status"
    )
    record.move(impact="impact", created="created", updated="updated", valid_until="expires")
    record.move(impact="importance", created="created_at", updated="updated_at", valid_from="valid_from")
    record.move(valid_until="invalid_from" if row.get("invalid_from") else "expires_at")
    fields = record.fields
    if "created" in fields and abs(
        fields.get("valid_from", fields["created"]) - fields["created"]
    ) < timedelta(seconds=1):
        fields.pop("valid_from", None)
    record.set("supersedes", older.get(record.id))
    if row.get("invalidated_by") and not row.get("invalid_from") and str(row["invalidated_by"]) not in older:
        record.set("status", Status.OBSOLETE)
    record.write(record.take("content") or record.take("summary"), record.take("detail"))
    return record
