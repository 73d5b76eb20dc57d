"""The commands of a playbook's run. The editor's terminal runs a step, never the server."""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.notifications import notifier
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.params import is_secret
from postil.model.run import Run
from postil.playbooks.terminal import Terminal, command_line, placeholders


class _Shell(NamedTuple):
    """What a run's steps have left for the next. A step's `argv` writes that to `state` as it ends."""

    terminal: Terminal
    state: Path


_shells: dict[str, _Shell] = {}


def _reply(call: Call, run: Run, message: str | None = None) -> Row:
    if message is not None:
        notifier.changed()
    if not run.active:
        _shells.pop(run.playbook.uid, None)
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
    runs, resume = call.workspace.runs, bool(call.get("resume", bool))
    before = runs.get(call.reference)
    run = runs.start(call.reference, call.get("params", dict), resume=resume)
    if not (resume and before.active and before.params == run.params):
        _shells.pop(run.playbook.uid, None)
    return _reply(call, run, f"Started “{rows.label(run.playbook, 80)}”. {run.warning or ''}".strip())


@command("postil.run.mark")
def mark(call: Call) -> Row:
    runs, folder = call.workspace.runs, None
    if shell := _shells.get(runs.get(call.reference).playbook.uid):
        shell.terminal.take_up(shell.state)
        shell.state.unlink(missing_ok=True)
        folder = shell.terminal.folder
    return _reply(
        call, runs.mark(call.reference, call.need("step", int), call.need("state", str), folder), ""
    )


@command("postil.run.abandon")
def abandon(call: Call) -> Row:
    return _reply(call, call.workspace.runs.abandon(call.reference), "Abandoned the run.")


@command("postil.run.command")
def step_command(call: Call) -> Row:
    if not server.settings.trusted:
        raise Refused("This workspace is not trusted, so no step runs. Trust it in your editor first.")
    workspace, number = call.workspace, call.need("step", int)
    root, run = workspace.root or Path.home(), workspace.runs.get(call.reference)
    script, params, warning = workspace.runs.command(call.reference, number)
    step, state = run.steps[number - 1], workspace.home.cache / f"step-{uuid.uuid4().hex}.json"
    terminal, state = _shells.setdefault(run.playbook.uid, _Shell(Terminal(root, run.folder, params), state))
    values = {name: terminal.environment.get(name, value) for name, value in params.items()}
    carried = {name: value for name, value in terminal.environment.items() if os.environ.get(name) != value}
    blanks = [*placeholders(script), *(f"${name}" for name in terminal.unset(script))]
    warnings = [warning, blanks and f"Nothing fills in {', '.join(blanks)}."]
    return {
        "title": one_line(step.title),
        "script": script,
        "language": step.blocks[0].language,
        "argv": command_line(script, step.blocks[0].language, state),
        "environment": carried | values,
        "shown": [
            f"{name}={'(hidden)' if is_secret(name) else one_line(value)}" for name, value in values.items()
        ],
        "cwd": os.path.normpath(root / terminal.folder),
        "warning": notice(" ".join(each for each in warnings if isinstance(each, str))) or None,
    }
