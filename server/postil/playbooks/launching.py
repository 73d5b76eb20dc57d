"""Preparing a command: what it is, where it runs, and what the person should know before saying yes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from postil.markdown.shell import SHELLS, invisible_slips, placeholders, variables
from postil.model.errors import Refused
from postil.model.escape import one_line, visible
from postil.model.memory import Memory
from postil.model.params import is_secret
from postil.model.run import Block, BlockState, Launch, Need, Run, Step, place_of
from postil.playbooks.record import Record
from postil.playbooks.session import Prepared, Session
from postil.playbooks.terminal import Terminal

_HARMLESS = re.compile(
    r"(?:cwd|excludeFromRunAll|optional|id|name|title|filename|category|tags?|terminalRows|mimeType|interactive"
    r"|closeTerminalOnSuccess|linenums|hl_lines|showLineNumbers|copy|frame|wrap|script|session|console)=.*"
    r"|\w+=(?:false|no|never|)|promptEnv=auto|skipPrompts=true|(?:interpreter|shell)=(?:\S*/)?(?:ba)?sh"
)
"""Attributes that are honoured, or that change only how Runme or a site shows a block."""
_RUNME_FIELDS = ("shell", "skipPrompts")


def blocks_of(run: Run, step: Step, block: int | None) -> list[Block]:
    """Return the block with that number, or all that the step requires. Raises Refused if they cannot be run."""
    numbers = step.required if block is None else [block] if 1 <= block <= len(step.blocks) else []
    if not (blocks := [step.blocks[number - 1] for number in numbers]):
        raise Refused(
            f"Step {step.number} of {run.playbook.path} has no such shell block. Do it by hand, then tick it."
        )
    for each in blocks:
        if visible(each.script) != each.script:
            raise Refused(
                f"{run.playbook.path}:{each.line}: the command holds control characters, so what is shown "
                "would not be what runs. Remove them."
            )
    return blocks


def prepared(
    run: Run,
    step: Step,
    block: int | None,
    record: Record,
    session: Session,
    terminal: Terminal,
    lacking: Sequence[Need],
) -> Prepared:
    """Return a block's command, or with None all of a step's as one, with its folder, params and warnings."""
    blocks = blocks_of(run, step, block)
    script, language = "\n".join(each.script for each in blocks), blocks[0].language
    own_folders = {dict(each.attributes).get("cwd") for each in blocks}
    if len(own_folders) > 1:
        raise Refused(
            f"{run.playbook.path}:{blocks[0].line}: this step's blocks run in different folders. Run them one by one."
        )
    own_folder = own_folders.pop()
    cwd, gone = _folder(run, blocks[0], own_folder, record, terminal.root)
    given = {name: terminal.environment.get(name, value) for name, value in run.params.items()}
    defaults = {each.name: each.default for each in run.playbook.params}
    secret = {
        name
        for name in given
        if name in session.secrets or (is_secret(name) and given[name] != defaults[name])
    }
    shown = [
        f"{name}={'(hidden)' if name in secret else session.hidden(visible(given[name]))}" for name in given
    ]
    set_earlier = {each.name for each in lacking if each.source}
    unset = (f"${name}" for name in terminal.unset(script, language) if name not in set_earlier)
    blanks = [*placeholders(script), *unset]
    read = variables(script, language).read
    empty = [f"${name}" for name in read if name in session.stamps and not terminal.environment.get(name)]
    warnings = [
        run.warnings,
        *_unfinished_commands(run, step, blocks),
        gone and f"The folder {one_line(gone)} is gone, so this would run in {one_line(cwd)}.",
        _ignored_attributes(run.playbook, blocks),
        *invisible_slips(script, language),
        empty and f"An earlier step left {', '.join(empty)} empty.",
        blanks and f"Nothing fills in {', '.join(blanks)}.",
    ]
    shell = terminal.shell(script, language)
    launch = Launch(
        one_line(step.title),
        script,
        language,
        shell.argv,
        terminal.own | given,
        shown,
        cwd,
        " ".join(each for each in warnings if isinstance(each, str) and each) or None,
        step.number,
        block,
        place_of(step, block),
        visible(step.prose(block or 1)),
    )
    return Prepared(run, launch, shell, bool(own_folder))


def _unfinished_commands(run: Run, step: Step, blocks: Sequence[Block]) -> Iterator[str]:
    for block, state in zip(step.blocks, run.block_states[step.number - 1], strict=True):
        if state is BlockState.INTERRUPTED and block in blocks:
            yield "It was interrupted last time, so it may have done part of its work, or be running still."
    for other in run.steps:
        if run.activity(other) is BlockState.RUNNING:
            yield f"Step {other.number} is still running."


def _ignored_attributes(playbook: Memory, blocks: Sequence[Block]) -> str | None:
    """Name the attributes that would change the run under Runme."""
    pairs = [(name, str(playbook.extra[name])) for name in _RUNME_FIELDS if name in playbook.extra]
    pairs += (pair for each in blocks for pair in each.attributes)
    is_own = {("interpreter", each.language) for each in blocks if each.language in SHELLS}
    typed = (one_line(f"{name}={value}")[:80] for name, value in pairs if (name, value) not in is_own)
    named = [each for each in dict.fromkeys(typed) if not _HARMLESS.fullmatch(each)]
    return (
        f"Postil does not honour {', '.join(named)}: this runs as a plain shell command." if named else None
    )


def _folder(run: Run, block: Block, own: str | None, record: Record, root: Path) -> tuple[str, str | None]:
    """Return where a block runs, and the folder that the run was in if that is gone."""
    playbook, general = run.playbook, run.playbook.extra.get("cwd")
    general = general if isinstance(general, str) else None
    has_moved = record.details.moved or run.folder != "."
    if not own and (has_moved or not general):
        folder = os.path.normpath(root / run.folder)
        return (folder, None) if os.path.isdir(folder) else (str(root), run.folder)
    # As in Runme, `cwd` counts from the playbook's folder. Where that leads nowhere, it counts from the root.
    beside = Path(playbook.file).parent
    starts = [beside, root] if beside.is_relative_to(root) else [root]
    places = [Path(os.path.realpath(each / (general or "") / (own or ""))) for each in starts]
    found = next((each for each in places if os.path.isdir(each)), places[0])
    where, typed = f"{playbook.path}:{block.line if own else 1}", one_line(own or general or "")[:200]
    if not found.is_relative_to(root):
        raise Refused(
            f"{where}: the `cwd` {typed} lies outside the workspace. Use `cd` in the command instead."
        )
    if not os.path.isdir(found):
        raise Refused(f"{where}: the `cwd` {typed} is not a folder. Create {found}, or correct it.")
    return str(found), None
