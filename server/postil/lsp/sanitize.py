"""A memory's Markdown, written anew from its parse so that nothing in it can link, load or run.

Editors parse Markdown each in their own way, so nothing is passed through: all text is escaped, and code
blocks stand at the margin, where every parser agrees on their end.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, reduce
from typing import TYPE_CHECKING

from postil.markdown.prose import without_fences
from postil.model.escape import fenced, inline, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKS = {"strong_open": "**", "strong_close": "**", "em_open": "*", "em_close": "*"}
_MARKS |= {"softbreak": " ", "hardbreak": " "}
_NEEDLESS = r"\\(?:([#!>]|(?<=[^\W_]\\)_(?=[^\W_])|[<&](?= )|[$~](?=\d))|.)"
_COMMENT = r"(?s)`[^`\n]{1,200}`|(<!--.{0,5000}?-->)"
_LINK = (
    r"`([^`\n]{1,200})`|!?\[([^\[\]\n]{0,300})\]\([^()\n]{0,2000}(?:\)|…$)"
    r"|\[\[(?:[^\[\]|\n]{1,300}\|)?([^\[\]\n]{1,300})\]\]"
)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table")


def text(plain: str) -> str:
    """One line. Some editors show backslashes, so what cannot take effect goes without, as in `snake_case`."""
    return re.sub(_NEEDLESS, lambda each: each[1] or each[0], inline(plain))


def code(plain: str) -> str:
    plain = one_line(plain)
    return f"`{plain}`" if plain and "`" not in plain else text(plain)


@lru_cache(maxsize=256)
def markdown(source: str, width: int = sys.maxsize) -> str:
    """An editor that sizes a window by its longest line needs a `width`."""
    source = without_comments(source)
    return "".join(_blocks(_parser().parse(source), source.split("\n"), width)).strip()


def without_comments(source: str) -> str:
    """Drop HTML comments, which no reader is meant to see. In code they are text."""
    if "<!--" not in source:
        return source
    comments = [each.span() for each in re.finditer(_COMMENT, without_fences(source)) if each[1]]
    for start, end in reversed(comments):
        source = source[:start] + source[end:]
    return source


def words_of(line: str) -> str:
    """Return a title or a snippet as a list shows it: a link as its text, and no comment."""
    if "<!--" in line or "-->" in line:  # A snippet may begin or end inside a comment.
        line = re.sub(r"<!--.*…$|^….*?-->", "…", without_comments(line))
    if "[" in line:
        line = re.sub(_LINK, lambda each: each[0] if each[1] else each[2] or each[3] or "", line)
    return one_line(line)


def bare(source: str) -> str:
    """Inert Markdown as plain text, for an editor that renders none."""

    def words(token: "Token") -> str:
        return "\n" if token.type.endswith("break") else token.content

    blocks = ("".join(map(words, each.children or [each])).rstrip() for each in _parser().parse(source))
    return "\n\n".join(filter(None, blocks))


def _wrapped(line: str, width: int) -> str:
    """A new line starts only with a letter, so that it opens no block."""
    rows = [""]
    for word in re.findall(r"(?:\\.|`[^`]*`|[^ ])+ *", line):
        if rows[-1] and len(rows[-1]) + len(word) > width and word[0].isalpha():
            rows.append("")
        rows[-1] += word
    return "\n".join(row.rstrip() for row in rows)


def _blocks(tokens: Sequence["Token"], lines: list[str], width: int) -> Iterator[str]:
    marker, depth, quoted, in_table, was_item = "", 0, 0, False, False
    for index, token in enumerate(tokens):
        kind, _, side = token.type.rpartition("_")
        if kind == "table":
            in_table = side == "open"
            yield f"\n\n{fenced(chr(10).join(lines[slice(*token.map)]), 'text')}" if token.map else ""
        elif kind == "list_item":
            depth += token.nesting
            marker = "" if side == "close" else f"{token.info}. " if token.info else "- "
        elif kind == "blockquote":
            quoted += token.nesting
        elif token.type in ("fence", "code_block"):
            language = re.match(r"[\w+-]{0,20}", token.info.strip())
            # A preview may draw a diagram or a formula from its block, and load what that names.
            named = language and language[0].lower() not in ("mermaid", "math") and language[0]
            yield f"\n\n{fenced(token.content, named or 'text')}"
            was_item = False
        elif token.type == "inline" and not in_table and (line := _line(token.children or [])):
            line = f"**{line}**" if tokens[index - 1].type == "heading_open" else line
            gap = "\n" if marker and was_item else "\n\n"
            indent = "   " * min(depth - bool(marker), 1 + was_item) if depth and was_item else ""
            yield f"{gap}{'> ' * bool(quoted)}{indent}{marker}{_wrapped(line, width)}"
            marker, was_item = "", depth > 0


def _line(tokens: Sequence["Token"]) -> str:
    line, address = "", ""
    for token in tokens:
        if token.type in _MARKS:
            part = _MARKS[token.type]
        elif token.type == "code_inline":
            part = code(token.content)
        elif token.type == "link_open":
            part, address = "", "" if token.markup == "autolink" else str(token.attrs["href"])
        elif token.type == "link_close":
            part = f" ({code(address)})" if address else ""
        elif token.type == "image":
            part = f"(image: {code(str(token.attrs['src']))})"
        else:
            part = _words(token.content, first=not line)
        line = _joined(line, part)
    return line.strip()


def _words(plain: str, first: bool) -> str:
    if first and plain[:4] in _BOXES:
        plain = _BOXES[plain[:4]] + plain[4:]
    parts = []
    for index, piece in enumerate(re.split(r"(\[\[[^\[\]]+\]\]|https?://[^\s<>]*[^\s<>.,;:)])", plain)):
        spaced = " " * piece[:1].isspace() + text(piece) + " " * piece.lstrip()[-1:].isspace()
        parts.append(code(piece) if index % 2 else spaced)
    return reduce(_joined, parts)


def _joined(line: str, part: str) -> str:
    """Two code spans that touch would read as one."""
    return line + " " * (line.endswith("`") and part.startswith("`")) + part
