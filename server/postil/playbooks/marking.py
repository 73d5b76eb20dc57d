"""Recording that a step or a block has begun, ended, or was ticked by hand."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from postil.markdown.credentials import masked
from postil.markdown.shell import variables
from postil.model.errors import Refused
from postil.model.params import is_secret
from postil.model.run import BlockState, Run, Step, StepState, block_keys_of, keys_of, place_of
from postil.model.run_log import Event
from postil.playbooks.record import Record, Variable
from postil.playbooks.run_store import RunStore
from postil.playbooks.session import Prepared, Session
from postil.playbooks.states import step_state, write_states

_ACTIONS = {BlockState.PENDING: "reopened", BlockState.FAILED: "ran", BlockState.RUNNING: "interrupted"}
"""A command's event is written as interrupted when it begins, and is put right when it ends."""


class Mark(NamedTuple):
    """A new state for a step, or for one of its blocks."""

    step: Step
    block: int | None
    state: BlockState
    exit: int | None = None
    note: str | None = None
    prepared: Prepared | None = None
    """The command, if the mark is about a running of it."""


def require_idle(run: Run, step: Step, block: int | None) -> None:
    states = run.block_states[step.number - 1]
    if BlockState.RUNNING in (states[block - 1 : block] if block else states):
        raise Refused(
            f"{place_of(step, block).capitalize()} is running already. Wait for it, or close its terminal."
        )


class Marker:
    """Applies marks to one run's record, within its transaction."""

    def __init__(self, store: RunStore, run: Run, record: Record) -> None:
        self._store, self.run, self._record = store, run, record
        self._session = store.session(record.token)
        self._keys, self._block_keys = keys_of(run.steps), block_keys_of(run.steps)
        self._changed: list[Step] = []

    def mark(self, mark: Mark) -> None:
        step, state, details = mark.step, mark.state, self._record.details
        keys, blocks = self._block_keys[step.number - 1], list(self.run.block_states[step.number - 1])
        numbers = self._meant(mark, blocks)
        # The process that has marked a command as running may end it, even if it did not prepare it.
        is_own = state.went_wrong or mark.exit is not None
        is_own = is_own and any(self._store.locks.is_ours(self._record.token, key) for key in keys)
        if state is BlockState.RUNNING or not (mark.prepared or is_own):
            require_idle(self.run, step, mark.block)
        event = self._event(mark, numbers)
        if state is BlockState.RUNNING:
            self._store.locks.hold(self._record.token, keys[numbers[0] - 1])
            details.running[keys[numbers[0] - 1]] = event._asdict()
        else:
            begun = [
                details.running.pop(keys[each - 1]) for each in numbers if keys[each - 1] in details.running
            ]
            if begun:
                event = Event(**begun[0])._replace(
                    action=event.action, exit=event.exit, note=event.note, ended=event.time
                )
            if event.action == "ran" or state.went_wrong or self._changes_state(mark, numbers):
                self._record.log(event=event._asdict())
        for number in numbers:
            blocks[number - 1] = state
            self._forget_outcome(keys[number - 1])
            if state is not BlockState.RUNNING:
                self._store.locks.free(self._record.token, keys[number - 1])
        if state is BlockState.DONE or state.went_wrong:
            self._keep_variables(mark, numbers)
        if state is BlockState.PENDING:
            details.ticked_with.pop(self._keys[step.number - 1], None)
        elif state is BlockState.DONE:
            details.ticked_with[self._keys[step.number - 1]] = event.params
        self._set(step, _step_state(mark, blocks), blocks)
        if (state.went_wrong or state is BlockState.RUNNING) and not step.optional:
            self._reopen_rollbacks()

    def skip_to(self, first: Step) -> None:
        """Make a step the next one: settle those before it as somebody else's, and open it and those after it."""
        for step in self.run.steps:
            state, keys = self.run.states[step.number - 1], self._block_keys[step.number - 1]
            if step.number < first.number and not step.optional and not state.settled:
                self.mark(
                    Mark(step, None, BlockState.SKIPPED, note=f"The run went on from step {first.number}.")
                )
                self._record.details.elsewhere += keys
            elif step.number >= first.number and state.settled:
                self.mark(Mark(step, None, BlockState.PENDING))

    def finish(self, *, may_finish: bool) -> bool:
        """Store the states, and say whether they have just finished the run."""
        progress, is_over = self._record.progress, not self.run.remaining
        if is_over and may_finish:
            self._restore_rollbacks()
        write_states(self.run, self._record, self._changed)
        if is_over == bool(progress.finished) or (is_over and not may_finish):
            return False
        progress.finished = self._store.now() if is_over else None
        self._record.log(outcome="finished" if is_over else "open", ended=progress.finished)
        return is_over

    def _meant(self, mark: Mark, blocks: Sequence[BlockState]) -> list[int]:
        """Return the numbers of the blocks that a mark is about."""
        if mark.block:
            return [mark.block]
        if mark.state is BlockState.PENDING:
            return list(range(1, len(blocks) + 1))
        unsettled = [number for number in mark.step.required if not blocks[number - 1].settled]
        if mark.prepared or not unsettled:
            return mark.step.required
        return unsettled if mark.state.settled else unsettled[:1]

    def _changes_state(self, mark: Mark, numbers: Sequence[int]) -> bool:
        """Say whether a mark changes anything: two editors may both send one tick."""
        blocks = self.run.block_states[mark.step.number - 1]
        before = [blocks[number - 1] for number in numbers] or [self.run.state_of(mark.step)]
        return any(each is not mark.state for each in before)

    def _event(self, mark: Mark, numbers: Sequence[int]) -> Event:
        step, prepared, session = mark.step, mark.prepared, self._session
        ran = mark.state is BlockState.DONE and (prepared is not None or mark.exit is not None)
        script = "\n".join(step.blocks[number - 1].script for number in numbers)
        params = prepared.launch.environment if prepared else self.run.params
        names = (name for name in session.public(self.run.params) if name in params and not is_secret(name))
        return Event(
            self._store.now(),
            step.number,
            masked(step.title),
            "ran" if ran else _ACTIONS.get(mark.state, mark.state.value),
            masked(script) if script and mark.state is not BlockState.PENDING else None,
            0 if ran and mark.exit is None else mark.exit,
            {name: _clean(params[name], session) for name in names},
            self.run.playbook.revision,
            _clean(mark.note, session) if mark.note else None,
            mark.block if len(step.blocks) > 1 else None,
            session.terminal.relative(prepared.launch.cwd) if prepared and session.terminal else None,
        )

    def _forget_outcome(self, key: str) -> None:
        details = self._record.details
        details.reported = [each for each in details.reported if each != key]
        details.elsewhere = [each for each in details.elsewhere if each != key]

    def _keep_variables(self, mark: Mark, numbers: Sequence[int]) -> None:
        """Keep the variables and the folder that a command has left. One done by hand set them in another shell."""
        details, terminal, stamp = self._record.details, self._session.terminal, os.urandom(6).hex()
        keys = self._block_keys[mark.step.number - 1]
        outcome = mark.prepared and mark.prepared.shell.outcome()
        is_done = mark.state is BlockState.DONE
        for number in numbers if is_done and not outcome else ():
            block = mark.step.blocks[number - 1]
            for name, exported in variables(block.script, block.language).assigned.items():
                details.variables[name] = Variable(stamp, exported, keys[number - 1])
        if not (mark.prepared and outcome and terminal):
            return
        terminal.take_variables(outcome)
        details.reported += (keys[number - 1] for number in numbers if is_done)
        for name, value in outcome.values.items():
            details.variables.pop(name, None)
            self._session.stamps.pop(name, None)
            if value is not None:
                details.variables[name] = Variable(stamp, name in outcome.exported, keys[numbers[-1] - 1])
                self._session.stamps[name] = stamp
        is_lost = not os.path.isdir(terminal.root / self._record.progress.folder)
        if is_done and not mark.prepared.stays and (outcome.folder or is_lost):
            folder = outcome.folder or mark.prepared.launch.cwd
            self._record.progress.folder, details.moved = terminal.relative(folder), True

    def _reopen_rollbacks(self) -> None:
        """Open the rollbacks that answered an earlier failure, since this attempt may need them too."""
        for step, state in zip(self.run.steps, self.run.states, strict=True):
            if step.group and state.settled:
                states = [state, *self.run.block_states[step.number - 1]]
                self._record.details.set_aside[self._keys[step.number - 1]] = [each.value for each in states]
                self._set(step, StepState.PENDING, [BlockState.PENDING] * len(step.blocks))

    def _restore_rollbacks(self) -> None:
        """A finished run shows the rollbacks that it took, though they were opened again since."""
        for step, key in zip(self.run.steps, self._keys, strict=True):
            states = self._record.details.set_aside.pop(key, None)
            if states and self.run.state_of(step) is BlockState.PENDING:
                self._set(step, StepState(states[0]), [BlockState(each) for each in states[1:]])

    def _set(self, step: Step, state: StepState, blocks: Sequence[BlockState]) -> None:
        run, at = self.run, step.number - 1
        self.run = replace(
            run,
            states=(*run.states[:at], state, *run.states[at + 1 :]),
            block_states=(*run.block_states[:at], tuple(blocks), *run.block_states[at + 1 :]),
        )
        self._changed.append(step)


def _step_state(mark: Mark, blocks: Sequence[BlockState]) -> StepState:
    """A command that was stopped has failed, as far as its step goes. One that vanished has only not been done."""
    if mark.state is BlockState.INTERRUPTED and mark.exit and mark.block in (None, *mark.step.required):
        return StepState.FAILED
    if mark.block is None and mark.state not in (BlockState.RUNNING, BlockState.INTERRUPTED):
        return StepState(mark.state)
    return step_state(mark.step, blocks)


def _clean(text: str, session: Session) -> str:
    return masked(session.hidden(text))[:2000]
