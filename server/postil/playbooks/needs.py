"""The variables that a command must not run without, because an earlier step should have set them."""

from collections.abc import Sequence
from typing import NamedTuple

from postil.markdown.shell import POWERSHELLS, variables
from postil.model.run import Block, BlockState, Need, Offer, Run, block_keys_of, place_of
from postil.playbooks.record import Record
from postil.playbooks.session import Session
from postil.playbooks.terminal import Terminal, is_shells_own


class _Setter(NamedTuple):
    source: Offer
    exported: bool
    """Whether a program may depend on the variable without the script naming it."""
    is_due: bool
    """False if the block is optional, or ran to its end without setting it."""


def needs(
    run: Run, blocks: Sequence[Block], record: Record, session: Session, terminal: Terminal
) -> list[Need]:
    """Return what the blocks lack: variables that earlier blocks set, then the blanks that nothing sets."""
    script, language = "\n".join(each.script for each in blocks), blocks[0].language
    read, assigned = variables(script, language)
    if language in POWERSHELLS:
        read = {name.lower(): fallback for name, fallback in read.items()}
    found = {}
    for name, (source, exported, is_due) in _setters(run, blocks[0], record).items():
        stored = record.details.variables.get(name)
        if is_shells_own(name) or session.stamps.get(name) == (stored.stamp if stored else ""):
            continue
        fallback = read.get(name.lower() if language in POWERSHELLS else name)
        if not is_due and (fallback is not False or name in terminal.environment):
            continue
        if fallback is not None:
            found[name] = Need(name, f"{source.title} sets it", None, not fallback, source)
        elif exported and name not in assigned:
            why = f"{source.title} exports it; leave it empty to go on without"
            found[name] = Need(name, why, None, False, source)
    blanks = (name for name in terminal.unset(script, language) if name not in found)
    return [
        *found.values(),
        *(Need(name, "the command reads it, and it is not set", None, False) for name in blanks),
    ]


def _setters(run: Run, before: Block, record: Record) -> dict[str, _Setter]:
    """Return each variable that a block above sets, by its text or as it was seen to."""
    details, found, sources = record.details, dict[str, _Setter](), {}
    for step, keys, states in zip(run.steps, block_keys_of(run.steps), run.block_states, strict=True):
        for number, (block, key, state) in enumerate(zip(step.blocks, keys, states, strict=True), 1):
            if block.line >= before.line:
                break
            source = sources[key] = Offer(place_of(step, number), step.number, number)
            is_behind = state is BlockState.DONE or key in details.elsewhere
            is_due = key not in details.reported and (is_behind or not (step.optional or block.optional))
            for name, exported in variables(block.script, block.language).assigned.items():
                if is_due or name not in found:
                    found[name] = _Setter(source, exported and is_behind and is_due, is_due)
    for name, stored in details.variables.items():
        if stored.block in sources and not (name in found and found[name].is_due):
            found[name] = _Setter(sources[stored.block], stored.exported, True)
    return found
