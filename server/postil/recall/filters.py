"""A query's filters as one condition for the index, so that they apply before any cut."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from postil.library.view import View
from postil.model.freshness import Freshness
from postil.model.memory import Memory, Status
from postil.model.query import Query
from postil.search import conditions
from postil.search.conditions import Condition, has
from postil.search.schema import Facet, Flag, key_of


def condition_for(query: Query, view: View, present: datetime, also: Sequence[Condition] = ()) -> Condition:
    """Superseded memories pass: the caller hides or demotes them."""
    required, excluded = list(also), list[Condition]()
    if query.statuses:
        required.append(has(Facet.STATUS, set(query.statuses)))
    elif query.superseded or query.as_of:
        # A decision record is marked obsolete when it is superseded, and is an old version like any other.
        excluded.append(
            conditions.every([has(Facet.STATUS, [Status.OBSOLETE])], [has(Facet.FLAG, [Flag.REPLACED])])
        )
    else:
        excluded.append(has(Facet.STATUS, [Status.OBSOLETE]))
    if query.kinds:
        required.append(has(Facet.KIND, set(query.kinds)))
    if query.scopes:
        required.append(has(Facet.SCOPE, set(query.scopes)))
    if query.sources:
        required.append(has(Facet.SOURCE, query.sources))
    if query.authors:
        required.append(has(Facet.AUTHOR, _authors(view, query.authors)))
    if query.topic:
        required.append(has(Facet.TOPIC, [query.topic.casefold()]))
    required += (has(Facet.TAG, [tag.casefold()]) for tag in query.tags)
    if query.min_impact:
        required.append(conditions.impact_from(query.min_impact))

    # The index has only the dates that files state. Git's are applied here.
    by_git = view.dated_by_git if query.since or query.until or query.as_of else []
    if query.since or query.until:
        stated = [_bounded("touched", query.since, is_start=True)] if query.since else []
        stated += [_bounded("written", query.until, is_start=False)] if query.until else []
        within = conditions.among(key_of(each) for each in by_git if _within(each, query))
        required.append(conditions.either([conditions.every(stated), within]))
    if query.as_of:
        excluded.append(conditions.after("start", query.as_of))
        if not query.statuses and not query.superseded:
            # Where its successor is not known, neither is the end of its window.
            superseded = view.versions(present).condition
            excluded.append(conditions.every([has(Facet.FLAG, [Flag.REPLACED])], [superseded]))
        excluded.append(
            conditions.among(key_of(each) for each in by_git if each.start and each.start > query.as_of)
        )
    if not query.superseded and (query.as_of or view.has_windows(present)):
        excluded.append(conditions.up_to("closes", query.as_of or present))
        if not query.as_of:
            excluded.append(conditions.after("opens", present))
    if query.freshness:  # It counts from dates that the index lacks, so it is judged last, on what is left.
        left = view.finder.select(conditions.every(required, excluded))
        aged = (each for each in left if Freshness.of(view.dated(each), present) in query.freshness)
        return conditions.among(map(key_of, aged))
    return conditions.every(required, excluded)


def in_force(view: View, present: datetime, query: Query | None = None) -> Condition:
    """Return the condition for the memories that hold now, and pass a query's filters if one is given."""
    passing = condition_for(query or Query(), view, present)
    return conditions.every([passing], [view.versions(present).condition])


def _authors(view: View, wanted: Sequence[str]) -> list[str]:
    """Return the authors in use whose names hold one of the texts. A whole name means that person alone."""
    known = view.finder.facet_values(Facet.AUTHOR)
    parts = [each.casefold() for each in wanted]
    return [name for part in parts for name in known if (name == part if part in known else part in name)]


def _bounded(field: str, bound: datetime, *, is_start: bool) -> Condition:
    """Return the condition for one end of a window. A bare date, stored as UTC's midnight, goes by the person's clock."""
    plain = conditions.after(field, bound, inclusive=True) if is_start else conditions.up_to(field, bound)
    by_clock = bound.replace(tzinfo=UTC)
    midnight = datetime.combine(max(bound, by_clock).astimezone(UTC), time.min, UTC)
    passes, should = (midnight >= each if is_start else midnight <= each for each in (bound, by_clock))
    if passes == should:
        return plain
    dated = conditions.every(
        [conditions.after(field, midnight, inclusive=True), conditions.up_to(field, midnight)]
    )
    return conditions.either([plain, dated]) if should else conditions.every([plain], [dated])


def _within(memory: Memory, query: Query) -> bool:
    touched, written = memory.touched, memory.created or memory.updated
    if touched is None or written is None:
        return False
    return (not query.since or touched >= query.since) and (not query.until or written <= query.until)
