"""The memories that a check sees, and how they name each other."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from difflib import get_close_matches
from functools import cached_property

from postil.library.link_files import LinkFiles
from postil.library.linking import known_in
from postil.library.links import Known, Resolver
from postil.library.references import Directory, Name
from postil.library.versions import Chains, Versions, successions
from postil.library.view import View
from postil.model.anchor import Anchor, Finding
from postil.model.in_force import counted, why_unjudged
from postil.model.memory import Memory
from postil.review.cycles import cycles
from postil.review.moved_links import MovedLinks
from postil.search.schema import Facet

_SUGGESTIONS = 25
"""How many dead names get a "did you mean". Each costs a pass over all names, headings or files."""


class Catalog:
    """Looks up names and versions among memories read from their files, with no index."""

    def __init__(
        self, files: LinkFiles, memories: Sequence[Memory], present: datetime, moved_links: MovedLinks
    ) -> None:
        self.root, self.memories, self.present = files.root, memories, present
        self.files, self.moved_links = files, moved_links
        self._directory = Directory(memories)
        self._suggested = 0

    def candidates(self, name: Name) -> list[Memory]:
        return self._directory.candidates(name)

    @cached_property
    def resolver(self) -> Resolver:
        known = Known(
            lambda name, _: self.candidates(name), self._directory.labelled, self._directory.in_file
        )
        return Resolver(self.root, known, self.files)

    def may_suggest(self) -> bool:
        """Count one more search for what a dead name may have meant, and say whether it is still affordable."""
        self._suggested += 1
        return self._suggested <= _SUGGESTIONS

    def names(self) -> Iterable[str]:
        return self._directory.by_key

    @cached_property
    def versions(self) -> Versions:
        return Chains(successions(self.memories, self.linked)).at(self.present)

    def linked(self, target: str, origin: Memory) -> list[Memory]:
        name = Name(target, self.root)
        return name.seen_from(origin, self.candidates(name))

    def namesakes(self, memory: Memory) -> list[Memory]:
        """Return the other files of its scope that claim its id."""
        found = (each for each in self._with_id(memory.id) if each.ref == memory.ref)
        return [each for each in found if each.file != memory.file and not each.source]

    def _with_id(self, id: str) -> list[Memory]:
        return self._directory.with_id(id)

    def nearest(self, target: str, origin: Memory) -> str | None:
        """Return the name that `target` may be a misspelling of."""
        if not self.may_suggest():
            return None
        word = target.lower().replace(" ", "-")
        alike = (
            n
            for n in self.names()
            if abs(len(n) - len(word)) < 8 and (n[:2] == word[:2] or n[-2:] == word[-2:])
        )
        near = get_close_matches(word, list(alike), 3, 0.8)
        return next((each for each in near if len(self.linked(each, origin)) == 1), None)

    def why_unjudged(self, memory: Memory) -> str | None:
        return why_unjudged(memory, self.versions.successor(memory), self.present)

    def findings(self, memory: Memory, judge: Callable[[Anchor], Finding]) -> list[Finding]:
        """Judge the memory's anchors, and return the findings that count."""
        is_judged = memory.anchors and self.root and not self.why_unjudged(memory)
        return counted(memory, map(judge, memory.anchors)) if is_judged else []

    @cached_property
    def cycles(self) -> dict[str, Memory]:
        return cycles(self.memories, self.linked)


class BufferCatalog(Catalog):
    """A catalog of one memory's unsaved text, among the indexed memories."""

    def __init__(
        self, view: View, files: LinkFiles, buffer: Memory, present: datetime, moved_links: MovedLinks
    ) -> None:
        super().__init__(files, [buffer], present, moved_links)
        self._view = view

    @cached_property
    def resolver(self) -> Resolver:
        saved, typed, file = known_in(self._view), self._directory, self.memories[0].file
        known = Known(
            lambda name, _: self.candidates(name),
            lambda label: [*typed.labelled(label), *(m for m in saved.labelled(label) if m.file != file)],
            lambda path: typed.in_file(path) or saved.in_file(path),
        )
        return Resolver(self.root, known, self.files)

    def candidates(self, name: Name) -> list[Memory]:
        saved = (each for each in self._view.candidates([name]) if each.file != self.memories[0].file)
        return [*super().candidates(name), *saved]

    def _with_id(self, id: str) -> list[Memory]:
        return self._view.select(Facet.ID, [id])

    def names(self) -> Iterable[str]:
        return self._indexed_names

    @cached_property
    def _indexed_names(self) -> list[str]:
        return [*(self._view.finder.facet_values(Facet.NAME) | self._view.finder.facet_values(Facet.ID))]

    @cached_property
    def versions(self) -> Versions:
        return self._view.versions(self.present)
