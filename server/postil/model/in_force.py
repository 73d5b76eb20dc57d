"""Whether a memory is in force, and whether its drift counts. Every surface asks here."""

from collections.abc import Iterable
from datetime import datetime

from postil.model.anchor import Drift, Finding
from postil.model.memory import Kind, Memory, Status
from postil.model.times import micros

_CLOCK_SKEW = 86_400_000_000
"""A `created` typed in local time may lie up to a day ahead, and must not hide the memory."""


def opening(memory: Memory, strict: bool = False) -> int:
    """Return when a memory begins to show, in microseconds. Only `--as-of` is `strict` about `created`."""
    return micros(memory.start) - (0 if strict or memory.valid_from else _CLOCK_SKEW)


def status_of(memory: Memory) -> Status:
    """An archived memory counts as obsolete."""
    return Status.OBSOLETE if memory.archived else memory.status


def why_out_of_force(memory: Memory, successor: Memory | None, present: datetime) -> str | None:
    """Return why the memory does not hold now, or None if it does."""
    if successor:
        return f"superseded by {successor.id}"
    if status_of(memory) is Status.OBSOLETE:
        return "archived" if memory.archived else "obsolete"
    if memory.valid_until and memory.valid_until <= present:
        return "expired"
    return "not yet valid" if opening(memory) > micros(present) else None


def why_unjudged(memory: Memory, successor: Memory | None, present: datetime) -> str | None:
    """Return why the memory's drift does not count, or None if it does. Only settled advice can become false."""
    if reason := why_out_of_force(memory, successor, present):
        return reason
    if memory.status is not Status.ACTIVE:
        return memory.status.value
    return "a checkpoint" if memory.kind is Kind.CHECKPOINT else "conflicted" if memory.conflicted else None


def counted(memory: Memory, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings that count for a memory whose drift does."""
    if memory.source:  # Postil cannot pin another tool's file, and its globs may be for files yet to come.
        kept = (each for each in findings if each.drift is not Drift.MISSING or not each.anchor.may_be_glob)
        return [each._replace(drift=Drift.INTACT) if each.drift is Drift.UNPINNED else each for each in kept]
    # Most repositories that a user's or a team's memory serves never had its code.
    return [each for each in findings if each.drift is not Drift.MISSING or not memory.scope.spans_projects]
