"""A query's words as commits may spell them, each weighed by its rarity in the history."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from postil.search import analysis
from postil.search.commit_schema import SCHEMA, Stored
from postil.search.query_terms import QueryTerm
from postil.search.synonyms import FILLERS, synonyms_of

# The weights below were tuned on the questions named in docs/performance.md.
_HEAD, _PRESENCE = 0.4, 0.6
"""What a word adds to its BM25 score by being in the title, and by being there at all."""
_SYNONYM, _ABBREVIATION, _FILLER, _PART = 0.8, 0.6, 0.3, 0.3
"""What a synonym, the start of a word, a word that says little, and a part of an identifier count for."""
_SUBJECT, _USUAL_IN_TITLES = 0.8, 0.3
"""How much a word gains or loses by standing in titles more or less often than this share of its commits."""
_CODE, _BOTH = 1.2, 0.3
"""What BM25 counts for in the changed code, and the lesser score of a word that the message has too."""
_ONLY_IN_CODE = 0.7
"""How much of a word a commit holds if only its code has it."""
_SHORTEST_ABBREVIATION = 3
_UNKNOWN_WORD = 0.6
"""A word that no commit has counts as this share of the rarest."""
_SENTENCE = 3
"""A query of so many words is widened by synonyms and abbreviations, and no longer by corrections."""
_HALF_TYPED = 20
_COMPLETIONS = 3
_KEPT_WORDS = 256


class Word(NamedTuple):
    """One word of a query, weighed."""

    typed: QueryTerm
    worth: float
    forms: dict[str, float]
    """The terms that stand for it in some commit, each with its worth."""
    is_known: bool
    """Some commit has the word itself, if only in its code, or a synonym."""
    clauses: list[Query]
    in_code: float = 0.0
    """Its worth in the code that a commit changed, if it is looked for there and some has it."""

    def worth_in(self, stored: Stored) -> float:
        """Return the worth of its best form among a commit's terms, or else those of its code."""
        terms = stored.terms
        has_parts = self.typed.parts and terms.issuperset(self.typed.parts)
        held = (worth for each, worth in self.forms.items() if each in terms)
        in_code = self.in_code if self.in_code and stored.has_in_code(self.typed.root) else 0
        return max(held, default=self.worth * _SYNONYM if has_parts else in_code)


class CommitVocabulary:
    """The words of one state of the index. It remembers its answers, as a keystroke changes only the last word."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.size = searcher.num_docs
        self.rarest = _idf(1, self.size)
        """The worth of a word that one commit has."""
        self.frequency = lru_cache(8 * _KEPT_WORDS)(searcher.doc_freq)
        self._with_prefix = lru_cache(_KEPT_WORDS)(searcher.terms_with_prefix)
        self._words: dict[object, Word] = {}

    def starting_with(self, field: str, prefix: str, limit: int) -> Counter[str]:
        """Complete only what is no word yet, and in few ways: each form adds to a keystroke's cost."""
        if self.frequency("text", analysis.stem(prefix)):
            return Counter()
        return Counter(dict(self._with_prefix(field, prefix, limit=min(limit, _COMPLETIONS))))

    def is_half_typed(self, word: str) -> bool:
        """Say whether a word is far rarer than one that starts with it."""
        commonest = self._with_prefix("words", word, limit=1)
        own = self.frequency("text", analysis.stem(word))
        return any(count > own * _HALF_TYPED for _, count in commonest)

    def weighed(self, sought: Sequence[QueryTerm], *, in_code: bool) -> list[Word]:
        if len(known := self._words) >= _KEPT_WORDS:
            known = self._words = {}
        is_sentence, words = len(sought) >= _SENTENCE, []
        for typed in self._joined(sought):
            key = typed.written, typed.required, is_sentence, in_code, *typed.terms.items(), *typed.parts
            words.append(known.get(key) or known.setdefault(key, self._weighed(typed, is_sentence, in_code)))
        return words

    def _joined(self, sought: Sequence[QueryTerm]) -> list[QueryTerm]:
        """Let `timezone` stand for both words of `time zones`."""
        words = list(sought)
        for number, (left, right) in enumerate(pairwise(sought)):
            joined = analysis.stem(left.written + right.written)
            if left.required and right.required and self.frequency("text", joined):
                for at in (number, number + 1):
                    words[at] = words[at]._replace(terms={joined: 1.0} | words[at].terms)
        return words

    def _weighed(self, typed: QueryTerm, is_sentence: bool, in_code: bool) -> Word:
        """Weigh a word's forms by their rarity. No other form outweighs the one that was typed."""
        root, is_filler = typed.root, is_sentence and typed.written in FILLERS
        weights = {each: min(weight, 1) for each, weight in typed.terms.items()}
        if is_sentence:
            # In so large a vocabulary nearly every foreign word is one slip from some other.
            weights = dict.fromkeys(synonyms_of(root), _SYNONYM) | {
                each: weight for each, weight in weights.items() if each.startswith(root[:-1]) or weight == 1
            }
        is_known = any(self._rarities(weights))
        if is_sentence and not is_filler and root.isalpha():
            starts = (root[:length] for length in range(_SHORTEST_ABBREVIATION, len(root)))
            short = (each for each in starts if each not in analysis.STOP_WORDS and each not in FILLERS)
            weights = dict.fromkeys(short, _ABBREVIATION) | weights
        own = self._rarities(weights)
        rarity = min(own.values(), default=_UNKNOWN_WORD * self.rarest)
        rarity = (rarity + own.get(root, rarity)) / 2
        factor = _FILLER if is_filler else self._as_subject(root) if is_sentence else 1
        forms = {each: factor * weights[each] * min(rarity, own[each]) for each in own}
        scored = [_scored(each, worth, own[each]) for each, worth in forms.items()]
        clauses = scored if len(scored) < 2 else [Query.disjunction_max_query(scored)]
        parts = [_bm25("text", each, _PART) for each in typed.parts]
        # A plain word by itself is in the code of too many commits that are about something else.
        is_sought = in_code and not is_filler and (is_sentence or typed.is_identifier)
        code, code_worth = self._in_code(root, own) if is_sought else (None, 0.0)
        if code is not None:
            clauses, is_known = [Query.disjunction_max_query([*clauses, code], _BOTH)], True
        return Word(typed, factor * rarity, forms, is_known, clauses + parts, _ONLY_IN_CODE * code_worth)

    def _in_code(self, term: str, in_messages: dict[str, float]) -> tuple[Query | None, float]:
        """Return what scores a term in changed code, if any has it, and its worth: at most its rarity in messages."""
        if not (count := self.frequency("code", term)):
            return None, 0.0
        rarity = _idf(count, self.size)
        worth = min(rarity, in_messages.get(term, rarity))
        return _sum(_present("code", term, worth), _bm25("code", term, _CODE * worth / rarity)), worth

    def _as_subject(self, term: str) -> float:
        """Favour a word that stands in titles, as subjects do, over one that is only rare in bodies."""
        in_titles = (self.frequency("head", term) + 2 * _USUAL_IN_TITLES) / (self.frequency("text", term) + 2)
        return 1 + _SUBJECT * (in_titles - _USUAL_IN_TITLES)

    def _rarities(self, terms: dict[str, float]) -> dict[str, float]:
        return {each: _idf(count, self.size) for each in terms if (count := self.frequency("text", each))}


def _scored(term: str, worth: float, rarity: float) -> Query:
    """Score a term by `worth`, in place of the `rarity` that Tantivy gives it."""
    in_text, in_head = _bm25("text", term, worth / rarity), _bm25("head", term, _HEAD * worth / rarity)
    return _sum(_present("text", term, worth), in_text, in_head)


def _sum(*clauses: Query) -> Query:
    return Query.boolean_query([(Occur.Should, each) for each in clauses])


def _present(field: str, term: str, worth: float) -> Query:
    return Query.const_score_query(Query.term_query(SCHEMA, field, term, "basic"), _PRESENCE * worth)


def _bm25(field: str, term: str, weight: float) -> Query:
    return Query.boost_query(Query.term_query(SCHEMA, field, term, "freq"), weight)


def _idf(frequency: int, size: int) -> float:
    return log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))
