"""What to search for in a pasted report or log."""

import re

from postil.model.error_lines import error_lines
from postil.search.query_terms import QueryTerm, Vocabulary, interpret

_TRACE_NOISE = (
    r"Traceback \(most recent call last\)|\bFile (?=\")|\", line \d+, in (?:<module>)?"
    r"|(?<![\w./\\-])(?:[\w.-]{0,80}[/\\]){1,30}(?=[\w.-]{1,80}\.\w{1,5}(?:\", line |[:(]\d))"
    r"|\.[a-z]{1,5}(?=\", line )|\.[a-z]{1,5}(?::\d+){1,2}"
)
_COMMENT = r"<!--(?:(?!<!--)(?s:.)){0,2000}?-->"
"""The forms of issue trackers put their instructions in these."""
_TIME = r"\d\d:\d\d:\d\d[.,]?\d*"
_OPENS_A_LOG = r"[\s=$>*+-]|\[?\d|Traceback|Exit code|```"
_HEADLINE_WORDS = 30


def terms_of(text: str, vocabulary: Vocabulary) -> list[QueryTerm]:
    """Return a text's terms, less what every form and stack trace has: instructions, times, folders and stock phrases."""
    words = _without_noise(re.sub(f"{_COMMENT}|{_TIME}", " ", text)).strip() or text
    return interpret(words, vocabulary, typed=False, headline=_without_noise(_headline(text)))


def _without_noise(text: str) -> str:
    return re.sub(_TRACE_NOISE, " ", text)


def _headline(text: str) -> str:
    """Return what says most in several lines: a report's first, or the first that states a log's error."""
    first, _, rest = text.strip("\r\n").partition("\n")
    if re.match(_OPENS_A_LOG, first):
        first = next(iter(error_lines(text)), "")
    return first if rest.strip() and len(first.split()) <= _HEADLINE_WORDS else ""
