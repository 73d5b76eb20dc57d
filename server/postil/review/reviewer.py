"""The door to review: checks, and confirming what a person has looked at."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from postil.anchors.code import Code
from postil.library.library import Library
from postil.library.view import View
from postil.model.anchor import Drift
from postil.model.problem import Problem
from postil.model.report import Report
from postil.model.results import Hit, worst_first
from postil.review.check import check
from postil.search.schema import Facet, Flag

if TYPE_CHECKING:
    from postil.review.check_unsaved import UnsavedCheck


class Reviewer:
    def __init__(self, library: Library) -> None:
        self._library = library

    @cached_property
    def _unsaved(self) -> "UnsavedCheck":
        from postil.review.check_unsaved import UnsavedCheck

        return self._library.part(UnsavedCheck)

    def check(
        self, base: str | None = None, fix: bool = False, *, personal: bool = False, diffs: bool = False
    ) -> Report:
        """Return the project's problems; with `base`, those that the branch brought about, and the reviewer's lists.

        `personal` takes in the user and private scopes, which a build must not depend on. `diffs` gives
        the report's `alerts` without a base too.
        """
        return check(self._library, base, fix=fix, personal=personal, diffs=diffs)

    def problems_in(self, file: str | Path, text: str) -> list[Problem]:
        """Return what `check` would say of a memory file with this text, and nothing for any other file."""
        return self._unsaved.problems_in(file, text)

    def fixed(self, file: str | Path, text: str) -> str:
        """Return the text as `check --fix` would leave it."""
        return self._unsaved.fixed(file, text)

    def confirm(
        self, *references: str, unsaved: Mapping[str, str] | None = None, seen: str | None = None
    ) -> list[Hit]:
        """Vouch for memories: pin their code as it is now, and set `verified`. If one cannot be, none is.

        `unsaved` holds the editor's text of source files, by path. With `seen`, from the method of that name,
        it is refused if the memory or its code is no longer what was shown. Each finding in the result has the
        diff that was vouched for.
        """
        from postil.review.confirming import confirm

        return confirm(self._library, references, self._code(unsaved), seen)

    def seen(self, hit: Hit) -> str:
        """Return a token for all that an examined memory puts on show: its text, and the code that is in doubt."""
        from postil.review.confirming import token_for

        return token_for(hit)

    def examine(self, reference: str, unsaved: Mapping[str, str] | None = None) -> Hit:
        """Return one memory with its anchors judged, and their diffs, on the code as an editor has it."""
        code = self._code(unsaved)
        return self._library.ask(lambda view: self._library.examined(view, view.find(reference), code))

    def doubtful(self, *, diffs: bool = False) -> list[Hit]:
        """Return the memories whose code has moved, changed or gone, the worst first."""
        library = self._library

        def judged(view: View) -> list[Hit]:
            suspects = (
                each
                for each in view.select(Facet.FLAG, [Flag.ANCHORED])
                if _needs_review(library.drift(view, each, library.code.judge))
            )
            return [library.examined(view, each, diffs=diffs) for each in suspects]

        return worst_first(hit for hit in library.ask(judged) if _needs_review(hit.drift))

    def in_doubt(self, unsaved: Mapping[str, str], *, afresh: bool = False) -> list[Hit]:
        """Return the memories whose code has changed or gone as an editor has it, the worst first.

        Saved code is as the watcher last judged it, which is quick, unless it is judged `afresh`.
        """
        from postil.editing.buffers import Buffers
        from postil.library.at_code import MemoriesAtCode

        part = self._library.part
        saved = self.doubtful() if afresh else part(Buffers).drifted()
        marks = [mark for file, text in unsaved.items() for mark in part(MemoriesAtCode).marks(file, text)]
        marks.sort(key=lambda mark: mark.finding.drift.doubtful)  # The last word on a memory stands.
        hits = {(hit.memory.file, hit.memory.id): hit for hit in (*saved, *(mark.hit for mark in marks))}
        return worst_first(hit for hit in hits.values() if hit.drift.doubtful)

    def _code(self, unsaved: Mapping[str, str] | None) -> Code:
        code = self._library.code
        return code.with_unsaved(unsaved) if unsaved else code


def _needs_review(drift: Drift) -> bool:
    return drift.doubtful or drift is Drift.MOVED
