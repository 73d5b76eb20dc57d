"""Text to terms: folded, stemmed, with identifiers whole and in parts, and CJK text in pairs."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import tantivy

from postil.model.tokens import CJK, may_be_wide

STOP_WORDS = frozenset(
    """a about am an and any anyone are as at be been being but by can cant could did didnt do does doesnt doing
    dont for from had has have having he her here him his how i if im in into is isnt it its ive me my of on or
    our please shall she should so some such than that the their them then there these they this those to us
    was we were what whats when where which who whom whose why will with would you your""".split()
)

_COMPOUND = re.compile(r"\w+(?:(?:[./-]|::)\w+)*")
_SIGNED = re.compile(r"(?<![\w.])([A-Za-z]\w*\+\+|[A-Za-z]#(?![A-Za-z#])|\.(?i:net)\b)|(\.NET\b)")
"""Names that their signs tell apart, such as `C++`, `C#` and `.NET`."""
_MARKS = (
    "(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f\xad\u200b\ufeff\ud800-\udfff"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]"
)
"""Accents, invisible characters, and the vowel marks of Hebrew and Arabic. `й` is a letter of its own."""
_LANGUAGES = (("\u0370", "\u03ff", "greek"), ("\u0400", "\u04ff", "russian"), ("\u0600", "\u06ff", "arabic"))
"""The scripts that tell which stemmer to use."""
_NAME = re.compile(r"\w+")
_APOSTROPHE = re.compile(r"(?<=\w)'(?:s\b)?")
_VERSION = re.compile(r"(?<![^\W_])[vV]?(\d+(?:\.\d+)+)")
_HASH = re.compile(r"(?=.*\d)[0-9a-fA-F]{7,}")
_CAMEL = re.compile(
    r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])|_+"
)
_LETTERS = str.maketrans(dict(zip("øØłŁđĐıæÆœŒß", [*"oOlLdDi", "ae", "Ae", "oe", "Oe", "ss"], strict=True)))
_SEPARATORS = bytes.maketrans(b'!"$%&()*,;?@[]^`{|}~', b" " * 20)
_LONGEST = 128
_CACHED_CHUNKS, _CACHED_WORDS = 120_000, 20_000

WORDS = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.remove_long(_LONGEST))
    .filter(tantivy.Filter.lowercase())
    .build()
)
"""Words as written, in order: for phrases, completion and typos. Its input goes through `for_words`."""


class Word(NamedTuple):
    """One word or identifier, folded and in lower case."""

    whole: str
    parts: tuple[str, ...] = ()
    """Of an identifier such as `parseRetryHeader`."""
    joins: bool = False
    """It joins two neighbours, as in `std::io`, which are also words by themselves."""


@cache
def _cjk() -> re.Pattern[str]:
    return re.compile(f"([{CJK}\U00020000-\U0003134f]+)")


def is_cjk(text: str) -> bool:
    return may_be_wide(text) and _cjk().search(text) is not None


def fold(text: str) -> str:
    """Remove accents and compatibility forms. Case stays, as it marks the parts of identifiers."""
    if text.isascii():
        return text
    bare = re.sub(_MARKS, "", unicodedata.normalize("NFKD", text))
    composed = unicodedata.normalize("NFC", bare)
    return re.sub("[øØłŁđĐıæÆœŒß]", lambda letter: letter[0].translate(_LETTERS), composed)


def for_words(text: str) -> str:
    text = fold(text)
    return _cjk().sub(lambda run: f" {' '.join(run[0])} ", text) if is_cjk(text) else text


@cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    return (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer(language)).build()
    )


@lru_cache(_CACHED_WORDS)
def stem(word: str) -> str:
    word = word[:_LONGEST]
    if len(word) <= 2:
        return word
    languages = (name for first, last, name in _LANGUAGES if first <= word[-1] <= last)
    language = "english" if word.isascii() else next(languages, None)
    return (language and "".join(_stemmer(language).analyze(word))) or word


def split(chunk: str) -> list[Word]:
    """The words in a run of text without spaces. A run of CJK characters is one word."""
    return [word for compound in _compounds(chunk) for word in _words(compound)]


def _compounds(chunk: str) -> list[str]:
    """Words, with those that `.`, `/`, `-` or `::` tie together as one."""
    if not chunk.isascii():
        chunk = fold(chunk).replace("’", "'")
        if is_cjk(chunk):
            chunk = _cjk().sub(r" \1 ", chunk)
    if chunk.isalnum():
        return [chunk]
    chunk = chunk.replace("\\_", "_")  # As Markdown's formatters escape it.
    chunk = _APOSTROPHE.sub("", chunk) if "'" in chunk else chunk
    if "++" not in chunk and "#" not in chunk and ".net" not in chunk.lower():
        return _COMPOUND.findall(chunk)
    pieces = enumerate(_SIGNED.split(chunk))
    return [each for n, piece in pieces if piece for each in ([piece] if n % 3 else _COMPOUND.findall(piece))]


def _words(compound: str) -> list[Word]:
    if compound.replace("_", "a").isalnum():
        return [_identifier(compound)]
    if compound[0] == "." or compound[-1] in "+#":
        bare = _identifier(compound.strip(".+#"))
        return [Word(compound.casefold(), (bare.whole, *bare.parts) if len(bare.whole) > 1 else ())]
    versions = _VERSION.findall(compound) if "." in compound else []
    rest = _VERSION.sub(" ", compound) if versions else compound
    names = [word for word in map(_identifier, _NAME.findall(rest)) if word.whole]
    # Neighbours are also joined, so that `store.refresh` is found whole in `self.store.refresh`.
    joined = (left.whole + "." * right.whole.isdigit() + right.whole for left, right in pairwise(names))
    return [*map(Word, versions), *(Word(each, (), True) for each in joined), *names]


@lru_cache(_CACHED_WORDS)
def _identifier(name: str) -> Word:
    lower = name.casefold()
    if (name[1:] == lower[1:] and "_" not in name) or _HASH.fullmatch(name):
        return Word(lower)
    parts = tuple([part.casefold() for part in _CAMEL.split(name) if part])
    return Word("".join(parts), parts if len(parts) > 1 else ())


def pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)] or [run]


class _Terms(dict[str, str]):
    """Each chunk's terms, joined by spaces. Prose repeats itself, so most chunks are analysed once."""

    def __missing__(self, chunk: str) -> str:
        if chunk.isalpha() and chunk.isascii():
            word = _identifier(chunk)
            result = " ".join(map(stem, (word.whole, *word.parts)))
        elif (compounds := _compounds(chunk)) != [chunk]:
            result = " ".join([self[each] if each.isascii() else _terms_of(each) for each in compounds])
        else:
            result = _terms_of(chunk)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST:
            self[chunk] = result
        return result


def _terms_of(compound: str) -> str:
    if is_cjk(compound):
        return " ".join((*compound, *pairs(compound))) if len(compound) > 1 else compound
    return " ".join([stem(each) for word in _words(compound) for each in (word.whole, *word.parts)])


_terms = _Terms()


def terms(text: str) -> str:
    """The terms to index, joined by spaces."""
    # Without the marks that never join words, `(retry)` and `**retry**` are one chunk, which is analysed once.
    bare = text.encode(errors="surrogatepass").translate(_SEPARATORS).decode(errors="surrogatepass")
    return " ".join(map(_terms.__getitem__, bare.split()))


def release_cache() -> None:
    _terms.clear()
    _identifier.cache_clear()
    stem.cache_clear()
