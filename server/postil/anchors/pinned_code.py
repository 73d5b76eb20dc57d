"""What git remembers of anchored files. Without git, or past a shallow clone's edge, it knows nothing."""

import contextlib
import math
import os
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from postil.anchors import places
from postil.anchors.checkout import SOURCE_BYTES, Checkout, Commit
from postil.anchors.pinned_texts import PinnedTexts
from postil.anchors.places import Pinned, Place
from postil.anchors.source import Source
from postil.markdown.encoding import decode
from postil.model.anchor import Anchor
from postil.model.errors import Refused
from postil.store.cache import Memo
from postil.store.dependencies import is_dependency
from postil.store.home import digest

_VERSIONS = 60
"""How many of a file's changes are looked through."""
_REMEMBERED = 32


class Version(NamedTuple):
    revision: str
    successor: str | None
    """The commit that next changed the file. None if that change is in the checkout itself."""


class PinnedCode:
    def __init__(self, checkout: Checkout, texts: PinnedTexts) -> None:
        self.checkout, self.texts = checkout, texts
        self._intact: dict[Anchor, tuple[object, Version | None, Pinned | None]] = {}
        self.bases: list[str] = []
        """Commits to look at although the log does not reach them."""
        self._uncommitted: tuple[float, list[str]] = 0, []
        self._head = Memo[str | None]()
        # Commits never change, so these hold for good.
        self._settled = lru_cache(maxsize=512)(self._names)
        self._settled_renames = lru_cache(maxsize=64)(self._renames)
        self.source = lru_cache(maxsize=8)(self._source)

    def versions(self, path: str) -> Iterator[Version]:
        """The last commit of each state that the path was in, newest first."""
        if head := self.tip():
            yield Version(head, None)
            for commit in self._settled("log", "-z", "--format=%H", f"-{_VERSIONS}", head, "--", path):
                yield Version(f"{commit}^", commit)
            yield from (Version(base, None) for base in self.bases)

    def sources(self, path: str) -> Iterator[tuple[Version, Source]]:
        for version in self.versions(path):
            if source := self.source(version.revision, path):
                yield version, source

    def last_intact(self, anchor: Anchor, place: Place) -> tuple[Version | None, Pinned | None]:
        """Return the code as it was pinned: from the last commit that has it, else from the cache."""
        state = self.tip(), [*self.bases]
        if not (known := self._intact.get(anchor)) or known[0] != state:
            found = (
                (version, places.as_pinned(anchor, place, old)) for version, old in self.sources(place.path)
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
        return places.as_pinned(anchor, place, kept) if kept else None

    def right_after(self, version: Version) -> "PinnedCode | None":
        """Return the view from the commit that ended a version, unless that is the checkout itself."""
        if not version.successor or version.successor == self.checkout.commit:
            return None
        return PinnedCode(Commit(self.checkout.root, version.successor), self.texts)

    def state(self, settled_before: float = math.inf) -> str | None:
        """Return a digest that changes with any commit or uncommitted file, or None if that cannot be known.

        It cannot if a file has changed since `settled_before`. Asking git is costly, so one answer serves a while.
        """
        git, until, paths = self.checkout.git, *self._uncommitted
        if not git or self.checkout.commit:
            return None
        if (started := time.monotonic()) > until or settled_before < math.inf:
            paths = [each for each in git.uncommitted() if not each.startswith(".postil/")]
            self._uncommitted = started + 10 * (time.monotonic() - started), paths
        with contextlib.suppress(OSError):
            if any(
                os.lstat(git.root / each).st_ctime > settled_before
                for each in paths
                if self.checkout.stamp(each)
            ):
                return None
        return digest(ascii([self.tip(), self.bases, [(each, self.checkout.stamp(each)) for each in paths]]))

    def changed_since(self, revision: str) -> list[str]:
        git, commit = self.checkout.git, self.checkout.commit
        changed = (
            self._names("diff-tree", "-r", "-z", "--name-only", revision, commit, "--") if commit else []
        )
        with contextlib.suppress(Refused):
            changed += git.changes(revision) if git and not commit else ()
        return sorted(path for path in changed if not is_dependency(path))

    def renamed(self, path: str, hops: int = 8) -> str | None:
        """What a file or folder that is gone is called now."""
        for version in self.versions(path):
            if held := self._settled("ls-tree", "-rz", "--name-only", version.revision, "--", path):
                break
        else:
            return None
        later = version.successor or self.checkout.commit
        renames = (self._settled_renames if later else self._renames)(version.revision, later)
        found = []
        for old in held[:20]:
            below = old[len(path) :]
            if (new := renames.get(old) or self._copy(version.revision, old)) and new.endswith(below):
                found.append(new.removesuffix(below))
        best = max(found, key=found.count, default=None)
        if best is None or 2 * found.count(best) < len(held[:20]):
            return None
        if self.checkout.stamp(best) is not None:
            return best
        return self.renamed(best, hops - 1) if hops else None

    def _copy(self, revision: str, path: str) -> str | None:
        """The untracked file that is most like it. Git sees no rename until the new name is added."""
        git, name = self.checkout.git, path.rpartition("/")[2]
        old = set(((git and git.file_at(revision, path)) or b"").splitlines())
        untracked = self._untracked()
        namesakes = [each for each in untracked if each.rpartition("/")[2] == name]
        for candidates in (namesakes, untracked if old else []):
            scores = {each: self._likeness(old, each) for each in candidates[:500]}
            if scores and max(scores.values()) >= 0.5:
                alike = {each: len(set(each.split("/")) & set(path.split("/"))) for each in scores}
                return max(scores, key=lambda each: (scores[each], alike[each]))
        return None

    def _likeness(self, lines: set[bytes], path: str) -> float:
        try:
            other = set(self.checkout.read(path).splitlines())
        except OSError:
            return 0
        return (len(lines & other) + (lines == other)) / (max(len(lines), len(other)) + (lines == other))

    def _renames(self, old: str, new: str | None) -> dict[str, str]:
        return self.checkout.git.renames(old, new) if self.checkout.git else {}

    def _untracked(self) -> list[str]:
        listed = self.checkout.git.untracked() if self.checkout.git and not self.checkout.commit else []
        return [path for path in listed if not is_dependency(path)]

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
