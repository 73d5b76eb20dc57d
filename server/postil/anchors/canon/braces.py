"""The languages that need few rules of their own."""

import re
from collections.abc import Collection, Sequence
from typing import ClassVar

from tree_sitter import Node

from postil.anchors.canon.speller import COMMA, NEXT, Part, Speller, is_a, operands, text

_MACRO = re.compile(rb"[A-Z][A-Z\d_]+\b")
_PREPROCESSOR_TOKEN = re.compile(
    rb"""(?s)/\*.*?\*/|//[^\n]*|(\n|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+"""
    rb"""|\#\#|->|\+\+|--|&&|\|\||::|<<=?|>>=?|[-+*/%&|^<>=!]=|\S)"""
)


class Kotlin(Speller):
    sequences: ClassVar[Collection[str]] = ("block", "class_body", "lambda_literal")
    atoms = ("navigation_expression", "this_expression")
    heads = ()

    def sequence(self, node: Node) -> list[Part]:
        return [part for part in super().sequence(node) if part != b";"]


class Swift(Kotlin):
    sequences = ("statements", "class_body", "protocol_body")


class CSharp(Speller):
    optional = (b"#",)

    def on_preproc_region(self, node: Node) -> list[Part]:
        return []

    on_preproc_endregion = on_preproc_region

    def on_preproc_if(self, node: Node) -> list[Part]:
        return [b"#", *self.parts(node), NEXT]

    on_preproc_endif = on_preproc_if

    def on_preproc_else(self, node: Node) -> list[Part]:
        """The grammar parses only the first branch, and gives the others as text."""
        return [*filter(bytes.strip, _PREPROCESSOR_TOKEN.findall(text(node))), NEXT]

    on_preproc_elif = on_preproc_else


class C(Speller):
    """C and C++."""

    closers = (b"}",)  # `F(a,)` gives a macro a second, empty argument.

    def needs_parentheses(self, node: Node, inner: Node) -> bool:
        """Say whether parentheses count: they decide how a macro expands, which function a call finds, and what
        `decltype` gives.
        """
        parent = node.parent
        if not parent or parent.type in ("call_expression", "decltype"):
            return True
        if parent.type == "argument_list":
            return bool(parent.parent and _MACRO.match(text(parent.parent)))
        return (
            parent.type.endswith("expression")
            and bool(_MACRO.match(text(inner)))
            and inner.type in ("identifier", "call_expression")
        )

    def on_preproc_def(self, node: Node) -> list[Part]:
        """Read from the text, since the grammar takes a macro's body as one string that any comment ends."""
        name = node.child_by_field_name("name") or node
        end = max(node.end_byte - 1, name.end_byte)
        while (end := self.data.find(b"\n", end)) > 0 and self.data[end - 1 : end] == b"\\":
            end += 1
        body = self.data[name.end_byte : end if end > 0 else None].replace(b"\\\n", b"")
        tokens = [token for token in _PREPROCESSOR_TOKEN.findall(body) if token.strip()]
        escaped = [COMMA if token == b"," else token for token in tokens]
        return [b"#define", name, b"(" * body.startswith(b"("), *escaped, NEXT]

    on_preproc_function_def = on_preproc_def

    def on_preproc_arg(self, node: Node) -> list[Part]:
        return [*filter(None, _PREPROCESSOR_TOKEN.findall(text(node).replace(b"\\\n", b""))), NEXT]


class Go(Speller):
    sequences = (
        *("block", "statement_list", "field_declaration_list", "interface_type", "const_declaration"),
        *("var_declaration", "var_spec_list", "type_declaration", "expression_case", "default_case"),
        *("type_case", "communication_case"),
    )
    heads = ()

    def sequence(self, node: Node) -> list[Part]:
        return [part for part in super().sequence(node) if part != b";"]

    def on_parameter_list(self, node: Node) -> Sequence[Part]:
        """A lone result without a name may go without parentheses."""
        items = operands(node)
        is_result = node.parent and node == node.parent.child_by_field_name("result")
        return items if is_result and len(items) == 1 and len(operands(items[0])) == 1 else self.parts(node)


class Rust(Speller):
    heads = ()

    def needs_parentheses(self, node: Node, inner: Node) -> bool:
        """`(a.b)()` calls a field, and `a.b()` a method."""
        return inner.type == "field_expression" and is_a(node.parent, "call_expression")

    def on_tuple_expression(self, node: Node) -> list[Part]:
        """`(a,)` is a tuple. In a macro's own rules and in repetitions, every comma counts."""
        parts = self.parts(node)
        outer = node.parent
        while outer and outer.type.startswith("token_"):
            outer = outer.parent
        is_call = is_a(node.parent, "macro_invocation") or is_a(node.prev_sibling, "!", "identifier")
        is_lone = parts[0] == b"(" and parts.count(b",") == 1 and not (is_call and node.type == "token_tree")
        if (
            is_lone
            or is_a(outer, "macro_rule")
            or (node.type == "token_tree" and is_a(node.next_sibling, "*"))
        ):
            return [COMMA if part == b"," else part for part in parts]
        return parts

    on_tuple_type = on_tuple_pattern = on_token_tree = on_token_tree_pattern = on_tuple_expression
    on_token_repetition = on_token_repetition_pattern = on_tuple_expression

    def on_where_clause(self, node: Node) -> list[Part]:
        parts = self.parts(node)
        return parts[:-1] if parts[-1] == b"," else parts

    def on_match_arm(self, node: Node) -> list[Part]:
        *pattern, value = self.on_where_clause(node)
        return [*pattern, self._unbraced(value), NEXT]

    def on_closure_expression(self, node: Node) -> list[Part]:
        *head, body, close = self.operation(node)
        return [*head, body if b"->" in head else self._unbraced(body), close]

    def on_expression_statement(self, node: Node) -> list[Part]:
        """Nothing follows a jump, so its semicolon is free."""
        parts = self.parts(node)
        return (
            parts[:1]
            if is_a(parts[0], "return_expression", "break_expression", "continue_expression")
            else parts
        )

    def on_continue_expression(self, node: Node) -> list[Part]:
        return self.operation(node)

    def on_empty_statement(self, node: Node) -> list[Part]:
        """A lone semicolon counts only after a block whose value it throws away."""
        return [b";"] if is_a(node.prev_named_sibling, "expression_statement") else []

    def _unbraced(self, part: Part) -> Part:
        """A block of one expression is that expression."""
        while isinstance(part, Node) and part.type == "block" and len(inside := self.parts(part)) == 3:
            only = inside[1]
            if isinstance(only, Node) and only.type == "expression_statement":
                only, *semicolon = self.on_expression_statement(only)
                if semicolon:
                    break
            if not isinstance(only, Node) or only.type.endswith(("declaration", "item", "statement")):
                break
            part = only
        return part
