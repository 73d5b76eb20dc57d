"""One reading of the memories and their code. It needs no index, model or network."""

from collections.abc import Mapping

from postil.anchors.code import by_file
from postil.library.library import Library
from postil.library.linking import Linking
from postil.model.anchor import Finding
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem
from postil.review.catalog import Catalog
from postil.review.long_layers import too_long
from postil.review.moved_links import MovedLinks
from postil.review.rules import Inspection
from postil.store.files import saved_text
from postil.store.shelf import read_all


class Audit:
    """The findings and problems of the project's memories, and with `personal` the user's own.

    A team's memories are read only so that links to them can be followed.
    """

    def __init__(self, library: Library, personal: bool) -> None:
        scopes = library.scopes
        self.config, self.personal = scopes.config, personal
        self.unread: list[Problem] = [
            *self.config.problems,
            *(scopes.user_config.problems if personal else ()),
        ]
        """Problems that are no one memory's."""
        known: list[Memory] = []
        for shelf in {each.identity: each for each in library.shelves()}.values():
            if personal or shelf.scope.reach:
                memories, problems = read_all(shelf)
                known += memories
                self.unread += problems if shelf.scope is not Scope.TEAM else ()
        files = library.part(Linking).files(fresh=True)
        self.catalog = Catalog(files, known, library.clock(), MovedLinks(scopes))
        self.memories = [each for each in known if each.scope is not Scope.TEAM]
        anchors = {
            a for m in self.memories if library.root and not self.catalog.why_unjudged(m) for a in m.anchors
        }
        judged = {a: library.code.judge(a, follow=True) for a in by_file(anchors)}
        self.findings: Mapping[str, list[Finding]] = {
            each.uid: self.catalog.findings(each, judged.__getitem__) for each in self.memories
        }
        self.problems: dict[str, list[Problem]] = {}
        self.subjects: dict[Problem, tuple[Memory, Finding]] = {}
        """The memory and the finding behind each problem of an anchor."""
        for each in self.memories:
            inspection = Inspection(each, text_of(each), self.catalog)
            self.problems[each.uid] = inspection.problems(self.findings[each.uid], self.config.check)
            self.problems[each.uid] += too_long(each, scopes)
            self.subjects |= {problem: (each, found) for problem, found in inspection.subjects.items()}


def text_of(memory: Memory) -> str:
    """Return a memory's whole file, with `\\n` for every line end."""
    return saved_text(memory.file) or memory.body
