"""Finding commits in their index, and telling a good match from one that only shares a word."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import log
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

from postil.model.commits import Commit
from postil.search import analysis
from postil.search.finder import clamp
from postil.search.query_terms import QueryTerm
from postil.search.schema import term
from postil.search.snapshot import file_sizes, guarded, none_cut_short
from postil.search.synonyms import FILLERS, synonyms_of
from postil.sources.formats import DOCUMENTS

_HEAD, _PRESENCE, _REASON = 0.3, 0.6, 0.35
"""What a word in the title, a word's being there at all, and a stated reason add to a score."""
_NO_REASON = 0.85
"""What is left of the score of a commit that is only a title."""
_UNKNOWN_WORD = 0.6
"""A word that no commit has counts as this share of the rarest."""
_SYNONYM, _FILLER, _PART = 0.8, 0.3, 0.3
"""What a synonym, a word that says little, and a part of an identifier count for."""
_SENTENCE = 3
"""A query of so many words is widened by synonyms, and no longer by corrections."""
_RARE = 0.7
_CANDIDATES = 20
_KEPT_READ = 100


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("head", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("words", tokenizer_name="words", index_option="basic")
    builder.add_text_field("facet", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("key", fast=True)
    builder.add_integer_field("time", fast=True)
    builder.add_float_field("reason", fast=True)
    builder.add_float_field("merit", fast=True)
    builder.add_bytes_field("record", stored=True)
    return builder.build()


SCHEMA = _schema()
Reaches = Callable[[int], bool]
"""Says whether the checkout's HEAD reaches the commit of a key."""


def key_of(hash: str) -> int:
    return int(hash[:15], 16)


_DOCUMENTS = (*DOCUMENTS, ".mdc", ".mdx", ".tour")


def reverts(hash: str) -> str:
    """Return the facet of the commits that undo this one, which they may name by seven digits."""
    return f"reverts:{hash[:7]}"


def searched_text(commit: Commit) -> str:
    """Return what a query is matched with. The source files of a small commit say what its message is about."""
    # A document's name may be that of a memory which is hidden from some who search.
    code = (each for each in commit.files if commit.file_count <= 5 and not each.lower().endswith(_DOCUMENTS))
    return " ".join((commit.text, *code))


class Within(NamedTuple):
    """The commits that a search may give."""

    reaches: Reaches
    path: str | None = None
    since: int | None = None
    until: int | None = None


class Match(NamedTuple):
    commit: Commit
    score: float
    words: int
    """How many of the query's telling words it has."""
    has_all: bool
    has_name: bool
    """It has a rare identifier of the query, whole."""
    share: float
    """Their share of the query, with rare words counting more."""
    surprise: float
    """How unlikely chance makes them. Above 1, no commit of this history would have them all by chance."""


class _Word(NamedTuple):
    typed: QueryTerm
    worth: float
    forms: dict[str, tuple[float, float]]
    """The terms that stand for it, each with its worth and its own rarity."""

    def worth_in(self, terms: set[str]) -> float:
        has_parts = self.typed.parts and terms.issuperset(self.typed.parts)
        held = (worth for each, (worth, _) in self.forms.items() if each in terms)
        return max(held, default=self.worth * _SYNONYM if has_parts else 0)


class CommitSearch:
    """One state of the index. It is also the vocabulary by which a query's words are completed and corrected."""

    def __init__(self, searcher: tantivy.Searcher, folder: Path) -> None:
        self._searcher, self._sizes = searcher, file_sizes(folder)
        self._read: dict[tuple[int, int], tuple[Commit, set[str]]] = {}
        self._completed: dict[tuple[str, str], Counter[str]] = {}

    def intact(self) -> bool:
        return none_cut_short(self._sizes)

    def frequency(self, field: str, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def starting_with(self, field: str, prefix: str, limit: int) -> Counter[str]:
        if (found := self._completed.get((field, prefix))) is None:
            found = Counter(dict(self._searcher.terms_with_prefix(field, prefix, limit=limit)))
            if len(prefix) <= 3:
                self._completed[field, prefix] = found
        return found.copy()

    def matches(self, sought: Sequence[QueryTerm], within: Within, limit: int) -> Iterator[Match]:
        """Yield the best matches, somewhat more than `limit` of them, each read only when it is asked for."""
        with guarded():
            words = [
                self._weighed(each, is_sentence=len(sought) >= _SENTENCE) for each in self._joined(sought)
            ]
            clauses = [(Occur.Should, query) for word in words for query in self._scored(word)]
            hits = self._reached(Query.boolean_query(clauses), within, limit + _CANDIDATES) if clauses else []
            reasons = self._searcher.fast_field_values("reason", [address for _, address in hits])
        scores = [
            score * (1 + _REASON * why**0.5 if why else _NO_REASON)
            for (score, _), why in zip(hits, reasons, strict=True)
        ]
        required = [each for each in words if each.typed.required]
        whole, chance = sum(each.worth for each in required) or 1, log(self._searcher.num_docs + 2)
        names = {
            each.typed.root for each in words if each.typed.is_identifier and each.worth > _RARE * chance
        }
        for score, (_, address) in sorted(zip(scores, hits, strict=True), key=lambda each: -each[0]):
            commit, terms = self._with_terms(address)
            held = [(word, worth) for word in required if (worth := word.worth_in(terms))]
            total = sum(worth for _, worth in held)
            count = sum(word.typed.written not in FILLERS for word, _ in held)
            has_name = not terms.isdisjoint(names)
            yield Match(
                commit, score, count, len(held) == len(required), has_name, total / whole, total / chance
            )

    def _joined(self, sought: Sequence[QueryTerm]) -> list[QueryTerm]:
        """Let `timezone` stand for both words of `time zones`."""
        words = list(sought)
        for number, (left, right) in enumerate(pairwise(sought)):
            joined = analysis.stem(left.written + right.written)
            if left.required and right.required and self.frequency("text", joined):
                for at in (number, number + 1):
                    words[at] = words[at]._replace(terms={joined: 1.0} | words[at].terms)
        return words

    def _weighed(self, typed: QueryTerm, *, is_sentence: bool) -> _Word:
        """Weigh a word's forms by their rarity. No other form outweighs the one that was typed."""
        size, root = self._searcher.num_docs, typed.root
        weights = {each: min(weight, 1) for each, weight in typed.terms.items()}
        if is_sentence:
            # In so large a vocabulary nearly every foreign word is one slip from some other.
            weights = {
                each: weight for each, weight in weights.items() if each.startswith(root[:-1]) or weight == 1
            }
            weights = dict.fromkeys(synonyms_of(root), _SYNONYM) | weights
        counts = {each: count for each in weights if (count := self.frequency("text", each))}
        rarity = _idf(max(counts.values()), size) if counts else _UNKNOWN_WORD * _idf(1, size)
        if root in counts:
            rarity = (rarity + _idf(counts[root], size)) / 2
        factor = _FILLER if is_sentence and typed.written in FILLERS else 1
        forms = {
            each: (factor * weights[each] * min(rarity, own := _idf(n, size)), own)
            for each, n in counts.items()
        }
        return _Word(typed, factor * rarity, forms)

    def ordered(self, field: str, within: Within, limit: int) -> Iterator[tuple[float, Commit]]:
        """Yield the commits with the greatest `time` or `merit`, each with that value."""
        with guarded():
            hits = self._reached(Query.all_query(), within, limit, field)
            values = self._searcher.fast_field_values(field, [address for _, address in hits])
        return ((value or 0, self._commit(address)) for value, (_, address) in zip(values, hits, strict=True))

    def reverter(self, commit: Commit, reaches: Reaches) -> str | None:
        """Return the commit that undid this one, unless that was itself undone."""
        if not self.frequency("facet", facet := reverts(commit.hash)):
            return None
        with guarded():
            hits = self._reached(Query.term_query(SCHEMA, "facet", facet), Within(reaches), 5)
        undoing = (
            each for _, at in hits if commit.hash.startswith((each := self._commit(at)).reverts or "-")
        )
        return next((each.hash for each in undoing if not self.reverter(each, reaches)), None)

    @staticmethod
    def _scored(word: _Word) -> Iterator[Query]:
        def weighted(field: str, term: str, weight: float) -> Query:
            return Query.boost_query(Query.term_query(SCHEMA, field, term, "freq"), weight)

        forms = []
        for each, (worth, rarity) in word.forms.items():
            present = Query.const_score_query(
                Query.term_query(SCHEMA, "text", each, "basic"), _PRESENCE * worth
            )
            clauses = (
                present,
                weighted("text", each, worth / rarity),
                weighted("head", each, _HEAD * worth / rarity),
            )
            forms.append(Query.boolean_query([(Occur.Should, clause) for clause in clauses]))
        yield from forms if len(forms) < 2 else [Query.disjunction_max_query(forms)]
        yield from (weighted("text", each, _PART) for each in word.typed.parts)

    def _reached(
        self, query: Query, within: Within, limit: int, order: str | None = None
    ) -> list[tuple[float, tantivy.DocAddress]]:
        """Search, and go deeper while too many hits belong to other branches or to rewritten history."""
        filters = [Query.term_query(SCHEMA, "facet", term(f"in:{within.path}"))] if within.path else []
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

    def _with_terms(self, address: tantivy.DocAddress) -> tuple[Commit, set[str]]:
        """Read a commit and its terms. The next keystroke mostly finds the same ones."""
        if (found := self._read.get(place := (address.segment_ord, address.doc))) is None:
            if len(self._read) >= _KEPT_READ:
                self._read = {}
            commit = self._commit(address)
            found = self._read[place] = commit, set(analysis.terms(searched_text(commit)).split())
        return found

    def _commit(self, address: tantivy.DocAddress) -> Commit:
        with guarded():
            commit = Commit(*json.loads(bytes(self._searcher.doc(address)["record"][0])))
        return commit._replace(files=tuple(commit.files))


def _idf(frequency: int, size: int) -> float:
    return log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))
