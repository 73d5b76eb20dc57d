"""Memories at the code that they are about: for hovers, lenses and `recall --at`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from postil.anchors import places
from postil.library.library import Library
from postil.library.mentions import WORDS_A_LINE
from postil.library.view import View
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.in_force import counted
from postil.model.memory import Kind, Memory
from postil.model.results import Hit, Hover, Mark
from postil.search.schema import Facet, Flag
from postil.store.cache import Memo
from postil.store.files import folders_of, relative

T = TypeVar("T")

_HOVER_HITS = 10
_USED = 10**9
"""Code that a line uses is further from it than any code that holds it."""
CODE, FILE, GLOB = 1, 2, 3
"""How near an anchor is to a line: it holds it, names its file, or matches its file."""


class Tie(NamedTuple):
    memory: Memory
    anchor: Anchor


class MemoriesAtCode:
    """Finds the memories about a file or a line.

    A `path` is from the workspace's root, or absolute. `text` is the file's unsaved text.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._code = library, library.code
        self._selections = Memo[Callable[[Facet, frozenset[str]], list[Memory]]]()
        self._ties = Memo[list[Tie]]()

    def at(self, view: View, path: str, line: int | None = None) -> list[Memory]:
        """Return the memories about some code, of any status: the innermost symbol or passage first, then the
        file, then globs.
        """
        path = relative(self._code.root, path) or ""
        ranked = [(self.distance(anchor, path, line), memory) for memory, anchor in self.ties(view, path)]
        if path and line is None and self._code.checkout.is_folder(path):
            prefix = f"{path}/".removeprefix("./")
            below = [each for each in view.finder.facet_values(Facet.FILE) if each.startswith(prefix)]
            ranked += [((CODE, 0), memory) for memory in view.select(Facet.FILE, below)]
        ranked += (
            [((CODE, _USED), memory) for memory in self._used(view, path, line)] if path and line else []
        )
        ranked = sorted((each for each in ranked if each[0]), key=lambda each: (each[0], -each[1].impact))
        return [*dict.fromkeys(memory for _, memory in ranked)]

    def _used(self, view: View, path: str, line: int) -> list[Memory]:
        """Return the memories anchored at the symbols that the line uses."""
        source = self._code.source(path)
        if not source or line > len(source.lines):
            return []
        if not self._library.live:
            self._code.name_index.expire()
        words = islice(re.finditer(r"[\w$]+", source.lines[line - 1]), WORDS_A_LINE)
        hovers = (self._hover(view, path, line, word.start(), None, named=False) for word in words)
        return [hit.memory for hover in hovers if hover for hit in hover.hits]

    def marks(self, path: str, text: str | None = None) -> list[Mark]:
        """Return the memories anchored in a file, in order of line.

        One whose code is gone stands where that last was.
        """
        return self._ask(path, lambda view, path: self._marks(view, path, text)) or []

    def hover(self, path: str, line: int, column: int, text: str | None = None) -> Hover | None:
        return self._ask(path, lambda view, path: self._hover(view, path, line, column, text))

    def ties(self, view: View, path: str) -> list[Tie]:
        """The anchors that lie in the file, have moved to it, or match it."""
        code = self._code
        moved = [each.anchor for each in code.moves() if code.covers(each.anchor, path)]

        def found() -> list[Tie]:
            spellings = (
                path,
                Anchor(path).path,
                *folders_of(path),
                *(each.path.rstrip("/") for each in moved),
            )
            memories = [
                *self._select(view, Facet.FILE, *spellings),
                *self._select(view, Facet.FLAG, Flag.GLOB),
            ]
            return [
                Tie(each, a) for each in dict.fromkeys(memories) for a in each.anchors if code.covers(a, path)
            ]

        return self._ties.get((view, path, moved), found)

    def distance(self, anchor: Anchor, path: str, line: int | None) -> tuple[int, int] | None:
        """How near and how wide an anchor is that covers the file. None if it is about other lines."""
        if not _is_within(anchor, path):
            return (FILE, 0) if path in (anchor.at, anchor.path) else (GLOB, -len(anchor.stem))
        if line is None:
            return (CODE, 0)
        found = self._code.judge(anchor)
        spans = [found.lines] if found.lines and found.path == path else []
        if spans and anchor.symbol and (source := self._code.source(path)):
            spans = [
                *spans * found.is_at_statement,
                *(each.lines for each in places.overloads(source, found)),
            ]
        return min(((CODE, last - first) for first, last in spans if first <= line <= last), default=None)

    def _marks(self, view: View, path: str, text: str | None) -> list[Mark]:
        marks = []
        for memory, anchor in self._shown(view, self.ties(view, path)):
            found = self._judge(anchor, path, text)
            kept = counted(memory, [found])
            if not kept or (_is_within(anchor, path) and found.path != path):
                continue
            line = self._line(found, path, text) if _is_within(anchor, path) else 1
            found = kept[0] if self._library.judges(view, memory) else found._replace(drift=Drift.NONE)
            marks.append(Mark(self._hit(view, memory, path, text), found, line))
        return sorted(marks, key=lambda mark: mark.line)

    def _line(self, found: Finding, path: str, text: str | None) -> int:
        if not (source := self._code.source(path, text)):
            return 1
        if found.lines and not found.is_at_statement and (symbols := places.overloads(source, found)):
            return next(each.name_line for each in symbols if each.lines[0] >= found.lines[0])
        known = self._code.known(found.anchor)
        lines = found.lines or (known and known.lines) or found.anchor.lines or (1, 1)
        return max(1, min(lines[0], len(source.lines)))

    def _hover(
        self, view: View, path: str, line: int, column: int, text: str | None, *, named: bool = True
    ) -> Hover | None:
        from postil.library.cursor import WordAtCursor, link_at
        from postil.library.linking import Linking
        from postil.markdown.links import wiki_link

        source = self._code.source(path, text)
        if not source or not 1 <= line <= len(source.lines):
            return None
        if (link := link_at(source, line, column)) and (
            linked := self._library.part(Linking).in_code(view, wiki_link(link.string, link), path)
        ):
            return Hover(tuple(self._library.hit(view, each) for each in linked), line, *link.span())
        is_data = bool(source.language and source.language.is_data)
        passages = [
            tie for tie in self.ties(view, path) if tie.anchor.lines or tie.anchor.is_statement or is_data
        ]
        spans = ((tie.memory, self._judge(tie.anchor, path, text)) for tie in self._shown(view, passages))
        groups = [
            [
                each
                for each, at in spans
                if at.path == path and at.lines and at.lines[0] <= line <= at.lines[1]
                if at.anchor.lines or at.is_at_statement or (is_data and line == at.lines[0])
            ]
        ]
        if word := WordAtCursor.at(self._code, source, line, column):
            anchored = self._current(view, self._select(view, Facet.SYMBOL, *word.symbol_names))
            naming = _weightiest(self._current(view, self._select(view, Facet.CODE_NAME, word.text)))
            groups.insert(0, [each for each in anchored if any(map(word.is_on, each.anchors))])
            groups.append([each for each in naming[: 5 * _HOVER_HITS] if named and word.is_named_by(each)])
        memories = [*dict.fromkeys(each for group in groups for each in _weightiest(group))][:_HOVER_HITS]
        hits = tuple(self._hit(view, each, path, text) for each in memories)
        return Hover(hits, line, *(word.span if word else (0, len(source.lines[line - 1])))) if hits else None

    def _hit(self, view: View, memory: Memory, path: str, text: str | None) -> Hit:
        """Return a memory with the drift that the unsaved text gives it."""
        drift = self._library.drift(view, memory, lambda anchor: self._judge(anchor, path, text))
        return replace(self._library.hit(view, memory), drift=drift)

    def _judge(self, anchor: Anchor, path: str, text: str | None) -> Finding:
        code = self._code
        if _is_within(anchor, path) and code.covers(anchor, path):
            return code.judge(anchor) if text is None else code.judge_in(anchor, path, text)
        return (code.known(anchor) if self._library.live else None) or code.judge(anchor)

    def _current(self, view: View, memories: Iterable[Memory]) -> list[Memory]:
        """Checkpoints are history, and do not show at the code."""
        return [
            each for each in view.current(memories, self._library.clock()) if each.kind is not Kind.CHECKPOINT
        ]

    def _shown(self, view: View, ties: list[Tie]) -> list[Tie]:
        shown = set(self._current(view, (tie.memory for tie in ties)))
        return [tie for tie in ties if tie.memory in shown]

    def _select(self, view: View, facet: Facet, *values: str) -> list[Memory]:
        """Call `view.select`, and keep the result while the view lasts."""
        return self._selections.get(view, lambda: lru_cache(1000)(view.select))(facet, frozenset(values))

    def _ask(self, path: str, question: Callable[[View, str], T]) -> T | None:
        if not (inside := relative(self._library.root, path)):
            return None
        if not self._library.live:
            self._code.name_index.expire()
        return self._library.ask(lambda view: question(view, inside))


def _is_within(anchor: Anchor, path: str) -> bool:
    """A symbol or passage, and not a file whose name reads like one."""
    return bool(anchor.symbol or anchor.lines) and anchor.at != path


def _weightiest(memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda each: -each.impact)
