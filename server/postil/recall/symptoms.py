"""Whether an error shows a symptom, although its numbers, paths and ids differ."""

import re
from bisect import bisect
from functools import lru_cache

from postil.model.memory import Memory
from postil.model.tokens import CJK

VARYING = re.compile(
    r"""(?<![^\s"'`(\[<=])(?:[A-Za-z]:)?[^\s"'`()\[\]<>=/\\]*[/\\][^\s"'`()\[\]<>,]*"""  # Paths and URLs.
    r"|(?<![\w.+-])[\w.+-]+@[\w.-]+"
    r"|\b(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b"
)
_WORD = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:[-.][^\W{CJK}]+)*")
CODE = re.compile(r"[A-Z]{1,8}-?\d{3,5}")
_QUOTED = re.compile(r"""(?<!\w)(["'`])\S[^"'`\n]{0,80}\1""")
_PLACEHOLDER = re.compile(r"<\w+>|\{\w*\}|%[sdvq]\b")
_STARTS = 200
_WORDS_A_LOSS = 7


def _words(text: str) -> list[str]:
    """Return an error's words, without what varies between two occurrences of one error. Error codes stay."""
    found = _WORD.findall(VARYING.sub(" ", text))
    return [word.casefold() for word in found if not any(map(str.isdigit, word)) or CODE.fullmatch(word)]


@lru_cache(maxsize=20_000)
def _pattern(symptom: str) -> tuple[list[str], set[str], str]:
    """Return a symptom's words, those among them that may be values, and its text as it would be quoted."""
    words = _words(_PLACEHOLDER.sub(" ", symptom[:2000]))
    values = {word for found in _QUOTED.finditer(symptom[:2000]) for word in _words(found[0])}
    return (
        words,
        values | {word for word in words if not word.isalpha()},
        " ".join(symptom.casefold().split()) * any(map(str.isalnum, symptom)),
    )


class Symptoms:
    """Many memories' symptoms, each filed under words that an error must have one of."""

    def __init__(self, memories: list[Memory]) -> None:
        self._by_word: dict[str, list[tuple[Memory, str]]] = {}
        for memory in memories:
            for symptom in memory.symptoms:
                words, values, _ = _pattern(symptom)
                fixed = sorted((word for word in words if word not in values), key=len, reverse=True)
                for word in fixed[: len(fixed) // _WORDS_A_LOSS + 1] or [""]:
                    self._by_word.setdefault(word, []).append((memory, symptom))

    def shown_by(self, text: str) -> list[tuple[Memory, float]]:
        error, best = _Error(text), dict[Memory, float]()
        for word in ("", *error.places):
            for memory, symptom in self._by_word.get(word, ()):
                if (strength := error.shows(symptom)) > best.get(memory, 0):
                    best[memory] = strength
        return list(best.items())


class _Error:
    def __init__(self, text: str) -> None:
        self._text = " ".join(text.casefold().split())
        self.places: dict[str, list[int]] = {}
        for place, word in enumerate(_words(text)):
            self.places.setdefault(word, []).append(place)

    def shows(self, symptom: str) -> float:
        """Score from 0 to 1 how well an error shows a symptom.

        Its words must come in order and close together; a long one may lose a few.
        """
        words, values, literal = _pattern(symptom)
        present = [word for word in words if word in self.places]
        fixed = sum(word not in values for word in words)
        lost = [word for word in words if word not in self.places]
        spare = fixed // _WORDS_A_LOSS - sum(word not in values for word in lost)
        if spare < 0:
            return 0
        if (
            literal
            and literal in self._text
            and re.search(rf"(?<![a-z\d]){re.escape(literal)}(?![a-z\d])", self._text)
        ):
            return 1.0 if len(words) != 1 or not literal.isalpha() else 0.8
        # One word with a number, as in `HTTP 503`, is told apart by that number alone.
        if len(present) < (3 if lost else 2) or len(lost) > len(present) / 2:
            return 0
        for start in self.places[present[0]][:_STARTS]:
            place = start
            for word in present[1:]:
                places = self.places[word]
                place = places[after] if (after := bisect(places, place)) < len(places) else 2**31
            if place - start < 1.25 * len(words) + 2:
                return (0.9 if len(present) > 2 else 0.7) * (len(present) / len(words)) ** 2
        return 0
