"""Seen this before? The memories that explain a raw error or stack trace."""

import re
from typing import TYPE_CHECKING, NamedTuple

from postil.library.incremental import Derived
from postil.library.library import Library
from postil.library.view import View
from postil.model.escape import without_colours
from postil.model.memory import Memory
from postil.model.results import MatchedBy
from postil.recall.workspaces import SearchedWorkspace
from postil.search.conditions import Condition
from postil.search.schema import Facet, Flag

if TYPE_CHECKING:
    from postil.recall.symptoms import Symptoms

_FRAME = r'\.\w{1,6}(?:[:(]\d|::|:line |", line )'
"""Every form of frame holds this. It spares an ordinary query the rest."""
_WORDS = 0.2
"""The strength of holding all of an error's words, which its relevance has already counted."""


class Evidence(NamedTuple):
    """How a memory bears on an error."""

    memory: Memory
    strength: float
    """From 0 to 1."""
    matched_by: MatchedBy | None
    """None if it is too weak to explain the error, as a frame in an anchored file is."""

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.matched_by, -self.strength


def evidence_for(place: SearchedWorkspace, text: str, passing: Condition | None = None) -> list[Evidence]:
    """Return the memories that bear on an error, strongest first. Signs that agree say more than either.

    Symptoms and frames always count. The error's words are sought in the memories that meet `passing`, if given.
    """
    library, view, finder = place
    text = without_colours(text)
    shown = symptoms.shown_by(text) if (symptoms := view.kept(_symptoms_in)) else []
    signs = [Evidence(memory, strength, MatchedBy.SYMPTOM) for memory, strength in shown]
    if library.root and "." in text and re.search(_FRAME, text):
        signs += _at_frames(library, view, text)
    if passing is not None:
        from postil.recall.error_words import holding_its_words

        holding = holding_its_words(finder, passing, text)
        signs += (Evidence(memory, _WORDS * share, MatchedBy.WORDS) for memory, share in holding)
    joined: dict[str, Evidence] = {}
    for sign in signs:
        if known := joined.get(sign.memory.uid):
            strength = 1 - (1 - known.strength) * (1 - sign.strength)
            sign = Evidence(sign.memory, strength, known.matched_by or sign.matched_by)
        joined[sign.memory.uid] = sign
    return sorted(joined.values(), key=lambda each: each.rank)


def _symptoms_in(view: View) -> "Derived[Symptoms | None]":
    symptoms = None
    if memories := view.select(Facet.FLAG, [Flag.SYMPTOMS]):
        from postil.recall.symptoms import Symptoms

        symptoms = Symptoms(memories)
    return Derived(symptoms, memories, lambda new: bool(new.symptoms))


def _at_frames(library: Library, view: View, text: str) -> list[Evidence]:
    """Score each memory's best frame. A narrow anchor counts for more, as does a frame near the fault."""
    from postil.library.at_code import CODE, FILE, GLOB, MemoriesAtCode
    from postil.recall.stack_frames import located

    margin, best = library.part(MemoriesAtCode), dict[str, Evidence]()
    if not library.live:
        library.code.name_index.expire()
    for depth, frame in enumerate(located(text, library.code)):
        ties = margin.ties(view, frame.path)
        is_exact = any(tie.anchor.symbol or tie.anchor.lines for tie in ties)
        line = frame.line_in(library.code.source(frame.path)) if is_exact else frame.line
        for memory, anchor in ties:
            distance = margin.distance(anchor, frame.path, line)
            # A glob with no folder in it is about a kind of file, not about this failure.
            if distance and distance != (GLOB, 0):
                similarity = {CODE: 0.6 + 6 / (30 + abs(distance[1])), FILE: 0.4, GLOB: 0.2}[distance[0]]
                strength = similarity * max(0.6, 0.9**depth)
                sign = Evidence(memory, strength, MatchedBy.FRAME if distance[0] == CODE else None)
                if memory.uid not in best or sign.rank < best[memory.uid].rank:
                    best[memory.uid] = sign
    return list(best.values())
