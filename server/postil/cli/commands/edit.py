import click

from postil.cli.editing import edit_in_editor
from postil.cli.invocation import Invocation, invoked, memory_argument
from postil.cli.output import line
from postil.model.errors import BadCall
from postil.model.teams import next_step


@click.command("edit")
@memory_argument
@click.option("--discard", is_flag=True, help="Move your draft of a team's memory to the trash.")
@click.option("--merge", is_flag=True, help="Bring the team's changes into your draft.")
@invoked
def command(invocation: Invocation, reference: str, discard: bool, merge: bool) -> None:
    """Open a memory in $VISUAL or $EDITOR. Of a team's memory, that makes a draft."""
    if discard and merge:
        raise BadCall("Give --discard or --merge, not both.")
    if discard or merge:
        versions = invocation.workspace.teams.versions
        outcome = versions.discard(reference) if discard else versions.merge(reference)
        invocation.report(outcome.to_json(), lambda: line(outcome.message))
        return
    hit = edit_in_editor(invocation, reference)
    invocation.report(hit.to_json(), lambda: line(next_step(hit.memory)))
