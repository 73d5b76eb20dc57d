"""Passages: runs of lines in any text file, found again by their quote."""

from collections.abc import Iterator

from postil.anchors.pins import digest
from postil.anchors.source import Source

Lines = tuple[int, int]

QUOTE_LENGTH = 80
_INDENTED = (".py", ".pyi", ".pyw", ".yaml", ".yml")
"""In these files, which line is indented under which is part of the meaning."""
_CANDIDATES = 2000


def squeezed(text: str) -> str:
    """Return the text with one space between its words, and none around them."""
    return " ".join(text.split())


def _normal(source: Source, lines: Lines) -> str:
    rows = [row for row in source.lines[lines[0] - 1 : lines[1]] if row.strip()]
    if source.path.endswith(_INDENTED):
        widths = [len(row) - len(row.lstrip()) for row in rows]
        depth = {width: "\0" * rank for rank, width in enumerate(sorted(set(widths)))}
        rows = [depth[width] + row.lstrip() for width, row in zip(widths, rows, strict=True)]
    return squeezed(" ".join(rows))


def _digest(normal: str, copies: int) -> str:
    return digest(f"{copies} {normal}".encode(errors="replace"))


def quote_of(source: Source, lines: Lines) -> str | None:
    """Return the start of a passage's first line, or None if the lines are blank."""
    rows = (squeezed(row)[:QUOTE_LENGTH].rstrip() for row in source.lines[lines[0] - 1 : lines[1]])
    return next(filter(None, rows), None)


def pin_of(source: Source, lines: Lines) -> str:
    """Return a passage's pin. It counts the copies in the file, or an edit to it would pass for a shift to its twin."""
    normal, quote = _normal(source, lines), quote_of(source, lines) or ""
    copies = {run[0] for run in _runs(source, quote, lines) if _normal(source, run) == normal}
    return _digest(normal, max(1, len(copies)))


def find(source: Source, pin: str, quote: str | None, near: Lines) -> Lines | None:
    """Find where the pinned text stands now: the nearest place, if there are several."""
    if _digest(_normal(source, near), 1) == pin:
        return near
    places: dict[str, list[Lines]] = {}
    for run in _runs(source, quote or quote_of(source, near) or "", near):
        copies = places.setdefault(normal := _normal(source, run), [])
        copies.append(run)
        if _digest(normal, len(copies)) == pin:
            return near if _normal(source, near) == normal else copies[0]
    return None


def locate(source: Source, quote: str, near: Lines, *, roughly: bool) -> Lines | None:
    """Find where a passage stands whose text is not as pinned: at its quote, or at a line much like it."""
    starts = _starts(source, quote, near)
    if not starts and roughly:
        from difflib import get_close_matches

        window = source.lines[max(0, near[0] - _CANDIDATES) : near[0] + _CANDIDATES]
        alike = get_close_matches(quote, {squeezed(row)[:QUOTE_LENGTH] for row in window}, n=1)
        starts = _starts(source, alike[0], near) if alike else []
    return (starts[0], min(starts[0] + near[1] - near[0], len(source.lines))) if starts else None


def replacement(old: Source, lines: Lines, new: Source) -> Lines | None:
    """Return the lines that took the place of a passage, by a diff of the two versions."""
    from difflib import SequenceMatcher

    first, last = lines[0] - 1, lines[1]
    found: list[int] = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old.lines, new.lines).get_opcodes():
        if max(start, first) >= min(end, last):
            continue
        if end - start == new_end - new_start:
            found += [new_start + max(start, first) - start + 1, new_start + min(end, last) - start]
        elif tag == "replace" and end - start <= 2 * (last - first) + 2 >= new_end - new_start:
            found += [new_start + 1, new_end]
    return (min(found), max(found)) if found else None


def _starts(source: Source, quote: str, near: Lines) -> list[int]:
    """Return the lines that hold the quote, or its start if the text was wrapped anew. Nearest first."""
    quote = squeezed(quote.strip().partition("\n")[0])
    word = quote.partition(" ")[0] or "\n"
    rows = ((number, squeezed(row)) for number, row in enumerate(source.lines, 1) if word in row)
    found = [number for number, row in rows if quote in row or quote.startswith(f"{row} ")]
    return sorted(found, key=lambda number: abs(number - near[0]))[:_CANDIDATES]


def _runs(source: Source, quote: str, near: Lines) -> Iterator[Lines]:
    """Yield the runs of lines that could be the passage, likeliest first. Rewrapping changes its length."""
    starts, length = _starts(source, quote, near), near[1] - near[0]
    budget = 100 * _CANDIDATES
    for span in sorted(range(min(2 * length + 8, len(source.lines))), key=lambda span: abs(span - length)):
        for start in starts:
            if start + span <= len(source.lines) and source.lines[start + span - 1].strip():
                yield start, start + span
                if (budget := budget - span - 10) < 0:
                    return
