"""Judging an anchor: by an earlier verdict that still stands, at its place, or where its code has gone."""

import contextlib
import time
from collections.abc import Iterator

from postil.anchors import places
from postil.anchors.checkout import Unreadable
from postil.anchors.drift_cache import DriftCache, Verdict
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.places import Pinned, Place
from postil.model.anchor import STATEMENT_GONE, Anchor, Drift, Finding
from postil.store import globs
from postil.store.files import relative

_NEW_NAMES = 50
"""With more in unsaved text, a rename is looked for only once the file is saved."""
_COSTLY_SECONDS = 0.25


@contextlib.contextmanager
def bounded(at: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Unreadable(f"the code at {at} is nested too deeply to pin") from None
    except (LookupError, StopIteration, ValueError) as error:
        raise Unreadable(f"the code at {at} has a form that Postil cannot pin ({error!r})") from error


class Judge:
    def __init__(self, pinned_code: PinnedCode, verdicts: DriftCache) -> None:
        self.pinned_code, self.checkout, self._verdicts = pinned_code, pinned_code.checkout, verdicts
        self._rests: dict[Anchor, float] = {}
        """Until when a costly search that found nothing is not repeated."""

    def place(self, at: str) -> Place | None:
        """A path that exists is never read as anything else."""
        anchor, whole = Anchor(at), relative(self.checkout.root, at)
        if whole and at != anchor.path and self.checkout.stamp(whole) is not None:
            return None if self.checkout.leaves(whole) else Place(whole)
        path = relative(self.checkout.root, anchor.path)
        if path is None or self.checkout.leaves(path):
            return None
        if anchor.symbol or anchor.lines or not anchor.may_be_glob or self.checkout.stamp(path) is not None:
            return Place(path, anchor.symbol, anchor.lines)
        return Place(path + "/" * at.endswith("/"), is_glob=True)

    def saved(self, anchor: Anchor, follow: bool) -> Finding:
        stamp = self.checkout.stamp
        if (verdict := self._verdicts.get(anchor)) and verdict.stamps:
            is_open = _may_have_moved(verdict.finding) or verdict.finding.drift is Drift.UNKNOWN
            is_final = not (follow and is_open) or time.monotonic() < self._rests.get(anchor, 0)
            if all(stamp(path) == was for path, was in verdict.stamps.items()) and (
                is_final or (verdict.searched and verdict.searched == self.pinned_code.state())
            ):
                return verdict.finding
        verdict = self._afresh(anchor, follow)
        found = verdict.finding
        if follow and _is_edited_statement(found) and (place := self.place(anchor.at)):
            found = self._traced(found, self.pinned_code.last_intact(anchor, place)[1], None)
        self._verdicts.put(verdict._replace(finding=found))
        return found

    def _afresh(self, anchor: Anchor, follow: bool) -> Verdict:
        stamp = self.checkout.stamp
        place, moved = self.place(anchor.at), self._last_move(anchor)
        # Stamps are taken before the files are read, so that an edit in between is not missed.
        stamps = {each.path: stamp(each.path) for each in (place, moved) if each and not each.is_glob}
        found, searched = self.look(anchor, place, None), None
        if moved and _may_have_moved(found) and (there := places.moved_to(self.checkout, anchor, moved)):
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
        if place and place.is_glob and (witness := self._witness(place)):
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

    def unsaved(self, anchor: Anchor, follow: bool, text: str) -> Finding:
        """Following goes no further than a new name in the same file."""
        found = self.look(anchor, place := self.place(anchor.at), text)
        if not place or not place.is_pinnable:
            return found
        if (found.drift is Drift.MISSING or _is_edited_statement(found)) and (
            moved := self._last_move(anchor)
        ):
            found = (
                places.moved_to(self.checkout, anchor, moved, text if moved.path == place.path else None)
                or found
            )
        if _is_edited_statement(found) and found.path == place.path:
            pinned = None
            with contextlib.suppress(Unreadable):
                pinned = places.as_pinned(anchor, place, self.checkout.source(place.path))
            return self._traced(found, pinned or self.pinned_code.at_hand(anchor, place), text)
        if follow and found.drift is Drift.MISSING and place.symbol and anchor.pin:
            source = self.checkout.source(place.path, text)
            new = {each.name for each in source.definitions()}
            with contextlib.suppress(Unreadable):
                new -= {each.name for each in self.checkout.source(place.path).definitions()}
            new = new if len(new) <= _NEW_NAMES else set()
            if len(names := [name for name in new if places.has_pin(source, name, anchor.pin)]) == 1:
                return places.moved_to(self.checkout, anchor, Place(place.path, names[0]), text) or found
        return found

    def _last_move(self, anchor: Anchor) -> Place | None:
        known = self._verdicts.moves.get(anchor)
        return self.place(known.moved_to) if known and known.moved_to else None

    def _witness(self, glob: Place) -> str | None:
        return next((path for path in self.checkout.files() if globs.matches(glob.path, path)), None)

    def look(self, anchor: Anchor, place: Place | None, text: str | None) -> Finding:
        """Judge the anchor at the place that it names."""
        if not place:
            return Finding(anchor, Drift.MISSING, reason="it leads outside the workspace")
        if place.is_glob:
            if self._witness(place):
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
            return places.compare(anchor, place, self.checkout.source(place.path, text))
        except Unreadable as error:
            return Finding(anchor, Drift.UNKNOWN, place.path, reason=str(error))


def _is_edited_statement(found: Finding) -> bool:
    return found.drift is Drift.CHANGED and found.anchor.is_statement and bool(found.anchor.pin)


def _may_have_moved(found: Finding) -> bool:
    """A passage or statement that seems changed may be whole elsewhere, and an old move may be out of date."""
    is_unsure = found.drift is Drift.CHANGED and bool(found.anchor.lines or found.moved_to)
    return found.drift is Drift.MISSING or is_unsure or _is_edited_statement(found)
