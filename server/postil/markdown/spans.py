"""The places in a memory's text that mean something to an editor: fields, links and anchors."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from postil.markdown import prose
from postil.markdown.front_matter import read_header
from postil.model.editing import Role, Span
from postil.model.fields import FIELDS
from postil.model.memory import Memory

NAMING_FIELDS = ("supersedes", "plan", "playbook")
"""Their values name memories, as links do."""


class Buffer(NamedTuple):
    """A memory file's text, saved or not, with `\\n` for every line end. Offsets are into it."""

    memory: Memory
    text: str

    def spots(self) -> list[Span]:
        return list(spots(self.text, self.memory))

    def spot(self, offset: int) -> Span | None:
        return next((each for each in self.spots() if each.start <= offset <= each.end), None)


def spots(text: str, memory: Memory) -> Iterator[Span]:
    """Yield the text's fields, links and anchors, in order. `memory` is what `text` parses to."""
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
        if found := find_value(value, text, start, end):
            yield Span(role, value, *found.span())
            start = found.end()


def find_value(value: str, text: str, start: int, end: int) -> re.Match[str] | None:
    """Find a field's value between two offsets, where it is not part of a longer one."""
    whole = re.compile(rf"(?<![\w./-]){re.escape(value)}(?![./#:-]?\w)")
    return whole.search(text, start, end) if value else None
