"""Whether a read or an edit touched the code of an anchor."""

from collections.abc import Callable
from itertools import takewhile

from postil.model.anchor import Drift, Finding
from postil.model.tool_call import Edit, Read

Rows = Callable[[], list[str]]
"""Gives the file's lines as they are now. It is called only where they are needed."""


def was_read(read: Read, found: Finding, rows: Rows) -> bool:
    """An anchor on a whole file, a folder or a glob is about every line."""
    if not found.lines:
        return found.drift is not Drift.MISSING
    first = read.first if read.first > 0 else len(rows()) + read.first + 1
    return first <= found.lines[1] and found.lines[0] <= read.last


def was_edited(edit: Edit, found: Finding, rows: Rows) -> bool | None:
    """Return None where the agent's event does not say which lines changed."""
    anchor = found.anchor
    if found.drift is Drift.MISSING and edit.old:
        return (anchor.quote or anchor.symbol or "").rpartition(".")[2] in edit.old
    if not found.lines:
        return found.drift is not Drift.MISSING or None
    if (spans := _changed_lines(edit, rows())) is None:
        return None
    # A deletion lies between two lines, and has changed the code on either side only if that has drifted.
    reach = int(found.drift.doubtful)
    return any(first - reach <= found.lines[1] and found.lines[0] <= last + reach for first, last in spans)


def _changed_lines(edit: Edit, rows: list[str]) -> list[tuple[int, int]] | None:
    """Return where the edit's new lines stand, less those that the old text had around them."""
    old, new = (each.replace("\r\n", "\n").split("\n") for each in (edit.old, edit.new))
    head = _in_common(old, new) if edit.old else 0
    tail = _in_common(old[head:][::-1], new[head:][::-1]) if edit.old else 0
    starts = [edit.line] if edit.line else _starts("\n".join(new).rstrip("\n"), "\n".join(rows))
    return [(start + head, start + len(new) - 1 - tail) for start in starts] or None


def _in_common(old: list[str], new: list[str]) -> int:
    """Count the lines that two texts start with alike."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _starts(piece: str, text: str) -> list[int]:
    """Return the lines at which a piece of text starts, if it is not too common to tell anything."""
    before = text.split(piece, 11)[:-1] if piece.strip() else []
    lines = (
        sum(each.count("\n") for each in before[: n + 1]) + n * piece.count("\n") for n in range(len(before))
    )
    return [line + 1 for line in lines] if len(before) <= 10 else []
