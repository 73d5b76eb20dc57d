"""The parts of a symbol that can be pinned by themselves: statements, entries and elements.

Which parts there are depends on syntax alone and never on layout, so a formatter cannot hide one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from postil.anchors.nodes import heredocs_after
from postil.anchors.symbols import Definition

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCKS = frozenset(
    "block statement_block compound_statement statement_list statements body_statement block_body then else do "
    "constructor_body class_body declaration_list field_declaration_list switch_body switch_block match_block "
    "do_group colon_block lambda_literal".split()
)
_COLLECTIONS = frozenset(
    "list tuple set dictionary expression_list array object hash literal_value initializer_list array_initializer "
    "initializer_expression collection_expression array_expression tuple_expression field_initializer_list "
    "array_creation_expression table_constructor array_literal dictionary_literal block_mapping block_sequence "
    "flow_mapping flow_sequence inline_table table_array_element class_parameters".split()
)
_ARGUMENTS = frozenset(
    "argument_list arguments value_arguments jsx_opening_element jsx_self_closing_element".split()
)
_CLAUSES = frozenset(
    "elif_clause else_clause except_clause finally_clause catch_clause catch_block elsif when rescue ensure "
    "expression_case default_case type_case communication_case switch_expression_arm switch_entry when_entry "
    "case_item else_if_clause elseif_statement else_statement match_conditional_expression".split()
)
_CASES = frozenset(
    "switch_case switch_default case_statement default_statement switch_block_statement_group switch_section "
    "switch_rule labeled_statement else_clause preproc_if preproc_ifdef preproc_else preproc_elif".split()
)
"""Their statements follow the head with no block around them."""
_NAMESAKES = {
    *(("go", "expression_list"), ("lua", "expression_list"), ("bash", "list")),
    *(("swift", "else"), ("swift", "lambda_literal"), ("hcl", "block"), ("hcl", "literal_value")),
}
"""In these families, a type that is listed above means something else."""
_NO_CODE = (
    "empty_statement",
    "block_parameters",
    "lambda_parameters",
    "tuple_start",
    "tuple_end",
    "object_start",
    "object_end",
)
_SHELL_OPENERS = ("then", "else", ")")
_SHELL_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item")
_MARKUP = ("jsx_element", "jsx_self_closing_element", "jsx_expression")
_BODIES = ("consequence", "body", "alternative")


class Role(Enum):
    STATEMENT = "statement"
    ELEMENT = "element"
    ARGUMENT = "argument"


@dataclass(eq=False)
class Unit:
    """A statement, a clause such as `elif`, an entry or element of a literal, or an argument."""

    node: Node
    role: Role
    definition: Definition
    parent: Unit | None
    siblings: list[Unit] = field(repr=False)
    """The units of the same block or literal, itself among them."""
    index: int
    members: set[Node] = field(repr=False)
    """The nodes in its definition that are symbols, and so no units."""

    @cached_property
    def inner(self) -> list[Unit]:
        """Return the units right inside it."""
        return _right_below(self.node, self.definition, self, self.members)

    @cached_property
    def nodes(self) -> list[Node]:
        """Return its node, and in Ruby the heredocs that it opens."""
        is_ruby = self.definition.language.family == "ruby"
        opens_one = is_ruby and re.search(rb"<<[-~'\"A-Z]", self.node.text or b"")
        return [self.node, *(heredocs_after(self.node, climb=True) if opens_one else ())]

    @cached_property
    def body(self) -> Node | None:
        """Return the block that its head governs, or the first statement where there is no block."""
        if self.node.type == "jsx_element":
            return next((each.node for each in self.inner if each.role is Role.ELEMENT), None)
        statements = {each.node for each in self.inner if each.role is Role.STATEMENT}
        level = self.node.named_children
        while level:
            if found := next(
                (each for each in level if is_block(each, self.definition) or each in statements), None
            ):
                return found
            level = [child for each in level for child in each.named_children]
        return None

    @cached_property
    def contents(self) -> Node | None:
        """Return its first block or literal. What stands before that names it: a key, a variable, a condition."""
        pending = self.node.named_children[::-1]
        while pending:
            node = pending.pop()
            # A literal that starts the statement, as in `a, b = pair`, leaves nothing to name it by.
            if node == self.body or (
                node.start_byte > self.node.start_byte and _is_collection(node, self.definition)
            ):
                return node
            pending += reversed(node.named_children)
        return None


def is_block(node: Node, definition: Definition) -> bool:
    return node.type in _BLOCKS and (definition.language.family, node.type) not in _NAMESAKES


def _is_collection(node: Node, definition: Definition) -> bool:
    return node.type in _COLLECTIONS and (definition.language.family, node.type) not in _NAMESAKES


def outermost(definition: Definition) -> list[Unit]:
    """Return the units of a definition that no other holds. A class's members are symbols instead."""
    members = {node for each in definition.children for node in each.nodes} if definition.body else set()
    return _right_below(definition.node, definition, None, members)


def descend(units: list[Unit], enters: Callable[[Unit], bool] | None = None) -> Iterator[Unit]:
    """Yield units in order, each before those inside it. One that fails `enters` is left out with all it holds."""
    pending = units[::-1]
    while pending:
        unit = pending.pop()
        if not enters or enters(unit):
            yield unit
            pending += reversed(unit.inner)


def _right_below(top: Node, definition: Definition, holder: Unit | None, members: set[Node]) -> list[Unit]:
    found: list[Unit] = []
    pending: list[Node | Unit] = [top]
    while pending:
        if isinstance(node := pending.pop(), Unit):
            found.append(node)
            continue
        siblings: list[Unit] = []
        below: list[Node | Unit] = []
        for child, role in _children(node, definition):
            if child in members:
                continue
            if role:
                siblings.append(Unit(child, role, definition, holder, siblings, len(siblings), members))
                below.append(siblings[-1])
            elif child.named_child_count:
                below.append(child)
        pending += reversed(below)
    return found


def _children(node: Node, definition: Definition) -> Iterator[tuple[Node, Role | None]]:
    kind, family = node.type, definition.language.family
    children = [each for each in node.named_children if not each.is_extra and "comment" not in each.type]
    usual = None
    if is_block(node, definition):
        usual = Role.STATEMENT
        if family == "python" and children and _is_docstring(children[0]):
            del children[0]
    elif _is_collection(node, definition):
        usual = Role.ELEMENT
    elif kind in _ARGUMENTS:
        usual = Role.ARGUMENT
    opened = node.end_byte
    if family == "bash" and kind in _SHELL_BRANCHES:
        opened = next((each.end_byte for each in node.children if each.type in _SHELL_OPENERS), opened)
    for child in children:
        own = child.type
        if own == "identifier" and not usual:  # The commonest node, made quick.
            continue
        if is_block(child, definition) or own in _NO_CODE:
            yield child, None
        elif usual:
            yield child, usual
        elif (
            own in _CLAUSES
            or child.start_byte >= opened
            or (
                own.endswith(("_statement", "declaration"))
                and (kind in _CASES or child in map(node.child_by_field_name, _BODIES))
            )
        ):
            yield child, Role.STATEMENT
        else:
            yield child, Role.ELEMENT if kind == "jsx_element" and own in _MARKUP else None


def _is_docstring(node: Node) -> bool:
    holder = node.parent and node.parent.parent
    return (
        node.type == "expression_statement"
        and [each.type for each in node.named_children] in (["string"], ["concatenated_string"])
        and bool(holder and holder.type in ("function_definition", "class_definition"))
    )
