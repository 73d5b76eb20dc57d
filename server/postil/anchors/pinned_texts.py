"""Files as they were when an anchor was pinned, since git may never get that version."""

import contextlib
import hashlib
import os
import zlib
from pathlib import Path

from postil.anchors.source import Source
from postil.model.anchor import Anchor
from postil.store.cache import CacheFile

_KEPT = 1000


class PinnedTexts:
    """A cache: without it, a diff starts from the last commit that has the pinned code."""

    def __init__(self, cache: Path | None) -> None:
        self._folder = cache and cache / "pinned"
        self._written = 0

    def keep(self, anchor: Anchor, source: Source) -> None:
        if anchor.pin and (file := self._file(anchor)):
            file.keep((source.path, zlib.compress(source.text.encode(errors="replace"), 1)))
            if self._written % 100 == 0:
                self._prune(file.path.parent)
            self._written += 1

    def source(self, anchor: Anchor) -> Source | None:
        with contextlib.suppress(zlib.error):
            file = self._file(anchor)
            return file.read(lambda row: Source(row[0], zlib.decompress(row[1]).decode())) if file else None
        return None

    def _file(self, anchor: Anchor) -> CacheFile | None:
        name = hashlib.sha256(f"{anchor.at}\0{anchor.pin}".encode(errors="replace")).hexdigest()[:24]
        return CacheFile(self._folder, name, 1) if self._folder else None

    def _prune(self, folder: Path) -> None:
        with contextlib.suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda each: each.stat().st_mtime)[:-_KEPT]:
                os.unlink(entry)
