"""One file's text, parsed when someone asks."""

from __future__ import annotations

import importlib
import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from postil.anchors.languages import family_of, language_of
from postil.anchors.nodes import is_balanced
from postil.anchors.symbols import Definition, by_first_name, definitions, last_name
from postil.markdown.encoding import unix_lines
from postil.model.anchor import Anchor, Finding

if TYPE_CHECKING:
    import tree_sitter


@cache
def _grammar(name: str) -> tree_sitter.Language:
    import tree_sitter

    module, _, function = name.rpartition(".")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def _edited(tree: tree_sitter.Tree, old: bytes, new: bytes) -> tree_sitter.Tree:
    """Return a copy of the old tree that knows which bytes differ."""
    size = min(len(old), len(new))
    head = bisect(range(size), False, key=lambda index: old[: index + 1] != new[: index + 1])
    tail = bisect(range(size - head), False, key=lambda index: old[-index - 1 :] != new[-index - 1 :])
    ends = ((old, head), (old, len(old) - tail), (new, len(new) - tail))
    points = [(data.count(b"\n", 0, end), end - data.rfind(b"\n", 0, end) - 1) for data, end in ends]
    copy = tree.copy()
    copy.edit(head, ends[1][1], ends[2][1], *points)
    return copy


def _masked(data: bytes, pattern: bytes, filler: bytes, root: tree_sitter.Node) -> bytes:
    """Overwrite a pattern's group, outside strings. Pins read the real text, and so still cover it."""

    def filled(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span(1))
        is_text = node and re.search("string|text|regex|comment", node.type)
        return found[0] if is_text else found[0].removesuffix(found[1]) + filler * len(found[1])

    return re.sub(pattern, filled, data)


def _scripts_in(markup: bytes) -> bytes:
    """Blank out all but the code of a component's `<script>` elements, so that each byte keeps its place."""
    kept = bytearray(re.sub(rb"[^\n]+", lambda found: b" " * len(found[0]), markup))
    element = rb"""(?ms)<!--.*?(?:-->|\Z)|^<script\b(?:"[^"]*"|'[^']*'|[^'">])*+(?<!/)>(.*?)(?:</script|\Z)"""
    for found in re.finditer(element, markup):
        if found[1]:
            kept[found.start(1) : found.end(1)] = found[1]
    return bytes(kept)


class Source:
    """One version of a source file, with what is parsed from it. It never changes, so threads may share it."""

    def __init__(self, path: str, text: str, earlier: Source | None = None) -> None:
        """`earlier` is a former state of the file, whose tree spares most of the parsing."""
        self.path = path
        self.text = unix_lines(text).removeprefix("\ufeff")
        self.language, self.family = language_of(path), family_of(path)
        self.pins: dict[str, str] = {}
        self.statements: dict[str, object] = {}
        """Each symbol's statements, once someone has asked for them."""
        self.findings: dict[Anchor, Finding] = {}
        """Of unsaved text: the judgements that depend on this text alone."""
        self._by_last_name: dict[bool, dict[str, list[str]]] = {}
        self.spellings: dict[bytes, bytes] = (
            earlier.spellings if earlier and len(earlier.spellings) < 500 else {}
        )
        """Of functions, by their text. An edit elsewhere in the file leaves them as they are."""
        self._earlier: Source | None = earlier and (
            earlier if "tree" in vars(earlier) and earlier.parses else earlier._earlier
        )

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def data(self) -> bytes:
        data = self.text.encode(errors="replace") + b"\n"
        return _scripts_in(data) if self.language and self.language.in_markup else data

    @cached_property
    def tree(self) -> tree_sitter.Tree | None:
        if not self.language:
            return None
        import tree_sitter

        parser, earlier = tree_sitter.Parser(_grammar(self.language.grammar)), self._earlier
        tree = (
            parser.parse(self.data, _edited(earlier.tree, earlier.data, self.data))
            if earlier and earlier.tree
            else None
        )
        # Recovery from errors depends on the old tree, and a pin must not.
        if tree is None or tree.root_node.has_error:
            tree = parser.parse(self.data)
        if tree.root_node.has_error and self.language.unread:
            data = self.data
            for pattern, filler in self.language.unread:
                data = _masked(data, pattern, filler, tree.root_node)
            second = parser.parse(data)
            tree = tree if second.root_node.has_error else second
        self._earlier = earlier if tree.root_node.has_error else None
        return tree

    @property
    def parses(self) -> bool:
        return not (self.tree and self.tree.root_node.has_error)

    @cached_property
    def is_balanced(self) -> bool:
        return is_balanced([self.tree.root_node] if self.tree else [])

    @cached_property
    def top(self) -> list[Definition]:
        return list(definitions(self.tree.root_node, self.language)) if self.tree and self.language else []

    @cached_property
    def _top_by_name(self) -> dict[str, list[Definition]]:
        return by_first_name(self.top, "")

    def definitions(self, *, local: bool = True) -> Iterator[Definition]:
        """Return the file's definitions in order: all of them, or without those inside functions."""
        pending = self.top[::-1]
        while pending:
            yield (each := pending.pop())
            if local or each.body:
                pending += reversed(each.children)

    def names(self, *, local: bool = True) -> list[str]:
        """Return the qualified names of `definitions`, each once."""
        return list(dict.fromkeys(each.name for each in self.definitions(local=local)))

    def called(self, short: str, *, local: bool = True) -> list[str]:
        """Return those of `names` whose last part is `short`."""
        if local not in self._by_last_name:
            found: dict[str, list[str]] = {}
            for name in self.names(local=local):
                found.setdefault(last_name(name), []).append(name)
            self._by_last_name[local] = found
        return self._by_last_name[local].get(short, [])

    def named(self, name: str) -> list[Definition]:
        """Return the definitions of exactly this qualified name."""
        found, pending = [], [("", self._top_by_name)]
        while pending:
            prefix, by_name = pending.pop()
            for each in by_name.get(name[len(prefix) :].partition(".")[0], ()):
                if each.name == name:
                    found.append(each)
                elif name.startswith(f"{each.name}."):
                    pending.append((f"{each.name}.", each.children_by_name))
        return sorted(found, key=lambda each: each.node.start_byte)

    def meanings(self, typed: str) -> list[str]:
        """Return the qualified names that a name may stand for, as someone typed it."""
        if self.named(typed):
            return [typed]
        name = re.sub(r"::|(?<=\w)#", ".", re.sub(r"(?<!operator)\(\)$|^\(\*?(\w+)\)", r"\1", typed))
        names = self.called(last_name(name))
        while name not in names and "." in name and name.partition(".")[0] in self._namespaces:
            name = name.partition(".")[2]
        return [name] if name in names else [each for each in names if each.endswith(f".{name}")]

    @cached_property
    def _namespaces(self) -> set[str]:
        """Return the words of the file's packages and namespaces, which are not part of a qualified name."""
        spaces = re.findall(r"\b(?:namespace|package)\s+([\w.:]+)", self.text)
        return {part for space in spaces for part in re.split(r"[.:]+", space)}

    def node_at(self, line: int, start: int, end: int) -> tree_sitter.Node | None:
        """Return the smallest node that holds these code points of a line."""
        points = (
            (line - 1, len(self.lines[line - 1][:each].encode(errors="replace"))) for each in (start, end)
        )
        return self.tree.root_node.descendant_for_point_range(*points) if self.tree else None

    def enclosing(self, node: tree_sitter.Node) -> list[Definition]:
        """Return the definitions that hold a node, outermost first."""
        found: list[Definition] = []
        level, (start, end) = self.top, node.byte_range
        while inner := next(
            (each for each in level if each.node.start_byte <= start and end <= each.node.end_byte), None
        ):
            found.append(inner)
            level = inner.children
        return found

    def around(self, line: int) -> list[Definition]:
        """Return the definitions that hold a line, outermost first."""
        found: list[Definition] = []
        level = self.top
        while inner := next((each for each in level if _holds(each, line)), None):
            found.append(inner)
            level = inner.children
        return found


def _holds(definition: Definition, line: int) -> bool:
    if definition.node.end_point[0] + 1 < line and definition.language.family != "ruby":
        return False
    first, last = definition.symbol.lines
    return first <= line <= last
