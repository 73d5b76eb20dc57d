"""The door to a workspace's history: commits for recall, suggestions, and keeping one as a memory."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from postil.history import access, reverts
from postil.history.catching_up import CatchingUp
from postil.history.indexer import Indexer
from postil.history.matching import matching, with_snippet
from postil.library.library import Library
from postil.model.anchor import Anchor
from postil.model.commits import ORIGIN, Commit, Commits
from postil.model.errors import BadCall, NotFound, Refused
from postil.model.memory import Memory, Scope
from postil.model.query import DEFAULT_LIMIT, Query
from postil.model.results import Hit, Recall
from postil.recall import budget
from postil.recall.syntax import read_syntax
from postil.search import conditions
from postil.search.commit_search import CommitSearch, Within
from postil.search.schema import Facet
from postil.search.snapshot import IndexDamaged
from postil.store.files import relative

_BESIDE_MEMORIES = 3
_MOST, _ALL = 1000, 10**8
"""The most commits that a recall gives, and that a list does."""
_BESIDE_SECONDS, _ASKED_SECONDS = 0.8, 1.0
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
        try:
            return bool(access.repository(self._library))
        except Refused:
            return False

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
        if query.is_briefing or (query.is_listing and not query.at) or not self.is_available:
            return reply
        query, phrases = self._read(query)
        if _is_about_memories(query) or (query.is_listing and not _names_lines(query)):
            return reply
        kept = {hit.memory.origin for hit in reply.memories}
        try:
            found = self._find(query, phrases, _limit(query, _BESIDE_MEMORIES, _BESIDE_MEMORIES))
        except Refused as error:
            found = Commits(notes=(f"Git's history was not searched: {error}",) if self._is_owner else ())
        commits = tuple(each for each in found.commits if ORIGIN + each.hash not in kept)
        notes = (*found.notes, *(self._shallow() if commits or not reply.memories else ()))
        if not commits and not notes:
            return reply
        return budget.with_history(reply, commits, notes, budget.allowed(self._library, query))

    def recall(self, query: Query, unsaved: str | None = None) -> Recall:
        """Answer with commits alone. `unsaved` is the editor's text of the file that `query.at` names."""
        reply = self._alone(query, _limit(query, DEFAULT_LIMIT, _MOST), unsaved)
        return budget.fit(reply, budget.allowed(self._library, query))

    def list_all(self, query: Query) -> Recall:
        """Answer with every commit that matches: no limit and no budget, unless the query sets them."""
        return budget.fit(self._alone(query, _limit(query, _ALL, _ALL)), query.budget or 0)

    def suggest(self, path: str | None = None, limit: int = DEFAULT_LIMIT) -> Commits:
        """Return the commits most worth keeping, of all or of those that changed a file or folder."""
        from postil.history import suggestions

        git, library = access.repository(self._library), self._library
        inside = self._inside(path) if path else None
        notes = [*self._catching_up.wait()]
        done = {
            *library.ledger.dismissed(ORIGIN),
            *library.ask(lambda view: view.finder.facet_values(Facet.ORIGIN)),
        }

        def found(search: CommitSearch, within: Within) -> list[Commit]:
            def is_new(commit: Commit) -> bool:
                reverting = partial(search.reverting, reaches=within.reaches)
                return ORIGIN + commit.hash not in done and not reverts.marked(commit, reverting).reverted_by

            rated = search.ordered(
                "merit", within._replace(path=inside), len(done) + 400 + 10 * min(limit, _MOST)
            )
            best = suggestions.best(git, library.code, rated, is_new, limit)
            notes.extend(best.notes)
            return [*best.commits]

        commits = access.shown(self._library, map(with_snippet, self._searched(found, wait=True)))
        return Commits(commits, (*notes, *self._shallow()))

    def get(self, revision: str) -> Commit:
        """Read the commit that a hash or any other revision names. Raises NotFound."""
        from postil.history.log import read_commit

        git = access.repository(self._library, even_if_off=True)
        if not (hash := git.commit(revision)):
            git.run("rev-parse", "--git-dir")  # Raises if the fault is git's.
        if not hash or not (shown := access.shown(self._library, [with_snippet(read_commit(git, hash))])):
            raise NotFound(f"This clone has no commit '{revision}'. `postil suggest` lists some.")
        return shown[0]

    def anchors(self, commit: Commit) -> list[Anchor]:
        """Return where a memory made from a commit would be anchored."""
        from postil.history.standing import anchors_for

        return anchors_for(access.repository(self._library, even_if_off=True), self._library.code, commit)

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

    def _alone(self, query: Query, limit: int, unsaved: str | None = None) -> Recall:
        access.repository(self._library)
        asked, phrases = self._read(query)
        if _is_about_memories(asked):
            raise BadCall(
                "history: commits can be narrowed only by at, since, until and days. Drop the other filters."
            )
        found = self._find(asked, phrases, limit, unsaved)
        return Recall(query.text[:200], history=found.commits, notes=(*found.notes, *self._shallow()))

    def _read(self, query: Query) -> tuple[Query, Sequence[str]]:
        finder = self._library.latest().finder
        return read_syntax(
            query, self._library.clock(), lambda *pair: bool(finder.count(conditions.has(pair[0], pair[1:])))
        )

    def _find(self, query: Query, phrases: Sequence[str], limit: int, unsaved: str | None = None) -> Commits:
        path = self._inside(Anchor.typed(query.at).path) if query.at and limit else None
        if not limit or (path and not access.may_be_named(self._library, path)):
            return Commits()
        since, until = (int(each.timestamp()) if each else None for each in (query.since, query.until))

        def found(search: CommitSearch, within: Within) -> list[Commit]:
            # To anyone else, a match would show which names the code has.
            code = self._library.caller.is_local_owner
            within = within._replace(path=path, since=since, until=until, code=code)
            if query.is_listing:
                return [with_snippet(each) for _, each in search.ordered("time", within, limit)]
            return matching(search, query, phrases, within, limit)

        if query.is_listing and _names_lines(query):
            traced, notes = self._at_lines(query, path or "", unsaved)
            commits = [
                with_snippet(each) for each in traced if (since or 0) <= each.time <= (until or each.time)
            ]
        else:
            notes = self._catching_up.wait() if query.history else self._catching_up.briefly()
            commits = self._searched(found, wait=query.history)
        shown = access.shown(self._library, commits)[:limit]
        return Commits(tuple(each._replace(snippet="") for each in shown) if query.compact else shown, notes)

    def _at_lines(self, query: Query, path: str, unsaved: str | None) -> Commits:
        from postil.history.at_line import commits_at

        code, anchor = self._library.code, Anchor.typed(query.at or "")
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
        seconds = _ASKED_SECONDS if query.history else _BESIDE_SECONDS
        found = commits_at(
            access.repository(self._library), path, source.lines, span, seconds, wait=query.history
        )
        # A revert changes the same lines, so no index is needed to find it.
        commits = tuple(reverts.marked(each, lambda _: found.commits) for each in found.commits)
        return Commits(commits, found.notes if self._is_owner else ())

    def _searched(self, find: Callable[[CommitSearch, Within], list[Commit]], *, wait: bool) -> list[Commit]:
        """Put a question to the index, and mark the commits that were reverted."""
        work = self._catching_up

        def asked() -> list[Commit]:
            reaches, search = work.indexer.reach.holds, work.indexer.index.search()
            if not search or not work.indexer.is_current:
                return []
            reverting = partial(search.reverting, reaches=reaches)
            return [reverts.marked(each, reverting) for each in find(search, Within(reaches))]

        try:
            return asked()
        except IndexDamaged:
            work.indexer.index.discard()
            (work.wait if wait else work.briefly)()
            return asked()

    def _inside(self, path: str) -> str | None:
        """Return a path as git spells it, or None for the whole workspace."""
        if (inside := relative(self._library.root, path, resolve=True)) is None:
            raise BadCall(f"{path} is outside the workspace. Give a file or folder within it.")
        return None if inside == "." else inside

    def _shallow(self) -> tuple[str, ...]:
        git = self._scopes.git
        return (_SHALLOW,) if git and git.shallow_edges() else ()

    @property
    def _is_owner(self) -> bool:
        return self._library.caller.is_owner

    @property
    def _catching_up(self) -> CatchingUp:
        library, git = self._library, self._scopes.git or access.repository(self._library)
        if library.common:
            return library.common.part(History)._catching_up
        with self._lock:
            if not self._work or self._work.indexer.git is not git:
                self._work = CatchingUp(Indexer(git, self._scopes.home.cache, self._scopes.cache), library)
            return self._work


def _limit(query: Query, default: int, most: int) -> int:
    return min(default if query.limit is None else query.limit, most)


def _is_about_memories(query: Query) -> bool:
    """Say whether a query has a filter that only memories can meet."""
    filters = (query.kinds, query.tags, query.topic, query.statuses, query.scopes, query.sources)
    return any((*filters, query.min_impact, query.as_of, query.superseded, query.freshness, query.authors))


def _names_lines(query: Query) -> bool:
    anchor = Anchor.typed(query.at or "")
    return bool(anchor.lines or anchor.symbol)
