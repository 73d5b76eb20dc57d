"""Recall's options, declared once for the command line, the language server and MCP."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from typing import Any, NamedTuple

from postil.model import values
from postil.model.errors import BadCall
from postil.model.freshness import Freshness
from postil.model.memory import Kind, Scope, Status
from postil.model.times import before, now, parse_as_of, parse_moment, utc

DEFAULT_LIMIT = 10
DEFAULT_BUDGET = 4000
CONTEXT_KEYS = ("domain", "phase", "team")
FILTERS = (
    "tag",
    "kind",
    "scope",
    "status",
    "topic",
    "since",
    "until",
    "as-of",
    "impact",
    "workspace",
    "source",
    "freshness",
    "author",
)
"""What may be typed into a query's text as `name:value`."""
_TYPED_WORDS = 12


class Option(NamedTuple):
    """One option: `name` is its JSON key and, with dashes, its flag."""

    name: str
    type: type
    metavar: str
    help: str


OPTIONS = (
    Option("at", str, "PATH[:LINE]", "Only memories about this code, nearest anchor first."),
    Option("kind", list, "KIND", f"Only this kind: {', '.join(Kind)}."),
    Option("tag", list, "TAG", "Only memories with every one of these tags."),
    Option("topic", str, "TOPIC", "Only this topic."),
    Option("status", list, "STATUS", f"Only this status: {', '.join(Status)}, or all."),
    Option("scope", list, "SCOPE", f"Only this scope: {', '.join(Scope)}."),
    Option("source", list, "SOURCE", "Only this tool's files, such as adr; postil for Postil's own."),
    Option(
        "freshness", list, "AGE", "Only fresh (30 days), aging, stale (over 90) or unknown (undated) ones."
    ),
    Option("author", list, "NAME", "Only memories whose `author` holds this text."),
    Option("min_impact", float, "X", "Only memories of at least this impact, from 0 to 1."),
    Option("since", str, "2h|DATE", "Only memories written or updated since then."),
    Option("until", str, "DATE", "Only memories written up to then; a date includes its day."),
    Option("days", int, "N", "Only the last N days."),
    Option("as_of", str, "TIME", "What was valid at that time."),
    Option("superseded", bool, "", "Include old versions, below the current ones."),
    Option("context", list, "KEY=VALUE", "Prefer a domain, phase or team."),
    Option("workspace", str, "all", "Search every known workspace."),
    Option("history", bool, "", "Only commits, from all of git's history."),
    Option("limit", int, "N", f"At most this many memories (default {DEFAULT_LIMIT})."),
    Option("budget", int, "TOKENS", f"Bound on the whole reply (default {DEFAULT_BUDGET}; 0 lifts it)."),
    Option("full", bool, "", "Add the body and every field."),
    Option("compact", bool, "", "Leave out snippets."),
    Option("explain", bool, "", "Show how each memory was ranked."),
)


@dataclass(frozen=True)
class Query:
    """A question to recall. Build one from loose input with `from_options`."""

    text: str = ""
    at: str | None = None
    kinds: tuple[Kind, ...] = ()
    tags: tuple[str, ...] = ()
    topic: str | None = None
    statuses: tuple[Status, ...] = ()
    """Empty means all but obsolete."""
    scopes: tuple[Scope, ...] = ()
    min_impact: float = 0.0
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    superseded: bool = False
    context: tuple[tuple[str, str], ...] = ()
    all_workspaces: bool = False
    limit: int | None = None
    """None means the default."""
    budget: int | None = None
    """None means the default; 0 means no bound."""
    full: bool = False
    compact: bool = False
    explain: bool = False
    raw: bool = False
    """The text is a log or a stack trace, and has no syntax."""
    file: str | None = None
    """The file that the caller has open, which raises the rank of its memories."""
    line: int | None = None
    zone: tzinfo | None = None
    """Of the days that its text names. None means the person's own."""
    loosen: bool = False
    """Where a phrase leaves nothing, give the matches without it, as a picker does."""
    by_utility: bool = False
    """List the weightiest first, not the newest."""
    only_superseded: bool = False
    """With `superseded`, leave the current versions out."""
    sources: tuple[str, ...] = ()
    history: bool = False
    """It asks for commits alone."""
    freshness: tuple[Freshness, ...] = ()
    authors: tuple[str, ...] = ()

    @property
    def is_briefing(self) -> bool:
        """Whether it asks "where was I?": no text, and no filter other than a time window."""
        narrowing = (self.at, self.kinds, self.tags, self.topic, self.statuses, self.scopes, self.min_impact)
        return not (
            self.text.strip()
            or self.raw
            or self.history
            or any(narrowing)
            or self.sources
            or self.freshness
            or self.authors
            or self.as_of
            or self.superseded
        )

    @property
    def is_listing(self) -> bool:
        """Whether there is no text to match."""
        return self.text.strip() in ("", "*") and not self.raw

    @staticmethod
    def from_options(
        options: Mapping[str, Any], present: datetime | None = None, zone: tzinfo | None = None
    ) -> "Query":
        """Read options by their flag names, plus `query`, `raw`, `loosen`, `file` and `line`. Raises BadCall."""
        present = present or now()
        given = {
            name.replace("-", "_"): value
            for name, value in options.items()
            if value not in (None, "", (), [])
        }
        known = [each.name for each in OPTIONS]
        if unknown := given.keys() - {*known, "query", "raw", "loosen", "file", "line"}:
            raise BadCall(f"'{min(unknown)}' is not an option of recall; use query, {', '.join(known)}.")

        def read(name: str, reader: Callable[[Any], Any], default: Any = None) -> Any:
            try:
                return reader(given[name]) if name in given else default
            except ValueError as error:
                raise BadCall(f"{name}: {error}.") from None

        def moment(value: Any, parse: Callable[..., datetime] = parse_moment) -> datetime:
            if isinstance(value, datetime):
                return utc(value)
            try:
                return parse(values.text(value), present, zone=zone)
            except ValueError as error:
                raise ValueError(
                    f"{error}, or give a span such as 30m, 2h, 3d or 1w, or a day such as monday"
                ) from None

        days = read("days", values.whole)
        query = Query(
            text=read("query", values.text, ""),
            at=read("at", values.text),
            kinds=read("kind", lambda v: tuple(values.choice(Kind, w) for w in values.words(v)), ()),
            tags=read("tag", values.words, ()),
            topic=read("topic", values.text),
            statuses=read("status", statuses, ()),
            scopes=read("scope", lambda v: tuple(values.choice(Scope, w) for w in values.words(v)), ()),
            sources=read("source", lambda v: tuple(map(str.casefold, values.words(v))), ()),
            freshness=read(
                "freshness", lambda v: tuple(values.choice(Freshness, w) for w in values.words(v)), ()
            ),
            authors=read("author", values.texts, ()),
            min_impact=read("min_impact", values.fraction, 0.0),
            since=read("since", moment, None if days is None else before(present, days * 86400)),
            until=read("until", partial(moment, parse=partial(parse_moment, end_of_day=True))),
            as_of=read("as_of", partial(moment, parse=parse_as_of)),
            superseded=read("superseded", values.flag, False),
            context=read("context", context_pairs, ()),
            all_workspaces=read("workspace", _all_workspaces, False),
            limit=read("limit", values.whole),
            budget=read("budget", values.whole),
            full=read("full", values.flag, False),
            compact=read("compact", values.flag, False),
            explain=read("explain", values.flag, False),
            history=read("history", values.flag, False),
            raw=read("raw", values.flag, False),
            zone=zone,
            loosen=read("loosen", values.flag, False),
            file=read("file", values.text),
            line=read("line", values.whole),
        )
        if query.full and query.compact:
            raise BadCall("full and compact exclude each other; choose one.")
        if query.since and query.until and query.until < query.since:
            raise BadCall("until is earlier than since, so nothing could match; swap them.")
        return query


def is_pasted(text: str) -> bool:
    """Say whether a query's text is too long to have been typed: several lines, or more than twelve words."""
    return "\n" in text.strip() or len(text.split(maxsplit=_TYPED_WORDS)) > _TYPED_WORDS


def statuses(value: Any) -> tuple[Status, ...]:
    names = values.words(value)
    if "all" in map(str.lower, names):
        return tuple(Status)
    try:
        return tuple(values.choice(Status, name) for name in names)
    except ValueError as error:
        raise ValueError(f"{error}, or all") from None


def context_pairs(value: Any) -> tuple[tuple[str, str], ...]:
    """Read a caller's domain, phase and team, from a table or from `KEY=VALUE` texts."""
    if isinstance(value, Mapping):
        value = [f"{key}={word}" for key, many in value.items() for word in values.words(many)]
    pairs = []
    for each in values.texts(value):
        key, _, wanted = each.partition("=")
        if key.strip().lower() not in CONTEXT_KEYS or not wanted.strip():
            raise ValueError(f"'{each}' is not known; write domain=VALUE, phase=VALUE or team=VALUE")
        pairs += [(key.strip().lower(), word.casefold()) for word in values.words(wanted)]
    return tuple(pairs)


def _all_workspaces(value: Any) -> bool:
    if value not in ("all", "current"):
        raise ValueError(f"'{value}' is not known; use all or current")
    return bool(value == "all")
