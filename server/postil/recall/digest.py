"""Many checkpoints distilled, from their fields and text alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from postil.markdown import prose
from postil.model import values
from postil.model.memory import Memory
from postil.model.results import Days, Digest
from postil.model.times import local, utc
from postil.search.analysis import STOP_WORDS, stem

_MOST = 5
_BLOCKED = r"(?i)\b(?:blocked|blockers?|blocking us|stuck|waiting (?:on|for)|held up)\b"
_UNBLOCKED = r"(?i)\b(?:no|not|no longer|was|were) (?:blocked|blockers?|stuck)\b|blockers?:\W*(?:none|n/a)"
_DECIDED = r"(?i)\b(?:decided|decision:|chose|agreed|settled on|went with|opted)"
_CHORES = frozenset(
    map(stem, "add fix work done finish start update make use implement new now next all not".split())
)


def digest(checkpoints: Sequence[tuple[Memory, str | None]]) -> Digest:
    """Distil checkpoints. They are given newest first, each with the workspace to name beside it."""
    memories = [memory for memory, _ in checkpoints]
    blockers = (
        line
        for each in memories
        for line in _said(each, "blockers", _BLOCKED)
        if not re.search(_UNBLOCKED, line)
    )
    return Digest(
        len(memories),
        _days(checkpoints, utc),
        _themes(memories),
        tuple(dict.fromkeys(blockers))[:_MOST],
        tuple(dict.fromkeys(line for each in memories for line in _said(each, "decision", _DECIDED)))[:_MOST],
        next((each.next[:300] for each in memories if each.next), None),
        local_days=_days(checkpoints, local),
    )


def _days(checkpoints: Sequence[tuple[Memory, str | None]], clock: Callable[[datetime], datetime]) -> Days:
    days: dict[str, list[str]] = {}
    for memory, workspace in reversed(checkpoints):
        date = clock(memory.created).date().isoformat() if memory.created else "undated"
        days.setdefault(date, []).append(f"{workspace}: {memory.title}" if workspace else memory.title)
    return tuple((date, tuple(titles)) for date, titles in days.items())


def _said(memory: Memory, field: str, pattern: str) -> Iterator[str]:
    """Return a field's values, else the sentences that speak of the same."""
    stated = [str(each) for each in values.items(memory.extra.get(field))]
    if field == "decision" and not stated and memory.extra.get("type") == "decision":
        stated = [memory.title]
    sentences = re.split(r"(?<=[.!?])\s+|\n", prose.without_fences(memory.body[:20_000]))
    spoken = (each.strip(" #*->") for each in sentences if re.search(pattern, each) and len(each.split()) > 2)
    return map(prose.first_line, stated or spoken)


def _themes(memories: Sequence[Memory]) -> tuple[str, ...]:
    """Return the commonest tags, then the words that recur in titles."""
    tags = Counter(tag for each in memories for tag in each.tags)
    spelling: dict[str, str] = {}
    words = Counter[str]()
    for memory in memories:
        found = {
            stem(word): word
            for word in re.findall(r"[^\W\d_]{3,}", memory.title.lower())
            if word not in STOP_WORDS
        }
        spelling = found | spelling if len(spelling) < 1000 else spelling
        words.update(root for root in found if root not in _CHORES and root in spelling)
    themes = [tag for tag, _ in tags.most_common(_MOST)]
    themes += [
        spelling[root]
        for root, count in words.most_common(_MOST)
        if count > 1 and root not in map(stem, themes)
    ]
    return tuple(themes[:_MOST])
