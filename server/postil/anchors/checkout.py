"""The files that anchors point into: those on the disk, or those of one commit."""

import contextlib
import errno
import os
import posixpath
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from postil.anchors.not_checked_out import NotCheckedOut
from postil.anchors.source import Source
from postil.markdown.encoding import decode
from postil.model.errors import Refused
from postil.store import files
from postil.store.dependencies import INSTALLED, is_dependency
from postil.store.files import folders_of, relative
from postil.store.git import SUBMODULE, Git
from postil.store.gitignore import Gitignore

SOURCE_BYTES = 2 * 1024 * 1024
_TOO_BIG = f"it is over the limit of {SOURCE_BYTES >> 20} MB"
_LISTING_SECONDS = 5
_PARSED_BYTES = 1024 * 1024
"""How much source stays parsed. A syntax tree takes some twenty times the room of its text."""


class Unreadable(Refused):
    """The file is there, but is not text that can be read."""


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
        return self._inside(path) is None

    def conceals(self, path: str) -> bool:
        """Whether the caller must not learn anything of this path, from git's history either."""
        return False

    def withholds(self, path: str) -> str | None:
        """Why a path or glob that finds nothing here may be in the repository all the same."""
        return self._gaps.reason(self.git, path) if self.git and not self.conceals(path) else None

    def _inside(self, path: str) -> str | None:
        """The real path. Git's own folder counts as outside: its config may hold credentials."""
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
        """The file as saved, or with this unsaved text."""
        key, version = (path, text is None), self.stamp(path) if text is None else text
        held = self._sources.get(key)
        if held and held[0] == version:
            with contextlib.suppress(KeyError):
                self._sources.move_to_end(key)
            return held[1]
        if text is not None and len(text) > SOURCE_BYTES:
            raise Unreadable(f"{path} cannot be read: {_TOO_BIG}")
        source = Source(path, self.text(path) if text is None else text, held and held[1])
        with self._lock:
            self._room += _size(self._sources.pop(key, None)) - _size((version, source))
            self._sources[key] = (version, source)
            while self._room < 0 and len(self._sources) > 4:
                self._room += _size(self._sources.popitem(last=False)[1])
        return source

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
        """Listed again when one of their folders has changed."""
        made, before, found = self._listing
        # Stamps are taken before the listing, so a folder that is new to it has none until the next.
        stamps = {folder: self.stamp(folder) for folder in before}
        if stamps == before and time.monotonic() - made < _LISTING_SECONDS:
            return found
        folders = {""}
        found = sorted(self._list(folders))
        for path in found:
            while (path := posixpath.dirname(path)) not in folders:
                folders.add(path)
        self._listing = (time.monotonic(), {folder: stamps.get(folder) for folder in folders}, found)
        return found

    def _list(self, folders: set[str]) -> Iterator[str]:
        listed = self.git.names("ls-files", "-z", "-co", "--exclude-standard") if self.git else []
        if not listed:
            yield from self._walk("", folders)
        for path in set(listed):
            full = os.path.join(self.root, path)
            if is_dependency(path, INSTALLED):
                continue
            if os.path.isfile(full):
                yield path
            elif os.path.isdir(full) and not os.path.islink(full):
                yield from self._walk(path.rstrip("/") + "/", folders)  # A submodule.

    def _walk(self, top: str, folders: set[str]) -> Iterator[str]:
        """List the files below `top` where git cannot. `top` is empty or ends in `/`."""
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


class Commit(Checkout):
    """The tree of a commit, read through git. Raises Refused if git does not have it."""

    def __init__(self, root: Path, commit: str) -> None:
        super().__init__(root)
        self.commit = commit
        self._objects = Git(root)

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        """Each path's mode and object id."""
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
            raise OSError(errno.EFBIG, _TOO_BIG if data else "it is not a file in this clone")
        return data

    def files(self) -> list[str]:
        return self._files

    @cached_property
    def _files(self) -> list[str]:
        found = (path for path, (mode, _) in self._entries.items() if mode.startswith("1"))
        return [path for path in found if not is_dependency(path, INSTALLED)]
