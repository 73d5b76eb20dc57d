import click

from postil.cli.invocation import Invocation, invoked
from postil.hooks import after_tool
from postil.hooks.agents import AGENTS


@click.command("hook")
@click.option("--for", "agent", required=True, metavar="AGENT", help=f"One of {', '.join(AGENTS)}.")
@invoked
def command(invocation: Invocation, agent: str) -> None:
    """Give an agent the memories that its last tool call touched.

    `postil setup` puts this into the agent's config. It reads the agent's event from standard input, and always
    exits with 0. `postil doctor` shows what went wrong.
    """
    after_tool.main(agent, invocation.folder)
