"""The parts that steps are made of: headings, list items and shell blocks, from markdown-it's tokens."""

import re
import textwrap
from typing import NamedTuple

from markdown_it.token import Token

from postil.markdown.blocks import DEEPEST, blocks
from postil.markdown.shell import LANGUAGES, script_of
from postil.model.run import Block

_TASK = re.compile(r"\[[ xX]\](?: +|$)")
_CONTENTS = re.compile(r"\[[^\]]*\]\(#[^)]*\)")
_OTHER_SHELLS = frozenset({"bat", "batch", "cmd", "dos", "fish", "csh", "tcsh", "nu", "nushell"})
_TITLE_LENGTH = 200
_ATTRIBUTE = re.compile(
    r"""(?<![\w.#-])["']?([A-Za-z][\w-]*+)["']?(?:\s*[:=]\s*(?:"([^"]*)"|'([^']*)'|([^\s,}]*)))?"""
)
_SHELL_FENCE = re.compile(rf"(?mi)^[ \t]*(`{{3,}}|~{{3,}}) *(?:{'|'.join(LANGUAGES)})(?![\w-])")


class Mark(NamedTuple):
    """Where a heading or an item starts. An item has level 0."""

    row: int
    title: str
    level: int = 0
    end: int = 0
    """The row after an item's own text."""
    number: str = ""
    """An item's number as typed."""
    aside: bool = False
    """Whether an item is only a line of a table of contents, or a sentence that wraps before a number."""


class Parts(NamedTuple):
    """Rows count from 0. What a quote or a comment holds is not here."""

    marks: list[Mark]
    blocks: list[Block]
    doubts: list[tuple[int, str]]
    """The rows at which a slip in the Markdown may hide commands, each with the remedy."""
    unrun: list[int]
    """The rows of commands that are never offered: those in quotes, and those for other shells."""


def parts(body: str) -> Parts:
    found, quotes, item_end = Parts([], [], [], []), 0, 0
    tokens = blocks(body)
    for at, token in enumerate(tokens):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if not token.map:
            continue
        row, end = token.map
        if token.level == DEEPEST - 1 and token.type == "list_item_open":
            found.doubts.append((row, "This list is nested too deeply to be read on. Flatten it."))
        language = _info(token)[0] if token.type == "fence" else ""
        if language in _OTHER_SHELLS or (quotes and language in LANGUAGES):
            found.unrun.append(row)
        if quotes:
            continue
        if token.type == "fence":
            _add_fence(token, row, end, found)
        elif token.type == "html_block" and "-->" not in token.content:
            found.doubts.append((row, "This comment is never closed, and hides what follows. Add `-->`."))
        elif row < item_end:
            continue
        elif token.type == "heading_open":
            found.marks.append(Mark(row, _title(tokens[at + 1].content), int(token.tag[1]), end))
        elif token.type == "list_item_open":
            opening = tokens[at + 1]
            text = tokens[at + 2].content if opening.type in ("paragraph_open", "heading_open") else ""
            if token.info or _TASK.match(text):
                item_end, text = end, _TASK.sub("", text, 1) if _TASK.match(text) else text
                title = "Command" if opening.type == "fence" else _title(_unwrapped(text))
                aside = bool(_CONTENTS.fullmatch(title)) or _is_accidental(tokens, at)
                found.marks.append(Mark(row, title, 0, end, token.info, aside))
    return found


def _info(fence: Token) -> tuple[str, str]:
    """Return a fence's language, also as Pandoc and MyST spell it, and what follows that."""
    language, rest = re.findall(r"(?s)^(?:\s*\{code(?:-block)?\})?[\s{.]*([\w-]*)(.*)", fence.info)[0]
    return language.lower(), rest


def _add_fence(token: Token, row: int, end: int, found: Parts) -> None:
    (language, rest), code = _info(token), textwrap.dedent(token.content)
    script = script_of(language, code)
    swallows = any(each.startswith(token.markup) for each in _SHELL_FENCE.findall(code))
    if (swallows and language not in ("md", "markdown", "mdx")) or (script and not token.meta["closed"]):
        found.doubts.append((row, "This fence is not closed, so it takes in what follows. Close it."))
    if script:
        attributes = tuple(
            (each[1], next((value for value in each.groups()[1:] if value is not None), "true"))
            for each in _ATTRIBUTE.finditer(rest[:2000])
        )
        optional = any(
            name in ("excludeFromRunAll", "optional") and value.lower() == "true"
            for name, value in attributes
        )
        found.blocks.append(Block(row, end - 1, language, script, optional, attributes, code))


def _is_accidental(tokens: list[Token], at: int) -> bool:
    """Say whether an item is the whole of a numbered list that breaks into a sentence."""
    if at < 3 or (tokens[at - 2].type, tokens[at - 1].type) != ("paragraph_close", "ordered_list_open"):
        return False
    sentence, whole, item = tokens[at - 3], tokens[at - 1].map, tokens[at].map
    return bool(sentence.map and item and whole == item and sentence.map[1] == item[0]) and (
        sentence.content[-1:].isalnum() and len(sentence.content.split()) > 3
    )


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
