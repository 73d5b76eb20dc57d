"""Changing one YAML value in place, so that the comments, unknown keys and faulty items inside it stay."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from postil.markdown import render
from postil.markdown.parse import item_values
from postil.markdown.yaml_tree import YamlNode
from postil.model.anchor import Anchor
from postil.model.fields import FIELDS
from postil.model.memory import GitState, Param

Splice = tuple[int, int, str]
"""A span of the text, and what takes its place."""

_OWN_KEYS: dict[str, tuple[str, ...]] = {
    "anchors": Anchor._fields,
    "params": Param._fields,
    "git": GitState._fields,
}
"""The keys that Postil writes in these fields' maps, the one that names an item first. Any other is a person's."""
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_TO_COMMA = re.compile(r"(?:\s|#[^\r\n]*+)*+(,(?:[ \t]*+(?!#))?)")


def spliced(text: str, splices: Iterable[Splice], offset: int = 0) -> str:
    """Apply splices to a text that starts at `offset`. Insertions at one place keep their order."""
    parts, position = list[str](), 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += text[position : start - offset], new
        position = max(position, end - offset)
    return "".join([*parts, text[position:]])


def end_of(text: str, node: YamlNode) -> int:
    """Return where a value ends. A block scalar's own span takes in the line ends after it."""
    return node.start + len(text[node.start : node.end].rstrip())


def column(text: str, offset: int) -> int:
    return offset - 1 - max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset))


def rows(text: str, start: int, end: int, *, keep_end: bool = False) -> tuple[int, int]:
    """Return the whole lines that hold a span."""
    rest = re.compile(r"[^\r\n]*" if keep_end else r"[^\r\n]*(?:\r\n|\n|\r)?").match(text, end)
    return start - column(text, start), rest.end() if rest else end


class Patch:
    """The change of one field, whose key starts at `start`. Values are as `render.simplify` gives them."""

    def __init__(self, text: str, name: str, start: int, node: YamlNode) -> None:
        self._text, self._name, self._start, self._node = text, name, start, node
        self._own = _OWN_KEYS.get(name, ())
        self._dropped: list[tuple[int, int]] = []
        """The spans of the parts that the new value leaves out."""

    def splices(self, value: Any) -> list[Splice]:
        """Return the splices that give the field this value; none if it must be written anew."""
        node = self._node
        if node.text and self._name == "tags" and "," in node.text:
            return [self._replaced(node, render.scalar(", ".join(value), style=node.style[:1].strip("|>")))]
        if self._name in FIELDS and isinstance(value, list) and self._is_list(node):
            return list(self._list(node, value, known=True))
        if self._name in FIELDS and isinstance(value, list) and node.is_map:
            return list(self._item(node, value, in_flow=False))
        if not node.flow and self._shape(node) is not (
            type(value) if isinstance(value, dict | list) else str
        ):
            return []
        if not node.flow and value in ([], {}):
            return []
        return list(self._value(node, value, in_flow=False, own=self._own))

    def remarks(self) -> list[str]:
        """Return what a person wrote in the field beside its value, less that in the parts that were left out."""
        spans = [*self._comments(), *self._unread()]
        kept = (span for span in spans if not any(start <= span[0] < end for start, end in self._dropped))
        return [self._text[start:end].strip() for start, end in kept]

    def _comments(self) -> Iterator[tuple[int, int]]:
        start = self._start
        for leaf in self._leaves(self._node):
            yield from (found.span() for found in _COMMENT.finditer(self._text, start, leaf.start))
            yield from (found.span() for found in self._on_first_row(leaf))
            start = leaf.end
        yield from (found.span() for found in _COMMENT.finditer(self._text, start, self._node.end))

    def _on_first_row(self, node: YamlNode) -> Iterator[re.Match[str]]:
        """Yield the comment beside a block scalar's `|` or `>`, which lies within its span."""
        if node.style in ("|", ">"):
            end = rows(self._text, node.start, node.start, keep_end=True)[1]
            yield from re.compile("#.*").finditer(self._text, node.start, end)

    def _leaves(self, node: YamlNode) -> Iterator[YamlNode]:
        if node.text is not None or self._is_alias(node):
            yield node
        else:
            yield from (leaf for each in node.items for leaf in self._leaves(each))

    def _unread(self) -> Iterator[tuple[int, int]]:
        """Yield the spans of the items that cannot be read, and of the keys that Postil does not know."""
        listed = self._name in FIELDS and FIELDS[self._name].is_list and self._is_list(self._node)
        for item in self._node.items if listed else [self._node]:
            if listed and item_values(self._text, self._name, item) is None:
                yield item.start, end_of(self._text, item)
            elif self._own and self._shape(item) is dict and not self._by_name(item):
                yield from (
                    (key.start, max(key.end, end_of(self._text, part)))
                    for key, part in item.pairs
                    if key.text not in self._own
                )

    def _is_alias(self, node: YamlNode) -> bool:
        return node.end > node.start and self._text[node.start] == "*" and (node.flow or not node.items)

    def _shape(self, node: YamlNode) -> type | None:
        if self._is_alias(node):
            return None
        return str if node.text is not None else dict if node.is_map else list

    def _is_list(self, node: YamlNode) -> bool:
        return self._shape(node) is list

    def _by_name(self, node: YamlNode) -> bool:
        """Say whether a map of params has their names as its keys."""
        found = item_values(self._text, self._name, node) if self._name == "params" and node.is_map else None
        return bool(found) and [each.name for each in found or ()] == [key.text for key, _ in node.pairs]

    def _replaced(self, node: YamlNode, new: str) -> Splice:
        end = end_of(self._text, node)
        self._dropped.append((node.start, end))
        new += "".join(f" {each[0]}" for each in self._on_first_row(node))
        return node.start, end, " " * (node.start == end) + new

    def _value(self, node: YamlNode, value: Any, in_flow: bool, own: Sequence[str] = ()) -> Iterator[Splice]:
        if repr(node.value(typed=True)) == repr(value):  # Python takes 1, 1.0 and True for equal.
            return
        shape = self._shape(node)
        if shape is dict and isinstance(value, dict) and (value or node.flow):
            yield from self._map(node, value, own)
        elif shape is list and isinstance(value, list) and (value or node.flow):
            yield from self._list(node, value, known=False)
        elif isinstance(value, dict | list):
            yield self._replaced(node, self._deeper(node) + render.flow(value))
        else:
            style = node.style if node.style in ("'", '"') else ""
            yield self._replaced(
                node, self._deeper(node) + render.scalar(value, style=style, in_flow=in_flow)
            )

    def _deeper(self, node: YamlNode) -> str:
        """A block list may stand as far left as its key, which nothing else may."""
        return "  " if self._is_list(node) and not node.flow else ""

    def _item(self, node: YamlNode, values: list[Any], in_flow: bool) -> Iterator[Splice]:
        """Give a known list's item a new value; only a map of params by name can hold several."""
        text, own, value = self._text, self._own, values[0]
        if not own:
            yield from self._value(node, value, in_flow)
            return
        records = [each if isinstance(each, dict) else {own[0]: each} for each in values]
        if self._by_name(node):
            about = {each[own[0]]: {k: v for k, v in each.items() if k != own[0]} for each in records}
            old = {key.text: part for key, part in node.pairs}
            for name, pairs in about.items():
                if pairs.keys() <= {"description"} and not (name in old and old[name].is_map):
                    about[name] = pairs.get("description")  # type: ignore[assignment]
            yield from self._map(node, about, (), inner=own)
        elif self._shape(node) is dict:
            yield from self._map(node, records[0], own)
        elif isinstance(value, dict) and not in_flow and self._shape(node) is str:
            indent, after = " " * column(text, node.start), rows(text, node.start, end_of(text, node))[1]
            yield node.start, node.start, f"{own[0]}: "
            yield from self._value(node, value[own[0]], in_flow)
            more = render.block({key: part for key, part in value.items() if key != own[0]})
            yield after, after, "".join(f"{indent}{line}\n" for line in more)
        else:
            yield from self._value(node, value, in_flow)

    def _map(
        self, node: YamlNode, value: dict[str, Any], own: Sequence[str], inner: Sequence[str] = ()
    ) -> Iterator[Splice]:
        """With `own`, keys that are not among them stay."""
        text = self._text
        spans = [(key.start, max(key.end, end_of(text, old))) for key, old in node.pairs]
        if not node.flow:
            spans = [(start, rows(text, start, end)[1]) for start, end in spans]
        slots: list[list[str]] = []
        for (key, old), (start, end) in zip(node.pairs, spans, strict=True):
            if key.text in value:
                changes = self._value(old, value[key.text], node.flow, inner)
                slots.append([spliced(text[start:end], changes, start)])
            else:
                slots.append([text[start:end]] if own and key.text not in own else [])
        had = {key.text for key, _ in node.pairs}
        added = {name: part for name, part in value.items() if name not in had}
        if node.flow:
            yield from self._flow(node, spans, slots, [render.flow({k: v})[1:-1] for k, v in added.items()])
            return
        indent = " " * column(text, spans[0][0])
        for (_, old), (start, end), slot in zip(node.pairs, spans, slots, strict=True):
            if slot:
                yield start, end, slot[0]
            elif own and (comment := _COMMENT.search(text, end_of(text, old), end)):
                self._dropped.append((start, comment.start()))
                yield start, comment.start(), ""
            else:
                self._dropped.append((start, end))
                first = start - column(text, start)  # A list's dash may stand on the same line.
                yield (start, end, "\n") if text[first:start].strip() else (first, end, "")
        if added:
            yield spans[-1][1], spans[-1][1], "".join(f"{indent}{line}\n" for line in render.block(added))

    def _list(self, node: YamlNode, value: list[Any], *, known: bool) -> Iterator[Splice]:
        """Items that stay keep their text, also in a new order. In a `known` field, so do those that mean nothing."""
        text, items = self._text, node.items
        spans = [(each.start, end_of(text, each)) for each in items]
        if not node.flow:
            spans = [rows(text, self._dash(each), end) for each, (_, end) in zip(items, spans, strict=True)]
        if known:
            meant = [render.simplify(item_values(text, self._name, each) or ()) for each in items]
        else:
            meant = [[each.value(typed=True)] for each in items]
        origins = _paired({at: each[0] for at, each in enumerate(meant) if each}, value, self._own)
        slots = [[] if each else [text[slice(*span)]] for each, span in zip(meant, spans, strict=True)]
        places, before = iter(sorted(origins.values())), list[str]()
        current = before
        for at, part in enumerate(value):
            if (old := origins.get(at)) is None:
                current.append(render.flow(part) if node.flow else self._block_item(items[0], part))
                continue
            changes: Iterable[Splice] = ()
            if repr(meant[old]) != repr([part]):
                patch = self._item(items[old], [part], node.flow) if known else None
                changes = patch or self._value(items[old], part, node.flow)
            current = slots[next(places)]
            current.append(spliced(text[slice(*spans[old])], changes, spans[old][0]))
        self._dropped += (spans[at] for at, each in enumerate(meant) if each and at not in origins.values())
        if slots:
            slots[min(origins.values(), default=len(slots) - 1)][:0] = before
        if node.flow:
            yield from self._flow(node, spans, slots, [] if slots else before)
        else:
            yield from ((*span, "".join(slot)) for span, slot in zip(spans, slots, strict=True))

    def _dash(self, item: YamlNode) -> int:
        """Return where the line with an item's dash starts. The item itself may begin on a later one."""
        start = item.start - column(self._text, item.start)
        end = item.start
        while start > self._start and not self._text[start:end].lstrip().startswith("-"):
            start, end = start - 1 - column(self._text, start - 1), start
        return start

    def _block_item(self, sibling: YamlNode, value: Any) -> str:
        row = self._text[self._dash(sibling) : sibling.start]
        indent = " " * (len(row) - len(row.lstrip(" ")))
        return "".join(f"{indent}{line}\n" for line in render.block([value]))

    def _flow(
        self, node: YamlNode, spans: list[tuple[int, int]], slots: list[list[str]], added: list[str]
    ) -> Iterator[Splice]:
        """Put each slot's parts in its span, between brackets, with the commas that they need."""
        text = self._text
        if not slots:
            yield node.end - 1, node.end - 1, ", ".join(added)
            return
        slots[-1] += added
        commas = [_TO_COMMA.match(text, end, node.end) for _, end in spans]
        last = max((at for at, slot in enumerate(slots) if slot), default=-1)
        for at, ((start, end), slot, comma) in enumerate(zip(spans, slots, commas, strict=True)):
            if not slot and node.is_map:
                self._dropped.append((start, end))
            first, after = rows(text, start, end)
            alone = (text[first:start] + text[end:after]).strip() == ("," if comma else "")
            if alone and not slot:
                yield first, after, ""
                continue
            yield start, end, ", ".join(slot)
            if comma and (not slot or (at == last and not commas[-1])):
                yield *comma.span(1), ""


def _paired(old: dict[int, Any], new: list[Any], own: Sequence[str]) -> dict[int, int]:
    """For each new item, find the old one that it stands for: an equal one, else the most alike."""

    def parts(*keys: str) -> Callable[[Any], str | None]:
        def of(item: Any) -> str | None:
            record = item if isinstance(item, dict) else {own[0]: item}
            return repr([record.get(key) for key in keys]) if record.get(keys[0]) else None

        return of

    likenesses: list[Callable[[Any], str | None]] = [repr]
    likenesses += [parts(own[0], "quote"), parts("pin"), parts(own[0])] if own else []
    origins: dict[int, int] = {}
    free = dict(old)
    for likeness in likenesses:
        waiting: dict[str | None, list[int]] = {}
        for at, item in free.items():
            waiting.setdefault(likeness(item), []).append(at)
        for at, item in enumerate(new):
            if at not in origins and (key := likeness(item)) and waiting.get(key):
                origins[at] = waiting[key].pop(0)
                del free[origins[at]]
    rest = [at for at in range(len(new)) if at not in origins]
    return origins | (dict(zip(rest, free, strict=True)) if len(rest) == len(free) else {})
