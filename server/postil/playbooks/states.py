"""From a run's record to the states of the playbook's steps as they are now, and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from postil.markdown.steps import speaks_of_failure
from postil.model import values
from postil.model.escape import one_line
from postil.model.run import BlockState, Offer, Run, Step, StepState, block_keys_of, keys_of, place_of
from postil.playbooks.first_release import first_steps
from postil.playbooks.record import Record


def with_progress(run: Run, record: Record, is_alive: Callable[[str], bool]) -> Run:
    """Return the run with the progress that still applies to it. `is_alive` takes a running block's key."""
    progress, details, keys = record.progress, record.details, keys_of(run.steps)
    inherited = dict(_from_first_release(run, record)) if progress.states.keys() - set(keys) else {}
    states, block_states = [], []
    for step, key, block_keys in zip(run.steps, keys, block_keys_of(run.steps), strict=True):
        stored = StepState(progress.states[key]) if key in progress.states else None
        blocks = [
            BlockState(details.blocks.get(own) or inherited.get(block.line) or BlockState.PENDING)
            for block, own in zip(step.blocks, block_keys, strict=True)
        ]
        if stored is None:
            stored = step_state(step, blocks) if blocks else inherited.get(step.line, StepState.PENDING)
        elif blocks:
            blocks = _agreeing(step, blocks, stored)
        for number, own in enumerate(block_keys):
            if own in details.running:
                blocks[number] = BlockState.RUNNING if is_alive(own) else BlockState.INTERRUPTED
        states.append(stored)
        block_states.append(tuple(blocks))
    run = replace(
        run,
        states=tuple(states),
        block_states=tuple(block_states),
        params={
            each.name: progress.params[each.name]
            for each in run.playbook.params
            if each.name in progress.params and (progress.params[each.name] or each.default is not None)
        },
        folder=progress.folder,
        started=values.moment(progress.started) if progress.started else None,
        finished=values.moment(progress.finished) if progress.finished else None,
        token=record.token,
        checkpoint=None,
    )
    return replace(run, recovery=tuple(_recovery(run)), caution=_changed_params(run, record))


def step_state(step: Step, blocks: Sequence[BlockState]) -> StepState:
    """Return the state that a step's blocks add up to."""
    own = [blocks[number - 1] for number in step.required]
    if BlockState.FAILED in own:
        return StepState.FAILED
    if not all(each.settled for each in own):
        return StepState.PENDING
    return StepState.DONE if BlockState.DONE in own else StepState.SKIPPED


def _agreeing(step: Step, blocks: list[BlockState], stored: StepState) -> list[BlockState]:
    """A step's stored state counts for more than its blocks', since the first release changes only that."""
    unsettled = {number for number in step.required if not blocks[number - 1].settled}
    if stored.settled:
        return [BlockState(stored) if n in unsettled else each for n, each in enumerate(blocks, 1)]
    if not unsettled:
        blocks, unsettled = [BlockState.PENDING] * len(blocks), set(step.required)
    if stored is StepState.FAILED and not any(each.went_wrong for each in blocks):
        blocks[min(unsettled) - 1] = BlockState.FAILED
    return blocks


def write_states(run: Run, record: Record, changed: Sequence[Step]) -> None:
    """Write a run's states into its record, with those of the `changed` steps as the first release reads them."""
    keys, states, blocks = keys_of(run.steps), record.progress.states, record.details.blocks
    for key, state in zip(keys, run.states, strict=True):
        if key in states or state is not StepState.PENDING:
            states[key] = state
    for block_keys, block_states in zip(block_keys_of(run.steps), run.block_states, strict=True):
        for key, each in zip(block_keys, block_states, strict=True):
            if key in blocks or each is not BlockState.PENDING:
                blocks[key] = BlockState.PENDING if each is BlockState.RUNNING else each
    numbers = {step.number for step in changed}
    for key, old in _first_release_steps(run) if changed else ():
        own = [each.number for each in _overlapping(run.steps, old)]
        if numbers.intersection(own):
            order = (StepState.FAILED, StepState.PENDING, StepState.DONE, StepState.SKIPPED)
            states[key] = min((run.states[number - 1] for number in own), key=order.index)


def _overlapping(steps: Sequence[Step], other: Step) -> Sequence[Step]:
    first = bisect_left(steps, other.line, key=lambda step: step.end)
    return steps[first : bisect_right(steps, other.end, key=lambda step: step.line)]


def _first_release_steps(run: Run) -> list[tuple[str, Step]]:
    """Return the first release's steps that are not also ours, with their keys."""
    old, keys = first_steps(run.playbook.body, run.playbook.body_line), set(keys_of(run.steps))
    return [(key, step) for key, step in zip(keys_of(old), old, strict=True) if key not in keys]


def _from_first_release(run: Run, record: Record) -> Iterator[tuple[int, StepState]]:
    """Yield the lines of the blocks, and of the steps without any, that the first release has ticked."""
    old = _first_release_steps(run)
    steps = [step for _, step in old]
    states = {step.number: StepState(record.progress.states.get(key, "pending")) for key, step in old}
    for step in steps:
        state = states[step.number]
        yield from ((block.line, state) for block in step.blocks[: None if state.settled else 1])
    for step in run.steps:
        own = [] if step.blocks else [states[each.number] for each in _overlapping(steps, step)]
        if own and all(state.settled for state in own):
            yield step.line, StepState.DONE if StepState.DONE in own else StepState.SKIPPED


def _recovery(run: Run) -> Iterator[Offer]:
    """Yield the remedies within each step that went wrong, then the next step of each optional section."""
    wrong = [step for step in run.remaining if run.state_of(step).went_wrong]
    for step in wrong:
        states = run.block_states[step.number - 1]
        first = next((number for number, each in enumerate(states, 1) if each.went_wrong), len(states))
        for number in range(first + 1, len(states) + 1):
            prose = step.prose(number)
            if not states[number - 1].settled and (
                step.blocks[number - 1].optional or speaks_of_failure(prose)
            ):
                title = one_line(prose.rpartition("\n\n")[2])[:80] or place_of(step, number).capitalize()
                yield Offer(title, step.number, number)
    groups = set()
    for step, state in zip(run.steps, run.states, strict=True) if wrong else ():
        if step.optional and not state.settled and (step.group or step.number) not in groups:
            groups.add(step.group or step.number)
            title = f"{step.group}: {step.title}" if step.group not in (None, step.title) else step.title
            yield Offer(one_line(title), step.number, run.next_block(step))


def _changed_params(run: Run, record: Record) -> str | None:
    """Say which steps were taken with a value that a param no longer has."""
    if not run.active:
        return None
    steps: dict[str, list[str]] = {}
    for step, key in zip(run.steps, keys_of(run.steps), strict=True):
        for name, value in record.details.ticked_with.get(key, {}).items():
            if run.params.get(name, value) != value:
                steps.setdefault(f"{name}={one_line(value)}", []).append(str(step.number))
    said = (f"Step {', '.join(each[:12])} was taken with {pair}." for pair, each in steps.items())
    return " ".join(said) or None
