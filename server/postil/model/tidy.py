"""What is worth a look in a store that has aged, and what can be done about it."""

from enum import StrEnum
from typing import Any, NamedTuple

from postil.model.memory import Memory, Scope, Status
from postil.model.results import Hit


class Reason(StrEnum):
    """The most useful first."""

    DUPLICATE = "duplicate"
    SAME_CODE = "same-code"
    STALE = "stale"


class Action(StrEnum):
    MERGE = "merge"
    CONFIRM = "confirm"
    RETIRE = "retire"
    SKIP = "skip"


class Choice(NamedTuple):
    """One thing to do about a group. For a merge, the first of `memories` stays."""

    action: Action
    title: str
    memories: tuple[Memory, ...]


class Group(NamedTuple):
    reason: Reason
    hits: tuple[Hit, ...]
    why: str
    """The reason as a sentence."""

    @property
    def choices(self) -> list[Choice]:
        """Only what can succeed is offered. Titles number the memories from 1."""
        memories = tuple(hit.memory for hit in self.hits)
        is_one = len(memories) == 1
        found = []
        for number, memory in enumerate(memories, 1):
            others = tuple(each for each in memories if each is not memory)
            if others and not why_not_kept(memory, others):
                rest = str(3 - number) if len(others) == 1 else "the others"
                found.append(
                    Choice(Action.MERGE, f"Keep {number}, and merge {rest} into it", (memory, *others))
                )
        if self.reason is not Reason.DUPLICATE and not any(hit.drift.doubtful for hit in self.hits):
            title = "it still holds" if is_one else "both hold" if len(memories) == 2 else "all hold"
            found.append(Choice(Action.CONFIRM, f"Confirm that {title}", memories))
        found += (
            Choice(Action.RETIRE, f"Retire {'it' if is_one else number}", (memory,))
            for number, memory in enumerate(memories, 1)
            if is_writable(memory)
        )
        return [*found, Choice(Action.SKIP, f"Skip until {'it' if is_one else 'one'} changes", memories)]

    def to_json(self) -> dict[str, Any]:
        return {
            "reason": self.reason.value,
            "memories": [hit.to_json() for hit in self.hits],
            "why": self.why,
        }


class Tidied(NamedTuple):
    """What an action did. `undo` names it to `Tidy.undo`, if it can be taken back."""

    message: str
    memories: tuple[Memory, ...]
    undo: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {"message": self.message, "ids": [each.id for each in self.memories], "undo": self.undo}


def is_writable(memory: Memory) -> bool:
    return not memory.source and memory.scope is not Scope.TEAM


def why_not_kept(kept: Memory, others: tuple[Memory, ...]) -> str | None:
    """Return why others cannot be merged into a memory, or None if they can."""
    if not is_writable(kept):
        return f"{kept.path} is read-only here"
    if kept.status in (Status.PROPOSED, Status.OBSOLETE):
        return f"{kept.path} is {kept.status}, and so replaces nothing"
    for other in others:
        if other.scope.reach > kept.scope.reach:
            return f"{other.path} is shared more widely than {kept.path}"
        if other.sensitivity.exceeds(kept.sensitivity):
            return f"{other.path} is {other.sensitivity}, and {kept.path} is not"
    return None
