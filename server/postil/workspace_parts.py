"""The features of a `Workspace` that have an interface of their own."""

from functools import cached_property
from typing import TYPE_CHECKING

from postil.library.library import Library

if TYPE_CHECKING:
    from postil.authoring.importing import Imports
    from postil.authoring.journal import Journal
    from postil.authoring.unwritten import Starters
    from postil.editing.buffers import Buffers
    from postil.history.history import History
    from postil.library.at_code import MemoriesAtCode
    from postil.library.semantic import Semantic
    from postil.playbooks.entries import Entries
    from postil.playbooks.runs import Runs
    from postil.recall.browsing import Browsing
    from postil.recall.layers import Layers
    from postil.recall.reminders import Reminders
    from postil.review.failures import Failures
    from postil.review.reviewer import Reviewer
    from postil.review.tidy import Tidy
    from postil.teams.repositories import Teams


class WorkspaceParts:
    """Each part is imported when it is first used, so that commands start fast."""

    library: Library
    """The inside of the core, for `postil.setup`. Not part of the public surface."""

    @property
    def margin(self) -> "MemoriesAtCode":
        """Memories at the code: hovers, lenses and drift."""
        from postil.library.at_code import MemoriesAtCode

        return self.library.part(MemoriesAtCode)

    @property
    def semantic(self) -> "Semantic":
        """Recall by meaning."""
        from postil.library.semantic import Semantic

        return self.library.part(Semantic)

    @property
    def history(self) -> "History":
        """The reasons in git's commits."""
        from postil.history.history import History

        return self.library.part(History)

    @cached_property
    def layers(self) -> "Layers":
        from postil.recall.layers import Layers

        return Layers(self.library)

    @cached_property
    def review(self) -> "Reviewer":
        """Checking memories, and confirming them."""
        from postil.review.reviewer import Reviewer

        return Reviewer(self.library)

    @cached_property
    def reminders(self) -> "Reminders":
        """The memories that an agent gets after a tool call."""
        from postil.recall.reminders import Reminders

        return Reminders(self.library)

    @cached_property
    def tidy(self) -> "Tidy":
        """Duplicates, rules on the same code and stale memories, and what to do about them."""
        from postil.review.tidy import Tidy

        return Tidy(self.library)

    @cached_property
    def runs(self) -> "Runs":
        """Playbook runs."""
        from postil.playbooks.runs import Runs

        return Runs(self.library)

    @cached_property
    def entries(self) -> "Entries":
        """Playbooks' keyed entries."""
        from postil.playbooks.entries import Entries

        return Entries(self.library)

    @cached_property
    def teams(self) -> "Teams":
        """Team repositories, and promotion to a wider scope."""
        from postil.teams.repositories import Teams

        return Teams(self.library)

    @cached_property
    def imports(self) -> "Imports":
        """Other tools' stores, brought in."""
        from postil.authoring.importing import Imports

        return Imports(self.library)

    @property
    def drafts(self) -> "Buffers":
        """Memory files as they are being edited: links, backlinks, renaming and completion."""
        from postil.editing.buffers import Buffers

        return self.library.part(Buffers)

    @cached_property
    def browsing(self) -> "Browsing":
        """Counts by kind, tag, scope or source, and a memory's versions."""
        from postil.recall.browsing import Browsing

        return Browsing(self.library)

    @cached_property
    def starters(self) -> "Starters":
        """First texts for memories that are written in an editor."""
        from postil.authoring.unwritten import Starters

        return Starters(self.library)

    @property
    def failures(self) -> "Failures":
        """What fails `check`, kept current."""
        from postil.review.failures import Failures

        return self.library.part(Failures)

    @cached_property
    def _journal(self) -> "Journal":
        from postil.authoring.journal import Journal

        return Journal(self.library)
