"""Forgotten memories and replaced texts, kept in the home folder until they are restored or purged."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from postil.model.errors import Refused
from postil.model.file_paths import package_of
from postil.model.memory import Memory, Scope
from postil.store import files, own_versions, teams, writes
from postil.store.home import digest
from postil.store.scopes import Scopes
from postil.store.shelf import Folder
from postil.store.team_copy import Reviewed

_REPLACED_KEPT = 100
"""Earlier texts of one file. An entry may be set thousands of times."""


class Discarded(NamedTuple):
    item: Path
    """A folder with the file's bytes in `memory.md`, and `about.json`."""
    name: str
    memory: Memory
    about: dict[str, Any]

    @property
    def replaced(self) -> bool:
        """Whether it is an earlier text of a memory that was not forgotten."""
        return bool(self.about.get("replaced"))

    def is_copy_of(self, other: Memory) -> bool:
        """Say whether this is that memory at another time, or in the scope that it was promoted from."""
        own = self.memory
        if other.ref in (own.ref, self.about.get("became")):
            return True
        same_birth = own.created is not None and (own.created, own.title) == (other.created, other.title)
        return own.id == other.id and (same_birth or own.text == other.text)


class Trash:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._folder = scopes.home.data / "trash"

    def put(
        self,
        memory: Memory,
        *,
        revision: str | None = None,
        keep: bool = True,
        became: Memory | None = None,
        **about: Any,
    ) -> None:
        """Take a memory's file away. The copy is whole before the original goes.

        `became` is the same memory in its new place: purging either one erases this copy. `about` is as in `keep`.
        """
        folder, name = self._scopes.locate(memory)
        with self._scopes.home.locked(folder.folder), files.writing(memory.file):
            data = writes.read(folder, name, revision)
            if keep:
                link = os.readlink(memory.file) if os.path.islink(memory.file) else None
                access = files.access_of(memory.file)
                about |= {"became": became and became.ref, "package": memory.package or None}
                self.keep(memory.scope, name, data, access=access, link=link, **about)
            os.unlink(memory.file)

    def keep(self, scope: Scope, name: str, data: bytes, *, suffix: str = "", **about: Any) -> None:
        """Put a text in the trash, and touch no memory's file. `about` comes back in `Discarded.about`.

        A draft or a twin has its `team` there, and its `record`, which says where this text began.
        """
        about = {key: value for key, value in about.items() if value is not None}
        about |= {"scope": scope, "place": self._scopes.place(scope), "name": name}
        with files.writing(self._folder):
            item = files.private_folder(self._folder / f"{time.time_ns()}-{os.urandom(3).hex()}{suffix}")
        files.create(item / "memory.md", data)
        files.create(item / "about.json", json.dumps(about).encode())

    def keep_replaced(self, folder: Folder, name: str, data: bytes) -> None:
        """Keep the text that a write is about to replace."""
        suffix = f"-{digest(folder.file(name))}"
        self.keep(
            folder.scope,
            name,
            data,
            suffix=suffix,
            replaced=True,
            package=package_of(folder.shown(name)) or None,
        )
        for oldest in sorted(self._folder.glob(f"*{suffix}"))[:-_REPLACED_KEPT]:
            shutil.rmtree(oldest, ignore_errors=True)

    def items(self, *, replaced: bool = False) -> list[Discarded]:
        """Return what was forgotten in this workspace's scopes, newest first; with `replaced`, earlier texts too."""
        folders = {folder.scope: folder for folder in self._scopes.folders()}
        places = {"", self._scopes.place(Scope.PROJECT), self._scopes.path_place}
        found = []
        for item in sorted(self._folder.glob("*"), reverse=True):
            try:
                about = json.loads((item / "about.json").read_bytes())
                if about["place"] in places and (replaced or not about.get("replaced")):
                    folder = self._scopes.of_package(about.get("package")) or folders[about["scope"]]
                    memory = folder.parse(about["name"], (item / "memory.md").read_bytes())
                    found.append(Discarded(item, about["name"], memory, about))
            except (OSError, ValueError, KeyError):
                continue
        return found

    def restore(self, discarded: Discarded) -> Memory:
        """Put the file back as it was: under its old name, or beside a newer file of that name.

        A replaced text changes places with the memory's present one.
        """
        if discarded.memory.scope is Scope.TEAM:
            return self._restore_draft(discarded)
        home, folder, name = self._scopes.home, self._scopes.writable(discarded.memory.scope), discarded.name
        folder = self._scopes.of_package(discarded.memory.package) or folder
        with files.writing(discarded.item):
            data = (discarded.item / "memory.md").read_bytes()
        memory = discarded.memory
        present = writes.read(folder, name) if os.path.exists(memory.file) else None
        if present is not None and discarded.replaced and folder.parse(name, present).id == memory.id:
            swap = writes.Rewrite(folder, name, lambda _: data, keep=self.keep_replaced)
            memory = writes.rewrite_all(home, [swap])[0]
        elif present is None and self._linked_again(folder, discarded):
            memory = folder.parse(name, writes.read(folder, name))
        elif present != data:  # Git may have brought the same file back already.
            access = discarded.about.get("access")
            memory = writes.place(home, folder, name, data, access=access and files.Access(*access))
        if discarded.replaced or "record" in discarded.about:
            self._restore_record(discarded, memory)
        self.destroy(discarded)
        return memory

    def _restore_record(self, discarded: Discarded, memory: Memory) -> None:
        """Give a draft or a twin the record that its text had. A later one may claim changes that the text lacks."""
        scopes, about = self._scopes, discarded.about
        self.drop_version_records([memory])
        team = teams.added(scopes.home, scopes.user_config).get(about.get("team", "").lower())
        if team and "record" in about:
            record = own_versions.record_of(about["record"])._replace(file=memory.file)
            with scopes.home.locked(team.store):
                own_versions.put(team.store, own_versions.key_of(memory, scopes.place(memory.scope)), record)

    def _restore_draft(self, discarded: Discarded) -> Memory:
        """Make a text your draft again, from the revision that it began at. A present draft takes its place here."""
        if not self._scopes.drafts:
            raise teams.for_people_only()
        team, name = discarded.about.get("team"), discarded.name
        folders = (each for each in self._scopes.folders() if isinstance(each, Reviewed))
        if (folder := next((each for each in folders if team in (each.team, None)), None)) is None:
            raise Refused(
                f"That is a draft for the team {team}, which does not serve here. Restore it where it does."
            )
        with self._scopes.home.locked(folder.store), self._scopes.home.locked(folder.folder):
            with files.writing(discarded.item):
                data = (discarded.item / "memory.md").read_bytes()
                if present := folder.draft(name):
                    record = own_versions.read(folder.store).get(folder.file(name))
                    about: dict[str, Any] = {
                        "team": folder.team,
                        "base": folder.base(name),
                        "record": record and record._asdict(),
                    }
                    self.keep(Scope.TEAM, name, present, **about)
                folder.put(name, data, discarded.about.get("base", ""))
            own_versions.put(folder.store, folder.file(name), None)
        self._restore_record(discarded, memory := folder.read(name)[0])
        self.destroy(discarded)
        return memory

    def _linked_again(self, folder: Folder, discarded: Discarded) -> bool:
        """Bring back a memory that was a symlink, if the file that it led to is still there."""
        file, link = Path(discarded.memory.file), discarded.about.get("link")
        target = os.path.normpath(file.parent / link) if link else ""
        if link and os.path.isfile(target) and folder.reaches(target) and folder.reaches(file.parent):
            with self._scopes.home.locked(folder.folder), contextlib.suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                os.symlink(link, file)
                return True
        return False

    def drop_version_records(self, memories: Iterable[Memory]) -> None:
        """Forget where these drafts or twins of a team's memories began, and what was proposed of them."""
        scopes = self._scopes
        keys = {own_versions.key_of(each, scopes.place(each.scope)) for each in memories}
        for team in teams.added(scopes.home, scopes.user_config).values():
            for key in keys & own_versions.read(team.store).keys():
                with scopes.home.locked(team.store):
                    own_versions.put(team.store, key, None)

    def destroy(self, discarded: Discarded) -> None:
        with files.writing(discarded.item):
            shutil.rmtree(discarded.item)
