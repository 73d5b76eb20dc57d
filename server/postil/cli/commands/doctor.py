import click

from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint
from postil.setup import orphans
from postil.setup.diagnosis import Diagnosis, Level
from postil.setup.doctor import examine

_COLOURS = {Level.OK: "green", Level.NOTE: "cyan", Level.WARNING: "yellow", Level.ERROR: "red"}


@click.command("doctor")
@click.option("--relink", metavar="ID", help="Give this workspace the private memories of a deleted clone.")
@invoked
def command(invocation: Invocation, relink: str | None) -> int:
    """Name what is wrong, with the remedy. Exits with 1 if there is an error."""
    workspace = invocation.workspace
    chosen = [relink] if relink else []
    if not relink and invocation.can_ask:
        chosen = [each.id for each in orphans.orphans(workspace) if each.likely and _wanted(each)]
    found = [
        Diagnosis("private", Level.OK, f"Relinked the private memories ({each.memories:,}) of {each.root}.")
        for each in (orphans.relink(workspace, project_id) for project_id in chosen)
    ]
    found += examine(workspace)
    healthy = all(each.level is not Level.ERROR for each in found)
    data = {"ok": healthy, "checks": [each._asdict() for each in found]}
    invocation.report(data, lambda: "\n".join(map(_row, found)))
    return 0 if healthy else 1


def _wanted(orphan: orphans.Orphan) -> bool:
    return click.confirm(
        f"A deleted clone at {line(orphan.root)} left private memories ({orphan.memories:,}). Use them here?"
    )


def _row(found: Diagnosis) -> str:
    level = paint(found.level.ljust(7), _COLOURS[found.level], bold=found.level is not Level.OK)
    return f"{level}  {found.subject.ljust(9)}  {paint(line(found.message), dim=found.level is Level.OK)}"
