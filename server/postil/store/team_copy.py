"""What a team serves, and the drafts that lie over it.

One file, replaced whole, lists the reviewed text by git's ids. The clone's working files are there to be opened
in editors: one that differs from the list is a draft, which only a person is shown.
"""

import contextlib
import errno
import json
import os
import posixpath
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from postil.model import limits
from postil.model.errors import Refused
from postil.model.escape import shell_word
from postil.model.file_paths import is_markdown
from postil.model.memory import Memory, Scope, Status, TeamChange
from postil.model.problem import Problem, Severity
from postil.store import files
from postil.store.files import Stamp
from postil.store.git import Git
from postil.store.served import Served, blob_id, contents, followed, tree_of
from postil.store.shelf import Folder, Listing

ASIDE = ".reviewed"
"""The folder, beside the memories, where an agent finds the reviewed text of a file that holds a draft."""
_LINK = "120000"


class Reviewed(Folder):
    """A team's memories as its default branch has them. With `drafts`, an edited file stands in for its own."""

    def __init__(self, team: str, store: Path, below: str, *, drafts: bool) -> None:
        super().__init__(Scope.TEAM, store / "clone" / below / ".postil", store / "clone")
        self.team, self.store, self.drafts = team, store, drafts
        self.clone, self.served_file = store / "clone", store / "served.json"
        self._top = posixpath.normpath(posixpath.join(below, ".postil"))

    @property
    def identity(self) -> str:
        return f"{super().identity}:{'drafts' if self.drafts else 'reviewed'}"

    @property
    def triggers(self) -> tuple[str, ...]:
        """A sync may change the list and no working file, where that holds a draft."""
        return (str(self.served_file), *self._link_targets)

    @triggers.setter
    def triggers(self, link_targets: tuple[str, ...]) -> None:
        self._link_targets = link_targets

    def served(self) -> Served:
        """Return what is served now. A copy with no list, as the first release left it, gets one. Raises OSError."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            return _read(self.served_file, files.stamp(self.served_file))
        try:
            served = _listed(self.team, self.store, posixpath.dirname(self._top), self._synced_commit())
        except (Refused, ValueError, LookupError):
            cause = f"the team's copy is damaged; `postil team sync {shell_word(self.team)}` mends it"
            raise OSError(errno.EIO, cause) from None
        with contextlib.suppress(Refused):
            files.create(self.served_file, json.dumps(served._asdict()).encode())
        return served

    def _synced_commit(self) -> str:
        return str(json.loads((self.store / "copy.json").read_bytes())["commit"])

    def listed_at(self, commit: str) -> Served:
        """List a commit's memories from git alone, following links as a walk over its files would."""
        git = Git(self.clone)
        tree = tree_of(git, commit)
        blobs = {path: blob for _, blob, path in tree}
        linked = {path: blob for mode, blob, path in tree if mode == _LINK}
        targets = contents(git, linked.values()) if linked else {}
        links = {path: os.fsdecode(targets[blob]) for path, blob in linked.items()}
        served, top = Served(commit, blobs, {}, [], {}), followed(self._top, links)
        pending = [("", top)] if top else []
        for prefix, folder in pending:
            for path in (each for each in blobs if each.startswith(f"{folder}/")):
                name, real = prefix + path[len(folder) + 1 :], followed(path, links) if links else path
                if real and real not in blobs and any(each.startswith(f"{real}/") for each in blobs):
                    seen = any(f"{a}/".startswith(f"{real}/") or real.startswith(f"{a}/") for _, a in pending)
                    pending += [] if seen else [(f"{name}/", real)]
                elif not self.concerns(name, False):
                    continue
                elif real and real in blobs and (real == path or is_markdown(real)):
                    served.memories[name] = real
                else:
                    served.strays.append(name)
        return served

    def path(self, name: str, served: Served) -> str:
        """Return where the repository keeps the memory of this name."""
        return served.memories.get(name) or f"{self._top}/{name}"

    def scan(self) -> Listing:
        try:
            served = self.served()
        except OSError as error:
            return Listing({}, (self._problem("", "team", str(error.strerror)),))
        on_disk = super().scan().stamps
        names = served.memories.keys() | on_disk.keys() if self.drafts else served.memories.keys()
        cause = "this link leads out of the memories; copy the file in"
        problems = [self._problem(name, "symlink", cause) for name in sorted(served.strays)]
        if len(names) > limits.MEMORIES:
            problems.append(self._problem("", "limit", f"memories past the limit of {limits.MEMORIES:,}"))
            names = set(sorted(names)[: limits.MEMORIES])
        return Listing(
            {name: self._stamp(name, on_disk.get(name), served) for name in names}, tuple(problems)
        )

    def look_at(self, names: Collection[str]) -> dict[str, Stamp | None] | None:
        with contextlib.suppress(OSError):
            served, on_disk = self.served(), super().look_at(names)
            if on_disk is not None and all(name in served.memories for name in names):
                return {name: self._stamp(name, stamp, served) for name, stamp in on_disk.items()}
        return None

    def _stamp(self, name: str, on_disk: Stamp | None, served: Served) -> Stamp:
        path = self.path(name, served)
        ids = (served.blobs.get(path), served.bases.get(path))
        return hash((on_disk or 0, *(int(each or "0", 16) for each in ids)))

    def _problem(self, name: str, code: str, cause: str) -> Problem:
        return Problem(self.shown(name), 1, Severity.ERROR, code, f"Not read: {cause}.")

    def read(self, name: str) -> list[Memory]:
        # The file comes first: a sync changes the list before the files.
        data, served = self._working(name), self.served()
        blob = served.memories.get(name) and served.blobs[served.memories[name]]
        if data is not None and blob == blob_id(data, served.commit):
            return [super().parse(name, data)]
        if data and self.drafts and self._is_draft(name, data, served):
            return [self.parse(name, data)]
        if (reviewed := self.reviewed(name, served)) is None:
            return []
        memory = self.parse(name, reviewed)
        if self.drafts or not self._is_draft(name, data, served):
            return [memory]
        aside = Path(self.file(f"{ASIDE}/{name}"))
        with contextlib.suppress(OSError, Refused):
            if self.reaches(aside.parent):
                aside.parent.mkdir(parents=True, exist_ok=True)
                files.replace(aside, reviewed, durable=False)
        return [replace(memory, path=str(aside), file=str(aside))]

    def _working(self, name: str) -> bytes | None:
        try:
            data = files.read_bytes(self.file(name), limits.MEMORY_BYTES)
        except OSError as error:
            if self.drafts and error.errno in (errno.EFBIG, errno.EACCES):
                raise
            return None
        return data

    def _is_draft(self, name: str, data: bytes | None, served: Served) -> bool:
        """An empty file is no draft: a loss of power may leave one."""
        path, file = self.path(name, served), self.file(name)
        if not data or blob_id(data, served.commit) in (served.blobs.get(path), served.bases.get(path)):
            return False
        real = files.relative(self.clone, file, resolve=True)
        return real == path or (name in served.memories and real == f"{self._top}/{name}")

    def parse(self, name: str, content: bytes | str) -> Memory:
        """Mark as a draft the bytes that are not the team's, and say what the team has done since they began."""
        memory = super().parse(name, content)
        with contextlib.suppress(OSError):
            if self.drafts and isinstance(content, bytes):
                path = self.path(name, served := self.served())
                if blob_id(content, served.commit) != served.blobs.get(path):
                    memory = replace(memory, draft=True)
                    if path in served.bases:
                        memory = replace(memory, team_change=self._change(name))
        return memory

    def _change(self, name: str) -> TeamChange:
        if (theirs := self.reviewed_memory(name)) is None:
            return TeamChange.DELETED
        return TeamChange.RETIRED if theirs.status is Status.OBSOLETE else TeamChange.CHANGED

    def reviewed_memory(self, name: str) -> Memory | None:
        """Return the team's memory of this name, whatever draft lies over it. Raises OSError."""
        data = self.reviewed(name, self.served())
        return None if data is None else super().parse(name, data)

    def draft(self, name: str) -> bytes | None:
        """Return the draft of this name, if there is one."""
        data = self._working(name)
        return data if self._is_draft(name, data, self.served()) else None

    def base(self, name: str) -> str:
        """Return git's id of the text that a working file began from, or "" if there was none."""
        path = self.path(name, served := self.served())
        return served.bases.get(path, served.blobs.get(path, ""))

    def catch_up(self, name: str) -> None:
        """Give the reviewed text to a working file that a stopped sync left behind. Hold the folder's lock."""
        served = self.served()
        is_current = self.path(name, served) not in served.bases and self._working(name)
        if not is_current and not self.draft(name):
            self.put(name, self.reviewed(name, served))

    def draft_names(self) -> list[str]:
        """Return the names of all drafts. It reads every file."""
        found = []
        for name in sorted(super().scan().stamps):
            try:
                found += [name] if self.draft(name) else []
            except OSError:
                found.append(name)
        return found

    def reviewed(self, name: str, served: Served) -> bytes | None:
        """Return the team's text of this name from git, or None if it has none. Raises OSError."""
        if name not in served.memories:
            return None
        blob = served.blobs[served.memories[name]]
        # After a sync that was stopped, many files are behind, and one call to git reads them all.
        is_behind = served.memories[name] in served.bases
        try:
            together = _texts_of_edited_files(self, files.stamp(self.served_file)) if is_behind else {}
            data = together[blob] if blob in together else contents(Git(self.clone), [blob])[blob]
        except (Refused, KeyError):
            raise OSError(
                errno.EIO, f"git lacks its text; run `postil team sync {shell_word(self.team)}`"
            ) from None
        if len(data) > limits.MEMORY_BYTES:
            raise OSError(errno.EFBIG, f"it is over the limit of {limits.MEMORY_BYTES >> 20} MB")
        return data

    def put(self, name: str, data: bytes | None, base: str | None = None) -> None:
        """Write or remove a working file, and note the id that it began from if that is not the reviewed one.

        Call it with the folder's lock held.
        """
        served, file = self.served(), Path(os.path.realpath(self.file(name)))
        path = self.path(name, served)
        if not self.reaches(file):
            raise Refused(f"{self.file(name)} is a link that leads out of the team's copy. Remove it.")
        bases = {each: blob for each, blob in served.bases.items() if each != path}
        is_behind = base is not None and base != served.blobs.get(path, "")
        # Stopped in between, the file counts as older than it is, which undoes nobody's change.
        if is_behind:
            served._replace(bases=bases | {path: str(base)}).write(self.served_file)
        with files.writing(file):
            if data is None:
                file.unlink(missing_ok=True)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                files.replace(file, data)
        if not is_behind and bases != served.bases:
            served._replace(bases=bases).write(self.served_file)


def shows_drafts(shelf: object) -> bool:
    return isinstance(shelf, Reviewed) and shelf.drafts


@lru_cache(maxsize=16)
def _read(file: Path, stamp: Stamp | None) -> Served:
    return Served(**json.loads(files.read_bytes(file, 1 << 30)))


@lru_cache(maxsize=4)
def _listed(team: str, store: Path, below: str, commit: str) -> Served:
    return Reviewed(team, store, below, drafts=False).listed_at(commit)


@lru_cache(maxsize=2)
def _texts_of_edited_files(folder: Reviewed, stamp: Stamp | None) -> dict[str, bytes]:
    served = folder.served()
    paths = served.bases.keys() & served.memories.values()
    return contents(Git(folder.clone), (served.blobs[each] for each in paths))
