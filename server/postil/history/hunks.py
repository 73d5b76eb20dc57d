"""A diff's hunks, and which earlier lines a changed line came from."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

DIFF_OPTIONS = ("-p", "-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv")
_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_ALIKE = 0.5
"""The share of its tokens that a line has in common with the line that it replaced."""
_MOST_COMPARED = 400


class Hunk(NamedTuple):
    """Lines that replaced others. Lines count from 1."""

    old_start: int
    old: list[str]
    new_start: int
    new: list[str]

    def holds(self, line: int) -> bool:
        return self.new_start <= line < self.new_start + len(self.new)

    def before(self, line: int) -> tuple[int | None, bool]:
        """Return the old line that a new one came from, if any, and whether more than its layout changed."""
        own = tokens(self.new[line - self.new_start])
        middle = (line - self.new_start) * len(self.old) // len(self.new)
        nearby = sorted(range(len(self.old)), key=lambda each: abs(each - middle))[:_MOST_COMPARED]
        old = {each: tokens(self.old[each]) for each in nearby}
        # Wrapping a line differently leaves its tokens in a row.
        is_kept = f" {' '.join(own)} " in f" {' '.join(t for each in sorted(old) for t in old[each])} "
        is_layout = not own or (is_kept and (own in old.values() or len(self.old) != len(self.new)))
        likeness = {each: _likeness(own, other) for each, other in old.items()}
        best = max(likeness, key=lambda each: likeness[each], default=None)
        is_swap = len(self.old) == len(self.new) == 1
        if best is None or not (likeness[best] >= _ALIKE or is_swap or is_layout):
            return None, True
        return self.old_start + best, not is_layout


def tokens(line: str) -> list[str]:
    """Return a line's words and operators, less what formatters add and take away."""
    return re.findall(r"""\w+|[^\w\s,;(){}'"`\\]""", line[:2000])


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return 2 * len(set(one) & set(other)) / (len(set(one)) + len(set(other)) or 1)


def parse_hunks(rows: Iterable[str]) -> list[Hunk]:
    """Read the diff of one file, made with `DIFF_OPTIONS`."""
    hunks: list[Hunk] = []
    for row in rows:
        if header := _HEADER.match(row):
            hunks.append(Hunk(int(header[1]), [], int(header[2]), []))
        elif hunks and row.startswith(("-", "+")):
            (hunks[-1].old if row[0] == "-" else hunks[-1].new).append(row[1:])
    return hunks


def carried_back(old: list[str], new: list[str], lines: Iterable[int]) -> set[int]:
    """Return the lines of an old text that these lines of a new one are, or came from."""
    if old == new:
        return set(lines)
    blocks = SequenceMatcher(None, old, new).get_opcodes()
    found = set()
    for line in lines:
        for tag, old_start, old_end, start, end in blocks:
            if start < line <= end:
                hunk = Hunk(old_start + 1, old[old_start:old_end], start + 1, new[start:end])
                found.add(old_start + line - start if tag == "equal" else hunk.before(line)[0])
    return {each for each in found if each}
