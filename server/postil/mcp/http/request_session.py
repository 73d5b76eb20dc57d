"""One request of one signed-in person, and the projects that it may name."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.context import ServerRequestContext

from postil.mcp.http.people import People
from postil.mcp.session import Project, Team, only_project
from postil.model.errors import Denied
from postil.workspace import Workspace


def signed_in() -> str | None:
    """Return the subject of the request in hand."""
    token = get_access_token()
    return token.subject if token else None


class RequestSession:
    """A `Session`. `?project=` in the URL holds it to one project."""

    def __init__(self, people: People, context: ServerRequestContext[Any, Any]) -> None:
        token = get_access_token()
        if token is None or not token.subject:
            raise Denied("Sign in first.")
        self._people, self._subject, self._is_tool = people, token.subject, context.method == "tools/call"
        self._groups = people.groups_of(token.subject)
        self._agents = people.revisions(token.subject, token.client_id)
        program = context.request.headers.get("user-agent") if context.request else None
        agent = hashlib.sha256(ascii((token.token, program)).encode()).hexdigest()
        self.revisions = self._agents.of(agent)
        pinned = context.request.query_params.get("project") if context.request else None
        self._roots = {
            key: root
            for group in self._groups.values()
            for key, root in group.projects.items()
            if pinned in (None, "", key)
        }
        if pinned and not self._roots:
            raise Denied("The project in the server's URL is not one of yours. Correct `?project=`.")

    def workspace(
        self, folder: str | None = None, *, team_id: str | None = None, project_id: str | None = None
    ) -> Workspace:
        if folder and folder not in (".", "current"):
            project_id = self._named(folder)
        elif not project_id and (len(self._roots) == 1 or not self._is_tool):
            project_id = next(iter(self._roots), None)  # Prompts and resources have no way to name one.
        if team_id or project_id not in self._roots:
            project_id = only_project(self.teams(), team_id, project_id)[1].id
        return self._people.workspace(self._subject, str(project_id), self._roots[str(project_id)])

    def end_call(self) -> None:
        self._agents.save()

    def teams(self) -> Sequence[Team]:
        return [
            Team(
                key,
                group.name or key,
                tuple(Project(each, each) for each in group.projects if each in self._roots),
            )
            for key, group in self._groups.items()
        ]

    def _named(self, folder: str) -> str:
        """Find the project that an argument names, by its text alone: it never reaches the file system."""
        for key, root in self._roots.items():
            if folder == key or Path(os.path.normpath(folder)) == root:
                return key
        raise Denied(f"That is not one of your projects here. Give one of: {', '.join(self._roots)}.")
