"""Keeps the index of commits current, and knows which of them this checkout's HEAD reaches."""

import time
from array import array
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from postil.model.errors import Refused
from postil.search.commit_index import Addition, CommitIndex
from postil.search.commit_schema import Rated, key_of
from postil.store import files
from postil.store.cache import CacheFile
from postil.store.git import Git
from postil.store.home import digest

_BATCH, _HURRIED_BATCH = 2000, 250
"""Commits that one git process reads."""
_RECENT = 15_000
"""The diffs of so many commits behind HEAD are read. They cost as much again as the messages."""
_SHORT_MOVE = 250
"""After a longer move of HEAD the history is walked again, though nothing is read twice."""


class Reach(NamedTuple):
    """The indexed commits that a HEAD reaches."""

    birth: str | None = None
    """Of the index that holds them."""
    stamps: tuple[int | None, ...] = ()
    shallow: int | None = None
    head: str = ""
    keys: bytes = b""
    """Sorted, as an array."""
    frontier: tuple[str, ...] = ()
    """Where the walk goes on. The history is whole when there is no such commit."""

    def holds(self, key: int) -> bool:
        keys = memoryview(self.keys).cast("q")
        place = bisect_left(keys, key)
        return place < len(keys) and keys[place] == key

    @property
    def size(self) -> int:
        return len(self.keys) // 8


class Indexer:
    def __init__(self, git: Git, cache: Path, own_cache: Path) -> None:
        self.git = git
        self.index = CommitIndex(cache / "commits" / digest(git.common_folder))
        self._file = CacheFile(own_cache, "commits", 1)
        self.reach = Reach()
        self._state: object = None

    def is_whole(self) -> bool:
        """Say whether every commit is indexed. It runs no git."""
        state = self._state = self.index.birth, self.git.stamps()
        if self.reach[:2] != state or self.reach.frontier:
            # Another process may have done the work.
            self.reach = self._file.read(lambda row: Reach(*row)) or self.reach
        reach = self.reach
        return reach.stamps == state[1] and not reach.frontier and (reach.birth == state[0] or not reach.head)

    @property
    def is_current(self) -> bool:
        """Whether `reach` describes the HEAD and the index that `is_whole` last saw, if perhaps not all of it."""
        return self.reach[:2] == self._state

    def advance(self, seconds: float, *, hurried: bool, go_on: Callable[[], bool] = lambda: True) -> None:
        """Index for about so long, the newest first. In a hurry it waits little for git, or another indexer.

        Raises Refused.
        """
        started, stamps = time.monotonic(), self.git.stamps()
        if not (head := self.git.commit("HEAD")):
            self.git.run("rev-parse", "--git-dir")  # Raises if the fault is not that there is no commit.
            self._keep(Reach(stamps=stamps))
            return
        with self.index.writing(seconds / 2 if hurried else 900) as addition:
            self.is_whole()
            timeout = seconds if hurried else 600
            shallow, birth = files.stamp(self.git.common_folder / "shallow"), self.index.birth
            old = self.reach if (self.reach.birth, self.reach.shallow) == (birth, shallow) else Reach()
            keys, frontier = self._moved(old, head, addition, timeout)
            while frontier and go_on():
                frontier = self._walk(frontier, keys, addition, _HURRIED_BATCH if hurried else _BATCH)
                if time.monotonic() - started > seconds:
                    break
        self._keep(Reach(birth, stamps, shallow, head, array("q", sorted(keys)).tobytes(), tuple(frontier)))

    def _keep(self, reach: Reach) -> None:
        self.reach = reach
        self._file.keep(tuple(reach))

    def _moved(self, old: Reach, head: str, addition: Addition, timeout: float) -> tuple[set[int], set[str]]:
        """Return what is reached and where to go on, at the cost of the commits between two HEADs."""
        keys = set(array("q", old.keys))
        if old.head == head:
            return keys, set(old.frontier)
        if not old.head:
            return set(), {head}
        try:
            options = ("--left-right", f"--max-count={_SHORT_MOVE + 1}")
            sides = self.git.run("rev-list", *options, f"{old.head}...{head}", "--", timeout=timeout).split()
        except Refused:  # The old HEAD was rewritten, and has been pruned.
            return set(), {head}
        left, came = ([each[1:].decode() for each in sides if each[:1] == side] for side in (b"<", b">"))
        if len(sides) > _SHORT_MOVE or (left and old.frontier):
            return set(), {head}
        self._add(came, addition)
        return keys.difference(map(key_of, left)).union(map(key_of, came)), set(old.frontier)

    def _walk(self, frontier: set[str], keys: set[int], addition: Addition, count: int) -> set[str]:
        """Take in the newest commits behind the frontier, and return the next frontier."""
        # Commits that are indexed already cost little to walk.
        count *= 10 if len(addition.seen) > len(keys) + 10 * count else 1
        listed = "\n".join(frontier).encode()
        output = self.git.run("rev-list", "--parents", f"--max-count={count}", "--stdin", stdin=listed)
        rows = [row.split() for row in output.decode().splitlines()]
        self._add([row[0] for row in rows], addition, len(keys))
        keys.update(key_of(row[0]) for row in rows)
        return {each for row in (frontier, *rows) for each in row if key_of(each) not in keys}

    def _add(self, hashes: list[str], addition: Addition, behind: int = 0) -> None:
        """Index those that are new. The first is so many commits `behind` HEAD."""
        from postil.history.changed_words import with_changed_words
        from postil.history.log import read_commits
        from postil.history.reasons import merit, reason

        unseen = [each for each in hashes if key_of(each) not in addition.seen]
        for start in range(0, len(unseen), _BATCH):
            batch = unseen[start : start + _BATCH]
            rated = [Rated(each, reason(each), merit(each)) for each in read_commits(self.git, batch)]
            addition.add(batch, with_changed_words(self.git, rated) if behind + start < _RECENT else rated)
