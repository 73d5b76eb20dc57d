"""The checkpoint that a finished run leaves, so that recall and the briefing know of it."""

import contextlib

from postil.authoring.journal import Journal
from postil.library.library import Library
from postil.markdown.credentials import masked
from postil.markdown.steps import steps
from postil.model.escape import command, fenced, inline
from postil.model.memory import Memory, Scope
from postil.model.run import Run, StepState, keys_of
from postil.playbooks.record import Record
from postil.store.team_copy import Reviewed

_MOST_STEPS = 500


def leave_checkpoint(library: Library, run: Run, record: Record) -> Memory:
    """Save what the run did. Agents read checkpoints, so of a draft it has only the words that the team has too."""
    playbook, public = run.playbook, _reviewed(library, run.playbook)
    titles = {each.title for each in steps(public.body, public.body_line)} if public else set()
    names = [] if playbook.draft else [each.name for each in playbook.params]
    params = {name: value for name, value in record.progress.params.items() if name in names}
    title = " ".join((public.title if public else playbook.id).split())
    rows = [
        f"# Ran {'a draft of ' if playbook.draft else ''}{title}",
        "",
        f"Playbook: [[{playbook.ref}]]",
        "",
    ]
    rows += (f"- {name}: {inline(value)}" for name, value in params.items())
    rows += [""] if params else []
    for step, state, key in zip(run.steps[:_MOST_STEPS], run.states, keys_of(run.steps), strict=False):
        own = record.details.ticked_with.get(key, {})
        other = "".join(
            f", with {name}={inline(own[name])}" for name in own if params.get(name, own[name]) != own[name]
        )
        word = "optional, not taken" if step.optional and state is StepState.PENDING else state
        rows.append(
            f"{step.number}. {step.title if step.title in titles else 'A step of the draft'} ({word}{other})"
        )
    rows += ["", run.passed_over] if run.passed_over else []
    rows += ["", "For each command, with its time and exit status:", ""]
    rows.append(fenced(command("postil", "run", playbook.ref, log=True), "text"))
    fields = {"tags": ["run"], "sensitivity": playbook.sensitivity}
    scope = Scope.PRIVATE if library.root else Scope.USER
    return Journal(library).checkpoint(masked("\n".join(rows)), fields, scope)


def _reviewed(library: Library, playbook: Memory) -> Memory | None:
    """Return the playbook itself or, for a draft, the team's own if it has one."""
    if not playbook.draft:
        return playbook
    folder, name = library.scopes.folder_of(playbook.file) or (None, "")
    with contextlib.suppress(OSError):
        if isinstance(folder, Reviewed):
            return folder.reviewed_memory(name)
    return None
