"""Finding commits in their index, and measuring how well each matches."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import log
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

from postil.model.commits import Commit
from postil.search import commit_schema
from postil.search.commit_schema import SCHEMA, Stored
from postil.search.commit_words import CommitVocabulary
from postil.search.exact_names import count_spelled
from postil.search.finder import clamp
from postil.search.query_terms import QueryTerm
from postil.search.snapshot import file_sizes, guarded, none_cut_short
from postil.search.synonyms import FILLERS

# The weights below were tuned on the questions named in docs/performance.md.
_REASON, _NO_REASON = 0.6, 0.8
"""What a stated reason adds to a score at most, and what is left of the score of a commit that is only a title."""
_NAMES = 1.0
"""What spelling a query's names exactly adds to a score at most."""
_UNASKED_WORDS = 2
"""A query counts as so many rare words longer than it is, since a few words meet by chance easily."""
_UNKNOWN = 2
"""A word that no commit has, even abbreviated, counts as so many rare words: it hints at another subject."""
_CANDIDATES = 20
_MOST_REVERTS = 3
_KEPT_READ, _KEPT_ANSWERS = 100, 32

Reaches = Callable[[int], bool]
"""Says whether the checkout's HEAD reaches the commit of a key."""


class Within(NamedTuple):
    """The commits that a search may give."""

    reaches: Reaches
    path: str | None = None
    since: int | None = None
    until: int | None = None
    code: bool = False
    """Whether the code that a commit changed is searched too."""


class Match(NamedTuple):
    commit: Commit
    strength: float
    """Its score over the worth of the query's words."""
    words: int
    """How many of the query's telling words it has."""
    has_all: bool
    share: float
    """Their share of the query, with rare words counting more."""
    surprise: float
    """How unlikely chance makes them. Above 1, no commit of this history would have them all by chance."""


class CommitSearch:
    """One state of the index."""

    def __init__(self, searcher: tantivy.Searcher, folder: Path) -> None:
        self._searcher, self._sizes = searcher, file_sizes(folder)
        self.vocabulary = CommitVocabulary(searcher)
        self._answers: dict[Hashable, list[Commit]] = {}
        self._stored: dict[tuple[int, int], Stored] = {}

    def intact(self) -> bool:
        return none_cut_short(self._sizes)

    def answered(self, key: Hashable, find: Callable[[], list[Commit]]) -> list[Commit]:
        """Return what `find` gave for this key before, if it is still known. Most keystrokes change no word."""
        if len(answers := self._answers) >= _KEPT_ANSWERS:
            answers = self._answers = {}
        return answers[key] if key in answers else answers.setdefault(key, find())

    def matches(
        self, sought: Sequence[QueryTerm], within: Within, limit: int, names: Sequence[str] = ()
    ) -> Iterator[Match]:
        """Yield the best matches, somewhat more than `limit` of them, each read only when it is asked for."""
        with guarded():
            words = self.vocabulary.weighed(sought, in_code=within.code)
            clauses = [(Occur.Should, each) for word in words for each in word.clauses]
            hits = self._reached(Query.boolean_query(clauses), within, limit + _CANDIDATES) if clauses else []
            reasons = self._searcher.fast_field_values("reason", [address for _, address in hits])
        scores = [
            score * (1 + _REASON * why**0.5 if why else _NO_REASON)
            for (score, _), why in zip(hits, reasons, strict=True)
        ]
        if names:
            spelled = (count_spelled(names, self._read(address).commit.text) for _, address in hits)
            scores = [
                score * (1 + _NAMES * count / (len(names) + 1))
                for score, count in zip(scores, spelled, strict=True)
            ]
        required = [each for each in words if each.typed.required]
        whole, chance = sum(each.worth for each in required) or 1, log(self.vocabulary.size + 2)
        missing = (each for each in required if not each.is_known and each.typed.written not in FILLERS)
        unknown = sum(1 if each.forms else _UNKNOWN for each in missing)
        asked = sum(each.worth for each in required if each.is_known)
        asked += (unknown + _UNASKED_WORDS) * self.vocabulary.rarest
        for score, (_, address) in sorted(zip(scores, hits, strict=True), key=lambda each: -each[0]):
            stored = self._read(address)
            held = [(word, worth) for word in required if (worth := word.worth_in(stored))]
            total = sum(worth for _, worth in held)
            count = sum(word.typed.written not in FILLERS for word, _ in held)
            has_all = len(held) == len(required)
            yield Match(stored.commit, score / asked, count, has_all, total / whole, total / chance)

    def ordered(self, field: str, within: Within, limit: int) -> Iterator[tuple[float, Commit]]:
        """Yield the commits with the greatest `time` or `merit`, each with that value."""
        with guarded():
            hits = self._reached(Query.all_query(), within, limit, field)
            values = self._searcher.fast_field_values(field, [address for _, address in hits])
        return ((value or 0, self._commit(address)) for value, (_, address) in zip(values, hits, strict=True))

    def reverting(self, commit: Commit, reaches: Reaches) -> list[Commit]:
        """Return the commits that say that they revert one with the same first digits."""
        facet = commit_schema.reverts(commit.hash)
        with guarded():
            if not self.vocabulary.frequency("facet", facet):
                return []
            hits = self._reached(Query.term_query(SCHEMA, "facet", facet), Within(reaches), _MOST_REVERTS)
        return [self._commit(address) for _, address in hits]

    def _reached(
        self, query: Query, within: Within, limit: int, order: str | None = None
    ) -> list[tuple[float, tantivy.DocAddress]]:
        """Search, and go deeper while too many hits belong to other branches or to rewritten history."""
        filters = (
            [Query.term_query(SCHEMA, "facet", commit_schema.changes(within.path))] if within.path else []
        )
        if within.since is not None or within.until is not None:
            until = 1 << 62 if within.until is None else within.until
            filters.append(Query.range_query(SCHEMA, "time", FieldType.Integer, within.since or 0, until))
        if filters:
            required = [query, *(Query.const_score_query(each, 0) for each in filters)]
            query = Query.boolean_query([(Occur.Must, each) for each in required])
        searcher, depth = self._searcher, limit
        while True:
            hits = searcher.search(query, clamp(depth, searcher), count=False, order_by_field=order).hits
            keys = searcher.fast_field_values("key", [address for _, address in hits])
            kept = [hit for hit, key in zip(hits, keys, strict=True) if within.reaches(int(key or 0))]
            if len(kept) >= limit or len(hits) < depth:
                return kept[:limit]
            depth *= 4

    def _read(self, address: tantivy.DocAddress) -> Stored:
        """Read a commit for matching. The next keystroke mostly finds the same ones."""
        if (found := self._stored.get(place := (address.segment_ord, address.doc))) is None:
            if len(self._stored) >= _KEPT_READ:
                self._stored = {}
            with guarded():
                found = self._stored[place] = Stored(self._searcher.doc(address))
        return found

    def _commit(self, address: tantivy.DocAddress) -> Commit:
        with guarded():
            return commit_schema.commit_of(self._searcher.doc(address))
