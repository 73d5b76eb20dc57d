"""A workspace's sources, as a shelf."""

import importlib
import zlib
from collections.abc import Collection
from pathlib import Path

from postil.model import limits
from postil.model.memory import Memory, Scope
from postil.sources import formats
from postil.sources.discovery import Discovery
from postil.sources.tracked import Tracked
from postil.store import files
from postil.store.cache import CacheFile
from postil.store.files import Stamp
from postil.store.scopes import Scopes
from postil.store.shelf import Listing, Shelf

_VERSION = 6
"""Raise it whenever a source would be found or read differently."""
_SETTINGS = (".postil/config.toml", ".adr-dir")
_SUFFIXES = (*formats.DOCUMENTS, ".mdc", ".gitignore", *formats.ACTIVE_MARKERS)


def source_shelves(scopes: Scopes) -> list[Shelf]:
    """Quick: every command calls it. Of two shelves with one `identity`, the library keeps the first."""
    return [Sources(scopes, scopes.root)] if scopes.root else []


class Sources:
    scope = Scope.PROJECT

    def __init__(self, scopes: Scopes, root: Path) -> None:
        self.folder, self._scopes = root, scopes
        self.root: Path | None = root
        self.triggers: tuple[str, ...] = ()
        self._tracked: Tracked | None = None
        self._seen: Discovery | None = None

    @property
    def identity(self) -> str:
        return f"sources-{_VERSION}:{self.folder}"

    def shown(self, name: str) -> str:
        return name

    def scan(self) -> Listing:
        seen = self._discover()
        salts = {
            form: zlib.crc32(f"{form.name} {form.kind} {form.applies_to!a}".encode())
            for form in set(seen.found.values())
        }
        stamps = {}
        for name, form in seen.found.items():
            if (stamp := files.stamp(f"{self.folder}/{name}")) is not None:
                stamps[name] = stamp ^ salts[form]
                if form.reader == "goldfish" and ("/briefs/" in name or "/plans/" in name):
                    stamps[name] ^= self._markers(name.rsplit("/", 2)[0])
                elif form.reader == "tours":
                    from postil.sources.tour_patterns import stamp_of_targets

                    stamps[name] ^= stamp_of_targets(self.folder, name)
        return Listing(stamps, tuple(seen.problems))

    def _markers(self, store: str) -> Stamp:
        """Which of Goldfish's plans is active is written beside them."""
        return hash(
            tuple(files.stamp(f"{self.folder}/{store}/{name}") or 0 for name in formats.ACTIVE_MARKERS)
        )

    def _discover(self) -> Discovery:
        config, seen = self._scopes.config, Discovery(self.folder)
        # The innermost first, so that its kind counts.
        for source in sorted(config.sources, key=lambda each: -len(each.path)):
            seen.named(source)
        if config.discover and self._scopes.user_config.discover:
            self._tracked = self._tracked or Tracked(CacheFile(self._scopes.cache, "tracked", _VERSION))
            git = self._scopes.git
            self.triggers = (str(git.folder / "index"),) if git else ()
            seen.usual(self._tracked.rows(git))
        seen.included()
        self._seen = seen
        return seen

    def look_at(self, names: Collection[str]) -> dict[str, Stamp | None] | None:
        return None

    def read(self, name: str) -> list[Memory]:
        from postil.sources.document import SourceFile

        seen = self._seen or self._discover()
        if (form := seen.found.get(name)) is None:
            return []
        data = files.read_bytes(self.folder / name, limits.MEMORY_BYTES)
        source = SourceFile(self.folder, name, data, form)
        memories: list[Memory] = importlib.import_module(f"postil.sources.{form.reader}").read(source)
        return memories

    def watched(self) -> list[tuple[Path, bool]]:
        folders = self._seen.watched if self._seen else {}
        deep = tuple(name for name, whole in folders.items() if whole)
        wanted = [
            (self.folder / name, whole)
            for name, whole in folders.items()
            if not any(name != top and name.startswith(top) for top in deep)
        ]
        git = self._scopes.git
        return [*wanted, (git.folder, False)] if git and folders else wanted

    def concerns(self, name: str, is_folder: bool) -> bool:
        if name.startswith((".git/", ".postil/")) or name in _SETTINGS:
            return name in _SETTINGS
        if not is_folder:
            return name.lower().endswith(_SUFFIXES) or formats.of_file(name) is not None
        seen = self._seen
        return seen is None or name[: name.rfind("/") + 1] in seen.listed or f"{name}/" in seen.watched
