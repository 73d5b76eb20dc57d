"""The lenses of a playbook: its run above the title, and what can be done above each step and block."""

from collections.abc import Iterator

from lsprotocol import types

from postil.lsp import rows
from postil.lsp.commands.registry import offer
from postil.lsp.documents import Document
from postil.lsp.rows import Row
from postil.lsp.server import server
from postil.model.results import Hit
from postil.model.run import BlockState, Run, Step
from postil.workspace import Workspace

_SETTLED = {BlockState.DONE: "✓ Done (undo)", BlockState.SKIPPED: "– Skipped (undo)"}
_AGAIN = {BlockState.FAILED: "✗ Failed: run again", BlockState.INTERRUPTED: "⚠ Interrupted: run again"}
_MOST_REMEDIES = 3


def in_playbook(
    workspace: Workspace, hit: Hit, document: Document
) -> Iterator[tuple[int, types.Command | None]]:
    """A run follows the saved file, so a step that has been edited or moved since has no lens."""
    target = rows.target(hit)
    run = workspace.runs.get(target["ref"])
    if not run.steps or run.playbook.conflicted:
        return
    top = next(
        (n for n in range(run.playbook.body_line - 1, run.steps[0].line) if document.line(n).strip()), 0
    )
    if run.active:
        yield top, offer(f"Running: {run.progress} (abandon)", "postil.run.abandon", target)
    else:
        again = f"again (last finished {run.finished.astimezone():%Y-%m-%d})" if run.finished else "a run"
        yield top, offer(f"▶ Start {again}", "postil.client.run", target)
    if run.started:
        yield top, offer("Log", "postil.client.runLog", target)
    for step in run.steps:
        if not document.text.startswith(step.text, document.offset(types.Position(step.line - 1, 0))):
            continue
        yield from ((step.line - 1, each) for each in _at_step(run, step, target))
        for number, block in enumerate(step.blocks, 1) if len(step.blocks) > 1 else ():
            state, own = run.block_states[step.number - 1][number - 1], {"step": step.number, "block": number}
            title = f"▶ Run {'optional ' * block.optional}block {number} of {len(step.blocks)}"
            yield from ((block.line - 1, each) for each in _actions(run, step, state, title, target | own))


def _at_step(run: Run, step: Step, target: Row) -> Iterator[types.Command | None]:
    """Running a step offers only its next block, so the lens names that."""
    state, own = run.state_of(step), target | {"step": step.number}
    title = f"▶ Run {'optional ' * step.optional}step" if step.blocks else None
    yield from _actions(run, step, state, title, own)
    if run.active and state.went_wrong and not step.optional and server.settings.trusted:
        for each in [each for each in run.recovery if run.steps[each.step - 1].blocks][:_MOST_REMEDIES]:
            yield offer(
                f"↩ {each.title[:50]}",
                "postil.client.runStep",
                target | {"step": each.step, "block": each.block},
            )


def _actions(
    run: Run, step: Step, state: BlockState, title: str | None, own: Row
) -> Iterator[types.Command | None]:
    if state is BlockState.RUNNING:
        yield offer("● Running…", "postil.run.get", own)
        return
    is_shown = run.active or step.optional
    if is_shown and state.settled:
        yield offer(_SETTLED[state], "postil.run.mark", own | {"state": BlockState.PENDING})
        return
    if title and server.settings.trusted:
        block = own.get("block") or (is_shown and run.next_block(step)) or step.required[0]
        yield offer(
            _AGAIN.get(state, title) if is_shown else title, "postil.client.runStep", own | {"block": block}
        )
    elif title:
        yield offer("Trust this workspace to run it", "postil.client.trust", {})
    if run.active:
        yield offer("Mark done", "postil.run.mark", own | {"state": BlockState.DONE})
        yield offer("Skip", "postil.run.mark", own | {"state": BlockState.SKIPPED})
