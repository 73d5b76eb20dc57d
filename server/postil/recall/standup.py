"""The stand-up: which days "the last day" spans, and whose project each checkpoint is."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from postil.model.checkpoints import CheckpointFilter
from postil.model.errors import BadCall
from postil.model.escape import one_line
from postil.model.query import Query
from postil.model.results import Hit, Recall
from postil.model.standup import Standup
from postil.model.times import local
from postil.recall.checkpoints import latest
from postil.recall.digest import digest

_WEEK, _MOST = 7, 500


def standup(listing: Callable[[Query], Recall], present: datetime, span: str) -> Standup:
    """Gather a `day` or a `week`. `listing` is `Workspace.list`.

    The last day is the latest one with any work, so that Monday's stand-up has Friday's.
    """
    if span not in ("day", "week"):
        raise BadCall("span: use day or week.")
    today = present.astimezone().date()
    first = today - timedelta(days=_WEEK)
    window = Query("*", since=datetime.combine(first, time.min).astimezone(), all_workspaces=True)
    reply = latest(listing, window, CheckpointFilter(), _MOST)
    dated = [(local(hit.memory.created).date(), hit) for hit in reply.memories if hit.memory.created]
    if span == "day":
        first = max((day for day, _ in dated if day < today), default=today - timedelta(days=1))
    dated = [(day, hit) for day, hit in dated if day >= first]

    days: dict[date, dict[str, list[Hit]]] = {}
    for day, hit in reversed(dated):
        days.setdefault(day, {}).setdefault(_project_of(hit), []).append(hit)
    steps = {_project_of(hit): hit.memory.next for _, hit in reversed(dated)}
    cut = f"These are the latest {_MOST}" if len(dated) == _MOST else None
    return Standup(
        first,
        days,
        digest([(hit.memory, None) for _, hit in dated]),
        {project: step for project, step in steps.items() if step},
        "Still indexing" if reply.indexing else cut,
    )


def _project_of(hit: Hit) -> str:
    """Name a checkpoint's project. One in the user scope belongs to the project that it names, and to no other."""
    if hit.memory.scope.spans_projects:
        return one_line(str(hit.memory.extra.get("project") or "No project"))
    return one_line(hit.workspace or "")
