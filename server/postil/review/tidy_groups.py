"""Finding what is worth a look: duplicates, rules on the same code, and memories that nobody has touched for long."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from postil.authoring.duplicates import all_duplicates
from postil.model.freshness import STALE_AFTER
from postil.model.memory import SPECIAL_NAMES, Kind, Memory, Status
from postil.model.tidy import Reason, is_writable
from postil.recall.ranking import HALF_LIFE_DAYS
from postil.store.ledger import Ledger

_RULES = (Kind.CONVENTION, Kind.DECISION)
_RECORDS = (Kind.CHECKPOINT, Kind.ENTRY)
"""These decay too, but there are many, and nobody vouches for them one by one."""


class Found(NamedTuple):
    reason: Reason
    memories: list[Memory]
    why: str


def groups_in(memories: Sequence[Memory], ledger: Ledger, present: datetime) -> list[Found]:
    """Return the groups among memories that are in force, the most useful first."""
    duplicates = [
        Found(Reason.DUPLICATE, each, "These say nearly the same.") for each in all_duplicates(memories)
    ]
    twins = {memory.uid: number for number, each in enumerate(duplicates) for memory in each.memories}
    same_code = [
        each for each in _same_code(memories) if len({twins.get(m.uid, m.uid) for m in each.memories}) > 1
    ]
    several = [each for each in (*duplicates, *same_code) if any(map(is_writable, each.memories))]
    for each in several:
        each.memories.sort(key=_likeliest_kept)
    several.sort(
        key=lambda each: (each.reason is not Reason.DUPLICATE, -max(m.impact for m in each.memories))
    )
    return [*several, *_stale(memories, ledger, present)]


def _likeliest_kept(memory: Memory) -> tuple[int, float, str]:
    """Order a group: the most widely shared comes first, then the latest."""
    return -memory.scope.reach, -memory.vouched.timestamp() if memory.vouched else 0, memory.path


def _same_code(memories: Sequence[Memory]) -> Iterator[Found]:
    """Group the rules on one symbol, statement or passage. One on a whole symbol joins those on its statements."""
    anchored = [(anchor, each) for each in memories if each.kind in _RULES for anchor in each.anchors]
    qualified = defaultdict[tuple[str, str], set[str]](set)
    for anchor, _ in anchored:
        if anchor.symbol and "." in anchor.symbol:
            qualified[anchor.path, anchor.symbol.rpartition(".")[2]].add(anchor.symbol)
    places = defaultdict[str, dict[str, dict[str, Memory]]](dict)
    for anchor, memory in anchored:
        if symbol := anchor.symbol:
            longer = qualified.get((anchor.path, symbol), ())
            at = f"{anchor.path}#{min(longer) if len(longer) == 1 else symbol}"
            places[at].setdefault((anchor.is_statement and anchor.quote) or "", {})[memory.uid] = memory
        elif anchor.lines:
            places[anchor.path].setdefault(anchor.pin or anchor.at, {})[memory.uid] = memory
    seen = set()
    for at, parts in places.items():
        whole = parts.pop("", {})
        for part in parts.values() or [{}]:
            if len(met := whole | part) > 1 and frozenset(met) not in seen:
                seen.add(frozenset(met))
                yield Found(Reason.SAME_CODE, [*met.values()], f"These are rules for {at}. Do they agree?")


def _stale(memories: Sequence[Memory], ledger: Ledger, present: datetime) -> Iterator[Found]:
    """Yield the memories that nobody has looked at for long, by their impact and their age in half-lives."""
    aged = [
        (each, present - each.vouched)
        for each in memories
        if each.kind in HALF_LIFE_DAYS and each.kind not in _RECORDS and each.status is Status.ACTIVE
        if each.vouched and present - each.vouched > STALE_AFTER and is_writable(each)
        if f"{each.id}.md" not in SPECIAL_NAMES
    ]
    aged.sort(key=lambda pair: -pair[1].days / HALF_LIFE_DAYS[pair[0].kind] * (0.5 + pair[0].impact))
    for (memory, age), usage in zip(aged, ledger.usage([each for each, _ in aged]), strict=True):
        if not usage.last_access or present - usage.last_access > STALE_AFTER:
            why = f"Nobody has changed or confirmed this for {age.days:,} days, and you have not read it lately."
            yield Found(Reason.STALE, [memory], why)
