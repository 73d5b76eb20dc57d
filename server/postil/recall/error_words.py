"""The memories that hold most of the distinctive words of the line that states an error."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from postil.model.error_lines import error_lines
from postil.model.memory import Memory
from postil.recall.symptoms import CODE, VARYING
from postil.search import analysis, passage
from postil.search.analysis import STOP_WORDS, stem
from postil.search.conditions import Condition
from postil.search.finder import Finder
from postil.search.query_terms import QueryTerm
from postil.search.schema import Facet, Flag

_STOCK = frozenset(
    map(
        stem,
        """error err fatal panic fail failure exception warning critical cannot unable not no found find
        invalid unexpected expected unknown missing code exit status line file directory type value name
        object run use get got want must may one more only try while after before because assert
        assertion test true false none null nil undefined read property attribute call enoent main thread caused
        level msg npm typeerror valueerror keyerror runtimeerror oserror assertionerror attributeerror
        indexerror nameerror importerror syntaxerror referenceerror nonetype
        nullpointerexception""".split(),
    )
)
"""Words that errors of every sort have."""
_STOCK_WEIGHT, _PLAIN_WEIGHT, _NAME_WEIGHT = 0.25, 1.0, 3.0
_MOST = 0.65
"""The share of a line's weight that a memory must hold."""
_ENOUGH = 3.0
"""Words that weigh less than this meet by chance, so they count only as a quotation."""
_COMMON_SHARE, _COMMON_COUNT = 0.25, 10
"""A word in more of the memories than both of these says little."""
_SHORT_TEXT = 3
_COMPLAINS = (
    r"(?i)error|fail|cannot|unable|invalid|n't|\bnot\b|missing|expected|undefined|unknown|unused|refused|denied"
    r"|timed? ?out|exceeded|exhausted|already|too (?:many|long|large)|no such|\b(?-i:E[A-Z]{4,})\b"
)
_CANDIDATES = 8
_PLACES, _SLACK = 20, 100
"""A quotation is sought at so many places of a memory, and may be longer by so many characters."""
_LABEL = (
    r"^(?:E +|(?:FAILED|ERROR) \S+.*? - |npm (?:ERR!|error) +|\S+(?::\d+|\(\d+,\d+\))+(?::| -)? +"
    r"|Caused by: |Exception in thread \S+ |Uncaught )"
)
_QUALIFIER = r"(?<![\w.])(?:\w+\.)+(?=[A-Z]\w*(?:Error|Exception)\b)"
_ASIDE = r"(?<=\s)\([^()'\"`]*\)(?:: \S+$)?|(?<=[a-z'\"`][.;]) +[A-Za-z].*"
"""What people leave out when they quote an error: remarks in brackets, and the advice after its first sentence."""
_FILE_NAME = r"\w\.(?!(?:mod|sum|json|toml|lock)\W*$)[a-z]{1,4}(?::\d+)*\W*$"
"""A file's name varies as its path does, but for a manifest's, such as `go.mod`."""


class _Statement(NamedTuple):
    """One line that states an error."""

    weights: dict[str, float]
    """Its terms, by how much each tells it from other errors."""
    written: dict[str, str]
    sequence: str
    """All its words in order, as `_sequence` gives them."""
    length: int


def holding_its_words(finder: Finder, passing: Condition, text: str) -> list[tuple[Memory, float]]:
    """Return the memories that hold an error's words close together, each with the share that it holds."""
    best: dict[Memory, float] = {}
    for statement in _statements(text, finder):
        whole = sum(statement.weights.values())
        for memory in finder.holding(statement.weights, _MOST * whole, passing, _CANDIDATES):
            if memory not in best and (share := _share(memory, statement)):
                best[memory] = share
    return list(best.items())


def _statements(text: str, finder: Finder) -> Iterator[_Statement]:
    """Where no line has a known form, a single line is the error. Of more, it is one near an end that complains."""
    if not (lines := error_lines(text)):
        lines = [row[:600] for row in text.splitlines() if row.strip()]
        likely = lines if len(lines) <= _SHORT_TEXT else [lines[0], lines[-1]]
        lines = [row for row in likely if len(lines) == 1 or re.search(_COMPLAINS, row)]
    common = max(_COMMON_COUNT, _COMMON_SHARE * finder.frequency("facet", f"{Facet.FLAG}:{Flag.ALL}"))
    seen = set()
    for line in lines:
        message = re.sub(_LABEL, "", line.strip())
        for wording in (message, re.sub(_ASIDE, " ", message)):
            if (sequence := _sequence(wording)) in seen:
                continue
            seen.add(sequence)
            weights, written = {}, {}
            for word, weight in _weighted(wording):
                term = stem(word)
                weights[term] = _STOCK_WEIGHT if finder.frequency("text", term) > common else weight
                written[term] = word
            if weights:
                yield _Statement(weights, written, sequence, len(wording))


def _lasting(text: str) -> Iterator[str]:
    """Return the names and words that stay the same from one occurrence of an error to the next."""
    for chunk in re.sub(_QUALIFIER, "", VARYING.sub(" ", text)).split():
        if "." in chunk and re.search(_FILE_NAME, chunk):
            continue
        for name in re.findall(r"[\w'’]+", re.sub(r"\d+", " ", chunk) if analysis.is_cjk(chunk) else chunk):
            if not any(map(str.isdigit, name)) or CODE.fullmatch(name.strip("'’")):
                yield name.strip("'’")


def _weighted(text: str) -> Iterator[tuple[str, float]]:
    for name in _lasting(text):
        for word in analysis.split(name):
            if analysis.is_cjk(word.whole):
                yield from ((pair, _PLAIN_WEIGHT / 2) for pair in analysis.pairs(word.whole))
            elif len(word.whole) < 2 or word.whole in STOP_WORDS:
                continue
            elif stem(word.whole) in _STOCK:
                yield word.whole, _STOCK_WEIGHT
            elif CODE.fullmatch(name) or name.endswith(("Error", "Exception")):
                yield word.whole, _PLAIN_WEIGHT  # It names a class of errors, not this one.
            else:
                is_name = word.parts or re.fullmatch("E[A-Z]{4,}|SIG[A-Z]{3,}", name)
                yield word.whole, _NAME_WEIGHT if is_name else _PLAIN_WEIGHT


def _sequence(text: str) -> str:
    """Return the lasting words with a space around each, less a leading `error`, which a quotation may lack."""
    words = " ".join(analysis.for_words(" ".join(_lasting(text))).casefold().split())
    return f" {re.sub('^(?:(?:fatal|error|panic) )+', '', words)} "


def _share(memory: Memory, statement: _Statement) -> float:
    """Return the share of a statement that a memory holds in its title and one passage, or 0 if that is too little."""
    weights = statement.weights
    telling = sorted(weights, key=lambda term: -weights[term])
    wanted = passage.needles([QueryTerm(statement.written[term], {term: 1.0}, {}) for term in telling])
    body = "\n".join((memory.summary or "", *memory.symptoms, memory.body))
    near = f"{memory.title}\n{passage.best_passage(body, wanted, max(passage.SNIPPET, 2 * statement.length))}"
    terms = set(analysis.terms(near).split())
    held, whole = sum(weights[term] for term in weights if term in terms), sum(weights.values())
    lacking = [statement.written[term] for term in weights if term not in terms]
    # Notes on code hold an error's names all the time. Without its class, they must hold all the rest.
    lacks_class = any(re.search(r".(?:error|exception)$", word) for word in lacking)
    is_of_another_sort = lacks_class and len(lacking) > 1
    if held >= max(_ENOUGH, _MOST * whole) and not is_of_another_sort:
        return held / whole
    return float(_quotes(f"{memory.title}\n{body}", statement))


def _quotes(text: str, statement: _Statement) -> bool:
    """Say whether a text has a statement word for word. One that any error might make, such as `not found`, is none."""
    words = statement.sequence.split()
    telling = [word for word in words if word not in STOP_WORDS and stem(word) not in _STOCK]
    if len(words) < (2 if telling else 4) and not any(
        word.endswith(("error", "exception")) for word in telling
    ):
        return False
    reach = statement.length + _SLACK
    places = islice(re.finditer(re.escape(max(words, key=len)), text, re.IGNORECASE), _PLACES)
    return any(
        statement.sequence in _sequence(text[max(0, at.start() - reach) : at.end() + reach]) for at in places
    )
