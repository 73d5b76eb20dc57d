"""What a class or type offers to other code, which is all that its pin covers besides its heading."""

from __future__ import annotations

import re
from bisect import bisect
from typing import TYPE_CHECKING

from postil.anchors.languages import SymbolKind
from postil.anchors.source import Source
from postil.anchors.symbols import Definition

if TYPE_CHECKING:
    from tree_sitter import Node

    from postil.anchors.canon.speller import Speller

ITSELF = b"\5"
"""Stands for a symbol's own name, so that its pin survives a rename."""

_UNNAMED_MEMBERS = (
    *("field_declaration", "type_elem", "call_signature", "construct_signature", "index_signature"),
    "property_identifier",
)
"""Embedded types and the like: they have no name to stand for them, and so count in full."""
_MIXINS = rb"(include|extend|prepend|attr_\w+)\b"
_SECTIONS = (b"public", b"protected", b"private")


def outline(source: Source, owner: Definition, speller: Speller) -> list[bytes]:
    """Return what a type's pin covers: its variants in order, and the names of its public members."""
    members, access, own = owner.children, _Access(owner), owner.name.rpartition(".")[2]
    if owner.language.family in ("go", "rust"):
        level = owner.parent.children if owner.parent else source.top
        members = members + [each for each in level if each.name.rpartition(".")[0] == owner.name]
    unordered = set()
    for member in members:
        name = member.name.rpartition(".")[2]
        if member.kind is not SymbolKind.VARIANT and access.is_public(name, member.nodes[0], member.node):
            is_constructor = name.lstrip("~") == own
            unordered.add(ITSELF + name.removesuffix(own).encode() if is_constructor else name.encode())
    named, tokens = {member.node: member for member in members}, []
    for node in owner.body.named_children if owner.body else ():
        if node in named and named[node].kind is SymbolKind.VARIANT:
            tokens += [*speller.spell(named[node].nodes), b","]
        elif node not in named and node.type in _UNNAMED_MEMBERS:
            tokens += [*speller.spell([node]), b","]
        elif node.type == "call" and re.match(_MIXINS, node.text or b"") and access.is_public("", node):
            unordered.add(b" ".join(speller.spell([node])))
    return [*tokens, b"{", *sorted(unordered)]


class _Access:
    """Which of a type's members are public: by their modifiers, the sections of C++ and Ruby, and `private :name`."""

    def __init__(self, owner: Definition) -> None:
        self._owner = owner
        self._starts = [0]
        self._sections = ["private" if owner.node.type == "class_specifier" else ""]
        self._hidden: set[bytes] = set()
        for node in owner.body.named_children if owner.body else ():
            if node.type in ("access_specifier", "identifier") and node.text in _SECTIONS:
                self._starts.append(node.start_byte)
                self._sections.append((node.text or b"").decode())
            elif node.type == "call" and (
                hiding := re.match(rb"(private|protected)\w*\b.*", node.text or b"")
            ):
                self._hidden.update(re.findall(rb"(?::|def (?:self\.)?)(\w+[?!=]?)", hiding[0]))

    def is_public(self, name: str, *nodes: Node) -> bool:
        """Say whether a member is public. It is described in words, which the language's `private` is matched with."""
        words = [
            f"name:{name}",
            self._owner.node.type,
            self._sections[bisect(self._starts, nodes[0].start_byte) - 1],
        ]
        for child in (child for node in nodes for child in node.children if "modifier" in child.type):
            words += [
                (each.text or b"").decode()
                for each in child.children or [child]
                if not each.child_count or each.type == "visibility_modifier"
            ]
        return name.encode() not in self._hidden and not re.match(
            self._owner.language.private, " ".join(words)
        )
