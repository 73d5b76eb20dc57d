"""What a server must watch to notice drift: the anchored files, a match of each glob, and git's refs."""

import os
from pathlib import Path

from postil.library.file_watcher import Watcher
from postil.library.library import Library
from postil.model.anchor import Anchor
from postil.store import files
from postil.store.git import Git

_GIT_FILES = ("HEAD", "packed-refs", "shallow", "index")


class WatchedPaths:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._anchored: set[str] = set()
        self._globbed = False
        self._witnesses: dict[str, str | None] = {}
        """For each glob of Postil's own memories, one file that it matches."""
        self._awaited: set[Path] = set()
        """The folders in which a glob that matches nothing may gain a match."""
        self._git_prefixes: list[str] = []
        self.watcher = Watcher(self._concerns)

    @property
    def need_polling(self) -> bool:
        """Say whether some change would cause no event. The whole workspace is too much to watch for a glob."""
        return bool(self.watcher.polling) or self._library.root in self._awaited

    def follow(self, anchors: set[Anchor], own: set[Anchor], *, code_changed: bool) -> None:
        """Watch what the anchors depend on. Only the globs among `own` count: another tool's may match nothing."""
        root = self._library.root or Path()
        watched, awaited = self._awaited, self._find_witnesses(own, code_changed=code_changed)
        wanted = [(each, True) for each in awaited - {root}]
        self.watcher.follow_code(wanted, root, self._folders(anchors), self._git_folders(bool(anchors)))
        if awaited - watched and self._find_witnesses(own, code_changed=True) != awaited:
            self.watcher.wake()  # A match came before the watch did.

    def stamps(self) -> object:
        """Return what a poll compares: the stamps of git's refs, the awaited folders and any unwatched code."""
        git = self._library.scopes.git
        paths = [*self._awaited, *(self._anchored if self.watcher.polling else ())]
        return git and (git.stamps(), files.stamp(git.folder / "index")), {*map(files.stamp, paths)}

    def _find_witnesses(self, anchors: set[Anchor], *, code_changed: bool) -> set[Path]:
        """Note a file to watch for each glob, and return the folders in which one that has none may gain one."""
        checkout, root, found = self._library.code.checkout, self._library.root or Path(), {}
        if code_changed and any(
            not each or checkout.stamp(each) is None for each in self._witnesses.values()
        ):
            checkout.relist()
        for glob in {each.path for each in anchors if each.may_be_glob and not (each.symbol or each.lines)}:
            known = self._witnesses.get(glob, glob)
            if known is None or checkout.stamp(known) is None:
                known = checkout.first_match(glob)
            found[glob] = known
        self._witnesses = found
        stems = (Anchor(glob).stem.rpartition("/")[0] for glob, known in found.items() if known is None)
        self._awaited = {folder for stem in stems if (folder := files.inside(root, stem))}
        return self._awaited

    def _concerns(self, path: str, is_folder: bool) -> bool:
        if git := next((each for each in self._git_prefixes if path.startswith(each)), None):
            is_ref = os.path.basename(path) in _GIT_FILES or path.startswith("ref", len(git))
            return is_ref and not path.endswith(".lock")
        if any(Path(path).is_relative_to(each) for each in self._awaited):
            return True
        return (
            is_folder or path in self._anchored or (self._globbed and os.path.dirname(path) in self._anchored)
        )

    def _git_folders(self, has_anchors: bool) -> list[tuple[Path, bool]]:
        """Return git's folders to watch, each with whether its subfolders count. Notes them, for `_concerns`."""
        roots = {index.shelf.root for index in self._library.indexes if index.snapshot.stamps}
        wanted, prefixes = [], []
        for root in roots | {self._library.root if has_anchors else None}:
            if root and (git := Git.at(root)):
                common = git.common_folder
                prefixes += [os.path.join(each, "") for each in (git.folder, common)]
                wanted += [(git.folder, False), (common, False), (common / "refs", True)]
                wanted += [(common / "reftable", False)] if (common / "reftable").is_dir() else []
        self._git_prefixes = prefixes
        return wanted

    def _folders(self, anchors: set[Anchor]) -> set[Path]:
        """Return the folders to watch: each anchored file's folder, and its parents.

        Notes the files, for `_concerns`.
        """
        root = self._library.root or Path()
        named = {*(each.path for each in anchors), *filter(None, self._witnesses.values())}
        moves = self._library.code.moves() if anchors else []
        moved = {each.path for each in moves if each.path and each.anchor in anchors}
        folders: set[Path] = set()
        anchored: set[str] = set()
        globbed = False
        for path in named | moved:
            if (file := files.inside(root, path)) and file != root:
                folder = above = next(each for each in file.parents if each == root or os.path.isdir(each))
                while above not in folders:
                    folders.add(above)
                    above = above if above == root else above.parent
                anchored.add(str(file))
                if Anchor(path).may_be_glob:
                    anchored.add(str(folder))
                    globbed = True
        self._anchored, self._globbed = anchored, globbed
        return folders
