"""What several dialects translate in the same way."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from postil.markdown import prose
from postil.mcp.tool import Json
from postil.model.errors import BadCall
from postil.model.memory import Kind, Memory
from postil.model.results import Hit, Recall

KNOWLEDGE = (Kind.LESSON, Kind.DECISION, Kind.INCIDENT, Kind.WORKAROUND, Kind.CONVENTION, Kind.FACT)
"""The kinds that Engram calls knowledge, and TRW learnings."""
_STANDING = ("instructions", "conflicted")


def summary_of(memory: Memory) -> str:
    return memory.summary or memory.title


def detail_of(memory: Memory) -> str:
    return prose.below_title(memory.body, memory.title).strip()


def headed(title: str, detail: str) -> str:
    """The text of a memory whose `detail_of` is `detail`."""
    title = " ".join(title.split())
    if not title:
        raise BadCall("There is nothing to remember: its summary or title is empty.")
    return f"# {title}\n\n{prose.below_title(detail, title).strip()}"


def rewritten(memory: Memory, title: str | None, detail: str | None) -> tuple[Json, str | None]:
    """The fields and the body that give a memory a new title, a new detail, or both."""
    if title is None:
        has_heading = prose.below_title(memory.body, memory.title) != memory.body
        return {}, headed(memory.title, detail) if has_heading and detail is not None else detail
    return {"title": " ".join(title.split())}, headed(title, detail_of(memory) if detail is None else detail)


def standing(hit: Hit) -> Json:
    """What a reader must know, and the other system has no key for."""
    row = hit.to_json() if hit.memory.conflicted or hit.memory.kind == "convention" else {}
    found: Json = {name: True for name in _STANDING if row.get(name)}
    return found | ({"drift": hit.drift.value} if hit.drift.doubtful else {})


def remarks(found: Recall) -> Json:
    """What could not be read, whether the index is whole, and what may explain an empty result."""
    more = {"problems": [each.to_json() for each in found.problems[:3]], "indexing": found.indexing}
    more["notes"] = [] if found.memories else list(found.notes)
    return {name: value for name, value in more.items() if value}


@contextmanager
def known_as(**theirs: str) -> Iterator[None]:
    """An error names an argument as the caller spelt it."""
    try:
        yield
    except BadCall as error:
        named = r"^\w+(?=:| is earlier than )|(?<= is earlier than )\w+"
        raise BadCall(re.sub(named, lambda ours: theirs.get(ours[0], ours[0]), str(error))) from None


def at_least(least: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if number < least:
            raise BadCall(f"{name}: {number} is not allowed; give a whole number of {least} or more.")
