"""An AgentPlaybooks export, `memories.json`: keyed entries, and a playbook for them to belong to."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from postil.model.entry import value_body
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.imports import Skipped
from postil.model.memory import Kind, Scope
from postil.sources.importers.record import Record, converted, json_of, no_store, read_text

_TOOL = "agentplaybooks"


def read(path: Path) -> Iterator[Record | Skipped]:
    file = path / "memories.json" if path.is_dir() else path
    try:
        data = json_of(read_text(file)) if file.exists() else None
    except ValueError as error:
        raise Refused(f"{file}: {error}. Export it again.") from None
    rows = data.get("memories") if isinstance(data, dict) else data
    if not isinstance(rows, list):
        raise no_store(path, "AgentPlaybooks export", "its memories.json, a list of rows")
    found = [*converted(((f"{file.name}, row {n}", row) for n, row in enumerate(rows, 1)), _entry)]
    for name in dict.fromkeys(each.fields["playbook"] for each in found if isinstance(each, Record)):
        playbook = Record(_TOOL, {}, Kind.PLAYBOOK, Scope.PROJECT)
        playbook.set("id", name)
        playbook.write(f"Playbook {name}", "Imported from AgentPlaybooks, for its keyed entries.")
        yield playbook
    yield from found


def _entry(row: dict[str, Any]) -> Record:
    if not isinstance(row.get("key"), str) or not row["key"] or "value" not in row:
        raise ValueError("it lacks a `key` or a `value`")
    if row.get("history_id"):
        raise ValueError(f"it is an earlier value of {row['key']!r}, and an entry holds one")
    record = Record(_TOOL, row, Kind.ENTRY, Scope.PROJECT)
    record.set("playbook", _TOOL)
    record.move(id="id", playbook="playbook_id", key="key", parent="parent_key", state="status")
    record.move(archived="is_archived", created="created_at", updated="updated_at")
    record.move(**{name: name for name in ("tags", "summary", "tier", "priority", "metadata")})
    record.title, record.body = one_line(row["key"][:200]), value_body(record.rest.pop("value"))
    record.set("title", record.title)
    return record
