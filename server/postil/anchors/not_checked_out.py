"""What git tracks but has not checked out. Code in such a gap is unknown, not missing."""

import os
import re
from typing import NamedTuple

from postil.anchors import globs
from postil.store import files
from postil.store.git import SUBMODULE, Git


def folders_of(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


class _Listing(NamedTuple):
    stamp: files.Stamp | None = None
    """Of the index."""
    skipped: frozenset[str] = frozenset()
    """The files that a sparse checkout leaves out, and their folders."""
    submodules: frozenset[str] = frozenset()


class NotCheckedOut:
    """Git is asked once for each state of its index, and only where there can be gaps."""

    def __init__(self) -> None:
        self._listing = _Listing()

    def reason(self, git: Git, path: str) -> str | None:
        """Why nothing is at a path or glob, if it lies in a gap."""
        if not any(map(os.path.exists, (git.folder / "info/sparse-checkout", git.root / ".gitmodules"))):
            return None
        _, skipped, submodules = self._listed(git)
        module = next((each for each in folders_of(path) if each in submodules), None)
        is_glob = not set(path).isdisjoint("*?[{")
        if path in skipped or module in skipped or (is_glob and any(globs.matches(path, p) for p in skipped)):
            return "it is outside the sparse checkout"
        if module and not os.path.exists(git.root / module / ".git"):
            return f"the submodule {module} is not checked out"
        return None

    def _listed(self, git: Git) -> _Listing:
        if (index := files.stamp(git.folder / "index")) != self._listing.stamp:
            rows = [row.partition("\t") for row in git.names("ls-files", "-z", "-t", "--stage")]
            skipped = {path for about, _, path in rows if about.startswith("S")}
            self._listing = _Listing(
                index,
                frozenset(skipped.union(*map(folders_of, skipped))),
                frozenset(path for about, _, path in rows if about.split()[1] == SUBMODULE),
            )
        return self._listing
