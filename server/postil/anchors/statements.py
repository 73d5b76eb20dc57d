"""Pinning one statement of a symbol, and finding it again. Pins are stored data: scheme v2 must never change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors import pins
from postil.anchors.nodes import last_line
from postil.anchors.passages import QUOTE_LENGTH, Lines, squeezed
from postil.anchors.source import Source
from postil.anchors.units import Role, Unit, descend, is_block, outermost
from postil.model.anchor import STATEMENT_SCHEME

if TYPE_CHECKING:
    from tree_sitter import Node

_SHORT_CALL = 10
"""In a call of more lines, an argument is pinned by itself."""
_SHORT_BODY = 4
"""So many lines of code under a head are pinned with it."""
_LONGEST_QUOTE = 240
_QUOTED_LINES = 12
_NEIGHBOURS = 3
_MOST_MATCHES = 50
_CUT, _BESIDE = b"\6", b"\7"
"""Where the pinned part of a statement ends, and between it and its surroundings."""


class Extent(Enum):
    WHOLE = "all of it"
    BRANCH = "its head and first block, without any `else`"
    HEAD = "what stands before its block"


class Statement(NamedTuple):
    """What a v2 pin covers."""

    unit: Unit
    extent: Extent

    @property
    def lines(self) -> Lines:
        unit, first = self.unit, self.unit.node.start_point[0] + 1
        if self.extent is Extent.WHOLE or not unit.body:
            return first, last_line(unit.nodes[-1])
        if self.extent is Extent.BRANCH:
            return first, last_line(unit.body)
        before = unit.body.prev_sibling
        while before and before.is_extra:
            before = before.prev_sibling
        return first, max(first, last_line(before) if before else unit.body.start_point[0] + 1)


def _dense(data: bytes) -> bytes:
    return b"".join(data.split())


def first_row(node: Node) -> str:
    """Return a node's first line as a quote spells it."""
    return squeezed((node.text or b"").partition(b"\n")[0].decode(errors="replace"))


def statements_of(source: Source, name: str) -> Statements:
    """Return a symbol's statements, which are worked out once for each version of its file."""
    if not isinstance(found := source.statements.get(name), Statements):
        found = source.statements[name] = Statements(source, name)
    return found


class Statements:
    """The statements of one symbol, with all its overloads."""

    def __init__(self, source: Source, name: str) -> None:
        self.name, self._data, self._definitions = name, source.data, source.named(name)
        self._outermost = [unit for each in self._definitions for unit in outermost(each)]
        self._spelt: dict[tuple[Unit, Node | None], list[bytes]] = {}
        self._found: dict[str, Statement | None] = {}

    @cached_property
    def units(self) -> list[Unit]:
        """Return all its units. A statement that its quote still leads to is found without them."""
        return list(descend(self._outermost))

    def at_line(self, line: int) -> Statement | None:
        """Return the innermost statement that holds a line's code. A comment stands for the code below it."""
        if not (span := self._code_on(line)):
            return None
        holders = [
            each for each in self.units if each.node.start_byte <= span[0] and span[1] <= each.node.end_byte
        ]
        while holders and holders[-1].role is Role.ARGUMENT and not _is_long(holders[-1].parent):
            holders.pop()
        if not holders:
            return None
        found = self.usual(holders[-1])
        # An `else` or the `while` of a `do` lies past the head, and must be covered too.
        is_past = self._data.count(b"\n", 0, span[0]) + 1 > found.lines[1]
        is_closer = self._data[span[0] : span[1]].strip(b")]};, ") in (b"", b"end", b"fi", b"done")
        return found._replace(extent=Extent.WHOLE) if is_past and not is_closer else found

    def at_lines(self, lines: Lines) -> Statement | None:
        """Return the outermost statement that takes up exactly these lines."""
        starting = (each for each in self.units if each.node.start_point[0] + 1 == lines[0])
        fitting = (each for unit in starting for each in (self.usual(unit), *self.forms(unit)))
        return next((each for each in fitting if each.lines == lines), None) or self.at_line(lines[0])

    def quoted(self, quote: str) -> list[Statement]:
        """Return the statements that a quote may mean: those that start with it, else those that hold it."""
        wanted = _dense(quote.encode(errors="replace"))
        if starting := self._starting(wanted):
            whole = [each for each in starting if each.role is Role.STATEMENT] or starting
            return [*{each.node.start_byte: self.usual(each) for each in reversed(whole)}.values()][::-1]
        pattern = re.compile(rb"\s*".join(re.escape(bytes([each])) for each in wanted[:1000]))
        lines = (
            self._data.count(b"\n", 0, found.start()) + 1
            for each in self._definitions
            for found in pattern.finditer(self._data, *each.node.byte_range)
        )
        return (
            [*dict.fromkeys(filter(None, map(self.at_line, islice(lines, _MOST_MATCHES))))] if wanted else []
        )

    def mentions(self, quote: str) -> bool:
        """Say whether the quote is anywhere in the symbol, if only in its signature."""
        wanted = _dense(quote.encode(errors="replace"))
        return any(wanted in _dense(node.text or b"") for each in self._definitions for node in each.nodes)

    def usual(self, unit: Unit) -> Statement:
        """Return a unit as it is pinned: all of it, or of one with a long body only the head."""
        if (body := unit.body) and re.search(rb"\w\W+\w", self._data[unit.node.start_byte : body.start_byte]):
            forms = self.forms(unit)
            if self._code_lines(body.start_byte, unit.node.end_byte) > _SHORT_BODY:
                is_short = self._code_lines(*body.byte_range) <= _SHORT_BODY
                return forms[1] if is_short and len(forms) == 3 else forms[-1]
        return Statement(unit, Extent.WHOLE)

    def forms(self, unit: Unit) -> list[Statement]:
        """Return each way to pin a unit, the widest first."""
        extents = [Extent.WHOLE]
        if unit.body and self._before(unit, unit.body)[-1:] == [_CUT]:
            extents += [Extent.BRANCH, Extent.HEAD] if is_block(unit.body, unit.definition) else [Extent.HEAD]
        return [Statement(unit, each) for each in extents]

    def tokens(self, statement: Statement) -> list[bytes]:
        unit, extent = statement
        if extent is Extent.WHOLE or not unit.body:
            return self._before(unit, None)
        head = self._before(unit, unit.body)
        return (
            head
            if extent is Extent.HEAD
            else [*head, *pins.tokens_of(self._data, unit.definition, [unit.body])]
        )

    def label(self, unit: Unit) -> list[bytes]:
        """Return the tokens that tell a unit from its neighbours, without what it contains."""
        return self._before(unit, unit.contents)

    def pin(self, statement: Statement) -> str:
        """Return a statement's pin. If the symbol holds it twice, that covers enough around it to be unique."""
        twins = [self._pins(each) for each in self.copies(self.tokens(statement)) if each != statement]
        for pin in self._pins(statement):
            if pin not in [next(each) for each in twins]:
                break
        return pin

    def quote(self, statement: Statement) -> str:
        """Return a statement's first line, with as much more as it takes to tell it from the others."""
        node, end = statement.unit.node, statement.unit.definition.node.end_byte
        text = self._data[node.start_byte : min(end, node.start_byte + 20 * _LONGEST_QUOTE)]
        first = first_row(node)
        ends = (found.start() for found in re.finditer(rb"\n|\Z", text))
        longer = (
            squeezed(text[:each].decode(errors="replace"))[:_LONGEST_QUOTE]
            for each in islice(ends, _QUOTED_LINES)
        )
        for quote in (first[:QUOTE_LENGTH].rstrip(), *dict.fromkeys(each.rstrip() for each in longer)):
            if re.search(r"\w", quote) and [each.unit for each in self.quoted(quote)] == [statement.unit]:
                return quote
        return first[:QUOTE_LENGTH].rstrip()

    def find(self, pin: str, quote: str | None = None) -> Statement | None:
        """Return the statement that has this pin. The quote only says where to look first."""
        if pin not in self._found:
            likely = self._starting(_dense((quote or "").encode(errors="replace"))[:24])
            self._found[pin] = self._among(likely, pin) or self._among(self.units, pin)
        return self._found[pin]

    def copies(self, tokens: list[bytes]) -> list[Statement]:
        """Return the statements that are spelt so."""
        return self._by_spelling.get(b"\0".join(tokens), [])

    @cached_property
    def _by_spelling(self) -> dict[bytes, list[Statement]]:
        found: dict[bytes, list[Statement]] = {}
        for statement in (each for unit in self.units for each in self.forms(unit)):
            found.setdefault(b"\0".join(self.tokens(statement)), []).append(statement)
        return found

    def _among(self, units: list[Unit], pin: str) -> Statement | None:
        return next((each for unit in units for each in self.forms(unit) if pin in self._pins(each)), None)

    def _pins(self, statement: Statement) -> Iterator[str]:
        """Yield the pins that a statement can have: alone, and then with more and more of what surrounds it."""
        unit, tokens = statement.unit, self.tokens(statement)

        def digest(*around: list[bytes]) -> str:
            beside = (token for each in around for token in (_BESIDE, *each))
            return pins.digest(b"\0".join([*tokens, *beside]), STATEMENT_SCHEME)

        def near(*offsets: int) -> Iterator[list[bytes]]:
            for offset in offsets:
                is_there = 0 <= unit.index + offset < len(unit.siblings)
                yield [b"%d" % offset, *(self.label(unit.siblings[unit.index + offset]) if is_there else ())]

        yield digest()
        above, outer = [], unit.parent
        while outer:
            above.append(self.label(outer))
            outer = outer.parent
        yield digest(above[0] if above else [])
        yield digest(*near(-1))
        yield digest(*near(1))
        for reach in range(_NEIGHBOURS + 1):
            yield digest([], *above, *near(*range(-reach, 0), *range(1, reach + 1)))
        yield digest([self._ordinals[statement]])

    @cached_property
    def _ordinals(self) -> dict[Statement, bytes]:
        """Return which of its copies each statement is."""
        groups = self._by_spelling.values()
        return {each: b"%d of %d" % (n, len(copies)) for copies in groups for n, each in enumerate(copies)}

    def _before(self, unit: Unit, stop: Node | None) -> list[bytes]:
        """Return a unit's tokens, up to a node inside it."""
        if (unit, stop) not in self._spelt:
            tokens = pins.tokens_of(self._data, unit.definition, unit.nodes, {stop: [_CUT]} if stop else {})
            self._spelt[unit, stop] = tokens[: tokens.index(_CUT) + 1] if _CUT in tokens else tokens
        return self._spelt[unit, stop]

    def _starting(self, dense: bytes) -> list[Unit]:
        data, reach = self._data, 20 * len(dense)

        def may_hold(unit: Unit) -> bool:
            start, end = unit.node.byte_range  # A quote that starts inside it may run on past its end.
            return dense in _dense(data[start:end]) + _dense(data[end : end + reach])[: len(dense) - 1]

        units = descend(self._outermost, may_hold) if dense else ()
        starts = ((each, each.node.start_byte) for each in units)
        return [
            each
            for each, start in starts
            if data[start : start + 1] == dense[:1] and _dense(data[start : start + reach]).startswith(dense)
        ]

    def _code_lines(self, start: int, end: int) -> int:
        """Count the lines that hold more than brackets or a comment."""
        return len(re.findall(rb"(?m)^(?![ \t]*(?:#|//|--|/?\* |end$)).*\w", self._data[start:end]))

    def _code_on(self, line: int) -> tuple[int, int] | None:
        """Return the bytes from a line's first token to its last, less the punctuation that joins it to others."""
        tokens: list[Node] = []
        is_comment, pending = False, [each.node for each in self._definitions]
        while pending:
            node = pending.pop()
            if node.start_point[0] < line <= node.end_point[0] + (node.end_point[1] > 0):
                if "comment" in node.type:
                    is_comment = True
                elif node.child_count:
                    pending += node.children
                    if not any(each.start_point[0] < line <= each.end_point[0] + 1 for each in node.children):
                        tokens += [node] if re.search("string|scalar|heredoc", node.type) else []
                elif (node.text or b"").strip():
                    tokens.append(node)
        if not tokens:
            return self._code_on(line + 1) if is_comment else None
        tokens.sort(key=lambda each: each.start_byte)
        while len(tokens) > 1 and tokens[-1].type in (",", ";"):
            tokens.pop()
        while len(tokens) > 1 and tokens[0].type in ("}", ",", "else"):
            del tokens[0]
        return tokens[0].start_byte, tokens[-1].end_byte


def _is_long(unit: Unit | None) -> bool:
    """Only in a long call does an argument stand for itself. A constant's value is long, as its symbol is."""
    return not unit or unit.node.end_point[0] - unit.node.start_point[0] >= _SHORT_CALL
