import click

from postil.cli import output, proposals
from postil.cli.invocation import Invocation, invoked, memory_argument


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
    workspace, asks = invocation.workspace, invocation.can_ask
    promotion = proposals.promote(workspace, reference, to, team, force=force, can_ask=asks)
    invocation.report(promotion.to_json(), lambda: proposals.described(promotion))
    for warning in promotion.warnings:
        output.warn(warning, "warning")
