"""Three-way merges of a memory's text."""

import re
import tempfile
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from postil.markdown.encoding import decode, line_end, unix_lines
from postil.model.errors import Refused
from postil.store.git import Git

_DATES = (r"\A---\n(?:(?!---\n).*\n)*?(updated: .*)\n", r"\A---\n(?:(?!---\n).*\n)*?(verified: .*)\n")
_YOURS = "<<<<<<< yours\n"
_MOST_LINES = 1_000
"""In a longer text, changes to neighbouring lines conflict, as in git: difflib takes quadratic time."""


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


def encoded_like(original: bytes, text: str) -> bytes:
    """Return a merged text in the encoding, and with the line ends, of a file."""
    form = decode(original)
    return form.encode(text.replace("\n", line_end(form.text)))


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
    """Count the lines that only one of two texts has, and the places where they order the others differently."""
    first, second = (Counter(_lines(_undated(each))) for each in (one, other))
    shared = {line for line, count in first.items() if count == second[line] == 1}
    order, other_order = ({*pairwise(line for line in each if line in shared)} for each in (first, second))
    return _difference(first, second) + len(order - other_order)


def word_distance(one: str, other: str) -> int:
    """Count the words that differ, in whatever order they stand."""
    return _difference(Counter(_undated(one).split()), Counter(_undated(other).split()))


def _difference(one: Counter[str], other: Counter[str]) -> int:
    return sum(abs(one[each] - other[each]) for each in one.keys() | other.keys())


def lacking(theirs: str, mine: str) -> list[str]:
    """Return the lines of their text that mine lacks, but for blank ones and dates."""
    own = {each.strip() for each in _lines(mine)}
    return [each.rstrip() for each in _lines(_undated(theirs)) if each.strip() and each.strip() not in own]


def resembles(one: str, other: str) -> bool:
    """Say whether the other text has at least half the lines of the one."""
    return 2 * len(lacking(one, other)) <= len(lacking(one, ""))


def _undated(text: str) -> str:
    """Commands renew these dates by themselves, so they tell nothing of where a text began."""
    return re.sub(r"(?m)^(?:updated|verified): .*\n?", "", text)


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
    changes = SequenceMatcher(None, base, lines).get_opcodes()
    return [_Hunk(i, j, tuple(lines[k:m])) for what, i, j, k, m in changes if what != "equal"]


def _side_by_side(base: str, mine: str, theirs: str) -> str | None:
    """Apply both sides' changes, unless two concern one line, or add something at one place."""
    lines = _lines(base)
    if max(each.count("\n") for each in (base, mine, theirs)) > _MOST_LINES:
        return None
    hunks = sorted({*_hunks(lines, mine), *_hunks(lines, theirs)})
    # A line that one side has moved would outlast its removal by the other.
    if {*lacking(base, mine), *lacking(base, theirs)} & {
        line.rstrip() for each in hunks for line in each.lines
    }:
        return None
    for one, following in pairwise(hunks):
        touch = one.end == following.start
        repeat = touch and any(each.strip() for each in {*one.lines} & {*following.lines})
        if following.start < one.end or one.start == following.end or repeat:
            return None
    for hunk in reversed(hunks):
        lines[hunk.start : hunk.end] = hunk.lines
    return "".join(lines)
