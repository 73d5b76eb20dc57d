"""Making, switching and finishing plans."""

from postil.lsp import rows
from postil.lsp.commands.pages import as_json
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row, folder_of
from postil.lsp.server import server
from postil.model.memory import Kind
from postil.model.results import Hit

_MOST_PLANS = 30


@command("postil.plans")
def plans(call: Call) -> Row:
    """List what can be done about plans now. `saves` names the other file that a choice rewrites."""
    workspace = call.project
    active = workspace.active_plan()
    waiting = workspace.recall(
        kind="plan", status=["active", "proposed"], limit=_MOST_PLANS, budget=0, record=False
    ).memories
    saves = {"saves": [server.uri(active.memory.file)] if active else []}

    def choice(verb: str, name: str, plan: Hit) -> list[Row]:
        title = f"{verb} “{rows.label(plan.memory, 60)}”"
        where = {"description": rows.place_of(plan)}
        return [each | where for each in as_json([offer(title, name, rows.target(plan) | saves)])]

    new = offer("Make a new plan…", "postil.client.plan", folder_of(workspace) | saves | {"new": True})
    where = rows.place(workspace.name, workspace.starters.scope_for(Kind.PLAN))
    choices = [each | {"description": where} for each in as_json([new])]
    if active:
        finish = [] if active.memory.source else choice("Finish", "postil.plan.complete", active)
        choices = [*choice("Open", "postil.open", active), *finish, *choices]
    for plan in waiting:
        if not plan.memory.source and not (active and plan.memory.uid == active.memory.uid):
            choices += choice("Switch to", "postil.plan.activate", plan)
    return folder_of(workspace) | {"active": active and rows.row(active), "choices": choices}


@command("postil.plan.save")
def save(call: Call) -> Row:
    hit = call.project.save_plan(
        call.get("text", str) or "", scope=call.get("scope", str), title=call.get("title", str)
    )
    return rows.reported(hit, f"{{}} is the active plan, in {rows.place_of(hit)}.")


@command("postil.plan.activate")
def activate(call: Call) -> Row:
    return rows.reported(call.workspace.activate_plan(call.reference), "{} is the active plan.")


@command("postil.plan.complete")
def complete(call: Call) -> Row:
    return rows.reported(call.project.complete_plan(call.get("ref", str)), "Finished the plan {}.")
