"""The door to Postil. The command line, the language server and MCP all come through here."""

import builtins
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from postil.library.library import Library
from postil.library.view import View
from postil.model import values
from postil.model.caller import Caller
from postil.model.checkpoints import CheckpointFilter
from postil.model.errors import BadCall
from postil.model.memory import Memory, Scope
from postil.model.query import Query
from postil.model.results import Detail, Digest, Hit, Recall, Usage
from postil.model.times import Clock, now
from postil.recall.workspaces import OtherWorkspaces, searched_together
from postil.search.index import Progress
from postil.search.schema import Facet
from postil.store.config import identify
from postil.store.files import saved_text
from postil.store.home import Home
from postil.store.run_tables import RunTables
from postil.store.scopes import FOLDER, NO_WORKSPACE, Scopes, find_root
from postil.workspace_parts import WorkspaceParts

if TYPE_CHECKING:
    from postil.library.background import Background
    from postil.model.aftermath import Aftermath
    from postil.model.standup import Standup

__all__ = ["FOLDER", "NO_WORKSPACE", "Home", "Workspace", "find_root", "saved_text"]
"""With `Workspace`, what a front end needs before it has one."""
_OPEN_RUNS = 10


class Workspace(WorkspaceParts):
    """A project's memories, with the team's and the user's. Safe to share between threads.

    Every call sees the files as they are. A server calls `watch`, after which calls no longer look at
    the disk themselves. A `reference` is an id, `scope:id`, a unique file name or a path.
    Failures are `PostilError`s, whose messages are meant for users.
    """

    def __init__(
        self,
        path: str | Path = ".",
        *,
        home: Home | None = None,
        clock: Clock = now,
        caller: Caller | None = None,
        progress: Progress | None = None,
        project_id: str | None = None,
        common: "Workspace | None" = None,
    ) -> None:
        """A server of others' checkouts gives a `project_id`: then `path` is the root, and git holds no id.

        It may also give a `common` workspace, of the same root and level, whose indexes and watch this one shares.
        """
        self.home = home or Home.from_environment()
        self.root = Path(path).resolve() if project_id else find_root(path, self.home)
        """None in the user's home directory and in `/`, where only the user scope serves."""
        self.library = Library(
            Scopes(self.root, self.home, project_id),
            caller or Caller(),
            clock,
            progress,
            common.library if common else None,
        )
        self.name, self.caller, self.clock = self.library.name, self.library.caller, clock
        self._background: Background | None = None
        self._others = OtherWorkspaces(self.library)

    @classmethod
    def for_agent(cls, path: str | Path = ".", name: str | None = None, *, home: Home | None = None) -> Self:
        """Open a workspace as the user's config lets the caller of that name see it."""
        home = home or Home.from_environment()
        scopes = Scopes(find_root(path, home), home)
        return cls(
            path, home=home, caller=identify(name, scopes.user_config, scopes.config)._replace(agent=True)
        )

    @property
    def outdated(self) -> bool:
        """Whether the config now gives this agent another level, so that `for_agent` must be asked again."""
        scopes = self.library.scopes
        return identify(self.caller.name, scopes.user_config, scopes.config).trust is not self.caller.trust

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._background:
            self.history.stop()
            self._background.stop()
            self._background = None
        if "runs" in vars(self):
            self.runs.close()
        self.library.ledger.close()
        self._others.close()

    # Reading

    def recall(
        self,
        query: Query | str = "",
        *,
        beside: "Sequence[Workspace]" = (),
        record: bool = True,
        label: str | None = None,
        commits: bool = False,
        **options: Any,
    ) -> Recall:
        """Search, list, or with no query give the briefing. `options` go by the flags' names.

        The memories shown count as accessed, under `label` if one is given, unless `record` is off.
        `beside` are more workspaces to search, such as an editor's other folders. With `commits`, the few
        that match well follow the memories; the option `history` asks for commits alone.
        """
        query = self._query(query, options)
        if query.history:
            return self.history.recall(query)
        reply = self._answer(query, everything=False, beside=beside)
        if commits and not query.is_briefing and self.library.scopes.git:
            reply = self.history.added_to(reply, query)
        if record:
            self.record_access([hit.memory for hit in reply.memories if hit.root == self.root], label)
        return reply

    def list(self, query: Query | str = "", **options: Any) -> Recall:
        """Every match: no limit, no budget, and no access counted."""
        query = self._query(query, options)
        return self.history.list_all(query) if query.history else self._answer(query, everything=True)

    def relevant(self, query: Query) -> Recall:
        """Recall without counting an access. With no text, return what bears on the project."""
        from postil.recall.relevant import relevant

        return relevant(self.library, query)

    def checkpoints(self, query: Query, wanted: CheckpointFilter, limit: int) -> Recall:
        """The last `limit` checkpoints written, newest first; or with text, the most relevant."""
        from postil.recall.checkpoints import latest

        return latest(self.list, query, wanted, limit)

    def standup(self, span: str = "day") -> "Standup":
        """The checkpoints of the last `day` or `week`, in all workspaces."""
        from postil.recall.standup import standup

        return standup(self.list, self.clock(), span)

    @staticmethod
    def digest(checkpoints: Sequence[tuple[Memory, str | None]]) -> Digest:
        """Distil checkpoints, given newest first, each with the workspace to name beside it."""
        from postil.recall.digest import digest

        return digest(checkpoints)

    @staticmethod
    def fit(reply: Recall, budget: int, wanted: Sequence[tuple[int, str]] = ()) -> Recall:
        """Shrink a reply to a budget in tokens."""
        from postil.recall.budget import fit

        return fit(reply, budget, wanted)

    def get(self, reference: str) -> Memory:
        """One memory as its file has it. Raises NotFound."""
        return self.library.find(reference)

    def show(self, reference: str, *, record: bool = True) -> Hit:
        """One memory in full, with each anchor followed, and the diff of code that has changed."""
        hit = self.library.ask(lambda view: self.library.examined(view, view.find(reference)))
        if record:
            self.record_access([hit.memory])
        return hit

    def linked(self, target: str, origin: Memory | None = None) -> builtins.list[Hit]:
        """What `[[target]]` means in `origin`: nothing, one memory, or several if it is ambiguous."""
        from postil.library.linking import Linking

        library = self.library
        return library.ask(
            lambda view: [
                library.hit(view, each) for each in library.part(Linking).meant(view, target, origin)
            ]
        )

    def tags(self) -> Counter[str]:
        """The tags in use, in lower case, with their counts."""
        return self.library.ask(lambda view: view.finder.facet_values(Facet.TAG))

    def topics(self) -> Counter[str]:
        return self.library.ask(lambda view: view.finder.facet_values(Facet.TOPIC))

    # Writing

    def remember(
        self,
        text: str = "",
        *,
        scope: Scope | str | None = None,
        unique: bool = False,
        outline: bool = False,
        unsaved: str | None = None,
        fields: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> Hit:
        """Save a new memory. `fields` and `more` are front-matter fields, such as `title` or `anchors`.

        Anchors are pinned, to `unsaved` if the editor's text differs from the file's. The hit's
        `duplicates` names near-duplicates; with `unique` one raises Duplicate instead. With `outline`,
        a memory without text gets its template's, to be filled in by hand.
        """
        from postil.authoring.author import Author, with_own_fields

        given: Mapping[str, Any] = {**(fields or {}), **more}
        text, given = (text, given) if self.caller.agent else with_own_fields(text, given)
        memory, alike = Author(self.library).create(
            text, given, _scope(scope), unique=unique, outline=outline, unsaved=unsaved
        )
        return replace(self._written(memory), duplicates=tuple(each.id for each in alike))

    def remember_commit(
        self, revision: str, text: str = "", *, scope: Scope | str | None = None, **fields: Any
    ) -> Hit:
        """Save a memory in a commit's own words, anchored at those of its lines that still stand."""
        memory, alike = self.history.keep(revision, text, fields, _scope(scope))
        return replace(self._written(memory), duplicates=tuple(each.id for each in alike))

    def update(
        self,
        reference: str,
        changes: Mapping[str, Any] | None = None,
        *,
        body: str | None = None,
        revision: str | None = None,
    ) -> Hit:
        """Set fields (None removes one) or the body, by the smallest diff.

        With the `revision` that was read, raises Conflict if the file has changed since.
        """
        from postil.authoring.author import Author

        self.caller.require_writer()
        return self._written(Author(self.library).update(self.get(reference), changes or {}, body, revision))

    def update_all(
        self, references: Sequence[str], changes: Mapping[str, Any] | None = None, *, body: str | None = None
    ) -> builtins.list[Hit]:
        """As `update`, for several memories. If one cannot be changed, none is."""
        from postil.authoring.several import update_all

        return self._all_written(update_all(self.library, references, changes or {}, body))

    def forget_all(self, references: Sequence[str], *, purge: bool = False) -> builtins.list[Memory]:
        """As `forget`, for several memories. If one cannot be forgotten, none is."""
        from postil.authoring.several import forget_all

        return forget_all(self.library, references, purge=purge)

    def editable(self, reference: str) -> str:
        """The file to open in an editor. Saving a team's makes a draft. Raises Refused for a source's."""
        memory = self.get(reference)
        self.library.scopes.locate(memory)
        return memory.file

    def forget(self, reference: str, *, purge: bool = False, revision: str | None = None) -> Memory:
        """Move a memory to the trash; with `purge`, leave no trace of it in the trash or the index.

        Of a team's memory, this drafts its retirement, and `purge` erases only your drafts.
        """
        from postil.authoring.forget import Forgetter

        forgetter = Forgetter(self.library)
        memory, is_live = forgetter.meant(reference, purge=purge)
        if is_live and memory.scope is Scope.TEAM:
            return self.teams.versions.forget(memory, purge=purge, revision=revision)
        return forgetter.forget(reference, purge=purge, revision=revision)

    def aftermath(self, reference: str, *, purge: bool = False) -> "Aftermath":
        """What `forget` would do to other memories: those that would be in force again, and the links to it."""
        from postil.authoring.forget import Forgetter
        from postil.editing.aftermath import aftermath_of
        from postil.model.aftermath import Aftermath

        memory, is_live = Forgetter(self.library).meant(reference, purge=purge)
        return (
            aftermath_of(self.library, memory) if is_live and memory.scope is not Scope.TEAM else Aftermath()
        )

    def restore(self, reference: str) -> Hit:
        from postil.authoring.forget import Forgetter

        retired = self.library.scopes.teams().folders and self.teams.versions.take_back_retirement(reference)
        return self._written(retired or Forgetter(self.library).restore(reference))

    def checkpoint(
        self,
        text: str,
        *,
        scope: Scope | str | None = None,
        fields: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> Hit:
        """Save where the work stands, with the branch, commit, changed files and active plan."""
        return self._written(self._journal.checkpoint(text, {**(fields or {}), **more}, _scope(scope)))

    def save_plan(
        self, text: str, *, scope: Scope | str | None = None, activate: bool = True, **fields: Any
    ) -> Hit:
        return self._written(self._journal.save(text, fields, _scope(scope), activate))

    def activate_plan(self, reference: str) -> Hit:
        return self._written(self._journal.activate(reference))

    def complete_plan(self, reference: str | None = None) -> Hit:
        """Complete the named plan, else the active one."""
        return self._written(self._journal.complete(reference))

    def active_plan(self) -> Hit | None:
        plan = self._journal.active()
        return self._written(plan) if plan else None

    def feedback(self, reference: str, helpful: bool) -> Usage:
        self.caller.require_writer()
        memory = self.get(reference)
        self.library.ledger.record_feedback(memory, helpful)
        return self.library.ledger.usage([memory])[0]

    def record_access(self, memories: Iterable[Memory], label: str | None = None) -> None:
        self.library.ledger.record_access([*memories], self.clock(), label)

    # Serving

    def watch(self, on_change: Callable[[], None] = lambda: None) -> None:
        """Index in the background and keep current. `on_change` is called from any thread."""
        from postil.library.background import Background

        self._background = self._background or Background(self.library, on_change)
        self.history.start(self._background.ready)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for the first index and its drift, and say whether they are there."""
        return self._background is None or self._background.ready.wait(timeout)

    def saved(self, *files: str | Path) -> None:
        """An editor has saved, moved or deleted these files: show that at once. Paths are real and absolute."""
        self.library.saved(files)

    def opened(self) -> None:
        """An editor has opened the workspace: `--workspace all` searches it from now on."""
        if self.root:
            self.home.note_workspace(self.root)

    # Shared by the above

    def _query(self, query: Query | str, options: Mapping[str, Any]) -> Query:
        if isinstance(query, str):
            return Query.from_options({"query": query, **options}, self.clock())
        if options:
            raise BadCall("Give a Query or options, not both.")
        return query

    def _answer(self, query: Query, *, everything: bool, beside: "Sequence[Workspace]" = ()) -> Recall:
        """Answer from this workspace and any others that are asked for. A refusal comes before any search."""
        from postil.recall.answer import answer
        from postil.recall.syntax import with_workspaces

        query = with_workspaces(query)
        if query.is_briefing and not everything:
            self.caller.require_owner("The briefing")
        others = [each.library for each in beside if each is not self and not (query.is_briefing or query.at)]
        if query.all_workspaces:
            others += (each for each in self._others.libraries() if each.root not in {o.root for o in others})

        def answered(view: View) -> Recall:
            views = [(self.library, view), *((other, other.view()) for other in others)]
            return answer(searched_together(views), query, everything=everything)

        return self._with_open_runs(self.library.ask(answered), query)

    def _with_open_runs(self, reply: Recall, query: Query) -> Recall:
        """Put the unfinished runs at the head of a briefing. The runner is imported only if there are any."""
        if not reply.briefing or not RunTables(self.library.ledger).any_unfinished():
            return reply
        from postil.recall import budget

        briefing = reply.briefing._replace(runs=tuple(self.runs.unfinished()[:_OPEN_RUNS]))
        return budget.fit(replace(reply, briefing=briefing), budget.allowed(self.library, query))

    def _written(self, memory: Memory) -> Hit:
        return self._all_written([memory])[0]

    def _all_written(self, memories: Sequence[Memory]) -> builtins.list[Hit]:
        library = self.library
        if library.live:
            for anchor in (anchor for each in memories for anchor in each.anchors):
                library.code.judge(anchor)
        return library.ask(lambda view: [library.hit(view, each, Detail.FULL) for each in memories])


def _scope(scope: Scope | str | None) -> Scope | None:
    try:
        return values.choice(Scope, scope) if scope else None
    except ValueError as error:
        raise BadCall(f"scope: {error}.") from None
