"""Python: indentation is structure, and tuples, strings and numbers each have many spellings."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from postil.anchors.canon.speller import (
    CLOSE,
    COMMA,
    NEXT,
    OPEN,
    Part,
    Speller,
    bare,
    is_a,
    joined,
    merged,
    operands,
    quoted,
    text,
)

_START = re.compile(rb"""(?s)([a-zA-Z]*)('''|\"""|.)""")
_ESCAPE = re.compile(r"(?s)\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|N\{[^}]*\}|.)")
_SIMPLE = dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}


def _tuple(items: Sequence[Part]) -> list[Part]:
    return [OPEN, *(part for item in items for part in (item, COMMA)), CLOSE]


def _unescaped(raw: bytes, is_bytes: bool) -> bytes:
    def value(found: re.Match[str]) -> str:
        escape = found[1]
        if escape[0] in "01234567":
            return chr(int(escape, 8))
        if len(escape) == 1 or (is_bytes and escape[0] != "x"):
            return _SIMPLE.get(escape, found[0])
        return f"\udfff{escape.upper()}" if escape[0] == "N" else chr(int(escape[1:], 16))

    return _ESCAPE.sub(value, raw.decode(errors="replace")).encode(errors="surrogatepass")


def _start(string: Node) -> tuple[bytes, int]:
    """Return a string literal's prefix, and the length of its quotes."""
    found = _START.match(text(string))
    return (found[1].lower(), len(found[2])) if found else (b"", 0)


def _strings(node: Node) -> list[Node]:
    return operands(node) if node.type == "concatenated_string" else [node] * (node.type == "string")


class Python(Speller):
    operations = ("yield", "as_pattern", "union_pattern")
    optional = (b";",)
    heads = ()

    def on_block(self, node: Node) -> list[Part]:
        statements = operands(node)
        if statements and is_a(node.parent, "function_definition", "class_definition"):
            first = self.parts(statements[0]) if statements[0].type == "expression_statement" else []
            strings = _strings(bare(first[0])) if len(first) == 1 and isinstance(first[0], Node) else []
            if strings and not any(_start(each)[0].strip(b"ru") for each in strings):
                del statements[0]
        return [OPEN, *joined(statements, NEXT), CLOSE]

    def on_string(self, node: Node) -> list[Part]:
        """Strings side by side are one string, and `f` without a hole is no format."""
        pieces: list[Part] = []
        prefix = b""
        for string in _strings(node):
            prefix, quotes = _start(string)
            for piece in self.pieces(string, len(prefix) + quotes, quotes):
                if isinstance(piece, bytes):
                    if prefix.strip(b"rub"):
                        piece = piece.replace(b"{{", b"{").replace(b"}}", b"}")
                    piece = (
                        piece if b"r" in prefix or b"\\" not in piece else _unescaped(piece, b"b" in prefix)
                    )
                pieces.append(piece)
        return [prefix.strip(b"ruf"), *merged(pieces)]

    on_concatenated_string = on_string

    def on_interpolation(self, node: Node) -> list[Part]:
        """`{x = }` prints its own text, and `{x:=9}` is a format that the grammar takes for an assignment."""
        parts = self.parts(node)
        return [quoted(text(node))] if b"=" in parts or is_a(parts[1], "named_expression") else parts

    on_format_expression = on_interpolation

    def on_integer(self, node: Node) -> list[Part]:
        number = text(node).lower().replace(b"_", b"")
        try:
            if number.endswith(b"j") or node.type == "float":
                return [repr(float(number.rstrip(b"j"))).encode() + b"j" * number.endswith(b"j")]
            return [b"%d" % int(number, 0) if len(number) < 99 else number]
        except ValueError:
            return [number]

    on_float = on_integer

    def on_tuple(self, node: Node) -> Sequence[Part]:
        items = operands(node)
        return items if len(items) == 1 and b"," not in self.parts(node) else _tuple(items)

    on_tuple_pattern = on_pattern_list = on_expression_list = on_expression_statement = on_tuple

    def _with_tuple(self, node: Node, opener: bytes, *closers: bytes) -> list[Part]:
        """Commas between these tokens make a tuple, as they would in parentheses."""
        parts = self.parts(node)
        start = parts.index(opener) + 1
        start += parts[start] == b"*"
        end = next(
            index
            for index in range(start, len(parts))
            if parts[index] in closers or is_a(parts[index], "if_clause")
        )
        inner = parts[start:end]
        if b"," in inner or (opener == b"[" and isinstance(inner[0], Node) and text(inner[0])[:1] == b"*"):
            parts[start:end] = _tuple([part for part in inner if part != b","])
        return parts

    def on_subscript(self, node: Node) -> list[Part]:
        return self._with_tuple(node, b"[", b"]")

    def on_type_parameter(self, node: Node) -> list[Part]:
        return self.on_subscript(node) if is_a(node.parent, "generic_type") else self.parts(node)

    def on_case_clause(self, node: Node) -> list[Part]:
        return self._with_tuple(node, b"case", b":")

    def on_match_statement(self, node: Node) -> list[Part]:
        return self._with_tuple(node, b"match", b":")

    def on_except_clause(self, node: Node) -> list[Part]:
        return self._with_tuple(node, b"except", b":") if b"," in self.parts(node) else self.parts(node)

    def on_delete_statement(self, node: Node) -> list[Part]:
        target = bare(operands(node)[0])
        return [
            b"del",
            *_tuple(operands(target) if target.type in ("tuple", "expression_list") else [target]),
        ]

    def on_with_clause(self, node: Node) -> list[Part]:
        items = [operands(item)[0] for item in operands(node)]
        is_lone_tuple = len(self.parts(node)) == 1 and items[0].type == "tuple"
        inner = operands(items[0]) if is_lone_tuple else []
        if inner and not any(is_a(each, "list_splat", "named_expression") for each in inner):
            items = inner
        return joined(items, b",")

    def on_import_from_statement(self, node: Node) -> list[Part]:
        parts = [part for part in self.parts(node) if part not in (b"(", b")")]
        return parts[:-1] if parts[-1] == b"," else parts

    on_lambda_parameters = on_import_from_statement

    def on_argument_list(self, node: Node) -> list[Part]:
        return [] if not operands(node) and is_a(node.parent, "class_definition") else self.parts(node)

    def on_call(self, node: Node) -> list[Part]:
        *callee, arguments = self.parts(node)
        return (
            [*callee, b"(", arguments, b")"]
            if is_a(arguments, "generator_expression")
            else [*callee, arguments]
        )

    # The grammar groups the next three unlike Python does.

    def on_await(self, node: Node) -> list[Part]:
        operand = operands(node)[0]
        if operand.type == "binary_operator":
            base, *power = self.parts(operand)
            return [OPEN, OPEN, b"await", base, CLOSE, *power, CLOSE]
        return self.operation(node)

    def on_conditional_expression(self, node: Node) -> list[Part]:
        first, *rest = self.parts(node)
        if isinstance(first, Node) and first.type == "named_expression":
            *target, value = self.parts(first)
            return [OPEN, *target, OPEN, value, *rest, CLOSE, CLOSE]
        if isinstance(rest[-1], Node) and rest[-1].type == "as_pattern":
            value, *target = self.parts(rest[-1])
            return [OPEN, OPEN, first, *rest[:-1], value, CLOSE, *target, CLOSE]
        return [OPEN, first, *rest, CLOSE]

    def on_union_type(self, node: Node) -> list[Part]:
        members: list[Node] = []
        pending = [node]
        while pending:
            each = pending.pop()
            if each.type in ("type", "union_type") or (
                each.type == "binary_operator" and b"|" in self.parts(each)
            ):
                pending += reversed(operands(each))
            else:
                members.append(each)
        later = (part for member in members[1:] for part in (b"|", member, CLOSE))
        return [*[OPEN] * (len(members) - 1), members[0], *later]
