"""The sources that git's index lists: how those deep in a monorepo are found without a walk."""

from functools import cache

from postil.sources import formats
from postil.store import files
from postil.store.cache import CacheFile, Memo
from postil.store.dependencies import DEPENDENCIES
from postil.store.git import Git

_NOT_THE_PROJECTS = DEPENDENCIES | {
    ".postil",
    "fixtures",
    "__fixtures__",
    "testdata",
    "template",
    "templates",
}
_TESTS = ("test", "tests", "__tests__")

Row = tuple[str, str, str]
"""A file, its format's name, and the source folder that holds it, if one does."""


class Tracked:
    """Kept in memory and in the cache, for as long as git's index stays as it is."""

    def __init__(self, file: CacheFile) -> None:
        self._file, self._known = file, Memo[list[Row]]()

    def rows(self, git: Git | None) -> list[Row]:
        stamp = git and files.stamp(git.folder / "index")
        return self._known.get(stamp, lambda: self._listed(git, stamp)) if git and stamp else []

    def _listed(self, git: Git, stamp: files.Stamp) -> list[Row]:
        rows = self._file.read(
            lambda by_stamp: [(a, b, c) for a, b, c in by_stamp[stamp] if b in formats.BY_NAME]
        )
        if rows is None:
            rows = _sources_among(names := git.names("ls-files", "-z"))
            if names:  # Else git may have failed, and the next command should ask again.
                self._file.keep({stamp: rows})
        return rows


def _sources_among(names: list[str]) -> list[Row]:
    @cache
    def source_folder(folder: str) -> tuple[formats.Format | None, str]:
        """The outermost source folder at or above this one."""
        outer = source_folder(folder.rpartition("/")[0]) if folder else (None, "")
        found = outer[0] or formats.of_folder(folder)
        return outer if outer[0] or not found else (found, folder)

    rows = []
    for name in names:
        if name.endswith((*formats.DOCUMENTS, ".mdc", ".tour", "rules")) and name.count("/") < 64:
            folder = name.rpartition("/")[0]
            within, top = source_folder(folder)
            if (found := formats.of_file(name, within)) and _NOT_THE_PROJECTS.isdisjoint(folder.split("/")):
                # A test folder has rules of its own, but the records in it are some test's input.
                above = (each.rpartition("-")[2] for each in top.split("/"))
                if not any(each in _TESTS for each in above):
                    rows.append((name, found.name, top))
    return rows
