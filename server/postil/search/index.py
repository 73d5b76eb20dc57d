"""One shelf's index on disk, shared by any number of processes. It is only a cache of the files."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import tantivy

from postil.model.errors import Refused
from postil.model.memory import Sensitivity
from postil.model.problem import Problem, Severity
from postil.search import analysis, manifest, schema
from postil.search.manifest import Changes, Manifest
from postil.search.read_files import Reading, readings
from postil.search.snapshot import IndexDamaged, Snapshot, guarded
from postil.store import files
from postil.store.files import Stamp
from postil.store.home import digest
from postil.store.shelf import Shelf

Progress = Callable[[int, int], None]
"""Called with the files done and the files to do."""

_BATCH = 25_000
"""Files a commit, so that a long first index answers early and survives being stopped."""
_MANY = 500
_WRITER_BYTES = 48_000_000
_ZEROS = 1 << 20
_PROBE_BYTES = 1 << 16
_PROBE_SECONDS = 0.25


class FarBehind(Exception):
    """More files have changed than the caller has time for."""


class Index:
    """Holds only the memories at or below `ceiling`, so that no count, score or word betrays the others."""

    def __init__(self, shelf: Shelf, cache: Path, ceiling: Sensitivity = Sensitivity.SECRET) -> None:
        self.shelf, self._ceiling = shelf, ceiling
        self._family = cache / "indexes" / digest(shelf.identity)
        self._folder = self._family / f"v{schema.VERSION}-{ceiling}"
        self._lock = threading.RLock()
        self._in_memory: Problem | None = None
        self._retry_at, self._failures = 0.0, 0
        """When an index in memory may next try the disk, and how often the disk has failed it."""
        self._scanned = 0.0
        """When the last finished scan began."""
        self._unreadable: dict[str, Problem] = {}
        self._scan_problems: tuple[Problem, ...] = ()
        self._forget()
        self.snapshot = Snapshot(shelf)
        """What to search. It is replaced, never changed."""
        self.whole = False
        """Whether the first sync has ended."""
        self.hurry = False
        """Whether a long update may take several processors. A server leaves those to the editor."""
        self.busy = False
        """Whether a long update is under way."""

    def _forget(self) -> None:
        self._index: tantivy.Index | None = None
        self._searcher: tantivy.Searcher | None = None
        self._manifest = Manifest.empty()
        self._manifest_stamp: Stamp | None = None

    def sync(
        self,
        names: Collection[str] | None = None,
        progress: Progress | None = None,
        *,
        most: int | None = None,
    ) -> bool:
        """Catch up with the disk, and say whether anything changed. `names` are hints that spare a scan.

        Raises FarBehind, having done nothing, if more than `most` files are to be read.
        """
        asked, before = time.monotonic(), self.snapshot
        with self._lock:
            if asked < self._scanned:  # While this thread waited, another's scan saw all that it would.
                return self.snapshot is not before
            began = time.monotonic()
            if self._can_return_to_disk():
                self._in_memory = None
                self._forget()
            try:
                try:
                    self._sync(names if self.whole else None, progress, most)
                except IndexDamaged:
                    self._sync(None, progress, most, rebuild=True)
            except (IndexDamaged, Refused, OSError) as error:
                message = (
                    f"The index is kept in memory, which is slower: {error} (Set POSTIL_CACHE to move it.)"
                )
                self._in_memory = Problem(str(self._folder), 1, Severity.WARNING, "cache", message)
                self._forget()
                self._sync(None, progress, most)
                # A disk with room for the probe but not for the index is tried ever more seldom.
                self._retry_at = time.monotonic() + (2**self._failures - 1) * (time.monotonic() - began)
                self._failures += 1
            if names is None:
                self._scanned = began
            self.whole, self.busy = True, False
            return self.snapshot is not before

    @property
    def needs_sync(self) -> bool:
        """Whether it needs a sync that no file event would ask for."""
        return not self.whole or not self.snapshot.intact() or self._can_return_to_disk()

    def _can_return_to_disk(self) -> bool:
        if not self._in_memory or time.monotonic() < self._retry_at:
            return False
        try:
            probe = files.private_folder(self._family) / "probe"
            files.replace(probe, bytes(_PROBE_BYTES), durable=False)
            probe.unlink(missing_ok=True)
        except (Refused, OSError):
            self._retry_at = time.monotonic() + _PROBE_SECONDS
            return False
        return True

    def rebuild(self) -> None:
        with self._lock:
            with contextlib.suppress(Refused, OSError), self._writer_lock():
                _wipe(self._folder)
            self._forget()
            self.sync()

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        """Let go of the index's files for a while, and then catch up with the disk."""
        with self._lock:
            self._forget()
            if sys.platform == "win32":  # It deletes no file that is mapped.
                self.snapshot = Snapshot(self.shelf)
            try:
                yield
            finally:
                self.sync()

    def _sync(
        self,
        names: Collection[str] | None,
        progress: Progress | None,
        most: int | None,
        rebuild: bool = False,
    ) -> None:
        if rebuild or not self.snapshot.intact():
            self._forget()
        if not rebuild:
            self._load()
        if changes := self._changes(names if self._index else None):
            if most is not None and len(changes) > most:
                raise FarBehind
            with self._writer_lock():
                # While this process waited, another may have indexed newer files than it saw.
                if not rebuild and self._load():
                    changes = self._changes(None)
                if self._index is None:
                    self._create()
                self._update(changes, progress)
        self._publish()

    def _changes(self, names: Collection[str] | None) -> Changes:
        hinted, known = None if names is None else self.shelf.look_at(names), self._manifest.stamps
        if hinted is None:
            listing = self.shelf.scan()
            self._scan_problems, self._unreadable = listing.problems, {}
            return manifest.changes(known, listing.stamps)
        for name in hinted:
            self._unreadable.pop(name, None)
        mended = set(map(self.shelf.shown, hinted))
        self._scan_problems = tuple(each for each in self._scan_problems if each.path not in mended)
        return {name: stamp for name, stamp in hinted.items() if stamp != known.get(name)}

    def _update(self, changes: Changes, progress: Progress | None) -> None:
        gone = [name for name, stamp in changes.items() if stamp is None]
        present = sorted(changes.keys() - gone)
        self.busy = len(present) > _MANY
        with contextlib.closing(readings(self.shelf, present, self._ceiling, hurry=self.hurry)) as files_read:
            for start in range(0, len(present) or bool(gone), _BATCH):
                batch = present[start : start + _BATCH]
                counted = _counted(islice(files_read, len(batch)), start, len(present), progress)
                self._commit(changes, (*gone, *batch), counted)
        if self.busy:
            analysis.release_cache()
            _return_memory()
        if progress and present:
            progress(len(present), len(present))

    def _commit(self, changes: Changes, outdated: Iterable[str], files_read: Iterable[Reading]) -> None:
        stamps, faults = self._manifest.stamps.copy(), self._manifest.faults.copy()
        altered = self._searcher is None
        with guarded():
            assert self._index is not None
            writer = self._index.writer(_WRITER_BYTES, 1)
            try:
                for name in outdated:
                    if stamps.pop(name, None) is not None:
                        writer.delete_documents_by_term("file", schema.term(name))
                        faults.pop(name, None)
                        altered = True
                for name, entries, failure, found in files_read:
                    if failure:
                        self._unreadable[name] = failure
                    if found:
                        faults[name] = found
                    if entries is not None:
                        stamps[name], altered = changes[name] or 0, True
                        for entry in entries:
                            writer.add_document(schema.document(entry))
                if altered:
                    writer.commit()
                    self._index.reload()
                    self._manifest = Manifest(manifest.last_commit(self._folder), stamps, faults)
                    self._searcher = self._index.searcher()
                    self._publish()
                    if not self._in_memory:
                        self._manifest.write(self._folder)
                        self._manifest_stamp = manifest.stamp(self._folder)
                writer.wait_merging_threads()
            finally:
                del writer  # Frees Tantivy's own lock, and commits nothing.

    def _publish(self) -> None:
        # What could not be read may be of any sensitivity.
        unread = (
            (*self._scan_problems, *self._unreadable.values()) if self._ceiling is Sensitivity.SECRET else ()
        )
        problems = (*unread, self._in_memory) if self._in_memory else unread
        if self.snapshot.searcher is not self._searcher or self.snapshot.problems != problems:
            folder = None if self._in_memory else self._folder
            self.snapshot = Snapshot(self.shelf, self._searcher, self._manifest, problems, folder)

    def _load(self) -> bool:
        """Open what is on disk if another process has changed it, and say whether one has."""
        folder, stamp = self._folder, manifest.stamp(self._folder)
        if self._in_memory or (
            stamp == self._manifest_stamp and self._manifest.commit == manifest.last_commit(folder)
        ):
            return False
        self._forget()
        with contextlib.suppress(OSError, IndexDamaged), guarded():
            if found := Manifest.read(folder):
                index = _configured(tantivy.Index.open(str(folder)))
                if found.commit == manifest.last_commit(folder):
                    self._searcher, self._index = index.searcher(), index
                    self._manifest, self._manifest_stamp = found, stamp
        return True

    def _create(self) -> None:
        self._forget()
        if not self._in_memory:
            _wipe(self._folder)
            for older in self._family.glob("v*"):
                if not older.name.startswith(f"v{schema.VERSION}-"):
                    _wipe(older)
            files.private_folder(self._folder)
        with guarded():
            self._index = _configured(
                tantivy.Index(schema.SCHEMA, None if self._in_memory else str(self._folder))
            )

    def _writer_lock(self) -> contextlib.AbstractContextManager[None]:
        return (
            contextlib.nullcontext()
            if self._in_memory
            else files.locked(self._family.with_suffix(".lock"), 900)
        )


def erase_indexes(cache: Path, own: Iterable[Index]) -> None:
    """Delete every index in the cache. A deleted document's words stay on disk until a merge, and a worktree
    that is long gone may have left an index with them. `own` are those that this process has open.
    """
    with contextlib.ExitStack() as stack:
        for index in own:
            stack.enter_context(index.released())
        for family in (each for each in (cache / "indexes").glob("*") if each.is_dir()):
            with files.locked(family.with_suffix(".lock"), 900), files.writing(family):
                _wipe(family)


def _wipe(folder: Path) -> None:
    """Delete a folder. A file that Windows will not delete, since a process has it mapped, is filled with zeros."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    for file in (each for each in folder.rglob("*") if each.is_file()):
        with contextlib.suppress(FileNotFoundError), open(file, "r+b") as stream:
            for left in range(file.stat().st_size, 0, -_ZEROS):
                stream.write(bytes(min(left, _ZEROS)))


def _counted(
    files_read: Iterable[Reading], start: int, total: int, progress: Progress | None
) -> Iterator[Reading]:
    for done, reading in enumerate(files_read, start):
        if progress and done % 200 == 0:
            progress(done, total)
        yield reading


def _return_memory() -> None:
    """glibc keeps what a long update has freed, unless it is asked."""
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def _configured(index: tantivy.Index) -> tantivy.Index:
    index.register_tokenizer("words", analysis.WORDS)
    index.config_reader("manual")
    return index
