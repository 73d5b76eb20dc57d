import os
from collections import Counter

import click

from postil.cli import output
from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint
from postil.model.imports import TOOLS, Outcome
from postil.model.memory import Scope


@click.command("import")
@click.argument("tool", type=click.Choice(TOOLS, case_sensitive=False))
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")
@click.option(
    "--scope",
    type=click.Choice(["project", "user", "private"]),
    help="Default: user for a personal store, else project.",
)
@invoked
def command(invocation: Invocation, tool: str, path: str, dry_run: bool, scope: str | None) -> None:
    """Bring in another tool's memories.

    The original is only read, and a second run adds only what is new.
    """
    outcome = invocation.workspace.imports.run(
        tool,
        os.path.join(invocation.folder or "", os.path.expanduser(path)),
        scope=Scope(scope) if scope else None,
        dry_run=dry_run,
        progress=output.Progress("Importing"),
    )
    invocation.report(outcome.to_json(), lambda: _told(outcome))
    for note in outcome.notes:
        output.warn(note)


def _told(outcome: Outcome) -> str:
    rows = [
        f"{paint(each.kind.ljust(10), 'cyan')}  {paint(line(each.id), dim=True)}  {line(each.title)}"
        for each in outcome.imported
    ]
    rows += [
        f"{paint('skipped   ', 'yellow')}  {line(what)}: {line(reason)}" for what, reason in outcome.skipped
    ]
    scopes = Counter(each.scope for each in outcome.imported)
    places = " and ".join(f"{count:,} into the {scope} scope" for scope, count in scopes.items())
    total = f"{'Would import' if outcome.dry_run else 'Imported'} {places or 'nothing'}."
    total += f" Here already: {len(outcome.present):,}." if outcome.present else ""
    total += f" Skipped: {len(outcome.skipped):,}." if outcome.skipped else ""
    return "\n".join([*rows, paint(total, bold=True)])
