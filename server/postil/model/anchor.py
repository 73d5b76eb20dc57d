"""The tie between a memory and its code."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

_PASSAGE = re.compile(r"(?s)(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
STATEMENT_SCHEME = "v2"
"""The scheme of a pin that covers one statement of a symbol."""


class Drift(StrEnum):
    """How code compares with its pin, from best to worst."""

    NONE = "none"
    INTACT = "intact"
    UNPINNED = "unpinned"
    UNKNOWN = "unknown"
    MOVED = "moved"
    CHANGED = "changed"
    MISSING = "missing"

    @staticmethod
    def worst(drifts: "Iterable[Drift]") -> "Drift":
        return max(drifts, key=_ORDER.index, default=Drift.NONE)

    @property
    def doubtful(self) -> bool:
        """Whether the memory may have become false."""
        return self in (Drift.CHANGED, Drift.MISSING)


_ORDER = list(Drift)


class Anchor(NamedTuple):
    """`path`, a glob, `path#Qualified.name` or `path:10-20`, with what the code was when pinned.

    A symbol's anchor with a `quote` is about that one statement, unless its pin is of the whole symbol.

    `path`, `symbol` and `lines` read the text alone. Only the disk can tell that `app/[id].tsx` or
    `docs/c#.md` is a plain file, so `anchors` tries `at` as a path first.
    """

    at: str
    pin: str | None = None
    quote: str | None = None

    @property
    def path(self) -> str:
        passage = _PASSAGE.fullmatch(self.at)
        path = passage[1] if passage else self._halves[0]
        return path.replace("\\", "/").removeprefix("./")

    @property
    def symbol(self) -> str | None:
        return None if self.lines else self._halves[1] or None

    @property
    def lines(self) -> tuple[int, int] | None:
        passage = _PASSAGE.fullmatch(self.at)
        return (int(passage[2]), int(passage[3] or passage[2])) if passage else None

    @property
    def is_statement(self) -> bool:
        is_narrow = self.pin.startswith(f"{STATEMENT_SCHEME}-") if self.pin else bool(self.quote)
        return is_narrow and bool(self.symbol)

    @property
    def identity(self) -> tuple[str, str | None]:
        """Return what tells it from a memory's other anchors, whatever its pin."""
        return self.at, self.quote if self.is_statement else None

    @property
    def label(self) -> str:
        """Name it for a person: `at`, and a statement's quote."""
        return f"{self.at} at “{self.quote}”" if self.is_statement and self.quote else self.at

    @classmethod
    def typed(cls, at: str) -> "Anchor":
        """Read an anchor as pasted from a compiler, which adds a column."""
        return cls(re.sub(r"(:\d+):\d+:?$", r"\1", at))

    @property
    def may_be_glob(self) -> bool:
        return any(mark in self.path for mark in "*?[{")

    @property
    def stem(self) -> str:
        """What every path that it covers starts with."""
        return re.split(r"[*?\[{]", self.path, maxsplit=1)[0]

    @property
    def _halves(self) -> tuple[str, str]:
        # A folder may end in `#` (C#/), and a JavaScript private name starts with one.
        found = re.search(r"#(?!/)", self.at)
        return (self.at[: found.start()], self.at[found.end() :]) if found else (self.at, "")

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


STATEMENT_GONE = "no statement has taken its place"


class Finding(NamedTuple):
    """Where an anchor's code is now, and how it compares with the pin. Lines count from 1."""

    anchor: Anchor
    drift: Drift
    path: str | None = None
    lines: tuple[int, int] | None = None
    moved_to: str | None = None
    reason: str | None = None
    diff: str | None = None
    proposed: Anchor | None = None
    """The anchor that confirming would write in its place. It comes with the diff."""
    note: str | None = None
    """Of a changed statement: whether confirming pins its replacement or its whole symbol."""
    code: str | None = None
    """The code as it is now, where there is no diff to show."""

    @property
    def is_at_statement(self) -> bool:
        """Say whether `lines` are a statement's. Once that is gone, they are its symbol's."""
        return self.anchor.is_statement and bool(self.lines) and not self.reason

    def to_json(self) -> dict[str, Any]:
        more = self._asdict() | {"anchor": None, "proposed": self.proposed and self.proposed.to_json()}
        return self.anchor.to_json() | {name: value for name, value in more.items() if value}
