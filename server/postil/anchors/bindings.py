"""What the syntax around a name shows: what qualifies it, and where it gets its value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors.nodes import text_of
from postil.anchors.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_ACCESS = (".", "?.", "optional_chain", "->", "::", "&.", "?->")
_GENERIC = ("generic_name", "template_function", "template_method", "template_type")
_SCOPE = re.compile(
    r"(\w*function|method|constructor)(_(definition|declaration|item|expression))?|singleton_method|func_literal"
    r"|lambda(_expression)?|closure_expression|local_function_statement|do_block|\w+_comprehension"
)
_PATTERN = re.compile(
    r"\w*pattern(_list|_target)?|expression_list|left_assignment_list|(pointer|reference)_declarator"
)
_BINDER = re.compile(
    r"\w*(parameter|declarator|declaration|assignment|_spec|field_definition)|assignment_(expression|statement)|named_expression"
    r"|for\w*|\w+_for_statement|range_clause|catch_clause|let_condition|arrow_function|lambda_expression"
)
_BARE_BINDERS = ("parameters", "exception_variable", "case_clause", "variable_list")
_TARGETS = ("name", "left", "pattern", "declarator", "parameter", "parameters", "property")
_DEPTH = 200
_WRAPPERS = r"\b(?:Optional|Final|Annotated|Box|Arc|Rc|Readonly|(?:std::)?(?:shared|unique)_ptr)[\[<]"
_NOISE = r"(?<![\w.:])(?:new|await|const|mut|dyn|impl|struct|final|None|null|undefined)\b(?=\s|$)|'\w+ |[\s&*?!|\"'^]|^:"


class Binding(NamedTuple):
    """The text of a variable's declared type and of its value, where it has them."""

    type: str | None = None
    value: str | None = None


def qualifier(name: Node) -> Node | None:
    """Return what qualifies a name: `a.b()` for the `c` in `a.b().c`."""
    if name.parent and name.parent.type in _GENERIC and name.parent.start_byte == name.start_byte:
        name = name.parent
    access = name.prev_sibling
    is_lua_method = name.parent and name.parent.type == "method_index_expression"
    if not access or (access.type not in _ACCESS and not is_lua_method):
        return None
    before, outer = access.prev_named_sibling, name.parent
    while (
        not before
        and outer
        and outer.parent
        and name.parent
        and name.parent.type in ("member_binding_expression", "navigation_suffix")
    ):
        before, outer = outer.prev_named_sibling, outer.parent
    while before and before.is_extra:
        before = before.prev_named_sibling
    if before and before.parent and before.parent.type == "dotted_name":
        return access
    return before or access


def chain(expression: str) -> list[str]:
    """Split `a.b(1).c` into `a`, `b()` and `c`. The list is empty if it is more than names and calls."""
    code = expression[:2000].strip()
    if re.match(r"""[\[{"'`\d]""", code):
        return ["str"]
    code = re.sub(r"^\((.*)\)$", r"\1", code) if code.count("(") < 3 else code
    for _ in range(8):
        code = re.sub(r"\([^(){}]*\)|\{[^(){}]*\}", "\0", re.sub(r"(::)?<[\w\s,.:*&]*>", "", code))
    parts = re.split(r"\.|::|->", re.sub(_NOISE, "", re.sub(r"\bnew\s+([\w.:]+)\0?", "\\1\0", code)))
    is_plain = all(re.fullmatch(r"[@#]?[\w$]+\0?", part) for part in parts)
    return [part.replace("\0", "()") for part in parts] if is_plain else []


def type_chain(annotation: str) -> list[str]:
    """Return the names of the one type that an annotation allows, besides null."""
    allowed = [each for each in annotation.strip("\"'").split("|") if re.sub(_NOISE, "", each)]
    code = re.sub(_NOISE, "", re.sub(_WRAPPERS, "", allowed[0])) if len(allowed) == 1 else ""
    found = re.match(r"\(?([\w.:$]*)(?!\w|\[\])", code)
    return re.split(r"\.|::", found[1]) if found and found[1] else []


def ancestors(source: Source, node: Node) -> list[Node]:
    """Return the nodes around a node, innermost first. Each step up would start from the top anyway."""
    found, outer = [], source.tree and source.tree.root_node
    while outer and outer != node:
        found.append(outer)
        outer = outer.child_with_descendant(node)
    return found[::-1]


def _scopes(source: Source, node: Node) -> list[Node]:
    """Return the functions and Ruby blocks around a node, innermost first."""
    return [
        each
        for each in ancestors(source, node)[:_DEPTH]
        if _SCOPE.fullmatch(each.type) or (each.type == "block" and each.child_by_field_name("parameters"))
    ]


def occurrences(source: Source, word: str, within: Node) -> Iterator[Node]:
    pattern = re.compile(re.escape(word.encode()) + rb"(?!\w)")
    for _, found in zip(range(200), pattern.finditer(source.data, *within.byte_range), strict=False):
        node = within.descendant_for_byte_range(*found.span())
        if node and node.byte_range == found.span():
            yield node


def local(source: Source, word: str, at: Node) -> list[Binding]:
    """Return how the nearest function that has a variable of this name binds it."""
    for scope in _scopes(source, at):
        names = (each for each in occurrences(source, word, scope) if not qualifier(each))
        found = [bound for each in names if (bound := binding(each)) and _scopes(source, each)[:1] == [scope]]
        if found:
            return found
    return []


def binding(name: Node) -> Binding | None:
    """Return what a name is bound to, if this node is where it is bound."""
    target, is_whole = name, True
    while (binder := target.parent) and _PATTERN.fullmatch(binder.type):
        first = binder.named_children[0]
        if binder.type == "as_pattern":
            return None if target == first else Binding(value=text_of(first))
        # Go's `store, err := open()` gives its first name the call's first result.
        is_whole &= target == first and (binder.named_child_count == 1 or binder.type == "expression_list")
        target = binder
    if not binder:
        return None
    if binder.type.endswith(_BARE_BINDERS) or target.type == "match_pattern":
        return Binding()
    # Kotlin's grammar gives the parts of these no names.
    is_unlabelled = binder.type in ("parameter", "variable_declaration") and not any(
        map(binder.field_name_for_child, range(binder.child_count))
    )
    if is_unlabelled and target == binder.children[0]:
        return Binding(text_of(binder.children[-1]) if binder.child_count > 1 else None)
    if not _binds(binder, target):
        return None
    return Binding(_declared_type(binder), _given_value(binder)) if is_whole else Binding()


def _binds(binder: Node, target: Node) -> bool:
    if binder.type == "typed_parameter":
        return target == binder.children[0]
    if _SCOPE.fullmatch(binder.type) and target == binder.child_by_field_name("name"):
        return False
    is_target = any(target in binder.children_by_field_name(field) for field in _TARGETS)
    return is_target and binder.type != "function_declarator" and bool(_BINDER.fullmatch(binder.type))


def _declared_type(binder: Node) -> str | None:
    declared = binder.child_by_field_name("type")
    if not declared and binder.type.endswith("declarator") and binder.parent:
        declared = binder.parent.child_by_field_name("type")
    return text_of(declared) if declared and text_of(declared) not in ("var", "auto") else None


def _given_value(binder: Node) -> str | None:
    """Return the value that a name is given. What a loop runs over is none, nor is a parameter's default."""
    if re.match(r"for|\w+_for_|range|\w*parameter", binder.type):
        return None
    last = binder.children[-1] if binder.child_count > 2 and binder.children[-2].type == "=" else None
    value = binder.child_by_field_name("value") or binder.child_by_field_name("right") or last
    return value and text_of(value)
