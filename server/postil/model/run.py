"""A run of a playbook, as a value: its steps, and how far it has come."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from postil.model.memory import Memory, plain
from postil.model.params import is_secret


class Block(NamedTuple):
    """A fenced shell block. `line` and `end` are those of its fences, and `script` is what would run."""

    line: int
    end: int
    language: str
    script: str


class Step(NamedTuple):
    number: int
    """Counts from 1, whatever numbers were typed."""
    title: str
    line: int
    end: int
    """Its last line."""
    text: str
    """The Markdown of those lines."""
    blocks: tuple[Block, ...] = ()
    section: str | None = None
    """The heading above it, unless that is the playbook's title."""


class StepState(StrEnum):
    PENDING = "pending"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"

    @property
    def settled(self) -> bool:
        return self in (StepState.DONE, StepState.SKIPPED)


class Command(NamedTuple):
    """What to show the person, and to run if they then say so."""

    script: str
    environment: dict[str, str]
    warning: str | None


class Launch(NamedTuple):
    """A step's command, ready for an editor's terminal. `shown` has the params, with secrets hidden."""

    title: str
    script: str
    language: str
    argv: list[str]
    environment: dict[str, str]
    shown: list[str]
    cwd: str
    warning: str | None


@dataclass(frozen=True)
class Run:
    playbook: Memory
    steps: tuple[Step, ...]
    states: tuple[StepState, ...]
    """One for each step."""
    params: Mapping[str, str]
    """The values given so far."""
    warning: str | None = None
    started: datetime | None = None
    finished: datetime | None = None
    folder: str = "."
    """Where its commands have left the terminal, from the workspace's root."""
    checkpoint: str | None = None
    """The id of the checkpoint that it left."""

    @property
    def active(self) -> bool:
        return bool(self.started and not self.finished)

    @property
    def remaining(self) -> list[Step]:
        return [step for step, state in zip(self.steps, self.states, strict=True) if not state.settled]

    def to_json(self) -> dict[str, Any]:
        playbook, remaining = self.playbook, self.remaining
        return {
            "id": playbook.id,
            "scope": playbook.scope.value,
            "title": playbook.title,
            "path": playbook.path,
            "steps": [
                step._asdict() | {"blocks": [each._asdict() for each in step.blocks], "state": state.value}
                for step, state in zip(self.steps, self.states, strict=True)
            ],
            "next": remaining[0].number if remaining else None,
            "params": [
                each._asdict()
                | {"secret": is_secret(each.name), "given": each.name in self.params}
                | {"value": None if is_secret(each.name) else self.params.get(each.name)}
                for each in playbook.params
            ],
            "warning": self.warning,
            "started": plain(self.started),
            "finished": plain(self.finished),
            "checkpoint": self.checkpoint,
        }


def keys_of(steps: Sequence[Step]) -> list[str]:
    """What progress is filed under. A step keeps its key as it moves, but not if its title or commands change."""
    seen = Counter[str]()
    keys = []
    for step in steps:
        essence = json.dumps([step.title, [each.script for each in step.blocks]])
        seen[essence] += 1
        keys.append(hashlib.sha256(f"{seen[essence]}{essence}".encode()).hexdigest()[:16])
    return keys
