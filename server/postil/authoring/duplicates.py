"""Near-duplicates: memories that a new one would only repeat."""

import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cache
from math import ceil, log

from postil.library.view import View
from postil.model.memory import Kind, Memory
from postil.search import analysis, conditions
from postil.search.query_terms import interpret
from postil.search.schema import Facet
from postil.search.scoring import Search

_SHARED = 0.8
"""Of all the words in either, the share that is in both."""
_REPEATABLE = (Kind.CHECKPOINT, Kind.PLAN, Kind.ENTRY)
_COMPARED = 8
_CHARACTERS = 20_000
_CROWD = 8
"""A part that so many different memories share, such as a template's words, tells nothing."""


def near_duplicates(view: View, new: Memory, present: datetime) -> list[Memory]:
    """Return the memories that say nearly the same as a new one, the closest first.

    What the new one supersedes does not count.
    """
    words = _words(new)
    if new.kind in _REPEATABLE or not words:
        return []
    sought = interpret(new.text[:_CHARACTERS], view.finder, typed=False)
    comparable = conditions.every([], [conditions.has(Facet.KIND, _REPEATABLE)])
    found = Search(view.finder, sought).best(comparable, _COMPARED)[0]
    others = view.current((match.memory for match in found), present)
    others = [each for each in others if not {each.id, each.ref} & set(new.supersedes)]
    shares = [(_share(words, _words(each)), each) for each in others]
    return [each for share, each in sorted(shares, key=lambda pair: -pair[0]) if share >= _SHARED]


def all_duplicates(memories: Iterable[Memory]) -> list[list[Memory]]:
    """Group the memories that are near-duplicates of their group's first, in time linear in their number.

    Only memories that agree in a whole part of their words are compared.
    """
    groups: list[list[Memory]] = []
    firsts: list[tuple[str, ...]] = []
    by_part: dict[int, list[int]] = {}
    number_of = cache(lambda word: zlib.crc32(word.encode(errors="replace")))
    for memory in memories:
        if memory.kind in _REPEATABLE or not (words := _words(memory)):
            continue
        parts = [*_parts([*map(number_of, words)])]
        alike = {first for part in parts if len(found := by_part.get(part, ())) < _CROWD for first in found}
        share, first = max(((_share(words, firsts[each]), each) for each in alike), default=(0, 0))
        if share >= _SHARED:
            groups[first].append(memory)
            continue
        for part in parts:
            by_part.setdefault(part, []).append(len(groups))
        groups.append([memory])
        firsts.append(tuple(map(sys.intern, words)))
    return [each for each in groups if len(each) > 1]


def _parts(words: list[int]) -> Iterator[int]:
    """Deal the words' numbers into more parts than a near-duplicate can differ in, and yield a digest of each.

    Memories of about one size are dealt alike. Each is also dealt as the next size, to meet larger ones.
    """
    size = ceil(log(len(words), 1 / _SHARED))
    for each in (size, size + 1):
        count = int(_SHARED**-each * 2 * (1 - _SHARED) / (1 + _SHARED)) + 1
        sums = [0] * count
        for word in words:
            sums[word % count] += word
        yield from (hash((each, part, total)) for part, total in enumerate(sums))


def _share(words: set[str], others: Collection[str]) -> float:
    common = len(words.intersection(others))
    return common / (len(words) + len(others) - common)


def _words(memory: Memory) -> set[str]:
    return set(analysis.terms(memory.text[:_CHARACTERS]).split()) - analysis.STOP_WORDS
