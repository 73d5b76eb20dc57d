"""What a coding agent's tool has just done, in terms that are the same for every agent."""

from typing import NamedTuple

LAST_LINE = 10**9
MOST_TOUCHES = 500
"""Reads and edits of one call that are looked at."""


class Read(NamedTuple):
    """Lines count from 1. A negative `first` counts from the end of the file."""

    file: str
    first: int = 1
    last: int = LAST_LINE


class Edit(NamedTuple):
    """`old` was replaced by `new`. Both may hold unchanged lines around the change, or be unknown."""

    file: str
    old: str = ""
    new: str = ""
    line: int | None = None
    """Where `new` starts, if the agent says so."""


class ToolCall(NamedTuple):
    """Files are absolute paths."""

    reads: tuple[Read, ...] = ()
    edits: tuple[Edit, ...] = ()
    output: str = ""
    """What a command printed, which may hold an error."""
