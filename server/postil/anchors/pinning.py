"""Making anchors, and pinning them anew."""

import re
from typing import TYPE_CHECKING

from postil.anchors import passages, places
from postil.anchors.checkout import bounded
from postil.anchors.drift import Judge
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.markdown.credentials import masked
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused

if TYPE_CHECKING:
    from postil.anchors.statements import Statement


class Pinner:
    """Does the work of `Code.pin` and `Code.repin`."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self.checkout, self.place = judge, judge.checkout, judge.place

    def pin(self, at: str, text: str | None, quote: str | None, whole: bool) -> Anchor:
        at = Anchor.typed(at.strip()).at
        place, line = self.place(at), None
        if place and place.lines and not re.search(r"\d-L?\d+$", at):
            line, source = place.lines[0], self.checkout.readable(place.path, text)
            place = (source and places.symbol_at(source, line)) or place
        anchor = self._pinned(place, text, at)
        if place and place.symbol and (line or quote) and not whole:
            source, name = self.checkout.source(place.path, text), anchor.symbol or ""
            with bounded(at):
                statement = self._quoted(anchor, quote, text) if quote else _at_line(source, name, line or 0)
                anchor = self._narrowed(anchor, source, statement) if statement else anchor
        return anchor

    def repin(self, found: Finding) -> Anchor:
        anchor = found.anchor
        place = self.place(found.moved_to or anchor.at)
        if found.drift is Drift.MISSING or not place:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Correct the anchor or remove it.")
        if found.drift is Drift.UNKNOWN and not found.lines:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Mend that and try again.")
        if place.lines:
            place = place._replace(lines=found.lines)
        elif place.symbol and (source := self.checkout.readable(place.path)):
            place = place._replace(symbol=places.meanings(source, place.symbol, anchor.pin)[0])
        pinned = self._pinned(place, None, anchor.at)
        if place.is_pinnable and not pinned.pin:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Mend that and try again.")
        if anchor.is_statement:
            with bounded(anchor.at):
                pinned = self._restated(anchor, pinned, found)
        elif place.symbol:
            pinned = pinned._replace(quote=anchor.quote)
        return pinned._replace(at=anchor.at) if self.place(anchor.at) == place else pinned

    def _restated(self, old: Anchor, symbol: Anchor, found: Finding) -> Anchor:
        """Narrow a symbol's fresh anchor to the statement that an old one meant, or to its replacement."""
        source = self.checkout.source(symbol.path)
        within, rough = places.statements(source, symbol.symbol or ""), "" if source.parses else places.ROUGH
        if old.pin and within.find(pin := old.pin.removesuffix(places.ROUGH), old.quote):
            return symbol._replace(pin=pin + rough, quote=old.quote)
        if not old.pin:
            quoted = within.quoted(old.quote or "")
            pinned = self._narrowed(symbol, source, quoted[0]) if quoted else symbol
            return pinned if found.drift.doubtful else pinned._replace(quote=old.quote)
        if found.drift is Drift.UNKNOWN:
            raise Refused(f"Cannot pin {old.at}: {found.reason}. Mend that and try again.")
        heir = within.at_lines(found.lines) if found.lines and found.is_at_statement else None
        return self._narrowed(symbol, source, heir) if heir else symbol

    def _quoted(self, symbol: Anchor, quote: str, text: str | None) -> "Statement | None":
        place = Place(symbol.path, symbol.symbol)
        found = self._judge.look(Anchor(symbol.at, None, quote), place, text)
        if found.drift is Drift.CHANGED or not found.lines:
            raise Refused(f"Cannot anchor {symbol.at}: {found.reason}.")
        within = places.statements(self.checkout.source(place.path, text), place.symbol or "")
        return next(iter(within.quoted(quote)), None)

    def _narrowed(self, symbol: Anchor, source: Source, statement: "Statement") -> Anchor:
        within = places.statements(source, symbol.symbol or "")
        pin = symbol.pin and within.pin(statement) + ("" if source.parses else places.ROUGH)
        return Anchor(symbol.at, pin, masked(within.quote(statement)))

    def _pinned(self, place: Place | None, text: str | None, typed: str) -> Anchor:
        """Return the anchor for a place. A symbol in a file that is being edited, and does not parse, stays unpinned."""
        if not place:
            raise Refused(
                f"Cannot anchor {typed}: it leads outside the workspace. Name a path in {self.checkout.root}."
            )
        found = self._judge.look(Anchor(place.at), place, text)
        if found.drift is Drift.MISSING:
            raise Refused(f"Cannot anchor {typed}: {found.reason}.{'' if found.path else self._near(place)}")
        if not place.is_pinnable:
            return Anchor(place.at)
        if not found.lines:
            raise Refused(f"Cannot anchor {typed}: {found.reason}. The whole file can be anchored.")
        source = self.checkout.source(place.path, text)
        if place.lines:
            if not (quote := passages.quote_of(source, place.lines)):
                raise Refused(f"Cannot anchor {typed}: there is no text there. Name lines that hold some.")
            return Anchor(place.at, passages.pin_of(source, place.lines), quote)
        name = source.meanings(place.symbol or "")[0]
        with bounded(typed):
            pin = places.pin_of_symbol(source, name)
        return Anchor(Place(place.path, name).at, None if found.drift is Drift.UNKNOWN else pin)

    def _near(self, place: Place) -> str:
        """Return a hint for a path that does not exist."""
        from difflib import get_close_matches

        name, paths = place.path.rpartition("/")[2], [] if place.is_glob else self.checkout.files()
        near = [path for path in paths if path.rpartition("/")[2] == name][:3]
        near = near or get_close_matches(place.path[:200], paths[:20_000], cutoff=0.7)
        return f" Did you mean {' or '.join(near)}?" if near else " Paths start at the workspace's root."


def _at_line(source: Source, name: str, line: int) -> "Statement | None":
    """Return the statement that a line of a symbol means, or None if it means the whole symbol."""
    holder = source.around(line)[-1]
    first, last = holder.symbol.lines
    # In data each entry of a list is a setting of its own, however short the list.
    is_inside = line > holder.symbol.name_line and (
        last - first >= places.SHORT_SYMBOL or holder.language.is_data
    )
    return places.statements(source, name).at_line(line) if is_inside else None
