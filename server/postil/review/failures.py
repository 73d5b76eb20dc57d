"""What fails `check`, kept current for an editor without checking every memory after each save."""

import threading

from postil.editing.buffers import Buffers
from postil.library.library import Library
from postil.model.problem import Problem, Severity
from postil.review.check import Checker
from postil.review.check_unsaved import UnsavedCheck
from postil.search.manifest import changes
from postil.search.schema import Facet
from postil.store.files import Stamp, saved_text

_MOST_SINGLY = 200
"""With more changed files than this, one whole check is quicker."""


class Failures:
    """The errors of the project's saved memories, by file."""

    def __init__(self, library: Library) -> None:
        self._library, self._unsaved, self._buffers = library, UnsavedCheck(library), Buffers(library)
        self._stamps: dict[str, Stamp] | None = None
        self._found: dict[str, list[Problem]] = {}
        self._lock = threading.Lock()

    @property
    def known(self) -> dict[str, list[Problem]]:
        """As of the last `renew`."""
        return self._found

    def renew(self) -> bool:
        """Look again at what may have changed, and say whether the errors differ."""
        library = self._library
        if not (root := library.root):
            return False
        with self._lock:
            view, folder = library.view(), library.scopes.folders()[0]
            own = [each for each in view.finder.snapshots if each.shelf.identity == folder.identity]
            stamps = own[0].stamps if own else {}
            changed = [] if self._stamps is None else list(changes(self._stamps, stamps))
            if stamps and (self._stamps is None or len(changed) > _MOST_SINGLY):
                problems = list(Checker(library).check(None, False, False).problems)
            else:
                suspects = {*self._found, *map(folder.file, changed)}
                suspects |= {hit.memory.file for hit in self._buffers.drifted()}
                ids = [each.id for each in view.select(Facet.PATH, map(folder.shown, changed))]
                suspects |= {each.file for each in view.select(Facet.ID, ids)}
                # What could not be read has no text to check.
                problems = [*(own[0].problems if own else ()), *library.scopes.config.problems]
                unread = {str(root / each.path) for each in problems}
                for file in sorted(suspects - unread):
                    if folder.name_of(file) in stamps:
                        problems += self._unsaved.problems_in(file, saved_text(file))
            found: dict[str, list[Problem]] = {}
            for problem in problems:
                if problem.severity is Severity.ERROR:
                    found.setdefault(str(root / problem.path), []).append(problem)
            before, self._found, self._stamps = self._found, found, stamps
            return found != before
