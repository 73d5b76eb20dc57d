"""What an editor is told about a memory file's text: its spans, completions and backlinks."""

from enum import StrEnum
from typing import NamedTuple

TITLE = "Title"
"""Stands for the title in a template."""


class Role(StrEnum):
    FIELD = "field"
    ID = "id"
    LINK = "link"
    ANCHOR = "anchor"


class Span(NamedTuple):
    """`text` is the field's name, the id, the link's target or the anchor's `at`."""

    role: Role
    text: str
    start: int
    end: int


class CompletionKind(StrEnum):
    FIELD = "field"
    VALUE = "value"
    MEMORY = "memory"
    FOLDER = "folder"
    FILE = "file"
    SYMBOL = "symbol"
    TEMPLATE = "template"


class Completion(NamedTuple):
    sort: CompletionKind
    label: str
    text: str
    detail: str = ""
    help: str = ""


class Completions(NamedTuple):
    """Each candidate replaces the text from `start` to `end`. The best come first."""

    start: int
    end: int
    candidates: list[Completion]
    searched: bool = False
    """They were found for what is typed so far, so more typing needs new ones."""


class Backlink(NamedTuple):
    """`spot` lies in `text`, which is the whole of `file`."""

    file: str
    text: str
    spot: Span
    writable: bool = True


class Renaming(NamedTuple):
    edits: list[tuple[Backlink, str]]
    """Each spot with its new text."""
    move: tuple[str, str] | None
    """The file's old and new path. It is moved after the edits."""
