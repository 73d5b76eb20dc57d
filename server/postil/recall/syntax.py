"""The little syntax that a query has: `"phrases"`, and filters such as `tag:db` with a known value."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from postil.model import limits
from postil.model.errors import BadCall
from postil.model.escape import without_colours
from postil.model.memory import Kind, Scope, Status
from postil.model.query import Query
from postil.model.times import parse_moment
from postil.search.schema import Facet

_SYNTAX = r'(?<!\S)(tag|kind|scope|status|topic|since):(?:"([^"\n]{1,200})"|(\S{1,200}))(?!\S)|["“]([^"“”\n]{1,1000})["”]'
_TRACE_NOISE = (
    r"Traceback \(most recent call last\)|\bFile (?=\")|\", line \d+, in (?:<module>)?"
    r"|(?<![\w./\\-])(?:[\w.-]{0,80}[/\\]){1,30}(?=[\w.-]{1,80}\.\w{1,5}(?:\", line |[:(]\d))"
    r"|\.[a-z]{1,5}(?=\", line )|\.[a-z]{1,5}(?::\d+){1,2}"
)


def read_syntax(
    query: Query, present: datetime, in_use: Callable[[Facet, str], bool]
) -> tuple[Query, list[str]]:
    """The query with its inline filters moved out of the text, and its phrases."""
    data = query.text.encode(errors="replace") if len(query.text) > limits.QUERY_BYTES // 4 else b""
    if len(data) > limits.QUERY_BYTES:
        if not query.raw:
            raise BadCall(
                f"A query may hold {limits.QUERY_BYTES >> 10} KB. Shorten it, or pipe it to `postil recall -`."
            )
        half = limits.QUERY_BYTES // 2 - 1
        query = replace(query, text=(data[:half] + b"\n" + data[-half:]).decode(errors="ignore"))
    if query.raw:
        return replace(query, text=without_colours(query.text)), []
    phrases: list[str] = []

    inline: dict[str, list[Any]] = {}

    def take(found: re.Match[str]) -> str:
        if found[4]:
            phrases.append(found[4])
            return found[0]
        name, word = found[1], (found[2] or found[3]).casefold()
        try:
            inline.setdefault(name, []).extend(known(name, word))
        except ValueError:
            return found[0]
        return ""

    def known(name: str, word: str) -> list[Any]:
        """A filter in the text may narrow the caller's own, never widen it: otherwise it is text."""
        if name == "since":
            return [parse_moment(word, present)]
        if name in ("tag", "topic"):
            word = word.lstrip("#")
            taken = name == "topic" and query.topic
            meant: list[Any] = [word] if in_use(Facet(name), word) and not taken else []
        else:
            vocabulary, allowed = {
                "kind": (Kind, query.kinds),
                "scope": (Scope, query.scopes),
                "status": (Status, query.statuses),
            }[name]
            # `status:pending` is more likely an error's text than a synonym.
            named = [
                each for each in vocabulary if word in (each, f"{each}s") or (name, word) == ("status", "all")
            ]
            meant = [each for each in named if not allowed or each in allowed]
        if not meant:
            raise ValueError(word)
        return meant

    text = re.sub(_SYNTAX, take, query.text)
    if text == query.text:
        return query, phrases
    narrowed = replace(
        query,
        text=text,
        kinds=tuple(inline.get("kind") or query.kinds),
        scopes=tuple(inline.get("scope") or query.scopes),
        statuses=tuple(inline.get("status") or query.statuses),
        tags=(*query.tags, *inline.get("tag", ())),
        topic=next(iter(inline.get("topic", ())), query.topic),
        since=max(filter(None, (query.since, *inline.get("since", ()))), default=None),
    )
    return narrowed, phrases


def keywords(query: Query) -> str:
    """Return a log's words, less what every stack trace has: folders, file endings and stock phrases."""
    return re.sub(_TRACE_NOISE, " ", query.text) if query.raw else query.text
