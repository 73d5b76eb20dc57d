"""Looking for anchored code that is no longer where its anchor says."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from postil.anchors import comparison, passages, pins, places, replacements
from postil.anchors.checkout import Unreadable
from postil.anchors.file_moves import new_path
from postil.anchors.languages import SymbolKind, family_of, language_of
from postil.anchors.pinned_code import PinnedCode, Version
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.anchors.symbols import last_name
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.file_paths import is_postils

_DISTINCTIVE_TOKENS = 16
"""Shorter code is too common to be known again under both another name and another path."""
_PARSED_BLIND = 200
"""How many files that never mention a symbol are searched for it under another name."""
_ALIKE, _ALIKE_NAMESAKE, _LEAD = 0.7, 0.5, 0.1
"""The share of its words that code keeps when it is renamed and edited at once, that of code which keeps its last
name, and the lead that it must have over the next best."""


class Search:
    """One search for the code of a finding that is in doubt. It may follow it through `hops` commits."""

    def __init__(self, pinned_code: PinnedCode, found: Finding, place: Place, hops: int = 8) -> None:
        self.pinned_code, self.checkout, self.hops = pinned_code, pinned_code.checkout, hops
        self.found, self.anchor, self.place = found, found.anchor, place

    def _at(self, place: Place) -> Finding | None:
        return comparison.moved_to(self.checkout, self.anchor, place)

    def _sources(self, paths: Iterable[str], holding: str = "") -> Iterator[Source]:
        """Yield those of the files that can be read and hold some text."""
        for path in paths:
            with contextlib.suppress(Unreadable):
                if self.checkout.may_hold(path, holding) and holding in self.checkout.text(path):
                    yield self.checkout.source(path)


class MoveSearch(Search):
    """Searches for a symbol, a passage or a file. A twin that stood beside it all along is never where it moved to."""

    before: str | None = None
    """The last commit that had the code in its place."""
    _last: tuple[Version | None, Source, str] | None = None
    """A symbol as it was last seen in its place: the version, the file and the qualified name."""

    def run(self) -> Finding:
        if self.place.symbol:
            moved = self._symbol(self.place.symbol) or self._in_steps() or self._resembling()
        else:
            moved = self._passage(self.place.lines) if self.place.lines else None
        if not moved and self._home and self._home != self.place.path:
            moved = self._at(self.place._replace(path=self._home))
        return moved or self.found

    @cached_property
    def _home(self) -> str | None:
        """Return the anchor's file, under the name that it has now."""
        path = self.place.path
        return path if self.checkout.stamp(path) is not None else new_path(self.pinned_code, path)

    def _others(self) -> list[str]:
        """Return the other files that have changed since the code was in its place, or all if that is unknown."""
        paths = self.pinned_code.changed_since(self.before) if self.before else self.checkout.files()
        return [path for path in paths if path != self.place.path and not is_postils(path)]

    def _earlier(self, source: Source) -> Source | None:
        return self.pinned_code.source(self.before, source.path) if self.before else None

    def _symbol(self, name: str) -> Finding | None:
        """Find a symbol by its pin: first under its own name, then under another."""
        pin = self.anchor.pin
        for version, old in self.pinned_code.sources(self.place.path):
            if last_name(name) in old.text and len(names := old.meanings(name)) == 1:
                self.before, name, pin = version.revision, names[0], pin or pins.pin_of(old, names[0])
                self._last = version, old, name
                break
        else:
            kept = self.pinned_code.at_hand(self.anchor, self.place)
            self._last = kept and (None, kept.source, kept.name)
        short, file_name = last_name(name), self.place.path.rpartition("/")[2]
        namesakes = [path for path in self.checkout.files() if path.rpartition("/")[2] == file_name]
        if len(found := self._same(self._sources(namesakes, short), pin, f".{name}")) == 1:
            return self._at(found[0])
        if not pin:
            return None  # With neither a pin nor a past, a name alone proves too little.
        is_key = bool((language := language_of(self.place.path)) and language.is_data)
        # Keys are too alike, and lock files too large, for a search that history does not narrow.
        kin = self._kin() if self.before or not is_key else []
        own = [self._home] if self._home else []
        mentions = [source.path for source in self._sources(kin, short) if source.path not in own]
        found = (
            self._same(self._sources(own + mentions), pin, f".{name}")
            or self._same(self._sources(own + mentions), pin, f".{short}")
            or [each for each in self._same(self._sources(own), pin) if self._may_be_renamed(short, each)]
            or self._rewritten(own + mentions, name)
            or self._same(self._sources([] if is_key else self._newest(kin)), pin, least=_DISTINCTIVE_TOKENS)
        )
        if len(found) == 1:
            return self._at(found[0])
        if found:
            self.found = self.found._replace(
                reason=f"it may be any of {', '.join(each.at for each in found[:5])}"
            )
        elif self.before and not pin.endswith(places.ROUGH):
            for source in self._sources(mentions):
                if not source.parses and ((earlier := self._earlier(source)) is None or earlier.parses):
                    reason = f"it may have moved to {source.path}, which does not parse"
                    return self.found._replace(drift=Drift.UNKNOWN, reason=reason)
        return None

    def _kin(self) -> list[str]:
        """Return the other files of its language that the code may have gone to."""
        family = family_of(self.place.path)
        return [path for path in self._others() if family and family_of(path) == family]

    def _in_steps(self) -> Finding | None:
        """Follow a symbol to where the commit that took it away put it. It may have been edited there since."""
        version, old, name = self._last or (None, None, "")
        if not (version and old and self.hops and (then := self.pinned_code.right_after(version))):
            return None
        gone = Finding(Anchor(self.anchor.at, places.pin_of_symbol(old, name)), Drift.MISSING)
        there = Anchor(MoveSearch(then, gone, self.place, 0).run().moved_to or "")
        if not there.symbol:
            return None
        if found := self._at(place := Place(there.path, there.symbol)):
            return found
        gone = Finding(self.anchor._replace(at=there.at), Drift.MISSING)
        further = MoveSearch(self.pinned_code, gone, place, self.hops - 1).run()
        return further._replace(anchor=self.anchor) if further.moved_to else None

    def _resembling(self) -> Finding | None:
        """Find the one new symbol that is much like the old one: it was renamed and edited at once."""
        if not self._last or self.found.drift is not Drift.MISSING:
            return None
        version, old, name = self._last
        # What was added long after it went is other code, however alike.
        if version and self.pinned_code.right_after(version) and version.successor != self.pinned_code.tip():
            return None
        was, kind, short = pins.spelling(old, name).split(b"\0"), old.named(name)[0], last_name(name)
        paths = [*filter(None, [self._home]), *(self._newest(self._kin()) if version else ())]
        scores: dict[Place, float] = {}
        for source in self._sources(dict.fromkeys(paths)):
            earlier = old if source.path == self._home else self._earlier(source)
            for each in source.definitions(local=False) if source.parses or not old.parses else ():
                is_namesake = last_name(each.name) == short
                if bool(each.body) != bool(kind.body) or (earlier and earlier.named(each.name)):
                    continue
                if len(was) >= _DISTINCTIVE_TOKENS or (is_namesake and source.path == self._home):
                    score = replacements.likeness(was, pins.spelling(source, each.name).split(b"\0"))
                    scores[Place(source.path, each.name)] = score + (_ALIKE - _ALIKE_NAMESAKE) * is_namesake
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
        is_clear = best and scores[best[0]] >= max([_ALIKE, *(scores[each] + _LEAD for each in best[1:])])
        return self._at(best[0]) if is_clear else None

    def _same(
        self, sources: Iterable[Source], pin: str | None, ending: str = "", least: int = 0
    ) -> list[Place]:
        """Return the symbols that newly have the pin, of those whose name ends so."""
        found = []
        for source in sources:
            # A variant has too little code to be known under another name.
            names = (
                each.name for each in source.definitions() if ending or each.kind is not SymbolKind.VARIANT
            )
            for name in dict.fromkeys(name for name in names if f".{name}".endswith(ending)):
                if pin and not places.has_pin(source, name, pin):
                    continue
                earlier = self._earlier(source)
                is_twin = earlier and earlier.named(name) and (not pin or places.has_pin(earlier, name, pin))
                if not is_twin and pins.spelling(source, name).count(b"\0") >= least:
                    found.append(Place(source.path, name))
        return found

    def _may_be_renamed(self, old_name: str, place: Place) -> bool:
        """Say whether a symbol with the pin may be the old one. Many constants are `30`, so those must keep a word."""
        source, name = self.checkout.source(place.path), place.symbol or ""
        if any(each.kind is not SymbolKind.CONSTANT for each in source.named(name)):
            return True
        old, new = (
            {*re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", each)} for each in (old_name, last_name(name))
        )
        shared = {*map(str.lower, old)} & {*map(str.lower, new)}
        return bool(shared) or pins.spelling(source, name).count(b"\0") >= _DISTINCTIVE_TOKENS

    def _rewritten(self, paths: list[str], name: str) -> list[Place]:
        """Find a symbol that was moved and changed at once. Only history can show that its name is new there."""
        return self._same(self._sources(paths), None, f".{name}") if self.before else []

    def _newest(self, paths: list[str]) -> list[str]:
        """Return as many of the files as can be parsed in good time: the last to be touched."""

        def touched(path: str) -> float:
            with contextlib.suppress(OSError):
                return (self.checkout.root / path).stat().st_ctime
            return 0

        return sorted(paths, key=touched)[-_PARSED_BLIND:]

    def _passage(self, lines: tuple[int, int]) -> Finding | None:
        """Find a passage whole in one other file, else the lines that replaced it in its own."""
        pin, quote = self.anchor.pin, self.anchor.quote
        if not pin or not quote:
            return None
        pinned = None
        for version, old in self.pinned_code.sources(self.place.path):
            if was := passages.find(old, pin, quote, lines):
                self.before, pinned = version.revision, (old, was)
                break
        if self.before or self.found.drift is Drift.MISSING:
            found = [
                Place(source.path, lines=now)
                for source in self._sources(self._others(), max(quote.split(), key=len, default=""))
                if (now := passages.find(source, pin, quote, lines))
                and not ((earlier := self._earlier(source)) and passages.find(earlier, pin, quote, lines))
            ]
            if len(found) == 1:
                return self._at(found[0])
        source = self.checkout.readable(self.place.path) if pinned else None
        if pinned and source and (now := passages.replacement(*pinned, source)):
            return self.found._replace(drift=Drift.CHANGED, lines=now, reason=None)
        return None
