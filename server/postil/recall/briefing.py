"""Where was I? The layers, the active plan, the last checkpoints, and what bears on the branch."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from postil.library.library import Library
from postil.library.view import View
from postil.model.checkpoints import DIGESTED
from postil.model.memory import Kind, Memory, Scope, Status
from postil.model.query import DEFAULT_LIMIT, Query
from postil.model.results import Briefing, Detail, Hit, Recall
from postil.model.times import micros
from postil.recall import ranking
from postil.recall.checkpoints import is_elsewhere
from postil.recall.digest import digest
from postil.recall.filters import in_force
from postil.recall.layers import Layers
from postil.recall.workspaces import SearchedWorkspace, workspace_counts
from postil.search.conditions import among, every, has
from postil.search.schema import Facet, Flag, key_of
from postil.store import globs

_CHECKPOINTS = 5
_MOST_SHOWN = 200
_CONVENTIONS = 5


def briefing(places: Sequence[SearchedWorkspace], query: Query) -> Recall:
    library, view, _ = places[0]
    layers = Layers(library, view)
    identity, five = layers.identity(), layers.all()
    windowed = query.since or query.until
    limit = query.limit if query.limit is not None else sys.maxsize if windowed else _CHECKPOINTS

    found = [_checkpoints(place, query, limit) for place in places]
    rows = [
        (memory, place) for place, (memories, _) in zip(places, found, strict=True) for memory in memories
    ]
    rows = sorted(rows, key=lambda row: (-micros(row[0].created), row[0].uid))[:limit]
    detail = Detail.asked(query)
    shown = rows if query.limit else rows[:_MOST_SHOWN]
    checkpoints = tuple(place.library.hit(place.view, memory, detail) for memory, place in shown)
    named = [(memory, place.library.name if query.all_workspaces else None) for memory, place in rows]

    plan = active_plan(library, view)
    bearing = bearing_on_branch(library, view, query)
    hits = tuple(_pointer(library.hit(view, each, detail)) for each in bearing[:DEFAULT_LIMIT])
    conventions = _general_conventions(library, view, query)
    return Recall(
        "",
        hits,
        total_matches=len(bearing),
        omitted=len(bearing) - len(hits),
        briefing=Briefing(
            identity,
            five,
            library.hit(view, plan, Detail.COMPACT if query.compact else Detail.FULL) if plan else None,
            checkpoints,
            digest(named) if len(rows) >= DIGESTED else None,
            memory_count=view.finder.count(in_force(view, library.clock())),
            conventions=tuple(library.hit(view, each, detail) for each in conventions),
        ),
        workspaces=workspace_counts(places, query, [count for _, count in found]),
    )


def _general_conventions(library: Library, view: View, query: Query) -> list[Memory]:
    """Return the weightiest conventions that apply everywhere, and so would never come up at any code.

    Instructions are left out: the briefing has Postil's own as layers, and an agent loads its rule files itself.
    """
    settled = in_force(view, library.clock(), Query(kinds=(Kind.CONVENTION,), statuses=(Status.ACTIVE,)))
    narrow = every([has(Facet.FLAG, [Flag.ANCHORED])], [has(Facet.FLAG, [Flag.GLOB])])
    found, _ = view.finder.newest(every([settled], [narrow]), 5 * ranking.REORDERED, "impact")
    general = [
        each
        for each in found
        if not (each.is_instructions or is_elsewhere(each, library.root))
        and (not each.anchors or any(globs.is_catch_all(anchor.at) for anchor in each.anchors))
    ][: ranking.REORDERED]
    weights = dict(
        zip(general, map(ranking.weight, ranking.factors(library, view, general, query)), strict=True)
    )
    return sorted(general, key=lambda each: (-weights[each], each.uid))[:_CONVENTIONS]


def _pointer(hit: Hit) -> Hit:
    return replace(hit, pointer=True) if hit.memory.kind is Kind.PLAYBOOK else hit


def _checkpoints(place: SearchedWorkspace, query: Query, limit: int) -> tuple[list[Memory], int]:
    library, view, finder = place
    window = Query(kinds=(Kind.CHECKPOINT,), since=query.since, until=query.until)
    condition = in_force(view, library.clock(), window)
    if not query.all_workspaces:  # The user scope may hold sessions of other projects.
        general = finder.select(every([condition, has(Facet.SCOPE, [Scope.USER])]))
        condition = every(
            [condition], [among(key_of(each) for each in general if is_elsewhere(each, library.root))]
        )
    memories, count = finder.newest(condition, limit, "written")
    undated = finder.select(every([condition, has(Facet.FLAG, [Flag.UNDATED])]))
    return [view.dated(each) for each in {each.uid: each for each in memories + undated}.values()], count


def open_plans(library: Library, view: View) -> list[Memory]:
    """The workspace's plans of status `active`, newest first."""
    condition = every([has(Facet.KIND, [Kind.PLAN]), has(Facet.STATUS, [Status.ACTIVE])])
    plans = [view.dated(each) for each in view.current(view.finder.select(condition), library.clock())]
    plans = [each for each in plans if not (each.scope.spans_projects and library.root)]
    return sorted(plans, key=lambda each: -micros(each.touched))


def active_plan(library: Library, view: View) -> Memory | None:
    """A personal plan comes before a shared one, and that before the one that a source marks `active`."""
    plans = [each for each in open_plans(library, view) if not each.source or each.extra.get("active")]
    return min(plans, key=lambda each: (each.scope.reach, bool(each.source)), default=None)


def bearing_on_branch(library: Library, view: View, query: Query) -> list[Memory]:
    """The memories anchored in files that the branch has changed, the weightiest and the drifted first."""
    if not view.finder.count(has(Facet.FLAG, [Flag.ANCHORED])):
        return []
    changed = library.changed_files()
    places = {str(above) for path in changed for above in PurePosixPath(path).parents} | changed
    near = view.select(Facet.FILE, places) + view.select(Facet.FLAG, [Flag.GLOB]) if changed else []
    memories = view.current(dict.fromkeys(near), library.clock())
    memories = [
        each
        for each in memories
        if each.kind is not Kind.CHECKPOINT and ranking.bears_on(library, each, changed)
    ]
    weights = map(ranking.weight, ranking.factors(library, view, memories, query))
    order = {
        each.uid: (not library.drift(view, each).doubtful, -weight)
        for each, weight in zip(memories, weights, strict=True)
    }
    return sorted(memories, key=lambda each: order[each.uid])
