"""The little syntax that a typed query has: `"phrases"`, and filters such as `tag:db` with a known value."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from postil.model import limits, values
from postil.model.errors import BadCall
from postil.model.escape import without_colours
from postil.model.freshness import Freshness
from postil.model.memory import Kind, Scope, Status
from postil.model.query import FILTERS, Query, is_pasted
from postil.model.times import parse_as_of, parse_moment
from postil.search.schema import Facet

_OLD = "superseded"
_NAMES = "|".join(FILTERS)
_FILTER = rf'(?<!\S)({_NAMES}|as_of):(?:"([^"\n]{{1,200}})"|(\S{{1,200}})|(?=\s*\Z))(?!\S)'
_SYNTAX = rf'{_FILTER}|["“]([^"“”\n]{{1,1000}})["”]'


def with_workspaces(query: Query) -> Query:
    """Apply `workspace:all`, which must be known before any workspace is searched."""
    asked = "workspace:" in query.text and any(
        found[1] == "workspace" and (found[2] or found[3] or "").casefold() == "all"
        for found in _syntax_in(query)
    )
    return replace(query, all_workspaces=True) if asked else query


def read_syntax(
    query: Query, present: datetime, in_use: Callable[[Facet, str], bool]
) -> tuple[Query, list[str]]:
    """Return the query with its inline filters moved out of the text, and its phrases."""
    query = _bounded(query)
    phrases: list[str] = []
    inline: dict[str, list[Any]] = {}
    text = query.text
    for found in reversed(_syntax_in(query)):
        if not found[1]:
            phrases.insert(0, found[4])
            continue
        name, word = found[1].replace("_", "-"), (found[2] or found[3] or "").casefold()
        try:
            meant = _meant(name, word, query, present, in_use) if word else []
        except ValueError:
            if found.end() < len(query.text) or not _is_half_typed(name, word):
                continue
            meant = []
        inline[name] = meant + inline.get(name, [])
        text = text[: found.start()] + text[found.end() :]
    if not inline:
        return query, phrases
    statuses = [each for each in inline.get("status", ()) if each != _OLD]
    only_old = _OLD in inline.get("status", ())
    narrowed = replace(
        query,
        text=text,
        kinds=tuple(inline.get("kind") or query.kinds),
        scopes=tuple(inline.get("scope") or query.scopes),
        statuses=tuple(statuses or query.statuses),
        superseded=query.superseded or only_old or set(statuses) == set(Status),
        only_superseded=query.only_superseded or only_old,
        tags=(*query.tags, *inline.get("tag", ())),
        sources=tuple(inline.get("source") or query.sources),
        freshness=tuple(inline.get("freshness") or query.freshness),
        authors=tuple(inline.get("author") or query.authors),
        topic=next(iter(inline.get("topic", ())), query.topic),
        min_impact=max([query.min_impact, *inline.get("impact", ())]),
        since=max(filter(None, (query.since, *inline.get("since", ()))), default=None),
        until=min(filter(None, (query.until, *inline.get("until", ()))), default=None),
        as_of=next(iter(inline.get("as-of", ())), query.as_of),
    )
    return narrowed, phrases


def _bounded(query: Query) -> Query:
    """Return the query without a terminal's colours, and with a long log cut to its head and tail."""
    data = query.text.encode(errors="replace") if len(query.text) > limits.QUERY_BYTES // 4 else b""
    if len(data) > limits.QUERY_BYTES:
        if not query.raw:
            raise BadCall(
                f"A query may hold {limits.QUERY_BYTES >> 10} KB. Shorten it, or pipe it to `postil recall -`."
            )
        half = limits.QUERY_BYTES // 2 - 1
        query = replace(query, text=(data[:half] + b"\n" + data[-half:]).decode(errors="ignore"))
    return replace(query, text=without_colours(query.text)) if "\x1b" in query.text else query


def _syntax_in(query: Query) -> list[re.Match[str]]:
    """Return the filters and phrases. Pasted text has none, but for filters typed before it or after its one line."""
    text = query.text
    if query.raw or len(text) > limits.QUERY_BYTES:
        return []
    filters = [*re.finditer(_FILTER, text)] if ":" in text else []
    if not is_pasted(re.sub(_FILTER, "", text) if filters else text):
        return [*re.finditer(_SYNTAX, text)]
    leading, start = [], 0
    while filters and not text[start : filters[0].start()].strip():
        start = filters[0].end()
        leading.append(filters.pop(0))
    trailing: list[re.Match[str]] = []
    end = len(text)
    while filters and "\n" not in text.strip() and not text[filters[-1].end() : end].strip():
        end = filters[-1].start()
        trailing.insert(0, filters.pop())
    return leading + trailing


def _meant(
    name: str, word: str, query: Query, present: datetime, in_use: Callable[[Facet, str], bool]
) -> list[Any]:
    """Return a filter's values. Raises ValueError if it is text: it knows no such value, or contradicts an option."""
    meant: list[Any]
    if name in ("since", "until"):
        meant = [parse_moment(word, present, end_of_day=name == "until", zone=query.zone)]
    elif name == "as-of":
        meant = [] if query.as_of else [parse_as_of(word, present, query.zone)]
    elif name == "impact":
        meant = [values.fraction(word.lstrip(">=≥"))]
    elif (name, word) == ("status", _OLD):
        meant = [word]
    elif name == "workspace":
        meant = [word] if word in ("all", "current") else []
    elif name == "author":
        meant = [] if query.authors else [word]
    elif name in ("tag", "topic", "source"):
        word = word.lstrip("#")
        meant = [word] if in_use(Facet(name), word) and not (name == "topic" and query.topic) else []
    else:
        vocabulary, allowed = {
            "kind": (Kind, query.kinds),
            "scope": (Scope, query.scopes),
            "freshness": (Freshness, query.freshness),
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


def _is_half_typed(name: str, word: str) -> bool:
    """Say whether a filter at the very end is on its way to a value, and so should not empty a picker."""
    if name in ("since", "until", "as-of", "impact"):
        return re.fullmatch(r"[\d.>=-]+", word) is not None
    known = {
        "kind": [*Kind],
        "scope": [*Scope],
        "freshness": [*Freshness],
        "status": [*Status, _OLD, "all"],
        "workspace": ["all"],
    }.get(name, [])
    return any(each.startswith(word) and each != word for each in known)
