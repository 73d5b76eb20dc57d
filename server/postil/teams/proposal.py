"""Proposing your version of a memory to a team, as a commit on a branch of its repository."""

import os
import re
from pathlib import Path

from postil.model.errors import Conflict, Refused, Unseen
from postil.model.escape import one_line, shell_word, visible
from postil.model.memory import Memory, Scope, Status
from postil.model.teams import Promotion, discard_command, merge_command, propose_command, quoted_title
from postil.store import file_names, files, hosts, writes
from postil.store.git import Git
from postil.store.ledger import Ledger
from postil.store.own_versions import Round
from postil.store.shelf import Folder
from postil.teams.merging import encoded_like, lacking
from postil.teams.own_version import OwnVersion

_SHOWN_LINES = 20
_PUSH_AGAIN = (
    "Push it, and its pull request follows. "
    "If that was merged meanwhile, run `postil team sync` and promote again instead"
)


class Proposal:
    """A commit of your version. It undoes no change that you have not seen, unless `force` says that this is meant."""

    def __init__(self, version: OwnVersion, own_name: str, *, force: bool) -> None:
        self._version, self._own_name, self._force = version, own_name, force
        self._memory, self._team = version.memory, version.folder.team
        data = version.their_data
        self._old = None if data is None else version.folder.parse(version.name, data)

    def make(self, ledger: Ledger) -> Promotion:
        version = self._version
        version.close_merged_branch()
        text, is_new = self._text(), not version.name or not (version.branch or self._old or version.is_draft)
        if version.branch and text == version.branch.text and not self._branch_is_behind():
            version.clone.move_branch(version.branch.name, version.branch.tip)
            said = f"The branch {version.branch.name} of the team {self._team} has this already."
            return self._promotion(version.branch.name, text, said)
        open_branch, data = version.branch, self._encoded(text)
        if text != version.text:
            writes.vet(data, "the merged text", version.their_data or b"")
        verb = "Revise" if open_branch else "Update" if self._old else "Add"
        if self._old and self._memory.status is Status.OBSOLETE is not self._old.status:
            verb = "Retire"

        def change(tree: Path) -> str:
            if is_new:
                folder = Folder(Scope.TEAM, tree / version.clone.below / ".postil", tree)
                placed = writes.place(version.scopes.home, folder, self._own_name, data)
                version.name = folder.name_of(placed.file) or self._own_name
                version.path = Path(os.path.realpath(placed.file)).relative_to(tree).as_posix()
            elif (file := files.inside(tree, version.path)) is None:
                raise Refused(
                    f"Not promoted: {version.path} lies behind a link that leads out of the team's."
                )
            elif not files.create(file, data):
                files.replace(file, data)
            return version.path

        message = f"{verb} {self._memory.kind}: {one_line(self._memory.title)[:200]}"
        start, default = (open_branch.tip if open_branch else version.served.commit), version.served.commit
        commit = version.clone.commit(
            start, change, message, version.scopes.git, merging=default if self._branch_is_behind() else None
        )
        # Two people may change one memory at once, and neither knows of the other's branch.
        wanted = _branch_name(self._memory) + (f"-{commit[:6]}" if self._old else "")
        branch = (
            version.clone.move_branch(open_branch.name, commit)
            if open_branch
            else version.clone.new_branch(wanted, commit)
        )
        self._note(branch, commit)
        if is_new:
            ledger.inherit(version.folder.parse(version.name, data), self._memory)
        said = f"{'Added a commit to' if open_branch else 'Committed on'} the branch {branch} of the team {self._team}."
        if self._old and not open_branch and not version.is_draft:
            said += (
                f" It replaces the team's {quoted_title(self._old)} ({version.path}), which has the same id."
            )
        return self._promotion(branch, text, said)

    def _branch_is_behind(self) -> bool:
        """Whether the team's text has changed since the open branch left it, so that it must be merged in."""
        version, git = self._version, Git(self._version.clone.repository)
        fork = version.branch and git.ask("merge-base", version.branch.tip, version.served.commit)
        return bool(fork) and git.file_at(str(fork), version.path) != version.their_data

    def _text(self) -> str:
        """Return the text to commit, or raise Refused with the reason why there is none."""
        version, memory = self._version, self._memory
        discard, anyway = discard_command(memory), propose_command(memory, force=True)
        is_gone = version.theirs is None and version.was_shared
        if is_gone and not self._force and (not version.branch or self._branch_is_behind()):
            raise Unseen(
                f"Not promoted: the team {self._team} has deleted {quoted_title(memory)}. Yours is kept. "
                f"Propose it anew with `{anyway}`, or drop it with `{discard}`."
            )
        start = version.start if version.theirs is not None and not version.branch else None
        if start and not start.known and self._force:
            return version.text
        text, conflict = version.joined()
        if conflict:
            other = "the team, or a reviewer," if version.branch else "the team"
            raise Conflict(
                f"Not promoted: {other} has changed the same lines of {quoted_title(memory)} as you, "
                f"near line {conflict}. Nothing was changed. Run `{merge_command(memory)}`, which puts both texts in yours; "
                "keep what is right, then promote it again."
            )
        # A draft that only takes back the team's last change looks like an older text.
        doubted = start and not start.known and text == version.theirs != version.text and version.is_draft
        if version.may_undo(text) or doubted:
            raise Unseen(
                f"Not promoted: it is not known which revision yours began from, and the team's {version.path} "
                f"{_difference(version)}\nIf yours is meant as it stands, run `{anyway}`. "
                f"Otherwise `{merge_command(memory)}` brings the team's text in."
            )
        if text == version.theirs and not version.branch:
            raise Refused(f"The team {self._team} has this memory already. Drop yours with `{discard}`.")
        return text

    def _encoded(self, text: str) -> bytes:
        """A new memory goes byte for byte. A change keeps the encoding and line ends of the team's file."""
        version = self._version
        if version.their_data is None and text == version.text:
            return version.data
        return encoded_like(version.their_data or version.data, text)

    def _note(self, branch: str, commit: str) -> None:
        version, old = self._version, self._version.record
        if not version.branch:
            start = None if version.theirs is None else version.start
            base = start and (version.theirs if self._force and not start.known else start.text)
            agreed = next((each.digest for each in version.history if start and each.text == base), None)
            old = old._replace(base=base, rounds=(), revision=agreed or version.their_revision)
        rounds = (*old.rounds, Round(commit, version.text))
        version.note(
            old._replace(name=version.name, seen=None, branch=branch, sent=version.text, rounds=rounds)
        )

    def _promotion(self, branch: str, text: str, said: str) -> Promotion:
        version, repository = self._version, Git(self._version.clone.repository)
        git = f"git -C {shell_word(str(repository.root))}"
        if remote := repository.remote():
            is_pushed = repository.commit(f"refs/remotes/{remote}/{branch}")
            step = _PUSH_AGAIN if is_pushed else "Push it and open a pull request"
            line, url = (
                f"{git} push -u {shell_word(remote)} {shell_word(branch)}",
                hosts.new_request(repository, branch),
            )
        else:
            step, line, url = "Have it reviewed and merged", f"{git} show {shell_word(branch)}", None
        warnings = []
        if text != version.text:
            bring_in = merge_command(self._memory)
            warnings.append(
                f"The branch keeps what others have changed meanwhile. `{bring_in}` puts that in yours."
            )
        proposed = version.folder.parse(version.name, text)
        if proposed.status is Status.OBSOLETE and self._memory.status is not Status.OBSOLETE:
            warnings.append("The team has retired it, and the branch leaves it retired.")
        return Promotion(
            proposed.id,
            self._memory.title,
            Scope.TEAM,
            version.path,
            f"{said} Nothing was pushed. {step}.",
            tuple(warnings),
            team=self._team,
            repository=str(repository.root),
            branch=branch,
            commands=(line,),
            url=url,
            replaces=self._old.title if self._old else None,
        )


def _difference(version: OwnVersion) -> str:
    """Say how the team's text differs from yours, as the end of a sentence."""
    theirs = version.theirs or ""
    for words, lines in (
        ("has lines that yours lacks", lacking(theirs, version.text)),
        ("lacks lines that yours has", lacking(version.text, theirs)),
    ):
        if lines:
            more = [f"and {len(lines) - _SHOWN_LINES} more"] if len(lines) > _SHOWN_LINES else []
            return f"{words}:" + "".join(
                f"\n  {visible(each)[:200]}" for each in (*lines[:_SHOWN_LINES], *more)
            )
    return "has changed since the one that it is most like."


def _branch_name(memory: Memory) -> str:
    """ASCII, so that the command can be pasted anywhere."""
    return "-".join(re.findall("[a-z0-9]+", file_names.slug(memory.title))[:7])[:60].strip("-") or memory.kind
