"""The memories whose prose names a file, or a symbol in it."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from postil.library.library import Library
from postil.library.view import View
from postil.markdown.mentions import Mention, mentions, paragraph
from postil.model.memory import Kind, Memory, Scope
from postil.search.passage import snippet
from postil.search.schema import Facet, last_name
from postil.store.files import relative

if TYPE_CHECKING:
    from postil.anchors.source import Source
    from postil.library.cursor import WordAtCursor

WORDS_A_LINE = 40
_SYMBOL, _USED, _FILE = range(3)
"""How near a mention is: it names a symbol there, a symbol that the line uses, or the file."""


class Mentioning(NamedTuple):
    """A memory, with the paragraph in which it names the code."""

    memory: Memory
    paragraph: str


def files_meant(mention: Mention, origin: str | None, called: Callable[[str], Sequence[str]]) -> list[str]:
    """Return the files that a mention may mean. `called` gives the paths of the files of a name.

    A path starts beside the file `origin` that holds it, or at the root. Failing that, one in backticks may be
    the end of a longer path.
    """
    if not mention.path or not (namesakes := called(mention.file_name)):
        return []
    for path in readings(mention, origin):
        if path in namesakes:
            return [path]
    return [] if mention.is_link else [each for each in namesakes if each.endswith(f"/{mention.path}")]


def readings(mention: Mention, origin: str | None) -> list[str]:
    """Return the whole paths that a mention may spell, the likeliest first."""
    path = mention.path or ""
    folders = [""]
    if origin and not path.startswith("/"):
        # Rules in `web/.cursor/` and memories in `web/.postil/` speak from `web/`.
        folder = posixpath.dirname(origin)
        folders = [folder, f"/{folder}".partition("/.")[0].lstrip("/"), ""]
    return [*dict.fromkeys(posixpath.normpath(posixpath.join(each, path.lstrip("/"))) for each in folders)]


def may_name_symbol(name: str) -> bool:
    """Say whether a name in backticks is telling enough: `TokenStore` and `Store.close` are, `close` is not."""
    from postil.anchors.common_names import is_distinctive

    return "." in name.removeprefix("self.").removeprefix("this.") or is_distinctive(last_name(name))


def stands_for(name: str, path: str, symbol: str) -> bool:
    """Say whether a name in backticks fits a symbol. It may be qualified by the symbol's file or folder."""
    name = name.removeprefix("self.").removeprefix("this.")
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    owners = (f"{folder}/{stem}", folder)
    return any(f".{owner}.{symbol}".replace("/", ".").endswith(f".{name}") for owner in owners)


class Mentions:
    """Finds the memories that name some code without being anchored to it."""

    def __init__(self, library: Library) -> None:
        self._library, self._code = library, library.code

    def at(self, view: View, path: str, line: int | None = None) -> list[Mentioning]:
        """Return the memories that mention a file or its symbols, the nearest first.

        With a line, only the symbols that hold it or that it uses count.
        """
        path = relative(self._code.root, path) or ""
        if not path or not view.finder.starting_with("facet", f"{Facet.CODE_NAME}:", 1):
            return []
        source = self._code.source(path)
        if source and source.language and source.language.is_data:
            source = None  # The keys of a config file are everyone's words.
        defined = (source.around(line) if line else source.definitions(local=False)) if source else ()
        symbols = {each.name for each in defined}
        words = {word.text: word for word in self._words(source, line)} if source and line else {}
        file_name = posixpath.basename(path)
        naming = view.select(Facet.CODE_NAME, {file_name, *map(last_name, symbols), *words})
        if naming and not self._library.live:
            self._code.name_index.expire()

        @cache
        def is_symbol_here(name: str) -> bool:
            called = source.called(last_name(name), local=bool(line)) if source else ()
            here = [each for each in called if each in symbols and stands_for(name, path, each)]
            return bool(source and here and may_name_symbol(name) and self._is_unique(name, source))

        def nearness(mention: Mention, memory: Memory) -> int | None:
            if mention.name and is_symbol_here(mention.name):
                return _SYMBOL
            if (word := words.get(last_name(mention.name or ""))) and word.is_named_by(memory):
                return _USED
            if mention.file_name != file_name or (mention.is_link and memory.scope is not Scope.PROJECT):
                return None
            origin = memory.path if memory.scope is Scope.PROJECT else None
            return _FILE if files_meant(mention, origin, self._code.name_index.called) == [path] else None

        ranked = []
        for memory in naming:
            if memory.kind is Kind.CHECKPOINT or memory.path == path:
                continue
            text = f"{memory.body}\n\n{memory.summary or ''}\n\n{memory.title}"
            near = [(rank, each) for each in mentions(text) if (rank := nearness(each, memory)) is not None]
            if near:
                rank, mention = min(near, key=lambda each: each[0])
                said = snippet(paragraph(text, mention.start), [(0, mention.written.lower())])
                ranked.append(((rank, -memory.impact), Mentioning(memory, said)))
        return [each for _, each in sorted(ranked, key=lambda each: each[0])]

    def _words(self, source: "Source", line: int) -> "Iterable[WordAtCursor]":
        from postil.library.cursor import WordAtCursor

        row = source.lines[line - 1] if line <= len(source.lines) else ""
        starts = (word.start() for word in islice(re.finditer(r"[\w$]+", row), WORDS_A_LINE))
        return filter(None, (WordAtCursor.at(self._code, source, line, start) for start in starts))

    def _is_unique(self, name: str, source: "Source") -> bool:
        """Say whether only one symbol fits a name. A C header declares what one other file defines."""
        from postil.anchors.languages import is_header
        from postil.anchors.symbols import is_constructor

        found = {
            (path, symbol)
            for path, symbol in self._code.name_index.definers(last_name(name), source)
            if not path or (stands_for(name, path, symbol) and not is_constructor(symbol))
        }
        return len({symbol for _, symbol in found}) == 1 and len(found) == len(
            {is_header(path) for path, _ in found}
        )
