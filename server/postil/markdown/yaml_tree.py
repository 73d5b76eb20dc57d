"""YAML as a tree of strings that remembers where each value stands in the text."""

import json
import re
from typing import Any

import yaml

from postil.model.limits import HEADER_DEPTH

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_JSON_LITERAL = re.compile(r"true|false|-?(?:0|[1-9]\d{0,400})(?:\.\d+)?(?:[eE][-+]?\d{1,3})?")
_ALIAS_GROWTH = 4
"""Aliases may make a header this many times its size, and no more."""


class Unreadable(Exception):
    """The text is not YAML."""


class Excessive(Unreadable):
    """The text is past a limit."""


class YamlNode:
    """A scalar, list or map. A map's `items` alternate keys and values."""

    __slots__ = ("end", "flow", "is_map", "items", "start", "style", "text", "weight")

    def __init__(self, start: int, end: int, text: str | None = None, style: str = "") -> None:
        self.start, self.end = start, end
        self.text, self.style = text, style
        self.items: list[YamlNode] = []
        self.is_map = self.flow = False
        self.weight = 1 + len(text) if text else 1

    @property
    def pairs(self) -> list[tuple["YamlNode", "YamlNode"]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))

    def value(self, *, typed: bool = False) -> Any:
        """Scalars stay the text that was typed. With `typed`, JSON's numbers and booleans convert."""
        if self.text is not None:
            if self.style:
                return self.text
            if self.text in _NULLS:
                return None
            return json.loads(self.text) if typed and _JSON_LITERAL.fullmatch(self.text) else self.text
        if self.is_map:
            return {key.text or str(key.value()): node.value(typed=typed) for key, node in self.pairs}
        return [node.value(typed=typed) for node in self.items]


def compose(text: str, offset: int = 0) -> YamlNode | None:
    """Parse one document; spans are shifted by `offset`. None if it holds only comments.

    Built from events, as the library's composer recurses without bound and expands any alias.
    """
    top = YamlNode(0, 0)
    open_nodes = [top]
    named: dict[str, YamlNode] = {}
    aliased = 0
    try:
        loader = _LOADER(text)
        while (event := loader.get_event()) is not None:
            kind = type(event)
            if kind is yaml.ScalarEvent:
                if event.tag:
                    raise Unreadable("a value starts with `!`")
                node = YamlNode(
                    event.start_mark.index + offset,
                    event.end_mark.index + offset,
                    event.value,
                    event.style or "",
                )
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(open_nodes) > HEADER_DEPTH:
                    raise Excessive(f"it is nested more than {HEADER_DEPTH} deep")
                node = YamlNode(event.start_mark.index + offset, event.end_mark.index + offset)
                node.is_map, node.flow = kind is yaml.MappingStartEvent, bool(event.flow_style)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node = open_nodes.pop()
                node.end = event.end_mark.index + offset if node.flow else node.items[-1].end
                node.weight += sum(item.weight for item in node.items)
                continue
            elif kind is yaml.AliasEvent:
                node = _alias(event, offset, named, open_nodes)
                aliased += node.weight
                if aliased > _ALIAS_GROWTH * len(text) + 1000:
                    raise Excessive("its aliases expand too far")
                open_nodes[-1].items.append(node)
                continue
            else:
                continue
            if event.anchor:
                named[event.anchor] = node
            open_nodes[-1].items.append(node)
            if node.text is None:
                open_nodes.append(node)
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(getattr(error, "problem", None) or "it holds a control character") from None
    if len(top.items) > 1:
        raise Unreadable("it holds more than one document")
    return top.items[0] if top.items else None


def _alias(event: Any, offset: int, named: dict[str, YamlNode], open_nodes: list[YamlNode]) -> YamlNode:
    if event.anchor not in named or named[event.anchor] in open_nodes:
        raise Unreadable(f"*{event.anchor} names nothing")
    original = named[event.anchor]
    if len(open_nodes) + _depth(original) > HEADER_DEPTH + 1:
        raise Excessive(f"it is nested more than {HEADER_DEPTH} deep")
    node = YamlNode(
        event.start_mark.index + offset, event.end_mark.index + offset, original.text, original.style
    )
    node.items, node.is_map, node.flow, node.weight = original.items, original.is_map, True, original.weight
    return node


def _depth(node: YamlNode) -> int:
    return 0 if node.text is not None else 1 + max(map(_depth, node.items), default=0)
