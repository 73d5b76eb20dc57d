"""The door to a workspace's history: commits for recall, suggestions, and keeping one as a memory."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from postil.history.catching_up import CatchingUp
from postil.history.indexer import Indexer
from postil.history.matching import matching, with_snippet
from postil.library.library import Library, name_on
from postil.model.anchor import Anchor
from postil.model.commits import ORIGIN, Commit, Commits
from postil.model.errors import BadCall, Denied, NotFound, Refused
from postil.model.memory import Memory, Scope, Sensitivity
from postil.model.query import DEFAULT_LIMIT, Query
from postil.model.results import Hit, Recall
from postil.recall import budget
from postil.recall.syntax import read_syntax
from postil.search import conditions
from postil.search.commit_search import CommitSearch, Within
from postil.search.schema import Facet
from postil.search.snapshot import IndexDamaged
from postil.store.files import relative
from postil.store.git import Git

T = TypeVar("T")

_BESIDE_MEMORIES = 3
_MOST = 1000
_GLANCE_SECONDS, _ASKED_SECONDS = 0.8, 1.3
"""How long git looks for the commits behind a line: beside memories, and when they were asked for."""
_SHALLOW = "This clone is shallow, so older commits are missing. `git fetch --unshallow` brings them."


class History:
    """Commits are text of sensitivity `work`. Nobody vouches for them, so they never count as memories."""

    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes
        self._work: CatchingUp | None = None
        self._lock = threading.Lock()

    @property
    def is_available(self) -> bool:
        """Whether there is a repository, whose history is on and open to this caller."""
        return not self._why_unavailable()

    def start(self, ready: threading.Event) -> None:
        """Index in the background, once the memories are ready."""
        if self.is_available:
            self._catching_up.start(ready)

    def stop(self) -> None:
        work, self._work = self._work, None
        if work:
            work.stop()

    def added_to(self, reply: Recall, query: Query) -> Recall:
        """Put the few commits that match well after the memories, if the budget has room. It never fails."""
        if query.is_briefing or (query.is_listing and not query.at) or self._why_unavailable():
            return reply
        query, phrases = self._read(query)
        if _is_about_memories(query) or (query.is_listing and not _names_lines(query)):
            return reply
        kept = {hit.memory.origin for hit in reply.memories}
        try:
            found = self._find(
                query, phrases, min(_BESIDE_MEMORIES, _MOST if query.limit is None else query.limit)
            )
        except Refused as error:
            found = Commits(notes=(f"Git's history was not searched: {error}",) if self._is_owner else ())
        commits = tuple(each for each in found.commits if ORIGIN + each.hash not in kept)
        notes = (*found.notes, *(self._shallow() if commits or not reply.memories else ()))
        if not commits and not notes:
            return reply
        return budget.with_history(reply, commits, notes, budget.allowed(self._library, query))

    def recall(self, query: Query, unsaved: str | None = None) -> Recall:
        """Answer with commits alone. `unsaved` is the editor's text of the file that `query.at` names."""
        self._require()
        asked, phrases = self._read(query)
        if _is_about_memories(asked):
            raise BadCall(
                "history: commits can be narrowed only by at, since, until and days. Drop the other filters."
            )
        found = self._find(
            asked, phrases, min(DEFAULT_LIMIT if query.limit is None else query.limit, _MOST), unsaved
        )
        reply = Recall(query.text[:200], history=found.commits, notes=(*found.notes, *self._shallow()))
        return budget.fit(reply, budget.allowed(self._library, query))

    def suggest(self, path: str | None = None, limit: int = DEFAULT_LIMIT) -> Commits:
        """Return the commits most worth keeping, of all or of those that changed a file or folder."""
        from postil.history import suggestions

        git, library = self._require(), self._library
        inside = self._inside(path) if path else None
        notes = self._catching_up.wait()
        done = {
            *library.ledger.dismissed(ORIGIN),
            *library.ask(lambda view: view.finder.facet_values(Facet.ORIGIN)),
        }

        def found(search: CommitSearch, within: Within) -> list[Commit]:
            def is_new(commit: Commit) -> bool:
                return ORIGIN + commit.hash not in done and not search.reverter(commit, within.reaches)

            rated = search.ordered(
                "merit", within._replace(path=inside), len(done) + 400 + 10 * min(limit, _MOST)
            )
            return suggestions.best(git, library.code, rated, is_new, limit)

        commits = self._shown(map(with_snippet, self._searched(found, wait=True)))
        return Commits(commits, (*notes, *self._shallow()))

    def get(self, revision: str) -> Commit:
        """Read the commit that a hash or any other revision names. Raises NotFound."""
        from postil.history.log import read_commit

        git = self._require(even_if_off=True)
        if not (hash := git.commit(revision)):
            git.run("rev-parse", "--git-dir")  # Raises if the fault is git's.
        if not hash or not (shown := self._shown([with_snippet(read_commit(git, hash))])):
            raise NotFound(f"This clone has no commit '{revision}'. `postil suggest` lists some.")
        return shown[0]

    def anchors(self, commit: Commit) -> list[Anchor]:
        """Return where a memory made from a commit would be anchored."""
        from postil.history.standing import anchors_for

        return anchors_for(self._require(even_if_off=True), self._library.code, commit)

    def kept(self, commit: Commit) -> Hit | None:
        """Return the memory that was made from a commit, if there is one."""
        library = self._library
        made = library.ask(
            lambda view: [
                library.hit(view, each) for each in view.select(Facet.ORIGIN, [ORIGIN + commit.hash])
            ]
        )
        return made[0] if made else None

    def keep(
        self, revision: str, text: str, fields: Mapping[str, Any], scope: Scope | None
    ) -> tuple[Memory, list[Memory]]:
        """Save a commit as a memory, and name its near-duplicates. A text or a field that is given comes first."""
        from postil.authoring.author import Author
        from postil.history.suggestions import kind_of

        library, commit = self._library, self.get(revision)
        origin = ORIGIN + commit.hash
        if earlier := self.kept(commit):
            raise Refused(
                f"Not saved: commit {commit.short} is kept already, as {earlier.memory.path}. Edit that."
            )
        given = {name: value for name, value in fields.items() if value not in (None, (), [])}
        if "anchors" not in given:
            given["anchors"] = [each.to_json() for each in self.anchors(commit)] or None
        given = {"title": commit.title, "kind": kind_of(commit), **given, "origin": origin}
        saved = Author(library).create(text or commit.body, given, scope)
        with contextlib.suppress(Refused):  # So that it is not suggested again if the memory is forgotten.
            library.ledger.dismiss(origin)
        return saved

    def skip(self, revision: str) -> Commit:
        """Never suggest a commit to this user again."""
        self._library.caller.require_writer()
        commit = self.get(revision)
        self._library.ledger.dismiss(ORIGIN + commit.hash)
        return commit

    def _read(self, query: Query) -> tuple[Query, list[str]]:
        finder = self._library.latest().finder
        return read_syntax(
            query, self._library.clock(), lambda *pair: bool(finder.count(conditions.has(pair[0], pair[1:])))
        )

    def _find(self, query: Query, phrases: Sequence[str], limit: int, unsaved: str | None = None) -> Commits:
        if not limit:
            return Commits()
        since, until = (int(each.timestamp()) if each else None for each in (query.since, query.until))
        if query.is_listing and _names_lines(query):
            commits, notes = self._at_lines(query, unsaved)
            dated = (each for each in commits if (since or 0) <= each.time <= (until or each.time))
            return Commits(self._shown(map(with_snippet, dated))[:limit], notes if self._is_owner else ())
        path = self._inside(Anchor.typed(query.at).path) if query.at else None
        if path and not self._may_be_named(path):
            return Commits()
        notes = self._catching_up.wait() if query.history else self._catching_up.glance()

        def found(search: CommitSearch, within: Within) -> list[Commit]:
            within = within._replace(path=path, since=since, until=until)
            if query.is_listing:
                return [with_snippet(each) for _, each in search.ordered("time", within, limit)]
            return matching(search, query, phrases, within, limit)

        commits = self._shown(self._searched(found, wait=query.history))
        return Commits(
            tuple(each._replace(snippet="") for each in commits) if query.compact else commits, notes
        )

    def _at_lines(self, query: Query, unsaved: str | None) -> Commits:
        from postil.history.at_line import commits_at

        code, anchor = self._library.code, Anchor.typed(query.at or "")
        path = self._inside(anchor.path) or ""
        source = code.source(path, unsaved)
        named = (
            each.lines
            for each in code.symbols(path, text=unsaved)
            if f".{each.name}".endswith(f".{anchor.symbol}")
        )
        span = anchor.lines or next(named, None)
        if not (source and span and 0 < span[0] <= len(source.lines)):
            if query.history and self._is_owner:
                raise BadCall(
                    f"at: there is no text at {query.at}. Give PATH:LINE, from the workspace's root."
                )
            return Commits()
        seconds = _ASKED_SECONDS if query.history else _GLANCE_SECONDS
        found = commits_at(self._require(), path, source.lines, span, seconds, wait=query.history)
        return found._replace(commits=_with_reverts(found.commits))

    def _searched(self, find: Callable[[CommitSearch, Within], list[Commit]], *, wait: bool) -> list[Commit]:
        """Put a question to the index, and mark the commits that were reverted."""
        work = self._catching_up

        def asked() -> list[Commit]:
            reaches, search = work.indexer.reach.holds, work.indexer.index.search()
            if not search or not work.indexer.is_current:
                return []
            return [
                each._replace(reverted_by=search.reverter(each, reaches))
                for each in find(search, Within(reaches))
            ]

        try:
            return asked()
        except IndexDamaged:
            work.indexer.index.discard()
            (work.wait if wait else work.glance)()
            return asked()

    def _shown(self, commits: Iterable[Commit]) -> tuple[Commit, ...]:
        """Return what the caller may see. A document's name or its commit could betray a hidden memory."""
        if self._is_owner:
            return tuple(commits)

        def without_documents(commit: Commit) -> Commit:
            code = [*filter(self._may_be_named, commit.files)]
            return commit._replace(files=tuple(code), file_count=len(code))

        return tuple(each for each in map(without_documents, commits) if each.files)

    def _may_be_named(self, path: str) -> bool:
        """Say whether the caller may learn that a commit changed this file or folder."""
        library = self._library
        if self._is_owner:
            return True
        is_document = any(name_on(each.shelf, f"{library.root}/{path}", False) for each in library.indexes)
        return not is_document and bool(library.disclosable([path]))

    def _inside(self, path: str) -> str | None:
        """Return a path as git spells it, or None for the whole workspace."""
        if (inside := relative(self._library.root, path, resolve=True)) is None:
            raise BadCall(f"{path} is outside the workspace. Give a file or folder within it.")
        return None if inside == "." else inside

    def _shallow(self) -> tuple[str, ...]:
        git = self._scopes.git
        return (_SHALLOW,) if git and (git.common_folder / "shallow").exists() else ()

    @property
    def _is_owner(self) -> bool:
        return self._library.caller.is_owner

    @property
    def _catching_up(self) -> CatchingUp:
        library, git = self._library, self._scopes.git or self._require()
        if library.common:
            return library.common.part(History)._catching_up
        with self._lock:
            if not self._work or self._work.indexer.git is not git:
                self._work = CatchingUp(Indexer(git, self._scopes.home.cache, self._scopes.cache), library)
            return self._work

    def _require(self, *, even_if_off: bool = False) -> Git:
        if refusal := self._why_unavailable(even_if_off):
            raise refusal
        assert self._scopes.git is not None
        return self._scopes.git

    def _why_unavailable(self, even_if_off: bool = False) -> Refused | None:
        scopes, caller = self._scopes, self._library.caller
        if Sensitivity.WORK.exceeds(caller.ceiling(Scope.PROJECT)):
            return Denied(
                f"Commit messages have sensitivity work, and this caller is {caller.trust}. "
                "The owner can change that under `callers` in their config."
            )
        if not scopes.git:
            return Refused(
                "This folder is not a git repository, so it has no history. Run Postil inside one."
            )
        if not (even_if_off or (scopes.config.history and scopes.user_config.history)):
            return Refused("History is turned off. Remove `history = false` from the config to search it.")
        return None


def _is_about_memories(query: Query) -> bool:
    """Say whether a query has a filter that only memories can meet."""
    filters = (query.kinds, query.tags, query.topic, query.statuses, query.scopes, query.sources)
    return any((*filters, query.min_impact, query.as_of, query.superseded))


def _with_reverts(commits: Sequence[Commit]) -> tuple[Commit, ...]:
    """Mark the commits that others of them undo. A revert changes the same lines, so no index is needed."""

    def reverter(commit: Commit) -> str | None:
        undoing = (each for each in commits if each.reverts and commit.hash.startswith(each.reverts))
        return next((each.hash for each in undoing if not reverter(each)), None)

    return tuple(each._replace(reverted_by=reverter(each)) for each in commits)


def _names_lines(query: Query) -> bool:
    anchor = Anchor.typed(query.at or "")
    return bool(anchor.lines or anchor.symbol)
