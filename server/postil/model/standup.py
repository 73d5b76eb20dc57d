"""The work of the last day or week, in all of a person's workspaces."""

from datetime import date
from typing import NamedTuple

from postil.model.results import Digest, Hit


class Standup(NamedTuple):
    first_day: date
    days: dict[date, dict[str, list[Hit]]]
    """The checkpoints of each of the person's own days, by project. The oldest come first."""
    digest: Digest
    next_steps: dict[str, str]
    """By project: the next step of its latest checkpoint."""
    incomplete: str | None
    """Why checkpoints may be missing, if they may."""
