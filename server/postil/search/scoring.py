"""BM25 for one query, over several indexes."""

from collections.abc import Sequence
from functools import cache
from math import log
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from postil.model.memory import Memory
from postil.search import conditions
from postil.search.conditions import Condition
from postil.search.finder import Finder, clamp, count_of
from postil.search.query_terms import QueryTerm
from postil.search.schema import SCHEMA, Facet, Flag
from postil.search.snapshot import Snapshot, guarded

# The weights below were tuned on the sets named in docs/performance.md.
_HEAD = 0.75
"""Extra weight of a term in the title, summary, tags, symptoms or triggers, by its rarity among those."""
_STOP_WORD = 0.3
"""Weight of a question's stop word in those same fields. It never makes a match."""
_RARITY = 0.75
"""In a long query, a word's rarity counts again to this power, so that boilerplate does not add up."""
_AS_WRITTEN = 0.1
"""Extra weight of a word in the very form that was typed."""
_PRESENCE = 0.3
"""What a word earns by being there at all, however long the memory (BM25+)."""
_SHORT_QUERY = 12
"""Those two count up to this many words: a long query would match some of them in every long memory."""
_FULL_MATCH_WORDS = range(2, 5)
"""In a query of so few keywords, a memory with every word comes before any without."""
_FULL_MATCH = 1024.0
"""A mark that no BM25 score of so few words reaches."""
_EVERY_DOCUMENT = f"{Facet.FLAG}:{Flag.ALL}"


class Match(NamedTuple):
    key: int
    relevance: float
    partial: bool
    """It lacks one of a short query's words."""
    snapshot: Snapshot
    address: tantivy.DocAddress

    @property
    def rank(self) -> tuple[bool, float]:
        """What sorts the best first."""
        return self.partial, -self.relevance

    @property
    def memory(self) -> Memory:
        """Read from the index only when asked for."""
        return self.snapshot.memory(self.address)


class Search:
    def __init__(
        self,
        finder: Finder,
        sought: Sequence[QueryTerm],
        phrases: Sequence[Condition] = (),
        stop_words: Sequence[str] = (),
    ) -> None:
        self._finder, self._sought, self._stop_words = finder, sought, stop_words
        required = [word for word in sought if word.required]
        are_keywords = (
            len(required) in _FULL_MATCH_WORDS and len(required) + len(stop_words) in _FULL_MATCH_WORDS
        )
        self._marks_full = are_keywords or (len(required) == 1 and bool(required[0].parts))
        self._frequency, self._held = cache(finder.frequency), set[tuple[str, str]]()
        with guarded():
            self._queries = [self._scored(searcher) for _, searcher in finder.searched]
        terms = (
            Query.term_query(SCHEMA, field, term, "basic") for field, term in self._held if field != "head"
        )
        self.matching = conditions.every([conditions.either(terms), *phrases])
        """The condition that its matches meet. It costs a fraction of scoring them."""
        if phrases:
            holds = Query.const_score_query(conditions.every(phrases), 0)
            self._queries = [conditions.every([each, holds]) for each in self._queries]

    def best(self, condition: Condition, limit: int) -> tuple[list[Match], int]:
        """The best matches that meet a condition, and the number of all."""
        return self._run(Occur.Must, condition, limit)

    def rate(self, condition: Condition, limit: int) -> list[Match]:
        """The memories that meet a condition, with a relevance of 0 for those that do not match."""
        return self._run(Occur.Should, condition, limit)[0]

    def sift(self, condition: Condition, test: Condition, limit: int) -> list[Match]:
        """Return the memories that meet a condition, unscored: with a relevance of 1 if they pass a test, else 0."""
        query = _marked(condition, Occur.Should, Query.const_score_query(test, 1))
        with guarded():
            return [
                Match(key, score, True, snapshot, address)
                for snapshot, searcher in self._finder.searched
                for key, score, address in _hits(searcher, query, limit)[0]
            ]

    def _run(self, occur: Occur, condition: Condition, limit: int) -> tuple[list[Match], int]:
        found: list[Match] = []
        total = 0
        with guarded():
            for (snapshot, searcher), scored in zip(self._finder.searched, self._queries, strict=True):
                hits, count = _hits(searcher, _marked(condition, occur, scored), limit)
                total += count
                for key, score, address in hits:
                    full = self._marks_full and score >= _FULL_MATCH
                    relevance = max(score - _FULL_MATCH, 1e-4) if full else score
                    partial = not full if self._marks_full else not score
                    found.append(Match(key, relevance, partial, snapshot, address))
        if len(self._queries) > 1:
            found.sort(key=lambda match: match.rank)
        return found[:limit], total

    def _scored(self, searcher: tantivy.Searcher) -> Query:
        """BM25, with each term's weight corrected from this index's frequency to that in the corpus."""
        sought, frequency = self._sought, self._frequency
        own_size, size = searcher.doc_freq("facet", _EVERY_DOCUMENT), frequency("facet", _EVERY_DOCUMENT)

        def weighted(field: str, term: str, weight: float, at_least: int = 0) -> list[Query]:
            if not (own := searcher.doc_freq(field, term)):
                return []
            self._held.add((field, term))
            overall = max(frequency(field, term), at_least)
            boost = weight * _idf(overall, size) / _idf(own, own_size)
            return [Query.boost_query(Query.term_query(SCHEMA, field, term, "freq"), boost)]

        def anywhere(term: str, weight: float, commonest: int = 0) -> list[Query]:
            if not (in_text := weighted("text", term, weight, commonest)):
                return []
            stands_in = frequency("text", term) < commonest
            return in_text + weighted("head", term, weight * _HEAD, commonest if stands_in else 0)

        clauses: list[Query] = []
        is_short = len(sought) <= _SHORT_QUERY
        for word in sought:
            # A rare completion must not outweigh a common one, nor the word that was typed.
            commonest = max(frequency("text", term) for term in word.terms)
            rarity = 1.0 if is_short else (_idf(commonest or 1, size) / _idf(1, size)) ** _RARITY
            forms = [anywhere(term, weight * rarity, commonest) for term, weight in word.terms.items()]
            forms = [*filter(None, forms)]
            clauses += (
                forms[0]
                if len(forms) == 1
                else [Query.disjunction_max_query([*map(conditions.either, forms)])]
            )
            if is_short and len(sought) > 1:
                clauses.append(Query.const_score_query(_present(word), _PRESENCE * _idf(commonest, size)))
            clauses += weighted("words", word.written, _AS_WRITTEN, commonest) if is_short else ()
            for term, weight in word.parts.items():
                clauses += anywhere(term, weight * rarity)
        if self._marks_full:
            every_word = conditions.every(_present(word) for word in sought if word.required)
            clauses.append(Query.const_score_query(every_word, _FULL_MATCH))
        extra = [
            (Occur.Should, each) for term in self._stop_words for each in weighted("head", term, _STOP_WORD)
        ]
        matching = conditions.either(clauses)
        return Query.boolean_query([(Occur.Must, matching), *extra]) if extra else matching


def _marked(condition: Condition, occur: Occur, scored: Query) -> Query:
    return Query.boolean_query([(occur, scored), (Occur.Must, Query.const_score_query(condition, 0))])


def _hits(
    searcher: tantivy.Searcher, query: Query, limit: int
) -> tuple[list[tuple[int, float, tantivy.DocAddress]], int]:
    """Return the key, score and address of the best documents, and the number of all."""
    result = searcher.search(query, clamp(limit, searcher))
    hits = result.hits
    keys = searcher.fast_field_values("key", [address for _, address in hits])
    return [(int(key or 0), *hit) for key, hit in zip(keys, hits, strict=True)], count_of(result)


def _present(word: QueryTerm) -> Query:
    return conditions.either(Query.term_query(SCHEMA, "text", term, "basic") for term in word.terms)


def _idf(frequency: int, size: int) -> float:
    return log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))
