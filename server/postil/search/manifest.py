"""What an index holds: the stamp of each file, and the commit that this describes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from postil.store import files
from postil.store.cache import CacheFile
from postil.store.files import Stamp

Changes = Mapping[str, Stamp | None]
"""Files by name, each with its new stamp, or None if it is gone."""


def _file(folder: Path) -> CacheFile:
    return CacheFile(folder, "manifest", 1)


class Manifest(NamedTuple):
    """The files that an index holds, written after its commit.

    If the two disagree, a writer was killed, and the index is built again.
    """

    commit: int | None
    stamps: dict[str, Stamp]
    faults: dict[str, tuple[int, bool]]
    """For each file with problems: how many, and whether one is an error."""

    @staticmethod
    def empty() -> "Manifest":
        return Manifest(None, {}, {})

    @staticmethod
    def read(folder: Path) -> "Manifest | None":
        return _file(folder).read(lambda row: Manifest(*row))

    def write(self, folder: Path) -> None:
        files.sweep(folder)
        _file(folder).write(tuple(self))


def changes(old: Mapping[str, Stamp], new: Mapping[str, Stamp]) -> Changes:
    if not old:
        return new
    return {} if old is new or old == new else {name: new.get(name) for name, _ in old.items() ^ new.items()}


def stamp(folder: Path) -> Stamp | None:
    return files.stamp(_file(folder).path)


def last_commit(folder: Path) -> int | None:
    """Return the number of an index's last commit, from Tantivy's own files."""
    try:
        return int(json.loads((folder / "meta.json").read_bytes())["opstamp"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
