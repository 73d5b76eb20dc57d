import click

from postil.cli import rendering
from postil.cli.invocation import Invocation, invoked


@click.command("restore")
@click.argument("reference", metavar="ID")
@click.argument("more", metavar="[ID]...", nargs=-1)
@invoked
def command(invocation: Invocation, reference: str, more: tuple[str, ...]) -> None:
    """Bring memories back from the trash."""
    hits = [invocation.workspace.restore(each) for each in (reference, *more)]
    if more:
        invocation.report(
            {"memories": [hit.to_json() for hit in hits]}, lambda: rendering.several(hits, "Restored")
        )
    else:
        invocation.report(hits[0].to_json(), lambda: rendering.saved(hits[0], "Restored"))
