"""What fails `check`, kept current for an editor without checking every memory after each save."""

import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from postil.editing.buffers import Buffers
from postil.library.library import Library
from postil.library.view import View
from postil.markdown import credentials
from postil.model import params
from postil.model.memory import Kind, Memory, Scope
from postil.model.problem import Problem, Severity
from postil.review.check_unsaved import UnsavedCheck
from postil.review.cycles import cycles
from postil.search import conditions
from postil.search.finder import Finder
from postil.search.manifest import Changes, changes
from postil.search.schema import Facet, Flag
from postil.search.snapshot import Snapshot
from postil.store.cache import CacheFile
from postil.store.files import Stamp, saved_text, stamp
from postil.store.home import digest
from postil.store.packages import Packages
from postil.store.shelf import Folder

_FEW = 100
"""Up to so many changed files, looking up their ids is quicker than counting every id, and scanning them at
each start is quicker than noting that they were scanned."""


class Failures:
    """The errors of the project's saved memories, by file.

    A whole check of 10,000 memories takes seconds from every keystroke, so only the files that could fail are
    checked: those that the index, the drift watcher or a scan for credentials points to.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._unsaved, self._buffers = library.part(UnsavedCheck), library.part(Buffers)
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
            self._stamps = {each.shelf.identity: each.stamps for each in own}  # Only a whole look counts.
            before, self.known = self.known, found
            return found != before

    def _changed_suspects(self, view: View, snapshot: Snapshot) -> Iterator[str]:
        """Yield the files that may fail because of what has changed on a shelf since the last look."""
        shelf = snapshot.shelf
        changed = changes(self._stamps.get(shelf.identity, {}), snapshot.stamps)
        if not changed:
            return
        damaged = (name for name, (_, is_error) in snapshot.faults.items() if is_error and name in changed)
        yield from (
            str(shelf.folder / name) for name in (*damaged, *self._with_credentials(snapshot, changed))
        )

        def select(*wanted: conditions.Condition) -> list[Memory]:
            return Finder([snapshot]).select(conditions.every([conditions.in_files(changed), *wanted]))

        if len(changed) > _FEW:
            ids: Iterable[str] = (id for id, count in view.finder.facet_values(Facet.ID).items() if count > 1)
        else:
            ids = (each.id for each in select())
        yield from (each.file for each in view.select(Facet.ID, ids))
        versioned = select(conditions.has(Facet.FLAG, [Flag.VERSIONED]))
        yield from (each.file for each in cycles(versioned, view.linked).values())
        playbooks = select(conditions.has(Facet.KIND, [Kind.PLAYBOOK]))
        yield from (each.file for each in playbooks if any(map(params.fault, each.params)))

    def _with_credentials(self, snapshot: Snapshot, changed: Changes) -> list[str]:
        """Return the changed files that hold a credential. The stamps of those that hold none are kept on disk."""
        shelf = snapshot.shelf
        kept = CacheFile(self._library.scopes.cache, f"scanned-{digest(shelf.identity)}", 1)
        scanner = stamp(credentials.__file__)  # Another version may find more.
        known = kept.read(lambda by_scanner: set(by_scanner[scanner])) if len(changed) > _FEW else None
        clean = known or set()
        unread = [name for name, now in changed.items() if now is not None and now not in clean]
        found = [
            name
            for name in unread
            if credentials.find_credentials(saved_text(os.path.join(shelf.folder, name)))
        ]
        if len(unread) > _FEW:
            clean.update(snapshot.stamps[name] for name in {*unread}.difference(found))
            kept.keep({scanner: [each for each in snapshot.stamps.values() if each in clean]})
        return found


def _is_the_projects(snapshot: Snapshot) -> bool:
    return isinstance(snapshot.shelf, Folder | Packages) and snapshot.shelf.scope is Scope.PROJECT
