"""A playbook's steps: its task-list or numbered items, else its headings."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from postil.markdown.blocks import blocks
from postil.markdown.shell import script_of
from postil.model.run import Block, Step

_TASK = re.compile(r"\[[ xX]\](?: +|$)")
_TITLE_LENGTH = 200
MOST_PARTS = 20_000
"""A text with more headings, items and shell blocks than this is no procedure, and has no steps."""


class _Mark(NamedTuple):
    """Where a heading or an item starts. An item has level 0."""

    row: int
    title: str
    level: int = 0


def steps(body: str, first_line: int = 1) -> list[Step]:
    """Lines count from `first_line`, which `Memory.body_line` turns into lines of the file."""
    rows = body.replace("\r\n", "\n").split("\n")
    found = list(islice(_scan(body), MOST_PARTS + 1))
    if len(found) > MOST_PARTS:
        return []
    shell_blocks = [each for each in found if isinstance(each, Block)]
    marks = [each for each in found if isinstance(each, _Mark)]
    fences = [each.line for each in shell_blocks]
    headings = [each for each in marks if each.level]
    has_title = bool(headings) and all(each.level > headings[0].level for each in headings[1:])
    title = headings[0] if has_title and (headings[0].level == 1 or len(headings) > 1) else None

    def spans(starts: list[_Mark]) -> Iterator[tuple[_Mark, _Mark, list[Block], list[_Mark]]]:
        """Each mark with the next one, the blocks between them, and the headings above it."""
        above: list[_Mark] = []
        for mark, after in pairwise([*starts, _Mark(len(rows), "")]):
            above = [each for each in above if not mark.level or each.level < mark.level]
            yield (
                mark,
                after,
                shell_blocks[bisect_left(fences, mark.row) : bisect_left(fences, after.row)],
                above,
            )
            above = above if mark is title or not mark.level else [*above, mark]

    chosen = [each for each in spans(marks) if not each[0].level]
    # A list deep in a subsection, with every command outside it, is an aside and not the procedure.
    if not chosen or (shell_blocks and all(len(above) > 1 and not own for _, _, own, above in chosen)):
        opening = (
            [_Mark(0, "Commands", 7)]
            if shell_blocks and (not headings or fences[0] < headings[0].row)
            else []
        )
        chosen = [
            (mark, after, own, above)
            for mark, after, own, above in spans(opening + headings)
            if own or not ((mark is title and len(headings) > 1) or _only_groups(rows, mark, after))
        ]
    result = []
    for number, (mark, after, own, above) in enumerate(chosen, 1):
        text = "\n".join(rows[mark.row : after.row]).rstrip()
        line = mark.row + first_line
        placed = tuple(each._replace(line=each.line + first_line, end=each.end + first_line) for each in own)
        section = above[-1].title if above else None
        result.append(Step(number, mark.title, line, line + text.count("\n"), text, placed, section))
    return result


def _only_groups(rows: list[str], heading: _Mark, after: _Mark) -> bool:
    return after.level > heading.level and not any(
        row.strip(" \t-=") for row in rows[heading.row + 1 : after.row]
    )


def _scan(body: str) -> Iterator[_Mark | Block]:
    """Yield headings, outermost items and shell blocks. What a quote or a comment holds is none of them."""
    quotes, item_end = 0, 0
    tokens = blocks(body)
    for at, token in enumerate(tokens):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if quotes or not token.map:
            continue
        row, end = token.map
        if token.type == "fence":
            language = re.findall(r"^[\s{.]*([\w-]*)", token.info.lower())[0]
            if script := script_of(language, textwrap.dedent(token.content)):
                yield Block(row, end - 1, language, script)
        elif row < item_end:
            continue
        elif token.type == "heading_open":
            yield _Mark(row, _title(tokens[at + 1].content), int(token.tag[1]))
        elif token.type == "list_item_open":
            opening = tokens[at + 1]
            text = tokens[at + 2].content if opening.type in ("paragraph_open", "heading_open") else ""
            if token.info or _TASK.match(text):
                item_end, text = end, _TASK.sub("", text, 1) if _TASK.match(text) else text
                yield _Mark(row, "Command" if opening.type == "fence" else _title(_unwrapped(text)))


def _unwrapped(text: str) -> str:
    """Return an item's first line, with the lines that its sentence runs on to."""
    first, *rest = map(str.strip, text.split("\n", 4)[:4])
    for row in rest:
        if first.endswith((".", ":", "!", "?")) or not row[:1].isalpha():
            break
        first = f"{first} {row}"
    return first


def _title(text: str) -> str:
    text = " ".join(text.strip().split("\n")) or "Step"
    return text if len(text) <= _TITLE_LENGTH else f"{text[:_TITLE_LENGTH]}…"
