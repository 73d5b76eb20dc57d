"""The tree of every memory, and of a playbook's entries. An editor asks for one level at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.rows import Row, folder_of
from postil.model.entry import Node
from postil.model.escape import one_line
from postil.model.memory import Kind
from postil.model.results import Hit
from postil.workspace import Workspace

_GROUPINGS = ("kind", "tag", "scope", "source")
_PAGE = 50


@command("postil.browse")
def browse(call: Call) -> Row:
    """A node's `below` is the argument that gives its children, and `more` the one that gives a longer list."""
    workspace, limit = call.project, max(1, call.get("limit", int) or _PAGE)
    by, value, playbook = call.get("by", str), call.get("value", str), call.get("playbook", str)
    asked = folder_of(workspace) | call.options
    if playbook:
        found = workspace.entries.tree(playbook, call.get("key", str), depth=1)
        nodes, total = [_entry(workspace, playbook, each) for each in found[:limit]], len(found)
    elif not by:
        nodes, total = list(_groupings(workspace)), 0
    elif value is None:
        groups = _ordered(workspace.browsing.counts(by))
        nodes = [_group(workspace, by, *each) for each in groups[:limit]]
        total = len(groups)
    else:
        hits, total = workspace.browsing.members(by, value, limit)
        nodes = as_nodes(workspace, hits, without=value)
    left = max(0, total - len(nodes))
    more = asked | {"limit": limit + max(_PAGE, limit)} if left else None
    title = f"Memories of {workspace.name}" if workspace.name else "Your memories"
    return folder_of(workspace) | {"title": title, "nodes": nodes, "omitted": left, "more": more}


def _ordered(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda each: (-each[1], each[0]))


def _groupings(workspace: Workspace) -> Iterator[Row]:
    for by in _GROUPINGS:
        if count := len(workspace.browsing.counts(by)):
            yield {
                "id": by,
                "label": f"By {by}",
                "description": f"{count:,} {by}{'s' * (count > 1)}",
                "below": folder_of(workspace) | {"by": by},
                "expanded": by == "kind",
            }


def _group(workspace: Workspace, by: str, value: str, count: int) -> Row:
    below = folder_of(workspace) | {"by": by, "value": value}
    return {"id": value, "label": one_line(value), "description": f"{count:,}", "below": below}


def as_nodes(workspace: Workspace, hits: Sequence[Hit], without: str = "") -> list[Row]:
    """Return memories as nodes, each playbook above its entries. `without` is a badge that they all share."""
    has_entries = any(hit.memory.kind is Kind.PLAYBOOK for hit in hits) and bool(
        workspace.browsing.counts("kind")[Kind.ENTRY]
    )
    nodes = []
    for hit in hits:
        row = rows.row(hit)
        node = {"id": hit.memory.uid, "label": row["label"], "memory": row}
        node["description"] = " · ".join(each for each in row["badges"] if each != without)
        if has_entries and hit.memory.kind is Kind.PLAYBOOK and workspace.entries.search(row["ref"]):
            node["below"] = folder_of(workspace) | {"playbook": row["ref"]}
        nodes.append(node)
    return nodes


def _entry(workspace: Workspace, playbook: str, node: Node) -> Row:
    entry = node.entry
    row = rows.row(workspace.show(entry.memory.file, record=False))
    words = (entry.tier.value, entry.memory.state, *(each for each in row["badges"] if each != Kind.ENTRY))
    return {
        "id": entry.memory.uid,
        "label": one_line(entry.key[:200]),
        "description": " · ".join(filter(None, words)),
        "memory": row,
        "below": folder_of(workspace) | {"playbook": playbook, "key": entry.key} if node.omitted else None,
    }
