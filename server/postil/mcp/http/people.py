"""Who is signed in. Each person has a home folder of their own, and reaches only their teams' projects."""

import logging
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

from postil.mcp.http.projects import Projects
from postil.mcp.http.readings import Readings
from postil.mcp.http.settings import Group, Settings, read_settings
from postil.model.caller import Trust
from postil.model.errors import Denied, Refused
from postil.setup.hosting import Host, Notebook, private_id
from postil.workspace import Home, Workspace

_log = logging.getLogger(__name__)

T = TypeVar("T")
_MOST_CLIENTS = 2000
_UNWELL = "The server's config has a fault, so it serves nobody. Its operator's log has the cause."


class People:
    def __init__(self, home: Home, file: Path, issuer: str | None) -> None:
        self.host, self._issuer = Host(home, file), issuer
        self._lock = threading.RLock()
        self._open: OrderedDict[Hashable, Workspace] = OrderedDict()
        self._readings: OrderedDict[Hashable, Readings] = OrderedDict()
        self._projects = Projects(self.host)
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
                raise Refused(_UNWELL) from None
            if groups := self.settings.groups_of(subject):
                return groups
        raise Denied(
            f"You are signed in as {subject[:200]!r}, who is in no team here. "
            "Ask the server's operator to add that to `members`."
        )

    def readings(self, subject: str, client: str) -> Readings:
        with self._lock:
            readings = _recent(
                self._readings, (subject, client), lambda: Readings(Notebook(self.home_of(subject), client))
            )
            if len(self._readings) > _MOST_CLIENTS:
                self._readings.popitem(last=False)
        return readings

    def home_of(self, subject: str) -> Home:
        return self.host.home_of(self.settings.issuer, subject)

    def workspace(self, subject: str, project: str, root: Path) -> Workspace:
        if not root.is_dir():
            raise Refused(f"The project {project} is missing on the server. Tell its operator.")
        with self._lock:
            caller = self.host.caller(subject, self.settings.callers.get(subject, Trust.TRUSTED), root)
            common = self._projects.visit(project, root, caller.trust, self.settings.watched_workspaces)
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
        stamps = self.host.stamps()
        if stamps == self._stamps:
            return
        settings = read_settings(self.host, self._issuer)
        if self.settings.issuer not in ("", settings.issuer):
            raise Refused(f"{self.host.file}: the issuer has changed. Restart the server.")
        self.host.serve_teams({name.lower() for group in settings.teams.values() for name in group.memories})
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
        self.host.set_up_home(self.settings.issuer, subject, projects)


def _recent(kept: OrderedDict[Hashable, T], key: Hashable, make: Callable[[], T]) -> T:
    if key not in kept:
        kept[key] = make()
    kept.move_to_end(key)
    return kept[key]
