import click

from postil.cli import output
from postil.cli.hosts import can_ask
from postil.cli.invocation import Invocation, invoked, memory_argument
from postil.model.errors import Unseen
from postil.model.escape import visible
from postil.model.teams import Promotion


@click.command("promote")
@memory_argument
@click.option(
    "--to", required=True, type=click.Choice(["project", "team", "private", "user"]), help="The new scope."
)
@click.option("--team", metavar="NAME", help="Which team, if several serve this workspace.")
@click.option(
    "--force", is_flag=True, help="Propose it although it lacks lines of the team's, or they deleted it."
)
@invoked
def command(invocation: Invocation, reference: str, to: str, team: str | None, force: bool) -> None:
    """Share a memory with the project, propose it or your draft to a team, or take it back.

    To a team, it is committed on a branch for you to push, merged with what the team has changed meanwhile.
    Otherwise the file moves. Credentials, and memories marked confidential or secret, are never shared.
    """
    teams = invocation.workspace.teams
    try:
        promotion = teams.promote(reference, to, team, force=force)
    except Unseen as doubt:
        if not can_ask(invocation):
            raise
        output.warn(str(doubt), "warning")
        click.confirm("Propose yours as it stands?", abort=True)
        promotion = teams.promote(reference, to, team, force=True)
    invocation.report(promotion.to_json(), lambda: _described(promotion))
    for warning in promotion.warnings:
        output.warn(warning, "warning")


def _described(promotion: Promotion) -> str:
    lines = [output.paint(output.line(promotion.title), bold=True), output.line(promotion.message)]
    if promotion.team:
        steps = filter(None, (*promotion.commands, promotion.url))
        lines += ["", *(f"  {output.paint(visible(step), 'cyan')}" for step in steps), ""]
        lines.append("Yours stays until `postil team sync` finds it merged.")
    return "\n".join(lines)
