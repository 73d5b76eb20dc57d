"""Anchored code as text, and how it has changed since it was pinned."""

import re
from difflib import unified_diff

from postil.anchors import places
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.model.anchor import Anchor, Drift, Finding

Excerpt = tuple[int, list[str]]
"""Some lines, with the number of the first."""


def excerpt(source: Source, found: Finding) -> Excerpt:
    """A symbol's overloads, else the lines, else the whole file."""
    spans = [each.lines for each in places.overloads(source, found)] or [
        found.lines or (1, len(source.lines))
    ]
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    return numbers[0], [source.lines[number - 1] for number in numbers if number <= len(source.lines)]


def as_pinned(pinned_code: PinnedCode, anchor: Anchor, place: Place) -> Excerpt | None:
    for _, source in pinned_code.sources(place.path):
        if (found := places.compare(anchor, place, source)).drift is Drift.INTACT:
            return excerpt(source, found)
    return None


def unified(old_path: str, old: Excerpt, new_path: str | None, new: Excerpt) -> str:
    """Return a unified diff with the files' own line numbers."""

    def renumbered(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + (old[0] if found[1] == '-' else new[0]) - 1}"

    rows = unified_diff(
        old[1], new[1], f"a/{old_path}", f"b/{new_path}" if new_path else "/dev/null", lineterm=""
    )
    return "".join(
        (re.sub(r"([-+])(\d+)", renumbered, row) if row[:2] == "@@" else row) + "\n" for row in rows
    )
