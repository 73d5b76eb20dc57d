"""The commands behind a sidebar and a status bar."""

import contextlib
from collections.abc import Sequence

from postil import __version__
from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.rows import Row
from postil.lsp.server import server
from postil.model.errors import Refused
from postil.model.results import Hit, Mark
from postil.workspace import Workspace

_SIDEBAR_ROWS = 100


def _marks(call: Call) -> Sequence[Mark]:
    """The first of each memory about the open file."""
    marks = call.workspace.margin.marks(call.file, call.unsaved) if call.file else []
    return list({mark.hit.memory.uid: mark for mark in reversed(marks)}.values())[::-1]


def _newest(workspace: Workspace, kind: str, limit: int) -> Sequence[Hit]:
    return workspace.recall(kind=kind, limit=limit, budget=0, record=False).memories


def _playbook(workspace: Workspace, hit: Hit) -> Row:
    row = rows.row(hit)
    run = workspace.runs.get(row["ref"])
    return row | {"badges": row["badges"] + [rows.progress(run)] * run.active}


@command("postil.overview")
def overview(call: Call) -> Row:
    workspace, workspaces = call.workspace, server.folders.around(call.folder)
    plan, drifted = workspace.active_plan(), [hit for each in workspaces for hit in each.drafts.drifted()]
    return {
        "file": [rows.row(mark.hit) | {"line": mark.line - 1} for mark in _marks(call)],
        "plan": plan and rows.row(plan),
        "checkpoints": [rows.row(hit) for hit in _newest(workspace, "checkpoint", 5)],
        "playbooks": [_playbook(workspace, hit) for hit in _newest(workspace, "playbook", _SIDEBAR_ROWS)],
        "review": [rows.row(hit, len(workspaces) > 1) for hit in drifted[:_SIDEBAR_ROWS]],
        "indexing": server.folders.indexing,
    }


@command("postil.status")
def status(call: Call) -> Row:
    workspace = call.workspace
    reply = workspace.recall("*", limit=0, budget=0, record=False)
    teams = []
    with contextlib.suppress(Refused):  # A damaged config is among recall's problems.
        teams = [each.name for each in workspace.teams.list() if each.serving]
    return {
        "version": __version__,
        "name": workspace.name,
        "folder": workspace.root and server.uri(workspace.root),
        "memories": reply.total_matches,
        "here": len(_marks(call)),
        "doubtful": sum(len(each.drafts.drifted()) for each in server.folders.around(call.folder)),
        "indexing": server.folders.indexing,
        "notes": list(reply.notes),
        "teams": teams,
    }
