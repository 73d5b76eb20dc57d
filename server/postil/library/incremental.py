"""Results that rest on a few memories. They outlast their view, so that a save does not redo them all."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from postil.model.memory import Memory
from postil.search import conditions, manifest
from postil.search.finder import Finder

T = TypeVar("T")

_MOST_CHANGES = 200
"""Past this many files, working a result out again costs less than looking at each."""


class Derived(Generic[T]):
    """`value` stands until one of the memories `used` changes, or another that `matters` appears."""

    def __init__(self, value: T, used: Iterable[Memory], matters: Callable[[Memory], bool]) -> None:
        self.value, self._matters = value, matters
        self._files = {memory.file for memory in used}

    def survives(self, old: "_State", finder: Finder) -> bool:
        for snapshot in finder.snapshots:
            names = manifest.changes(old.stamps[snapshot.shelf.identity], snapshot.stamps)
            if len(names) > _MOST_CHANGES or any(
                str(snapshot.shelf.folder / n) in self._files for n in names
            ):
                return False
            if names and any(map(self._matters, Finder([snapshot]).select(conditions.in_files(names)))):
                return False
        return True


class _State:
    def __init__(self, finder: Finder, facts: Sequence[object]) -> None:
        self.stamps = {each.shelf.identity: each.stamps for each in finder.snapshots}
        self._facts = facts

    def is_comparable(self, other: "_State") -> bool:
        return self.stamps.keys() == other.stamps.keys() and self._facts == other._facts


class IncrementalCache:
    """Keeps each `Derived` result from one view to the next, unless a changed file bears on it."""

    def __init__(self) -> None:
        self._kept: dict[object, tuple[_State, Derived[Any]]] = {}

    def get(self, name: object, finder: Finder, facts: Sequence[object], work: Callable[[], Derived[T]]) -> T:
        """The last result of that name, if it still stands. None does once git's `facts` are replaced."""
        state, kept = _State(finder, facts), self._kept.get(name)
        result: Derived[T] = (
            kept[1] if kept and state.is_comparable(kept[0]) and kept[1].survives(kept[0], finder) else work()
        )
        self._kept[name] = state, result
        return result.value
