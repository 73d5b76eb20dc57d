"""A shelf is a set of memory files with one index: a scope's folder, or a workspace's sources."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Protocol

from postil.model import limits
from postil.model.file_paths import is_markdown, package_of
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem, Severity
from postil.store import files, walk_ahead
from postil.store.files import Stamp
from postil.store.walk import Walk, is_memory


class Listing(NamedTuple):
    stamps: dict[str, Stamp]
    """By name: the path below the shelf's folder, with `/`."""
    problems: tuple[Problem, ...] = ()


class Shelf(Protocol):
    scope: Scope
    folder: Path
    root: Path | None
    """The workspace or clone that holds the shelf, and that no symlink may leave. None if personal."""
    triggers: tuple[str, ...]
    """Absolute paths of files, also outside `folder`, whose change calls for a scan."""

    @property
    def identity(self) -> str:
        """Names its index. It differs whenever the same files would be read differently."""

    def scan(self) -> Listing:
        """Every file that holds memories. Never fails."""

    def look_at(self, names: Collection[str]) -> dict[str, Stamp | None] | None:
        """A few files' stamps (None for one that is gone), or None if only `scan` can tell."""

    def read(self, name: str) -> list[Memory]:
        """The memories in one file. Raises OSError if it cannot be read."""

    def watched(self) -> list[tuple[Path, bool]]:
        """The folders in which a change may alter `scan`, each with whether its subfolders count."""

    def concerns(self, name: str, is_folder: bool) -> bool:
        """Whether a change at this name may alter `scan`. Looks at the name alone."""

    def shown(self, name: str) -> str:
        """A name as `Memory.path` has it."""


class Folder:
    """A scope's folder: every Markdown file below it, except `README.md`, `templates/` and dot-folders."""

    def __init__(self, scope: Scope, folder: Path, root: Path | None = None) -> None:
        self.scope, self.folder, self.root = scope, folder, root
        self.triggers: tuple[str, ...] = ()
        self._links: list[str] = []
        self._prefix = f"{folder}{os.sep}"
        self._shown = f"{folder.relative_to(root).as_posix()}/" if root and scope is Scope.PROJECT else None

    @property
    def identity(self) -> str:
        return f"{self.scope}:{self.folder}"

    def file(self, name: str) -> str:
        return self._prefix + name.replace("/", os.sep)

    def name_of(self, file: str | Path) -> str | None:
        file = str(file)
        return file[len(self._prefix) :].replace(os.sep, "/") if file.startswith(self._prefix) else None

    def shown(self, name: str) -> str:
        return (self._shown + name).rstrip("/") if self._shown else self.file(name)

    def concerns(self, name: str, is_folder: bool) -> bool:
        parts = name.split("/")
        if any(part.startswith(".") for part in parts) or parts[0] == "templates":
            return False
        return is_folder or is_memory(parts[-1])

    def watched(self) -> list[tuple[Path, bool]]:
        own = [(self.folder / name, True) for name in ("", *self._links) if self.reaches(self.folder / name)]
        return [*own, *((Path(target), False) for target in self.triggers)]

    def reaches(self, path: str | Path) -> bool:
        """Whether a path, with its symlinks followed, is one that this folder may read and write."""
        real = files.inside(self.root, path) if self.root else None
        return self.root is None or (real is not None and ".git" not in real.relative_to(self.root).parts)

    def look_at(self, names: Collection[str]) -> dict[str, Stamp | None] | None:
        stamps: dict[str, Stamp | None] = {}
        for name in names:
            file = self.file(name)
            plain = os.path.realpath(file) == file and (os.path.isfile(file) or not os.path.exists(file))
            if not plain or name in self._links or not self.concerns(name, False):
                return None
            stamps[name] = files.stamp(file)
        return stamps

    def read(self, name: str) -> list[Memory]:
        return [self.parse(name, files.read_bytes(self.file(name), limits.MEMORY_BYTES))]

    def parse(self, name: str, content: bytes | str) -> Memory:
        from postil.markdown.parse import parse

        return parse(content, name, scope=self.scope, path=self.shown(name), file=self.file(name))

    def scan(self) -> Listing:
        stamps: dict[str, Stamp] = {}
        skipped = [("", "symlink", "it is a link that leads out of the workspace; replace it with a folder")]
        if self.reaches(self.folder):
            if (walked := walk_ahead.stamps(str(self.folder))) is not None:
                stamps, skipped, self._links = walked, [], []
            else:
                walk = Walk(str(self.folder), self._may_follow)
                stamps, skipped, self._links = walk.stamps, walk.skipped, walk.links
            # Only the folder that holds a link's target sees that go and come back.
            links = (self.folder / name for name in ("", *self._links))
            self.triggers = tuple(os.path.realpath(each) for each in links if os.path.islink(each))
        if len(stamps) > limits.MEMORIES:
            skipped.append(("", "limit", f"memories past the limit of {limits.MEMORIES:,}; move some out"))
            stamps = {name: stamps[name] for name in sorted(stamps)[: limits.MEMORIES]}
        problems = (
            Problem(self.shown(name), 1, Severity.ERROR, code, f"Not read: {cause}.")
            for name, code, cause in sorted(skipped)
        )
        return Listing(stamps, tuple(problems))

    def _may_follow(self, link: str) -> bool:
        """A link must not make a memory of `.env`, nor of all the workspace."""
        real = Path(os.path.realpath(link))
        is_folder = real.is_dir() or not (real.exists() or is_markdown(link))
        fits = real not in self.folder.parents if is_folder else is_markdown(real.name)
        return fits and self.reaches(link)


def read_all(shelf: Shelf) -> tuple[list[Memory], list[Problem]]:
    """Every memory on a shelf with no index, and what could not be read."""
    listing = shelf.scan()
    memories, problems = list[Memory](), list(listing.problems)
    for name in sorted(listing.stamps):
        try:
            memories += shelf.read(name)
        except OSError as error:
            problems.append(unreadable(shelf, name, error))
    return memories, problems


def unreadable(shelf: Shelf, name: str, error: OSError) -> Problem:
    too_large = "limit" in str(error.strerror)
    remedy = "Split it into smaller files" if too_large else "Check the file and its permissions"
    severity = Severity.ERROR if isinstance(shelf, Folder) or package_of(name) else Severity.WARNING
    message = f"Not read: {error.strerror}. {remedy}."
    return Problem(shelf.shown(name), 1, severity, "limit" if too_large else "unreadable", message)
