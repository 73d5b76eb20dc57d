"""A workspace's code, as anchors see it."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from postil.anchors import passages, places
from postil.anchors.checkout import Checkout, Commit, Unreadable, Unsaved
from postil.anchors.drift import Judge, bounded
from postil.anchors.drift_cache import DriftCache
from postil.anchors.name_index import NameIndex
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.pinned_texts import PinnedTexts
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.anchors.symbols import Symbol
from postil.markdown.credentials import masked
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.store import globs
from postil.store.files import relative

if TYPE_CHECKING:
    from postil.anchors.statements import Statement


class Code:
    """Pins anchors and judges them. Threads may share one. `text` is always a file's unsaved text."""

    def __init__(self, root: Path, cache: Path | None, checkout: Checkout | None = None) -> None:
        self.root = root
        self.checkout = checkout or Checkout(root)
        self.pinned_code = PinnedCode(self.checkout, PinnedTexts(cache))
        self.name_index = NameIndex(self.checkout)
        self._verdicts = DriftCache(cache)
        self._judge = Judge(self.pinned_code, self._verdicts)

    def at_commit(self, commit: str) -> "Code":
        """The code as a commit has it. Searches here now look at it too, as a shallow clone needs."""
        if commit not in self.pinned_code.bases:
            self.pinned_code.bases = [*self.pinned_code.bases[-3:], commit]
        return Code(self.root, None, Commit(self.root, commit))

    def with_unsaved(self, texts: Mapping[str, str]) -> "Code":
        """The code as an editor shows it."""
        code = Code(self.root, None, Unsaved(self.root, texts))
        code.pinned_code.texts = self.pinned_code.texts
        return code

    def pin(
        self, at: str, *, text: str | None = None, quote: str | None = None, whole: bool = False
    ) -> Anchor:
        """Make a new anchor. With a `quote`, a symbol's anchor means that statement of it.

        `path:LINE` means the statement there, or the symbol if that is short, starts there, or is asked for
        `whole`. Outside any symbol it means the line itself.
        """
        at = Anchor.typed(at.strip()).at
        place, line = self.place(at), None
        if place and place.lines and not re.search(r"\d-L?\d+$", at):
            line, source = place.lines[0], self.source(place.path, text)
            place = (source and places.symbol_at(source, line)) or place
        anchor = self._pinned(place, text, at)
        if place and place.symbol and (line or quote) and not whole:
            source, name = self.checkout.source(place.path, text), anchor.symbol or ""
            with bounded(at):
                statement = self._quoted(anchor, quote, text) if quote else _at_line(source, name, line or 0)
                anchor = self._narrowed(anchor, source, statement) if statement else anchor
        self.keep(anchor, text)
        return anchor

    def keep(self, anchor: Anchor, text: str | None = None) -> None:
        """Keep the file that an anchor was just pinned to, for a diff if it changes before it is committed."""
        if anchor.pin and (source := self.source(anchor.path, text)):
            self.pinned_code.texts.keep(anchor, source)

    def repin(self, anchor: Anchor) -> Anchor:
        """Return the anchor at its code's present place, pinned to that code. It writes nothing.

        A changed statement gives way to the one that replaced it, or to its whole symbol if none did.
        """
        found = self.judge(anchor, follow=True)
        place = self.place(found.moved_to or anchor.at)
        if found.drift is Drift.MISSING or not place:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Correct the anchor or remove it.")
        if found.drift is Drift.UNKNOWN and not found.lines:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Mend that and try again.")
        if place.lines:
            place = place._replace(lines=found.lines)
        elif place.symbol and (source := self.source(place.path)):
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

    def judge(self, anchor: Anchor, *, follow: bool = False, text: str | None = None) -> Finding:
        """Find an anchor's code, and say whether it has drifted. Only `follow` looks for code that has moved."""
        try:
            with bounded(anchor.at):
                return (
                    self._judge.saved(anchor, follow)
                    if text is None
                    else self._judge.unsaved(anchor, follow, text)
                )
        except Refused as error:
            return Finding(anchor, Drift.UNKNOWN, anchor.path, reason=str(error))

    def judge_in(self, anchor: Anchor, path: str, text: str) -> Finding:
        """Judge an anchor on the unsaved text of a file that the anchor names, or that its code has moved to."""
        known, source = self.known(anchor), self.source(path, text)
        if source and anchor in source.findings:
            return source.findings[anchor]
        if not (known and known.moved_to and known.path == path != anchor.path):
            found = self.judge(anchor, follow=True, text=text)
            if source and not found.moved_to and found.drift is not Drift.MISSING:
                source.findings[anchor] = found
            return found
        return places.as_moved(
            self.judge(anchor._replace(at=known.moved_to), text=text), anchor, known.moved_to
        )

    def known(self, anchor: Anchor) -> Finding | None:
        """The last judgement, however old."""
        verdict = self._verdicts.get(anchor)
        return verdict.finding if verdict else None

    def moves(self) -> list[Finding]:
        """The last judgements that found code somewhere else."""
        return list(self._verdicts.moves.values())

    def flush(self) -> None:
        self._verdicts.flush()

    def diff(self, anchor: Anchor) -> str | None:
        """How changed or missing code differs from what was pinned, if git or the cache has that."""
        from postil.anchors import diffs

        found, place = self.judge(anchor, follow=True), self.place(anchor.at)
        if not (found.drift.doubtful and anchor.pin and place and place.is_pinnable):
            return None
        with contextlib.suppress(Unreadable), bounded(anchor.at):
            if pinned := self.pinned_code.last_intact(anchor, place)[1]:
                return diffs.since(pinned, self._holder(found), found)
        return None

    def reviewed(self, anchor: Anchor) -> Finding:
        """Judge an anchor for a person: if it is in doubt, with its diff and the anchor that would replace it."""
        found = self.judge(anchor, follow=True)
        if not found.drift.doubtful:
            return found
        found = found._replace(diff=self.diff(anchor))
        try:
            new = self.repin(anchor)
        except Refused:
            return found
        note = None
        if anchor.is_statement and new.is_statement:
            note = f"The pin goes to the statement that stands in its place, “{new.quote}”."
        elif anchor.is_statement:
            note = f"No statement replaced “{anchor.quote}”, so the pin goes to all of {new.symbol}."
        return found._replace(proposed=new, note=note, code=None if found.diff else self.text(anchor))

    def text(self, anchor: Anchor, *, whole: bool = False) -> str | None:
        """The code of a statement (with `whole`, of its symbol), symbol, passage or file, wherever it now is."""
        from postil.anchors import diffs

        source = self._holder(found := self.judge(anchor, follow=True))
        lines = diffs.excerpt(source, found, whole=whole)[1] if source else None
        return None if lines is None else "".join(f"{line}\n" for line in lines)

    def symbols(self, path: str, *, text: str | None = None) -> list[Symbol]:
        if not (source := self.source(path, text)):
            return []
        found = {each.name: each for each in source.definitions()}
        return [each.symbol._replace(lines=places.extent(source, name)) for name, each in found.items()]

    def files(self) -> list[str]:
        """List the files that git does not ignore, less installed dependencies."""
        return self.checkout.files()

    def is_ignored(self, found: Finding) -> bool:
        """Say whether an anchor's code lies in a file that git ignores, or has gone with one that git never had."""
        if found.path:
            return found.path not in self.files()
        return not any(self.pinned_code.sources(found.anchor.path))

    def covers(self, anchor: Anchor, path: str) -> bool:
        """Whether the anchor lies in the file or matches it. Catch-all globs cover nothing."""
        own = anchor.path.rstrip("/")
        if path in (own, anchor.at) or path.startswith(f"{own}/"):
            return True
        if (found := self.known(anchor)) and found.path:
            return path == found.path or path.startswith(f"{found.path}/")
        is_glob = anchor.may_be_glob and not (anchor.symbol or anchor.lines or globs.is_catch_all(anchor.at))
        return is_glob and globs.matches(anchor.at, path)

    def place(self, at: str) -> Place | None:
        """What an anchor's text points at. None if that is outside the workspace."""
        return self._judge.place(at)

    def source(self, path: str, text: str | None = None) -> Source | None:
        """Return a file's parsed source, or None if it is not readable text in the workspace."""
        with contextlib.suppress(Unreadable):
            return self.checkout.source(inside, text) if (inside := relative(self.root, path)) else None
        return None

    def _holder(self, found: Finding) -> Source | None:
        """Return the file that holds the code now, if any does."""
        place = self.place(found.moved_to or found.anchor.at)
        return self.source(place.path) if place and (found.lines or not place.is_pinnable) else None

    def _pinned(self, place: Place | None, text: str | None, typed: str) -> Anchor:
        """A symbol in a file that is being edited, and does not parse, stays unpinned."""
        if not place:
            raise Refused(
                f"Cannot anchor {typed}: it leads outside the workspace. Name a path in {self.root}."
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
        from difflib import get_close_matches

        name, paths = place.path.rpartition("/")[2], [] if place.is_glob else self.files()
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
