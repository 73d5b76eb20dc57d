"""What `.gitignore` files leave out. It needs no git, and costs little where no pattern comes near."""

import os
from pathlib import Path
from typing import NamedTuple

from postil.store import files, globs

_MOST_BYTES = 256 * 1024
_WILDCARDS = str.maketrans("*?\\", "///")


class _Rule(NamedTuple):
    needs: str
    """A piece of text that every match holds."""
    folder: str
    pattern: str

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether it ignores the path; None if it says nothing of it."""
        pattern = self.pattern.removeprefix("!").removeprefix("\\")
        if pattern.endswith("/") and not is_folder:
            return None
        pattern = pattern.rstrip("/").replace("\\ ", " ").replace("[^", "[!")
        names = path[len(self.folder) :].split("/")
        fits = globs.fits(pattern.lstrip("/").split("/"), names if "/" in pattern else names[-1:])
        return not self.pattern.startswith("!") if fits else None


class Gitignore:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules: dict[str, list[_Rule]] = {}

    def ignored(self, folder: str, entries: dict[str, bool]) -> set[str]:
        """Return the ignored ones of a folder's entries, each given with whether it is a folder.

        `folder` is empty or ends in `/`.
        """
        paths = "\n".join(folder + name for name in entries)
        near = [rule for rule in reversed(self._in_force(folder)) if rule.needs in paths] if entries else []
        found = set()
        for name, is_folder in entries.items() if near else ():
            verdicts = (
                rule.verdict(folder + name, is_folder) for rule in near if rule.needs in folder + name
            )
            if next((each for each in verdicts if each is not None), False):
                found.add(name)
        return found

    def _in_force(self, folder: str) -> list[_Rule]:
        if folder not in self._rules:
            above = self._in_force(folder[: folder.rfind("/", 0, -1) + 1]) if folder else []
            self._rules[folder] = above + self._read(folder)
        return self._rules[folder]

    def _read(self, folder: str) -> list[_Rule]:
        file = f"{self._root}/{folder}.gitignore"
        if not os.access(file, os.R_OK) or os.path.islink(file):
            return []
        try:
            rows = files.read_bytes(file, _MOST_BYTES).decode("utf-8-sig", "replace").splitlines()
        except OSError:
            return []
        return [_Rule(_needs(row), folder, row) for row in map(str.rstrip, rows) if row and row[0] != "#"]


def _needs(pattern: str) -> str:
    before, _, rest = pattern.removeprefix("!").partition("[")
    return max(f"{before}/{rest.rpartition(']')[2]}".translate(_WILDCARDS).split("/"), key=len)
