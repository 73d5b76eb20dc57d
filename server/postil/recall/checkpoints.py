"""The latest checkpoints of a project, in the order that they were written."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from postil.model.checkpoints import CheckpointFilter
from postil.model.memory import Kind, Memory, Scope
from postil.model.query import Query
from postil.model.results import Recall
from postil.model.times import micros
from postil.store.teams import main_tree

_FIRST_DEPTH = 20


def project_of(memory: Memory) -> str | None:
    """Return the folder or the name of the one project that a memory in the user scope is about."""
    named = memory.extra.get("project_folder") or memory.extra.get("project")
    return named.strip() if memory.scope is Scope.USER and isinstance(named, str) else None


def is_elsewhere(memory: Memory, root: Path | None) -> bool:
    """Say whether a memory is about another project. The folder's name is enough, since checkouts move."""
    named = project_of(memory)
    if not named or not root or Path(named).is_relative_to(root):
        return False
    name = PureWindowsPath(named).name.casefold()  # It reads both separators.
    return name not in (root.name.casefold(), Path(main_tree(root)).name.casefold())


def latest(listing: Callable[[Query], Recall], query: Query, marks: CheckpointFilter, limit: int) -> Recall:
    """Return the last `limit` checkpoints written, newest first; or with text, the most relevant.

    `listing` is `Workspace.list`.
    """
    query = replace(query, kinds=(Kind.CHECKPOINT,), full=True)
    searching, since = not query.is_listing, micros(query.since)
    depth = max(_FIRST_DEPTH, limit)
    while True:
        found = listing(replace(query, limit=depth))
        hits = [
            hit
            for hit in found.memories
            if marks.fit(hit.memory)
            and micros(hit.memory.created) >= since
            and (query.all_workspaces or not is_elsewhere(hit.memory, hit.root))
        ]
        if not searching:
            hits.sort(key=lambda hit: -micros(hit.memory.created))
        del hits[limit:]
        if not found.omitted or not limit:
            break
        # A listing goes by last change, so none further down was written after this one changed.
        last = found.memories[-1].memory
        if len(hits) == limit and (searching or micros(hits[-1].memory.created) >= micros(last.touched)):
            break
        depth *= 4
    return replace(found, memories=tuple(hits))
