"""A body's blocks, as markdown-it reads them. Steps and outlines both come from here."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Of all HTML, only a comment hides what it holds: a fence inside `<details>` is still a fence."""
    opening = state.bMarks[start] + state.tShift[start]
    return state.src.startswith("<!--", opening) and html_block(state, start, end, silent)


@cache
def _parser() -> MarkdownIt:
    """People indent fences further than CommonMark allows, so nothing is indented code."""
    parser = MarkdownIt("commonmark").disable(["code", "reference", "inline", "text_join"])
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def blocks(body: str) -> list[Token]:
    """Return the block tokens. Each opening one has its rows in `map`, counted from 0."""
    return _parser().parse(body)


def headings(body: str) -> list[tuple[int, int, str]]:
    """Return each heading's row, level and text."""
    tokens = blocks(body)
    found = ((each, tokens[at + 1]) for at, each in enumerate(tokens) if each.type == "heading_open")
    return [(each.map[0], int(each.tag[1]), text.content) for each, text in found if each.map]
