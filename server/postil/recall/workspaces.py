"""The workspaces of one search: the editor's other folders, or all of the user's with `--workspace all`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from postil.library.library import Library
from postil.library.view import View
from postil.model.errors import Denied
from postil.model.memory import Kind
from postil.model.query import Query
from postil.model.results import WorkspaceCount
from postil.recall.filters import condition_for
from postil.search.finder import Finder
from postil.store.config import identify
from postil.store.scopes import Scopes


class SearchedWorkspace(NamedTuple):
    """One workspace in a search. `finder` leaves out the shelves that an earlier workspace shares."""

    library: Library
    view: View
    finder: Finder


def searched_together(views: Sequence[tuple[Library, View]]) -> list[SearchedWorkspace]:
    """Workspaces to search together. A shelf that several share is searched once."""
    if len(views) == 1:
        return [SearchedWorkspace(views[0][0], views[0][1], views[0][1].finder)]
    corpus = {each.shelf.identity: each for _, view in reversed(views) for each in view.finder.snapshots}
    whole = list(corpus.values())
    return [
        SearchedWorkspace(
            library, view, Finder([each for each in view.finder.snapshots if each in whole], whole)
        )
        for library, view in views
    ]


def workspace_counts(
    places: Sequence[SearchedWorkspace], query: Query, totals: Sequence[int]
) -> tuple[WorkspaceCount, ...] | None:
    if not query.all_workspaces:
        return None
    counts = []
    window = Query(kinds=(Kind.CHECKPOINT,), since=query.since, until=query.until)
    for (library, view, finder), total in zip(places, totals, strict=True):
        if library.root:
            newest, count = finder.newest(condition_for(window, view, library.clock()), 1, "written")
            last = max((each.created for each in newest if each.created), default=None)
            counts.append(WorkspaceCount(library.root.name, str(library.root), total, count, last))
    return tuple(counts)


class OtherWorkspaces:
    def __init__(self, own: Library) -> None:
        self._own = own
        self._opened: dict[Path, Library] = {}

    def libraries(self) -> list[Library]:
        """Raises Denied for anyone but the owner."""
        own, caller, home = self._own, self._own.caller, self._own.scopes.home
        if not caller.is_local_owner:
            raise Denied("Other workspaces are for the owner alone. Search this one.")
        self._opened = {
            root: self._opened.get(root) or Library(Scopes(root, home), caller, own.clock)
            for root in home.workspaces()
            if root != own.root
        }
        # Another workspace's config may tighten governance for this caller.
        return [
            each
            for each in self._opened.values()
            if not caller.agent or identify(caller.name, each.scopes.user_config, each.scopes.config).is_owner
        ]

    def close(self) -> None:
        for library in self._opened.values():
            library.ledger.close()
