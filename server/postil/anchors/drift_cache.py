"""Judgements already made, kept for as long as the files that they rest on stay the same."""

import contextlib
import json
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.store import files

_KEPT = 20_000


class Verdict(NamedTuple):
    finding: Finding
    stamps: dict[str, files.Stamp | None]


class DriftCache:
    """A cache: what cannot be loaded or saved is judged again."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and folder / "drift-1.json"
        self._fresh: dict[Anchor, Verdict] = {}

    @cached_property
    def _all(self) -> dict[Anchor, Verdict]:
        return self._load()

    @cached_property
    def moves(self) -> dict[Anchor, Finding]:
        return {anchor: each.finding for anchor, each in self._all.copy().items() if each.finding.moved_to}

    def get(self, anchor: Anchor) -> Verdict | None:
        return self._all.get(anchor)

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
            data = json.dumps([*kept, *fresh.values()][-_KEPT:]).encode()
            with contextlib.suppress(OSError, Refused):
                files.private_folder(self._file.parent)
                files.replace(self._file, data, durable=False)

    def _load(self) -> dict[Anchor, Verdict]:
        found = {}
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            rows = json.loads(files.read_bytes(self._file, 2**26)) if self._file else []
            for (fields, drift, path, lines, *rest), stamps in rows:
                finding = Finding(Anchor(*fields), Drift(drift), path, lines and tuple(lines), *rest)
                found[finding.anchor] = Verdict(finding, dict(stamps))
        return found
