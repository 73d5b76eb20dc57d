"""Embeddings, cached by content: a branch switch or a second worktree finds them all there."""

import contextlib
import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from postil.search.embedder import Vector
from postil.search.snapshot import Snapshot
from postil.store import files

_BATCH = 500
_Numbers = NDArray[np.int64]


class Table:
    """One snapshot's memories, by the rows of their passages in the matrix."""

    def __init__(self, contents: Mapping[int, int], spans: Mapping[int, range]) -> None:
        found = [(key, spans[content]) for key, content in contents.items() if content in spans]
        self.keys: _Numbers = np.array([key for key, _ in found], np.int64)
        self.rows: _Numbers = np.array([row for _, span in found for row in span], np.int64)
        self.starts: _Numbers = np.cumsum([0, *(len(span) for _, span in found)])[:-1]
        self.missing = [key for key, content in contents.items() if content not in spans]


class Vectors:
    """The embeddings: on disk in SQLite, shared by all workspaces, and in memory as one matrix of those asked for."""

    def __init__(self, file: Path, size: int) -> None:
        self._file, self._size = file, size
        self._matrix: Vector = np.zeros((0, size), np.float32)
        self._used = 0
        self._spans: dict[int, range] = {}
        self._tables: WeakKeyDictionary[Snapshot, tuple[int, Table]] = WeakKeyDictionary()
        self._lock = threading.RLock()

    def table(self, snapshot: Snapshot) -> Table:
        with self._lock:
            used, table = self._tables.get(snapshot, (0, None))
            if table is None:
                self.load(snapshot.contents.values())
            if table is None or (table.missing and used != self._used):
                table = Table(snapshot.contents, self._spans)
                self._tables[snapshot] = self._used, table
            return table

    def similarities(self, tables: Collection[Table], query: Vector) -> tuple[_Numbers, Vector]:
        """Return each memory's key, and the cosine of its nearest passage."""
        with self._lock:
            matrix = self._matrix[: self._used]
        # Not `@`: BLAS would wake threads that then spin.
        cosines = np.einsum("ij,j->i", matrix, query)
        best = [np.maximum.reduceat(cosines[each.rows], each.starts) for each in tables if len(each.keys)]
        return np.concatenate([each.keys for each in tables]), np.concatenate(
            [np.zeros(0, np.float32), *best]
        )

    def load(self, contents: Collection[int]) -> list[int]:
        """Read these from the disk, and return those that it lacks."""
        wanted = [each for each in set(contents) if each not in self._spans]
        found: dict[int, bytes] = {}
        if wanted:
            with self._database() as db:
                for start in range(0, len(wanted), _BATCH):
                    batch = wanted[start : start + _BATCH]
                    found.update(
                        db.execute(
                            f"SELECT * FROM vectors WHERE content IN ({','.join('?' * len(batch))})", batch
                        )
                    )
        self._hold(found)
        return [each for each in wanted if each not in self._spans]

    def add(self, embedded: Mapping[int, Vector]) -> None:
        packed = {content: vectors.astype(np.float16).tobytes() for content, vectors in embedded.items()}
        self._hold(packed)
        with self._database() as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", packed.items())

    def _hold(self, packed: Mapping[int, bytes]) -> None:
        width = 2 * self._size
        with self._lock:
            fresh = {
                key: data
                for key, data in packed.items()
                if key not in self._spans and data and not len(data) % width
            }
            rows = np.frombuffer(b"".join(fresh.values()), np.float16).reshape(-1, self._size)
            if (needed := self._used + len(rows)) > len(self._matrix):
                grown = np.empty((needed + needed // 8, self._size), np.float32)
                grown[: self._used] = self._matrix[: self._used]
                self._matrix = grown
            self._matrix[self._used : needed] = rows
            for content, data in fresh.items():
                self._spans[content] = range(self._used, self._used + len(data) // width)
                self._used += len(data) // width

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Open the file, or an empty database if it cannot be used: it is only a cache."""
        try:
            files.private_folder(self._file.parent)
            db = _opened(self._file)
        except (OSError, sqlite3.Error) as error:
            if not isinstance(error, OSError | sqlite3.OperationalError):
                self._file.unlink(missing_ok=True)
            db = _opened(":memory:")
        with contextlib.closing(db), contextlib.suppress(sqlite3.Error), db:
            yield db


def _opened(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=10)
    db.execute("CREATE TABLE IF NOT EXISTS vectors (content INTEGER PRIMARY KEY, passages BLOB)")
    return db
