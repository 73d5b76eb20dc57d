"""The option that names a git host, and the question where the repository does not tell."""

import click

from postil.cli.invocation import Invocation
from postil.model.teams import Host

_HOSTS = click.Choice([each.value for each in Host])
host_option = click.option("--host", type=_HOSTS, help="Whose files to write. Default: the remote's host.")
install_option = click.option(
    "--install", metavar="URL|PATH", help="Where CI gets Postil. Default: where this one came from."
)


def choose_host(invocation: Invocation, folder: str, given: str | None) -> Host | None:
    """Return the host that was given, else the repository's, else the answer of a person at a terminal."""
    known = given or invocation.workspace.teams.host_of(folder)
    if not known and invocation.can_ask:
        known = click.prompt("Where is this repository hosted?", Host.GITHUB.value, type=_HOSTS)
    return Host(known) if known else None
