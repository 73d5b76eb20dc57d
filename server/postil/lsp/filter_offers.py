"""What a picker offers while an inline filter is being typed: the filters' names, then their values."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from postil.lsp.rows import Row
from postil.model.escape import one_line
from postil.workspace import Workspace

_MOST = 30
_FILTERS = {
    "kind": "lessons, decisions, playbooks…",
    "tag": "with this tag",
    "scope": "the project's, a team's, or your own",
    "status": "also retired and superseded ones",
    "since": "written or changed since then",
    "until": "written up to then",
    "as-of": "what held at that time",
    "impact": "at least this weighty",
    "topic": "on this topic",
    "freshness": "by its age",
    "author": "by this person",
    "source": "from one tool's files",
    "workspace": "in all your workspaces",
}
_FIXED = {
    "status": {
        "all": "with obsolete and superseded ones",
        "superseded": "old versions",
        "active": "settled",
        "proposed": "not settled yet",
        "resolved": "over and done",
        "obsolete": "retired",
    },
    "freshness": {
        "fresh": "changed or confirmed within 30 days",
        "aging": "within 90 days",
        "stale": "longer ago",
        "unknown": "undated",
    },
    "impact": {"0.7": "weighty ones", "0.9": "the weightiest", "0.5": "all but minor ones"},
    "workspace": {"all": "every workspace that you have opened"},
}
_DAYS_AGO = {1: "yesterday", 7: "a week ago", 30: "a month ago", 91: "three months ago", 365: "a year ago"}
_TIMES = ("since", "until", "as-of")
_UNFINISHED_DATE = r"\d{1,4}(-\d{0,2}(-\d?)?)?"


def offers_for(query: str, workspaces: Sequence[Workspace]) -> tuple[str, list[Row]]:
    """Return the query without a filter that is still being typed, and the ways to finish that filter."""
    typing = re.search(r"(?<!\S)([a-z-]*):(\S*)\Z", query[-300:]) if "\n" not in query else None
    if not typing:
        return query, []
    rest, name, begun = query.removesuffix(typing[0]), typing[1], typing[2].casefold()
    if not name:
        names = [_offer(rest, f"{each}:", what) for each, what in _FILTERS.items() if each.startswith(begun)]
        return (rest, names) if names else (query, [])
    known = _values(name, workspaces) if name in _FILTERS else {}
    if begun in known:
        return query, []
    fitting = [each for each in known if each.startswith(begun.lstrip('"'))]
    if name in _TIMES and re.fullmatch(_UNFINISHED_DATE, begun):
        fitting = fitting or list(known)
    found = [_offer(rest, f"{name}:{_spelt(each)} ", known[each]) for each in fitting[:_MOST]]
    return (rest if found or (name in _FILTERS and not begun) else query), found


def _spelt(value: str) -> str:
    return f'"{value}"' if " " in value else value


def _offer(rest: str, word: str, description: str) -> Row:
    return {"label": one_line(word), "description": description, "query": rest + word}


def _values(name: str, workspaces: Sequence[Workspace]) -> dict[str, str]:
    if name in _FIXED:
        return _FIXED[name]
    if name in _TIMES:
        today = workspaces[0].clock().astimezone().date()
        return {str(today - timedelta(days=days)): what for days, what in _DAYS_AGO.items()}
    counts = Counter[str]()
    for workspace in workspaces:
        counts += workspace.browsing.counts(name)
    # Folders share the user's and the teams' memories, which a sum would count twice.
    shown = len(workspaces) == 1
    return {
        value: f"{count:,} {'memory' if count == 1 else 'memories'}" if shown else ""
        for value, count in counts.most_common()
    }
