"""One keyed entry of a playbook, its value, and a tree of entries."""

import contextlib
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from postil.model import values
from postil.model.errors import Refused
from postil.model.memory import Memory, Tier, plain
from postil.model.tokens import compact

DEEPEST = 50
"""Levels of a tree, and of a value: JSON libraries give up not far beyond."""
_USUAL_PRIORITY = 50
_FENCED = r"(?s)\s*(`{3,})json[ \t]*\n(.*)\n\1\s*"


class Entry(NamedTuple):
    memory: Memory

    @property
    def key(self) -> str:
        return self.memory.key or ""

    @property
    def tier(self) -> Tier:
        return self.memory.tier or Tier.CONTEXTUAL

    @property
    def priority(self) -> int:
        return self.memory.priority or _USUAL_PRIORITY

    @property
    def description(self) -> str | None:
        return plain(self.memory.extra.get("description")) or None

    @property
    def type(self) -> str:
        return str(self.memory.extra.get("memory_type") or "flat")

    @property
    def updated(self) -> datetime | None:
        return self.memory.touched

    @property
    def at(self) -> datetime | None:
        """The time that it is about: `memory_at`, else when it was last written."""
        with contextlib.suppress(KeyError, ValueError):
            return values.moment(self.memory.extra["memory_at"])
        return self.updated

    @property
    def age(self) -> float:
        """Sorts the newest first."""
        return -(self.at or datetime.fromtimestamp(0, UTC)).timestamp()

    def value(self) -> Any:
        """Raises Refused if an edit by hand has damaged it."""
        memory = self.memory
        if memory.conflicted:
            raise Refused(f"{memory.path}: a merge conflict is unresolved. Resolve it by hand.")
        try:
            return body_value(memory.body)
        except ValueError as error:
            line = memory.body_line + getattr(error, "lineno", 0)
            cause = getattr(error, "msg", error)
            raise Refused(f"{memory.path}:{line}: the value is not JSON ({cause}). Correct it.") from None

    def valued(self) -> dict[str, Any]:
        """Return the value as JSON keys. A damaged one gives `problem`, so that it does not fail a whole list."""
        try:
            return {"value": self.value()}
        except Refused as error:
            return {"value": None, "problem": str(error)}

    def holds(self, text: str) -> bool:
        """Whether its key, description, summary or value has the text, in any case."""
        parts = (self.key, self.description, self.memory.summary, *_texts(self.valued()["value"]))
        return any(text.casefold() in str(part).casefold() for part in parts if part)

    def to_json(self) -> dict[str, Any]:
        memory = self.memory
        shown = "id path scope playbook parent state tags summary archived metadata revision".split()
        row = {"key": self.key, "tier": self.tier, "priority": self.priority, "updated": self.updated}
        row |= {"description": self.description} | {name: getattr(memory, name) for name in shown}
        return {name: plain(value) for name, value in row.items()} | self.valued()


def _texts(value: Any) -> Iterator[str]:
    """A value as JSON, and each string in it without JSON's escapes."""
    if value is not None and not isinstance(value, str):
        yield compact(value)
    parts = [value]
    for part in parts:
        if isinstance(part, str):
            yield part
        elif isinstance(part, list | dict):
            parts += part.values() if isinstance(part, dict) else part


class Node(NamedTuple):
    entry: Entry
    children: tuple["Node", ...]
    omitted: int = 0
    """Children below the depth that was asked for."""

    def entries(self) -> Iterator[Entry]:
        """Yield this node's entry, and all below it."""
        yield self.entry
        for child in self.children:
            yield from child.entries()

    def to_json(self) -> dict[str, Any]:
        row = self.entry.to_json() | {"children": [child.to_json() for child in self.children]}
        return row | ({"omitted": self.omitted} if self.omitted else {})


def value_body(value: Any) -> str:
    """Write a value as a body: text as it is, anything else as fenced JSON, so that it comes back exactly."""
    if isinstance(value, str) and value and value == value.strip():
        survives = value.replace("\n", "").isprintable() and not re.search(r"(?m)^[<>]{7}", value)
        if survives and not re.fullmatch(_FENCED, value):
            return f"{value}\n"
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return "```json\n" + re.sub("[\ud800-\udfff]", lambda half: ascii(half[0])[1:-1], text) + "\n```\n"


def body_value(body: str) -> Any:
    """Raises ValueError if the fenced JSON is malformed."""
    if fenced := re.fullmatch(_FENCED, body):
        try:
            return json.loads(fenced[2])
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
    return body.strip()
