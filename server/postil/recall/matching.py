"""The memories of one workspace that match a query, before they are ranked."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from postil.library.references import Name
from postil.library.versions import Versions
from postil.library.view import View
from postil.model.anchor import Anchor
from postil.model.errors import BadCall
from postil.model.memory import Kind, Memory
from postil.model.query import Query, is_pasted
from postil.model.results import MatchedBy
from postil.model.times import micros
from postil.recall.filters import condition_for
from postil.recall.workspaces import SearchedWorkspace
from postil.search import conditions
from postil.search.conditions import Condition, among, every
from postil.search.query_terms import QueryTerm, stop_words_in
from postil.search.schema import Facet, Flag, key_of
from postil.search.scoring import Match, Search
from postil.store import files

_INHERITED = 0.9
"""A successor ranks a little below where its matching predecessor would have."""
_OLD_VERSIONS = 100
"""Of the old versions that match, so many lead to their successors, the best first."""
_WEIGHED = 500
"""A listing by utility weighs this many of the newest, and as many of the highest impact."""
_SENTENCE_WORDS = 5
_TRACE_WORDS = 3
"""A query of this many words may be an error message."""


@dataclass(slots=True, eq=False, repr=False)
class Candidate:
    memory: Memory
    place: SearchedWorkspace
    relevance: float = 1.0
    partial: bool = False
    closed: bool = False
    """Superseded or expired, and so below every open memory."""
    order: tuple[int, ...] = ()
    """Where there is no text to match: its distance from the code, or its age."""
    evidence: float = 0.0
    """How well its symptoms or anchors explain an error, from 0 to 1."""
    matched_by: MatchedBy | None = None
    """Why it explains the error of a raw query, if it does."""
    meaning: float | None = None
    """How near it is in meaning, from 0 to 1."""
    via: int | None = None
    """The key of the old version that matched in its place."""
    factors: dict[str, float] | None = None
    score: float = 0.0
    duplicates: tuple[str, ...] = ()
    mention: str | None = None
    """The paragraph that names the code asked about, if no anchor ties it there."""


class Matches(NamedTuple):
    candidates: list[Candidate]
    total: int
    versions_collapsed: int = 0
    note: str | None = None


def matches(
    place: SearchedWorkspace, query: Query, sought: Sequence[QueryTerm] | None, phrases: list[str], depth: int
) -> Matches:
    """Return a query's best matches, at least `depth` of them. `sought` is None for a listing."""
    nearest, paragraphs = _nearest(place, query) if query.at else (None, {})
    found = _matches(place, query, sought, phrases, depth, nearest)
    for each in found.candidates if paragraphs else ():
        each.mention = paragraphs.get(key_of(each.memory))
    return found


def _matches(
    place: SearchedWorkspace,
    query: Query,
    sought: Sequence[QueryTerm] | None,
    phrases: list[str],
    depth: int,
    nearest: dict[int, int] | None,
) -> Matches:
    library, view, finder = place
    present = library.clock()
    moment, strict = query.as_of or present, query.as_of is not None
    versions = view.versions(moment, strict=strict)
    passing = condition_for(query, view, present, [] if nearest is None else [among(nearest)])
    closed = [versions.condition] if versions else []
    if query.superseded:
        closed.append(conditions.up_to("closes", moment))
        closed += [] if strict else [conditions.has(Facet.FLAG, [Flag.REPLACED])]
    is_open = every([passing], closed) if closed else passing
    hides_versions = bool(versions) and not query.superseded

    stop_words = [] if is_pasted(query.text) else stop_words_in(query.text)
    search = (
        None if sought is None else Search(finder, sought, [*map(conditions.phrase, phrases)], stop_words)
    )
    if search is None or sought is None:
        candidates, total = _listed(place, is_open, nearest, depth, query.by_utility)
        result = Matches(
            candidates, total, finder.count(every([passing, closed[0]])) if hides_versions else 0
        )
    else:
        if hides_versions:
            # The set of superseded memories is costly in a search, so only this one has it.
            olds = search.sift(every([search.matching, closed[0]]), passing, len(versions.superseded))
            passed = sum(1 for each in olds if each.relevance)
            found = _Found(place, search, passing, depth, versions.superseded, passed)
            found.add_successors(versions, olds)
        else:
            olds, found = [], _Found(place, search, is_open, depth)
        found.add_named(query)
        if _may_be_error(query, view):
            found.add_explanations(query, versions)
        note = (
            found.add_meaning(query, sought) if library.scopes.user_config.semantic and not phrases else None
        )
        result = Matches([*found.candidates.values()], found.total, len(olds), note)
    if not query.superseded:
        return result
    is_closed = every([passing, conditions.either(closed)])
    if search:
        found = _Found(place, search, is_closed, depth)
        old, count = [*found.candidates.values()], found.total
    else:
        old, count = _listed(place, is_closed, nearest, depth, query.by_utility)
    for candidate in old:
        candidate.closed = True
    if query.only_superseded:
        return Matches(old, count)
    return result._replace(candidates=result.candidates + old, total=result.total + count)


class _Found:
    """The best matches by keywords, to which other evidence adds more."""

    def __init__(
        self,
        place: SearchedWorkspace,
        search: Search,
        passing: Condition,
        depth: int,
        hidden: Collection[int] = (),
        hidden_matches: int = 0,
    ) -> None:
        """`hidden` are keys to leave out, of which `hidden_matches` match and pass."""
        self._place, self._search, self._passing, self._depth = place, search, passing, depth
        self._hidden = hidden
        self.candidates: dict[int, Candidate] = {}
        self._wordless: set[int] = set()
        best, count = search.best(passing, depth + hidden_matches)
        self._best_hidden = [match for match in best if match.key in hidden]
        best = [match for match in best if match.key not in hidden][:depth]
        self._matching = count - hidden_matches
        for match in best:
            self._admit(match)
        self._cut = best[-1].rank if len(best) == depth else (True, 0.0)

    @property
    def total(self) -> int:
        return self._matching + len(self._wordless)

    def add_successors(self, versions: Versions, olds: Sequence[Match]) -> None:
        """A match on an old version counts for the current one. `olds` are sifted by the filters."""
        filtered_out = [each.key for each in olds if not each.relevance]
        rated = self._search.rate(among(filtered_out), self._depth) if filtered_out else []
        # Any other old version ranks below the cut, and so adds to the count alone.
        origins = {each.key: each for each in sorted(self._best_hidden + rated, key=lambda each: each.rank)}
        leading = [*dict.fromkeys([*origins, *(each.key for each in olds)])]
        if not (ends := versions.current(leading[: max(_OLD_VERSIONS, self._depth)])):
            return
        for end in self._search.sift(every([self._passing, among(ends)]), self._search.matching, len(ends)):
            if not end.relevance:
                self._wordless.add(end.key)
            if origin := origins.get(ends[end.key]):
                heir = end._replace(partial=origin.partial, relevance=origin.relevance * _INHERITED)
                own = self.candidates.get(end.key)
                if heir.rank < ((own.partial, -own.relevance) if own else self._cut):
                    self.candidates[end.key] = Candidate(
                        end.memory, self._place, heir.relevance, heir.partial, via=origin.key
                    )

    def add_named(self, query: Query) -> None:
        """A query that is a playbook's id, or an id that a file states, asks for that memory."""
        if len(query.text.split(maxsplit=1)) != 1:
            return
        name = Name(query.text)
        named = name.among(self._place.finder.select(conditions.has(Facet.ID, [name.id])))
        asked = [
            each for each in named if each.kind is Kind.PLAYBOOK or not each.path.endswith(f"{each.id}.md")
        ]
        for match in self._rate([key_of(each) for each in asked]):
            if not match.relevance:
                candidate = self._admit(match)
                candidate.evidence, candidate.partial = 1.0, False

    def add_explanations(self, query: Query, versions: Versions) -> None:
        """Add the memories that bear on an error. What an old version explains, the current one does."""
        from postil.recall.error_matching import evidence_for

        found = evidence_for(self._place, query.text, self._passing if query.raw else None)
        evidence = {key_of(each.memory): each for each in found}
        for key, origin in versions.current([key for key in evidence if key in self._hidden]).items():
            if key not in evidence or not evidence[key].matched_by:
                evidence[key] = evidence[origin]
        for match in sorted(self._rate(evidence), key=lambda each: evidence[each.key].rank)[: self._depth]:
            candidate = self._admit(match)
            candidate.evidence, candidate.partial = evidence[match.key].strength, False
            candidate.matched_by = evidence[match.key].matched_by if query.raw else None

    def add_meaning(self, query: Query, sought: Sequence[QueryTerm]) -> str | None:
        """Add the memories that are near in meaning, and return a note for the caller if there is one."""
        from postil.library.semantic import Semantic

        meaning, finder = self._place.library.part(Semantic), self._place.finder
        narrowed = not replace(query, text="", raw=False).is_briefing or query.since or query.until
        if near := meaning.similarity(
            finder, query.text, sought, finder.keys(self._passing) if narrowed else None
        ):
            for match in self._rate([key for key in near.nearest if key not in self.candidates]):
                self._admit(match)
            # The memory that holds an identifier stays ahead of any that merely resembles it.
            exact = len(sought) < _SENTENCE_WORDS and any(each.is_identifier for each in sought)
            for candidate, score in zip(
                self.candidates.values(), near.scores([*self.candidates]), strict=True
            ):
                candidate.meaning, candidate.partial = score, candidate.partial and exact
        return meaning.note

    def _rate(self, keys: Collection[int]) -> list[Match]:
        """Add those of these memories that pass the filters as matches, whatever their own words."""
        keys = [key for key in keys if key not in self._hidden]
        rated = self._search.rate(every([self._passing, among(keys)]), len(keys)) if keys else []
        self._wordless.update(match.key for match in rated if not match.relevance)
        return rated

    def _admit(self, match: Match) -> Candidate:
        if match.key not in self.candidates:
            self.candidates[match.key] = Candidate(match.memory, self._place, match.relevance, match.partial)
        return self.candidates[match.key]


def _may_be_error(query: Query, view: View) -> bool:
    """Say whether a query could be an error that some memory explains. It spares most queries that search."""
    if query.raw or len(query.text.split(maxsplit=_TRACE_WORDS)) < _TRACE_WORDS:
        return query.raw
    frames = re.search(r"[:(]\d|line \d", query.text)
    flags = (Flag.SYMPTOMS, Flag.ANCHORED) if frames else (Flag.SYMPTOMS,)
    return any(view.finder.frequency("facet", f"{Facet.FLAG}:{flag}") for flag in flags)


def _listed(
    place: SearchedWorkspace,
    condition: Condition,
    nearest: dict[int, int] | None,
    depth: int,
    by_utility: bool,
) -> tuple[list[Candidate], int]:
    if nearest is not None:
        memories = place.finder.select(condition)
        return [Candidate(each, place, order=(nearest[key_of(each)],)) for each in memories], len(memories)
    depth = max(depth, _WEIGHED) if by_utility else depth
    memories, total = place.finder.newest(condition, depth)
    if by_utility and total > len(memories):
        memories = [*dict.fromkeys(memories + place.finder.newest(condition, depth, "impact")[0])]
    if total > len(memories):
        # The index cannot order by git's dates.
        dated = sorted(place.view.dated_by_git, key=_age)
        passing = place.finder.keys(every([condition, among(map(key_of, dated))])) if dated else set()
        missed = passing - set(map(key_of, memories))
        memories += place.finder.select(among([key for key in map(key_of, dated) if key in missed][:depth]))
    return [
        Candidate(each, place, order=(_age(each if each.created else place.view.dated(each)),))
        for each in memories
    ], total


def _age(memory: Memory) -> int:
    return -micros(memory.touched)


def _nearest(place: SearchedWorkspace, query: Query) -> tuple[dict[int, int], dict[int, str]]:
    """Return the place in line of each memory about `query.at`, and the paragraphs of those that only mention it."""
    library, anchor = place.library, Anchor.typed(query.at or "")
    path = files.relative(library.root, anchor.path, resolve=True)
    if path is None:
        if query.all_workspaces:
            return {}, {}
        raise BadCall(f"at: {anchor.path} is outside the workspace. Give PATH or PATH:LINE within it.")
    line = anchor.lines[0] if anchor.lines else None
    # To a governed caller, an error would show which files and names exist.
    tells_of_files = library.caller.is_local_owner and not query.all_workspaces
    if line == 0:
        raise BadCall("at: lines count from 1.")
    if anchor.symbol:
        named = [each for each in library.code.symbols(path) if f".{each.name}".endswith(f".{anchor.symbol}")]
        if not named and not tells_of_files:
            return {}, {}
        if not named:
            raise BadCall(f"at: {path} defines no {anchor.symbol}. Give PATH or PATH:LINE.")
        line = named[0].lines[0]
    from postil.library.at_code import MemoriesAtCode
    from postil.library.mentions import Mentions

    memories = library.part(MemoriesAtCode).at(place.view, path, line)
    mentioning = [
        each for each in library.part(Mentions).at(place.view, path, line) if each.memory not in memories
    ]
    memories += (each.memory for each in mentioning)
    if not memories and tells_of_files and not os.path.exists(os.path.join(library.root or "", path)):
        raise BadCall(f"at: the workspace has no {path}. Give PATH or PATH:LINE, from the workspace's root.")
    places = {key_of(memory): number for number, memory in enumerate(memories)}
    return places, {key_of(each.memory): each.paragraph for each in mentioning}
