"""The workspaces that one server holds open: the editor's folders, and those of files outside them."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from postil.model.errors import Refused
from postil.model.file_paths import is_markdown
from postil.model.results import Mark
from postil.model.uris import path_of, uri_of
from postil.workspace import FOLDER, Home, Workspace, find_root

_PATIENCE_SECONDS = 3.0
"""For so long after a workspace opens, a request waits for its first index."""
_LONG_INDEX = 1000
"""From so many files on, nobody waits for an index, and its progress is shown."""


def _is_marked(root: Path) -> bool:
    return any(os.path.exists(root / marker) for marker in (".git", FOLDER))


class Folders:
    def __init__(self) -> None:
        self.fallback = "."
        self.on_change: Callable[[], None] = lambda: None
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        self._home = Home.from_environment()
        self._given: dict[str, str] = {}
        """The real path of each of the editor's folders, with the editor's spelling."""
        self._roots: list[Path | None] = []
        self._open: dict[Path | None, Workspace] = {}
        self._deadlines: dict[Path | None, float] = {}
        self._lock = threading.Lock()

    def arrange(self, uris: Iterable[str]) -> None:
        """Take these as the editor's folders. Nothing is opened yet."""
        paths = [path for uri in uris if (path := path_of(uri)) and os.path.isdir(path)]
        self._given = {os.path.realpath(path): path for path in paths}
        self._roots = list(dict.fromkeys(find_root(path, self._home) for path in paths))

    @property
    def indexing(self) -> bool:
        return not all(each.wait(0) for each in list(self._open.values()))

    def given(self) -> list[Workspace]:
        """The workspaces of the editor's folders."""
        return [self._workspace(root) for root in self._roots]

    def opened(self) -> list[Workspace]:
        """The workspaces of the editor's folders whose first index is whole. This opens none."""
        return [each for root in self._roots if (each := self._open.get(root)) and each.wait(0)]

    def holding(self, file: str | None, *, wait: bool = True) -> Workspace:
        """The workspace that serves a file or folder; for None, the first."""
        workspace = self._workspace(self._root_of(file))
        while wait and time.monotonic() < self._deadlines.get(workspace.root, 0) and not workspace.wait(0.02):
            pass
        return workspace

    def covering(self, file: str, *, wait: bool = True) -> list[Workspace]:
        """Return the file's workspace, then the open projects around that one, as around a submodule."""
        own = self.holding(file, wait=wait)
        outer = (each for each in self._roots if each and own.root and each in own.root.parents)
        return [own, *(self.holding(str(each), wait=wait) for each in outer if _is_marked(each))]

    def marks(self, file: str, text: str | None, *, wait: bool = True) -> list[Mark]:
        """Return the memories anchored in a file by any workspace that covers it, in order of line."""
        found = (mark for each in self.covering(file, wait=wait) for mark in each.margin.marks(file, text))
        once = {(mark.hit.memory.file, mark.hit.memory.id, mark.finding.anchor): mark for mark in found}
        return sorted(once.values(), key=lambda mark: mark.line)

    def project_of(self, file: str) -> Workspace | None:
        """Return the open project that work on this file belongs to, or None if the file does not tell.

        A definition that was followed into another repository is no change of project.
        """
        own = self.holding(file)
        if not own.root or not Path(file).is_relative_to(own.root):
            return None
        enclosing = max(
            (each for each in self._roots if each and own.root.is_relative_to(each)), default=None
        )
        if enclosing:  # A folder that merely holds repositories is no project itself.
            return self.holding(str(enclosing)) if _is_marked(enclosing) else own
        return None if any(self._roots) else own

    def beside(self, own: Workspace) -> list[Workspace]:
        """A workspace, then the editor's other folders."""
        return [own, *(self.holding(str(root)) for root in self._roots if root and root != own.root)]

    def release(self, files: Iterable[str]) -> None:
        """Close the workspaces that are no folder of the editor's, and hold none of these files."""
        needed = {*self._roots, *map(self._root_of, files)}
        with self._lock:
            unused = [self._open.pop(root) for root in self._open.keys() - needed]
        for workspace in unused:
            workspace.close()

    def uri(self, file: str) -> str:
        for real, spelt in self._given.items():
            if real != spelt and (file == real or file.startswith(real + os.sep)):
                return uri_of(spelt + file[len(real) :])
        return uri_of(file)

    def _root_of(self, file: str | None) -> Path | None:
        if file is None:
            return self._roots[0] if self._roots else find_root(self.fallback, self._home)
        if is_markdown(file):  # It may be a personal or a team's memory.
            for workspace in (*self.given(), *list(self._open.values())):
                if workspace.drafts.holds(file):
                    return workspace.root
        path = Path(file)
        root = find_root(
            next((each for each in (path, *path.parents) if os.path.isdir(each)), "."), self._home
        )
        if root and _is_marked(root):
            return root
        # A stray file, such as a library's, is not worth an index and a watcher of its own.
        enclosing = [each for each in self._roots if each and path.is_relative_to(each)]
        return max(enclosing, default=self._roots[0] if self._roots else root)

    def _workspace(self, root: Path | None) -> Workspace:
        if workspace := self._open.get(root):
            return workspace
        with self._lock:
            if root not in self._open:
                if root and not root.is_dir():
                    raise Refused(f"{root} has been moved or deleted. Open it at its new place.")
                self._deadlines[root] = time.monotonic() + _PATIENCE_SECONDS
                workspace = Workspace(root or os.sep, home=self._home, progress=partial(self._progress, root))
                workspace.watch(self.on_change)
                self._open[root] = workspace
            return self._open[root]

    def _progress(self, root: Path | None, done: int, total: int) -> None:
        if total >= _LONG_INDEX:
            self._deadlines[root] = 0
            self.on_progress(done, total)
