"""A query's text as weighted terms: stop words dropped, the last word completed, typos forgiven."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from postil.search import analysis
from postil.search.analysis import STOP_WORDS, Word, stem

_MOST_WORDS = 96
"""Of a longer text, the rarest words are kept."""
_MOST_REPEATS = 5
"""A word that a query repeats weighs more, but a log may repeat one endlessly."""
_PART = 0.5
_COMPLETIONS = 8
_COMPLETION, _COMPLETION_OF_A_WORD, _TYPO = 0.8, 0.2, 0.7
_TYPO_LENGTHS = range(4, 25)
_MOST_TYPOS = 3
_TYPED_WORDS = 12
"""A longer query was pasted, not typed."""
_ALPHABET = "abcdefghijklmnopqrstuvwxyz"


class Vocabulary(Protocol):
    def frequency(self, field: str, term: str) -> int: ...

    def starting_with(self, field: str, prefix: str, limit: int) -> Counter[str]: ...


class QueryTerm(NamedTuple):
    """One word of a query."""

    written: str
    terms: dict[str, float]
    """Terms that each stand for the word, with their weights. The best match among them counts."""
    parts: dict[str, float]
    """Terms for parts of it. They add up, and do not make the word found."""
    required: bool = True
    """Whether a full match must have it."""

    @property
    def root(self) -> str:
        return stem(self.written)

    @property
    def is_identifier(self) -> bool:
        return bool(self.parts) or not self.required or not self.written.isalpha()


def interpret(text: str, vocabulary: Vocabulary, *, typed: bool = True) -> list[QueryTerm]:
    """Any text is a valid query. `typed` turns completion and typo correction on."""
    chunks = text.split()
    counts = Counter[Word]()
    for chunk, times in Counter(chunks).items():
        for word in analysis.split(chunk):
            counts[word] += times
    words = list(counts)
    words = [word for word in words if word.whole and word.whole not in STOP_WORDS] or words
    typed = typed and len(chunks) <= _TYPED_WORDS
    last = analysis.split(chunks[-1]) if typed and chunks and text[-1].isalnum() else []

    sought: list[QueryTerm] = []
    typos = 0
    for word in words:
        if analysis.is_cjk(word.whole):
            sought += (QueryTerm(pair, {pair: 1.0}, {}) for pair in dict.fromkeys(analysis.pairs(word.whole)))
            continue
        if not word.whole:
            continue
        root = stem(word.whole)
        terms = {root: float(min(counts[word], _MOST_REPEATS))}
        known = not typed or vocabulary.frequency("text", root) > 0
        if word in last[-1:] and (len(word.whole) > 1 or len(words) == 1):
            weight = _COMPLETION_OF_A_WORD if known else _COMPLETION
            terms = dict.fromkeys(_completions(word.whole, vocabulary), weight) | terms
        if not known and len(terms) == 1 and typos < _MOST_TYPOS and _may_be_typo(word):
            typos += 1
            terms |= dict.fromkeys(_corrections(word.whole, vocabulary), _TYPO)
        parts = {stem(part): _PART for part in word.parts if part not in STOP_WORDS and len(part) > 1}
        sought.append(QueryTerm(word.whole, terms, parts, required=not word.joins))
    if len(sought) > _MOST_WORDS:
        frequencies = [(vocabulary.frequency("text", each.root), n) for n, each in enumerate(sought)]
        rarest = sorted(pair for pair in frequencies if pair[0])[:_MOST_WORDS]
        sought = [sought[n] for n in sorted(n for _, n in rarest)]
    return sought


def _completions(prefix: str, vocabulary: Vocabulary) -> list[str]:
    """Complete a half-typed word: from words as written, since `retryi` starts no stem, and from identifiers' parts."""
    found = vocabulary.starting_with("text", prefix, _COMPLETIONS)
    for word, count in vocabulary.starting_with("words", prefix, _COMPLETIONS).items():
        found[stem(word)] = max(found[stem(word)], count)
    ranked = sorted(found, key=lambda term: (-found[term], term))
    return [term for term in ranked if term not in STOP_WORDS][:_COMPLETIONS]


def _may_be_typo(word: Word) -> bool:
    return not word.joins and word.whole.isalpha() and len(word.whole) in _TYPO_LENGTHS


def _corrections(word: str, vocabulary: Vocabulary) -> list[str]:
    """The terms of words one slip away. Tantivy's own fuzzy hits all score the same."""
    for field, spelling in (("words", word), ("text", stem(word))):
        if len(spelling) in _TYPO_LENGTHS:
            counts = Counter(
                {near: vocabulary.frequency(field, near) for near in sorted(set(_slips(spelling)))}
            )
            best = [near for near, count in counts.most_common(3) if count and near not in STOP_WORDS]
            if best:
                return [stem(near) if field == "words" else near for near in best]
    return []


def _slips(word: str) -> Iterator[str]:
    # A changed letter in a word of four makes another word too easily.
    letters = set(_ALPHABET if word.isascii() else word)
    for cut in range(len(word) + 1):
        before, rest = word[:cut], word[cut:]
        yield from (before + letter + rest for letter in letters)
        if rest:
            yield before + rest[1:2] + rest[0] + rest[2:]
            if len(word) > 4:
                yield before + rest[1:]
                yield from (before + letter + rest[1:] for letter in letters)
