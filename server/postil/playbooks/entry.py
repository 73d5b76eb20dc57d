"""One keyed entry of a playbook, and a tree of them."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from postil.markdown.edit import typed
from postil.model import values
from postil.model.entry_value import body_value
from postil.model.errors import BadCall, Refused
from postil.model.memory import Memory, Tier, plain
from postil.model.tokens import compact

DEEPEST = 50
"""Levels of a tree, and of a value: JSON libraries give up not far beyond."""
_SETTABLE = (
    *("tags", "summary", "description", "tier", "priority", "parent", "state", "archived"),
    *("metadata", "memory_at", "memory_type", "origin"),
)
_USUAL_PRIORITY = 50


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
        """For a list, in which one damaged entry is named and does not fail the rest."""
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


def checked(key: str, value: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields to set, once it is sure that all will come back exactly. Raises BadCall."""
    if not key:
        raise BadCall("key: it is empty. Give at least one character.")
    if unknown := fields.keys() - set(_SETTABLE):
        raise BadCall(f"'{min(unknown)[:100]}' is not a field of an entry; use {', '.join(_SETTABLE)}.")
    given = {name: each for name, each in fields.items() if each is not None}
    level: list[Any] = [value, given.get("metadata")]
    for _ in range(DEEPEST):
        nested = [
            each.values() if isinstance(each, dict) else each for each in level if type(each) in (dict, list)
        ]
        level = [part for each in nested for part in each]
    try:
        if level:
            raise ValueError(f"it is nested more than {DEEPEST} deep")
        json.dumps([key, value, given], allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise BadCall(f"The entry cannot be saved as JSON: {error}. Simplify it.") from None
    changes = {name: None if each == "" else each for name, each in typed(given).items()}
    try:
        return changes | ({"memory_at": values.moment(at)} if (at := changes.get("memory_at")) else {})
    except ValueError as error:
        raise BadCall(f"memory_at: {error}.") from None


class Node(NamedTuple):
    entry: Entry
    children: tuple["Node", ...]
    omitted: int = 0
    """Children below the depth that was asked for."""

    def entries(self) -> Iterator[Entry]:
        """Its own, and all below it."""
        yield self.entry
        for child in self.children:
            yield from child.entries()

    def to_json(self) -> dict[str, Any]:
        row = self.entry.to_json() | {"children": [child.to_json() for child in self.children]}
        return row | ({"omitted": self.omitted} if self.omitted else {})


def grow(entries: Sequence[Entry], root: str | None, depth: int) -> list[Node]:
    """The trees below `root`. With none, an entry whose parent is gone, or in a ring, stands at the top."""
    by_key = {each.key: each for each in entries}
    below: dict[str | None, list[Entry]] = {}
    for each in entries:
        below.setdefault(each.memory.parent, []).append(each)

    def node(entry: Entry, top: str, levels: int) -> Node:
        children = [each for each in below.get(entry.key, ()) if each.key != top]
        if levels == 1:
            return Node(entry, (), len(children))
        return Node(entry, tuple(node(each, top, levels - 1) for each in children))

    if root is not None:
        return [node(each, root, depth) for each in below.get(root, ()) if each.key != root]
    tops: list[Entry] = []
    seen: set[str] = set()
    for each in entries:
        path: set[str] = set()
        while each.key not in seen:
            seen.add(each.key)
            path.add(each.key)
            parent = by_key.get(each.memory.parent or "")
            if parent is None or parent.key in path:
                tops.append(each)
            each = parent or each
    chosen = {each.key for each in tops}
    return [node(each, each.key, depth) for each in entries if each.key in chosen]
