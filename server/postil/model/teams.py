"""What `postil team` and `postil promote` report."""

from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from postil.model.escape import command, one_line
from postil.model.memory import Memory, Scope

TEAM_NAME = r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)$)[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


def quoted_title(memory: Memory) -> str:
    return f"'{one_line(memory.title)[:200]}'"


def propose_command(memory: Memory, *, force: bool = False) -> str:
    return command("postil", "promote", memory.ref, to="team", force=force)


def discard_command(memory: Memory) -> str:
    return command("postil", "edit", memory.ref, discard=True)


def merge_command(memory: Memory) -> str:
    return command("postil", "edit", memory.ref, merge=True)


def next_step(memory: Memory) -> str:
    """Say what can be done with a draft that was just written. For any other memory, nothing."""
    if not memory.draft:
        return ""
    return (
        f"That is your draft, which only you see. Propose it with `{propose_command(memory)}`, "
        f"or drop it with `{discard_command(memory)}`."
    )


class Host(StrEnum):
    """A git host whose CI Postil writes files for."""

    GITHUB = "github"
    GITLAB = "gitlab"


class Scaffold(NamedTuple):
    """What `postil team init` wrote, and what is left for a person to do."""

    written: list[Path]
    notes: list[str]


class Outcome(NamedTuple):
    """What became of your version of a team's memory."""

    id: str
    title: str
    path: str
    message: str
    conflict: int | None = None
    """The line of the first conflict that a merge has left to settle."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class TeamStatus(NamedTuple):
    """A team as it is on this machine."""

    name: str
    source: str | None
    added: bool = False
    """If not, the workspace names it, and `source` is its suggestion."""
    serving: bool = False
    """In this workspace."""
    path: str | None = None
    """The folder that is served."""
    repository: str | None = None
    """Postil's clone."""
    memories: int = 0
    branch: str | None = None
    commit: str | None = None
    synced: str | None = None
    age: str | None = None
    error: str | None = None
    """Why the last sync failed."""
    changed: bool = False
    kept: tuple[str, ...] = ()
    """Branches of the clone that this sync made, so as to lose nothing."""
    notes: tuple[str, ...] = ()
    """What this sync did with your drafts and twins, and which of them need a look."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"kept": [*self.kept], "notes": [*self.notes]}


class Promotion(NamedTuple):
    id: str
    title: str
    scope: Scope
    path: str
    """Relative to the workspace, or to the team's repository."""
    message: str
    """What happened and what to do next, in plain text."""
    warnings: tuple[str, ...] = ()
    team: str | None = None
    repository: str | None = None
    branch: str | None = None
    commands: tuple[str, ...] = ()
    """For the user to run: Postil pushes nothing."""
    url: str | None = None
    """Where to open the pull request after the push."""
    replaces: str | None = None
    """The title of the team's memory whose file the branch overwrites."""

    def to_json(self) -> dict[str, Any]:
        lists = {"warnings": [*self.warnings], "commands": [*self.commands]}
        return self._asdict() | lists | {"scope": self.scope.value}
