"""The places in a memory's text that mean something to an editor: fields, links and anchors."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from postil.markdown import prose
from postil.markdown.front_matter import read_header
from postil.model.fields import FIELDS
from postil.model.memory import Memory

NAMING_FIELDS = ("supersedes", "plan", "playbook")
"""Their values name memories, as links do."""


class Role(StrEnum):
    FIELD = "field"
    ID = "id"
    LINK = "link"
    ANCHOR = "anchor"


class Span(NamedTuple):
    """`text` is the field's name, the id, the link's target or the anchor's `at`."""

    role: Role
    text: str
    start: int
    end: int


def spots(text: str, memory: Memory) -> Iterator[Span]:
    """In order. `memory` is what `text` parses to."""
    header = read_header(text)
    ends = [*(entry.start for entry in header.entries[1:]), header.end]
    for entry, end in zip(header.entries, ends, strict=False):
        start = max(entry.start, text.find(entry.key, entry.start, end))
        value = start + len(entry.key)
        if entry.name in FIELDS:
            yield Span(Role.FIELD, entry.name, start, value)
        if entry.name == "id":
            yield from _found(Role.ID, [memory.id], text, value, end)
        elif entry.name == "anchors":
            yield from _found(Role.ANCHOR, (each.at for each in memory.anchors), text, value, end)
        elif entry.name in NAMING_FIELDS and (named := getattr(memory, entry.name)):
            yield from _found(Role.LINK, [named] if isinstance(named, str) else named, text, value, end)
    for link in prose.links(text[header.body_start :]):
        start = text.index(link.target, header.body_start + link.start)
        yield Span(Role.LINK, link.target, start, start + len(link.target))


def _found(role: Role, values: Iterable[str], text: str, start: int, end: int) -> Iterator[Span]:
    for value in values:
        whole = re.compile(rf"(?<![\w./-]){re.escape(value)}(?![\w./#-])")
        if value and (found := whole.search(text, start, end)):
            yield Span(role, value, *found.span())
            start = found.end()
