"""The door to review: checks, and confirming what a person has looked at."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from postil.anchors.code import Code
from postil.authoring.author import Author
from postil.library.library import Library
from postil.library.view import View
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import BadCall, Denied, Refused
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem, Severity
from postil.model.report import Report
from postil.model.results import Hit
from postil.review.check import Checker
from postil.review.check_unsaved import UnsavedCheck
from postil.review.fixes import anchor_edits
from postil.search.schema import Facet, Flag


class Reviewer:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes
        self._unsaved = UnsavedCheck(library)

    def check(
        self, base: str | None = None, fix: bool = False, *, personal: bool = False, diffs: bool = False
    ) -> Report:
        """The project's problems; with `base`, those that the branch brought about, and the reviewer's lists.

        `personal` takes in the user and private scopes, which a build must not depend on. `diffs` gives
        the report's `alerts` without a base too.
        """
        return Checker(self._library).check(base, fix, personal, diffs, notices=True)

    def problems_in(self, file: str | Path, text: str) -> list[Problem]:
        """What `check` would say of a memory file with this text. Nothing for any other file."""
        return self._unsaved.problems_in(file, text)

    def fixed(self, file: str | Path, text: str) -> str:
        """The text as `check --fix` would leave it."""
        return self._unsaved.fixed(file, text)

    def confirm(
        self, *references: str, unsaved: Mapping[str, str] | None = None, seen: str | None = None
    ) -> list[Hit]:
        """Vouch for memories: pin their code as it is now, and set `verified`. If one cannot be, none is.

        `unsaved` holds the editor's text of source files, by path. With `seen`, from the method of that name,
        it is refused if the memory or its code is no longer what was shown. Each finding in the result has the
        diff that was vouched for.
        """
        library, author = self._library, Author(self._library)
        if library.caller.agent:
            raise Denied(
                "Only a person can vouch for a memory. Ask one to run `postil confirm`, or correct it."
            )
        if not references:
            raise BadCall("Name the memories to confirm. `postil check` lists those in doubt.")
        memories = library.ask(lambda view: dict.fromkeys(map(view.find, references)))
        code = self._code(unsaved)
        shown = library.ask(lambda view: [library.examined(view, each, code) for each in memories])
        repinned = {old: new for memory in memories for old, new in self._repinned(memory, code).items()}
        vouching = {each.proposed: each for hit in shown for each in hit.findings if each.proposed}
        is_as_shown = all(repinned.get(each.anchor) == new for new, each in vouching.items())
        if not is_as_shown or (seen and [seen] != [self.seen(each) for each in shown]):
            raise Refused(
                "The memory or its code has changed since it was shown. Look again; nothing was confirmed."
            )

        def vouched(memory: Memory) -> tuple[dict[str, object], None]:
            return anchor_edits(memory, repinned) | {"verified": library.clock().replace(microsecond=0)}, None

        try:
            confirmed = author.revise_all((memory, vouched, memory.revision) for memory in memories)
        except Refused as refusal:
            raise type(refusal)(f"{refusal} Nothing was confirmed.") from None
        for anchor in repinned.values():
            code.keep(anchor)

        def with_diff(found: Finding) -> Finding:
            was = vouching.get(found.anchor, found)
            return found._replace(diff=was.diff, note=was.note, code=was.code)

        hits = library.ask(
            lambda view: [library.examined(view, each, code, diffs=False) for each in confirmed]
        )
        return [replace(hit, findings=tuple(map(with_diff, hit.findings))) for hit in hits]

    def seen(self, hit: Hit) -> str:
        """Return a token for all that an examined memory puts on show: its text, and the code that is in doubt."""
        doubts = [(each.anchor, each.proposed) for each in hit.findings if each.drift.doubtful]
        return hashlib.sha256(ascii((hit.memory.revision, doubts)).encode()).hexdigest()[:16]

    def examine(self, reference: str, unsaved: Mapping[str, str] | None = None) -> Hit:
        """One memory with its anchors judged, and their diffs, on the code as an editor has it."""
        code = self._code(unsaved)
        return self._library.ask(lambda view: self._library.examined(view, view.find(reference), code))

    def doubtful(self, *, diffs: bool = False) -> list[Hit]:
        """The memories whose code has moved, changed or gone, the worst first."""
        library = self._library

        def judged(view: View) -> list[Hit]:
            suspects = (
                each
                for each in view.select(Facet.FLAG, [Flag.ANCHORED])
                if _needs_review(library.drift(view, each, library.code.judge))
            )
            return [library.examined(view, each, diffs=diffs) for each in suspects]

        hits = (hit for hit in library.ask(judged) if _needs_review(hit.drift))
        return sorted(
            hits, key=lambda hit: (-list(Drift).index(hit.drift), -hit.memory.impact, hit.memory.path)
        )

    def _code(self, unsaved: Mapping[str, str] | None) -> Code:
        code = self._library.code
        return code.with_unsaved(unsaved) if unsaved else code

    def _repinned(self, memory: Memory, code: Code) -> dict[Anchor, Anchor]:
        self._library.caller.require_writer(memory.scope)
        self._scopes.locate(memory)
        if error := next((each for each in memory.problems if each.severity is Severity.ERROR), None):
            raise Refused(f"{error.path}:{error.line}: {error.message} Nothing was confirmed.")
        # The user's own memories may be about the code of other repositories.
        elsewhere = memory.scope is Scope.USER
        here = (
            a
            for a in memory.anchors
            if not elsewhere or code.judge(a, follow=True).drift is not Drift.MISSING
        )
        try:
            return {each: code.repin(each) for each in here}
        except Refused as refusal:
            raise Refused(f"{memory.path}: {refusal} Nothing was confirmed.") from None


def _needs_review(drift: Drift) -> bool:
    return drift.doubtful or drift is Drift.MOVED
