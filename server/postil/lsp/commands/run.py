"""The commands of a playbook's run. The editor's terminal runs a step, never the server."""

from postil.lsp import rows
from postil.lsp.commands.pages import Block, page
from postil.lsp.commands.registry import Call, command
from postil.lsp.commands.teams import offer_to_propose
from postil.lsp.notifications import notifier
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.memory import Kind
from postil.model.run import BlockState, Launch, Run, Step, place_of

_DOINGS = {
    BlockState.PENDING: "is to do again",
    BlockState.FAILED: "failed",
    BlockState.INTERRUPTED: "was interrupted",
}


def _reply(call: Call, run: Run, message: str | None = None, last: Step | None = None) -> Row:
    """`line` is where the cursor belongs now, after the `last` step that was marked."""
    if message is not None:
        notifier.announce()
    if run.checkpoint:
        finished = f"Finished “{rows.label(run.playbook, 80)}”, and left a checkpoint."
        message = " ".join(filter(None, (finished, run.passed_over, *run.doubts[:1])))
        offer_to_propose(call.workspace, run.playbook)
    whole = run.to_json()
    steps = [
        {name: row[name] for name in ("number", "state", "optional", "activity")}
        | {"title": one_line(step.title), "line": step.line - 1}
        | {"script": "\n".join(each.script for each in step.blocks) or None}
        | {"blocks": [each | {"line": each["line"] - 1, "end": each["end"] - 1} for each in row["blocks"]]}
        for step, row in zip(run.steps, whole["steps"], strict=True)
    ]
    where = {"ref": call.reference, "uri": server.uri(run.playbook.file)} | rows.folder_of(call.workspace)
    said = {"title": rows.label(run.playbook), "message": notice(message or "") or None}
    places = {"line": _next_line(run, last), "here": _at_cursor(call, run)}
    return whole | where | said | places | {"steps": steps, "warning": run.warnings and notice(run.warnings)}


def _next_line(run: Run, last: Step | None) -> int | None:
    """Return the line of what is next. A rollback that has begun goes on, before the failed step is taken again."""
    rest = (
        (each for each in run.steps[last.number - 1 :] if each.group == last.group)
        if last and last.group
        else ()
    )
    step = next((each for each in (*rest, *run.remaining[:1]) if not run.state_of(each).settled), None)
    block = step and run.next_block(step)
    return step and (step.blocks[block - 1].line if block and block > 1 else step.line) - 1


def _at_cursor(call: Call, run: Run) -> Row | None:
    """Return the step at the cursor, else the next, with the block if the cursor is in one of several."""
    line = call.selection.start.line + 1 if call.selection else 0
    step = next((each for each in reversed(run.steps) if each.line <= line), None)
    if not (step := step or next(iter(run.remaining or run.steps), None)):
        return None
    inside = (number for number, each in enumerate(step.blocks, 1) if each.line <= line <= each.end)
    return {"step": step.number, "block": next(inside, None) if len(step.blocks) > 1 else None}


@command("postil.run.get")
def get(call: Call) -> Row:
    return _reply(call, call.workspace.runs.get(call.reference))


@command("postil.run.start")
def start(call: Call) -> Row:
    run = call.workspace.runs.start(
        call.reference,
        call.get("params", dict),
        resume=bool(call.get("resume", bool)),
        first=call.get("from", int),
    )
    place = rows.place(call.workspace.name, call.workspace.starters.scope_for(Kind.CHECKPOINT))
    ending = f"Finishing saves a checkpoint to {place}."
    said = f"Started “{rows.label(run.playbook, 80)}”. {ending} {run.warnings or ''}"
    return _reply(call, run, said.strip()) | {"ending": notice(ending)}


@command("postil.run.mark")
def mark(call: Call) -> Row:
    number, block, status = call.need("step", int), call.get("block", int), call.get("exit", int)
    state = call.need("state", str) if status is None else BlockState.DONE
    run = call.workspace.runs.mark(
        call.reference, number, state, block=block, status=status, note=call.get("note", str)
    )
    step = run.steps[number - 1] if number <= len(run.steps) else None
    if not step or call.get("announce", bool):  # A lens shows the new state by itself.
        return _reply(call, run, "", step)
    states = run.block_states[number - 1]
    now = states[block - 1] if block and block <= len(states) else run.state_of(step)
    said = f"{place_of(step, block).capitalize()} {_DOINGS.get(now, f'is {now}')}"
    return _reply(call, run, f"{said}{f' with exit status {status}' if status else ''}.", step)


@command("postil.run.abandon")
def abandon(call: Call) -> Row:
    return _reply(call, call.workspace.runs.abandon(call.reference), "Abandoned the run.")


@command("postil.run.log")
def log(call: Call) -> Row:
    logged = call.workspace.runs.log(call.reference)
    text, title = logged.markdown(), f"Runs of {rows.label(logged.playbook, 80)}"
    blocks = map(Block, text.split("\n\n", 1))  # The heading stands alone, so that Copy stays beside it.
    return logged.to_json() | page(title, call.workspace, blocks) | {"text": text}


@command("postil.run.prepare")
def prepare(call: Call) -> Row:
    _require_trust()
    values = {str(name): str(value) for name, value in (call.get("values", dict) or {}).items()}
    launch = call.workspace.runs.prepare(
        call.reference, call.need("step", int), call.get("block", int), values
    )
    notifier.announce()
    return _launch(launch) | {"playbook": rows.label(call.workspace.runs.get(call.reference).playbook)}


@command("postil.run.command")
def step_command(call: Call) -> Row:
    _require_trust()
    return _launch(call.workspace.runs.launch(call.reference, call.need("step", int), call.get("block", int)))


def _require_trust() -> None:
    if not server.settings.trusted:
        raise Refused("This workspace is not trusted, so no step runs. Trust it in your editor first.")


def _launch(launch: Launch) -> Row:
    return launch.to_json() | {"warning": launch.warning and notice(launch.warning), "lacks": launch.lacks}
