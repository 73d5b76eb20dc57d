"""Judgements already made, kept for as long as the files that they rest on stay the same."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from postil.model.anchor import Anchor, Drift, Finding
from postil.store import files
from postil.store.cache import CacheFile

_KEPT = 20_000


class Verdict(NamedTuple):
    finding: Finding
    stamps: dict[str, files.Stamp | None]
    searched: str | None = None
    """The state of the whole checkout in which a costly search did not find the code elsewhere."""

    def holds(self, stamp: Callable[[str], files.Stamp | None]) -> bool:
        return all(stamp(path) == was for path, was in self.stamps.items())


class DriftCache:
    """A cache: what cannot be loaded or saved is judged again."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and CacheFile(folder, "drift", 4)
        self._fresh: dict[Anchor, Verdict] = {}

    @cached_property
    def _all(self) -> dict[Anchor, Verdict]:
        return self._load()

    @cached_property
    def moves(self) -> dict[Anchor, Finding]:
        return {anchor: each.finding for anchor, each in self._all.copy().items() if each.finding.moved_to}

    def get(self, anchor: Anchor) -> Verdict | None:
        return self._all.get(anchor)

    def current(self, anchor: Anchor, stamp: Callable[[str], files.Stamp | None]) -> Verdict | None:
        """Return the anchor's verdict if the files that it rests on are unchanged."""
        verdict = self._all.get(anchor)
        return verdict if verdict and verdict.stamps and verdict.holds(stamp) else None

    def put(self, verdict: Verdict) -> None:
        anchor = verdict.finding.anchor
        if self._all.get(anchor) != verdict:
            self._all[anchor] = self._fresh[anchor] = verdict
            if verdict.finding.moved_to:
                self.moves[anchor] = verdict.finding
            else:
                self.moves.pop(anchor, None)

    def flush(self) -> None:
        """Adds to what other processes have saved meanwhile. The oldest judgements make room."""
        fresh, self._fresh = self._fresh.copy(), {}
        if fresh and self._file:
            kept = [verdict for anchor, verdict in self._load().items() if anchor not in fresh]
            self._file.keep([_row(each) for each in [*kept, *fresh.values()][-_KEPT:]])

    def _load(self) -> dict[Anchor, Verdict]:
        return (self._file and self._file.read(lambda rows: dict(map(_verdict, rows)))) or {}


def _row(verdict: Verdict) -> tuple[object, ...]:
    anchor, drift, *rest = verdict.finding
    return verdict.stamps, verdict.searched, tuple(anchor), drift.value, *rest


def _verdict(row: Any) -> tuple[Anchor, Verdict]:
    stamps, searched, anchor, drift, *rest = row
    return Anchor(*anchor), Verdict(Finding(Anchor(*anchor), Drift(drift), *rest), dict(stamps), searched)
