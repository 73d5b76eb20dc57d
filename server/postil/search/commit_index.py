"""The index of a repository's commits. It only grows, and all its worktrees share it."""

import contextlib
import os
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import tantivy

from postil.search import analysis
from postil.search.commit_schema import SCHEMA, VERSION, Rated, document_of, key_of
from postil.search.commit_search import CommitSearch
from postil.search.manifest import last_commit
from postil.search.snapshot import IndexDamaged, guarded
from postil.store import files
from postil.store.cache import CacheFile

_WRITER_BYTES = 24_000_000


class CommitIndex:
    """Its methods raise IndexDamaged if Tantivy cannot use its files, and Refused if they cannot be written."""

    def __init__(self, family: Path) -> None:
        self._family, self._folder = family, family / f"v{VERSION}"
        self._seen = CacheFile(self._folder, "seen", 1)
        self._birth = CacheFile(self._folder, "birth", 1)
        self._search: tuple[object, CommitSearch] | None = None

    @property
    def birth(self) -> str | None:
        """What tells this index from one that stood in its place before. None if there is none."""
        return self._birth.read(str)

    def search(self) -> CommitSearch | None:
        """Return the index as it is now, to read from."""
        stamp = files.stamp(f"{self._folder}/meta.json")
        if stamp is None:
            return None
        held = self._search
        if not held or held[0] != stamp or not held[1].intact():
            with guarded():
                held = self._search = stamp, CommitSearch(self._opened().searcher(), self._folder)
        return held[1]

    @contextlib.contextmanager
    def writing(self, patience: float) -> Iterator["Addition"]:
        """Add commits, all or none. It waits so many seconds for another process that is doing the same."""
        with files.locked(self._family.with_suffix(".lock"), patience), files.writing(self._folder):
            row = self._seen.read(lambda row: (row[0], set(array("q", row[1]))))
            # If the two disagree, a writer was killed.
            if not row or row[0] != last_commit(self._folder) or not self.birth:
                row = None, self._create()
            with guarded():
                addition = Addition(self._opened(), row[1])
            try:
                yield addition
                if addition.finish() or row[0] is None:
                    self._seen.write((last_commit(self._folder), array("q", addition.seen).tobytes()))
            finally:
                addition.close()

    def discard(self) -> None:
        """Mark the index as damaged, so that the next writer starts again."""
        self._search = None
        with contextlib.suppress(OSError):
            self._birth.path.unlink()

    def _create(self) -> set[int]:
        import shutil

        shutil.rmtree(self._family, ignore_errors=True)
        files.private_folder(self._folder)
        with guarded():
            tantivy.Index(SCHEMA, str(self._folder))
        self._birth.write(os.urandom(8).hex())
        return set()

    def _opened(self) -> tantivy.Index:
        try:
            index = tantivy.Index.open(str(self._folder))
        except OSError as error:
            raise IndexDamaged(f"The index cannot be used: {error}.") from error
        index.register_tokenizer("words", analysis.WORDS)
        index.config_reader("manual")
        return index


class Addition:
    """Commits on their way into the index."""

    def __init__(self, index: tantivy.Index, seen: set[int]) -> None:
        self.seen = seen
        """The keys of all commits that were read, also those that were left out."""
        self._index, self._before = index, len(seen)
        self._writer: tantivy.IndexWriter | None = None

    def add(self, hashes: Iterable[str], kept: Iterable[Rated]) -> None:
        with guarded():
            for each in kept:
                self._writer = self._writer or self._index.writer(_WRITER_BYTES, 1)
                self._writer.add_document(document_of(each))
        self.seen.update(map(key_of, hashes))

    def finish(self) -> bool:
        """Commit, and say whether anything was added."""
        if self._writer:
            with guarded():
                self._writer.commit()
                self._writer.wait_merging_threads()
        return len(self.seen) > self._before

    def close(self) -> None:
        self._writer = None  # Frees Tantivy's own lock, and commits nothing.
