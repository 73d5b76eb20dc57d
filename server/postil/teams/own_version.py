"""Your own version of a team's memory, as a draft or a twin: where it began, and how it joins the team's."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from postil.markdown.parse import revision_of
from postil.model.errors import Refused
from postil.model.memory import Memory, Scope
from postil.store import files, own_versions, writes
from postil.store.git import Git
from postil.store.own_versions import Record, Round
from postil.store.scopes import Scopes
from postil.store.served import contents
from postil.store.team_copy import Reviewed
from postil.store.trash import Trash
from postil.teams.clone import Clone
from postil.teams.merging import (
    Merged,
    distance,
    encoded_like,
    lacking,
    merge,
    resembles,
    text_of,
    word_distance,
)
from postil.teams.open_branch import OpenBranch, merged_round, open_branch
from postil.teams.revisions import Revision, nearest, revisions, text_at


class Start(NamedTuple):
    """The text that a version began from."""

    text: str
    known: bool = True
    """If not, it is the team's revision that the version is most like."""


class OwnVersion:
    """One draft or twin, beside the team's memory and the record of both. Use it with the team's lock held.

    `name` is the file below the team's folder, where the caller knows it.
    """

    def __init__(
        self, scopes: Scopes, clone: Clone, memory: Memory, data: bytes, name: str | None = None
    ) -> None:
        self.scopes, self.clone, self.memory, self.data = scopes, clone, memory, data
        self.folder, self.text = clone.folder(), text_of(data)
        self.is_draft = memory.scope is Scope.TEAM
        self.noun = "draft" if self.is_draft else "copy"
        self._key = own_versions.key_of(memory, scopes.place(memory.scope))
        stored = own_versions.read(self.folder.store).get(self._key)
        with files.writing(self.folder.clone):
            self.served = self.folder.served()
            self.name = name or self._their_name(stored)
            self.their_data = self.folder.reviewed(self.name, self.served)
        self.theirs = None if self.their_data is None else text_of(self.their_data)
        self.path = self.folder.path(self.name, self.served)
        root = None if memory.scope.spans_projects or not scopes.root else str(scopes.root)
        self.record = (stored or self._adopted())._replace(name=self.name, file=memory.file, root=root)

    def _their_name(self, stored: Record | None) -> str:
        """Find the team's memory with this id. Where there is none, give the name that it had, or nothing."""
        if self.is_draft:
            return self.folder.name_of(self.memory.file) or ""
        known = stored and self.folder.reviewed(stored.name, self.served)
        if stored and known and self.folder.parse(stored.name, known).id == self.memory.id:
            return stored.name
        reviewed = Reviewed(self.folder.team, self.folder.store, self.clone.below, drafts=False)
        names = (
            name
            for name in sorted(self.served.memories)
            if any(each.id == self.memory.id for each in _readable(reviewed, name))
        )
        return next(names, stored.name if stored and not known else "")

    def _adopted(self) -> Record:
        """Take up a branch that adds this memory and has no record, as those of the first release have none."""
        record, git = Record(self.name, self.memory.file), Git(self.clone.repository)
        taken = {each.branch for each in own_versions.read(self.folder.store).values()}
        listing = "" if self.is_draft else git.ask("for-each-ref", "--format=%(refname)", "refs/heads/postil")
        for branch in sorted({each.removeprefix("refs/heads/") for each in (listing or "").split()} - taken):
            tip = git.commit(f"refs/heads/{branch}") or ""
            match git.names("diff-tree", "-r", "-z", "--no-commit-id", "--name-status", tip, "--"):
                case ["A", path] if name := self.folder.name_of(self.folder.clone / path):
                    text = text_at(git.root, tip, path) or ""
                    if self.folder.parse(name, text).id == self.memory.id and self.name in ("", name):
                        self.name, self.path = name, path
                        return record._replace(branch=branch, sent=text, rounds=(Round(tip, text),))
        return record

    @property
    def their_revision(self) -> str | None:
        return None if self.their_data is None else revision_of(self.their_data)

    @property
    def was_shared(self) -> bool:
        """Whether the team has ever had it."""
        return bool(self.record.revision or (self.is_draft and self.served.bases.get(self.path)))

    def note(self, record: Record | None) -> None:
        """Store the version's record, or with None remove it."""
        own_versions.put(self.folder.store, self._key, record)
        self.record = record or Record(self.name, self.memory.file)
        for cached in ("branch", "start"):
            vars(self).pop(cached, None)

    def close_merged_branch(self) -> bool:
        """If the team has merged the proposal, let your version begin from what was merged, and say so."""
        record, repository = self.record, self.clone.repository
        merged = merged_round(repository, record, self.path, self.served.commit, self.theirs)
        if merged is None:
            return False
        agreed = nearest(self.history, merged.sent).digest if self.history else self.their_revision
        self.note(Record(self.name, record.file, record.root, merged.sent, revision=agreed))
        if Git(repository).commit(f"refs/heads/{record.branch}") == merged.commit:
            Git(repository).ask("branch", "-D", str(record.branch))
        return True

    @cached_property
    def branch(self) -> OpenBranch | None:
        return open_branch(self.clone.repository, self.record, self.path, self.served.commit)

    @cached_property
    def history(self) -> list[Revision]:
        return revisions(self.folder.clone, self.served.commit, self.path) if self.name else []

    @cached_property
    def start(self) -> Start:
        """The text that your version began from, or the likeliest one."""
        if self.record.base is not None:
            return Start(self.record.base, known=not self._has_gone_back(self.record.base))
        like = nearest(self.history, self.text).text if self.history else self.theirs or ""
        blob = self.served.bases.get(self.path, self.served.blobs.get(self.path)) if self.is_draft else None
        if not blob or (data := contents(Git(self.folder.clone), [blob]).get(blob)) is None:
            return Start(like, known=False)
        # An editor may have saved a text that it opened before the last sync.
        place = max((n for n, each in enumerate(self.history) if each.blob == blob), default=0)
        given, mine = text_of(data), self.text
        if not place:
            return Start(given)
        older = nearest(self.history[:place], mine).text
        if (nearer_by := distance(given, mine) - distance(older, mine)) > 0:
            return Start(older, known=False)
        return Start(given, known=nearer_by < 0 or word_distance(given, mine) <= word_distance(older, mine))

    def _has_gone_back(self, base: str) -> bool:
        """Say whether your text seems to be from before its base, as after a `git checkout` of a project's twin.

        One that conflicts with the base is taken for a conflict that you resolved by keeping your side.
        """
        place = max((n for n, each in enumerate(self.history) if each.text == base), default=0)
        older = nearest(self.history[:place], self.text).text if place else base
        return (
            distance(older, self.text) < distance(base, self.text)
            and not merge(older, self.text, base).conflict
        )

    def joined(self) -> Merged:
        """Return your version with what reviewers have put on its branch, and what the team has merged since."""
        mine = Merged(self.text)
        if self.branch:
            mine = merge(self.branch.sent, self.text, self.branch.text)
        if self.theirs is None or mine.conflict:
            return mine
        return merge((self.branch.base or "") if self.branch else self.start.text, mine.text, self.theirs)

    def may_undo(self, proposed: str) -> bool:
        """Say whether a proposal would take back a change of the team's that its author may never have seen."""
        if self.branch or self.theirs is None or (start := self.start).known:
            return False
        removed, added = lacking(self.theirs, proposed), lacking(proposed, self.theirs)
        if self.is_draft:
            is_copy = self.served.bases.get(self.path) != ""
        else:
            is_in_history = self.record.revision in (None, *(each.digest for each in self.history))
            is_copy = is_in_history and resembles(start.text, self.text)
        if not is_copy:
            return bool(removed)
        # A copy of any revision had the lines that all of them have, and none that none of them has.
        return any(
            lacking("\n".join(removed), each.text) or lacking("\n".join(added), each.text) != added
            for each in self.history
        )

    def discard(self, became: Memory | None = None) -> None:
        """Move your version to the trash. A draft's file then holds the team's text again."""
        folder, memory, trash = self.folder, self.memory, Trash(self.scopes)
        if self.is_draft:
            with self.scopes.home.locked(folder.folder), files.writing(memory.file):
                data = writes.read(folder, self.name, memory.revision)
                trash.keep(Scope.TEAM, self.name, data, **self._for_the_trash())
                folder.put(self.name, self.their_data)
        else:
            trash.put(memory, revision=memory.revision, became=became, **self._for_the_trash())
        self.note(None)

    def bring_in(self) -> int | None:
        """Merge the team's changes, and a reviewer's, into your version. Return the line of the first conflict."""
        self.close_merged_branch()
        branch, record, memory = self.branch, self.record, self.memory
        if self.theirs is None and not branch:
            raise Refused(
                f"The team {self.folder.team} has no '{memory.id}' now, so there is nothing to bring in."
            )
        if memory.conflicted:
            raise Refused(
                f"{memory.path} holds a conflict already. Keep what is right there, and remove the markers."
            )
        text, conflict = self.joined()
        if not conflict and self.may_undo(text):  # With no start to go by, every difference is shown.
            text, conflict = merge("", self.text, self.theirs or "")
        # A conflict with the reviewer is resolved first, and the team's changes wait.
        is_whole = not (branch and merge(branch.sent, self.text, branch.text).conflict)
        self._replace(self.data if text == self.text else encoded_like(self.data, text), is_current=is_whole)
        if branch:
            self.clone.move_branch(branch.name, branch.tip)
            record = record._replace(sent=branch.text)
        else:
            record = Record(record.name, record.file, record.root)
        if branch and is_whole:
            record = record._replace(seen=self.served.commit, rounds=self._rounds_with_theirs(branch))
        if is_whole:
            record = record._replace(base=self.theirs, revision=self.their_revision)
        self.note(record)
        return conflict

    def _for_the_trash(self) -> dict[str, Any]:
        """Return what `restore` needs to know where your text began, and what was proposed of it."""
        base = self.folder.base(self.name) if self.is_draft else None
        return {"team": self.folder.team, "base": base, "record": self.record._asdict()}

    def _rounds_with_theirs(self, branch: OpenBranch) -> tuple[Round, ...]:
        """Give the texts that were sent what your version now takes in, or that would later pass for your own edit."""
        *earlier, last = self.record.rounds
        reviewed = last._replace(sent=_if_clean(branch.sent, last.sent, branch.text))
        return tuple(
            each._replace(sent=_if_clean(branch.base or "", each.sent, self.theirs or branch.base or ""))
            for each in (*earlier, reviewed)
        )

    def _replace(self, data: bytes, *, is_current: bool) -> None:
        """Write your version's file, and keep its old text in the trash. `is_current`: it has all of the team's."""
        memory = self.memory
        folder, name = (self.folder, self.name) if self.is_draft else self.scopes.locate(memory)
        with self.scopes.home.locked(folder.folder), files.writing(memory.file):
            writes.read(folder, name, memory.revision)
            if data != self.data:
                Trash(self.scopes).keep(memory.scope, name, self.data, replaced=True, **self._for_the_trash())
            if self.is_draft and is_current:
                self.folder.put(name, data)
            else:
                files.replace(Path(memory.file).resolve(), data)


def _if_clean(base: str, mine: str, theirs: str) -> str:
    """Return the merge, or `mine` if there is a conflict."""
    text, conflict = merge(base, mine, theirs)
    return mine if conflict else text


def _readable(folder: Reviewed, name: str) -> list[Memory]:
    try:
        return folder.read(name)
    except OSError:
        return []
