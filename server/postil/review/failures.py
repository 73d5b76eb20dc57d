"""What fails `check`, kept current for an editor without checking every memory after each save."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from postil.editing.buffers import Buffers
from postil.library.library import Library
from postil.library.view import View
from postil.markdown.credentials import find_credentials
from postil.model.memory import Kind, Scope
from postil.model.problem import Problem, Severity
from postil.review.check_unsaved import UnsavedCheck
from postil.search.manifest import changes
from postil.search.schema import Facet, Flag
from postil.search.snapshot import Snapshot
from postil.store.files import Stamp, saved_text
from postil.store.packages import Packages
from postil.store.shelf import Folder

_FEW = 100
"""Up to so many changed files, looking up their ids is quicker than counting every id."""


class Failures:
    """The errors of the project's saved memories, by file.

    A whole check of 10,000 memories takes seconds from every keystroke, so only the files that could fail are
    checked: those that the index, the drift watcher or a scan for credentials points to.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._unsaved, self._buffers = library, UnsavedCheck(library), Buffers(library)
        self._stamps: dict[str, dict[str, Stamp]] = {}
        self._lock = threading.Lock()
        self.known: dict[str, list[Problem]] = {}
        """As of the last `renew`."""

    def renew(self) -> bool:
        """Look again at what may have changed, and say whether the errors differ."""
        library = self._library
        if not (root := library.root):
            return False
        with self._lock:
            view = library.view()
            own = [each for each in view.finder.snapshots if _is_the_projects(each)]
            # What could not be read has no text to check.
            problems = [
                *(problem for each in own for problem in each.problems),
                *library.scopes.config.problems,
            ]
            unread = {str(root / each.path) for each in problems}
            suspects = {*self.known, *(hit.memory.file for hit in self._buffers.drifted())}
            for snapshot in own:
                suspects.update(self._changed_suspects(view, snapshot))
            for file in sorted(suspects - unread):
                problems += self._unsaved.problems_in(file, text) if (text := saved_text(file)) else ()
            found: dict[str, list[Problem]] = {}
            for problem in problems:
                if problem.severity is Severity.ERROR and not Path(problem.path).is_absolute():
                    found.setdefault(str(root / problem.path), []).append(problem)
            before, self.known = self.known, found
            return found != before

    def _changed_suspects(self, view: View, snapshot: Snapshot) -> Iterator[str]:
        """Yield the files that may fail because of what has changed on a shelf since the last look."""
        shelf = snapshot.shelf
        changed = changes(self._stamps.get(shelf.identity, {}), snapshot.stamps)
        self._stamps[shelf.identity] = snapshot.stamps
        for name in changed:
            file = str(shelf.folder / name)
            if snapshot.faults.get(name, (0, False))[1] or find_credentials(saved_text(file)):
                yield file
        paths = set(map(shelf.shown, changed))
        if len(paths) > _FEW:
            ids: Iterable[str] = (id for id, count in view.finder.facet_values(Facet.ID).items() if count > 1)
        else:
            ids = (each.id for each in view.select(Facet.PATH, paths))
        yield from (each.file for each in view.select(Facet.ID, ids))
        if paths:
            chained = (each for each in view.select(Facet.FLAG, [Flag.VERSIONED]) if each.path in paths)
            for memory in chained:  # It may have closed a cycle.
                yield from (
                    memory.file,
                    *(old.file for name in memory.supersedes for old in view.linked(name, memory)),
                )
            playbooks = view.select(Facet.KIND, [Kind.PLAYBOOK])
            yield from (each.file for each in playbooks if each.params and each.path in paths)


def _is_the_projects(snapshot: Snapshot) -> bool:
    return isinstance(snapshot.shelf, Folder | Packages) and snapshot.shelf.scope is Scope.PROJECT
