"""Promotion: a memory goes to another scope. In a shared one it is reviewed like code."""

import os

from postil.library.library import Library
from postil.library.references import is_twin
from postil.library.view import View
from postil.markdown import links
from postil.markdown.credentials import find_credentials
from postil.markdown.edit import edit
from postil.markdown.encoding import decode, unix_lines
from postil.model.errors import Refused
from postil.model.escape import command
from postil.model.memory import SPECIAL_NAMES, Kind, Memory, Scope, Sensitivity
from postil.model.problem import Severity
from postil.model.teams import Promotion, quoted_title
from postil.search.schema import Facet
from postil.store import writes
from postil.store.teams import Team
from postil.store.trash import Trash
from postil.teams.proposal import Proposal
from postil.teams.versions import OwnVersions


class Promoter:
    """Promotes one memory, from the very bytes that it has checked. Raises Refused if it must not be shared."""

    def __init__(self, library: Library, reference: str, to: Scope) -> None:
        self._library, self._home, self._to = library, library.scopes.home, to
        found = library.ask(lambda view: self._find(view, reference))
        if found.scope is Scope.TEAM and not (found.draft and to is Scope.TEAM):
            raise Refused(
                f"{found.ref} is in the team scope already, and you have no draft of it to propose. "
                f"`{command('postil', 'edit', found.ref)}` starts one."
                if to is Scope.TEAM or not found.draft
                else f"{found.ref} is in the team scope already. A draft of it goes `--to team`."
            )
        if found.scope is to and not found.draft:
            raise Refused(f"{found.ref} is in the {found.scope} scope already. There is nothing to promote.")
        library.caller.require_writer_of(found)
        folder, self._name = library.scopes.locate(found)
        self._data = writes.read(folder, self._name)
        self.memory = folder.parse(self._name, self._data)
        if self.memory.package and self.memory.anchors:  # Outside its package, anchors start at the root.
            self._data = edit(self._data, {"anchors": self.memory.anchors})
        self._states_id = folder.parse(f"another-{self._name}", self._data).id == self.memory.id
        if cause := self._objection():
            raise Refused(f"Not promoted: {cause}")

    def move(self) -> Promotion:
        """The file goes to its new scope as it is, and the old one to the trash."""
        library, memory, to = self._library, self.memory, self._to
        folder = library.scopes.writable(to)
        namesakes = library.ask(lambda view: view.linked(f"{to}:{memory.id}"))
        if any(each.id == memory.id for each in namesakes):
            raise Refused(
                f"Not promoted: the {'project' if to.reach else f'{to} scope'} has a memory with the id "
                f"'{memory.id}' already. Update that one, or give this one another id."
            )
        warnings = self._unreadable_links() if to.reach else self._left_behind()
        moved = writes.place(self._home, folder, self._name, self._data)
        try:
            Trash(library.scopes).put(memory, revision=memory.revision, became=moved)
        except Refused:
            os.unlink(moved.file)
            raise
        library.ledger.inherit(moved, memory)
        OwnVersions(library).follow(memory, moved)
        library.saved([memory.file, moved.file])
        message = (
            f"Moved to {moved.path}. {'Commit it to share it' if to.reach else 'Only you see it there'}."
        )
        return Promotion(moved.id, moved.title, to, moved.path, message, warnings)

    def propose(self, team: Team, *, force: bool) -> Promotion:
        """The original stays, since the team may yet say no."""
        with OwnVersions(self._library).opened(self.memory, team, self._data) as version:
            if version.their_data is not None and not (
                version.is_draft or self._states_id or version.record.rounds
            ):
                old = version.folder.parse(version.name, version.their_data)
                if not is_twin(self.memory, old):
                    raise Refused(
                        f"Not promoted: the team {team.name} has {quoted_title(old)} under the id "
                        f"'{old.id}', which {self.memory.path} has only by its name. To add yours, rename it. "
                        f"To replace the team's, put `id: {old.id}` in your front matter."
                    )
            promotion = Proposal(version, self._name, force=force).make(self._library.ledger)
        self._library.saved([self.memory.file])
        return promotion._replace(warnings=(*promotion.warnings, *self._unreadable_links()))

    def _find(self, view: View, reference: str) -> Memory:
        """Find the memory to promote. Where a shared memory and its original have one id, the original is meant."""
        own = [
            each
            for each in view.linked(reference)
            if each.draft
            or (each.scope.reach < self._to.reach if self._to.reach else each.scope is not self._to)
        ]
        return own[0] if len(own) == 1 else view.find(reference)

    def _objection(self) -> str | None:
        memory = self.memory
        if self._name.lower() in SPECIAL_NAMES and memory.scope is not Scope.TEAM:
            return f"{self._name} has a meaning of its own in each scope. Save the part to share as a memory."
        if memory.kind is Kind.ENTRY and memory.scope is not Scope.TEAM:
            return f"{memory.ref} is a value that belongs to a playbook. Promote the playbook."
        if not self._to.reach:
            return None
        if memory.sensitivity.exceeds(Sensitivity.WORK):
            return f"{memory.ref} is marked {memory.sensitivity}. If it may be shared, lower its `sensitivity` first."
        for line, what in find_credentials(unix_lines(decode(self._data).text)):
            return f"{memory.path}:{line} holds {what}. Say where it is kept instead, as in $DB_PASSWORD."
        for problem in memory.problems:
            if problem.severity is Severity.ERROR:
                return f"{memory.path}:{problem.line}: {problem.message}"
        return None

    def _left_behind(self) -> tuple[str, ...]:
        """Say what stays shared of a memory that leaves the project."""
        memory, library = self.memory, self._library
        if not memory.scope.reach:
            return ()
        review = library.ask(lambda view: view.review(memory))
        is_tracked = (
            review is not None and (git := library.scopes.git) and git.ask("ls-files", "--", memory.path)
        )
        kept = [f"Git has {memory.path} already. Commit its removal; the history keeps the text."]
        linking = library.ask(lambda view: view.select(Facet.LINK, [memory.id, memory.ref]))
        return (
            *(kept if is_tracked else ()),
            *(
                f"{each.path} refers to it, and its other readers cannot follow."
                for each in linking
                if each.scope.reach
            ),
        )

    def _unreadable_links(self) -> tuple[str, ...]:
        """Return a warning for each name in the memory that its new readers cannot follow."""
        memory = self.memory
        targets = dict.fromkeys(
            [*(link.target for link in links.links(memory.body) if link.target), *memory.supersedes]
        )

        def warnings(view: View) -> tuple[str, ...]:
            return tuple(
                f"It refers to {named[0].ref}, which its new readers cannot see. Promote that too."
                for target in targets
                if (named := view.linked(target)) and all(each.scope.reach < self._to.reach for each in named)
            )

        return self._library.ask(warnings)
