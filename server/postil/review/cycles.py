"""Memories that supersede each other in a circle."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from postil.model.memory import Memory


def cycles(memories: Iterable[Memory], linked: Callable[[str, Memory], list[Memory]]) -> dict[str, Memory]:
    """Map the uid of each memory in a cycle of `supersedes` to the next one in it, by Kosaraju's algorithm.

    It finds the cycles that `memories` lead to. `linked` gives what a name means in a memory.
    """
    older: dict[str, list[Memory]] = {}
    newer: dict[str, list[Memory]] = defaultdict(list)
    finished: list[Memory] = []
    pending = [(each, False) for each in memories if each.supersedes]
    while pending:
        memory, is_done = pending.pop()
        if is_done:
            finished.append(memory)
        elif memory.uid not in older:
            older[memory.uid] = [old for name in memory.supersedes for old in linked(name, memory)]
            pending += [(memory, True), *((old, False) for old in older[memory.uid])]
            for old in older[memory.uid]:
                newer[old.uid].append(memory)
    group: dict[str, str] = {}
    for leader in reversed(finished):
        members = [leader]
        while members:
            if (uid := members.pop().uid) not in group:
                group[uid] = leader.uid
                members += newer[uid]
    return {uid: old for uid, olds in older.items() for old in olds if group[old.uid] == group[uid]}
