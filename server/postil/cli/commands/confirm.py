import click

from postil.cli import rendering
from postil.cli.invocation import Invocation, invoked, memory_names
from postil.cli.output import line, paint
from postil.model.results import Hit


@click.command("confirm")
@click.argument("references", metavar="ID...", nargs=-1, required=True, shell_complete=memory_names)
@invoked
def command(invocation: Invocation, references: tuple[str, ...]) -> None:
    """Vouch that memories still hold: pin their code as it is now, and set `verified`."""
    hits = invocation.workspace.review.confirm(*references)
    invocation.report({"memories": [hit.to_json() for hit in hits]}, lambda: "\n".join(map(_confirmed, hits)))


def _confirmed(hit: Hit) -> str:
    memory = hit.memory
    rows = [
        f"{paint('Confirmed', 'green', bold=True)} {line(memory.title)}  {paint(line(memory.path), dim=True)}"
    ]
    findings = {each.anchor: each for each in hit.findings}
    for anchor in (each for each in memory.anchors if each.pin):
        rows.append(f"  pinned {line(anchor.label)}")
        rows += rendering.change(findings[anchor], "    ") if anchor in findings else ()
    return "\n".join(rows)
