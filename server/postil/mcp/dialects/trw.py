"""TRW's tools. A learning is any memory but a checkpoint, plan, playbook or entry."""

from dataclasses import replace
from datetime import UTC
from functools import cache
from typing import Annotated, Any, Literal, TypedDict, Unpack

from postil.mcp.dialects.translation import (
    KNOWLEDGE,
    at_least,
    detail_of,
    headed,
    known_as,
    remarks,
    rewritten,
    standing,
    summary_of,
)
from postil.mcp.session import Session, origin
from postil.mcp.tool import Effect, Json, ToolSet, Words
from postil.model import values
from postil.model.errors import BadCall, NotFound
from postil.model.memory import Kind, Scope, plain
from postil.model.query import Query
from postil.model.results import Hit, Recall
from postil.model.tokens import take, tokens
from postil.workspace import Workspace

tools = ToolSet("Call `trw_session_start` first, `trw_recall` before a task, and `trw_learn` on a discovery.")

Type = Literal["pattern", "incident", "convention", "hypothesis", "workaround"]
Status = Literal["active", "resolved", "obsolete"]
Reach = Literal["auto", "project", "user"]
_FIELDS = {"tags": "tags", "evidence": "evidence", "impact": "impact", "expires": "valid_until"}
_FIELDS |= {"domain": "domain", "phase_affinity": "phase", "team_origin": "team", "status": "status"}
_THEIRS = {ours: theirs for theirs, ours in _FIELDS.items()} | {"title": "summary"}
_HINT = "Call trw_session_start first, to load what was learnt before."
_SMALLEST_ROW = 6
"""In tokens."""
_MOST_PATTERNS = 10


class Learning(TypedDict, total=False):
    """The fields that learning and updating share."""

    tags: Words
    evidence: Words
    expires: str
    domain: Words
    phase_affinity: Words
    team_origin: str


@tools.tool(Effect.READS)
def trw_recall(
    session: Session,
    query: Annotated[str, "Empty or * lists compactly"] = "",
    tags: Annotated[Words, "All must match"] = None,
    min_impact: float = 0,
    status: Status = "active",
    topic: str | None = None,
    max_results: Annotated[int, "0 is unlimited"] = 25,
    compact: bool | None = None,
    ultra_compact: bool = False,
    token_budget: int = 8000,
    include_tiers: Annotated[Words, "A list without user keeps to the project"] = None,
    as_of: Annotated[str | None, "What was valid then"] = None,
    include_superseded: bool = False,
    shard_id: Annotated[str | None, "Recorded with the accesses"] = None,
) -> Json:
    """Search what was learnt in this project."""
    at_least(1, token_budget=token_budget)
    at_least(0, max_results=max_results)
    workspace, text = session.workspace(), query.strip() or "*"
    compact = text == "*" if compact is None else compact
    ignored = bool(topic) and (topic or "").casefold() not in workspace.topics()
    personal = include_tiers is None or "user" in values.words(include_tiers)
    options: Json = {"tag": tags, "min_impact": min_impact, "status": status, "as_of": as_of, "budget": 0}
    options |= {"topic": None if ignored else topic, "superseded": include_superseded}
    options |= {"scope": None if personal else (Scope.PROJECT, Scope.TEAM)}
    most = token_budget // _SMALLEST_ROW + 1
    found = _recalled(workspace, text, kind=KNOWLEDGE, limit=min(max_results or most, most), **options)

    @cache
    def row(hit: Hit) -> Json:
        brief = _row(hit, None if compact or ultra_compact else token_budget)
        return {name: brief[name] for name in ("id", "summary")} if ultra_compact else brief

    reply: Json = {"learnings": [], "count": 0, "ceremony_hint": _HINT}
    if not ultra_compact:
        reply = {"query": query[:200], "learnings": [], "count": 0, "patterns": [], "context": {}}
        reply |= {"total_matches": found.total_matches, "total_available": found.total_matches}
        reply |= {"compact": compact, "max_results": max_results, "tokens_used": 0, "tokens_budget": 0}
        reply |= {"tokens_truncated": False, "duplicates_collapsed": found.duplicates_collapsed}
        if ignored:
            warning = f"No memory has the topic '{(topic or '')[:100]}', so it does not filter the results."
            reply |= {"topic_filter_ignored": True, "topic_filter_warning": warning}
    reply = _empty_within(token_budget, reply)
    if not ultra_compact and tokens(reply | remarks(found)) <= token_budget:
        reply |= remarks(found)
    hits = take(found.memories, token_budget - tokens(reply), row)
    reply |= {"learnings": [row(hit) for hit in hits], "count": len(hits)}
    workspace.record_access((hit.memory for hit in hits), shard_id)
    session.revisions.note(hits, whole=not (compact or ultra_compact))
    if ultra_compact:
        return reply

    conventions = _recalled(
        workspace, text, kind=Kind.CONVENTION, limit=_MOST_PATTERNS, compact=True, **options
    ).memories
    reply["patterns"] = take(map(_row, conventions), token_budget - tokens(reply))
    named = [
        {name: _row(hit, token_budget)}
        for name in ("architecture", "conventions")
        for hit in workspace.linked(f"project:{name}")
        if hit.memory.id == name
    ]
    context = take(named, token_budget - tokens(reply))
    reply["context"] = {name: part for each in context for name, part in each.items()}
    wanted = min(max_results or found.total_matches, found.total_matches) + len(conventions) + len(named)
    reply["tokens_truncated"] = len(hits) + len(reply["patterns"]) + len(context) < wanted
    reply["tokens_used"] = 0
    while reply["tokens_used"] < tokens(reply):  # It counts its own digits.
        reply["tokens_used"] = tokens(reply)
    return reply


@tools.tool(Effect.READS)
def trw_session_start(session: Session, query: str = "") -> Json:
    """Load the learnings that bear on a task, or the most useful. Call it first."""
    workspace = session.workspace()
    found = _recalled(workspace, query.strip() or "*", kind=KNOWLEDGE, status="active", limit=25, budget=0)
    workspace.record_access(hit.memory for hit in found.memories)
    session.revisions.note(found.memories)
    errors = [f"{each.path}:{each.line}: {each.message}" for each in found.problems[:3]]
    reply = {"learnings": [_row(hit) for hit in found.memories], "learnings_count": len(found.memories)}
    return reply | {"errors": errors, "success": True} | remarks(found)


@tools.tool(Effect.ADDS)
def trw_learn(
    session: Session,
    summary: str,
    detail: str = "",
    impact: float = 0.5,
    type: Type = "pattern",
    scope: Reach = "auto",
    **learning: Unpack[Learning],
) -> Json:
    """Record something confirmed that will matter again. A near-duplicate is refused."""
    given = _fields({**learning, "impact": impact, "type": type})
    fields = {name: value for name, value in given.items() if value != []}
    workspace, reach = session.workspace(), None if scope == "auto" else scope
    fields |= {"title": summary, "origin": origin(workspace)}
    with known_as(**_THEIRS):
        hit = workspace.remember(headed(summary, detail), scope=reach, unique=True, fields=fields)
    session.revisions.note([hit])
    return {"learning_id": hit.memory.id, "path": hit.memory.path, "status": "recorded"}


@tools.tool(Effect.CHANGES)
def trw_learn_update(
    session: Session,
    learning_id: str,
    summary: str | None = None,
    detail: str | None = None,
    impact: float | None = None,
    type: Type | None = None,
    scope: Reach | None = None,
    status: Status | None = None,
    feedback: Literal["helpful", "unhelpful"] | None = None,
    supersedes: Annotated[str | None, "The id of the learning that this one replaces"] = None,
    **learning: Unpack[Learning],
) -> Json:
    """Correct, close or rate a learning. What is left out stays as it is."""
    given: Json = {"summary": summary, "detail": detail, **learning, "impact": impact, "type": type}
    given |= {"status": status, "feedback": feedback, "supersedes": supersedes}
    changed = [name for name, value in given.items() if value is not None]
    if not changed:
        raise BadCall("There is nothing to update. Give a field, a status, feedback or supersedes.")
    workspace = session.workspace()
    workspace.caller.require_writer()
    try:
        memory = workspace.get(learning_id)
        replaced = [workspace.get(supersedes).ref] if supersedes else []
    except NotFound as error:
        return {"error": str(error), "status": "not_found"}
    if scope not in (None, "auto", memory.scope):
        raise BadCall(f"scope: this learning stays in the {memory.scope} scope. `postil promote` moves one.")
    fields, body = rewritten(memory, None if memory.summary else summary, detail)
    fields |= _fields(given) | ({"summary": summary} if summary and memory.summary else {})
    fields |= {"supersedes": [*memory.supersedes, *replaced]} if replaced else {}
    if fields or body is not None:
        with known_as(**_THEIRS):
            hit = workspace.update(memory.file, fields, body=body, revision=session.revisions.of(memory))
        session.revisions.note([hit])
    if feedback:
        workspace.feedback(memory.file, feedback == "helpful")
    return {"learning_id": memory.id, "changes": ", ".join(changed), "status": "updated"}


def _recalled(workspace: Workspace, text: str, **options: Any) -> Recall:
    query = Query.from_options({"query": text, **options}, workspace.clock(), UTC)
    return workspace.recall(replace(query, by_utility=True), record=False)


def _empty_within(budget: int, reply: Json) -> Json:
    """A reply with no rows yet, its counters at their widest and its query cut to fit. Raises BadCall."""

    def sized(most: int, query: str) -> Json:
        parts = {"query": query, "count": most, "tokens_used": most, "tokens_budget": most}
        return reply | {name: part for name, part in parts.items() if name in reply}

    least = budget
    while (size := tokens(sized(least, ""))) > least:
        least = size
    if least > budget:
        raise BadCall(f"token_budget: {budget} cannot hold even an empty reply. The minimum here is {least}.")
    query = reply.get("query", "")
    while tokens(sized(budget, query)) > budget:
        query = query[: len(query) // 2]
    return sized(budget, query)


def _fields(given: Json) -> Json:
    fields = {ours: given[theirs] for theirs, ours in _FIELDS.items() if given.get(theirs) is not None}
    if sort := given.get("type"):
        is_lesson = sort in ("pattern", "hypothesis")
        fields |= {"kind": Kind.LESSON if is_lesson else sort, "type": sort if sort == "hypothesis" else None}
    return fields


def _row(hit: Hit, budget: int | None = None) -> Json:
    """Return a memory as TRW's row, in full if a budget is given.

    A detail that would take most of it shrinks to its best passage.
    """
    memory = hit.memory
    row = {"id": memory.id, "summary": summary_of(memory), "tags": list(memory.tags), "impact": memory.impact}
    row["status"] = memory.status.value
    if hit.superseded_by:
        row |= {"superseded": True, "invalidated_by": hit.superseded_by}
    elif hit.out_of_force == "expired":
        row |= {"superseded": True, "expired": True}
    if budget is None:
        return row
    detail, usual = detail_of(memory), "pattern" if memory.kind is Kind.LESSON else memory.kind.value
    row |= {"detail": detail} if tokens(detail) <= budget // 2 else {"detail": hit.snippet, "truncated": True}
    row |= {"evidence": values.items(memory.extra.get("evidence")), "type": memory.extra.get("type", usual)}
    row |= {"created": plain(memory.created), "updated": plain(memory.touched)}
    return row | {"scope": memory.scope.value} | standing(hit)
