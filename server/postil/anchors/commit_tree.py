"""The files of one commit, for judging anchors there."""

import errno
import os
import posixpath
from functools import cached_property
from pathlib import Path

from postil.anchors.checkout import SOURCE_BYTES, TOO_BIG, Checkout
from postil.store import files
from postil.store.dependencies import INSTALLED, is_dependency
from postil.store.files import folders_of
from postil.store.git import SUBMODULE, Git


class CommitTree(Checkout):
    """The tree of a commit, read through git. Raises Refused if git does not have it."""

    def __init__(self, root: Path, commit: str) -> None:
        super().__init__(root)
        self.commit = commit
        self._objects = Git(root)

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        """Return each path's mode and object id."""
        listing = self._objects.run("ls-tree", "-rtz", "--end-of-options", str(self.commit))
        rows = (row.partition("\t") for row in os.fsdecode(listing).split("\0") if row)
        return {path: (about[:6], about.split()[2]) for about, _, path in rows} | {".": ("040000", "0")}

    def _real(self, path: str) -> str:
        """Return the path that symlinks lead to, within the commit."""
        done, rest = "", path.split("/")
        for _ in range(len(rest) + 64):
            if not rest:
                break
            done = posixpath.normpath(posixpath.join(done, rest.pop(0)))
            mode, blob = self._entries.get(done, ("", ""))
            if mode == "120000":
                target = os.fsdecode(self._objects.run("cat-file", "blob", blob))
                done, rest = "/" if target[:1] == "/" else posixpath.dirname(done), target.split("/") + rest
        return done

    def leaves(self, path: str) -> bool:
        return self._real(path).partition("/")[0] in ("", "..")

    def withholds(self, path: str) -> str | None:
        modes = (self._entries.get(each, ("",))[0] for each in folders_of(self._real(path)))
        return "it is in a submodule" if SUBMODULE in modes else None

    def stamp(self, path: str) -> files.Stamp | None:
        entry = self._entries.get(self._real(path))
        return int(entry[1][:15], 16) if entry else None

    def is_folder(self, path: str) -> bool:
        return self._entries.get(self._real(path), ("",))[0] in ("040000", SUBMODULE)

    def read(self, path: str) -> bytes:
        data = self._objects.file_at(str(self.commit), self._real(path))
        if data is None or len(data) > SOURCE_BYTES:
            raise OSError(errno.EFBIG, TOO_BIG if data else "it is not a file in this clone")
        return data

    def files(self) -> list[str]:
        return self._files

    @cached_property
    def _files(self) -> list[str]:
        found = (path for path, (mode, _) in self._entries.items() if mode.startswith("1"))
        return [path for path in found if not is_dependency(path, INSTALLED)]
