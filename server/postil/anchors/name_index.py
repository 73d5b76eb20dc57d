"""Which source files a workspace has, and which of them define a name."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator

from postil.anchors.checkout import Checkout, Unreadable
from postil.anchors.languages import family_of
from postil.anchors.source import Source
from postil.store.files import Stamp

_HELD_CHARACTERS = 24_000_000
"""Of a workspace with more source than this, no name is taken to be defined only once."""


class NameIndex:
    """Finds files and definitions by name. It renews itself when it is old, and parses only files that hold the name."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._due = 0.0
        self._listing: list[str] = []
        self._by_name: dict[str, list[str]] = {}
        self._by_folder: dict[str, list[str]] = {}
        self._texts: dict[str, tuple[Stamp | None, str]] = {}
        self._names: dict[str, list[str]] = {}
        self._read: dict[str, list[str] | None] = {}
        self._lock = threading.RLock()

    def expire(self) -> None:
        self._due = 0

    def called(self, file_name: str) -> list[str]:
        """Return the paths of the files of that name."""
        self._refresh()
        return self._by_name.get(file_name, [])

    def within(self, folder: str) -> list[str]:
        """Return the paths of the files right in a folder."""
        self._refresh()
        return self._by_folder.get(folder, [])

    def definers(
        self, short: str, current: Source, paths: list[str] | None = None
    ) -> Iterator[tuple[str, str]]:
        """Yield the path and qualified name of each symbol called `short`, in the language of the `current` file.

        With `paths`, only those files count. A workspace that is too large to tell yields several with no path.
        """
        if paths is None or current.path in paths:
            yield from ((current.path, name) for name in current.called(short, local=False))
        with self._lock:
            self._refresh()
            kin = self._kin(current.family) if current.family else []
        if kin is None:
            yield from [("", short)] * 3
        word = re.escape(short)
        defining = re.compile(rf"{word}(?:(?<![\w.]{word})\b|\s*=|(?<=def self\.{word}))")
        for path in set(kin or ()).intersection(paths) if paths is not None else kin or ():
            text = self._texts[path][1]
            if path != current.path and short in text and (path in self._names or defining.search(text)):
                if (names := self._names.get(path)) is None:
                    names = self._names[path] = Source(path, text).names(local=False)
                yield from ((path, name) for name in names if name == short or name.endswith(f".{short}"))

    def _refresh(self) -> None:
        with self._lock:
            if (started := time.monotonic()) < self._due:
                return
            self._read = {}
            if (listing := self._checkout.files()) != self._listing:
                by_name: dict[str, list[str]] = {}
                by_folder: dict[str, list[str]] = {}
                for path in listing:
                    folder, _, name = path.rpartition("/")
                    by_name.setdefault(name, []).append(path)
                    by_folder.setdefault(folder, []).append(path)
                self._listing, self._by_name, self._by_folder = listing, by_name, by_folder
            # At most a fiftieth of a busy reader's time goes on looking at the disk.
            self._due = started + max(1.5, 50 * (time.monotonic() - started))

    def _kin(self, family: str) -> list[str] | None:
        """Read the files of a family of languages and return their paths, or None if they are too many to hold."""
        if family not in self._read:
            paths = [path for path in self._listing if family_of(path) == family]
            room = _HELD_CHARACTERS
            for path in paths:
                stamp = self._checkout.stamp(path)
                if path not in self._texts or self._texts[path][0] != stamp:
                    self._names.pop(path, None)
                    self._texts[path] = (stamp, "")
                    with contextlib.suppress(Unreadable):
                        self._texts[path] = (stamp, self._checkout.text(path))
                if (room := room - len(self._texts[path][1]) - 500) < 0:
                    break
            self._read[family] = paths if room >= 0 else None
        return self._read[family]
