"""Goldfish's tools: checkpoints and plans, as Markdown and as data."""

from datetime import UTC
from typing import Annotated, Literal

from postil.mcp.dialects.translation import at_least, detail_of, headed, known_as, remarks, rewritten
from postil.mcp.reply import Written, as_text, provenance
from postil.mcp.session import Session, origin
from postil.mcp.tool import Effect, Json, ToolSet, Words
from postil.model import values
from postil.model.checkpoints import DIGESTED, CheckpointFilter
from postil.model.errors import BadCall, NotFound
from postil.model.escape import fenced, inline
from postil.model.memory import Kind, Memory, Status, plain
from postil.model.query import Query
from postil.model.results import Digest, Hit, WorkspaceCount
from postil.workspace import Workspace

tools = ToolSet(
    """Call Goldfish's `recall`, unasked, when you start and after your context is compacted. Save a
    `checkpoint` after each finished step, and keep the `plan` current."""
)

Type = Literal["checkpoint", "decision", "incident", "learning"]
_NOTES = ("context", "decision", "alternatives", "impact_note", "evidence", "symbols")
_STATUSES = {"active": Status.PROPOSED, "completed": Status.RESOLVED, "archived": Status.OBSOLETE}


@tools.prompt
@tools.tool(Effect.READS)
def recall(
    session: Session,
    workspace: Annotated[str, "current, all, or a path"] = "current",
    limit: Annotated[int, "0 gives the plan only"] = 5,
    since: Annotated[str | None, "30m, 2h, 3d, 1w or a date"] = None,
    days: int | None = None,
    from_: str | None = None,
    to: str | None = None,
    search: str = "",
    full: Annotated[bool, "Add the branch, commit and files"] = False,
    type: Type | None = None,
    tags: Annotated[Words, "All must match"] = None,
    file: str | None = None,
    symbol: str | None = None,
) -> Written:
    """Where the work stands: the active plan, then the last checkpoints, oldest first. Times are UTC."""
    place, search = _place(session, None if workspace == "all" else workspace), search.strip()
    if not search:
        place.caller.require_owner("The briefing, which is a recall with no `search`,")
    at_least(0, limit=limit)
    window: Json = {"since": from_, "until": to} if from_ or to else {"since": since, "days": days}
    options = {"query": search, "tag": tags, "workspace": "all" if workspace == "all" else None, **window}
    with known_as(until="to", since="from" if from_ else "since"):
        query = Query.from_options(options, place.clock(), UTC)
    found = place.checkpoints(query, CheckpointFilter(type, file, symbol), limit)
    hits, active = found.memories if search else found.memories[::-1], place.active_plan()
    place.record_access(hit.memory for hit in hits if hit.workspace == place.name)
    session.revisions.note(filter(None, (active, *hits)))

    several = found.workspaces is not None
    data = {"activePlan": active and _plan(active), "checkpoints": [_checkpoint(h, full) for h in hits]}
    parts = [_plan_text("Active plan", active)] if active else []
    if len(hits) >= DIGESTED:
        newest = sorted(hits, key=lambda hit: plain(hit.memory.created) or "")[::-1] if search else hits[::-1]
        distilled = place.digest([(hit.memory, hit.workspace if several else None) for hit in newest])
        data["digest"] = distilled.to_json()
        parts.append(_digest_text(distilled))
    if len(hits) < DIGESTED or full or search:
        parts += (_checkpoint_text(hit, full, several) for hit in hits)
    if limit and not hits:
        parts.append("No checkpoints found.")
    if found.workspaces is not None:
        data["workspaces"] = [_workspace(each) for each in found.workspaces]
        counts = (f"- {inline(each.name)}: {each.checkpoints} checkpoints" for each in found.workspaces)
        parts.append("\n".join(("## Workspaces\n", *counts)))
    if more := remarks(found):
        parts.append(fenced(as_text(more), "json"))
    return Written("\n\n".join(parts) or "No plan is active.", data | more)


@tools.tool(Effect.ADDS)
def checkpoint(
    session: Session,
    description: str,
    type: Type = "checkpoint",
    tags: Words = None,
    context: str | None = None,
    decision: str | None = None,
    alternatives: Words = None,
    impact: str | None = None,
    evidence: Words = None,
    symbols: Words = None,
    next: str | None = None,
    workspace: str | None = None,
) -> Written:
    """Record what was done and why. The branch, commit, changed files and active plan are added."""
    notes = zip(_NOTES, (context, decision, alternatives, impact, evidence, symbols), strict=True)
    fields = {name: value or None for name, value in notes} | {"type": None if type == "checkpoint" else type}
    place = _place(session, workspace)
    hit = place.checkpoint(description, fields=fields, tags=tags, next=next, origin=origin(place))
    session.revisions.note([hit])
    return Written(f"Checkpoint saved. {provenance(hit)}", _checkpoint(hit, full=True))


@tools.tool(Effect.CHANGES, alias="brief")
def plan(
    session: Session,
    action: Literal["save", "get", "list", "activate", "update", "complete", "delete"],
    id: Annotated[str | None, "Default: the active plan"] = None,
    title: str | None = None,
    content: str | None = None,
    tags: Words = None,
    activate: bool = True,
    updates: Annotated[Json | None, "title, content, tags, status"] = None,
    workspace: str | None = None,
) -> Written:
    """Keep the plans of a workspace. One is active, and `recall` shows it first."""
    place = _place(session, workspace)
    if action == "list":
        hits = place.list(kind=Kind.PLAN, status="all", full=True).memories
        session.revisions.note(hits)
        lines = (f"- {inline(hit.memory.title)} ({provenance(hit)})" for hit in hits)
        return Written("\n".join(lines) or "No plans found.", {"plans": [_plan(hit) for hit in hits]})
    if action != "get":
        place.caller.require_writer()
    if action == "delete":
        gone = _named(place, id, action).memory
        place.forget(gone.file, revision=session.revisions.of(gone))
        session.revisions.drop(gone)
        return Written(f"Deleted the plan {inline(gone.id)}.", {"id": gone.id, "deleted": True})
    with session.revisions.following_plan(place):
        if action == "save":
            text = headed(title, content or "") if title else content or ""
            fields = {"id": id, "title": title, "tags": tags, "origin": origin(place)}
            hit = place.save_plan(text, scope=None, activate=activate, **fields)
        else:
            hit = _named(place, id, action)
        if action == "activate":
            hit = place.activate_plan(hit.memory.file)
        elif action == "complete":
            hit = place.complete_plan(hit.memory.file)
        elif action == "update":
            given = {"title": title, "content": content, "tags": tags} | (updates or {})
            hit = _updated(place, hit.memory, given, session.revisions.of(hit.memory))
    session.revisions.note([hit])
    return Written(_plan_text("Plan", hit), {"id": hit.memory.id, "plan": _plan(hit)})


def _place(session: Session, workspace: str | None) -> Workspace:
    return session.workspace(None if workspace == "current" else workspace)


def _named(place: Workspace, name: str | None, action: str) -> Hit:
    if not name and action in ("activate", "delete"):
        raise BadCall(f"id is missing. Name the plan to {action}.")
    hit = place.show(name, record=False) if name else place.active_plan()
    if hit is None or hit.memory.kind is not Kind.PLAN:
        raise NotFound(
            f"{f'{name} is no plan' if name else 'No plan is active'}. The action `list` shows them."
        )
    return hit


def _updated(place: Workspace, memory: Memory, given: Json, revision: str | None) -> Hit:
    given = {name: value for name, value in given.items() if value is not None}
    if not given or given.keys() - {"title", "content", "tags", "status"}:
        raise BadCall("updates: give one or more of title, content, tags and status.")
    title, content, status = (str(given[k]) if k in given else None for k in ("title", "content", "status"))
    changes, body = rewritten(memory, title, content)
    if status not in (None, *_STATUSES):
        raise BadCall(f"status: '{status}' is not known; use one of {', '.join(_STATUSES)}.")
    if status and status != _status(memory):
        changes["status"] = _STATUSES[status]
    changes |= {"tags": given["tags"]} if "tags" in given else {}
    return place.update(memory.file, changes, body=body, revision=revision)


def _status(memory: Memory) -> str:
    return next((name for name, status in _STATUSES.items() if status is memory.status), "active")


def _plan(hit: Hit) -> Json:
    memory = hit.memory
    row = {"id": memory.extra.get("id", memory.id), "title": memory.title, "content": detail_of(memory)}
    row |= {"status": _status(memory), "tags": memory.tags, "path": memory.path}
    return dict(plain(row | {"created": memory.created, "updated": memory.touched}))


def _plan_text(heading: str, hit: Hit) -> str:
    content = fenced(detail_of(hit.memory), "markdown")
    return (
        f"## {heading}: {inline(hit.memory.title)} ({_status(hit.memory)})\n\n{provenance(hit)}\n\n{content}"
    )


def _notes(memory: Memory, full: bool) -> Json:
    notes: Json = {name.removesuffix("_note"): memory.extra.get(name) for name in ("type", *_NOTES)}
    notes |= {"next": memory.next, "planId": memory.plan, "git": memory.git if full else None}
    return {name: plain(value) for name, value in notes.items() if value}


def _checkpoint(hit: Hit, full: bool) -> Json:
    memory = hit.memory
    row = {"id": memory.extra.get("id", memory.id), "timestamp": memory.created, "tags": memory.tags}
    row |= {"description": memory.body.strip(), "type": "checkpoint", "workspace": hit.workspace}
    return dict(plain(row | {"path": memory.path})) | _notes(memory, full)


def _checkpoint_text(hit: Hit, full: bool, several: bool) -> str:
    memory = hit.memory
    notes: Json = {"tags": list(memory.tags)} | _notes(memory, full)
    notes |= notes.pop("git", {})
    lines = (f"{name}: {', '.join(map(str, values.items(value)))}" for name, value in notes.items() if value)
    when = f"{memory.created:%Y-%m-%d %H:%M}" if memory.created else "Undated"
    where = f" in {inline(hit.workspace or '')}" if several else ""
    text = fenced("\n".join((memory.body.strip(), "", *lines)), "markdown")
    return f"## {when}{where}\n\n{provenance(hit)}\n\n{text}"


def _digest_text(found: Digest) -> str:
    groups = (*found.days, ("Themes", found.themes), ("Blockers", found.blockers))
    groups += (("Decisions", found.decisions), ("Next step", (found.next,) if found.next else ()))
    text = "\n\n".join("\n- ".join((f"{name}:", *lines)) for name, lines in groups if lines)
    return f"## Digest of {found.checkpoint_count} checkpoints\n\n{fenced(text, 'markdown')}"


def _workspace(count: WorkspaceCount) -> Json:
    row = {"name": count.name, "path": count.path, "checkpointCount": count.checkpoints}
    return row | {"lastActivity": plain(count.last_activity)}
