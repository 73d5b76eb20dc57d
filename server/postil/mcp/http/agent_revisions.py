"""What each of a person's agents has read. There are no sessions over HTTP, so an agent is told by its token."""

import threading

from postil.mcp.revisions import Revisions
from postil.setup.hosting import RevisionsFile

_MOST_AGENTS = 8


class AgentRevisions:
    """The revisions of the agents that share one person and one client id. They outlast a restart."""

    def __init__(self, file: RevisionsFile) -> None:
        self._file, self._lock = file, threading.Lock()
        self._saved = file.read()
        self._agents = {agent: Revisions(rows) for agent, rows in self._saved.items()}
        """The one that called last comes last."""

    def of(self, agent: str) -> Revisions:
        """A token that is new may have been refreshed, so it starts from what the latest one had read."""
        with self._lock:
            known = self._agents.pop(agent, None)
            latest = next(reversed(self._agents.values()), Revisions())
            found = self._agents[agent] = Revisions(latest.copy()) if known is None else known
            if len(self._agents) > _MOST_AGENTS:
                del self._agents[next(iter(self._agents))]
        return found

    def save(self) -> None:
        with self._lock:
            if self._agents != self._saved:
                self._saved = {agent: rows.copy() for agent, rows in self._agents.items()}
                self._file.write(self._saved)
