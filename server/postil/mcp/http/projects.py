"""What the people of one project and level share: its indexes, its drift, git's facts and one watch."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from postil.model.caller import Caller, Trust
from postil.setup.hosting import ServerFiles, private_id
from postil.workspace import Workspace

_IDLE_SECONDS = 600


class _Use(NamedTuple):
    workspace: Workspace
    when: float
    watched: bool


class Projects:
    """A watch spares each call a look at every file, but costs threads. The caller holds a lock."""

    def __init__(self, files: ServerFiles) -> None:
        self._files = files
        self._uses: dict[tuple[Path, Trust], _Use] = {}

    def shared(self, project: str, root: Path, trust: Trust, most_watched: int) -> Workspace:
        """Return the shared workspace. A second call starts its watch, unless there are enough already."""
        present = time.monotonic()
        for key, use in self._uses.items():
            if use.watched and use.when < present - _IDLE_SECONDS:
                use.workspace.close()  # It still serves, by looking at the disk.
                self._uses[key] = use._replace(watched=False)
        if last := self._uses.get((root, trust)):
            workspace = last.workspace
            watched = last.watched or sum(each.watched for each in self._uses.values()) < most_watched
        else:
            caller, home = Caller(trust, remote=True, agent=True), self._files.common_home
            workspace, watched = (
                Workspace(root, home=home, caller=caller, project_id=private_id(project)),
                False,
            )
        if watched:
            workspace.watch()
        self._uses[root, trust] = _Use(workspace, present, watched)
        return workspace

    def keep_only(self, roots: Collection[Path]) -> None:
        """Close the workspaces of all other projects."""
        for key in [key for key in self._uses if key[0] not in roots]:
            self._uses.pop(key).workspace.close()
