"""Checking an entry before it is saved, and arranging entries as trees."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from postil.markdown.edit import typed
from postil.model import values
from postil.model.entry import DEEPEST, Entry, Node
from postil.model.errors import BadCall

_SETTABLE = (
    *("tags", "summary", "description", "tier", "priority", "parent", "state", "archived"),
    *("metadata", "memory_at", "memory_type", "origin"),
)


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
