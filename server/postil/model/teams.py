"""What `postil team` and `postil promote` report."""

from typing import Any, NamedTuple

from postil.model.memory import Scope

TEAM_NAME = r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)$)[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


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

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"kept": [*self.kept]}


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
