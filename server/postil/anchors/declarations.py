"""What a syntax node declares, in the languages whose grammars do not name their definitions the usual way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors.languages import SymbolKind
from postil.anchors.nodes import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

LISTS = ("block_sequence", "flow_sequence", "array", "tuple", "table_array_element")
"""In data, what a list holds has no name."""
_TERRAFORM = {"resource": [], "variable": ["var"], "locals": ["local"]}
"""How Terraform's own addresses start, where that is not with the block's type."""


class Declared(NamedTuple):
    name: str
    kind: SymbolKind
    name_node: Node


Reader = Callable[["Node", SymbolKind], Iterator[Declared]]
"""It gets a node whose type is in the language's `definitions`, and the kind that is listed there."""


def _child(node: Node, *types: str) -> Node | None:
    return next((each for each in node.children if each.type in types), None)


def _php(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    if name := node.child_by_field_name("name") or _child(node, "name"):
        yield Declared(text_of(name).removeprefix("$"), kind, name)


def _kotlin(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    holder = _child(node, "variable_declaration") or node
    if name := holder.child_by_field_name("name") or _child(holder, "identifier", "constructor"):
        receiver = _child(node, "user_type", "nullable_type")
        owner = (
            re.sub(r"<.*|\?", "", text_of(receiver)) + "."
            if receiver and receiver.end_byte < name.start_byte
            else ""
        )
        yield Declared(owner + text_of(name).strip("`"), kind, name)


def _swift(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    # The grammar calls a function's result and an alias's value `name` too.
    names = node.children_by_field_name("name")
    if keyword := _child(node, "init", "deinit", "subscript"):
        names = [keyword]
    for name in names if kind in (SymbolKind.VARIANT, SymbolKind.CONSTANT) else names[:1]:
        if kind is SymbolKind.CONSTANT:
            name = _child(name, "simple_identifier") or name
        if not text_of(name).startswith("("):
            yield Declared(re.sub(r"(?<=\w)<.*", "", text_of(name)).strip("`"), kind, name)


def _lua(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    names, values = (_child(node, "variable_list") or node), _child(node, "expression_list")
    assigned = values.children_by_field_name("value") if values else []
    for index, name in enumerate(names.children_by_field_name("name")):
        is_function = index < len(assigned) and assigned[index].type == "function_definition"
        if re.fullmatch(r"[\w.:]+", text_of(name)):
            yield Declared(
                text_of(name).replace(":", "."), SymbolKind.FUNCTION if is_function else kind, name
            )


def _bash(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    name, is_prefix = node.child_by_field_name("name"), node.parent and node.parent.type == "command"
    if name and name.type != "subscript" and not is_prefix:
        yield Declared(text_of(name), kind, name)


def _key(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    """Read a key of YAML, JSON or TOML, or an attribute of Terraform."""
    key = node.child_by_field_name("key") or next(iter(node.named_children), None)
    if key and not text_of(key).startswith(("{", "[", "(")):
        parts = [key]
        while parts[0].type == "dotted_key":
            parts[:1] = parts[0].named_children
        if name := ".".join(" ".join(text_of(each).split()).strip("\"'") for each in parts):
            yield Declared(name, kind, key)


def _hcl(node: Node, kind: SymbolKind) -> Iterator[Declared]:
    if node.type != "block":
        yield from _key(node, kind)
    elif heading := [each for each in node.named_children if each.type in ("identifier", "string_lit")]:
        first, *labels = (text_of(each).strip('"') for each in heading)
        is_top = node.parent and node.parent.parent and node.parent.parent.type == "config_file"
        start = _TERRAFORM.get(first, [first]) if is_top else [first]
        yield Declared(".".join([*start, *labels]) or first, kind, heading[-1])


READERS: dict[str, Reader] = {
    "php": _php,
    "kotlin": _kotlin,
    "swift": _swift,
    "lua": _lua,
    "bash": _bash,
    "hcl": _hcl,
    **dict.fromkeys(("yaml", "json", "toml"), _key),
}
"""By family."""
