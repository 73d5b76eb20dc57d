"""Utility and context: they reorder the best matches, within a bound."""

import re
from collections.abc import Sequence
from datetime import datetime
from math import exp, log, prod, tanh

from postil.library.library import Library
from postil.library.view import View
from postil.model.anchor import Anchor, Drift
from postil.model.memory import Kind, Memory, Status
from postil.model.query import Query
from postil.store.scopes import FOLDER

REORDERED = 40
_SWING = log(2) / 2
"""All factors together stay between 1/√2 and √2, so that no match passes one twice as relevant."""
HALF_LIFE_DAYS = {
    Kind.CHECKPOINT: 7,
    Kind.WORKAROUND: 14,
    Kind.PLAN: 60,
    Kind.INCIDENT: 90,
    Kind.LESSON: 180,
    Kind.ENTRY: 180,
    Kind.FACT: 365,
}
_DRIFT = {Drift.CHANGED: 0.88, Drift.MISSING: 0.8}
CONTEXT = {"open_file": 1.25, "branch": 1.12, "domain": 1.2, "phase": 1.15, "team": 1.1}
_MOST_CHANGED_FILES = 200


def factors(library: Library, view: View, memories: Sequence[Memory], query: Query) -> list[dict[str, float]]:
    """Return what multiplies each memory's relevance, term by term."""
    present = query.as_of or library.clock()
    anchors = [anchor for each in memories for anchor in each.anchors]
    changed = library.changed_files(anchors) if anchors and len(memories) + query.explain > 1 else frozenset()
    has_context = any(each.domain or each.phase or each.team for each in memories)
    context = _context(library, memories, query) if has_context else []
    found = []
    for memory, votes in zip(memories, library.ledger.votes(memories), strict=True):
        terms = _utility(view.dated(memory) if memory.kind.decays else memory, votes, present)
        if memory.anchors:
            terms["drift"] = _DRIFT.get(library.drift(view, memory), 1.0)
            if query.file and bears_on(library, memory, frozenset([query.file])):
                terms["open_file"] = CONTEXT["open_file"]
            if bears_on(library, memory, changed):
                terms["branch"] = CONTEXT["branch"]
        for key, wanted in context:
            own = (memory.team or "",) if key == "team" else getattr(memory, key)
            if wanted in map(str.casefold, own):
                terms[key] = CONTEXT[key]
        found.append(terms)
    return found


def _context(library: Library, memories: Sequence[Memory], query: Query) -> list[tuple[str, str]]:
    """Return the caller's domain, phase and team: each from the query, else the config.

    A domain that neither gives is one that names a folder or file which the branch changes.
    """
    context: list[tuple[str, str]] = []
    for given in (query.context, library.scopes.config.context, library.scopes.user_config.context):
        context += [pair for pair in given if pair[0] not in dict(context)]
    domains = {domain.casefold() for each in memories for domain in each.domain}
    if domains and "domain" not in dict(context) and len(memories) + query.explain > 1:
        # A keystroke makes do with the watcher's last look, and runs no git.
        changed = library.changed_files(None if query.by_utility else [Anchor("**")])
        paths = (
            path.casefold() for path in sorted(changed)[:_MOST_CHANGED_FILES] if not path.startswith(FOLDER)
        )
        names = {name for path in paths for cuts in ("[/.]", "[/._-]") for name in re.split(cuts, path)[:-1]}
        context += (("domain", each) for each in domains & names)
    return context


def weight(terms: dict[str, float]) -> float:
    return exp(_SWING * tanh(log(prod(terms.values())) / _SWING))


def bears_on(library: Library, memory: Memory, paths: frozenset[str]) -> bool:
    for anchor in memory.anchors if paths else ():
        if anchor.path in paths:
            return True
        if not (anchor.symbol or anchor.lines):
            stem = anchor.stem
            near = sorted(path for path in paths if path.startswith(stem))[:_MOST_CHANGED_FILES]
            if any(library.code.covers(anchor, path) for path in near):
                return True
    return False


def _utility(memory: Memory, votes: tuple[int, int], present: datetime) -> dict[str, float]:
    decay, (helpful, unhelpful) = 1.0, votes
    if memory.kind in HALF_LIFE_DAYS and (vouched := memory.vouched):
        days = max(0, (present - vouched).days)
        decay = 0.8 + 0.2 * 0.5 ** (days / HALF_LIFE_DAYS[memory.kind])
    return {
        "impact": 1 + 0.4 * (memory.impact - 0.5),
        "decay": decay,
        "feedback": 1 + 0.25 * (helpful - unhelpful) / (helpful + unhelpful + 2),
        "status": 0.7 if memory.conflicted else 1.0 if memory.status is Status.ACTIVE else 0.8,
        "drift": 1.0,
    }
