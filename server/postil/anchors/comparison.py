"""How the code in one version of a file compares with an anchor's pin."""

import re
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors import passages, pins
from postil.anchors.checkout import Checkout, Unreadable
from postil.anchors.nodes import is_balanced
from postil.anchors.places import ROUGH, Place, extent, has_pin, meanings, statements
from postil.anchors.source import Source
from postil.anchors.symbols import last_name
from postil.model.anchor import STATEMENT_GONE, STATEMENT_SCHEME, Anchor, Drift, Finding

if TYPE_CHECKING:
    from postil.anchors.statements import Statement, Statements


class Pinned(NamedTuple):
    """An anchor's code in a version of its file where it is as pinned."""

    source: Source
    found: Finding
    name: str
    """The symbol's qualified name. Empty for a passage."""
    statement: "Statement | None"


def as_pinned(anchor: Anchor, place: Place, source: Source) -> Pinned | None:
    """Return the anchor's code in this version of its file, if it is intact there."""
    if (found := compare(anchor, place, source)).drift is not Drift.INTACT:
        return None
    name = meanings(source, place.symbol, anchor.pin)[0] if place.symbol else ""
    pin = anchor.pin if anchor.is_statement else None
    return Pinned(
        source, found, name, statements(source, name).find(pin.removesuffix(ROUGH)) if pin else None
    )


def compare(anchor: Anchor, place: Place, source: Source) -> Finding:
    """Judge a symbol, statement or passage within one file."""
    scheme = re.match(r"v\d+(?=-)", anchor.pin or "")
    if scheme and scheme[0] == STATEMENT_SCHEME and place.lines:
        return Finding(
            anchor, Drift.UNKNOWN, place.path, reason="its pin is a statement's, so write `path#Symbol`"
        )
    if scheme and scheme[0] not in (pins.SCHEME, STATEMENT_SCHEME):
        newer = f"its pin is of scheme {scheme[0]}, which this Postil does not know; upgrade Postil"
        return Finding(anchor, Drift.UNKNOWN, place.path, reason=newer)
    if place.lines:
        drift, lines, reason = _passage(anchor, place.lines, source)
    else:
        drift, lines, reason = _symbol(anchor, place.symbol or "", source)
    return Finding(anchor, drift, place.path, lines, reason=reason)


def moved_to(checkout: Checkout, anchor: Anchor, place: Place, text: str | None = None) -> Finding | None:
    """Judge the anchor at another place. None if its code is not there."""
    found = Finding(
        anchor, Drift.INTACT if checkout.stamp(place.path) is not None else Drift.MISSING, place.path
    )
    try:
        found = compare(anchor, place, checkout.source(place.path, text)) if place.is_pinnable else found
    except Unreadable:
        return None
    at = place._replace(lines=place.lines and found.lines).at
    return None if found.drift is Drift.MISSING else as_moved(found, anchor, at)


def as_moved(found: Finding, anchor: Anchor, at: str) -> Finding:
    drift = Drift.MOVED if found.drift in (Drift.INTACT, Drift.UNPINNED) else found.drift
    return found._replace(anchor=anchor, drift=drift, moved_to=at)


_Judged = tuple[Drift, tuple[int, int] | None, str | None]


def _symbol(anchor: Anchor, typed: str, source: Source) -> _Judged:
    pin = anchor.pin
    if not source.language:
        return Drift.UNKNOWN, None, f"Postil reads no symbols in files like {source.path}; anchor its lines"
    names = meanings(source, typed, pin)
    lines = extent(source, names[0]) if len(names) == 1 else None
    # Errors that the file had when it was pinned are the grammar's, and will not go away.
    tolerated = pin and pin.endswith(ROUGH) and (names or last_name(typed) not in source.text)
    if not source.parses and not tolerated and (pin or not names or not _can_pin(source, names[0])):
        return Drift.UNKNOWN, lines, _syntax_error(source)
    if not lines:
        return Drift.MISSING, None, _why_missing(source, typed, names)
    if anchor.is_statement:
        judged = _statement(anchor, statements(source, names[0]), lines)
    elif not pin:
        judged = Drift.UNPINNED, lines, None
    else:
        judged = Drift.INTACT if has_pin(source, names[0], pin) else Drift.CHANGED, lines, None
    if judged[0] is Drift.CHANGED and not _can_pin(source, names[0]):
        return Drift.UNKNOWN, lines, _syntax_error(source)
    return judged


def _statement(anchor: Anchor, within: "Statements", symbol: tuple[int, int]) -> _Judged:
    quote = anchor.quote or ""
    if not anchor.pin:
        if len(found := within.quoted(quote)) > 1:
            lines = ", ".join(str(each.lines[0]) for each in found[:8])
            return Drift.UNKNOWN, None, f"its quote fits lines {lines}; quote the line after it too"
        if found or within.mentions(quote):
            return Drift.UNPINNED, found[0].lines if found else symbol, None
        return Drift.CHANGED, symbol, f"its quote is not in {within.name}"
    if statement := within.find(anchor.pin.removesuffix(ROUGH), quote):
        return Drift.INTACT, statement.lines, None
    from postil.anchors.replacements import by_quote

    heir = by_quote(quote, within)
    return (Drift.CHANGED, heir.lines, None) if heir else (Drift.CHANGED, symbol, STATEMENT_GONE)


def _passage(anchor: Anchor, lines: tuple[int, int], source: Source) -> _Judged:
    if not 1 <= lines[0] <= lines[1]:
        return Drift.MISSING, None, "its lines must count up from 1"
    if anchor.pin and (found := passages.find(source, anchor.pin, anchor.quote, lines)):
        return Drift.INTACT, found, None
    drift = Drift.CHANGED if anchor.pin else Drift.UNPINNED
    if anchor.quote:
        if found := passages.locate(source, anchor.quote, lines, roughly=bool(anchor.pin)):
            return drift, found, None
        return Drift.MISSING, None, f"its quote is no longer in {source.path}"
    if lines[1] > len(source.lines):
        return Drift.MISSING, None, f"{source.path} ends at line {len(source.lines)}"
    return drift, lines, None


def _can_pin(source: Source, name: str) -> bool:
    """Say whether a file's syntax errors look like gaps in the grammar, and not like an edit half made."""
    if source.parses:
        return True
    nodes = [node for each in source.named(name) for node in each.nodes]
    if not source.language or (not source.language.has_gaps and any(node.has_error for node in nodes)):
        return False
    if source.language.family == "bash":  # The patterns of `case` have a lone bracket.
        return not any(node.has_error for node in nodes)
    # Each branch of an `#if` may open the same bracket.
    if source.language.family in ("c", "csharp"):
        return is_balanced(nodes) or any(re.search(rb"\n\s*#", node.text or b"") for node in nodes)
    return source.is_balanced


def _syntax_error(source: Source) -> str:
    node = source.tree and source.tree.root_node
    while node and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    line = min(node.start_point[0] + 1, len(source.lines)) if node else 1
    return f"{source.path} does not parse at line {line}"


def _why_missing(source: Source, typed: str, candidates: list[str]) -> str:
    if candidates:
        return f"{typed} is ambiguous in {source.path}; write one of {', '.join(candidates[:8])}"
    from difflib import get_close_matches

    names = source.names()
    short = {last_name(name): name for name in sorted(names)}
    near = get_close_matches(typed[:200], names) or [
        short[each] for each in get_close_matches(typed[:200], short)
    ]
    return f"{source.path} defines no {typed}" + (f"; nearest by name: {', '.join(near)}" if near else "")
