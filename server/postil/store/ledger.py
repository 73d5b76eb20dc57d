"""The usage ledger: accesses, feedback and playbook runs, in SQLite in the home folder."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from postil.model.errors import Refused
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem, Severity
from postil.model.results import Usage
from postil.store import files
from postil.store.cache import Memo
from postil.store.scopes import Scopes

T = TypeVar("T")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS usage (
    place TEXT, memory TEXT, accesses INTEGER DEFAULT 0, last_access REAL,
    helpful INTEGER DEFAULT 0, unhelpful INTEGER DEFAULT 0, PRIMARY KEY (place, memory)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS labelled_accesses (place TEXT, memory TEXT, label TEXT, time REAL);
CREATE TABLE IF NOT EXISTS runs (place TEXT, memory TEXT, state TEXT, PRIMARY KEY (place, memory));
CREATE TABLE IF NOT EXISTS run_details (place TEXT, memory TEXT, run TEXT, details TEXT, PRIMARY KEY (place, memory));
CREATE TABLE IF NOT EXISTS run_log (place TEXT, memory TEXT, entry TEXT);
PRAGMA user_version = 2;
"""
_DISMISSED = "CREATE TABLE IF NOT EXISTS dismissed (place TEXT, subject TEXT, PRIMARY KEY (place, subject))"
"""Made when it is first needed, so that the first release can go on sharing the file."""
_TABLES = ("usage", "labelled_accesses", "runs", "run_details", "run_log")
_BATCH = 500
_Votes = dict[tuple[str, str], tuple[int, int]]


class Ledger:
    """Reads and access counts never fail: a ledger that cannot be used becomes a `problem`."""

    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self.file = scopes.home.data / "ledger" / "ledger.sqlite"
        """In a folder of its own, so that its writes wake no watcher of the home folder."""
        self._fault: Problem | None = None
        """Why the last use failed, until a write succeeds."""
        self._was_busy = False
        self._replaced: Problem | None = None
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._adopted = False
        self._votes = Memo[_Votes]()

    @property
    def problem(self) -> Problem | None:
        """What is wrong with the ledger now. A full disk may have room again, so after a failure it tries a write."""
        if self._fault and not self._was_busy:
            with contextlib.suppress(Refused):
                self.use(_touch, write=True)
        return self._fault or self._replaced

    def usage(self, memories: Sequence[Memory]) -> list[Usage]:
        keys = self._keys(memories)

        def read(db: sqlite3.Connection) -> list[Usage]:
            found = {}
            for place in {place for place, _ in keys}:
                refs = [ref for each, ref in keys if each == place]
                for start in range(0, len(refs), _BATCH):
                    batch = refs[start : start + _BATCH]
                    select = (
                        f"SELECT * FROM usage WHERE place = ? AND memory IN ({','.join('?' * len(batch))})"
                    )
                    for _, ref, accesses, last, *votes in db.execute(select, (place, *batch)):
                        found[place, ref] = Usage(
                            accesses, last and datetime.fromtimestamp(last, UTC), *votes
                        )
            return [found.get(key, Usage()) for key in keys]

        if keys and self.file.exists():
            with contextlib.suppress(Refused):
                return self.use(read)
        return [Usage()] * len(keys)

    def votes(self, memories: Sequence[Memory]) -> list[tuple[int, int]]:
        """Return how often each memory was called helpful, and unhelpful. Each keystroke asks, so it is kept."""

        def read(db: sqlite3.Connection) -> _Votes:
            # The first changes with other connections' writes, the second with this one's.
            state = db, db.execute("PRAGMA data_version").fetchone(), db.total_changes
            rows = "SELECT place, memory, helpful, unhelpful FROM usage WHERE helpful OR unhelpful"
            return self._votes.get(state, lambda: {row[:2]: row[2:] for row in db.execute(rows)})

        with contextlib.suppress(Refused):
            if memories and self.file.exists() and self.use(read):
                keys, votes = self._keys(memories), self.use(read)  # Making keys may move rows.
                return [votes.get(key, (0, 0)) for key in keys]
        return [(0, 0)] * len(memories)

    def record_access(self, memories: Sequence[Memory], moment: datetime, label: str | None = None) -> None:
        rows = [(*key, moment.timestamp()) for key in self._keys(memories)]

        def write(db: sqlite3.Connection) -> None:
            db.executemany(
                "INSERT INTO usage (place, memory, accesses, last_access) VALUES (?, ?, 1, ?) "
                "ON CONFLICT DO UPDATE SET accesses = accesses + 1, last_access = excluded.last_access",
                rows,
            )
            if label:
                db.executemany(
                    "INSERT INTO labelled_accesses VALUES (?, ?, ?, ?)", [(*r[:2], label, r[2]) for r in rows]
                )

        if rows:
            with contextlib.suppress(Refused):
                self.use(write, write=True)

    def record_feedback(self, memory: Memory, helpful: bool) -> None:
        column = "helpful" if helpful else "unhelpful"
        insert = (
            f"INSERT INTO usage (place, memory, {column}) VALUES (?, ?, 1) "
            f"ON CONFLICT DO UPDATE SET {column} = {column} + 1"
        )
        key = self.lasting_key(memory)
        self.use(lambda db: db.execute(insert, key), write=True)

    def key(self, memory: Memory) -> tuple[str, str]:
        """Return the place and the name that a memory's rows are filed under."""
        return self._keys([memory])[0]

    def place(self) -> str:
        self._keys([])
        return self._scopes.place(Scope.PROJECT)

    def dismiss(self, subject: str) -> None:
        """Note that the user has dealt with something that was suggested in this project. Raises Refused."""
        if self._scopes.root:
            self._scopes.ensure_project_id()
        row = self._scopes.place(Scope.PROJECT), subject

        def write(db: sqlite3.Connection) -> None:
            db.execute(_DISMISSED)
            db.execute("INSERT OR IGNORE INTO dismissed VALUES (?, ?)", row)

        self.use(write, write=True)

    def dismissed(self, prefix: str) -> set[str]:
        """Return the dismissed subjects that start with a prefix."""

        def read(db: sqlite3.Connection) -> set[str]:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'dismissed'").fetchone():
                return set()
            rows = db.execute(
                "SELECT subject FROM dismissed WHERE place = ?", [self._scopes.place(Scope.PROJECT)]
            )
            return {subject for (subject,) in rows if subject.startswith(prefix)}

        with contextlib.suppress(Refused):
            return self.use(read) if self.file.exists() else set()
        return set()

    def inherit(self, heir: Memory, original: Memory) -> None:
        """A promoted memory keeps its usage and its run. So does the original, which may be restored."""

        def write(db: sqlite3.Connection) -> None:
            for table in _TABLES:
                where = f"FROM {table} WHERE place = ? AND memory = ?"
                db.execute(f"DELETE {where}", new)
                for _, _, *rest in db.execute(f"SELECT * {where}", old).fetchall():
                    db.execute(f"INSERT INTO {table} VALUES (?, ?{', ?' * len(rest)})", (*new, *rest))

        if self.file.exists():
            new, old = self.lasting_key(heir), self._keys([original])[0]
            with contextlib.suppress(Refused):
                self.use(write, write=True)

    def erase(self, memories: Sequence[Memory]) -> None:
        keys = self._keys(memories)
        if self.file.exists():
            delete = "DELETE FROM {} WHERE place = ? AND memory = ?"
            self.use(lambda db: [db.executemany(delete.format(table), keys) for table in _TABLES], write=True)
            self.use(lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    def damage(self) -> str | None:
        """What is wrong with the file. It mends nothing."""
        if not self.file.exists():
            return None
        try:
            with contextlib.closing(sqlite3.connect(self.file, timeout=10)) as db:
                verdict = str(db.execute("PRAGMA quick_check").fetchone()[0])
        except sqlite3.Error as error:
            return str(error)
        return None if verdict == "ok" else verdict

    def predecessors(self) -> list[Path]:
        """The damaged ledgers that were set aside."""
        return sorted(self.file.parent.glob("ledger-damaged-*.sqlite"))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _keys(self, memories: Iterable[Memory]) -> list[tuple[str, str]]:
        place = self._scopes.place(Scope.PROJECT)
        if not self._adopted and not place.startswith("path-") and self.file.exists():
            self._adopted = True
            with contextlib.suppress(Refused):
                self._adopt(self._scopes.path_place, place)
        return [("" if each.scope.spans_projects else place, _name_of(each)) for each in memories]

    def _adopt(self, old: str, new: str) -> None:
        """Rows made before there was a project id move to it."""
        if self.use(lambda db: db.execute("SELECT 1 FROM usage WHERE place = ? LIMIT 1", (old,)).fetchone()):
            move = "UPDATE OR REPLACE {} SET place = ? WHERE place = ?"
            self.use(lambda db: [db.execute(move.format(table), (new, old)) for table in _TABLES], write=True)

    def lasting_key(self, memory: Memory) -> tuple[str, str]:
        """Feedback and runs are private writes: under the project id, they survive a moved checkout."""
        if self._scopes.root:
            with contextlib.suppress(Refused):
                self._scopes.ensure_project_id()
        return self._keys([memory])[0]

    def use(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False) -> T:
        """Do some work on the database, with `write` in one transaction. Raises Refused."""
        with self._lock:
            try:
                try:
                    return self._attempt(work, write)
                except sqlite3.DatabaseError as error:
                    if not _is_damage(error):
                        raise
                    self._set_aside()
                    return self._attempt(work, write)
            except (sqlite3.Error, OSError) as error:
                self.close()
                message = (
                    f"The usage ledger cannot be used: {error}. Check its folder's space and permissions."
                )
                self._was_busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                self._fault = Problem(str(self.file), 1, Severity.WARNING, "ledger", message)
                raise Refused(f"{self.file}: {message}") from error

    def _attempt(self, work: Callable[[sqlite3.Connection], T], write: bool) -> T:
        db = self._open()
        with db:
            if write:
                db.execute("BEGIN IMMEDIATE")
            result = work(db)
        if write:
            self._fault = None
        return result

    def _open(self) -> sqlite3.Connection:
        if self._connection and self._inode == files.inode(self.file):
            return self._connection
        self.close()
        files.private_folder(self.file.parent)
        if not self.file.exists():
            self.file.touch(0o600)
        self._inode = files.inode(self.file)
        db = self._connection = sqlite3.connect(
            self.file, timeout=10, isolation_level=None, check_same_thread=False
        )
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
        if db.execute("PRAGMA user_version").fetchone()[0] < 2:  # The first release takes any but 0.
            # Changing the journal mode does not wait for other connections as other statements do.
            for pause in (0.01, 0.03, 0.1, 0.3, 1):
                with contextlib.suppress(sqlite3.OperationalError):
                    db.execute("PRAGMA journal_mode = WAL").fetchall()
                    break
                time.sleep(pause)
            db.executescript(_SCHEMA)
        return db

    def _set_aside(self) -> None:
        self.close()
        aside = self.file.with_name(f"ledger-damaged-{time.time_ns()}.sqlite")
        with self._scopes.home.locked(self.file):
            if self._inode != files.inode(self.file):
                return  # Another process has done it.
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(f"{self.file}{suffix}", f"{aside}{suffix}")
        message = (
            f"The usage ledger was damaged and a new one was started. The old one is kept as {aside.name}."
        )
        self._replaced = Problem(str(self.file), 1, Severity.WARNING, "ledger", message)


def _touch(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}")


def _name_of(memory: Memory) -> str:
    """An id that a trusted caller chose may be a hidden memory's too, whose usage and runs it must not share."""
    own = f" {os.path.basename(memory.file)}" if "id" in memory.set_by_trusted else ""
    return (memory.ref + own).encode(errors="replace").decode()


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error)
