"""Anchored code as text, and how it has changed since it was pinned."""

import contextlib
import re
from difflib import unified_diff

from postil.anchors import places
from postil.anchors.checkout import Checkout, Unreadable, bounded
from postil.anchors.comparison import Pinned
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.source import Source
from postil.model.anchor import Finding

Excerpt = tuple[int, list[str]]
"""Some lines, with the number of the first."""


def of(found: Finding, pinned_code: PinnedCode) -> str | None:
    """Return how changed or missing code differs from what was pinned, if that is still to be had."""
    anchor, checkout = found.anchor, pinned_code.checkout
    place = places.place_of(checkout, anchor.at)
    if found.drift.doubtful and anchor.pin and place and place.is_pinnable:
        with contextlib.suppress(Unreadable), bounded(anchor.at):
            if pinned := pinned_code.last_intact(anchor, place)[1]:
                return _since(pinned, _holder(found, checkout), found)
    return None


def text_of(found: Finding, checkout: Checkout, *, whole: bool) -> str | None:
    """Return the code that was found; with `whole`, all of a statement's symbol."""
    source = _holder(found, checkout)
    return "".join(f"{line}\n" for line in _excerpt(source, found, whole=whole)[1]) if source else None


def _holder(found: Finding, checkout: Checkout) -> Source | None:
    """Return the file that holds the code now, if any does."""
    place = places.place_of(checkout, found.moved_to or found.anchor.at)
    return checkout.readable(place.path) if place and (found.lines or not place.is_pinnable) else None


def _excerpt(source: Source, found: Finding, *, whole: bool = False) -> Excerpt:
    """Return a statement unless `whole`, else a symbol's overloads, else the lines, else the whole file."""
    symbols = [] if found.is_at_statement and not whole else places.overloads(source, found)
    spans = [each.lines for each in symbols] or [found.lines or (1, len(source.lines))]
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    return numbers[0], [source.lines[number - 1] for number in numbers if number <= len(source.lines)]


def _since(pinned: Pinned, source: Source | None, found: Finding) -> str:
    """Return how the code differs from what was pinned.

    A statement's diff is its whole symbol's if the statement is gone, or if only what surrounds it has changed.
    """
    old_path = pinned.source.path
    if not source:
        return _unified(old_path, _excerpt(pinned.source, pinned.found), None, (1, []))
    old, new = _excerpt(pinned.source, pinned.found), _excerpt(source, found)
    if found.anchor.is_statement and (not found.is_at_statement or old[1] == new[1]):
        old, new = _excerpt(pinned.source, pinned.found, whole=True), _excerpt(source, found, whole=True)
    return _unified(old_path, old, source.path, new)


def _unified(old_path: str, old: Excerpt, new_path: str | None, new: Excerpt) -> str:
    """Return a unified diff with the files' own line numbers."""

    def renumbered(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + (old[0] if found[1] == '-' else new[0]) - 1}"

    rows = unified_diff(
        old[1], new[1], f"a/{old_path}", f"b/{new_path}" if new_path else "/dev/null", lineterm=""
    )
    return "".join(
        (re.sub(r"([-+])(\d+)", renumbered, row) if row[:2] == "@@" else row) + "\n" for row in rows
    )
