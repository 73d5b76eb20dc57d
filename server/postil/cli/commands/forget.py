from typing import Any

import click

from postil.cli.invocation import Invocation, invoked, memory_argument, memory_names
from postil.cli.output import line
from postil.model import escape
from postil.model.aftermath import Aftermath
from postil.model.memory import Memory, Scope
from postil.model.teams import next_step


@click.command("forget")
@memory_argument
@click.argument("more", metavar="[ID]...", nargs=-1, shell_complete=memory_names)
@click.option(
    "--purge", is_flag=True, help="Leave no trace in the trash or the index. This cannot be undone."
)
@invoked
def command(invocation: Invocation, reference: str, more: tuple[str, ...], purge: bool) -> None:
    """Move memories to the trash: all of them, or none. Of a team's memory, draft its retirement."""
    if more:
        return _forget_several(invocation, (reference, *more), purge)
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
    result = _row(memory, purge) | ({"draft": True} if memory.draft and not purge else {})
    return invocation.report(
        result | aftermath.to_json(), lambda: "\n".join(map(line, (said, *aftermath.sentences)))
    )


def _forget_several(invocation: Invocation, references: tuple[str, ...], purge: bool) -> None:
    each_alone = [invocation.workspace.aftermath(each, purge=purge) for each in references]
    memories = invocation.workspace.forget_all(references, purge=purge)
    aftermath = Aftermath.joined(each_alone, memories)
    said = [f"{'Purged' if purge else 'Forgot'} {each.title}." for each in memories]
    if not purge:
        said.append(f"To undo: {escape.command('postil', 'restore', *(each.id for each in memories))}")
    elif any(each.scope.reach for each in memories):
        said.append("Git's history still has those that were committed.")
    invocation.report(
        {"memories": [_row(each, purge) for each in memories]} | aftermath.to_json(),
        lambda: "\n".join(map(line, (*said, *aftermath.sentences))),
    )


def _row(memory: Memory, purged: bool) -> dict[str, Any]:
    return {
        "id": memory.id,
        "title": memory.title,
        "scope": memory.scope,
        "path": memory.path,
        "purged": purged,
    }
