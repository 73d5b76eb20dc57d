"""Where a memory would go, so that a prompt can say so before anything is written."""

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.rows import Row, folder_of
from postil.lsp.server import server
from postil.model.errors import Refused
from postil.model.memory import Kind, Scope
from postil.workspace import Workspace

_KINDS = {
    Kind.LESSON: "something learnt the hard way",
    Kind.DECISION: "what was chosen, and why",
    Kind.CONVENTION: "how it is done here",
    Kind.WORKAROUND: "a stopgap, and when it can go",
    Kind.INCIDENT: "what broke, and what mended it",
    Kind.PLAYBOOK: "steps to follow",
    Kind.FACT: "something that is so",
}
_SCOPES = {
    Scope.PROJECT: "in .postil/, for everyone who works here",
    Scope.PRIVATE: "yours, in this project",
    Scope.USER: "yours, in every project",
}


def _workspace(call: Call) -> Workspace:
    """A note on code stays with that code. A commit, and the record of work, belong to the open project."""
    is_journal = call.get("kind", str) in (Kind.CHECKPOINT, Kind.PLAN)
    return call.project if is_journal or call.get("history", bool) else call.owner


@command("postil.destination")
def destination(call: Call) -> Row:
    """`undecided` means that nothing on show tells which of several folders is meant."""
    if call.get("ref", str):
        workspace = call.workspace
        scope = workspace.starters.successor_scope(call.reference)
    else:
        workspace = _workspace(call)
        scope = workspace.starters.scope_for(call.get("kind", str), call.get("scope", str))
    others = {each.root: each for each in (workspace, *server.folders.given()) if each.root}
    scopes = _SCOPES if workspace.root else {Scope.USER: _SCOPES[Scope.USER]}
    return folder_of(workspace) | {
        "scope": scope.value,
        "place": rows.place(workspace.name, scope),
        "undecided": len(others) > 1 and not call.names_a_project and workspace is call.project,
        "folders": [
            folder_of(each) | {"label": each.name, "description": str(each.root)} for each in others.values()
        ],
        "scopes": [{"label": name.value, "description": what} for name, what in scopes.items()],
        "kinds": [{"label": name.value, "description": what} for name, what in _KINDS.items()],
    }


@command("postil.promotions")
def promotions(call: Call) -> Row:
    """List where a memory can be promoted to. `to` and `team` are what `postil.promote` takes."""
    workspace = call.workspace
    hit = workspace.show(call.reference, record=False)

    def choice(to: Scope, description: str, team: str | None = None) -> Row:
        label = rows.place(workspace.name, to, team)
        return {"label": label, "description": description, "to": to.value, "team": team}

    names = [rows.team_of(hit)] if hit.memory.scope is Scope.TEAM else rows.teams(workspace)
    choices = [choice(Scope.TEAM, "commit it on a branch; nothing is pushed", each) for each in names]
    if hit.memory.scope is Scope.PROJECT:
        choices.append(choice(Scope.PRIVATE, "take it out of the project, for your eyes only"))
    elif hit.memory.scope is not Scope.TEAM and workspace.root:
        choices.insert(0, choice(Scope.PROJECT, "move it into .postil/, to commit with your work"))
    if not choices:
        raise Refused("There is nowhere to promote it to. Open a project's folder, or join a team.")
    return {"choices": choices}
