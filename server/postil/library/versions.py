"""Version chains: which memories are superseded at a moment, and by what."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from postil.model.in_force import opening
from postil.model.memory import Memory, Status
from postil.model.times import micros
from postil.search.conditions import Condition, among
from postil.search.schema import key_of


class Succession(NamedTuple):
    old: Memory
    new: Memory

    @property
    def binding(self) -> bool:
        """A proposal, a rejected record, or a memory shared less widely hides nothing.

        Nor does a trusted caller's claim on a memory that it may not edit.
        """
        new = self.new
        if "supersedes" in new.set_by_trusted and not self.old.yields_to_trusted:
            return False
        rejected = bool(new.source) and new.status is Status.OBSOLETE and not new.replaced_by
        settled = new.status is not Status.PROPOSED and not new.conflicted and not rejected
        return (settled or bool(self.old.replaced_by)) and new.scope.reach >= self.old.scope.reach


def successions(
    memories: Iterable[Memory], linked: Callable[[str, Memory], Iterable[Memory]]
) -> list[Succession]:
    """Return the successions that these memories claim. `linked` says what a name means in a memory."""
    found: list[Succession] = []
    for memory in memories:
        found += (Succession(old, memory) for name in memory.supersedes for old in linked(name, memory))
        if memory.replaced_by:
            found += (Succession(memory, new) for new in linked(memory.replaced_by, memory))
    return found


class Chains:
    """Every succession, past and to come."""

    def __init__(self, successions: list[Succession]) -> None:
        self._successions = successions
        self._openings = {
            strict: sorted(opening(each.new, strict) for each in successions) for strict in (False, True)
        }
        self._last: dict[bool, tuple[int, Versions]] = {}

    def at(self, moment: datetime, *, strict: bool = False) -> "Versions":
        time = micros(moment)
        begun, last = bisect_right(self._openings[strict], time), self._last.get(strict)
        if last is None or last[0] != begun:
            versions = Versions(each for each in self._successions if opening(each.new, strict) <= time)
            last = self._last[strict] = begun, versions
        return last[1]


class Versions:
    """The chains as they stand once the given successions have begun. Memories go by their keys."""

    def __init__(self, successions: Iterable[Succession]) -> None:
        self._memories: dict[int, Memory] = {}
        self._successors: dict[int, list[int]] = {}
        self.proposals: dict[int, list[str]] = {}
        """For each memory, the ids of those that it would replace but does not."""
        for each in successions:
            old, new = key_of(each.old), key_of(each.new)
            if old == new:
                continue
            if each.binding:
                self._memories |= {old: each.old, new: each.new}
                self._successors.setdefault(old, []).append(new)
            else:
                self.proposals.setdefault(new, []).append(each.old.id)
        self._open_cycles()

    @property
    def superseded(self) -> Collection[int]:
        return self._successors.keys()

    @cached_property
    def condition(self) -> Condition:
        """The index's condition for the superseded memories."""
        return among(self.superseded)

    def __bool__(self) -> bool:
        return bool(self._successors)

    def successor(self, memory: Memory) -> Memory | None:
        """The one that superseded it; of a fork, the newest."""
        successors = self._successors.get(key_of(memory)) if self._successors else None
        return self._memories[max(successors, key=self._age)] if successors else None

    def successors(self, memory: Memory) -> list[Memory]:
        """Return all that superseded it directly."""
        return [self._memories[key] for key in dict.fromkeys(self._successors.get(key_of(memory), ()))]

    def predecessors(self, memory: Memory) -> list[Memory]:
        """Return all that it superseded directly."""
        key = key_of(memory)
        return [self._memories[old] for old, successors in self._successors.items() if key in successors]

    def superseded_only_by(self, memory: Memory) -> list[Memory]:
        """Return the memories that nothing would supersede if this one were gone."""
        only = {key_of(memory)}
        return [
            self._memories[old] for old, successors in self._successors.items() if set(successors) == only
        ]

    def current(self, keys: Iterable[int]) -> dict[int, int]:
        """The open ends of these memories' chains, each with the first of `keys` that leads to it."""
        ends: dict[int, int] = {}
        seen: set[int] = set()
        for origin in keys:
            pending = [origin]
            while pending:
                if (key := pending.pop()) not in seen:
                    seen.add(key)
                    pending += self._successors.get(key, ())
                    if key not in self._successors:
                        ends[key] = origin
        return ends

    def _age(self, key: int) -> tuple[int, str]:
        return micros(self._memories[key].start), self._memories[key].uid

    def _open_cycles(self) -> None:
        """A cycle would hide all its members, so its newest stays open."""
        predecessors = defaultdict(list)
        for old, successors in self._successors.items():
            for new in successors:
                predecessors[new].append(old)
        ending: set[int] = set()

        def mark(pending: list[int]) -> None:
            while pending:
                if (key := pending.pop()) not in ending:
                    ending.add(key)
                    pending += predecessors[key]

        mark([key for key in self._memories if key not in self._successors])
        for key in sorted(self._successors.keys() - ending, key=self._age):
            if key not in ending:
                path: dict[int, int] = {}
                while key not in path:
                    path[key] = len(path)
                    key = max(self._successors[key], key=self._age)
                newest = max(list(path)[path[key] :], key=self._age)
                del self._successors[newest]
                mark([newest])
