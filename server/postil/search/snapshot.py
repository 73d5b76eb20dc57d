"""One state of one index, to read from."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import tantivy

from postil.model.errors import Refused
from postil.model.memory import Memory
from postil.model.problem import Problem
from postil.search import schema
from postil.search.manifest import Manifest
from postil.store.shelf import Shelf

_CACHED_MEMORIES = 2000
_CACHED_BODY = 20_000


class IndexDamaged(Refused):
    """Tantivy could not read or write its files. The library rebuilds the index and tries again."""


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Tantivy reports a fault as ValueError, or as a panic that is no `Exception` at all."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        raise IndexDamaged(f"The index cannot be used: {error}.") from error


class Snapshot:
    def __init__(
        self,
        shelf: Shelf,
        searcher: tantivy.Searcher | None = None,
        manifest: Manifest | None = None,
        problems: tuple[Problem, ...] = (),
        folder: Path | None = None,
    ) -> None:
        self.shelf, self.searcher = shelf, searcher
        _, self.stamps, self.faults = manifest or Manifest.empty()
        self.problems = problems
        """What could not be read at all."""
        self._memories: dict[tuple[int, int], Memory] = {}
        self._sizes = file_sizes(folder) if folder and searcher else {}

    def intact(self) -> bool:
        return none_cut_short(self._sizes)

    @cached_property
    def contents(self) -> dict[int, int]:
        """Each memory's key, with the number of its text."""
        if not self.searcher or not self.searcher.num_docs:
            return {}
        with guarded():
            addresses = [
                each
                for _, each in self.searcher.search(tantivy.Query.all_query(), self.searcher.num_docs).hits
            ]
            keys, contents = (self.searcher.fast_field_values(name, addresses) for name in ("key", "content"))
        return {int(key or 0): int(content or 0) for key, content in zip(keys, contents, strict=True)}

    def memory(self, address: tantivy.DocAddress) -> Memory:
        place = address.segment_ord, address.doc
        if (memory := self._memories.get(place)) is None:
            assert self.searcher is not None
            with guarded():
                memory = schema.memory_of(self.searcher.doc(address))
            if len(self._memories) >= _CACHED_MEMORIES:
                self._memories = {}
            if len(memory.body) < _CACHED_BODY:
                self._memories[place] = memory
        return memory


def none_cut_short(sizes: dict[str, int]) -> bool:
    """Say whether an index's files still have these sizes. A shorter one would crash the process that maps it."""
    for path, size in sizes.items():
        try:
            if os.stat(path).st_size < size:
                return False
        except OSError:
            continue  # A deleted file stays mapped.
    return True


def file_sizes(folder: Path) -> dict[str, int]:
    sizes = {}
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith((".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del")):
                with contextlib.suppress(OSError):
                    sizes[entry.path] = entry.stat().st_size
    return sizes
