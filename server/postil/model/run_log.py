"""What a playbook's runs did, and the runs that are still open. Neither holds a secret or any output."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from postil.model.escape import fenced, inline
from postil.model.memory import Memory
from postil.model.times import duration, iso


class Event(NamedTuple):
    time: str
    """For a command, when it began."""
    step: int
    title: str
    action: str
    """`ran`, `done` (by hand), `skipped`, `interrupted`, or `reopened` when a tick is taken back."""
    script: str | None
    exit: int | None
    params: dict[str, str]
    revision: str
    """Of the playbook."""
    note: str | None = None
    block: int | None = None
    folder: str | None = None
    ended: str | None = None

    @property
    def outcome(self) -> str:
        status = "" if self.exit is None else f", exit status {self.exit}"
        if self.action == "ran":
            return f"{'ran' if self.exit == 0 else 'failed'}{status}"
        return "done by hand" if self.action == "done" else f"{self.action}{status}"


class LoggedRun(NamedTuple):
    started: str
    ended: str | None
    outcome: str
    """`open`, `finished` or `abandoned`."""
    events: tuple[Event, ...]


class RunLog(NamedTuple):
    playbook: Memory
    runs: tuple[LoggedRun, ...]
    """The latest first."""

    def to_json(self) -> dict[str, Any]:
        runs = [run._asdict() | {"events": [each._asdict() for each in run.events]} for run in self.runs]
        return {"id": self.playbook.id, "title": self.playbook.title, "runs": runs}

    def markdown(self) -> str:
        """Return the log as a page for a post-mortem or a handover."""
        parts = [part for run in self.runs for part in _run(run)] or ["It has not been run here."]
        about = f"Playbook: {inline(self.playbook.path)}. Times are in UTC."
        return "\n\n".join([f"# Runs of {inline(self.playbook.title)}", about, *parts]) + "\n"


def _clock(time: str, day: str = "") -> str:
    return time.removeprefix(f"{day}T").replace("T", " ").removesuffix("Z")


def _run(run: LoggedRun) -> Iterator[str]:
    day, revision = run.started[:10], None
    yield f"## {_clock(run.started)}: {run.outcome}{f' at {_clock(run.ended, day)}' if run.ended else ''}"
    for event in run.events:
        if event.revision != revision:
            yield f"The playbook {'was changed to' if revision else 'was at'} revision {event.revision}."
            revision = event.revision
        block = f", block {event.block}" if event.block else ""
        yield f"**{_clock(event.time, day)} · Step {event.step}{block}: {inline(event.title)}** · {event.outcome}"
        if event.script:
            yield fenced(event.script, "sh")
        facts = [f"{inline(name)}={inline(value)}" for name, value in event.params.items()]
        facts += [f"In {inline(event.folder)}"] if event.folder and event.folder != "." else []
        facts += [f"Ended at {_clock(event.ended, day)}"] if event.ended and event.ended != event.time else []
        facts += [f"Note: {inline(event.note)}"] if event.note else []
        if facts:
            yield "\n".join(f"- {each}" for each in facts)


class OpenRun(NamedTuple):
    """An unfinished run, as the briefing and the sidebar show it."""

    playbook: Memory
    started: datetime
    seconds: int
    """Its age."""
    progress: str
    step: int
    """The next."""
    step_title: str
    state: str
    """Of that step."""

    @property
    def age(self) -> str:
        return f"{span} ago" if (span := duration(self.seconds)) else "just now"

    @property
    def whereabouts(self) -> str:
        """Such as "Step 2 failed: Drain"."""
        said = {"pending": "is next", "running": "is running", "interrupted": "was interrupted"}
        return f"Step {self.step} {said.get(self.state, self.state)}: {self.step_title}"

    def to_json(self) -> dict[str, Any]:
        playbook = self.playbook
        return {
            "id": playbook.id,
            "scope": playbook.scope.value,
            "title": playbook.title,
            "path": playbook.path,
            "started": iso(self.started),
            "age": self.age,
            "progress": self.progress,
            "next": {"step": self.step, "title": self.step_title, "state": self.state},
        }
