"""Promotion: a memory goes to a wider scope, where it is reviewed like code."""

import os
import re
import shlex
from pathlib import Path
from urllib.parse import quote

from postil.library.library import Library
from postil.library.view import View
from postil.markdown import links
from postil.markdown.credentials import find_credentials
from postil.markdown.encoding import decode, unix_lines
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.memory import SPECIAL_NAMES, Kind, Memory, Scope, Sensitivity
from postil.model.problem import Severity
from postil.model.teams import Promotion
from postil.store import file_names, files, teams, writes
from postil.store.git import Git
from postil.store.shelf import Folder, read_all
from postil.store.teams import Team
from postil.store.trash import Trash
from postil.teams.clone import Clone

_PULL_REQUESTS = {
    "github.com": "compare/{}?expand=1",
    "gitlab.com": "-/merge_requests/new?merge_request%5Bsource_branch%5D={}",
    "bitbucket.org": "pull-requests/new?source={}",
}


class Promoter:
    """Raises Refused for a memory that must not be shared. What it checks is what it then writes."""

    def __init__(self, library: Library, reference: str, to: Scope) -> None:
        self._library, self._home, self._to = library, library.scopes.home, to
        found = library.ask(lambda view: self._find(view, reference))
        if found.scope.reach >= to.reach:
            raise Refused(f"{found.ref} is in the {found.scope} scope already. There is nothing to promote.")
        folder, self._name = library.scopes.locate(found)
        self._data = writes.read(folder, self._name)
        self._memory = folder.parse(self._name, self._data)
        self._states_id = folder.parse(f"another-{self._name}", self._data).id == self._memory.id
        if cause := self._objection():
            raise Refused(f"Not promoted: {cause}")

    def move(self) -> Promotion:
        """The file goes into the workspace as it is, and the personal one to the trash."""
        library, memory = self._library, self._memory
        folder = library.scopes.writable(Scope.PROJECT)
        namesakes = library.ask(lambda view: view.linked(f"project:{memory.id}"))
        if any(each.id == memory.id for each in namesakes):
            raise Refused(
                f"Not promoted: the project has a memory with the id '{memory.id}' already. "
                "Update that one, or give this one another id."
            )
        moved = self._place(folder)
        try:
            Trash(library.scopes).put(memory, revision=memory.revision, became=moved)
        except Refused:
            os.unlink(moved.file)
            raise
        library.ledger.inherit(moved, memory)
        library.saved([memory.file, moved.file])
        message = f"Moved to {moved.path}. Commit it to share it."
        return Promotion(moved.id, moved.title, Scope.PROJECT, moved.path, message, self._loose_ends())

    def propose(self, team: Team) -> Promotion:
        """The original stays, since the team may yet say no."""
        memory, placed, path = self._memory, self._memory, ""
        old: Memory | None = None
        with self._home.locked(team.store):
            copy, clone = team.copy(), Clone(team, self._library.clock())
            if copy is None or not team.has_files(copy):
                raise Refused(
                    f"There is no copy of the team {team.name}. Run `postil team sync {team.name}`."
                )
            if not copy.commit:
                raise Refused(
                    f"The team {team.name} is a folder outside git, so nothing can be reviewed there. "
                    f"Put {team.source} in git, then run `postil team sync {team.name}`."
                )

            def change(tree: Path) -> tuple[Path, str]:
                nonlocal old, placed, path
                folder = Folder(Scope.TEAM, tree / copy.below / ".postil", tree)
                old = next((each for each in read_all(folder)[0] if each.id == memory.id), None)
                placed = self._replace(old, team) if old else self._place(folder)
                file, verb = Path(os.path.realpath(placed.file)), "Update" if old else "Add"
                path = file.relative_to(tree).as_posix()
                return file, f"{verb} {memory.kind}: {one_line(memory.title)[:200]}"

            branch = clone.propose(copy, _branch_name(memory), self._library.scopes.git, change)
        repository = Git(clone.repository)
        git = f"git -C {_quoted(str(repository.root))}"
        if remote := repository.remote():
            command, step = f"{git} push -u {_quoted(remote)} {branch}", "Push it and open a pull request"
            url = _pull_request(repository.ask("remote", "get-url", "--", remote) or "", branch)
        else:
            command, step = f"{git} show {branch}", f"Have it reviewed and merged into {copy.branch}"
            url = None
        message = f"Committed on the branch {branch} of the team {team.name}. "
        if old:
            message += (
                f"It replaces the team's '{one_line(old.title)[:200]}' ({path}), which has the same id. "
            )
        else:
            self._library.ledger.inherit(placed, memory)
        message += f"Nothing was pushed. {step}."
        return Promotion(
            *(placed.id, memory.title, Scope.TEAM, path, message, self._loose_ends()),
            *(team.name, str(repository.root), branch, (command,), url, old.title if old else None),
        )

    def _find(self, view: View, reference: str) -> Memory:
        """Find the memory to promote.

        Where a promoted memory and its original share an id, the original is meant.
        """
        narrower = [each for each in view.linked(reference) if each.scope.reach < self._to.reach]
        return narrower[0] if len(narrower) == 1 else view.find(reference)

    def _objection(self) -> str | None:
        memory = self._memory
        if memory.sensitivity.exceeds(Sensitivity.WORK):
            return f"{memory.ref} is marked {memory.sensitivity}. If it may be shared, lower its `sensitivity` first."
        for line, what in find_credentials(unix_lines(decode(self._data).text)):
            return f"{memory.path}:{line} holds {what}. Say where it is kept instead, as in $DB_PASSWORD."
        for problem in memory.problems:
            if problem.severity is Severity.ERROR:
                return f"{memory.path}:{problem.line}: {problem.message}"
        if self._name.lower() in SPECIAL_NAMES:
            return f"{self._name} has a meaning of its own in each scope. Save the part to share as a memory."
        if memory.kind is Kind.ENTRY:
            return f"{memory.ref} is a value that belongs to a playbook. Promote the playbook."
        return None

    def _place(self, folder: Folder) -> Memory:
        return writes.place(self._home, folder, self._name, self._data)

    def _replace(self, old: Memory, team: Team) -> Memory:
        """Replace a team's memory in its own file, so that the pull request shows a diff.

        A file's name alone may be a coincidence.
        """
        file = Path(os.path.realpath(old.file))
        if unix_lines(decode(file.read_bytes()).text) == unix_lines(decode(self._data).text):
            raise Refused(
                f"The team {team.name} has this memory already. Drop yours with `postil forget {self._memory.ref}`."
            )
        if not self._states_id:
            raise Refused(
                f"Not promoted: the team {team.name} has '{one_line(old.title)[:200]}' under the id '{old.id}', "
                f"which {self._memory.path} has only by its name. To add yours, rename it. "
                f"To replace the team's, put `id: {old.id}` in your front matter."
            )
        files.replace(file, self._data)
        return old

    def _loose_ends(self) -> tuple[str, ...]:
        """Names in the memory that its new readers cannot follow."""
        memory = self._memory
        targets = dict.fromkeys(
            [*(link.target for link in links.links(memory.body) if link.target), *memory.supersedes]
        )

        def loose(view: View) -> tuple[str, ...]:
            return tuple(
                f"It refers to {named[0].ref}, which its new readers cannot see. Promote that too."
                for target in targets
                if (named := view.linked(target)) and all(each.scope.reach < self._to.reach for each in named)
            )

        return self._library.ask(loose)


def _branch_name(memory: Memory) -> str:
    """ASCII, so that the command can be pasted anywhere."""
    return "-".join(re.findall("[a-z0-9]+", file_names.slug(memory.title))[:7])[:60].strip("-") or memory.kind


def _quoted(word: str) -> str:
    return f'"{word}"' if os.name == "nt" else shlex.quote(word)


def _pull_request(remote: str, branch: str) -> str | None:
    place = teams.address(remote) or ""
    page = _PULL_REQUESTS.get(place.partition("/")[0].lower())
    return page and f"https://{place}/{page.format(quote(branch))}"
