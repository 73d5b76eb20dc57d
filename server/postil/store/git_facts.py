"""What git knows of the memories: dates, review state and the branch's changes, cached by commit."""

import contextlib
import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from postil.model import limits
from postil.model.errors import Refused
from postil.model.results import Review
from postil.store import files
from postil.store.cache import CacheFile
from postil.store.git import Git, default_refs, pathspec
from postil.store.served import blob_id

_LOG_SECONDS = 10
"""In a vast history, dates that are not found by then stay unknown."""
_Dates = dict[str, tuple[int | None, int | None]]


class Facts(NamedTuple):
    """What git says of the memories at one state of the refs.

    Paths are relative to the repository; times are Unix seconds.
    """

    refs: tuple[int | None, ...] = ()
    places: tuple[str, ...] = ()
    head: str = ""
    base_ref: str = ""
    dates: _Dates = {}  # noqa: RUF012
    """When each file was added, and last changed after that."""
    head_blobs: dict[str, int] = {}  # noqa: RUF012
    base_blobs: dict[str, int] = {}  # noqa: RUF012
    """Only where the default branch differs from HEAD; 0 where it lacks the file."""
    branch_files: tuple[str, ...] = ()
    usable: bool = True
    """False where git is not installed, or refuses the repository."""


def _file(cache: Path) -> CacheFile:
    return CacheFile(cache, "history", 1)


def erase_facts(cache: Path) -> None:
    """Delete every workspace's cached facts, which hold the names of memories' files."""
    for folder in (cache / "workspaces").glob("*"):
        with files.writing(folder):
            _file(folder).path.unlink(missing_ok=True)


class GitFactsCache:
    def __init__(self, git: Git, cache: Path) -> None:
        self.git = git
        self._file = _file(cache)
        self._prefix = f"{git.root}{os.sep}"
        self._links: Mapping[str, str] = {}
        self._lock = threading.Lock()
        self.facts = Facts()
        self._reviews: dict[tuple[str, str], Review] = {}

    def refresh(self, places: Iterable[str], links: Mapping[str, str] | None = None) -> bool:
        """Catch up with the refs, for the files at or below `places`. Runs git only if they moved.

        `links` gives the real path of each folder of memories that is a symlink, as git knows only that.
        """
        with self._lock:
            self._links = links or {}
            return self._refresh(tuple(sorted(places)))

    def _refresh(self, places: tuple[str, ...]) -> bool:
        facts = self.facts if self.facts.refs else self._file.read(lambda row: Facts(*row)) or self.facts
        refs = self._refs(facts.base_ref)
        if (facts.refs, facts.places) != (refs, places):
            facts = self._gather(places, facts)
            if facts.head:
                self._file.keep(tuple(facts))
        changed = facts is not self.facts
        if changed:
            self.facts, self._reviews = facts, {}
        return changed

    def path_of(self, file: str) -> str | None:
        """An absolute path as git names it, if it is in this working tree."""
        for link, real in self._links.items():
            file = real + file[len(link) :] if file.startswith(link) else file
        return file[len(self._prefix) :].replace(os.sep, "/") if file.startswith(self._prefix) else None

    def review(self, path: str, revision: str) -> Review | None:
        facts, reviews = self.facts, self._reviews
        if not facts.usable:
            return None
        if (path, revision) not in reviews:
            head = facts.head_blobs.get(path, 0)
            base = facts.base_blobs.get(path, head)
            mine = self._blobs(path, facts.head) if head or base else set()
            merged, proposed = base in mine, head in mine
            reviews[path, revision] = (
                Review.MERGED if merged else Review.PROPOSED if proposed else Review.UNCOMMITTED
            )
        return reviews[path, revision]

    def _blobs(self, path: str, head: str) -> set[int]:
        """Return the ids that git may give the file: as it is, or with its line ends converted."""
        file = self.git.root / path
        try:
            data = (
                os.fsencode(os.readlink(file))
                if file.is_symlink()
                else files.read_bytes(file, limits.MEMORY_BYTES)
            )
        except OSError:
            return set()
        return {_short(blob_id(form, head)) for form in {data, data.replace(b"\r\n", b"\n")}}

    def _refs(self, base_ref: str) -> tuple[int | None, ...]:
        """Stamps of the files whose change could change the facts."""
        try:
            remotes = os.listdir(self.git.common_folder / "refs/remotes")
        except OSError:
            remotes = []
        return self.git.stamps(base_ref or "HEAD", *default_refs(remotes))

    def _gather(self, places: tuple[str, ...], old: Facts) -> Facts:
        git = self.git
        base_ref = git.default_branch() or ""
        refs = self._refs(base_ref)
        head = git.commit("HEAD")
        if head is None:
            return Facts(
                refs, places, base_ref=base_ref, usable=git.ask("rev-parse", "--git-dir") is not None
            )
        base = git.commit(base_ref) if base_ref else None
        head_blobs = self._tree(head, places)
        base_tree = head_blobs if base == head else self._tree(base, places) if base else {}
        base_blobs = {
            path: base_tree.get(path, 0)
            for path in head_blobs.keys() | base_tree.keys()
            if base_tree.get(path) != head_blobs.get(path)
        }
        branch_files = git.branch_files(base) if base and base != head else []
        shallow = git.common_folder / "shallow"
        goes_on = (
            old.places == places
            and old.head
            and not shallow.exists()
            and None not in (d[0] for d in old.dates.values())
        )
        if goes_on and git.ask("merge-base", "--is-ancestor", old.head, head) is not None:
            dates = self._dates(f"{old.head}..{head}", places, head_blobs, old.dates)
        else:
            dates = self._dates(head, places, head_blobs, {})
        return Facts(refs, places, head, base_ref, dates, head_blobs, base_blobs, tuple(branch_files))

    def _tree(self, commit: str, places: tuple[str, ...]) -> dict[str, int]:
        rows = (
            row.split("\t", 1) for row in self.git.names("ls-tree", "-rz", commit, "--", *pathspec(places))
        )
        return {path: _short(about.rpartition(" ")[2]) for about, path in rows}

    def _dates(self, commits: str, places: tuple[str, ...], paths: Iterable[str], earlier: _Dates) -> _Dates:
        """Walk back through the log, following renames, until every file's first commit is found."""
        edges, sought = self.git.shallow_edges(), {path: path for path in paths}
        added: dict[str, int | None] = {}
        changed: dict[str, int | None] = {}
        options = ("-z", "--name-status", "-M100%", "--root", "--format=@%H %at")
        log = self.git.stream("log", *options, commits, "--", *pathspec(places), timeout=_LOG_SECONDS)
        with contextlib.closing(log), contextlib.suppress(Refused):
            moment = None
            for status in map(str.strip, log if sought else ()):
                if status.startswith("@"):
                    commit, _, seconds = status[1:].partition(" ")
                    # A shallow clone's edge seems to add every file.
                    moment = int(seconds) if seconds.isdigit() and commit not in edges else None
                    continue
                name = next(log, "")
                if status.startswith("R"):
                    if path := sought.pop(next(log, ""), None):
                        sought[name] = path
                elif status == "A" and name in sought:
                    added[sought.pop(name)] = moment
                    if not sought:
                        break
                elif name in sought:
                    changed.setdefault(sought[name], moment)
        dates: _Dates = {path: (moment, changed.get(path)) for path, moment in added.items()}
        for name, path in sought.items():
            first, last = earlier.get(name, (None, None))
            dates[path] = first, changed.get(path) or last
        return dates


def _short(object_id: str) -> int:
    return int(object_id[:15], 16) or 1
