"""What an anchor's text points at: a file, a glob, some lines, or the definitions of a symbol."""

from typing import TYPE_CHECKING, NamedTuple

from postil.anchors import pins
from postil.anchors.checkout import Checkout
from postil.anchors.source import Source
from postil.anchors.symbols import Symbol
from postil.model.anchor import STATEMENT_SCHEME, Anchor, Finding
from postil.store.files import relative

if TYPE_CHECKING:
    from postil.anchors.statements import Statements

SHORT_SYMBOL = 10
"""Any line of a symbol of so many lines means all of it."""
ROUGH = "~"
"""Ends a pin that was made although the grammar could not read all of the file, as with many C macros."""


class Place(NamedTuple):
    """An anchor's text, read with an eye on the disk. `path` is a glob if `is_glob`."""

    path: str
    symbol: str | None = None
    lines: tuple[int, int] | None = None
    is_glob: bool = False

    @property
    def at(self) -> str:
        if self.lines:
            return f"{self.path}:{self.lines[0]}-{self.lines[1]}"
        return f"{self.path}#{self.symbol}" if self.symbol else self.path

    @property
    def is_pinnable(self) -> bool:
        return bool(self.symbol or self.lines)


def place_of(checkout: Checkout, at: str) -> Place | None:
    """Return what an anchor's text points at, or None if that is outside the workspace.

    A path that exists is never read as anything else.
    """
    anchor, whole = Anchor(at), relative(checkout.root, at)
    if whole and at != anchor.path and checkout.stamp(whole) is not None:
        return None if checkout.leaves(whole) else Place(whole)
    path = relative(checkout.root, anchor.path)
    if path is None or checkout.leaves(path):
        return None
    if anchor.symbol or anchor.lines or not anchor.may_be_glob or checkout.stamp(path) is not None:
        return Place(path, anchor.symbol, anchor.lines)
    return Place(path + "/" * at.endswith("/"), is_glob=True)


def statements(source: Source, name: str) -> "Statements":
    """Return `statements_of`, which is imported only for an anchor that needs it."""
    from postil.anchors.statements import statements_of

    return statements_of(source, name)


def symbol_at(source: Source, line: int) -> Place | None:
    """Return the innermost symbol that holds a line, unless the line is better taken as a passage.

    So it is in a template that only looks like YAML or a script, in a long script that YAML holds as
    one string, under a key that an anchor cannot spell, and at a key that the file has several times.
    """
    if not (around := source.around(line)):
        return None
    language, place = around[-1].language, Place(source.path, around[-1].name)
    node = source.node_at(line, 0, 1) if language.is_data else None
    if node and node.type == "block_scalar" and node.end_point[0] - node.start_point[0] > SHORT_SYMBOL:
        return None
    if language.is_data and line == around[-1].symbol.name_line and len(source.named(around[-1].name)) > 1:
        return None
    may_be_template = language.is_data or language.family == "bash" or language.in_markup
    return (
        place if Anchor(place.at).symbol == place.symbol and (source.parses or not may_be_template) else None
    )


def meanings(source: Source, typed: str, pin: str | None) -> list[str]:
    """Return the qualified names that a typed name may stand for. A pin tells which of several was meant."""
    names = source.meanings(typed)
    return [name for name in names if pin and len(names) > 1 and has_pin(source, name, pin)] or names


def overloads(source: Source, found: Finding) -> list[Symbol]:
    """Return each definition of a symbol that was found in this file."""
    typed = Anchor(found.moved_to or found.anchor.at).symbol
    names = meanings(source, typed, found.anchor.pin) if typed else []
    return [each.symbol for each in source.named(names[0])] if len(names) == 1 else []


def has_pin(source: Source, name: str, pin: str) -> bool:
    """Say whether a symbol has this pin, or holds the statement that has it."""
    if pin.startswith(STATEMENT_SCHEME):
        return bool(statements(source, name).find(pin.removesuffix(ROUGH)))
    return pins.pin_of(source, name) == pin.removesuffix(ROUGH)


def pin_of_symbol(source: Source, name: str) -> str:
    return pins.pin_of(source, name) + ("" if source.parses else ROUGH)


def extent(source: Source, name: str) -> tuple[int, int]:
    """Return a symbol's lines: from its first overload to its last if nothing stands between, else the longest's."""
    defined = source.named(name)
    spans = sorted(each.symbol.lines for each in defined)
    whole = (spans[0][0], spans[-1][1])
    parent = defined[0].parent
    others = (each for each in (parent.children if parent else source.top) if each.name != name)
    if len(spans) > 1 and any(whole[0] < each.node.start_point[0] + 1 < whole[1] for each in others):
        return max(spans, key=lambda span: span[1] - span[0])
    return whole
