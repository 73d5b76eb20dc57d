"""A body's blocks, as markdown-it reads them. Steps and outlines both come from here."""

from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, html_block
from markdown_it.token import Token

from postil.markdown import prose

MOST_LINES = 20_000
MOST_CHARACTERS = 500_000
"""markdown-it would take seconds over a longer text. Such a text has no steps, and only its `#` headings."""
DEEPEST = 40
"""markdown-it reads nothing past a block at this level. A list and its item are two levels."""


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Of all HTML, only a comment hides what it holds: a fence inside `<details>` is still a fence."""
    opening = state.bMarks[start] + state.tShift[start]
    return state.src.startswith("<!--", opening) and html_block(state, start, end, silent)


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a fence, and say in its token's `meta` whether it is closed.

    If it is closed below them, it keeps rows that fall out of its list, and fences that are indented much further.
    """
    if not fence(state, start, end, silent):
        return False
    if silent:
        return True
    token = state.tokens[-1]

    def text(row: int) -> str:
        return state.src[state.bMarks[row] + state.tShift[row] : state.eMarks[row]].rstrip()

    def closes(row: int) -> bool:
        return (
            start < row < end and text(row).startswith(token.markup) and not text(row).strip(token.markup[0])
        )

    def is_near(row: int) -> bool:
        return state.sCount[row] < state.sCount[start] + 4

    closed = token.meta["closed"] = closes(state.line - 1)
    if not is_near(state.line - 1) if closed else state.blkIndent:
        below = (row for row in range(state.line, end) if is_near(row))
        last = next((row for row in below if "```" in text(row) or "~~~" in text(row)), end)
        if closes(last):
            token.content = state.getLines(start + 1, last, state.sCount[start], True)
            token.map, token.meta["closed"], state.line = [start, last + 1], True, last + 1
    return True


@cache
def _parser() -> MarkdownIt:
    """People indent fences further than CommonMark allows, so nothing is indented code."""
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST})
    parser.disable(["code", "reference", "inline", "text_join"])
    parser.block.ruler.at("fence", _fence, {"alt": ["paragraph", "blockquote", "list"]})
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def is_too_long(body: str) -> bool:
    return len(body) > MOST_CHARACTERS or body.count("\n") > MOST_LINES


def blocks(body: str) -> list[Token]:
    """Return the block tokens. Each opening one has its rows in `map`, counted from 0."""
    return _parser().parse(body)


def headings(body: str) -> list[tuple[int, int, str]]:
    """Return each heading's row, level and text."""
    if is_too_long(body):
        return list(_scanned_headings(body))
    tokens = blocks(body)
    found = ((each, tokens[at + 1]) for at, each in enumerate(tokens) if each.type == "heading_open")
    return [(each.map[0], int(each.tag[1]), text.content) for each, text in found if each.map]


def _scanned_headings(body: str) -> Iterator[tuple[int, int, str]]:
    row = position = 0
    for each in prose.headings(body):
        row, position = row + body.count("\n", position, each.start), each.start
        yield row, each.level, each.text
