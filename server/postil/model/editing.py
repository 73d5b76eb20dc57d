"""What an editor is told about a memory file's text: its spans, completions and backlinks."""

from enum import StrEnum
from typing import NamedTuple

from postil.model.links import Link
from postil.model.results import Hit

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
    link: Link | None = None

    @property
    def extent(self) -> tuple[int, int]:
        """Where the cursor counts as on it. For a link, that takes in its brackets and its label."""
        return self.link.extent if self.link else (self.start, self.end)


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


class Destination(NamedTuple):
    """One place that a link leads to. Lines count from 1."""

    file: str
    lines: tuple[int, int] | None
    """None if the link's heading is not there."""
    hit: Hit | None = None
    """The memory, cut down to the section that the link names."""
    text: str = ""
    """For any other file, what it says there."""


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
