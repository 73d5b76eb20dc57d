"""What a tool may reach: one person's workspaces, and what they have been shown."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import anyio.from_thread
from mcp.server.context import ServerRequestContext

from postil.mcp.revisions import Revisions
from postil.model.errors import Refused
from postil.workspace import Workspace

PATIENCE_SECONDS = 20
"""How long a request waits for a first index. After that, replies say `indexing`."""
_POLL_SECONDS = 0.05


class Project(NamedTuple):
    id: str
    name: str


class Team(NamedTuple):
    id: str
    name: str
    projects: tuple[Project, ...]


def await_index(workspace: Workspace, until: float) -> None:
    """Wait for the first index, in a worker thread.

    A request that is cancelled meanwhile, or whose client has left, goes no further.
    """
    while time.monotonic() < until and not workspace.wait(_POLL_SECONDS):
        anyio.from_thread.check_cancelled()
    anyio.from_thread.check_cancelled()


def origin(workspace: Workspace) -> str:
    """The provenance of what an agent writes."""
    return ":".join(filter(None, ("mcp", workspace.caller.name)))


class Session(Protocol):
    """One person's. Its methods are called from worker threads, and may block."""

    revisions: Revisions

    def workspace(
        self, folder: str | None = None, *, team_id: str | None = None, project_id: str | None = None
    ) -> Workspace:
        """The workspace that a call names, else the default one, as this caller may see it.

        `folder` is a path or a project's id, straight from a tool's argument. Raises PostilError.
        """

    def teams(self) -> Sequence[Team]:
        """The teams and projects within this caller's reach."""

    def end_call(self) -> None:
        """Keep what must outlast the request."""


Sessions = Callable[[ServerRequestContext[Any, Any]], Session]
"""Finds the session of a request."""


class ContextMissing(Refused):
    code = "context_missing"


class ContextAmbiguous(Refused):
    code = "context_ambiguous"


def only_project(teams: Sequence[Team], team_id: str | None, project_id: str | None) -> tuple[Team, Project]:
    """The one project that fits. Either id may be left out while that leaves only one."""
    every = [(team, project) for team in teams for project in team.projects]
    fitting = [
        (team, project)
        for team, project in every
        if team_id in (None, "", team.id) and project_id in (None, "", project.id)
    ]
    if len({project for _, project in fitting}) == 1:  # Two teams may list one project.
        return fitting[0]
    listed = "; ".join(f"team_id={team.id}, project_id={project.id}" for team, project in fitting or every)
    if fitting:
        raise ContextAmbiguous(f"Several projects are possible. Name one: {listed}.")
    if every:
        raise ContextMissing(f"No project has those ids. Name one of these: {listed}.")
    raise ContextMissing("No project is within reach. Start Postil inside one, or with -C DIR.")
