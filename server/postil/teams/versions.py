"""Your drafts of the teams' memories, and your twins of them: listing, retiring, merging and discarding."""

import contextlib
import os
from collections.abc import Iterator

from postil.authoring.author import Author
from postil.authoring.forget import Forgetter
from postil.library.library import Library
from postil.library.team_versions import warnings
from postil.library.view import View
from postil.model.errors import Refused
from postil.model.escape import command
from postil.model.memory import Memory, Scope, Status
from postil.model.results import Hit
from postil.model.teams import Outcome, propose_command, quoted_title
from postil.search.schema import Facet
from postil.store import files, own_versions, teams, writes
from postil.store.own_versions import Record
from postil.store.team_copy import Reviewed
from postil.store.teams import Team
from postil.store.trash import Trash
from postil.teams.clone import Clone
from postil.teams.merging import text_of
from postil.teams.own_version import OwnVersion


class OwnVersions:
    """A version is yours to change: a draft of a team's memory, or a twin with its id in another scope."""

    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes

    def drafts(self) -> list[Hit]:
        """Return your drafts in the teams that serve here. An agent has none."""
        library = self._library
        return library.ask(
            lambda view: [library.hit(view, m) for m in view.select(Facet.SCOPE, [Scope.TEAM]) if m.draft]
        )

    @staticmethod
    def warnings(hit: Hit) -> list[str]:
        """Return what to say where a memory is used: that it is unreviewed, outrun by the team's, or old."""
        return list(warnings(hit))

    def is_proposed(self, memory: Memory) -> bool:
        """Say whether a version is on a branch as it stands."""
        sent = [record.rounds[-1].sent for record in self._records(memory).values() if record.rounds]
        return bool(sent) and text_of(files.saved_text(memory.file).encode(errors="replace")) in sent

    def follow(self, old: Memory, new: Memory) -> None:
        """Let a twin's open branch go with it to another scope."""
        root = None if new.scope.spans_projects else str(self._scopes.root)
        for team in self._records(old):
            with self._scopes.home.locked(team.store):
                record = self._records(old).get(team)
                own_versions.put(
                    team.store, self._key(new), record and record._replace(file=new.file, root=root)
                )
                own_versions.put(team.store, self._key(old), None)

    def team_of(self, memory: Memory) -> Team | None:
        """Return the team whose memory this is, or is a twin of."""

        def namesakes(view: View) -> list[Memory]:
            return [each for each in view.select(Facet.ID, [memory.id]) if each.scope is Scope.TEAM]

        theirs = [memory] if memory.scope is Scope.TEAM else self._library.ask(namesakes)
        holding = [t for t in self._teams() if any(m.file.startswith(f"{t.clone}{os.sep}") for m in theirs)]
        found = [*self._records(memory)] or holding
        return found[0] if len(found) == 1 else None

    @contextlib.contextmanager
    def opened(self, memory: Memory, team: Team, data: bytes | None = None) -> Iterator[OwnVersion]:
        """Hold the team's lock, and give a memory as a version of the team's. `data` is its file as it was read."""
        with self._scopes.home.locked(team.store):
            clone = Clone(team, self._scopes.home, self._library.clock())
            clone.require_copy()
            clone.repair()
            place = (clone.folder(), clone.folder().name_of(memory.file) or "")
            folder, name = place if memory.scope is Scope.TEAM else self._scopes.locate(memory)
            if memory.scope is Scope.TEAM and not clone.folder().draft(name):
                raise Refused(_no_version(memory))
            data = writes.read(folder, name) if data is None else data
            yield OwnVersion(self._scopes, clone, folder.parse(name, data), data)

    def discard(self, reference: str) -> Outcome:
        """Move your draft, or your twin, to the trash. The team's text stands in its place."""
        memory, team = self._own(reference)
        with self.opened(memory, team) as version:
            branch = version.branch
            version.discard()
        self._library.saved([memory.file])
        undo = command("postil", "restore", memory.ref)
        left = (
            f" The branch {branch.name} stays: close its pull request, if you opened one." if branch else ""
        )
        what = f"your {version.noun} of {quoted_title(memory)}"
        return Outcome(
            memory.id, memory.title, memory.path, f"Moved {what} to the trash.{left} To undo: {undo}"
        )

    def merge(self, reference: str) -> Outcome:
        """Bring the team's changes into your version. Where both changed a line, it then holds both, marked."""
        memory, team = self._own(reference)
        with self.opened(memory, team) as version:
            line = version.bring_in()
        self._library.saved([memory.file])
        message = (
            f"Both of you changed the lines at {memory.path}:{line}. Keep what is right there, remove the "
            f"markers, then run `{propose_command(memory)}`."
            if line
            else f"Your version of {quoted_title(memory)} now has the team's changes."
        )
        return Outcome(memory.id, memory.title, memory.path, message, line)

    def forget(self, memory: Memory, *, purge: bool, revision: str | None) -> Memory:
        """Draft a team memory's retirement; with `purge`, erase your drafts of it instead."""
        if not purge:
            return Author(self._library).update(memory, {"status": Status.OBSOLETE}, None, revision)
        self._scopes.locate(memory)
        if memory.draft:
            self.discard(memory.file)
        if not any(each.is_copy_of(memory) for each in Trash(self._scopes).items(replaced=True)):
            raise Refused(
                f"Nothing was purged: {memory.ref} is the team's, and changes by pull request. "
                f"`{command('postil', 'forget', memory.ref)}` drafts its retirement."
            )
        Forgetter(self._library).erase(memory)
        return memory

    def take_back_retirement(self, reference: str) -> Memory | None:
        """Undo `forget` on a team's memory. Return None if the reference means no retirement of yours."""
        named = [each for each in self._library.ask(lambda view: view.linked(reference)) if each.draft]
        if len(named) != 1 or named[0].status is not Status.OBSOLETE:
            return None
        folder, name = self._scopes.locate(named[0])
        with files.writing(named[0].file):
            data = folder.reviewed(name, folder.served()) if isinstance(folder, Reviewed) else None
        if data is None or (status := folder.parse(name, data).status) is Status.OBSOLETE:
            return None
        stated = None if status is Status.ACTIVE and b"\nstatus:" not in data else status
        undone = Author(self._library).update(named[0], {"status": stated})
        return self._library.find(undone.file)

    def _own(self, reference: str) -> tuple[Memory, Team]:
        if not self._scopes.drafts:
            raise teams.for_people_only()
        memory = self._library.find(reference)
        is_own = memory.draft or self._library.ask(lambda view: self._library.hit(view, memory).twin)
        if not is_own and memory.scope is not Scope.TEAM:
            is_own = bool(self._records(memory))
        if not is_own or not (team := self.team_of(memory)):
            raise Refused(_no_version(memory))
        return memory, team

    def _key(self, memory: Memory) -> str:
        return own_versions.key_of(memory, self._scopes.place(memory.scope))

    def _records(self, memory: Memory) -> dict[Team, Record]:
        """Return what each team's copy has on record of a memory as your version."""
        found = ((team, own_versions.read(team.store).get(self._key(memory))) for team in self._teams())
        return {team: record for team, record in found if record}

    def _teams(self) -> list[Team]:
        return list(teams.added(self._scopes.home, self._scopes.user_config).values())


def _no_version(memory: Memory) -> str:
    if memory.scope is Scope.TEAM:
        return f"You have no draft of {memory.ref}. `{command('postil', 'edit', memory.ref)}` starts one."
    drop = command("postil", "forget", memory.ref)
    return f"{memory.ref} is no version of a team's memory. To drop it, run `{drop}`."
