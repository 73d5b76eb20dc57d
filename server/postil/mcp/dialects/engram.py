"""Engram's tools. Each result is text: JSON, but for the identity card."""

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC
from typing import Annotated, Any, TypedDict, Unpack

from postil.mcp.dialects import engram_rows as rows
from postil.mcp.dialects.translation import KNOWLEDGE, at_least, headed, remarks
from postil.mcp.reply import as_text
from postil.mcp.session import Session, origin
from postil.mcp.tool import Effect, Json, ToolSet
from postil.model import values
from postil.model.caller import Trust
from postil.model.checkpoints import CheckpointFilter
from postil.model.errors import BadCall, Denied
from postil.model.escape import fenced, inline
from postil.model.memory import Kind
from postil.model.query import Query
from postil.model.results import Hit, Recall
from postil.model.tokens import take, tokens
from postil.workspace import Workspace

tools = ToolSet("Call `get_recall` at the start of a task, and `save_agent_context` when you stop.")

_MOST_ITEMS, _MOST_POINTERS = 20, 2
_LEVELS = {
    Trust.UNRESTRICTED: "unrestricted",
    Trust.OWNER: "private-self",
    Trust.TRUSTED: "trusted-local",
    Trust.EXTERNAL: "read-only-external",
}
_TEXT = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}


class Filing(TypedDict, total=False):
    """What each of the `add_` tools also takes."""

    domain: Annotated[str, "Comma-separated"]
    project_folder: str
    source_tool: str
    supersedes: Annotated[str, "The id of the one that it replaces"]
    user_confirmed: Annotated[bool, "True only once the user has agreed; until then nothing is saved"]


def _tool(effect: Effect) -> Callable[[Callable[..., Json | str]], Callable[..., str]]:
    def add(function: Callable[..., Json | str]) -> Callable[..., str]:
        @functools.wraps(function)
        def spoken(session: Session, **arguments: Any) -> str:
            try:
                result = function(session, **arguments)
            except Denied as error:
                return f"ENGRAM_GOVERNANCE_REFUSAL: {error}"
            return result if isinstance(result, str) else as_text(result)

        return tools.tool(effect, output=_TEXT)(spoken)

    return add


@_tool(Effect.READS)
def get_recall(
    session: Session,
    project_folder: str = "",
    query: str = "",
    limit: int = 8,
    token_budget: int = 2000,
    include_freshness: bool = True,
    collapse_versions: bool = True,
    include_playbooks: bool = False,
) -> Json:
    """Who the user is, what was last done, and the lessons and decisions that bear on the query or project."""
    workspace = session.workspace(project_folder)
    identity = rows.identity(workspace.layers.identity())
    at_least(1, token_budget=token_budget)
    found = _knowledge(workspace, query, limit, superseded=not collapse_versions)
    # Pointers count towards the limit, and never take its last place from a lesson.
    most = min(_MOST_POINTERS, _clamped(limit) - bool(found.memories)) if include_playbooks else 0
    asked = Query(query, kinds=(Kind.PLAYBOOK,), limit=most, zone=UTC)
    playbooks = workspace.list(asked).memories if most else ()
    item = functools.partial(rows.item, present=workspace.clock() if include_freshness else None)
    pointers = take(playbooks, token_budget // 4, item)
    room = token_budget - (tokens([*map(item, pointers)]) if pointers else 0)
    knowledge = found.memories[: _clamped(limit) - len(pointers)]
    hits = take(knowledge, room, item) + pointers
    _served(session, workspace, hits)
    last = [rows.context(hit) for hit in workspace.checkpoints(Query(), CheckpointFilter(), 1).memories]
    recent = ({"last_tool": e["tool"], "when": e["modified_at"], "session_id": e["session_id"]} for e in last)
    excluded = len(knowledge) + len(playbooks) - len(hits)
    meta = {
        "project": project_folder or str(workspace.name or ""),
        "query": query[:200],
        "token_budget": token_budget,
        "governance": {"excluded_count": excluded, "trust_level": _LEVELS[workspace.caller.trust]},
        "collapsed_versions": found.versions_collapsed,
    }
    return {
        "identity": identity,
        "recent_activity": next(recent, {}),
        "knowledge": [*map(item, hits)],
        "meta": meta | remarks(found),
    }


@_tool(Effect.READS)
def get_identity_card(session: Session) -> str:
    """Who the user is and how they like to work, as Markdown."""
    layer = session.workspace().layers.identity()
    lines = [
        f"- {name.replace('_', ' ').capitalize()}: {inline(str(part))}"
        for name, value in rows.identity(layer).items()
        for part in (value if isinstance(value, list) else [value])
    ]
    text = fenced(layer.content, "markdown") if layer and layer.content.strip() else ""
    unset = "" if layer else "None is set. It is the file `identity.md` in the user scope."
    return "\n\n".join(filter(None, ("# Identity card", "\n".join(lines), text, unset)))


@_tool(Effect.READS)
def get_relevant_knowledge(
    session: Session, project_folder: str, limit: int = 8, include_freshness: bool = False
) -> Json:
    """The lessons and decisions that bear on a project."""
    workspace = session.workspace(project_folder)
    found = _knowledge(workspace, "", limit)
    _served(session, workspace, [*found.memories])
    present = workspace.clock() if include_freshness else None
    return {"items": [rows.item(hit, present) for hit in found.memories]} | remarks(found)


@_tool(Effect.READS)
def get_recent_context(session: Session, tool: str = "", project_folder: str = "", limit: int = 1) -> Json:
    """What the last sessions saved, newest first; with `tool`, only that program's."""
    at_least(0, limit=limit)
    found = session.workspace(project_folder).checkpoints(Query(), CheckpointFilter(tool=tool or None), limit)
    return {"sessions": [rows.context(hit) for hit in found.memories]} | remarks(found)


@_tool(Effect.ADDS)
def save_agent_context(
    session: Session, tool: str, content: str, session_id: str = "", project_folder: str = ""
) -> Json:
    """Save where this session's work stands, as a checkpoint."""
    workspace = session.workspace(project_folder)
    hit = workspace.checkpoint(content, tool=tool, session_id=session_id or None, origin=origin(workspace))
    return _saved(session, hit) | {"tool": tool, "session_id": session_id or hit.memory.id}


@_tool(Effect.ADDS)
def add_lesson(session: Session, summary: str, detail: str = "", **filing: Unpack[Filing]) -> Json:
    """Save something learnt that will matter again."""
    return _add(session, Kind.LESSON, summary, detail, {}, filing)


@_tool(Effect.ADDS)
def add_decision(
    session: Session, question: str, choice: str, reasoning: str = "", **filing: Unpack[Filing]
) -> Json:
    """Save a decision: what was asked, what was chosen, and why."""
    return _add(session, Kind.DECISION, question, f"{choice}\n\n{reasoning}", {"choice": choice}, filing)


@_tool(Effect.ADDS)
def add_playbook(
    session: Session,
    title: str,
    triggers: Annotated[str, "Comma-separated"],
    steps_json: Annotated[Any, "A JSON array of steps: texts, or objects with action and detail"] = "",
    description: str = "",
    **filing: Unpack[Filing],
) -> Json:
    """Save a procedure, with the phrases that should bring it up."""
    fields = {"triggers": values.words(triggers)}
    return _add(session, Kind.PLAYBOOK, title, f"{description}\n\n{_steps(steps_json)}", fields, filing)


def _add(session: Session, kind: Kind, title: str, detail: str, fields: Json, filing: Filing) -> Json:
    workspace, text = session.workspace(filing.get("project_folder")), headed(title, detail)
    workspace.caller.require_writer()
    if not filing.get("user_confirmed"):
        return {
            "status": "confirmation_required",
            "requires_confirmation": True,
            "changed": False,
            "kind": kind.value,
            "content_title": title,
            "content_detail": detail.strip(),
            "instruction": "Show this to the user. If they agree, call again with user_confirmed=true.",
        }
    fields |= {"title": title, "kind": kind, "origin": filing.get("source_tool") or origin(workspace)}
    fields |= {"domain": filing.get("domain"), "supersedes": filing.get("supersedes")}
    return _saved(session, workspace.remember(text, unique=True, fields=fields))


def _steps(given: Any) -> str:
    try:
        steps = json.loads(given) if given and isinstance(given, str) else given or []
        if not isinstance(steps, list):
            raise TypeError
        steps = [{"action": each} if isinstance(each, str) else dict(each) for each in steps]
        steps.sort(key=lambda row: float(row.get("order", 0)))
        texts = [f"{row['action']}\n\n{row.get('detail') or ''}".strip() for row in steps]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadCall('steps_json: give a JSON array such as [{"action": "...", "detail": "..."}].') from None
    items = (f"{n}. " + text.replace("\n", "\n" + " " * len(f"{n}. ")) for n, text in enumerate(texts, 1))
    return "\n".join(line.rstrip() for item in items for line in item.split("\n"))


def _knowledge(workspace: Workspace, query: str, limit: int, superseded: bool = False) -> Recall:
    """The identity is a fact too, but has a place of its own in a reply."""
    asked = Query(
        query, kinds=KNOWLEDGE, limit=_clamped(limit) + 1, budget=0, superseded=superseded, zone=UTC
    )
    found = workspace.relevant(asked)
    hits = [hit for hit in found.memories if hit.memory.ref != "user:identity"]
    return replace(found, memories=tuple(hits[: _clamped(limit)]))


def _clamped(limit: int) -> int:
    return max(1, min(limit, _MOST_ITEMS))


def _served(session: Session, workspace: Workspace, hits: list[Hit]) -> None:
    workspace.record_access(hit.memory for hit in hits)
    session.revisions.note(hits)


def _saved(session: Session, hit: Hit) -> Json:
    session.revisions.note([hit])
    return {"status": "saved", "id": hit.memory.id, "path": hit.memory.path}
