"""PHP, Lua and Bash."""

import re

from tree_sitter import Node

from postil.anchors.canon.speller import (
    CLOSE,
    OPEN,
    Part,
    Speller,
    dedented,
    joined,
    merged,
    operands,
    quoted,
    text,
    unquoted,
)


class PHP(Speller):
    operations = ("unary_op_expression", "arrow_function", "throw_expression", "clone_expression")
    atoms = ("variable_name", "name", "function_call_expression", "member_call_expression", "boolean")
    heads = ("if", "elseif", "while", "switch", "match")

    def on_string(self, node: Node) -> list[Part]:
        """The kind of quotes counts only where there is something to escape or to interpolate."""
        is_plain = re.fullmatch(rb"""'[^\\]*'|"[^\\$]*\"""", text(node))
        return merged([text(node)[1:-1]]) if is_plain else [text(node)[:1], quoted(text(node))]

    on_encapsed_string = on_string

    def on_heredoc(self, node: Node) -> list[Part]:
        opening, _, lines = text(node).partition(b"\n")
        return [opening.strip(), quoted(dedented(lines))]

    on_nowdoc = on_heredoc

    def on_array_creation_expression(self, node: Node) -> list[Part]:
        return [b"[", *joined(operands(node), b","), b"]"]


class Lua(Speller):
    sequences = ("block",)
    optional = (b";",)
    heads = ()

    def needs_parentheses(self, node: Node, inner: Node) -> bool:
        """They cut a call's results down to the first."""
        return inner.type in ("function_call", "vararg_expression")

    def on_string(self, node: Node) -> list[Part]:
        return self.literal(node) if text(node)[:1] == b"[" else merged([unquoted(text(node)[1:-1])])

    def on_arguments(self, node: Node) -> list[Part]:
        """A lone string or table may go without parentheses."""
        return [b"(", *joined(operands(node), b","), b")"]

    def on_table_constructor(self, node: Node) -> list[Part]:
        return [b"{", *joined(operands(node), b","), b"}"]


class Bash(Speller):
    """Blanks part words, and line ends commands, so each of those is bracketed."""

    operations = (
        *("command", "declaration_command", "unset_command", "concatenation", "variable_assignment"),
        *("pipeline", "list", "negated_command", "redirected_statement", "file_redirect"),
    )
    optional = (b";",)
    closers = ()

    def on_function_definition(self, node: Node) -> list[Part]:
        return [part for part in self.parts(node) if isinstance(part, Node)]

    def on_subshell(self, node: Node) -> list[Part]:
        return self.parts(node)

    def on_expansion(self, node: Node) -> list[Part]:
        return [quoted(text(node))]

    on_word = on_heredoc_body = on_regex = on_extglob_pattern = on_expansion

    def on_command_substitution(self, node: Node) -> list[Part]:
        return [b"$", OPEN, *operands(node), CLOSE]
