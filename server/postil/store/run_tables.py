"""Playbook runs in the ledger: their progress, the details beside it, and their logs. All three are JSON."""

import contextlib
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from postil.model.errors import Refused
from postil.model.memory import Memory
from postil.store.ledger import Ledger

_WHERE = "WHERE place = ? AND memory = ?"
_Key = tuple[str, str]


class StoredRun(NamedTuple):
    progress: str | None = None
    """As the first release reads and writes it. None when there is no run."""
    details: str | None = None
    token: str | None = None
    """Of the run that the details are about."""


class RunTables:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def read(self, playbook: Memory, token: str = "") -> StoredRun:
        """With a run's `token`, it is found even if its playbook has been renamed since."""
        if not self._ledger.file.exists():
            return StoredRun()
        key = self._ledger.key(playbook)
        return self._ledger.use(lambda db: _read(db, _followed(db, key, token)))

    def change(
        self, playbook: Memory, token: str, change: Callable[[StoredRun], tuple[StoredRun, list[str]]]
    ) -> None:
        """Replace a run, and append entries to its playbook's log, in one transaction."""
        own = self._ledger.lasting_key(playbook)

        def write(db: sqlite3.Connection) -> None:
            key = _followed(db, own, token)
            new, entries = change(_read(db, key))
            db.execute(f"DELETE FROM runs {_WHERE}", key)
            if new.progress is not None:
                db.execute("INSERT INTO runs VALUES (?, ?, ?)", (*key, new.progress))
            db.execute(
                "INSERT OR REPLACE INTO run_details VALUES (?, ?, ?, ?)", (*key, new.token, new.details)
            )
            db.executemany("INSERT INTO run_log VALUES (?, ?, ?)", [(*key, each) for each in entries])

        self._ledger.use(write, write=True)

    def log(self, playbook: Memory) -> list[str]:
        """Return a playbook's log entries, the oldest first."""
        if not self._ledger.file.exists():
            return []
        key, select = self._ledger.key(playbook), f"SELECT entry FROM run_log {_WHERE} ORDER BY rowid"
        return self._ledger.use(lambda db: [str(row[0]) for row in db.execute(select, key)])

    def all(self) -> dict[str, StoredRun]:
        """Return the latest run of each playbook that this workspace has run, by the playbook's `ref`."""
        if not self._ledger.file.exists():
            return {}
        select = (
            "SELECT memory, state, details, run FROM (SELECT place, memory FROM runs "
            "UNION SELECT place, memory FROM run_details) LEFT JOIN runs USING (place, memory) "
            "LEFT JOIN run_details USING (place, memory) WHERE place IN ('', ?)"
        )
        place = self._ledger.place()
        return self._ledger.use(
            lambda db: {ref: StoredRun(*rest) for ref, *rest in db.execute(select, [place])}
        )

    def any_unfinished(self) -> bool:
        """Say quickly whether a run may be open. A ledger that cannot be used has none."""
        select = """SELECT 1 FROM runs WHERE place IN ('', ?) AND state LIKE '%"finished": null%'"""
        with contextlib.suppress(Refused):
            if self._ledger.file.exists():
                place = self._ledger.place()
                return bool(self._ledger.use(lambda db: db.execute(select, [place]).fetchone()))
        return False

    def rename(self, old_ref: str, playbook: Memory) -> None:
        """Give a playbook the run and the log that are filed under its earlier name."""
        place, ref = self._ledger.key(playbook)

        def write(db: sqlite3.Connection) -> None:
            for table in ("runs", "run_details", "run_log"):
                db.execute(f"UPDATE OR IGNORE {table} SET memory = ? {_WHERE}", (ref, place, old_ref))

        self._ledger.use(write, write=True)

    def scrub(self) -> None:
        """Leave no trace of replaced rows in the ledger's write-ahead file."""
        self._ledger.use(lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())


def _followed(db: sqlite3.Connection, key: _Key, token: str) -> _Key:
    keys: list[_Key] = db.execute("SELECT place, memory FROM run_details WHERE run = ?", [token]).fetchall()
    return key if key in keys or not keys else keys[0]


def _read(db: sqlite3.Connection, key: _Key) -> StoredRun:
    progress = db.execute(f"SELECT state FROM runs {_WHERE}", key).fetchone() or [None]
    details = db.execute(f"SELECT details, run FROM run_details {_WHERE}", key).fetchone() or [None, None]
    return StoredRun(progress[0], details[0], details[1])
