"""Judging an anchor: by an earlier verdict that still stands, at its place, or where its code has gone."""

import threading
import time
from pathlib import Path
from weakref import WeakValueDictionary

from postil.anchors import comparison, places
from postil.anchors.checkout import Checkout, Unreadable, bounded
from postil.anchors.comparison import Pinned
from postil.anchors.drift_cache import DriftCache, Verdict
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.pinned_texts import PinnedTexts
from postil.anchors.places import Place, place_of
from postil.model.anchor import STATEMENT_GONE, Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.store import globs

_NEW_NAMES = 50
"""With more in unsaved text, a rename is looked for only once the file is saved."""
_COSTLY_SECONDS = 0.25


class Judge:
    """Does the work of `Code.judge` that the cache cannot, and keeps the verdicts there."""

    def __init__(self, checkout: Checkout, verdicts: DriftCache, cache: Path | None) -> None:
        self.checkout, self._verdicts = checkout, verdicts
        self.pinned_code = PinnedCode(checkout, PinnedTexts(cache))
        self._rests: dict[Anchor, float] = {}
        """Until when a costly search that found nothing is not repeated."""
        self._searching = WeakValueDictionary[Anchor, threading.Lock]()

    def judge(self, anchor: Anchor, follow: bool, text: str | None) -> Finding:
        try:
            with bounded(anchor.at):
                if text is not None:
                    return self._unsaved(anchor, follow, text)
                return self._followed(anchor) if follow else self._keep(self._afresh(anchor, False))
        except Refused as error:
            return Finding(anchor, Drift.UNKNOWN, anchor.path, reason=str(error))

    def place(self, at: str) -> Place | None:
        return place_of(self.checkout, at)

    def _followed(self, anchor: Anchor) -> Finding:
        with self._searching.setdefault(anchor, threading.Lock()):  # Two threads need only one search.
            verdict = self._verdicts.current(anchor, self.checkout.stamp)
            if verdict and self._is_searched(verdict):
                return verdict.finding
            verdict = self._afresh(anchor, True)
            if _is_edited_statement(found := verdict.finding) and (place := self.place(anchor.at)):
                found = self._traced(found, self.pinned_code.last_intact(anchor, place)[1], None)
            # After a long search, the code may be back in its place.
            is_current = verdict.holds(self.checkout.stamp)
            return self._keep(verdict._replace(finding=found) if is_current else self._afresh(anchor, False))

    def _is_searched(self, verdict: Verdict) -> bool:
        """Say whether another search for moved code would be in vain, or too soon after a costly one."""
        if not _may_have_moved(verdict.finding) and verdict.finding.drift is not Drift.UNKNOWN:
            return True
        is_resting = time.monotonic() < self._rests.get(verdict.finding.anchor, 0)
        return is_resting or bool(verdict.searched and verdict.searched == self.pinned_code.state())

    def _keep(self, verdict: Verdict) -> Finding:
        self._verdicts.put(verdict)
        return verdict.finding

    def _afresh(self, anchor: Anchor, follow: bool) -> Verdict:
        """Judge an anchor at its place, else where it last moved to, else with `follow` wherever a search finds it."""
        stamp = self.checkout.stamp
        place, moved = self.place(anchor.at), self._last_move(anchor)
        # Stamps are taken before the files are read, so that an edit in between is not missed.
        stamps = {each.path: stamp(each.path) for each in (place, moved) if each and not each.is_glob}
        found, searched = self.look(anchor, place, None), None
        if moved and _may_have_moved(found) and (there := comparison.moved_to(self.checkout, anchor, moved)):
            found = there if there.drift is Drift.MOVED or not follow else found
        # `app/[id].tsx` reads as a glob once it is gone.
        if follow and place and not (place.is_glob and "*" in place.path) and _may_have_moved(found):
            from postil.anchors.moves import MoveSearch
            from postil.anchors.statement_moves import StatementSearch

            started, since = time.monotonic(), time.time()
            found = (StatementSearch if anchor.is_statement else MoveSearch)(
                self.pinned_code, found, place
            ).run()
            if found.moved_to:
                self._verdicts.put(Verdict(found, {}))
                return self._afresh(anchor, False)
            if (cost := time.monotonic() - started) > _COSTLY_SECONDS:
                self._rests[anchor] = time.monotonic() + 50 * cost
                searched = self.pinned_code.state(settled_before=since)
        if place and place.is_glob and (witness := self.checkout.first_match(place.path)):
            stamps = {witness: stamp(witness)}
        return Verdict(found, stamps, searched)

    def _traced(self, found: Finding, pinned: Pinned | None, text: str | None) -> Finding:
        """Say which statement replaced a changed one, by comparing the symbol with what it was."""
        from postil.anchors.replacements import by_alignment

        if not (pinned and pinned.statement and found.path):
            return found
        source = self.checkout.source(found.path, text)
        if not (names := source.meanings(Anchor(found.moved_to or found.anchor.at).symbol or "")):
            return found
        old, new = places.statements(pinned.source, pinned.name), places.statements(source, names[0])
        if heir := by_alignment(old, pinned.statement, new):
            return found._replace(lines=heir.lines, reason=None)
        return found._replace(lines=places.extent(source, names[0]), reason=STATEMENT_GONE)

    def _unsaved(self, anchor: Anchor, follow: bool, text: str) -> Finding:
        """Judge an anchor on an editor's text. It runs no git, and `follow` finds only a rename within that text."""
        """Following goes no further than a new name in the same file."""
        found = self.look(anchor, place := self.place(anchor.at), text)
        if not place or not place.is_pinnable:
            return found
        if (found.drift is Drift.MISSING or _is_edited_statement(found)) and (
            moved := self._last_move(anchor)
        ):
            found = (
                comparison.moved_to(self.checkout, anchor, moved, text if moved.path == place.path else None)
                or found
            )
        if _is_edited_statement(found) and found.path == place.path:
            saved = self.checkout.readable(place.path)
            pinned = saved and comparison.as_pinned(anchor, place, saved)
            return self._traced(found, pinned or self.pinned_code.at_hand(anchor, place), text)
        if follow and found.drift is Drift.MISSING and place.symbol and anchor.pin:
            source = self.checkout.source(place.path, text)
            new = set(source.names())
            if saved := self.checkout.readable(place.path):
                new -= set(saved.names())
            new = new if len(new) <= _NEW_NAMES else set()
            if len(names := [name for name in new if places.has_pin(source, name, anchor.pin)]) == 1:
                return comparison.moved_to(self.checkout, anchor, Place(place.path, names[0]), text) or found
        return found

    def _last_move(self, anchor: Anchor) -> Place | None:
        known = self._verdicts.moves.get(anchor)
        return self.place(known.moved_to) if known and known.moved_to else None

    def look(self, anchor: Anchor, place: Place | None, text: str | None) -> Finding:
        """Judge the anchor at the place that it names."""
        if not place:
            return Finding(anchor, Drift.MISSING, reason="it leads outside the workspace")
        if place.is_glob:
            if self.checkout.first_match(place.path):
                return Finding(anchor, Drift.INTACT)
            if reason := self.checkout.withholds(place.path):
                return Finding(anchor, Drift.UNKNOWN, reason=reason)
            return Finding(anchor, Drift.MISSING, reason=globs.fault(place.path) or "it matches no file")
        if text is None and self.checkout.stamp(place.path) is None:
            if reason := self.checkout.withholds(place.path):
                return Finding(anchor, Drift.UNKNOWN, place.path, reason=reason)
            return Finding(anchor, Drift.MISSING, reason=f"there is no {place.path}")
        if not place.is_pinnable:
            return Finding(anchor, Drift.INTACT, place.path)
        try:
            return comparison.compare(anchor, place, self.checkout.source(place.path, text))
        except Unreadable as error:
            return Finding(anchor, Drift.UNKNOWN, place.path, reason=str(error))


def _is_edited_statement(found: Finding) -> bool:
    return found.drift is Drift.CHANGED and found.anchor.is_statement and bool(found.anchor.pin)


def _may_have_moved(found: Finding) -> bool:
    """Say whether to search. A passage or statement that seems changed may be whole elsewhere, and a move outdated."""
    is_unsure = found.drift is Drift.CHANGED and bool(found.anchor.lines or found.moved_to)
    return found.drift is Drift.MISSING or is_unsure or _is_edited_statement(found)
