"""The walk over a scope's folder. Every command makes it, so its common path is kept short."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator

from postil.model.file_paths import SUFFIXES
from postil.store.files import Stamp, stamp_of

_READMES = frozenset(f"readme{suffix}" for suffix in SUFFIXES)


def is_memory(file_name: str) -> bool:
    name = file_name.lower()
    return name.endswith(SUFFIXES) and name not in _READMES


class Walk:
    """Names are paths below the folder, with `/`. `may_follow` judges a symlink by its path."""

    def __init__(self, folder: str, may_follow: Callable[[str], bool]) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.links: list[str] = []
        self.skipped: list[tuple[str, str, str]] = []
        """What was not read: its name, a problem's code, and the cause with the remedy."""
        self._folder, self._may_follow = folder, may_follow
        self._pending, self._linked = [""], list[str]()
        seen = set()
        # Real folders come first, so that a link to one of them is the one that is passed over.
        while self._pending or self._linked:
            below = (self._pending or self._linked).pop()
            try:
                status = os.stat(os.path.join(folder, below))
                if (identity := (status.st_dev, status.st_ino or below)) not in seen:
                    seen.add(identity)
                    self._visit(below)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.skipped.append(
                    (below, "unreadable", f"{error.strerror}; check that it is a folder that you may read")
                )

    def _visit(self, below: str) -> None:
        stamps = self.stamps
        with _entries(os.path.join(self._folder, below)) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    continue
                try:
                    if not entry.is_file(follow_symlinks=False):
                        self._other(entry, below + name)
                    elif is_memory(name):
                        # On Windows a directory entry's status has no inode.
                        stamps[below + name] = stamp_of(
                            entry.stat() if _BY_DESCRIPTOR else os.stat(entry.path)
                        )
                except OSError as error:
                    if os.path.lexists(os.path.join(self._folder, below, name)):
                        self.skipped.append(
                            (below + name, "unreadable", f"{error.strerror}; mend or remove it")
                        )

    def _other(self, entry: os.DirEntry[str], name: str) -> None:
        path = os.path.join(self._folder, name)
        if entry.is_symlink() and not os.path.exists(path) and self._may_follow(path):
            self.links.append(name)  # What it leads to may come back.
        if name == "templates" or not (entry.is_dir() or is_memory(entry.name)):
            return
        if entry.is_dir(follow_symlinks=False):
            self._pending.append(f"{name}/")
        elif not self._may_follow(path):
            self.skipped.append((name, "symlink", "this link leads out of the memories; copy the file in"))
        elif entry.is_dir():
            self._linked.append(f"{name}/")
            self.links.append(name)
        elif stat.S_ISREG((status := os.stat(path)).st_mode):
            self.stamps[name] = stamp_of(status)
            self.links.append(name)
        else:
            self.skipped.append((name, "unreadable", "it is not a regular file; remove it"))


_BY_DESCRIPTOR = os.scandir in os.supports_fd


@contextlib.contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where that is possible: the system then resolves each name alone, not its whole path."""
    with contextlib.ExitStack() as stack:
        if _BY_DESCRIPTOR:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
        yield stack.enter_context(os.scandir(descriptor if _BY_DESCRIPTOR else folder))
