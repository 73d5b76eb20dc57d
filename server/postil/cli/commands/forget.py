import click

from postil.cli.invocation import Invocation, invoked, memory_argument
from postil.cli.output import line
from postil.model import escape
from postil.model.memory import Scope
from postil.model.teams import next_step


@click.command("forget")
@memory_argument
@click.option(
    "--purge", is_flag=True, help="Leave no trace in the trash or the index. This cannot be undone."
)
@invoked
def command(invocation: Invocation, reference: str, purge: bool) -> None:
    """Move a memory to the trash. Of a team's memory, draft its retirement."""
    aftermath = invocation.workspace.aftermath(reference, purge=purge)
    memory = invocation.workspace.forget(reference, purge=purge)
    kept = " If it was committed, git's history still has it." if memory.scope.reach else ""
    said = (
        f"Purged {memory.title}.{kept}"
        if purge
        else f"Forgot {memory.title}. To undo: {escape.command('postil', 'restore', memory.id)}"
    )
    if memory.scope is Scope.TEAM:
        retired = f"Retired {memory.title}. {next_step(memory)}"
        said = f"Purged your drafts of {memory.title}. The team's stays." if purge else retired
    result = {
        "id": memory.id,
        "title": memory.title,
        "scope": memory.scope,
        "path": memory.path,
        "purged": purge,
    } | ({"draft": True} if memory.draft and not purge else {})
    invocation.report(
        result | aftermath.to_json(), lambda: "\n".join(map(line, (said, *aftermath.sentences)))
    )
