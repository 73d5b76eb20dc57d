"""The definitions in a syntax tree, and their qualified names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors.declarations import LISTS, READERS
from postil.anchors.languages import TYPES, Language, SymbolKind
from postil.anchors.nodes import heredocs_after, last_line, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_LISTS = (
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "left_assignment_list",
    "object_pattern",
    "array_pattern",
)
_NAME_HOLDERS = ("type", "generic_type", "pair_pattern", "object_assignment_pattern", "assignment_pattern")
_NOT_NAMES = ("attribute", "subscript", "subscript_expression", "call", "element_reference", ",")
_KEYWORD_NAMES = ("default", "this", "operator")
_LOCAL = (
    *_FUNCTION_VALUES,
    "for_statement",
    "do_block",
    "block_body",
    "static_initializer",
    "lambda_expression",
)
_ANONYMOUS = ("lambda_literal", "anonymous_initializer", "anonymous_function", "function_definition")
"""Local scopes too, in the languages that `declarations` reads."""
_LEADING = ("attribute_item", "decorator")
_DEPTH = 40


class Symbol(NamedTuple):
    """A qualified name in a file. Lines count from 1 and take in decorators."""

    name: str
    kind: SymbolKind
    lines: tuple[int, int]
    name_line: int


@dataclass(eq=False)
class Definition:
    """One place that defines a name. Overloads are several definitions of one name."""

    name: str
    kind: SymbolKind
    node: Node
    name_node: Node
    language: Language
    parent: Definition | None

    @cached_property
    def nodes(self) -> list[Node]:
        """Return all of a definition's code, with its wrappers, the attributes before it and the heredocs after it."""
        outer, wrappers = self.node, self.language.wrappers.split()
        while outer.parent and (outer.parent.type in wrappers or _is_ruby_modifier(outer.parent)):
            outer = outer.parent
        found, before = [outer], outer.prev_named_sibling
        while before and (before.type in _LEADING or before.is_extra):
            if before.type in _LEADING:
                found.insert(0, before)
            before = before.prev_named_sibling
        if self.language.family == "ruby":
            found += heredocs_after(outer, climb=b"<<" in (self.node.text or b""))
        return found

    @property
    def symbol(self) -> Symbol:
        row, column = self.nodes[-1].end_point
        lines = (self.nodes[0].start_point[0] + 1, row + (column > 0))
        if self.language.is_data:
            lines = (lines[0], last_line(self.node))
        return Symbol(self.name, self.kind, lines, self.name_node.start_point[0] + 1)

    @cached_property
    def body(self) -> Node | None:
        """Return the node that holds the members of a class, type or module."""
        if self.kind not in TYPES:
            return None
        holder = self.node
        if self.node.type in ("type_spec", "type_definition") or self.language.family == "javascript":
            holder = _value(self.node) or self.node.child_by_field_name("type") or holder
        if holder.type in ("struct_type", "interface_type"):
            return holder if holder.type == "interface_type" else holder.named_children[-1]
        if self.language.family == "kotlin":
            return next((each for each in holder.children if each.type.endswith("class_body")), None)
        body = holder.child_by_field_name("body")
        return None if body and body.type == "ordered_field_declaration_list" else body

    @cached_property
    def children(self) -> list[Definition]:
        if self.name.count(".") > _DEPTH or (self.kind in TYPES and not self.body):
            return []
        if self.language.is_data and self.node.type in LISTS:
            return []
        return list(definitions(self.body or self.node, self.language, self))

    @cached_property
    def children_by_name(self) -> dict[str, list[Definition]]:
        return by_first_name(self.children, f"{self.name}.")


def last_name(name: str) -> str:
    return name.rpartition(".")[2]


def is_constructor(name: str) -> bool:
    """Say whether a definition is a constructor named after its class. The bare name then means the class."""
    parts = name.split(".")
    return len(parts) > 1 and parts[-1] == parts[-2]


def by_first_name(level: list[Definition], prefix: str) -> dict[str, list[Definition]]:
    """Group definitions by the first part of their names that follows `prefix`."""
    found: dict[str, list[Definition]] = {}
    for each in level:
        found.setdefault(each.name[len(prefix) :].partition(".")[0], []).append(each)
    return found


def definitions(top: Node, language: Language, parent: Definition | None = None) -> Iterator[Definition]:
    """Yield the definitions right below a node, in order. Those inside them are their `children`."""
    start = _Scope(language, parent, f"{parent.name}." if parent else "", bool(parent and not parent.body))
    pending = [(node, start) for node in reversed(top.named_children)]
    while pending:
        node, scope = pending.pop()
        if language.family in READERS:
            if found := list(_declared(node, scope)):
                yield from found
            elif not (language.is_data and node.type in LISTS):
                scope = scope._replace(is_local=scope.is_local or node.type in (*_LOCAL, *_ANONYMOUS))
                pending += [(child, scope) for child in reversed(node.named_children)]
        elif node.type in language.definitions and (found := list(_defined(node, scope))):
            yield from found
            # `A = B = 1` and `struct point {...} origin;` each define a second name.
            inner = node.child_by_field_name("right") or node.child_by_field_name("type")
            if inner and inner.type in language.definitions:
                second = inner.child_by_field_name("name")
                if not found[0].body or (second and second.text != found[0].name_node.text):
                    pending.append((inner, scope))
        elif node.named_child_count:
            if node.type in _LOCAL:
                scope = scope._replace(is_local=True)
            elif node.type == "impl_item":
                scope = scope.within(_type_name(node))
            elif node.type == "pair" and language.family == "javascript":
                scope = scope.within(_spelt(node.named_children[0]))
            pending += [(child, scope) for child in reversed(node.named_children)]


class _Scope(NamedTuple):
    language: Language
    parent: Definition | None
    prefix: str
    is_local: bool
    """Variables here are not symbols."""

    def within(self, name: str) -> _Scope:
        return self._replace(prefix=f"{self.prefix}{name}.")


def _declared(node: Node, scope: _Scope) -> Iterator[Definition]:
    """Yield what a node defines, in a language that has a reader in `declarations`."""
    language, parent = scope.language, scope.parent
    if node.type not in language.definitions:
        return
    in_type = bool(parent and parent.body)
    for name, kind, name_node in READERS[language.family](node, language.definitions[node.type]):
        if kind is SymbolKind.CONSTANT and scope.is_local and not language.is_data:
            continue
        if in_type and kind in (SymbolKind.FUNCTION, SymbolKind.CONSTANT):
            kind = SymbolKind.METHOD if kind is SymbolKind.FUNCTION else SymbolKind.FIELD
        yield Definition(scope.prefix + name, kind, node, name_node, language, parent)


def _defined(node: Node, scope: _Scope) -> Iterator[Definition]:
    """Yield what a node defines, in a language whose grammar has the usual fields."""
    language, parent = scope.language, scope.parent
    kind, value = language.definitions[node.type], _value(node)
    if value and value.type in (*_FUNCTION_VALUES, "class") and language.family == "javascript":
        kind = SymbolKind.CLASS if value.type == "class" else SymbolKind.FUNCTION
    elif _defines_nothing(node):
        return
    if (receiver := node.child_by_field_name("receiver")) and receiver.named_children:
        scope = scope.within(_type_name(receiver.named_children[0]))
    in_type = parent.kind in (SymbolKind.CLASS, SymbolKind.TYPE) if parent else bool(scope.prefix)
    for name_node in _names(node):
        own, name = kind, _spelt(name_node)
        if kind is SymbolKind.CONSTANT and _is_prototype(name_node):
            own = SymbolKind.FUNCTION
        if not name or (scope.is_local and language.definitions[node.type] is own is SymbolKind.CONSTANT):
            continue
        if scope.is_local and node.type == "declaration":
            continue  # In a C++ function, `Lock held(mutex);` reads like a prototype.
        if own is SymbolKind.FUNCTION and (in_type or "." in name):
            own = SymbolKind.METHOD
        elif own is SymbolKind.CONSTANT and in_type:
            own = SymbolKind.FIELD
        yield Definition(scope.prefix + name, own, node, name_node, language, parent)


def _defines_nothing(node: Node) -> bool:
    """Say whether a node, of a type that is a definition in some uses only, is none here."""
    if node.type == "assignment_expression":
        return not re.match(rb"(module\.)?exports\.", node.text or b"")
    if node.type.endswith("_specifier"):
        return not node.child_by_field_name("body")
    return node.type == "pair" or (node.type == "export_statement" and not _value(node))


def _value(node: Node) -> Node | None:
    return node.child_by_field_name("value") or node.child_by_field_name("right")


def _is_prototype(name: Node) -> bool:
    return name.type == "operator_cast" or bool(name.parent and name.parent.type == "function_declarator")


def _names(node: Node) -> Iterator[Node]:
    fields = map(node.children_by_field_name, ("name", "declarator", "left", "property", "key", "operator"))
    pending = next(filter(None, fields), None) or [
        each for each in node.children if each.type in _KEYWORD_NAMES
    ]
    while pending:
        name = pending.pop(0)
        if name.type in _LISTS:
            pending += name.named_children
        elif name.type.endswith("declarator") or name.type in _NAME_HOLDERS:
            inner = name.child_by_field_name("declarator") or name.child_by_field_name("value")
            pending += [inner] if inner else name.named_children[:1]
        elif name.type not in _NOT_NAMES and not name.is_extra:
            yield name


def _spelt(name: Node) -> str:
    """Spell a name as anchors do: `Store.get` for `Store<T>::get` or `Store.prototype.get`."""
    text = text_of(name)
    if text.isidentifier():
        return text
    if name.parent and name.parent.type == "operator_declaration":
        return f"operator{text}"
    owner, operator, symbol = "".join(text.strip("'\"").split()).partition("operator")
    owner = re.sub(r"(?<=\w)<.*>|^(module\.)?exports\.|^this\.|\.prototype\b", "", owner)
    return owner.replace("::", ".").lstrip(".") + operator + re.sub(r"(?<=.)\(\).*", "", symbol)


def _type_name(holder: Node) -> str:
    """Return the bare name of a node's type: `Store` for `*Store[T]` or `&'a mut crate::Store<T>`."""
    node = holder.child_by_field_name("type") or holder
    words = re.findall(r"\w+", re.split(r"(?<=\w)[<\[]", text_of(node))[0])
    return words[-1] if words else "_"


def _is_ruby_modifier(node: Node) -> bool:
    """Say whether a node is the call in `private def name`, or that call's arguments."""
    call = node.parent if node.type == "argument_list" else node
    if not call or call.type != "call" or not (arguments := call.child_by_field_name("arguments")):
        return False
    return [each.type for each in arguments.named_children] in (["method"], ["singleton_method"])
