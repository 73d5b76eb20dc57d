"""Layers that are too long for the briefing, which then cuts their middle."""

import contextlib
from collections.abc import Iterator

from postil.model.memory import Memory
from postil.model.problem import Problem, Severity
from postil.model.query import DEFAULT_BUDGET
from postil.model.results import LayerName
from postil.model.tokens import tokens
from postil.store.scopes import Scopes
from postil.store.shelf import Folder

_MOST = 0.75
"""Of the briefing's budget. A plan and five checkpoints take about the rest."""


def too_long(memory: Memory, scopes: Scopes) -> list[Problem]:
    """Return a warning if the memory is a layer that the briefing cuts."""
    if not memory.file.endswith(("memory.md", "instructions.md")):
        return []
    budgets = (
        scopes.config.budget,
        scopes.user_config.budget if not memory.scope.reach else None,
        DEFAULT_BUDGET,
    )
    budget, size = next(each for each in budgets if each is not None), tokens(memory.body)
    if (
        not budget
        or size <= _MOST * budget
        or memory.file not in (each.file(name) for each, name in _layers(scopes))
    ):
        return []
    when = "" if size >= budget else " once a plan or checkpoints join it"
    message = (
        f"This layer takes {size:,} tokens of the briefing's {budget:,}, so its middle is cut there{when}. "
        "Move what is not always needed into memories of their own, or raise `budget` in the config."
    )
    return [Problem(memory.path, memory.body_line, Severity.WARNING, "layer-cut", message)]


def personal_notes(scopes: Scopes) -> list[str]:
    """Return the same about the user's own layers, as notes: a check that leaves them out must not fail on them."""
    problems = []
    for folder, name in _layers(scopes):
        if not folder.scope.reach and folder.reaches(folder.file(name)):
            with contextlib.suppress(OSError):
                problems += too_long(folder.read(name)[0], scopes)
    return [f"{each.path}: {each.message}" for each in problems]


def _layers(scopes: Scopes) -> Iterator[tuple[Folder, str]]:
    for folder in scopes.folders():
        yield from ((folder, name.file_name) for name in LayerName if name.scope is folder.scope)
