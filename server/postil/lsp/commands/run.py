"""The commands of a playbook's run. The editor's terminal runs a step, never the server."""

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.notifications import notifier
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.run import Run


def _reply(call: Call, run: Run, message: str | None = None) -> Row:
    if message is not None:
        notifier.changed()
    if run.checkpoint:
        message = f"Finished “{rows.label(run.playbook, 80)}”, and left a checkpoint."
    steps = [
        {"number": step.number, "title": one_line(step.title), "line": step.line - 1, "state": state.value}
        | {"script": "\n".join(each.script for each in step.blocks) or None}
        for step, state in zip(run.steps, run.states, strict=True)
    ]
    root = call.workspace.root
    where = {"ref": call.reference, "folder": root and server.uri(root), "uri": server.uri(run.playbook.file)}
    said = {"title": rows.label(run.playbook), "message": notice(message or "") or None}
    return run.to_json() | where | said | {"steps": steps, "warning": run.warning and notice(run.warning)}


@command("postil.run.get")
def get(call: Call) -> Row:
    return _reply(call, call.workspace.runs.get(call.reference))


@command("postil.run.start")
def start(call: Call) -> Row:
    run = call.workspace.runs.start(
        call.reference, call.get("params", dict), resume=bool(call.get("resume", bool))
    )
    return _reply(call, run, f"Started “{rows.label(run.playbook, 80)}”. {run.warning or ''}".strip())


@command("postil.run.mark")
def mark(call: Call) -> Row:
    run = call.workspace.runs.mark(call.reference, call.need("step", int), call.need("state", str))
    return _reply(call, run, "")


@command("postil.run.abandon")
def abandon(call: Call) -> Row:
    return _reply(call, call.workspace.runs.abandon(call.reference), "Abandoned the run.")


@command("postil.run.command")
def step_command(call: Call) -> Row:
    if not server.settings.trusted:
        raise Refused("This workspace is not trusted, so no step runs. Trust it in your editor first.")
    launch = call.workspace.runs.launch(call.reference, call.need("step", int))
    return launch._asdict() | {"warning": launch.warning and notice(launch.warning)}
