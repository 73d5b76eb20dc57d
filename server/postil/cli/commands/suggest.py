import click

from postil.cli import commits
from postil.cli.editing import edit_in_editor
from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint, warn
from postil.cli.recall_flags import from_here
from postil.model.commits import Commit
from postil.model.errors import Refused
from postil.model.escape import command as shell_command
from postil.model.query import DEFAULT_LIMIT

_NOTHING = "No commit is left to suggest: none gives a reason for code that still stands."
_QUESTION = "[k]eep as a memory, keep and [e]dit, [s]kip for good, decide [l]ater, or [q]uit"


@click.command("suggest")
@click.argument("path", required=False)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=DEFAULT_LIMIT,
    metavar="N",
    help="At most this many (default 10).",
)
@invoked
def command(invocation: Invocation, path: str | None, limit: int) -> None:
    """List the commits most worth keeping as memories.

    They are fixes and reverts that say why, and whose lines still stand. On a terminal, keep, edit or skip each.
    """
    found = invocation.workspace.history.suggest(path and from_here(invocation, path), limit)
    for note in () if invocation.json else found.notes:
        warn(note)
    if found.commits and invocation.can_ask:
        _go_through(invocation, found.commits)
        return
    keep = (
        found.commits
        and f"\n\nTo keep one: {shell_command('postil', 'remember', from_=found.commits[0].short)}"
    )
    invocation.report(found.to_json(), lambda: f"{commits.listed(found.commits)}{keep}" if keep else _NOTHING)


def _go_through(invocation: Invocation, suggested: tuple[Commit, ...]) -> None:
    workspace, kept = invocation.workspace, 0
    for number, commit in enumerate(suggested, 1):
        click.echo(
            f"\n{paint(f'{number} of {len(suggested)}', 'magenta', bold=True)}  {commits.brief(commit, whole=True)}"
        )
        for anchor in workspace.history.anchors(commit):
            click.echo(
                f"  {paint('anchor', 'green')}  {line(anchor.at)}  {paint(line(anchor.quote or ''), dim=True)}"
            )
        choice = click.prompt(f"\n{_QUESTION}", "l", type=click.Choice("keslq", False), show_choices=False)
        if choice == "q":
            break
        if choice == "s":
            workspace.history.skip(commit.hash)
        elif choice in "ke":
            try:
                memory = workspace.remember_commit(commit.hash).memory
                kept += 1
                click.echo(f"{paint('Saved', 'green', bold=True)} {line(memory.path)}")
                if choice == "e":
                    edit_in_editor(invocation, memory.file)
            except Refused as error:
                warn(str(error), "error")
    if kept:
        click.echo(f"\nKept {kept}. Commit .postil/ to share what you kept with your team.")
