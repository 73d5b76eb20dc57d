"""What a workspace knows, at a glance."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from postil.model.anchor import Anchor, Drift
from postil.model.results import Hit
from postil.model.times import micros
from postil.store import files
from postil.workspace import Workspace

_RECENT = 5
_FOLDER_DEPTH = 2


class Overview(NamedTuple):
    workspace: str | None
    total: int
    retired: int
    """The memories that are out of force. They are in no other count."""
    kinds: dict[str, int]
    scopes: dict[str, int]
    sources: dict[str, int]
    drift: dict[str, int]
    folders: dict[str, int]
    """Folders of code, each with the number of memories anchored in it."""
    doubtful: tuple[Hit, ...]
    recent: tuple[Hit, ...]
    problems: int
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        hits = {name: [hit.to_json() for hit in getattr(self, name)] for name in ("doubtful", "recent")}
        return self._asdict() | hits


def overview(workspace: Workspace) -> Overview:
    reply = workspace.list("*", status="all", superseded=True, compact=True)
    hits = [hit for hit in reply.memories if not hit.out_of_force]
    memories = [hit.memory for hit in hits]
    dated = sorted((hit for hit in hits if hit.memory.touched), key=lambda hit: -micros(hit.memory.touched))
    folders = (name for each in memories for name in {_folder(workspace, anchor) for anchor in each.anchors})
    return Overview(
        workspace=str(workspace.root) if workspace.root else None,
        total=len(hits),
        retired=len(reply.memories) - len(hits),
        kinds=_counted(each.kind for each in memories),
        scopes=_counted(each.scope for each in memories),
        sources=_counted(each.source for each in memories),
        drift=_counted(hit.drift for hit in hits if hit.drift is not Drift.NONE),
        folders=_counted(folders),
        doubtful=tuple(hit for hit in hits if hit.drift.doubtful),
        recent=tuple(dated[:_RECENT]),
        problems=len(reply.problems) + reply.problems_omitted,
        notes=reply.notes,
    )


def _counted(names: Iterable[str | None]) -> dict[str, int]:
    counts = Counter(str(name) for name in names if name)
    return dict(sorted(counts.items(), key=lambda row: (-row[1], row[0])))


def _folder(workspace: Workspace, anchor: Anchor) -> str | None:
    """Return the folder that an anchor is counted under: None for a glob that starts anywhere, or absent code."""
    plain = re.split(r"[*?{]", anchor.path)[0]
    path = files.inside(workspace.root, plain) if workspace.root and plain else None
    if path is None or workspace.root is None:
        return None
    folder = path if os.path.isdir(path) else path.parent
    shown = (
        "/".join(folder.relative_to(workspace.root).parts[:_FOLDER_DEPTH]) if path != workspace.root else ""
    )
    return f"{shown or '.'}/" if os.path.isdir(folder) else None
