import click

from postil.cli import output
from postil.cli.invocation import Invocation, invoked, memory_argument
from postil.model.escape import visible
from postil.model.teams import Promotion


@click.command("promote")
@memory_argument
@click.option("--to", required=True, type=click.Choice(["project", "team"]), help="The wider scope.")
@click.option("--team", metavar="NAME", help="Which team, if several serve this workspace.")
@invoked
def command(invocation: Invocation, reference: str, to: str, team: str | None) -> None:
    """Share a memory with the project, or propose it to a team.

    To the project, the file moves into the workspace. To a team, it is committed on a new branch for you
    to push. Credentials, and memories marked confidential or secret, are refused.
    """
    promotion = invocation.workspace.teams.promote(reference, to, team)
    invocation.report(promotion.to_json(), lambda: _described(promotion))
    for warning in promotion.warnings:
        output.warn(warning, "warning")


def _described(promotion: Promotion) -> str:
    lines = [output.paint(output.line(promotion.title), bold=True), output.line(promotion.message)]
    if promotion.team:
        steps = filter(None, (*promotion.commands, promotion.url))
        lines += ["", *(f"  {output.paint(visible(step), 'cyan')}" for step in steps), ""]
        lines.append("Your own copy stays. After the merge, `postil team sync` brings the team's.")
    return "\n".join(lines)
