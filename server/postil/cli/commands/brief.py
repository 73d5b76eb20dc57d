import click

from postil.cli import output
from postil.cli.invocation import Invocation, invoked
from postil.hooks import briefing
from postil.setup.agents import AGENTS, Moment


@click.command("brief")
@click.option(
    "--for", "agent", required=True, type=click.Choice(list(AGENTS)), help="The agent whose hook asks."
)
@click.option(
    "--on",
    "moment",
    type=click.Choice([each.value for each in Moment]),
    default=Moment.START.value,
    help="Which hook asks. After `compaction`, the session's `next` gets the briefing once.",
)
@invoked
def command(invocation: Invocation, agent: str, moment: str) -> None:
    """Print the briefing for an agent's start hook.

    `postil setup` puts this into the agent's config. The agent sees what its --caller name may see over MCP.
    """
    output.print_json(briefing.answer(invocation.folder or ".", agent, Moment(moment)))
