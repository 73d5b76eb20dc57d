"""Who is signed in. Each person has a home folder of their own, and reaches only their teams' projects."""

import logging
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Hashable
from pathlib import Path

from postil.mcp.http.agent_revisions import AgentRevisions
from postil.mcp.http.projects import Projects
from postil.mcp.http.settings import Group, Settings, read_settings
from postil.model.caller import Trust
from postil.model.errors import Denied, Refused
from postil.setup.hosting import RevisionsFile, ServerFiles, private_id
from postil.workspace import Home, Workspace

_log = logging.getLogger(__name__)

_MOST_CLIENTS = 2000
_FAULTY_CONFIG = "The server's config has a fault, so it serves nobody. Its operator's log has the cause."


class People:
    """The server's members, with the workspaces that are open for each. It follows changes of the config."""

    def __init__(self, home: Home, file: Path, issuer: str | None) -> None:
        self.files, self._issuer = ServerFiles(home, file), issuer
        self._lock = threading.RLock()
        self._open: OrderedDict[Hashable, Workspace] = OrderedDict()
        self._revisions: OrderedDict[Hashable, AgentRevisions] = OrderedDict()
        self._projects = Projects(self.files)
        self._arriving = defaultdict[str, threading.Lock](threading.Lock)
        """Held while a member's home is set up, which others need not wait for."""
        self._stamps: object = None
        self.settings = Settings()
        self._reload()

    def groups_of(self, subject: str) -> dict[str, Group]:
        """Return a person's teams, by the config as it is now. Raises Refused for a stranger."""
        with self._lock:
            try:
                self._reload()
            except Refused as error:
                _log.error("%s", error)
                raise Refused(_FAULTY_CONFIG) from None
            if groups := self.settings.groups_of(subject):
                return groups
        raise Denied(
            f"You are signed in as {subject[:200]!r}, who is in no team here. "
            "Ask the server's operator to add that to `members`."
        )

    def revisions(self, subject: str, client: str) -> AgentRevisions:
        key = subject, client
        with self._lock:
            if key not in self._revisions:
                self._revisions[key] = AgentRevisions(RevisionsFile(self.home_of(subject), client))
            self._revisions.move_to_end(key)
            if len(self._revisions) > _MOST_CLIENTS:
                self._revisions.popitem(last=False)
            return self._revisions[key]

    def home_of(self, subject: str) -> Home:
        return self.files.home_of(self.settings.issuer, subject)

    def workspace(self, subject: str, project: str, root: Path) -> Workspace:
        if not root.is_dir():
            raise Refused(f"The project {project} is missing on the server. Tell its operator.")
        with self._lock:
            caller = self.files.caller(subject, self.settings.callers.get(subject, Trust.TRUSTED), root)
            common = self._projects.shared(project, root, caller.trust, self.settings.watched_workspaces)
            arriving = self._arriving[subject]
        key = caller, common
        with arriving:
            if (workspace := self._open.get(key)) is None:
                self._set_up_home(subject)
                home, project_id = self.home_of(subject), private_id(project)
                workspace = Workspace(root, home=home, caller=caller, project_id=project_id, common=common)
            with self._lock:
                self._open[key] = workspace
                self._open.move_to_end(key)
                self._close_beyond(self.settings.open_workspaces)
        return workspace

    def close(self) -> None:
        with self._lock:
            self._close_beyond(0)
            self._projects.keep_only(())

    def _close_beyond(self, most: int) -> None:
        """A call that still holds a closed workspace finishes unharmed."""
        while len(self._open) > most:
            self._open.popitem(last=False)[1].close()

    def _reload(self) -> None:
        """A member who is taken out of the config is out at their next request."""
        stamps = self.files.stamps()
        if stamps == self._stamps:
            return
        settings = read_settings(self.files, self._issuer)
        if self.settings.issuer not in ("", settings.issuer):
            raise Refused(f"{self.files.file}: the issuer has changed. Restart the server.")
        self.files.serve_teams({name.lower() for group in settings.teams.values() for name in group.memories})
        self.settings, self._stamps = settings, stamps
        self._close_beyond(0)
        self._projects.keep_only(
            {root for group in settings.teams.values() for root in group.projects.values()}
        )

    def _set_up_home(self, subject: str) -> None:
        projects: dict[str, list[Path]] = {}
        for group in self.settings.groups_of(subject).values():
            for name in group.memories:
                projects.setdefault(name.lower(), []).extend(group.projects.values())
        self.files.set_up_home(self.settings.issuer, subject, projects)
