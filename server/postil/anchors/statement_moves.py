"""Looking for a pinned statement in other symbols and files."""

import re
from collections.abc import Iterator

from postil.anchors import comparison, places, replacements
from postil.anchors.comparison import Pinned
from postil.anchors.languages import family_of
from postil.anchors.moves import MoveSearch, Search
from postil.anchors.pinned_code import Version
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.anchors.statements import Statement, statements_of
from postil.model.anchor import Anchor, Drift, Finding

_DISTINCTIVE_WORDS = 3
"""A statement with fewer, such as `return err`, is too common to be known again in another symbol."""
_EDITED = 0.6
"""With this share of its words left in its place, a statement was edited, even if a copy of it has appeared."""


class StatementSearch(Search):
    """Searches for a statement, which goes with its symbol, or leaves it for another."""

    def run(self) -> Finding:
        found, anchor = self.found, self.anchor
        version, pinned = self.pinned_code.last_intact(anchor, self.place)
        if found.drift is Drift.MISSING:
            found = self._with_symbol(pinned) or found
        if not found.drift.doubtful or not anchor.pin:
            return found
        if pinned and pinned.statement:
            moved = self._elsewhere(found, pinned, version) or self._in_steps(version)
            return moved or (self._inlined(pinned) if found.drift is Drift.MISSING else None) or found
        return (self._in_own_file() if found.drift is Drift.MISSING else None) or found

    def _with_symbol(self, pinned: Pinned | None) -> Finding | None:
        """Judge the statement where its symbol has gone."""
        pin = places.pin_of_symbol(pinned.source, pinned.name) if pinned else None
        whole = Finding(Anchor(self.anchor.at, pin), Drift.MISSING)
        moved = MoveSearch(self.pinned_code, whole, self.place).run()
        if moved.drift is Drift.UNKNOWN and not moved.moved_to:
            return moved._replace(anchor=self.anchor)
        there = Anchor(moved.moved_to or "")
        return self._at(Place(there.path, there.symbol)) if there.symbol else None

    def _in_own_file(self) -> Finding | None:
        """Find the one symbol of the same file that holds the statement. With no past to compare, no other counts."""
        if not (source := self._own_file()):
            return None
        holding = [
            each for each in source.names(local=False) if places.has_pin(source, each, self.anchor.pin or "")
        ]
        return self._at(Place(source.path, holding[0])) if len(holding) == 1 else None

    def _own_file(self) -> Source | None:
        """Return the anchor's file, if the statement is distinctive enough to be known again elsewhere in it."""
        is_distinctive = len(_words(self.anchor.quote or "")) >= _DISTINCTIVE_WORDS
        return self.checkout.readable(self.place.path) if is_distinctive else None

    def _inlined(self, pinned: Pinned) -> Finding | None:
        """Find the one symbol of the same file that has gained a statement much like one whose symbol is gone."""
        if not (pinned.statement and (source := self._own_file())):
            return None
        holders = []
        for name in source.names(local=False):
            before = statements_of(pinned.source, name) if pinned.source.named(name) else None
            old, new = statements_of(pinned.source, pinned.name), statements_of(source, name)
            if replacements.by_likeness(old, pinned.statement, new, before):
                holders.append(Place(source.path, name))
        return self._at(holders[0]) if len(holders) == 1 else None

    def _elsewhere(self, found: Finding, pinned: Pinned, version: Version | None) -> Finding | None:
        """Find the one symbol that has gained the statement. If copies were lost in all, it was deleted."""
        assert pinned.statement
        tokens = statements_of(pinned.source, pinned.name).tokens(pinned.statement)
        words = _words(re.sub(rb'"\d+:', b"", b" ".join(tokens)).decode(errors="replace"))
        if len(words) < _DISTINCTIVE_WORDS:
            return None
        word = max((each for each in words if each in pinned.source.text), key=len, default="")
        version = version or next(self.pinned_code.versions(self.place.path), None)
        gained: list[Place] = []
        balance = 0
        for old, new in self._changed(pinned, version, word):
            before, after = _holders(old, tokens, word), _holders(new, tokens, word)
            balance += len(after) - len(before)
            gained += [each for each in dict.fromkeys(after) if after.count(each) > before.count(each)]
        if len(gained) != 1 or balance < 0 or self._was_edited(found, pinned, gained[0]):
            return None
        return self._at(gained[0])

    def _changed(
        self, pinned: Pinned, version: Version | None, word: str
    ) -> Iterator[tuple[Source | None, Source | None]]:
        """Yield the files of its language that differ from that version, as they were and as they are."""
        own = self.place.path
        for path in {own, *(self.pinned_code.changed_since(version.revision) if version else ())}:
            if family_of(path) == pinned.source.family:
                new = next(self._sources([path], word), None)
                if path == own:
                    yield pinned.source, new
                elif version and (new or self.checkout.stamp(path) is None):
                    yield self.pinned_code.source(version.revision, path), new

    def _was_edited(self, found: Finding, pinned: Pinned, copy: Place) -> bool:
        """Say whether a statement much like it stands in its place, and does not just call the copy's symbol."""
        name = Anchor(found.moved_to or found.anchor.at).symbol
        if found.drift is not Drift.CHANGED or not (found.path and name and pinned.statement):
            return False
        source = self.checkout.source(found.path)
        old, new = statements_of(pinned.source, pinned.name), statements_of(source, source.meanings(name)[0])
        if not (heir := replacements.by_alignment(old, pinned.statement, new)):
            return False
        calls = (copy.symbol or "").rpartition(".")[2].encode() in new.tokens(heir)
        return not calls and replacements.likeness(old.tokens(pinned.statement), new.tokens(heir)) >= _EDITED

    def _in_steps(self, version: Version | None) -> Finding | None:
        """Follow it to where the commit that took it away put it. It may have been edited there since."""
        if not (version and self.hops and (then := self.pinned_code.right_after(version))):
            return None
        gone = comparison.moved_to(then.checkout, self.anchor, self.place) or Finding(
            self.anchor, Drift.MISSING
        )
        step = StatementSearch(then, gone._replace(moved_to=None), self.place, 0).run()
        there = Anchor(step.moved_to or "")
        if step.drift is not Drift.MOVED or not there.symbol:
            return None
        place = Place(there.path, there.symbol)
        now = self._at(place)
        if not now or now.drift.doubtful:
            later = self.anchor._replace(at=there.at)
            start = now._replace(anchor=later, moved_to=None) if now else Finding(later, Drift.MISSING)
            further = StatementSearch(self.pinned_code, start, place, self.hops - 1).run()
            now = further._replace(anchor=self.anchor) if further.moved_to else now
        return now


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _holders(source: Source | None, tokens: list[bytes], word: str) -> list[Place]:
    """Return the innermost symbol around each copy of a statement."""
    if not source or word not in source.text:
        return []
    found: dict[tuple[int, int], Place] = {}
    wanted = word.encode(errors="replace")
    for name in dict.fromkeys(
        each.name for each in source.definitions() if wanted in (each.node.text or b"")
    ):
        copies: list[Statement] = statements_of(source, name).copies(tokens)
        found |= {each.unit.node.byte_range: Place(source.path, name) for each in copies}
    return list(found.values())
