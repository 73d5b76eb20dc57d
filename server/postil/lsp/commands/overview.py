"""The commands behind a sidebar and a status bar."""

import contextlib
from collections.abc import Sequence

from postil import __version__
from postil.lsp import commits, rows
from postil.lsp.commands.browse import as_nodes
from postil.lsp.commands.registry import Call, command
from postil.lsp.commands.review import in_doubt
from postil.lsp.rows import Row
from postil.lsp.server import server
from postil.model.errors import BadCall
from postil.model.escape import one_line, visible
from postil.model.memory import Kind
from postil.model.results import Hit, Mark
from postil.workspace import Workspace

_SIDEBAR_ROWS = 100
_CHECKPOINTS = 5


def _marks(call: Call) -> Sequence[Mark]:
    """Return the first mark of each memory that is anchored in the open file."""
    marks = server.folders.marks(call.file, call.unsaved) if call.file else []
    return list({mark.hit.memory.uid: mark for mark in reversed(marks)}.values())[::-1]


def _mentioning(call: Call) -> list[Row]:
    """Return the memories that name the open file, or a symbol in it, without being anchored there."""
    with contextlib.suppress(BadCall):  # The file is not saved yet, or lies outside the workspace.
        if call.file:
            found = server.folders.holding(call.file).recall(
                at=call.file, limit=_SIDEBAR_ROWS, budget=0, record=False
            )
            return [rows.row(hit) | {"line": 0} for hit in found.memories if hit.mentioned]
    return []


def _newest(workspace: Workspace, kind: str, limit: int) -> Sequence[Hit]:
    return workspace.recall(kind=kind, limit=limit, budget=0, record=False).memories


def _playbooks(workspace: Workspace) -> list[Row]:
    found = []
    for node in as_nodes(workspace, _newest(workspace, "playbook", _SIDEBAR_ROWS)):
        row = node["memory"]
        run = workspace.runs.get(row["ref"])
        found.append(
            row | {"badges": row["badges"] + [run.progress] * run.active, "below": node.get("below")}
        )
    return found


def _open_runs(workspace: Workspace) -> list[Row]:
    return [
        rows.row(hit)
        | {"description": one_line(f"{run.whereabouts} · started {run.age}"), "run": run.to_json()}
        for run in workspace.runs.unfinished()
        for hit in workspace.linked(run.playbook.ref)[:1]
    ]


def _damaged(workspaces: Sequence[Workspace], drifted: Sequence[Hit]) -> list[Row]:
    """Return the files that fail `check` for another reason than drift, each with its first error."""
    counted, found = {hit.memory.file for hit in drifted}, []
    for workspace in workspaces:
        for file, problems in workspace.failures.known.items():
            first = next((each for each in problems if not each.anchor), None)
            if first and file not in counted:
                said = {"label": one_line(first.path.rpartition("/")[2]), "message": one_line(first.message)}
                found.append({"uri": server.uri(file), "line": max(0, first.line - 1)} | said)
    return found


@command("postil.overview")
def overview(call: Call) -> Row:
    workspace = call.project
    workspaces, most = server.folders.beside(workspace), max(1, call.get("checkpoints", int) or _CHECKPOINTS)
    plan, drifted = workspace.active_plan(), in_doubt(workspaces)
    checkpoints = _newest(workspace, "checkpoint", most + 1)
    return {
        "file": [rows.row(mark.hit) | {"line": mark.line - 1} for mark in _marks(call)] + _mentioning(call),
        "runs": _open_runs(workspace),
        "plan": plan and rows.row(plan),
        "checkpoints": [
            rows.row(hit) | {"text": visible(hit.memory.body.strip())} for hit in checkpoints[:most]
        ],
        "earlier": len(checkpoints) > most,
        "playbooks": _playbooks(workspace),
        "review": [rows.row(hit, len(workspaces) > 1) for hit in drifted[:_SIDEBAR_ROWS]],
        "damaged": _damaged(workspaces, drifted)[:_SIDEBAR_ROWS],
        "indexing": server.folders.indexing,
    }


@command("postil.status")
def status(call: Call) -> Row:
    workspace = call.project
    workspaces = server.folders.beside(workspace)
    reply = workspace.recall("*", limit=0, budget=0, record=False)
    drifted = in_doubt(workspaces)
    opened = server.folders.holding(call.file).drafts.saved_in(call.file) if call.file else []
    return rows.folder_of(workspace) | {
        "version": __version__,
        "name": workspace.name,
        "memories": reply.total_matches,
        "suggests": commits.leads_to_history(workspace),
        "here": len(_marks(call)),
        "is_memory": bool(opened),
        "is_playbook": any(hit.memory.kind is Kind.PLAYBOOK for hit in opened),
        "is_draft": any(hit.memory.draft or hit.twin for hit in opened),
        "doubtful": len(drifted),
        "damaged": len(_damaged(workspaces, drifted)),
        "indexing": server.folders.indexing,
        "notes": list(reply.notes),
        "teams": rows.teams(workspace),
    }
