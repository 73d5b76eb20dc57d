"""The part of a body that best answers a query."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from postil.search import analysis
from postil.search.query_terms import QueryTerm

SNIPPET = 240
_MOST_PLACES = 100
_MOST_WORDS = 24


def needles(sought: Sequence[QueryTerm]) -> list[tuple[int, str]]:
    """Return what the forms of each query word start with, by the word's number."""
    found = {}
    for number, word in enumerate(sought[:_MOST_WORDS]):
        for term in (*word.terms, *word.parts):
            # The stem `retri` is no start of `retry`.
            shared = (
                term[:-1]
                if word.written.startswith(term[:-1]) and len(term) > 3 and term not in word.written
                else term
            )
            found[shared[:-1] if len(shared) > 3 and shared[-1] == "i" else shared] = number
    return [(number, needle) for needle, number in found.items()]


def best_passage(text: str, wanted: Sequence[tuple[int, str]], length: int = SNIPPET) -> str:
    """Return the passage that best holds the words: at most `length` characters, from the start of a sentence if
    one is near.
    """
    text = text.strip()
    if len(text) <= length:
        return text
    first, last = _densest(text, wanted, length * 3 // 4)
    earliest = max(0, last - length + 20)
    start = 0
    if earliest:
        lead = text[min(earliest, first) : first]
        cut = max(lead.rfind("\n") + 1, lead.rfind("。") + 1, lead.rfind(". ") + 2 if ". " in lead else 0)
        start = first - len(lead) + (cut or lead.find(" ", len(lead) // 2) + 1)
    opening = "…" if start and text[start - 1] not in "\n。" and text[start - 2] != "." else ""
    passage = text[start : start + length - 2]
    if start + len(passage) < len(text):
        end = max(passage.rfind(" "), passage.rfind("\n"))
        passage = (passage[:end] if end > length * 0.8 else passage).rstrip() + "…"
    return opening + passage


def snippet(text: str, wanted: Sequence[tuple[int, str]]) -> str:
    """The best passage on one line, without the marks of Markdown's blocks."""
    passage = re.sub(r"(?m)^[ \t]*(?:#{1,6} |```.*|~~~.*|> )|\*\*", "", best_passage(text, wanted))
    return " ".join(passage.split())


def _densest(text: str, wanted: Sequence[tuple[int, str]], span: int) -> tuple[int, int]:
    """The first stretch of at most `span` characters with the most different words of the query."""
    lowered = text.lower() if text.isascii() else _folded_in_place(text)
    places: list[tuple[int, int]] = []
    for number, needle in wanted:
        position, left = lowered.find(needle), _MOST_PLACES
        while position >= 0 and left:
            if not position or not text[position - 1].islower() or not text[position].islower():
                places.append((position, number))
            position, left = lowered.find(needle, position + 1), left - 1
    places.sort()
    best, most, present = (0, 0), 0, len({number for _, number in places})
    latest: dict[int, int] = {}
    for position, number in places:
        latest[number] = position
        if (
            len(latest) > most
            and (inside := sum([position - each <= span for each in latest.values()])) > most
        ):
            best, most = (places[bisect_left(places, (position - span, -1))][0], position), inside
            if most == present:
                break
    return best


def _folded_in_place(text: str) -> str:
    """Folded and in lower case, with every character still at its offset."""
    bare = re.sub("[\xc0-\u024f\u1e00-\u1eff]", lambda letter: analysis.fold(letter[0])[0], text)
    return bare.lower()
