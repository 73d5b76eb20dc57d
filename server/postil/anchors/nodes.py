"""Questions about tree-sitter's syntax nodes that do not depend on what is sought in them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def heredocs_after(node: Node, *, climb: bool) -> list[Node]:
    """Return the bodies of Ruby's heredocs that follow a node. With `climb`, they may follow a node that it ends."""
    while climb and not node.next_named_sibling and node.parent:
        node = node.parent
    found, after = [], node.next_named_sibling
    while after and after.is_extra:
        found += [after] if after.type == "heredoc_body" else []
        after = after.next_named_sibling
    return found


def last_line(node: Node) -> int:
    """Return the line of a node's last token. Some grammars count the line ends and comments after it."""
    while code := [
        each for each in node.children if "comment" not in each.type and (each.text or b"").strip()
    ]:
        has_text_after = (node.text or b"")[node.children[-1].end_byte - node.start_byte :].strip()
        if has_text_after:
            break
        node = code[-1]
    return node.start_point[0] + 1 + (node.text or b"").rstrip().count(b"\n")


def is_balanced(nodes: list[Node]) -> bool:
    """Say whether every bracket that the code opens is closed."""
    brackets: list[str] = []
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if node.child_count:
            pending += node.children
        elif not node.is_named and not node.is_missing:
            brackets += node.type
    return all(brackets.count(pair[0]) == brackets.count(pair[1]) for pair in ("()", "[]", "{}"))
