"""A run of a playbook, as a value: its steps, and how far it has come."""

import hashlib
import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from postil.model.errors import BadCall
from postil.model.memory import Memory, plain
from postil.model.params import is_secret


class Block(NamedTuple):
    """A fenced shell block. `line` and `end` are those of its fences, and `script` is what would run."""

    line: int
    end: int
    language: str
    script: str
    optional: bool = False
    attributes: tuple[tuple[str, str], ...] = ()
    """What follows the language on the fence, such as Runme's `cwd`."""
    code: str = ""
    """All that stands between the fences, with a transcript's prompts and output."""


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
    optional: bool = False
    """Whether it is offered only after a failure or on request."""
    group: str | None = None
    """The heading, such as Rollback, that makes it optional."""

    @property
    def required(self) -> list[int]:
        """The numbers of the blocks that taking this step offers."""
        numbers = [number for number, block in enumerate(self.blocks, 1) if not block.optional]
        return numbers or list(range(1, len(self.blocks) + 1))

    def prose(self, block: int) -> str:
        """Return the text before a block, back to the last block or the title. One past the last gives the rest."""
        rows = _rows(self.text)
        if block > 1:
            start = self.blocks[block - 2].end - self.line + 1
        else:
            start = 0 if self.title.endswith("…") or self.title.split()[0] not in rows[0] else 1
            while start < len(rows) and (row := rows[start].strip()):
                if f" {row} " not in f"{self.title} " and row.strip("=-"):
                    break
                start += 1  # The title has this line already, or it underlines the title.
        end = self.blocks[block - 1].line - self.line if block <= len(self.blocks) else None
        return textwrap.dedent("\n".join(rows[start:end])).strip("\n").rstrip()


@lru_cache(maxsize=4)
def _rows(text: str) -> list[str]:
    """A step may have thousands of blocks, each of which asks for its prose."""
    return text.split("\n")


class StepState(StrEnum):
    PENDING = "pending"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"

    @property
    def settled(self) -> bool:
        return self in (StepState.DONE, StepState.SKIPPED)


class BlockState(StrEnum):
    """A step's states, and two more that only a command can be in."""

    PENDING = "pending"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    RUNNING = "running"
    INTERRUPTED = "interrupted"

    @property
    def settled(self) -> bool:
        return self in (BlockState.DONE, BlockState.SKIPPED)

    @property
    def went_wrong(self) -> bool:
        return self in (BlockState.FAILED, BlockState.INTERRUPTED)


class Command(NamedTuple):
    """What to show the person, and to run if they then say so."""

    script: str
    environment: dict[str, str]
    warning: str | None


class Offer(NamedTuple):
    """A step, or one of its blocks, that the person may choose to take."""

    title: str
    step: int
    block: int | None = None


class Need(NamedTuple):
    """A param or a variable to ask for before a command runs."""

    name: str
    description: str | None
    default: str | None = None
    required: bool = True
    """Whether an empty answer is refused."""
    source: Offer | None = None
    """The earlier block that sets it, and could be run instead."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "secret": is_secret(self.name),
            "source": self.source and self.source._asdict(),
        }


class Launch(NamedTuple):
    """A command, ready for a terminal. `shown` has the params, with secrets hidden."""

    title: str
    script: str
    language: str
    argv: list[str]
    """Empty while there are `needs`."""
    environment: dict[str, str]
    shown: list[str]
    cwd: str
    warning: str | None
    step: int = 0
    block: int | None = None
    """None for all of the step's blocks as one script."""
    place: str = ""
    """Such as "step 2, block 1 of 3"."""
    prose: str = ""
    needs: tuple[Need, ...] = ()

    @property
    def lacks(self) -> str | None:
        """A sentence on the variables that an earlier block should have set, and this shell does not have."""
        lacking = [each for each in self.needs if each.source]
        names = ", ".join(f"${each.name}" for each in lacking[:5]) + "…" * (len(lacking) > 5)
        source = lacking[0].source if lacking else None
        return source and f"Step {self.step} needs {names} from {source.title}, which this shell has not run."

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"needs": [each.to_json() for each in self.needs]}


@dataclass(frozen=True)
class Run:
    playbook: Memory
    steps: tuple[Step, ...]
    states: tuple[StepState, ...]
    """One for each step."""
    params: Mapping[str, str]
    """The values given so far. Secret ones are known only to the process that was given them."""
    warning: str | None = None
    started: datetime | None = None
    finished: datetime | None = None
    folder: str = "."
    """Where its commands have left the terminal, from the workspace's root."""
    checkpoint: str | None = None
    """The id of the checkpoint that it left."""
    block_states: tuple[tuple[BlockState, ...], ...] = ()
    """For each step, one for each block."""
    recovery: tuple[Offer, ...] = ()
    """While a step has failed or was interrupted, the rollbacks and remedies that are left to take."""
    obstacle: str | None = None
    """Why the playbook cannot be run."""
    doubts: tuple[str, ...] = ()
    """The slips in its Markdown that may hide commands."""
    unrun: tuple[int, ...] = ()
    """The lines of its commands that stand in quotes or are for other shells."""
    caution: str | None = None
    """A word on params that were changed in mid-run."""
    token: str = ""
    """Tells this run from every other, whatever its playbook is renamed to."""

    @property
    def active(self) -> bool:
        return bool(self.started and not self.finished)

    @property
    def remaining(self) -> list[Step]:
        """The steps that stand between the run and its end. Optional ones never do."""
        pairs = zip(self.steps, self.states, strict=True)
        return [step for step, state in pairs if not state.settled and not step.optional]

    @property
    def progress(self) -> str:
        total = sum(not step.optional for step in self.steps)
        return f"{total - len(self.remaining)} of {total} steps"

    def next_block(self, step: Step) -> int | None:
        """Return the number of the first of a step's blocks that is still to be offered."""
        states = self.block_states[step.number - 1]
        return next((number for number in step.required if not states[number - 1].settled), None)

    def activity(self, step: Step) -> BlockState | None:
        """Say whether one of a step's commands is running, or was interrupted."""
        states = self.block_states[step.number - 1]
        return next((each for each in (BlockState.RUNNING, BlockState.INTERRUPTED) if each in states), None)

    def state_of(self, step: Step) -> BlockState:
        """Return the state to show for a step."""
        return self.activity(step) or BlockState(self.states[step.number - 1])

    @property
    def passed_over(self) -> str | None:
        """A sentence on the commands that were neither run nor done by hand."""
        places: dict[str, list[str]] = {}
        for step, states in zip(self.steps, self.block_states, strict=True):
            for block, state in zip(step.blocks, states, strict=True):
                if state is not BlockState.DONE:
                    is_optional = state is BlockState.PENDING and (step.optional or block.optional)
                    places.setdefault("optional" if is_optional else state.value, []).append(str(step.number))
        said = []
        for why, numbers in places.items():
            where = list(dict.fromkeys(numbers))
            named = f"step{'s' * (len(where) > 1)} {', '.join(where[:12])}{'…' * (len(where) > 12)}"
            said.append(f"{len(numbers)} {why} ({named})")
        if self.unrun:
            lines = ", ".join(map(str, self.unrun[:12]))
            said.append(f"{len(self.unrun)} in a quote or for another shell (line {lines})")
        return f"Commands passed over: {'; '.join(said)}." if said else None

    def to_json(self) -> dict[str, Any]:
        playbook, remaining = self.playbook, self.remaining
        return {
            "id": playbook.id,
            "scope": playbook.scope.value,
            "title": playbook.title,
            "path": playbook.path,
            "steps": [self._step_json(step) for step in self.steps],
            "next": remaining[0].number if remaining else None,
            "next_block": self.next_block(remaining[0]) if remaining else None,
            "recovery": [each._asdict() for each in self.recovery],
            "params": [
                each._asdict()
                | {
                    "secret": is_secret(each.name),
                    "given": each.name in self.params,
                    "required": each.default is None,
                }
                | {"value": None if is_secret(each.name) else self.params.get(each.name)}
                for each in playbook.params
            ],
            "warning": self.warnings,
            "started": plain(self.started),
            "finished": plain(self.finished),
            "checkpoint": self.checkpoint,
        }

    @property
    def warnings(self) -> str | None:
        """All that the person should know before going on."""
        return " ".join(filter(None, (self.obstacle, self.warning, self.caution, *self.doubts[:3]))) or None

    def _step_json(self, step: Step) -> dict[str, Any]:
        states = self.block_states[step.number - 1]
        blocks = [
            {name: getattr(block, name) for name in ("line", "end", "language", "script", "optional")}
            | {"attributes": dict(block.attributes), "prose": step.prose(number), "state": state.value}
            for number, (block, state) in enumerate(zip(step.blocks, states, strict=True), 1)
        ]
        state, activity = self.states[step.number - 1].value, plain(self.activity(step))
        return step._asdict() | {"blocks": blocks, "state": state, "activity": activity}


def place_of(step: Step, block: int | None) -> str:
    """Name a step for a sentence, with the block if it has several."""
    of = f", block {block} of {len(step.blocks)}" if block and len(step.blocks) > 1 else ""
    return f"step {step.number}{of}"


def step_named(run: Run, typed: str) -> Step:
    """Return the step with this number or title, the first under this heading, or the only one with these words."""
    words = typed.casefold()
    exact = (each for each in run.steps if words in (str(each.number), each.title.casefold()))
    grouped = (each for each in run.steps if words == (each.group or each.section or "").casefold())
    near = [each for each in run.steps if not typed.isdigit() and words in each.title.casefold()]
    if step := next(exact, None) or next(grouped, None) or (near[0] if len(near) == 1 else None):
        return step
    raise BadCall(
        f"'{typed}' names {len(near) or 'no'} steps of {run.playbook.path}. "
        f"Give a number from 1 to {len(run.steps)}; --status lists them."
    )


def rest_of_group(run: Run, step: Step) -> list[Step]:
    """Return a step and those after it in its optional section: a rollback that has begun goes on."""
    return [step, *(each for each in run.steps[step.number :] if step.group and each.group == step.group)]


def text_before(run: Run, number: int) -> str:
    """Return the text that belongs to no step, above the one with this number. One past the last gives the rest."""
    first = run.playbook.body_line
    start = run.steps[number - 2].end + 1 - first if number > 1 else 0
    end = run.steps[number - 1].line - first if number <= len(run.steps) else None
    rows = _rows(run.playbook.body)[start:end]
    return "\n".join(rows) if any(row.strip() and not row.startswith("#") for row in rows) else ""


def outdated_params(run: Run, given: Mapping[str, str]) -> dict[str, str]:
    """Return the old values of the params that `given` would change, if a step was taken with them."""
    if all(run.state_of(step) is BlockState.PENDING for step in run.steps):
        return {}
    return {
        name: old for name, old in run.params.items() if given.get(name, old) != old and not is_secret(name)
    }


def keys_of(steps: Sequence[Step]) -> list[str]:
    """What progress is filed under. A step keeps its key as it moves, but not if its title or commands change."""
    return _keys([step.title, [each.script for each in step.blocks]] for step in steps)


def block_keys_of(steps: Sequence[Step]) -> list[list[str]]:
    """Return each step's blocks' keys. A block keeps its key when another block of its step is edited."""
    keys = iter(_keys([step.title, each.script] for step in steps for each in step.blocks))
    return [[next(keys) for _ in step.blocks] for step in steps]


def _keys(essences: Iterable[object]) -> list[str]:
    seen = Counter[str]()
    keys = []
    for essence in map(json.dumps, essences):
        seen[essence] += 1
        keys.append(hashlib.sha256(f"{seen[essence]}{essence}".encode()).hexdigest()[:16])
    return keys
