"""A run as the ledger keeps it, and the entries of its log."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from postil.model.run_log import Event, LoggedRun
from postil.store.run_tables import StoredRun

T = TypeVar("T", "Progress", "Details")


@dataclass
class Progress:
    """What the first release knows of a run. It refuses any other key, or any other state."""

    started: str = ""
    params: dict[str, str] = field(default_factory=dict)
    states: dict[str, str] = field(default_factory=dict)
    finished: str | None = None
    folder: str = "."


class Variable(NamedTuple):
    """That a block has set a variable. Its value is never stored."""

    stamp: str
    """Tells this setting from an earlier one, whose value another process may still hold."""
    exported: bool
    block: str


@dataclass
class Details:
    """What is stored of a run beside its `Progress`. Steps and blocks go by their keys."""

    started: str = ""
    """Ties the details to the progress, which the first release replaces without them."""
    blocks: dict[str, str] = field(default_factory=dict)
    running: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each block that has begun and not ended, its event so far."""
    variables: dict[str, Variable] = field(default_factory=dict)
    reported: list[str] = field(default_factory=list)
    """The blocks that ran to their end here, so that `variables` has all that they set."""
    elsewhere: list[str] = field(default_factory=list)
    """The blocks that somebody else took, before this run began in the middle."""
    set_aside: dict[str, list[str]] = field(default_factory=dict)
    """For each rollback that was taken and is on offer again, the states that it and its blocks had."""
    withheld: list[str] = field(default_factory=list)
    """The params that were given secret values."""
    moved: bool = False
    """Whether a command has left the folder that the run began in."""
    ticked_with: dict[str, dict[str, str]] = field(default_factory=dict)
    """The params that each step was last taken with."""
    title: str = ""
    keys: list[str] = field(default_factory=list)
    """Of the playbook's steps. With the title, they recognise it under another name."""


class Record:
    """A playbook's latest run, read from the ledger to be changed and written back."""

    def __init__(self, stored: StoredRun | None = None) -> None:
        stored = stored or StoredRun()
        self.progress, self.details = _read(Progress, stored.progress), _read(Details, stored.details)
        self.token = stored.token or ""
        self.entries: list[str] = []
        """To be appended to the log."""
        if not self.progress.started or self.details.started != self.progress.started:
            self._forget_details()
        self.details.variables = {name: Variable(*each) for name, each in self.details.variables.items()}

    @property
    def active(self) -> bool:
        return bool(self.progress.started and not self.progress.finished)

    def stored(self) -> tuple[StoredRun, list[str]]:
        progress = json.dumps(asdict(self.progress)) if self.progress.started else None
        return StoredRun(progress, json.dumps(asdict(self.details)), self.token or None), self.entries

    def begin(self, time: str) -> None:
        self.drop(time)
        self.progress.started = self.details.started = time
        self.adopt()

    def adopt(self) -> None:
        """Give a run its token and its place in the log, unless it has them."""
        if self.progress.started and not self.token:
            self.token = os.urandom(12).hex()
            self.log(outcome="finished" if self.progress.finished else "open", ended=self.progress.finished)

    def drop(self, time: str) -> None:
        """Leave no run. The log keeps what it did."""
        self.adopt()
        for event in self.details.running.values():
            self.log(event=event)
        if self.progress.started:
            self.log(outcome="abandoned" if self.active else "finished", ended=self.progress.finished or time)
        self.progress = Progress()
        self._forget_details()

    def log(self, **entry: object) -> None:
        self.entries.append(json.dumps({"run": self.token, "started": self.progress.started} | entry))

    def _forget_details(self) -> None:
        self.token = ""
        self.details = Details(self.progress.started, title=self.details.title, keys=self.details.keys)


def logged_runs(entries: Iterable[str], latest: Record) -> Iterator[LoggedRun]:
    """Yield the runs of a log, the latest first. The first release may have ended one without a word."""
    runs: dict[str, LoggedRun] = {}
    events: dict[str, list[Event]] = {}
    for text in entries:
        with contextlib.suppress(ValueError, TypeError, KeyError):
            entry = json.loads(text)
            token = entry["run"]
            run = runs.setdefault(token, LoggedRun(entry["started"], None, "open", ()))
            if event := entry.get("event"):
                known = {name: value for name, value in event.items() if name in Event._fields}
                events.setdefault(token, []).append(Event(**known))
            else:
                runs[token] = run._replace(outcome=entry["outcome"], ended=entry["ended"])
    for token, run in reversed(runs.items()):
        if token == latest.token:
            run = run._replace(
                outcome="open" if latest.active else "finished", ended=latest.progress.finished
            )
        elif run.outcome == "open":
            run = run._replace(outcome="abandoned")
        yield run._replace(events=tuple(sorted(events.get(token, ()), key=lambda each: each.time)))


def _read(kind: type[T], text: str | None) -> T:
    """What is damaged counts as not there."""
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        names = {each.name for each in fields(kind)}
        return kind(**{name: value for name, value in json.loads(text or "").items() if name in names})
    return kind()
