"""Near-duplicates: memories that a new one would only repeat."""

from datetime import datetime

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


def near_duplicates(view: View, draft: Memory, present: datetime) -> list[Memory]:
    """The closest first. What the draft supersedes does not count."""
    words = _words(draft)
    if draft.kind in _REPEATABLE or not words:
        return []
    sought = interpret(draft.text[:_CHARACTERS], view.finder, typed=False)
    comparable = conditions.every([], [conditions.has(Facet.KIND, _REPEATABLE)])
    found = Search(view.finder, sought).best(comparable, _COMPARED)[0]
    others = view.current((match.memory for match in found), present)
    others = [each for each in others if not {each.id, each.ref} & set(draft.supersedes)]
    shares = [
        (len(words & theirs) / len(words | theirs), each) for each in others for theirs in [_words(each)]
    ]
    return [each for share, each in sorted(shares, key=lambda pair: -pair[0]) if share >= _SHARED]


def _words(memory: Memory) -> set[str]:
    return set(analysis.terms(memory.text[:_CHARACTERS]).split()) - analysis.STOP_WORDS
