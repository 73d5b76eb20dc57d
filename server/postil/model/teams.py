"""How a team stands on this machine: what `postil team` reports."""

from datetime import datetime
from typing import Any, NamedTuple

from postil.store.teams import Team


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


def status_of(team: Team, serving: bool, present: datetime) -> TeamStatus:
    standing = TeamStatus(team.name, team.source, True, serving)
    if (copy := team.copy()) is None:
        return standing
    folder = team.folder(copy)
    return standing._replace(
        path=str(folder.folder),
        repository=copy.commit and str(team.clone),
        memories=len(folder.scan().stamps),
        branch=copy.branch,
        commit=copy.commit,
        synced=copy.commit and copy.synced,
        age=copy.commit and copy.age(present),
        error=copy.failure,
    )
