"""The packages of a monorepo that have a `.postil/` of their own, as one shelf."""

import contextlib
import os
import posixpath
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path

from postil.model.file_paths import FOLDER, package_of
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem
from postil.store import files
from postil.store.cache import CacheFile, Memo
from postil.store.dependencies import DEPENDENCIES
from postil.store.files import Stamp
from postil.store.git import Git
from postil.store.shelf import Folder, Listing

_SPECIMENS = DEPENDENCIES | {
    "fixtures",
    "__fixtures__",
    "testdata",
    "test",
    "tests",
    "__tests__",
    "templates",
}
"""A `.postil/` below one of these is someone else's, a test's input or a pattern to copy."""
_GROUPS = ("packages", "apps", "services", "libs", "crates", "modules", "plugins")
_MANIFESTS = tuple(
    f"/{name}"
    for name in "package.json pyproject.toml go.mod Cargo.toml pom.xml build.gradle build.gradle.kts composer.json".split()
)
_MOST_PROBED = 500
"""Folders that each command tries for a `.postil/` that git does not have yet."""
_MOST_WATCHED = 12
"""Of those, the ones in which a server sees a first `.postil/` appear. Except on Linux, each costs a thread."""


def is_package(path: str) -> bool:
    """Say whether a folder's name allows it to be a package with memories."""
    return bool(path) and all(part and part[0] != "." and part not in _SPECIMENS for part in path.split("/"))


def package_folder(root: Path, package: str) -> Folder | None:
    """Return a package's folder of memories, which may not exist yet. A repository within is its own workspace."""
    inner = (os.path.lexists(f"{root}/{each}/.git") for each in (*files.folders_of(package), package))
    return (
        Folder(Scope.PROJECT, root / package / FOLDER, root)
        if is_package(package) and not any(inner)
        else None
    )


class Packages:
    """Names are paths from the root. Packages are found through git's index and a few probes, never by a walk."""

    scope = Scope.PROJECT

    def __init__(self, root: Path, git: Callable[[], Git | None], cache: Path) -> None:
        self.folder, self._git = root, git
        self.root: Path | None = root
        self.triggers: tuple[str, ...] = ()
        self._file, self._tracked = CacheFile(cache, "packages", 1), Memo[list[list[str]]]()
        self._folders: dict[str, Folder] = {}
        self._likely: list[str] = []

    @property
    def identity(self) -> str:
        return f"packages:{self.folder}"

    def shown(self, name: str) -> str:
        return name

    def find(self) -> dict[str, Folder]:
        """Return the folder of each package that has one."""
        git = self._git()
        self.triggers = (str(git.folder / "index"),) if git else ()
        with_memories, with_manifest = self._in_index(git)
        top = self._below("")
        grouped = [each for group in top if group in _GROUPS or not git for each in self._below(group)]
        self._likely = [*dict.fromkeys((*with_memories, *with_manifest, *(grouped if git else ())))]
        probed = islice(dict.fromkeys((*top, *grouped, *with_manifest)), _MOST_PROBED)
        found = {
            package: self._folders.get(package) or package_folder(self.folder, package)
            for package in sorted({*with_memories, *probed, *self._folders})
            if os.access(f"{self.folder}/{package}/{FOLDER}", os.F_OK)
        }
        self._folders = {package: folder for package, folder in found.items() if folder}
        return self._folders

    def scan(self) -> Listing:
        stamps: dict[str, Stamp] = {}
        problems: list[Problem] = []
        for folder in self.find().values():
            listing = folder.scan()
            stamps |= {folder.shown(name): stamp for name, stamp in listing.stamps.items()}
            problems += listing.problems
        return Listing(stamps, tuple(problems))

    def look_at(self, names: Collection[str]) -> dict[str, Stamp | None] | None:
        """A package that an editor has saved into is known from then on."""
        stamps: dict[str, Stamp | None] = {}
        for name in names:
            if not (place := self._place(name)):
                return None
            self._folders = self._folders | {package_of(name): place[0]}
            if (found := place[0].look_at([place[1]])) is None:
                return None
            stamps[name] = found[place[1]]
        return stamps

    def read(self, name: str) -> list[Memory]:
        return place[0].read(place[1]) if (place := self._place(name)) else []

    def watched(self) -> list[tuple[Path, bool]]:
        git, folders = self._git(), self._folders
        awaited = [each for each in self._likely if each not in folders][:_MOST_WATCHED]
        return [
            *(each for folder in folders.values() for each in folder.watched()),
            *((self.folder / each / FOLDER, True) for each in awaited),
            *([(git.folder, False)] if git else []),
        ]

    def concerns(self, name: str, is_folder: bool) -> bool:
        if not (package := package_of(f"{name}/")):
            return is_folder and any(f"{each}/".startswith(f"{name}/") for each in self._folders)
        below = name[len(package) + len(FOLDER) + 2 :]
        folder = self._folders.get(package) or Folder(self.scope, self.folder / package / FOLDER)
        return is_package(package) and (not below or folder.concerns(below, is_folder))

    def _place(self, name: str) -> tuple[Folder, str] | None:
        package = package_of(name)
        folder = self._folders.get(package) or package_folder(self.folder, package)
        return (folder, name[len(package) + len(FOLDER) + 2 :]) if folder else None

    def _below(self, folder: str) -> list[str]:
        with contextlib.suppress(OSError), os.scandir(self.folder / folder) as entries:
            names = (
                each.name for each in islice(entries, _MOST_PROBED) if each.is_dir(follow_symlinks=False)
            )
            return sorted(posixpath.join(folder, each) for each in names if is_package(each))
        return []

    def _in_index(self, git: Git | None) -> list[list[str]]:
        """Return the folders in which git tracks memories, and those in which it tracks a package's manifest."""
        if not git or not (stamp := files.stamp(git.folder / "index")):
            return [[], []]

        def listed() -> list[list[str]]:
            if found := self._file.read(lambda by_stamp: [[*each] for each in by_stamp[stamp]]):
                return found
            paths = git.names("ls-files", "-z")
            found = [
                _packages(package_of(each) for each in paths if FOLDER in each),
                _packages(posixpath.dirname(each) for each in paths if each.endswith(_MANIFESTS))[
                    :_MOST_PROBED
                ],
            ]
            if paths:  # Else git may have failed, and the next command should ask again.
                self._file.keep({stamp: found})
            return found

        return self._tracked.get(stamp, listed)


def _packages(folders: Iterable[str]) -> list[str]:
    return sorted(filter(is_package, set(folders)), key=lambda each: (each.count("/"), each))
