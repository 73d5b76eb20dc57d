"""A link as it is typed, and what it leads to."""

from enum import StrEnum
from typing import NamedTuple

from postil.model.memory import Memory


class Form(StrEnum):
    WIKI = "wiki"
    """`[[target#heading|label]]`."""
    MARKDOWN = "markdown"
    """`[label](target#heading)`, `[name]: target`, or an HTML `href` or `src`."""
    REFERENCE = "reference"
    """`[label][name]` or `[name]`. Its target is typed in the definition of that name."""
    FIELD = "field"
    """A name in `supersedes`, `plan` or `playbook`."""


class Link(NamedTuple):
    """`target` and `heading` are as typed, escapes included. Offsets are into the text that was scanned."""

    target: str
    start: int = 0
    form: Form = Form.WIKI
    heading: str = ""
    heading_start: int = 0
    extent: tuple[int, int] = (0, 0)
    """The whole link, with its brackets and its label."""
    label: str = ""
    """What follows the `|` of a wiki link, or the name that a definition defines."""
    label_start: int = 0
    angled: bool = False
    """The target stands between `<` and `>`, and so may hold spaces."""
    definition: "Link | None" = None
    """The `[name]: target` line for a reference, or the one that Foam writes for a wiki link."""

    @property
    def end(self) -> int:
        return self.start + len(self.target)

    @property
    def names(self) -> tuple[str, ...]:
        """What it may call its target. Some wikis put that after the `|`."""
        may_be_swapped = self.form is Form.WIKI and self.label and " " not in self.label.strip()
        return (self.target, self.label.partition("#")[0].strip()) if may_be_swapped else (self.target,)


class Way(StrEnum):
    """How a link names its target."""

    PATH = "path"
    """A path from a folder, which `Target.base` names."""
    NAME = "name"
    """An id, a file's name, or the end of a path."""
    TITLE = "title"
    ALIAS = "alias"
    DEFINITION = "definition"
    SELF = "self"
    """`[[#heading]]`, within one file."""
    UNKNOWN = "unknown"
    """It leads where Postil cannot look, so it is never called dead."""


class Target(NamedTuple):
    """What a link leads to: nothing, one memory or file, or several if it is ambiguous."""

    link: Link
    """The link as it was read. In `[[C# tips]]`, the `#` may turn out to be part of the name."""
    way: Way | None = None
    memories: tuple[Memory, ...] = ()
    files: tuple[str, ...] = ()
    """Absolute paths of code, attachments and folders."""
    base: str = ""

    @property
    def places(self) -> list[str]:
        """The absolute path of each file or folder that it may mean."""
        return [*dict.fromkeys((*(each.file for each in self.memories), *self.files))]

    @property
    def only(self) -> str | None:
        """The absolute path that it leads to, unless it is dead or ambiguous."""
        return places[0] if len(places := self.places) == 1 else None
