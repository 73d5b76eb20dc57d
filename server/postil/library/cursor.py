"""What the text under the cursor refers to: a link, an anchored symbol, or a name that a memory quotes."""

import re
from functools import cached_property

from postil.anchors import common_names, places, uses
from postil.anchors.code import Code
from postil.anchors.declarations import READERS
from postil.anchors.imports import imports_of
from postil.anchors.languages import is_header
from postil.anchors.lookup import Target
from postil.anchors.source import Source
from postil.markdown import links, prose
from postil.model.anchor import Anchor
from postil.model.memory import Memory
from postil.search.schema import last_name

_COMMENT = r"#|//|/\*|--|<!--|\(\*|\{-|\s[;%]|^\s*([*;%\"'!]|REM\b)"
_PROSE = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org")
_REACH = 700
"""How far along a very long line a match is looked for."""


def _match_at(pattern: str, row: str, column: int) -> re.Match[str] | None:
    matches = re.compile(pattern).finditer(row, max(0, column - _REACH), max(0, column + _REACH))
    return next((each for each in matches if each.start() <= column < each.end()), None)


def link_at(source: Source, line: int, column: int) -> re.Match[str] | None:
    """A `[[link]]` in a comment, a docstring or prose. Elsewhere it is a list, a TOML table or a shell test."""
    if not (link := _match_at(links.WIKI, source.lines[line - 1], column)) or not link[1].strip():
        return None
    if (node := source.node_at(line, *link.span())) and node.parent:
        statement = node.parent and node.parent.parent
        is_docstring = (
            node.type == "string_content" and statement and statement.type == "expression_statement"
        )
        return link if "comment" in node.type or is_docstring else None
    return link if source.path.endswith(_PROSE) or re.search(_COMMENT, link.string[: link.start()]) else None


class WordAtCursor:
    def __init__(self, code: Code, source: Source, line: int, found: re.Match[str]) -> None:
        self._code, self._source = code, source
        self.text, self.span = found[0], found.span()
        self._before = found.string[max(0, found.start() - 100) : found.start()]
        self._node = source.node_at(line, *self.span)

    @staticmethod
    def at(code: Code, source: Source, line: int, column: int) -> "WordAtCursor | None":
        has_dollars = source.language and source.language.family not in READERS  # Not PHP, Bash or data.
        found = _match_at(r"[\w$]+" if has_dollars else r"\w+", source.lines[line - 1], column)
        return WordAtCursor(code, source, line, found) if found else None

    @cached_property
    def symbol_names(self) -> set[str]:
        """The last names under which its symbol may have been anchored: before an import or a rename."""
        # A name may have a sign more than its word: `#count`, `stale?`.
        whole = (self._node.text or b"").decode(errors="replace") if self._node else ""
        name = whole if len(whole) == len(self.text) + 1 else self.text
        names = {name, f"{name}=", *(each.name or name for each in imports_of(self._source).get(name, ()))}
        if "default" in names and self._target:
            names.add(last_name(self._target.name))
        renamed = (
            each
            for each in self._code.moves()
            if last_name(Anchor(each.moved_to or "").symbol or "") in names
        )
        return names | {last_name(each.anchor.symbol or "") for each in renamed}

    @cached_property
    def _target(self) -> Target | None:
        return uses.Resolver(self._code, self._source).target(self._node) if self._node else None

    def is_on(self, anchor: Anchor) -> bool:
        """Whether it is the anchored symbol's name, where that is defined or used."""
        if not self._may_be_on(anchor) or not (target := self._target):
            return False
        known = self._code.known(anchor)
        for spelt in map(Anchor, {anchor.at, (known and known.moved_to) or anchor.at}):
            if spelt.path != target.path and is_header(spelt.path) == is_header(target.path):
                continue
            if spelt.symbol == target.name:
                return True
            source = self._source if spelt.path == self._source.path else self._code.source(spelt.path)
            if source and places.meanings(source, spelt.symbol or "", anchor.pin) == [target.name]:
                return True
        return False

    def is_named_by(self, memory: Memory) -> bool:
        """Say whether a memory that has this word in backticks means this very symbol, and not a namesake."""
        said = {each for each in prose.code_names(memory.text) if each.endswith(f".{self.text}")}
        written = re.search(r"([\w$]+)(?:\.|::|->)$", self._before)
        is_distinctive = common_names.is_distinctive(self.text)
        if not (said or is_distinctive):
            return False
        owners = {each.split(".")[-2] for each in said} - {"self", "this"}
        target = self._target
        if (written and written[1] in owners) or (
            target and last_name(target.name.rpartition(".")[0]) in owners
        ):
            return True
        has_namesake = any(map(self._may_be_on, memory.anchors)) or (
            owners and all(each[0].isupper() for each in owners)
        )
        return is_distinctive and not (target and has_namesake)

    def _may_be_on(self, anchor: Anchor) -> bool:
        return last_name(anchor.symbol or "") in self.symbol_names
