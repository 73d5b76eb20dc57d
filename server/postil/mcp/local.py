"""The session of one client on this machine: the workspaces that it has open."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from postil.mcp.revisions import Revisions
from postil.mcp.session import PATIENCE_SECONDS, Project, Team, await_index, only_project
from postil.model.errors import BadCall, Denied
from postil.workspace import Workspace

_TEAM = "local"


class LocalSession:
    def __init__(self, folder: str | None, caller: str | None) -> None:
        self.revisions = Revisions()
        self._folders = self._fallback = [os.path.abspath(folder or ".")]
        """The first is the default."""
        self.on_change: Callable[[], None] = lambda: None
        self._caller = caller
        self._default: Workspace | None = None
        self._patient_until = 0.0
        self._open: dict[Path | None, Workspace] = {}
        self._lock = threading.RLock()

    def workspace(
        self, folder: str | None = None, *, team_id: str | None = None, project_id: str | None = None
    ) -> Workspace:
        if team_id or project_id:
            folder = only_project(self.teams(), team_id, project_id)[1].id
        with self._lock:
            if self._default is None or self._default.outdated:
                self._default = self._kept(self._identified(self._folders[0]))
                self._default.watch(self.on_change)
                self._patient_until = time.monotonic() + PATIENCE_SECONDS
            found = self._default
            if folder:  # Another workspace is asked seldom, so it is not watched.
                found = self._kept(self._named(folder, found))
        await_index(found, self._patient_until)
        return found

    def teams(self) -> Sequence[Team]:
        projects = tuple(Project(key, root.name) for key, root in self._projects().items())
        return [Team(_TEAM, "This machine", projects)]

    def end_call(self) -> None:
        """A local session ends with its process, and keeps nothing."""

    def move_to(self, folders: Sequence[str]) -> None:
        """Serve those that exist, else the folder that it started with."""
        present = [each for each in folders if os.path.exists(each)] or self._fallback
        with self._lock:
            if present != self._folders:
                self._folders = present
                self.close()

    def close(self) -> None:
        with self._lock:
            self._default = None
            while self._open:
                self._open.popitem()[1].close()

    def _identified(self, folder: str | Path) -> Workspace:
        return Workspace.for_agent(folder, self._caller)

    def _kept(self, fresh: Workspace) -> Workspace:
        """The one that is open already, unless the config now gives the caller another level."""
        kept = self._open.setdefault(fresh.root, fresh)
        if kept.caller != fresh.caller:
            kept.close()
            kept = self._open[fresh.root] = fresh
        return kept

    def _projects(self) -> dict[str, Path]:
        """Return the workspaces by name, or by path where two share a name."""
        served = [self._identified(each) for each in self._folders]
        served = served if served[0].caller.is_owner else served[:1]
        roots = [*dict.fromkeys(each.root for each in served if each.root)]
        names = [root.name for root in roots]
        return {root.name if names.count(root.name) == 1 else str(root): root for root in roots}

    def _named(self, folder: str, default: Workspace) -> Workspace:
        path = self._projects().get(folder) or Path(default.root or "", os.path.expanduser(folder))
        try:
            named = self._identified(path)
            if named.root == default.root or default.caller.is_owner:
                return named
        except ValueError:
            raise BadCall(f"{folder!r} cannot be a path. Give the folder of a workspace.") from None
        except (BadCall, OSError):
            if default.caller.is_owner:  # Others may not learn which folders exist.
                raise BadCall(f"{folder[:200]} does not exist. Give the folder of a workspace.") from None
        raise Denied("Other workspaces are for the owner alone. Leave the folder out to use this one.")
