"""One row of another tool's store, on its way to becoming a memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from postil.markdown import prose
from postil.markdown.edit import compose, typed
from postil.markdown.encoding import decode, unix_lines
from postil.markdown.parse import parse
from postil.model.errors import BadCall, Refused
from postil.model.fields import FIELDS
from postil.model.imports import Skipped
from postil.model.memory import Kind, Scope
from postil.sources.sensitivity import stated
from postil.store import files

_MOST_BYTES = 512 * 1024 * 1024
_LONGEST_TITLE = 200


class Note(NamedTuple):
    """What the user should know of the store as a whole."""

    text: str


class Record:
    """One row of another tool's store. What is not moved to one of Postil's fields stays under its own name."""

    def __init__(self, tool: str, row: Mapping[str, Any], kind: Kind, scope: Scope) -> None:
        self.tool, self.scope, self.rest = tool, scope, dict(row)
        self.fields: dict[str, Any] = {"kind": kind, "origin": tool}
        self.title = self.body = ""
        self.name: str | None = None
        """Its path in the scope's folder, where that must be a certain one."""
        self.move(sensitivity="sensitivity")
        self.guard(row, row.get("metadata"))

    def guard(self, *rows: object) -> None:
        """Raise its sensitivity to what these parts of the store state."""
        if level := stated(self.fields, *rows):
            self.fields["sensitivity"] = level

    @property
    def id(self) -> str:
        return str(self.fields.get("id", ""))

    def move(self, **theirs: str) -> None:
        """Fill Postil's fields from the row's, given by their names. A value that does not fit stays behind."""
        for ours, name in theirs.items():
            if self.rest.get(name) is not None and self.set(ours, self.rest[name]):
                del self.rest[name]

    def set(self, name: str, value: Any) -> bool:
        try:
            self.fields |= {name: each for name, each in typed({name: value}).items() if each is not None}
        except BadCall:
            return False
        return True

    def take(self, name: str) -> str:
        return text_of(self.rest.pop(name, None))

    def write(self, title: str, *paragraphs: str) -> None:
        """The title as a heading, then the text. A title too long for that is also kept whole."""
        self.title = " ".join(title.split())
        if not self.title:
            raise ValueError("it has no text")
        if len(self.title) > _LONGEST_TITLE or "\n" in title:
            self.title, self.fields["summary"] = " ".join(prose.first_line(title).split()), title
        self.body = "\n\n".join(filter(None, (f"# {self.title}", *paragraphs))) + "\n"

    def content(self) -> bytes:
        fields = dict(self.fields)
        if self.title and parse(compose({"kind": fields["kind"]}, self.body)).title != self.title:
            fields["title"] = self.title
        rest = {
            name if _is_free(name) else f"{self.tool}_{name}": value
            for name, value in self.rest.items()
            if value not in (None, "", [], {}, ())
        }
        ordered = {name: fields[name] for name in (*FIELDS, *fields) if name in fields}
        return compose(ordered | rest, self.body).encode(errors="replace")


@cache
def _is_free(name: str) -> bool:
    """Whether Postil would take a name neither for one of its fields nor for a slip of one."""
    memory = parse(f"---\n{json.dumps(name)}: x\n---\n")
    return name in memory.extra and not memory.problems


def text_of(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return unix_lines(text).strip()


def read_text(file: Path) -> str:
    """Raises ValueError with the cause."""
    try:
        return unix_lines(decode(files.read_bytes(file, _MOST_BYTES)).text)
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None


def json_of(text: str) -> Any:
    """Raises ValueError with the cause."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def converted(
    rows: Iterable[tuple[str, Any]], convert: Callable[[dict[str, Any]], Record]
) -> Iterator[Record | Skipped]:
    """Convert rows, each given with where it is. One that cannot be understood is skipped, and costs no other."""
    for where, row in rows:
        try:
            if not isinstance(row, dict):
                raise ValueError(row if isinstance(row, ValueError) else "it is not an object with fields")
            yield convert(row)
        except (ValueError, TypeError, RecursionError) as error:
            yield Skipped(
                f"{where} ({row['id']})" if isinstance(row, dict) and "id" in row else where, str(error)
            )


def attempt(read: Callable[..., Any], *arguments: Any) -> Any:
    """The result, or the ValueError in its place, for `converted` to report."""
    try:
        return read(*arguments)
    except ValueError as error:
        return error


def no_store(path: Path, what: str, example: str) -> Refused:
    return Refused(f"{path} holds no {what}. Give {example}.")
