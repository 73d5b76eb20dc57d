"""Looking through memories with no word to search for: how many there are of each sort, and a memory's versions."""

from collections import Counter

from postil.library.library import Library
from postil.library.view import View
from postil.model.errors import BadCall
from postil.model.results import Hit
from postil.model.times import micros
from postil.recall.filters import in_force
from postil.search.conditions import every, has
from postil.search.schema import Facet

_GROUPINGS = (Facet.KIND, Facet.TAG, Facet.SCOPE, Facet.SOURCE, Facet.TOPIC, Facet.AUTHOR)


def _facet(by: str) -> Facet:
    if by not in _GROUPINGS:
        raise BadCall(f"by: '{by[:50]}' is not known; use {', '.join(_GROUPINGS)}.")
    return Facet(by)


class Browsing:
    def __init__(self, library: Library) -> None:
        self._library = library

    def counts(self, by: str) -> Counter[str]:
        """Count the memories in force for each kind, tag, scope, source, topic or author."""
        library = self._library
        return library.ask(lambda view: view.finder.facet_values(_facet(by), in_force(view, library.clock())))

    def members(self, by: str, value: str, limit: int) -> tuple[list[Hit], int]:
        """Return the newest memories of one such group, and how many it has."""
        library = self._library

        def newest(view: View) -> tuple[list[Hit], int]:
            group = every([in_force(view, library.clock()), has(_facet(by), [value])])
            found, total = view.finder.newest(group, limit)
            found.sort(key=lambda each: -micros(each.touched))
            hits = [library.hit(view, each) for each in found[:limit]]
            return sorted(hits, key=lambda hit: (-micros(hit.memory.touched), hit.memory.title)), total

        return library.ask(newest)

    def versions(self, reference: str) -> list[Hit]:
        """Return a memory with all that it replaced and all that replaced it, each before its predecessors."""
        library = self._library

        def chain(view: View) -> list[Hit]:
            memory, versions = view.dated(view.find(reference)), view.versions(library.clock())
            steps, pending = {memory.uid: (0, memory)}, [memory]
            for each in pending:
                for offset, neighbours in ((1, versions.predecessors(each)), (-1, versions.successors(each))):
                    for other in neighbours:
                        if other.uid not in steps:
                            steps[other.uid] = steps[each.uid][0] + offset, other
                            pending.append(other)
            ordered = sorted(steps.values(), key=lambda step: (step[0], -micros(step[1].start)))
            return [library.hit(view, each) for _, each in ordered]

        return library.ask(chain)

    def neighbours(self, hit: Hit) -> tuple[list[Hit], list[Hit]]:
        """Return the memories that one replaced directly, and those that replaced it."""
        library = self._library

        def found(view: View) -> tuple[list[Hit], list[Hit]]:
            versions = view.versions(library.clock())
            return (
                [library.hit(view, each) for each in versions.predecessors(hit.memory)],
                [library.hit(view, each) for each in versions.successors(hit.memory)],
            )

        return library.ask(found)
