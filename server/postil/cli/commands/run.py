import click

from postil.cli.invocation import Invocation, invoked, memory_names
from postil.cli.output import warn
from postil.cli.playbook_run import PlaybookRun, outline
from postil.model.errors import BadCall
from postil.model.run import step_named


@click.command("run")
@click.argument("reference", metavar="PLAYBOOK", shell_complete=memory_names)
@click.option("--param", "pairs", multiple=True, metavar="NAME=VALUE", help="Otherwise it is asked for.")
@click.option("--restart", is_flag=True, help="Begin again instead of resuming.")
@click.option("--from", "first", metavar="STEP", help="Start at this step, where a colleague stopped.")
@click.option("--step", "only", metavar="STEP", help="Take just this step, such as a rollback.")
@click.option(
    "--status", is_flag=True, help="Show the steps and the progress, and run nothing. So does --json."
)
@click.option("--log", is_flag=True, help="Print what each run did, as Markdown, and run nothing.")
@click.option("--abandon", is_flag=True, help="Drop the progress, and run nothing. The log stays.")
@invoked
def command(
    invocation: Invocation,
    reference: str,
    pairs: tuple[str, ...],
    restart: bool,
    first: str | None,
    only: str | None,
    status: bool,
    log: bool,
    abandon: bool,
) -> int:
    """Walk through a playbook. Each command is shown, and runs only when you say so.

    STEP is a step's number, or words of its title.
    """
    if not all("=" in pair for pair in pairs):
        raise BadCall("--param takes NAME=VALUE, as in --param VERSION=1.4.0.")
    if first and only:
        raise BadCall("Give --from or --step, not both.")
    runs = invocation.workspace.runs
    run = runs.abandon(reference) if abandon else runs.get(reference)
    if log:
        logged = runs.log(reference)
        invocation.report(logged.to_json(), lambda: logged.markdown().rstrip())
        return 0
    if abandon or status or invocation.json:
        invocation.report(run.to_json(), lambda: outline(run))
        if run.warnings and not invocation.json:
            warn(run.warnings, "warning")
        return 0
    given, run = dict(pair.split("=", 1) for pair in pairs), runs.ready(run)
    numbers = (None if each is None else step_named(run, each).number for each in (first, only))
    return PlaybookRun(invocation.workspace, run).through(given, restart, *numbers)
