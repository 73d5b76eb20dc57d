"""What Postil knows of your own versions of a team's memories: where each began, and what was proposed of it."""

import contextlib
import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from postil.model.memory import Memory, Scope
from postil.store import files


class Round(NamedTuple):
    """One commit of a proposal."""

    commit: str
    sent: str
    """Your text when you made it."""


class Record(NamedTuple):
    """The past of a draft, or of a twin: a memory in another scope that has the id of the team's."""

    name: str
    """The memory's file, below the team's folder."""
    file: str
    """Your version's file."""
    root: str | None = None
    """The workspace that a twin serves in."""
    base: str | None = None
    """The text that your version began from, if that is known."""
    seen: str | None = None
    """The last commit of the default branch that your version, or its branch, takes in."""
    revision: str | None = None
    """Of the team's memory when your version last agreed with it; None while the team has never had it."""
    branch: str | None = None
    """The open branch."""
    sent: str | None = None
    """The text from which your version's next commit there is told."""
    rounds: tuple[Round, ...] = ()


def key_of(memory: Memory, place: str) -> str:
    """Return the name of a version's record. `place` is its scope's, as in the ledger."""
    return memory.file if memory.scope is Scope.TEAM else f"{place}/{memory.ref}"


def read(store: Path) -> Mapping[str, Record]:
    """Return the records of the team whose copy is in `store`."""
    file = store / "versions.json"
    return _read(file, files.stamp(file))


def put(store: Path, key: str, record: Record | None) -> None:
    """Set or remove one record. Call it with the team's lock held."""
    old = read(store)
    if old.get(key) != record:
        rows = {name: each._asdict() for name, each in {**old, key: record}.items() if each}
        files.replace(store / "versions.json", json.dumps(rows, indent=1).encode())


def record_of(row: dict[str, Any]) -> Record:
    """Return a record from its JSON."""
    return Record(**row)._replace(rounds=tuple(Round(*each) for each in row["rounds"]))


@lru_cache(maxsize=16)
def _read(file: Path, stamp: files.Stamp | None) -> dict[str, Record]:
    with contextlib.suppress(OSError, ValueError, TypeError, LookupError, AttributeError):
        return {key: record_of(row) for key, row in json.loads(files.read_bytes(file, 1 << 30)).items()}
    return {}
