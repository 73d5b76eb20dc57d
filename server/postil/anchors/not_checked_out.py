"""What git tracks but has not checked out. Code in such a gap is unknown, not missing."""

import os

from postil.store import files, globs
from postil.store.cache import Memo
from postil.store.files import folders_of
from postil.store.git import SUBMODULE, Git


class NotCheckedOut:
    """Finds the gaps of sparse checkouts and submodules. Git is asked once for each state of its index."""

    def __init__(self) -> None:
        self._listing = Memo[tuple[set[str], set[str]]]()

    def reason(self, git: Git, path: str) -> str | None:
        """Say why nothing is at a path or glob, if it lies in a gap."""
        if not any(map(os.path.exists, (git.folder / "info/sparse-checkout", git.root / ".gitmodules"))):
            return None
        skipped, submodules = self._listing.get(files.stamp(git.folder / "index"), lambda: _listed(git))
        module = next((each for each in folders_of(path) if each in submodules), None)
        is_glob = not set(path).isdisjoint("*?[{")
        if path in skipped or module in skipped or (is_glob and any(globs.matches(path, p) for p in skipped)):
            return "it is outside the sparse checkout"
        if module and not os.path.exists(git.root / module / ".git"):
            return f"the submodule {module} is not checked out"
        return None


def _listed(git: Git) -> tuple[set[str], set[str]]:
    """Return what a sparse checkout leaves out (files and their folders), and the submodules."""
    rows = [row.partition("\t") for row in git.names("ls-files", "-z", "-t", "--stage")]
    skipped = {path for about, _, path in rows if about.startswith("S")}
    submodules = {path for about, _, path in rows if about.split()[1] == SUBMODULE}
    return skipped.union(*map(folders_of, skipped)), submodules
