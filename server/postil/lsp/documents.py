"""The editor's open files, and the protocol's ways to name a place in one."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from lsprotocol import types

from postil.markdown.encoding import unix_lines
from postil.model.uris import path_of
from postil.workspace import saved_text

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def _common_start(one: str, other: str) -> int:
    """Return how many characters two texts share at their start."""
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


@dataclass(frozen=True)
class Document:
    """One version of a text, with `\\n` for every line end. Offsets and columns count code points."""

    uri: str
    file: str
    text: str
    encoding: str
    version: int | None = None
    line_end: str = "\n"

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(each.end() for each in re.finditer("\n", self.text))]

    def line(self, number: int) -> str:
        """Counting from 0, without its end."""
        starts = self._starts
        if not 0 <= number < len(starts):
            return ""
        return self.text[starts[number] : starts[number + 1] - 1 if number + 1 < len(starts) else None]

    def column(self, position: types.Position) -> int:
        line = self.line(position.line)
        if line.isascii():
            return min(position.character, len(line))
        codec, width = _CODECS[self.encoding]
        return len(line.encode(codec, "replace")[: position.character * width].decode(codec, "ignore"))

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        return self._starts[position.line] + self.column(position)

    def position(self, line: int, column: int) -> types.Position:
        codec, width = _CODECS[self.encoding]
        return types.Position(line, len(self.line(line)[:column].encode(codec, "replace")) // width)

    def range(self, start: int, end: int) -> types.Range:
        """Between two offsets."""
        first, last = (bisect_right(self._starts, each) - 1 for each in (start, end))
        return types.Range(
            self.position(first, start - self._starts[first]), self.position(last, end - self._starts[last])
        )

    def span(self, line: int, start: int | None = None, end: int | None = None) -> types.Range:
        """Columns of one line. By default, all of it but its indentation."""
        text = self.line(line)
        start = len(text) - len(text.lstrip()) if start is None else start
        return types.Range(self.position(line, start), self.position(line, len(text) if end is None else end))

    def edit(self, start: int, end: int, text: str) -> types.TextEdit:
        return types.TextEdit(self.range(start, end), text.replace("\n", self.line_end))

    def edit_to(self, text: str) -> types.TextEdit:
        """One edit that leaves the unchanged start and end alone, and so the cursor too."""
        start = _common_start(self.text, text)
        kept = _common_start(self.text[start:][::-1], text[start:][::-1])
        return self.edit(start, len(self.text) - kept, text[start : len(text) - kept])

    def changed(self, change: types.TextDocumentContentChangeEvent, version: int) -> "Document":
        text = unix_lines(change.text)
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = self.offset(change.range.start), self.offset(change.range.end)
            text = self.text[:start] + text + self.text[end:]
        return replace(self, text=text, version=version)


class Documents:
    """The editor's open files. Only the reading thread changes them, and each version stays as it is."""

    def __init__(self) -> None:
        self.encoding: str = "utf-16"
        self._by_uri: dict[str, Document] = {}
        self._by_file: dict[str, Document] = {}
        """A symlink lets a file be open twice, with two texts. The one edited last stands for it."""

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._by_uri.values()))

    def get(self, uri: str) -> Document | None:
        return self._by_uri.get(uri) or self._by_file.get(file_of(uri) or "")

    def saved(self, uri: str) -> Document | None:
        return self.make(uri, file, saved_text(file)) if (file := file_of(uri)) else None

    def at(self, file: str) -> Document | None:
        return self._by_file.get(file)

    def texts(self) -> dict[str, str]:
        return {each.file: each.text for each in list(self._by_file.values())}

    def make(self, uri: str, file: str, text: str, version: int | None = None) -> Document:
        return Document(
            uri, file, unix_lines(text), self.encoding, version, "\r\n" if "\r\n" in text else "\n"
        )

    def open(self, item: types.TextDocumentItem) -> None:
        if file := file_of(item.uri):
            self.put(self.make(item.uri, file, item.text, item.version))

    def put(self, document: Document) -> None:
        self._by_uri[document.uri] = self._by_file[document.file] = document

    def close(self, uri: str) -> Document | None:
        if document := self.get(uri):
            del self._by_uri[document.uri]
            if twin := next((each for each in self if each.file == document.file), None):
                self.put(twin)
            else:
                del self._by_file[document.file]
        return document


def file_of(uri: str) -> str | None:
    """Return the one real path that all of a file's URIs stand for."""
    if not (path := path_of(uri)):
        return None
    folder, name = os.path.split(path)
    return os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)
