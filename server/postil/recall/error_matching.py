"""Seen this before? The memories that explain a raw error or stack trace."""

import re
from typing import TYPE_CHECKING

from postil.library.incremental import Derived
from postil.library.library import Library
from postil.library.view import View
from postil.model.escape import without_colours
from postil.model.memory import Memory
from postil.search.schema import Facet, Flag

if TYPE_CHECKING:
    from postil.recall.symptoms import Symptoms

_FRAME = r'\.\w{1,6}(?:[:(]\d|::|:line |", line )'
"""Every form of frame holds this. It spares an ordinary query the rest."""


def explained_by(library: Library, view: View, text: str) -> list[tuple[Memory, float]]:
    """Strongest first, from 0 to 1. A symptom and a frame that agree say more than either."""
    text = without_colours(text)
    evidence = symptoms.shown_by(text) if (symptoms := view.kept(_symptoms_in)) else []
    if library.root and "." in text and re.search(_FRAME, text):
        evidence += _at_frames(library, view, text)
    doubts: dict[str, float] = {}
    for memory, strength in evidence:
        doubts[memory.uid] = doubts.get(memory.uid, 1) * (1 - strength)
    explaining = {memory.uid: (memory, 1 - doubts[memory.uid]) for memory, _ in evidence}
    return sorted(explaining.values(), key=lambda each: -each[1])


def _symptoms_in(view: View) -> "Derived[Symptoms | None]":
    symptoms = None
    if memories := view.select(Facet.FLAG, [Flag.SYMPTOMS]):
        from postil.recall.symptoms import Symptoms

        symptoms = Symptoms(memories)
    return Derived(symptoms, memories, lambda new: bool(new.symptoms))


def _at_frames(library: Library, view: View, text: str) -> list[tuple[Memory, float]]:
    """Score each memory's best frame. A narrow anchor counts for more, as does a frame near the fault."""
    from postil.library.at_code import CODE, FILE, GLOB, MemoriesAtCode
    from postil.recall.stack_frames import located

    margin, best = library.part(MemoriesAtCode), dict[str, tuple[Memory, float]]()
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
                if memory.uid not in best or strength > best[memory.uid][1]:
                    best[memory.uid] = (memory, strength)
    return list(best.values())
