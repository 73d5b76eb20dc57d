"""The files that anchors point into, as they are on the disk or in an editor."""

from __future__ import annotations

import contextlib
import errno
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from postil.anchors.not_checked_out import NotCheckedOut
from postil.markdown.encoding import decode
from postil.model.errors import Refused
from postil.store import files, globs
from postil.store.dependencies import INSTALLED, is_dependency
from postil.store.files import relative
from postil.store.git import Git

if TYPE_CHECKING:
    from postil.anchors.source import Source

SOURCE_BYTES = 2 * 1024 * 1024
TOO_BIG = f"it is over the limit of {SOURCE_BYTES >> 20} MB"
_LISTING_SECONDS = 5
_PARSED_BYTES = 1024 * 1024
"""How much source stays parsed. A syntax tree takes some twenty times the room of its text."""


class Unreadable(Refused):
    """The file is there, but is not text that can be read."""


@contextlib.contextmanager
def bounded(at: str) -> Iterator[None]:
    """Turn a failure on code of an unforeseen form into `Unreadable`, so that it spoils only the anchor `at`."""
    try:
        yield
    except RecursionError:
        raise Unreadable(f"the code at {at} is nested too deeply to pin") from None
    except (LookupError, StopIteration, ValueError) as error:
        raise Unreadable(f"the code at {at} has a form that Postil cannot pin ({error!r})") from error


class Checkout:
    """The working tree. Paths are relative, with `/`; one that a symlink leads out of does not exist."""

    commit: str | None = None

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listing: tuple[float, dict[str, files.Stamp | None], list[str]] = (0, {"": None}, [])
        self._sources: OrderedDict[tuple[str, bool], tuple[object, Source]] = OrderedDict()
        self._room = _PARSED_BYTES
        self._lock = threading.Lock()
        self._git: Git | None = None
        self._gaps = NotCheckedOut()

    @property
    def git(self) -> Git | None:
        self._git = self._git or Git.at(self.root)
        return self._git

    def leaves(self, path: str) -> bool:
        """Say whether a path leads out of the workspace."""
        return self._inside(path) is None

    def conceals(self, path: str) -> bool:
        """Say whether the caller must not learn anything of this path, from git's history either."""
        return False

    def withholds(self, path: str) -> str | None:
        """Say why a path or glob that finds nothing here may be in the repository all the same."""
        return self._gaps.reason(self.git, path) if self.git and not self.conceals(path) else None

    def _inside(self, path: str) -> str | None:
        """Return the real path, or None if it is outside. So is git's own folder, whose config may hold credentials."""
        if len(path) > files.LONGEST_PATH:
            return None
        try:
            real = os.path.realpath(os.path.join(self._top, path))
        except (OSError, ValueError):
            return None
        below = os.path.normcase(os.path.join(real, "")).removeprefix(os.path.normcase(self._top))
        return None if os.path.isabs(below) or below.partition(os.sep)[0].lower() == ".git" else real

    @cached_property
    def _top(self) -> str:
        return os.path.join(os.path.realpath(self.root), "")

    def stamp(self, path: str) -> files.Stamp | None:
        """Return the stamp of a file or folder, or None if nothing is there."""
        return files.stamp(os.path.join(self.root, path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self.root / path)

    def source(self, path: str, text: str | None = None) -> Source:
        """Return the file as saved, or with this unsaved text. Raises Unreadable."""
        key, version = (path, text is None), self.stamp(path) if text is None else text
        held = self._sources.get(key)
        if held and held[0] == version:
            with contextlib.suppress(KeyError):
                self._sources.move_to_end(key)
            return held[1]
        if text is not None and len(text) > SOURCE_BYTES:
            raise Unreadable(f"{path} cannot be read: {TOO_BIG}")
        from postil.anchors.source import Source

        source = Source(path, self.text(path) if text is None else text, held and held[1])
        with self._lock:
            self._room += _size(self._sources.pop(key, None)) - _size((version, source))
            self._sources[key] = (version, source)
            while self._room < 0 and len(self._sources) > 4:
                self._room += _size(self._sources.popitem(last=False)[1])
        return source

    def readable(self, path: str, text: str | None = None) -> Source | None:
        """Return `source`, or None if the file cannot be read as text."""
        with contextlib.suppress(Unreadable):
            return self.source(path, text)
        return None

    def text(self, path: str) -> str:
        try:
            text = decode(self.read(path)).text
        except OSError as error:
            raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
        if "\0" in text:
            raise Unreadable(f"{path} is a binary file")
        return text

    def may_hold(self, path: str, word: str) -> bool:
        """Say whether a file may hold a word, at a tenth of the cost of decoding it."""
        with contextlib.suppress(OSError):
            data = self.read(path) if word and word.isascii() else b"\0"
            return word.encode() in data or b"\0" in data
        return True

    def read(self, path: str) -> bytes:
        if (real := self._inside(path)) is None:
            raise OSError(errno.EACCES, "it is outside the workspace")
        return files.read_bytes(real, SOURCE_BYTES)

    def relist(self) -> None:
        """Have `files` look again: it cannot tell that a folder which held none has gained one."""
        self._listing = (0, {"": None}, [])

    def files(self) -> list[str]:
        """Return the files that git does not ignore, less dependencies. A change of folder has them listed again."""
        made, before, found = self._listing
        # Stamps are taken before the listing, so a folder that is new to it has none until the next.
        stamps = {folder: self.stamp(folder) for folder in before}
        if stamps == before and time.monotonic() - made < _LISTING_SECONDS:
            return found
        folders = {""}
        found = sorted(self._list(folders))
        for path in found:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        self._listing = (time.monotonic(), {folder: stamps.get(folder) for folder in folders}, found)
        return found

    def first_match(self, glob: str) -> str | None:
        return next((path for path in self.files() if globs.matches(glob, path)), None)

    def _list(self, folders: set[str]) -> Iterator[str]:
        listed = self.git.names("ls-files", "-z", "-co", "--exclude-standard") if self.git else []
        if not listed:
            yield from self._walk("", folders)
        for path in set(listed):
            full = self._top + path
            if is_dependency(path, INSTALLED):
                continue
            if os.path.isfile(full):
                yield path
            elif os.path.isdir(full) and not os.path.islink(full):
                yield from self._walk(path.rstrip("/") + "/", folders)  # A submodule.

    def _walk(self, top: str, folders: set[str]) -> Iterator[str]:
        """List the files below `top` where git cannot. `top` is empty or ends in `/`."""
        from postil.store.gitignore import Gitignore

        ignoring, pending = Gitignore(self.root / top), [""]
        while pending:
            folder = pending.pop()
            above = top + folder
            folders.add(above.rstrip("/"))
            try:
                entries = {
                    each.name: each.is_dir(follow_symlinks=False) for each in os.scandir(self.root / above)
                }
            except OSError:
                continue
            if above and "pyvenv.cfg" in entries:
                continue
            for name in entries.keys() - INSTALLED - ignoring.ignored(folder, entries):
                if entries[name]:
                    pending.append(f"{folder}{name}/")
                elif os.path.isfile(os.path.join(self.root, above + name)):
                    yield above + name


def _size(held: tuple[object, Source] | None) -> int:
    return len(held[1].text) + 4096 if held else 0


class Unsaved(Checkout):
    """The working tree as an editor shows it."""

    def __init__(self, root: Path, texts: Mapping[str, str]) -> None:
        super().__init__(root)
        self._texts = {relative(root, path): text for path, text in texts.items()}

    def text(self, path: str) -> str:
        return self._texts[path] if path in self._texts else super().text(path)

    def may_hold(self, path: str, word: str) -> bool:
        return path in self._texts or super().may_hold(path, word)
