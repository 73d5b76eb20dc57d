"""What git remembers of anchored files. Without git, or past a shallow clone's edge, it knows nothing."""

import contextlib
import math
import os
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from postil.anchors import comparison
from postil.anchors.checkout import SOURCE_BYTES, Checkout
from postil.anchors.commit_tree import CommitTree
from postil.anchors.comparison import Pinned
from postil.anchors.pinned_texts import PinnedTexts
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.markdown.encoding import decode
from postil.model.anchor import Anchor
from postil.model.errors import Refused
from postil.model.file_paths import FOLDER
from postil.store.cache import Memo
from postil.store.dependencies import is_dependency
from postil.store.home import digest

_VERSIONS = 60
"""How many of a file's changes are looked through."""
_REMEMBERED = 32


class Version(NamedTuple):
    """One state of a file in git's history."""

    revision: str
    successor: str | None
    """The commit that next changed the file. None if that change is in the checkout itself."""


class PinnedCode:
    """The earlier versions of a checkout's files, among which is the code as it was pinned."""

    def __init__(self, checkout: Checkout, texts: PinnedTexts) -> None:
        self.checkout, self.texts = checkout, texts
        self._intact: dict[Anchor, tuple[object, Version | None, Pinned | None]] = {}
        self._bases: list[str] = []
        """Commits to look at although the log does not reach them."""
        self._uncommitted: tuple[float, list[str]] = 0, []
        self._head = Memo[str | None]()
        # Commits never change, so these hold for good.
        self._settled = lru_cache(maxsize=512)(self._names)
        self.renames = lru_cache(maxsize=64)(self._renames)
        self.source = lru_cache(maxsize=8)(self._source)

    def add_base(self, commit: str) -> None:
        if commit not in self._bases:
            self._bases = [*self._bases[-3:], commit]

    def versions(self, path: str) -> Iterator[Version]:
        """Yield the last commit of each state that the path was in, newest first."""
        if head := self.tip():
            yield Version(head, None)
            for commit in self._settled("log", "-z", "--format=%H", f"-{_VERSIONS}", head, "--", path):
                yield Version(f"{commit}^", commit)
            yield from (Version(base, None) for base in self._bases)

    def sources(self, path: str) -> Iterator[tuple[Version, Source]]:
        for version in self.versions(path):
            if source := self.source(version.revision, path):
                yield version, source

    def last_intact(self, anchor: Anchor, place: Place) -> tuple[Version | None, Pinned | None]:
        """Return the code as it was pinned: from the last commit that has it, else from the cache."""
        state = self.tip(), [*self._bases]
        if not (known := self._intact.get(anchor)) or known[0] != state:
            found = (
                (version, comparison.as_pinned(anchor, place, old))
                for version, old in self.sources(place.path)
            )
            version, pinned = next((each for each in found if each[1]), (None, None))
            known = state, version, pinned
            self._intact = dict([*self._intact.items(), (anchor, known)][-_REMEMBERED:])
        return known[1], known[2] or self.at_hand(anchor, place)

    def at_hand(self, anchor: Anchor, place: Place) -> Pinned | None:
        """Return the code as it was pinned, if that is known without running git."""
        if (known := self._intact.get(anchor)) and known[2]:
            return known[2]
        kept = self.texts.source(anchor)
        return comparison.as_pinned(anchor, place, kept) if kept else None

    def right_after(self, version: Version) -> "PinnedCode | None":
        """Return the view from the commit that ended a version, unless that is the checkout itself."""
        if not version.successor or version.successor == self.checkout.commit:
            return None
        return PinnedCode(CommitTree(self.checkout.root, version.successor), self.texts)

    def state(self, settled_before: float = math.inf) -> str | None:
        """Return a digest that changes with any commit or uncommitted code, or None if that cannot be known.

        It cannot if a file has changed since `settled_before`. Asking git is costly, so one answer serves a while.
        """
        git, until, paths = self.checkout.git, *self._uncommitted
        if not git or self.checkout.commit:
            return None
        try:
            if (started := time.monotonic()) > until or settled_before < math.inf:
                # Leaving out `vendor/` can spare git most of its work.
                tops = [each for each in os.listdir(git.root) if each != FOLDER and not is_dependency(each)]
                paths = git.uncommitted(*tops) if tops else []
                self._uncommitted = started + 10 * (time.monotonic() - started), paths
            present = (each for each in paths if self.checkout.stamp(each))
            if any(os.lstat(git.root / each).st_ctime > settled_before for each in present):
                return None
        except OSError:
            return None
        return digest(ascii([self.tip(), self._bases, [(each, self.checkout.stamp(each)) for each in paths]]))

    def changed_since(self, revision: str) -> list[str]:
        """Return the paths in which the checkout differs from a commit, less those of dependencies."""
        git, commit = self.checkout.git, self.checkout.commit
        changed = (
            self._names("diff-tree", "-r", "-z", "--name-only", revision, commit, "--") if commit else []
        )
        with contextlib.suppress(Refused):
            changed += git.changes(revision) if git and not commit else ()
        return sorted(path for path in changed if not is_dependency(path))

    def files_at(self, revision: str, path: str) -> list[str]:
        """Return the files that a commit has at or below a path."""
        return self._settled("ls-tree", "-rz", "--name-only", revision, "--", path)

    def _renames(self, old: str, new: str) -> dict[str, str]:
        return self.checkout.git.renames(old, new) if self.checkout.git else {}

    def tip(self) -> str | None:
        git = self.checkout.git
        return (
            None
            if git is None
            else self._head.get(git.stamps(), lambda: git.commit(self.checkout.commit or "HEAD"))
        )

    def _names(self, *arguments: str) -> list[str]:
        return self.checkout.git.names(*arguments) if self.checkout.git else []

    def _source(self, revision: str, path: str) -> Source | None:
        if self.checkout.conceals(path):
            return None
        data = self.checkout.git.file_at(revision, path) if self.checkout.git else None
        return None if data is None or len(data) > SOURCE_BYTES else Source(path, decode(data).text)
