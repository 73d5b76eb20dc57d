"""A query's text as weighted terms: stop words dropped, the last word completed, typos forgiven."""

from collections import Counter
from collections.abc import Container
from typing import NamedTuple, Protocol

from postil.model.query import is_pasted
from postil.search import analysis
from postil.search.analysis import STOP_WORDS, Word, stem

# The weights below were tuned on the sets named in docs/performance.md.
_MOST_WORDS = 64
"""Of a longer text, the headline's words and the rarest are kept."""
_MOST_REPEATS, _REPEATS_POWER = 5, 0.7
"""A word that a query repeats weighs more, but a log may repeat one endlessly."""
_HEADLINE = 3.0
_PART = _JOINED = 0.5
_COMPLETIONS = 8
_COMPLETION, _COMPLETION_OF_A_WORD, _TYPO = 0.8, 0.2, 0.7
_TYPO_LENGTHS = range(4, 25)
_MOST_TYPOS = 3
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


def interpret(
    text: str, vocabulary: Vocabulary, *, typed: bool = True, corrects: bool = True, headline: str = ""
) -> list[QueryTerm]:
    """Return any text's terms, the `headline`'s first.

    `typed` turns completion on, and unless `corrects` is off, the correction of typos.
    """
    chunks = text.split()
    counts = Counter[Word]()
    for chunk, times in Counter(chunks).items():
        for word in _words_in(chunk):
            counts[word] += times
    leading = dict.fromkeys(word for chunk in headline.split() for word in _words_in(chunk) if word in counts)
    words = list(leading | dict.fromkeys(counts))
    words = [word for word in words if word.whole]
    words = [word for word in words if word.whole not in STOP_WORDS] or words
    if len(words) > _MOST_WORDS:
        words = _most_telling(words, leading, vocabulary)
    typed = typed and not is_pasted(text)
    last = analysis.split(chunks[-1]) if typed and chunks and text[-1].isalnum() else []

    sought: list[QueryTerm] = []
    typos = 0
    for word in words:
        stress = (_HEADLINE if word in leading else 1.0) * (_JOINED if word.joins else 1.0)
        root = stem(word.whole)
        terms = {root: stress * min(counts[word], _MOST_REPEATS) ** _REPEATS_POWER}
        if analysis.is_cjk(root):
            sought.append(QueryTerm(root, terms, {}))
            continue
        known = not typed or vocabulary.frequency("text", root) > 0
        if word in last[-1:] and (len(word.whole) > 1 or len(words) == 1):
            weight = _COMPLETION_OF_A_WORD if known else _COMPLETION
            terms = dict.fromkeys(_completions(word.whole, vocabulary), weight) | terms
        if corrects and not known and len(terms) == 1 and typos < _MOST_TYPOS and _may_be_typo(word):
            typos += 1
            terms |= dict.fromkeys(_corrections(word.whole, vocabulary), _TYPO)
        parts = {
            stem(part): _PART * stress for part in word.parts if part not in STOP_WORDS and len(part) > 1
        }
        sought.append(QueryTerm(word.whole, terms, parts, required=not word.joins))
    return sought


def stop_words_in(text: str) -> list[str]:
    """Return the terms of a question's stop words, which tell `Why do we retry?` from `When do we retry?`."""
    words = {word.whole for chunk in text.split() for word in analysis.split(chunk)}
    return sorted(map(stem, words & STOP_WORDS)) if words - STOP_WORDS else []


def _words_in(chunk: str) -> list[Word]:
    """A run of CJK characters is sought by its pairs."""
    words = analysis.split(chunk)
    if not analysis.is_cjk(chunk):
        return words
    return [
        part
        for word in words
        for part in (map(Word, analysis.pairs(word.whole)) if analysis.is_cjk(word.whole) else [word])
    ]


def _most_telling(words: list[Word], leading: Container[Word], vocabulary: Vocabulary) -> list[Word]:
    """Of the words that some memory has, return the headline's and then the rarest."""
    frequencies = {word: vocabulary.frequency("text", stem(word.whole)) for word in words}
    known = [word for word in words if frequencies[word]]
    return sorted(known, key=lambda word: (word not in leading, frequencies[word]))[:_MOST_WORDS]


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
            frequency = vocabulary.frequency
            known = sorted((-count, near) for near in _slips(spelling) if (count := frequency(field, near)))
            best = [near for _, near in known[:3] if near not in STOP_WORDS]
            if best:
                return [stem(near) if field == "words" else near for near in best]
    return []


def _slips(word: str) -> set[str]:
    letters = _ALPHABET if word.isascii() else set(word)
    cuts = [(word[:at], word[at:]) for at in range(len(word))]
    found = {before + letter + rest for before, rest in [*cuts, (word, "")] for letter in letters}
    found |= {before + rest[1:2] + rest[0] + rest[2:] for before, rest in cuts}
    if len(word) > 4:  # A changed letter in a word of four makes another word too easily.
        found |= {before + letter + rest[1:] for before, rest in cuts for letter in ("", *letters)}
    return found
