"""Three-way merges of a memory's text."""

import re
import tempfile
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from postil.markdown.encoding import decode, unix_lines
from postil.model.errors import Refused
from postil.store.git import Git

_DATES = (r"\A---\n(?:(?!---\n).*\n)*?(updated: .*)\n", r"\A---\n(?:(?!---\n).*\n)*?(verified: .*)\n")
_YOURS = "<<<<<<< yours\n"


class Merged(NamedTuple):
    text: str
    conflict: int | None = None
    """The line of the first conflict, if the text holds markers."""


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def text_of(data: bytes) -> str:
    """Return a file's text in the form that is merged: with `\\n` at the end of every line."""
    text = unix_lines(decode(data).text)
    return text if text.endswith("\n") or not text else f"{text}\n"


def merge(base: str, mine: str, theirs: str) -> Merged:
    """Merge as git does, except that changes to neighbouring lines, or to a date, are no conflict."""
    if theirs in (base, mine) or mine == base:
        return Merged(theirs if mine == base else mine)
    base, mine, theirs = _with_the_later_dates(base, mine, theirs)
    marked = _by_git(base, mine, theirs)
    if marked.count(_YOURS) <= mine.count(_YOURS):
        return Merged(marked)
    if (side_by_side := _side_by_side(base, mine, theirs)) is not None:
        return Merged(side_by_side)
    return Merged(marked, marked.partition(_YOURS)[0].count("\n") + 1)


def distance(one: str, other: str) -> int:
    """Count the lines that differ."""
    return sum(each.end - each.start + len(each.lines) for each in _hunks(_lines(one), other))


def lacking(theirs: str, mine: str) -> list[str]:
    """Return the lines of their text that mine lacks, but for blank ones."""
    own = {each.strip() for each in _lines(mine)}
    return [each.rstrip() for each in _lines(theirs) if each.strip() and each.strip() not in own]


def resembles(one: str, other: str) -> bool:
    """Say whether the other text has at least half the lines of the one."""
    return 2 * len(lacking(one, other)) <= len(lacking(one, ""))


def _lines(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _with_the_later_dates(base: str, mine: str, theirs: str) -> tuple[str, str, str]:
    for pattern in _DATES:
        if (ours := re.match(pattern, mine)) and (other := re.match(pattern, theirs)):
            later = max(ours[1], other[1])
            base, mine, theirs = (
                each[: found.start(1)] + later + each[found.end(1) :] if found else each
                for each, found in ((base, re.match(pattern, base)), (mine, ours), (theirs, other))
            )
    return base, mine, theirs


def _by_git(base: str, mine: str, theirs: str) -> str:
    with tempfile.TemporaryDirectory(prefix="postil-merge-") as folder:
        texts = {"yours": mine, "base": base, "the team's": theirs}
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode(errors="replace"))
        try:
            Git(Path(folder), "merge.conflictStyle=merge").run("merge-file", "-q", *texts)
        except Refused as error:  # Its exit status is the number of conflicts.
            if Path(folder, "yours").read_bytes().count(_YOURS.encode()) <= mine.count(_YOURS):
                raise Refused(f"The texts cannot be merged: {error}") from None
        return Path(folder, "yours").read_bytes().decode()


def _hunks(base: list[str], text: str) -> list[_Hunk]:
    lines = _lines(text)
    changes = SequenceMatcher(None, base, lines, autojunk=len(base) > 2000).get_opcodes()
    return [_Hunk(i, j, tuple(lines[k:m])) for what, i, j, k, m in changes if what != "equal"]


def _side_by_side(base: str, mine: str, theirs: str) -> str | None:
    """Apply both sides' changes, unless two concern one line, or add something at one place."""
    lines = _lines(base)
    hunks = sorted({*_hunks(lines, mine), *_hunks(lines, theirs)})
    for one, following in pairwise(hunks):
        touch = one.end == following.start
        repeat = touch and any(each.strip() for each in {*one.lines} & {*following.lines})
        if following.start < one.end or one.start == following.end or repeat:
            return None
    for hunk in reversed(hunks):
        lines[hunk.start : hunk.end] = hunk.lines
    return "".join(lines)
