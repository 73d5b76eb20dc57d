"""The places in a memory's text that mean something to an editor: fields, links and anchors."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from postil.markdown import links
from postil.markdown.front_matter import read_header
from postil.model.editing import Role, Span
from postil.model.fields import FIELDS
from postil.model.file_paths import from_package
from postil.model.links import Form, Link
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
        """Return the innermost spot at an offset: an image may stand in the label of a link."""
        around = (each for each in self.spots() if each.extent[0] <= offset <= each.extent[1])
        return min(around, key=lambda each: (each.extent[1] == offset, -each.extent[0]), default=None)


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
            for anchor in memory.anchors:
                if found := find_value(from_package(memory.package, anchor.at), text, value, end):
                    yield Span(Role.ANCHOR, anchor.at, *found.span())
                    value = found.end()
        elif entry.name in NAMING_FIELDS and (named := getattr(memory, entry.name)):
            for span in _found(Role.LINK, [named] if isinstance(named, str) else named, text, value, end):
                yield span._replace(link=Link(span.text, span.start, Form.FIELD, extent=span.extent))
        elif entry.name not in FIELDS:
            yield from map(_span, links.in_values(text, value, end))
    yield from map(_span, links.links(text, _body_start(text, memory, header.body_start)))


def links_in(text: str, memory: Memory) -> list[Link]:
    """Return every link of a memory's file, those in its front matter too."""
    if not (memory.supersedes or memory.plan or memory.playbook or "[[" in text[: _body_start(text, memory)]):
        return links.links(text, _body_start(text, memory))  # This spares reading the front matter again.
    return [each.link for each in spots(text, memory) if each.link]


def _body_start(text: str, memory: Memory, otherwise: int = 0) -> int:
    return len(text) - len(memory.body) if text.endswith(memory.body) else otherwise


def _span(link: Link) -> Span:
    return Span(Role.LINK, link.target, link.start, link.end, link)


def _found(role: Role, values: Iterable[str], text: str, start: int, end: int) -> Iterator[Span]:
    for value in values:
        if found := find_value(value, text, start, end):
            yield Span(role, value, *found.span())
            start = found.end()


def find_value(value: str, text: str, start: int, end: int) -> re.Match[str] | None:
    """Find a field's value between two offsets, where it is not part of a longer one."""
    whole = re.compile(rf"(?:(?<![\w./-])|(?<=[^.]\./)){re.escape(value)}(?![./#:-]?\w)")
    return whole.search(text, start, end) if value else None
