"""The checkpoint that a finished run leaves, so that recall and the briefing know of it."""

from postil.authoring.journal import Journal
from postil.library.library import Library
from postil.markdown.credentials import masked
from postil.model.escape import command, fenced, inline
from postil.model.memory import Memory, Scope
from postil.model.run import Run, StepState, keys_of
from postil.playbooks.record import Record

_MOST_STEPS = 500


def leave_checkpoint(library: Library, run: Run, record: Record) -> Memory:
    playbook, params = run.playbook, record.progress.params
    rows = [f"# Ran {' '.join(playbook.title.split())}", "", f"Playbook: [[{playbook.ref}]]", ""]
    rows += (f"- {name}: {inline(value)}" for name, value in params.items())
    rows += [""] * bool(params)
    for step, state, key in zip(run.steps[:_MOST_STEPS], run.states, keys_of(run.steps), strict=False):
        own = record.details.ticked_with.get(key, {})
        other = "".join(
            f", with {name}={inline(own[name])}" for name in own if params.get(name, own[name]) != own[name]
        )
        word = "optional, not taken" if step.optional and state is StepState.PENDING else state
        rows.append(f"{step.number}. {step.title} ({word}{other})")
    rows += ["", run.passed_over] if run.passed_over else []
    rows += ["", "For each command, with its time and exit status:", ""]
    rows.append(fenced(command("postil", "run", playbook.ref, log=True), "text"))
    fields = {"tags": ["run"], "sensitivity": playbook.sensitivity}
    scope = Scope.PRIVATE if library.root else Scope.USER
    return Journal(library).checkpoint(masked("\n".join(rows)), fields, scope)
