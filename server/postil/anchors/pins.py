"""Pins: short digests of what code was. They are stored data, so scheme v1 must never change."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from postil.anchors.languages import CALLABLE, SymbolKind
from postil.anchors.outlines import ITSELF, outline
from postil.anchors.source import Source
from postil.anchors.symbols import Definition

if TYPE_CHECKING:
    from tree_sitter import Node

    from postil.anchors.canon.speller import Part, Speller

SCHEME = "v1"

_RECEIVERS = (b"self", b"this", b"cls", b"Self")
_ACCESS = (b".", b"?.", b"->", b"::")
_ORDERED = ("python", "javascript", "ruby", "lua", "bash", "yaml", "json", "toml", "hcl")
"""In these families a later definition of a name replaces an earlier one, so their order counts."""
_BRANCHES = ("preproc_else", "preproc_elif")
"""They are unparsed in C#, and may define the same member again."""
_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "function_item",
    "method_definition",
    "method_declaration",
)


def digest(data: bytes, scheme: str = SCHEME) -> str:
    return f"{scheme}-{hashlib.sha256(data).hexdigest()[:8]}"


def pin_of(source: Source, name: str) -> str:
    """Return the pin of all the definitions of a qualified name."""
    if name not in source.pins:
        source.pins[name] = digest(spelling(source, name))
    return source.pins[name]


def spelling(source: Source, name: str) -> bytes:
    """Return the code's tokens, with a zero byte after each but the last."""
    from postil.anchors.canon.speller import NEXT

    overloads = source.named(name)
    family = overloads[0].language.family
    speller = _speller(family, source.data)
    if any(each.node.type == "function_definition" for each in overloads):
        overloads = [each for each in overloads if not _is_prototype(each)]
    spelt = [_spelt(source, each, speller) for each in overloads]
    return b"\0".join(
        part for each in (spelt if family in _ORDERED else sorted(spelt)) for part in (each, NEXT)
    )


def tokens_of(
    data: bytes, definition: Definition, nodes: list[Node], instead: Mapping[Node, Sequence[Part]] = {}
) -> list[bytes]:
    """Return the tokens of some code inside a definition, by the same rules as its own."""
    return _tokens(_speller(definition.language.family, data), definition, nodes, instead)


def _speller(family: str, data: bytes) -> Speller:
    from postil.anchors import canon

    return canon.SPELLERS.get(family, canon.Speller)(data)


def _tokens(
    speller: Speller, definition: Definition, nodes: list[Node], instead: Mapping[Node, Sequence[Part]]
) -> list[bytes]:
    tokens = speller.spell(nodes, instead, plain=any(each.has_error for each in nodes))
    return _anonymous(tokens, definition) if definition.kind in CALLABLE else tokens


def _spelt(source: Source, definition: Definition, speller: Speller) -> bytes:
    """Return one definition's spelling. A function's is kept, and outlasts edits elsewhere in the file."""
    if definition.body:
        return b"\0".join([*_code(definition, speller), *outline(source, definition, speller)])
    nodes = definition.nodes
    stands_alone = definition.node.type in _FUNCTIONS and not nodes[-1].has_error
    if not stands_alone or (definition.language.family == "csharp" and b"#el" in source.data):
        return b"\0".join(_code(definition, speller))
    start = source.data.rfind(b"\n", 0, nodes[0].start_byte) + 1
    key = hashlib.sha256(definition.name.encode() + source.data[start : nodes[-1].end_byte]).digest()
    if key not in source.spellings:
        source.spellings[key] = b"\0".join(_code(definition, speller))
    return source.spellings[key]


def _is_prototype(definition: Definition) -> bool:
    """Say whether this is a declaration that adds nothing to the definition. Default arguments would."""
    return definition.node.type == "declaration" and not re.search(rb"=|static", definition.node.text or b"")


def _code(definition: Definition, speller: Speller) -> list[bytes]:
    """Return a definition's tokens, without its own name and the other names that the statement declares."""
    node, nodes = definition.node, definition.nodes
    left_out = [definition.name_node, definition.body]
    if (receiver := node.child_by_field_name("receiver")) and receiver.named_children:
        owner = receiver.named_children[0].child_by_field_name("type")
        while owner and owner.named_children:
            owner = owner.named_children[0]
        left_out.append(owner)
    instead: dict[Node, list[Part]] = {each: [] for each in left_out if each}
    if node.type in ("variable_declarator", "const_element", "property_element") and node.parent:
        others = {b",", *(each for each in _siblings(node) if each.type == node.type and each != node)}
        instead[node.parent] = [part for part in speller.parts(node.parent) if part not in others]
    if _is_counted(definition):
        nodes = [each for each in _siblings(node) if each.start_byte < node.start_byte] + nodes
    if definition.language.family == "csharp" and not definition.body:
        own = re.compile(rb"\b%b\b" % re.escape(definition.name_node.text or b""))
        beside = nodes[0].parent.children if nodes[0].parent else []
        nodes = nodes + [each for each in beside if each.type in _BRANCHES and own.search(each.text or b"")]
    keyword = {"const_spec": [b"const"], "var_spec": [b"var"]}.get(node.type, [])
    return keyword + _tokens(speller, definition, nodes, instead)


def _is_counted(definition: Definition) -> bool:
    """Say whether a constant takes its value from its place in a list."""
    value = definition.node.child_by_field_name("value")
    in_list = definition.kind is SymbolKind.VARIANT or definition.node.type == "const_spec"
    return in_list and (not value or b"iota" in (value.text or b""))


def _siblings(node: Node) -> list[Node]:
    return [each for each in node.parent.named_children if not each.is_extra] if node.parent else []


def _anonymous(tokens: list[bytes], definition: Definition) -> list[bytes]:
    """Return a function's tokens with a mark for its name in calls to itself, so that its pin survives a rename."""
    own = definition.name.rpartition(".")[2].encode()
    if own in tokens:
        bare = definition.kind is SymbolKind.FUNCTION or definition.language.bare_members
        for index, token in enumerate(tokens[:-1]):
            if token == own and tokens[index + 1] == b"(":
                qualified = tokens[index - 1] in _ACCESS
                if tokens[index - 2] in _RECEIVERS if qualified else bare:
                    tokens[index] = ITSELF
    return tokens
