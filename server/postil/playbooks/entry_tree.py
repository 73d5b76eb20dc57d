"""Arranging a playbook's entries under their parents."""

from collections.abc import Sequence

from postil.model.entry import Entry, Node


def trees(entries: Sequence[Entry], root: str | None, depth: int) -> list[Node]:
    """The trees below `root`. With none, an entry whose parent is gone, or in a ring, stands at the top."""
    by_key = {each.key: each for each in entries}
    below: dict[str | None, list[Entry]] = {}
    for each in entries:
        below.setdefault(each.memory.parent, []).append(each)

    def node(entry: Entry, top: str, levels: int) -> Node:
        children = [each for each in below.get(entry.key, ()) if each.key != top]
        if levels == 1:
            return Node(entry, (), len(children))
        return Node(entry, tuple(node(each, top, levels - 1) for each in children))

    if root is not None:
        return [node(each, root, depth) for each in below.get(root, ()) if each.key != root]
    tops: list[Entry] = []
    seen: set[str] = set()
    for each in entries:
        path: set[str] = set()
        while each.key not in seen:
            seen.add(each.key)
            path.add(each.key)
            parent = by_key.get(each.memory.parent or "")
            if parent is None or parent.key in path:
                tops.append(each)
            each = parent or each
    chosen = {each.key for each in tops}
    return [node(each, each.key, depth) for each in entries if each.key in chosen]
