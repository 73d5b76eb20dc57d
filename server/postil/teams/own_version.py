"""Your own version of a team's memory, as a draft or a twin: where it began, and how it joins the team's."""

from functools import cached_property
from typing import NamedTuple

from postil.markdown.parse import revision_of
from postil.model.memory import Memory, Scope
from postil.store import files, own_versions
from postil.store.git import Git
from postil.store.own_versions import Record, Round
from postil.store.scopes import Scopes
from postil.store.served import contents
from postil.store.team_copy import Reviewed
from postil.teams.clone import Clone
from postil.teams.merging import Merged, distance, lacking, merge, resembles, text_of
from postil.teams.open_branch import OpenBranch, merged_round, open_branch
from postil.teams.revisions import Revision, nearest, revisions, text_at


class Start(NamedTuple):
    """The text that a version began from."""

    text: str
    known: bool = True
    """If not, it is the team's revision that the version is most like."""


class OwnVersion:
    """Use it with the team's lock held. `name` is the file below the team's folder, where the caller knows it."""

    def __init__(
        self, scopes: Scopes, clone: Clone, memory: Memory, data: bytes, name: str | None = None
    ) -> None:
        self.scopes, self.clone, self.memory, self.data = scopes, clone, memory, data
        self.folder, self.text = clone.folder(), text_of(data)
        self.is_draft = memory.scope is Scope.TEAM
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
        own_versions.put(self.folder.store, self._key, record)
        self.record = record or Record(self.name, self.memory.file)
        vars(self).pop("branch", None)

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

    def start(self) -> Start:
        if self.record.base is not None:
            return Start(self.record.base)
        like = nearest(self.history, self.text).text if self.history else self.theirs or ""
        blob = self.served.bases.get(self.path, self.served.blobs.get(self.path)) if self.is_draft else None
        if not blob or (data := contents(Git(self.folder.clone), [blob]).get(blob)) is None:
            return Start(like, known=False)
        # An editor may have saved a text that it opened before the last sync.
        earlier = self.history[
            : max((n for n, each in enumerate(self.history) if each.blob == blob), default=0)
        ]
        older = nearest(earlier, self.text).text if earlier else None
        if older is not None and distance(older, self.text) < distance(text_of(data), self.text):
            return Start(older, known=False)
        return Start(text_of(data))

    def joined(self) -> Merged:
        """Return your version with what reviewers have put on its branch, and what the team has merged since."""
        mine = Merged(self.text)
        if self.branch:
            mine = merge(self.branch.sent, self.text, self.branch.text)
        if self.theirs is None or mine.conflict:
            return mine
        return merge((self.branch.base or "") if self.branch else self.start().text, mine.text, self.theirs)

    def unseen(self, proposed: str) -> list[str]:
        """Return the team's lines that a proposal would remove, and that its author may never have seen."""
        if self.branch or self.theirs is None or (start := self.start()).known:
            return []
        if self.is_draft:
            return lacking(self.theirs, self.text) if self.served.bases.get(self.path) == "" else []
        # A copy of any revision had the lines that all of them have.
        is_copy = resembles(start.text, self.text)
        removed = lacking(self.theirs, proposed)
        return [
            line for line in removed if not is_copy or any(lacking(line, each.text) for each in self.history)
        ]


def _readable(folder: Reviewed, name: str) -> list[Memory]:
    try:
        return folder.read(name)
    except OSError:
        return []
