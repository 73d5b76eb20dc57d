"""Code as tokens, without comments or layout, and with every operation in brackets of its own."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

from tree_sitter import Node

Part = Node | bytes
"""A token, or a node that is yet to be spelt."""

OPEN, CLOSE = b"\1", b"\2"
"""Around an operation or a block, whether or not the source has brackets there."""
NEXT = b"\3"
"""Before a statement, where a line end may be all that parts it from the last."""
COMMA = b"\4"
"""A trailing comma that means something."""

_OPERATIONS = re.compile(
    r"(binary|unary|prefix_unary|postfix_unary|update|ternary|conditional|await|co_await|yield|lambda|closure"
    r"|(augmented_)?assignment|named|cast|type_cast|as|satisfies|instanceof|is|is_pattern|pointer|reference"
    r"|range|comma|sequence|new|sizeof|function|return|break)_expression"
    r"|(binary|unary|boolean|comparison|not)_operator|await|lambda|arrow_function|compound_assignment_expr"
)
_ATOMS = re.compile(
    r"\w*(literal|string|comprehension)|identifier|integer|float|number|true|false|none|null|nil|undefined"
    r"|this|self|regex|ellipsis|constant|\w+_variable|list|dictionary|set|tuple|array|object|hash"
    r"|call|attribute|subscript|element_reference|(method|macro)_invocation|(field|array)_access|jsx_\w+"
    r"|(call|invocation|member|member_access|element_access|field|selector|subscript|index|slice|try|tuple"
    r"|array|struct|generator|non_null|object_creation|type_assertion|parenthesized)_expression"
    r"|scoped_identifier|parenthesized_(statements|type)"
)
_LITERALS = re.compile(
    r"\w*(string|char|character|rune)(_literal)?|regex|template_literal_type|delimited_symbol|bare_symbol"
    r"|subshell|interpolated_string_expression|interpolation_format_clause|format_specifier"
)
_NUMBERS = re.compile(r"(\w*(number|integer|int|float|floating_point|real|imaginary)_literal)")
_HOLES = ("interpolation", "template_substitution", "template_type", "format_expression")
_DEPTH = 1000
"""Finding a node's parent takes as long as the node is deep."""


def text(node: Node) -> bytes:
    return node.text or b""


def is_a(part: Part | None, *types: str) -> bool:
    return isinstance(part, Node) and part.type in types


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment") or node.type == "line_continuation"


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not is_comment(child)]


def bare(node: Node) -> Node:
    """Return what stands inside any parentheses."""
    inner = operands(node) if node.type.startswith("parenthesized_") else []
    return bare(inner[0]) if len(inner) == 1 else node


def quoted(value: bytes) -> bytes:
    """Return a string's value as a token that no other tokens can add up to."""
    return b'"%d:%b' % (len(value), value)


def unquoted(raw: bytes) -> bytes:
    """Return a string's content without the escapes that only the choice of quotes calls for."""
    return re.sub(
        rb"""(?s)\\(.)""", lambda found: found[1] if found[1] in b"'\"\\" else b"\0" + found[1], raw
    )


def dedented(lines: bytes) -> bytes:
    return textwrap.dedent(lines.decode(errors="replace")).encode()


def joined(items: Iterable[Part], separator: bytes) -> list[Part]:
    return [part for item in items for part in (separator, item)][1:]


def merged(parts: Iterable[Part]) -> list[Part]:
    """Return the values and holes of a string, with neighbouring values made one."""
    found: list[Part] = [b'"']
    values: list[bytes] = []
    for part in parts:
        if isinstance(part, bytes):
            values.append(part)
        else:
            found += [quoted(b"".join(values)), part]
            values = []
    return [*found, quoted(b"".join(values))]


class Speller:
    """Turns syntax nodes into tokens. A method `on_TYPE` spells one type of node its own way."""

    operations: ClassVar[Collection[str]] = ()
    """More types of node whose extent parentheses could change."""
    atoms: ClassVar[Collection[str]] = ()
    """More types of node that never need parentheses. Those around a type in neither list are kept."""
    sequences: ClassVar[Collection[str]] = ()
    """The types of node whose children may be parted by line ends alone."""
    optional: ClassVar[Collection[bytes]] = ()
    """Tokens that mean nothing, once statements are marked."""
    closers: ClassVar[Collection[bytes]] = (b")", b"]", b"}", b">")
    """A comma before one of these means nothing."""
    heads: ClassVar[Collection[str]] = ("if", "while", "switch", "synchronized", "with")
    """Keywords whose parentheses belong to the statement."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def spell(
        self, parts: Sequence[Part], instead: Mapping[Node, Sequence[Part]] = {}, *, plain: bool = False
    ) -> list[bytes]:
        """Return the tokens of some nodes, with the given parts `instead` of certain ones.

        `plain` is for a tree with errors, whose grouping cannot be trusted: tokens stay as written.
        """
        tokens, stack, rule = [b"", b""], [iter(parts)], type(self)._rule
        while stack:
            for part in stack[-1]:
                if isinstance(part, bytes):
                    if (
                        tokens[-1] == b","
                        and part in self.closers
                        and tokens[-2] not in (b",", b"[", b"<", b"(")
                    ):
                        tokens.pop()
                    tokens.append(part)
                elif instead and part in instead:
                    stack.append(iter(instead[part]))
                    break
                elif (kind := part.type) == "identifier":  # The commonest node, made quick.
                    tokens.append(self.data[part.start_byte : part.end_byte])
                else:
                    stack.append(iter(rule(kind, plain)(self, part)))
                    break
            else:
                stack.pop()
            if len(stack) > _DEPTH:
                raise RecursionError
        return tokens[2:]

    @classmethod
    @cache
    def _rule(cls, kind: str, plain: bool) -> Callable[[Any, Node], Sequence[Part]]:
        own: Callable[[Any, Node], Sequence[Part]] | None = getattr(cls, f"on_{kind}", None)
        if own and (not plain or kind.startswith("preproc")):
            return own
        if _LITERALS.fullmatch(kind) and not kind.startswith(("concatenated", "chained")):
            return cls.literal
        if _NUMBERS.fullmatch(kind):
            return lambda _, node: [text(node).lower()]
        if plain:
            return cls.parts
        if kind in cls.sequences:
            return cls.sequence
        return cls.operation if kind in cls.operations or _OPERATIONS.fullmatch(kind) else cls.parts

    def parts(self, node: Node) -> list[Part]:
        """Return a node's children, and any text between them that the grammar gives no node."""
        found: list[Part] = []
        data, done = self.data, node.start_byte
        for child in node.children:
            start, end = child.byte_range
            if start > done and not data[done:start].isspace():
                found += data[done:start].replace(b"\\\n", b" ").split()
            done = end
            if child.is_named or child.child_count:
                if not (child.is_extra and is_comment(child)):
                    found.append(child)
            elif (token := data[start:end]) not in self.optional:
                found += token.split()
        rest = data[done : node.end_byte]
        return found + rest.replace(b"\\\n", b" ").split() if rest else found

    def operation(self, node: Node) -> list[Part]:
        return [OPEN, *self.parts(node), CLOSE]

    def sequence(self, node: Node) -> list[Part]:
        found: list[Part] = []
        for part in self.parts(node):
            if not is_a(part, "empty_statement"):
                found += (
                    [NEXT, part] if isinstance(part, Node) and part.type not in self.sequences else [part]
                )
        return found

    def pieces(self, node: Node, skip: int = 0, trim: int = 0) -> list[Part]:
        """Return a literal's raw text, less its delimiters, and the code in its holes."""
        found: list[Part] = []
        done = node.start_byte + skip
        for hole in node.named_children:
            if hole.type in _HOLES:
                found += [self.data[done : hole.start_byte], hole]
                done = hole.end_byte
        return [*found, self.data[done : node.end_byte - trim]]

    def literal(self, node: Node) -> list[Part]:
        if block := re.fullmatch(rb'(?s)(\$*""")[ \t]*\n(.*)', text(node)):
            return [block[1], quoted(dedented(block[2]))]
        return merged(self.pieces(node))

    def needs_parentheses(self, node: Node, inner: Node) -> bool:
        """Say whether parentheses mean something in this language, although what they hold groups itself."""
        return False

    def on_parenthesized_expression(self, node: Node) -> Sequence[Part]:
        inner, before = operands(node), node.prev_sibling
        while before and is_comment(before):
            before = before.prev_sibling
        if len(inner) != 1 or is_a(before, *self.heads) or self.needs_parentheses(node, bare(node)):
            return self.parts(node)
        kind = inner[0].type
        groups = (
            kind in self.operations
            or kind in self.atoms
            or _OPERATIONS.fullmatch(kind)
            or _ATOMS.fullmatch(kind)
        )
        return inner if groups else self.parts(node)

    def on_lambda_expression(self, node: Node) -> list[Part]:
        """A lone parameter may go without parentheses."""
        parts, listed = self.operation(node), node.child_by_field_name("parameters")
        if listed and len(tokens := self.spell([listed]) if len(operands(listed)) == 1 else []) == 3:
            parts[parts.index(listed)] = tokens[1] if tokens[0] == b"(" else listed
        return parts
