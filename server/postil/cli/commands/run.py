import click

from postil.cli.invocation import Invocation, invoked, memory_names
from postil.cli.playbook_run import PlaybookRun, outline
from postil.model.errors import BadCall


@click.command("run")
@click.argument("reference", metavar="PLAYBOOK", shell_complete=memory_names)
@click.option("--param", "pairs", multiple=True, metavar="NAME=VALUE", help="Otherwise it is asked for.")
@click.option("--restart", is_flag=True, help="Begin again instead of resuming.")
@click.option(
    "--status", is_flag=True, help="Show the steps and the progress, and run nothing. So does --json."
)
@click.option("--abandon", is_flag=True, help="Drop the progress, and run nothing.")
@invoked
def command(
    invocation: Invocation, reference: str, pairs: tuple[str, ...], restart: bool, status: bool, abandon: bool
) -> int:
    """Walk through a playbook. Each command is shown, and runs only when you say so."""
    if not all("=" in pair for pair in pairs):
        raise BadCall("--param takes NAME=VALUE, as in --param VERSION=1.4.0.")
    runs = invocation.workspace.runs
    run = runs.abandon(reference) if abandon else runs.get(reference)
    if abandon or status or invocation.json:
        invocation.report(run.to_json(), lambda: outline(run))
        return 0
    return PlaybookRun(invocation.workspace, run).through(dict(pair.split("=", 1) for pair in pairs), restart)
