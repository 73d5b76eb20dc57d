"""Opening a memory in the user's own editor."""

import click

from postil.cli import rendering
from postil.cli.invocation import Invocation
from postil.model.errors import Refused
from postil.model.results import Hit


def edit_in_editor(invocation: Invocation, reference: str) -> Hit:
    """Open a memory in the editor, read it again, and point out any mistake while it is fresh."""
    workspace = invocation.workspace
    file = workspace.editable(reference)
    try:
        click.edit(filename=file)
    except click.ClickException as error:
        raise Refused(f"{error.format_message()}. Set VISUAL or EDITOR, or open {file} yourself.") from None
    hit = workspace.show(file, record=False)
    for problem in hit.memory.problems:
        rendering.problem(problem)
    return hit
