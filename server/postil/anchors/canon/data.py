"""YAML, JSON, TOML and Terraform: a value is the same however it is quoted or laid out."""

import contextlib
import json

from tree_sitter import Node

from postil.anchors.canon.speller import (
    CLOSE,
    NEXT,
    OPEN,
    Part,
    Speller,
    dedented,
    joined,
    operands,
    quoted,
    text,
)

_OLD_BOOLEANS = (b"y", b"n", b"yes", b"no", b"on", b"off")
"""Many readers of YAML take these for booleans unless they are quoted."""


def _string(value: object) -> list[Part]:
    return [quoted(str(value).encode(errors="surrogatepass"))]


class YAML(Speller):
    def on_block_mapping(self, node: Node) -> list[Part]:
        return [OPEN, *joined(operands(node), NEXT), CLOSE]

    on_flow_mapping = on_block_mapping

    def on_block_sequence(self, node: Node) -> list[Part]:
        return [b"[", *joined(operands(node), NEXT), b"]"]

    on_flow_sequence = on_block_sequence

    def on_block_sequence_item(self, node: Node) -> list[Part]:
        return [*operands(node)] or [b"null"]

    def on_plain_scalar(self, node: Node) -> list[Part]:
        if [each.type for each in node.children] != ["string_scalar"] or text(node).lower() in _OLD_BOOLEANS:
            return [text(node)]
        return self.on_block_scalar(node) if b"\n" in text(node) else [quoted(text(node))]

    def on_block_scalar(self, node: Node) -> list[Part]:
        import yaml

        with contextlib.suppress(yaml.YAMLError, TypeError):
            return _string(yaml.load(b"key: %b\n" % text(node), yaml.CBaseLoader)["key"])
        return [quoted(text(node))]

    on_single_quote_scalar = on_double_quote_scalar = on_block_scalar


class JSON(Speller):
    def on_string(self, node: Node) -> list[Part]:
        with contextlib.suppress(ValueError):
            return _string(json.loads(text(node)))
        return [quoted(text(node))]


class TOML(Speller):
    sequences = ("table", "table_array_element")

    def on_string(self, node: Node) -> list[Part]:
        import tomllib

        with contextlib.suppress(ValueError):
            return _string(tomllib.loads(f"key = {text(node).decode()}")["key"])
        return [quoted(text(node))]

    on_quoted_key = on_string

    def on_bare_key(self, node: Node) -> list[Part]:
        return [quoted(text(node))]


class HCL(Speller):
    sequences = ("body",)

    def on_object(self, node: Node) -> list[Part]:
        """Entries are parted by commas or by line ends."""
        return [OPEN, *joined((each for each in operands(node) if each.type == "object_elem"), NEXT), CLOSE]

    def on_string_lit(self, node: Node) -> list[Part]:
        return [quoted(text(node))]

    on_quoted_template = on_string_lit

    def on_heredoc_template(self, node: Node) -> list[Part]:
        opening, _, lines = text(node).partition(b"\n")
        return [opening.strip(), quoted(dedented(lines) if opening.startswith(b"<<-") else lines)]
