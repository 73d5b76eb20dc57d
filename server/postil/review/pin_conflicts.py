"""Resolving the merge conflict that two branches leave when each confirms the same memory."""

import re
from datetime import UTC, datetime

from postil.anchors.code import Code
from postil.markdown.edit import edit
from postil.markdown.encoding import decode
from postil.markdown.front_matter import read_header
from postil.markdown.parse import parse
from postil.model.anchor import Anchor, Drift
from postil.model.errors import Refused

_MARKER = re.compile(r"([<|=>])\1{6}(?:\s|$)")
_NEVER = datetime.min.replace(tzinfo=UTC)


def resolved(data: bytes, code: Code, path: str) -> bytes | None:
    """Return a file without its merge conflict, if the sides differ in pins and `verified` alone.

    Each anchor keeps the side's pin that fits the merged code. If neither does, it shows as changed.
    """
    decoded = decode(data)
    if decoded.lossy or not (texts := _sides(decoded.text)):
        return None
    files = [decoded.encode(each) for each in texts]
    ours, theirs = sorted(
        (parse(each, path=path) for each in files), key=lambda side: side.verified or _NEVER, reverse=True
    )
    if len(ours.anchors) != len(theirs.anchors):
        return None
    anchors = []
    for pair in zip(ours.anchors, theirs.anchors, strict=True):
        if not (anchor := _chosen(*pair, code)):
            return None
        anchors.append(anchor)
    # The later date stands only for the pins that it was set with.
    dated = ours if tuple(anchors) == ours.anchors else theirs
    try:
        first, second = (
            edit(each, {"anchors": anchors, "verified": dated.verified}, path=path) for each in files
        )
    except Refused:
        return None
    return first if _essence(first) == _essence(second) else None


def _essence(data: bytes) -> tuple[list[str], object]:
    """Return what two sides must agree in. They may have added `verified` at different lines."""
    return sorted(decode(data).text.splitlines()), parse(data).to_json() | {"revision": None}


def _chosen(later: Anchor, earlier: Anchor, code: Code) -> Anchor | None:
    """Return the side of an anchor that fits the merged code, or None if a person must choose."""
    if later == earlier:
        return later
    # Confirming a passage also brings its line numbers up to date.
    if later.at != earlier.at and not (later.lines and earlier.lines and later.path == earlier.path):
        return None
    drifts = {each: code.judge(each, follow=True).drift for each in (later, earlier) if each.pin}
    fitting = [each for each, drift in drifts.items() if drift in (Drift.INTACT, Drift.MOVED)]
    if not fitting and Drift.UNKNOWN in drifts.values():
        return None  # The code's own conflict comes first.
    return next(iter(fitting or drifts), later)


def _sides(text: str) -> tuple[str, str] | None:
    """Return the two versions of a text with conflicts in its front matter."""
    end = read_header(text).end
    ours, theirs, part = "", "", ">"
    for row in re.findall(r"[^\r\n]*(?:\r\n|\n|\r)", text[:end]):
        if marker := _MARKER.match(row):
            if part + marker[1] not in ("><", "<|", "<=", "|=", "=>"):
                return None
            part = marker[1]
        else:
            ours += row if part in "><" else ""
            theirs += row if part in ">=" else ""
    return (ours + text[end:], theirs + text[end:]) if part == ">" and len(ours) < end else None
