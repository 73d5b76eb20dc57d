"""The files that links may lead to besides memories: code, attachments and folders."""

import os
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from postil.markdown.names import file_name
from postil.model.file_paths import FOLDER
from postil.model.memory import Memory
from postil.store import files
from postil.store.cache import Memo
from postil.store.dependencies import INSTALLED
from postil.store.scopes import Scopes

if TYPE_CHECKING:
    from postil.anchors.code import Code

_LISTING_SECONDS = 2
"""How long a listing of files serves the keystrokes that follow it."""


class LinkFiles:
    """The workspace's files as `code` has them, now or at a commit, and those of the other scopes' folders.

    Paths are absolute. Nothing outside those places is looked at.
    """

    def __init__(self, scopes: Scopes, code: Callable[[], "Code"], *, live: bool = False) -> None:
        self.scopes, self.root, self._code, self._live = scopes, scopes.root, code, live
        self._listings: dict[str, Memo[dict[str, list[str]]]] = {}

    @cached_property
    def code(self) -> "Code":
        return self._code()

    def home(self, origin: Memory) -> str:
        """Return the folder that a note-taking tool would call the memory's vault."""
        above, found, _ = origin.file.rpartition(f"{os.sep}{FOLDER}{os.sep}")
        if found and origin.scope.reach:
            return f"{above}{os.sep}{FOLDER}"
        place = None if origin.source else self.scopes.folder_of(origin.file)
        return str(place[0].folder if place else self.root or os.path.dirname(origin.file))

    def in_workspace(self, file: str) -> str | None:
        """Return a file's path from the root, if it lies below it."""
        is_below = self.root and f"{file}{os.sep}".startswith(f"{self.root}{os.sep}")
        return files.relative(self.root, file) if is_below else None

    def can_judge(self, file: str, home: str) -> bool:
        """Say whether a link to a file that is not there is dead. It may lead into a submodule, or outside."""
        if path := self.in_workspace(file):
            return not self.code.checkout.leaves(path) and not self.code.checkout.withholds(path)
        return files.inside(home, file) is not None

    def exists(self, file: str, home: str) -> bool:
        if path := self.in_workspace(file):
            return self.code.checkout.stamp(path) is not None and not self.code.checkout.leaves(path)
        return Path(file).is_relative_to(home) and os.path.exists(file) and bool(files.inside(home, file))

    def is_folder(self, file: str) -> bool:
        path = self.in_workspace(file)
        return self.code.checkout.is_folder(path) if path else os.path.isdir(file)

    def named(self, name: str, folder: str) -> list[str]:
        """Return the files below a folder whose name, as `names.file_name` folds it, is `name`."""
        return self.listing(folder).get(name, [])

    def listing(self, folder: str) -> dict[str, list[str]]:
        """Return the files below a scope's folder or the workspace's root, by their folded names."""

        def listed() -> dict[str, list[str]]:
            by_name: dict[str, list[str]] = {}
            for file in self._below(folder):
                by_name.setdefault(file_name(os.path.basename(file)), []).append(file)
            return by_name

        moment = time.monotonic() // _LISTING_SECONDS if self._live else 0
        return self._listings.setdefault(folder, Memo()).get(moment, listed)

    def _below(self, folder: str) -> Iterable[str]:
        if folder == str(self.root) or (self.in_workspace(folder) and self.code.checkout.commit):
            found = (f"{self.root}{os.sep}{path.replace('/', os.sep)}" for path in self.code.files())
            return [each for each in found if each.startswith(folder + os.sep)]
        is_outside = self.root and self.in_workspace(folder) and not files.inside(self.root, folder)
        return () if is_outside else sorted(files_below(folder))

    def text(self, file: str) -> str:
        if path := self.in_workspace(file):
            return source.text if (source := self.code.source(path)) else ""
        return files.saved_text(file)

    def shown(self, file: str) -> str:
        return self.in_workspace(file) or file


def files_below(folder: str) -> Iterable[str]:
    """Yield the files below a folder, less installed dependencies and the trash of Obsidian."""
    for above, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if each not in INSTALLED and each != ".trash"]
        yield from (os.path.join(above, each) for each in names)
