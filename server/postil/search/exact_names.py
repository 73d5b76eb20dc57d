"""The names in a question, with the signs that terms lose. `--files` is a flag, though its term is a common word."""

import re
from collections.abc import Sequence

_WORD = r"(?<![\w-])(?:--?(?=[A-Za-z])[\w-]*\w|\w(?:[\w.]*\w)?)"
_MOST_NAMES = 8


def names_in(text: str) -> tuple[str, ...]:
    """Return the flags, and the words with a digit, a dot, an underscore or a capital that starts no sentence."""
    words = re.findall(_WORD, re.sub(r"(?:^|[.?!]\s)\s*\w", lambda start: start[0].lower(), text))
    names = (each for each in words if len(each) > 1 and not (each.isalpha() and each == each.lower()))
    # The case of a short flag is its meaning.
    return tuple(dict.fromkeys(each if each[0] == "-" else each.lower() for each in names))[:_MOST_NAMES]


def count_spelled(names: Sequence[str], text: str) -> int:
    """Count the names that a text has. Any but a flag may be part of a longer one, as `cloexec` of `SOCK_CLOEXEC`."""
    lower = text.lower()
    return sum(_has_flag(text, each) if each[0] == "-" else each in lower for each in names)


def _has_flag(text: str, flag: str) -> bool:
    return flag in text and flag in re.findall(_WORD, text)
