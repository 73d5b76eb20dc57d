import click

from postil.cli import output, rendering
from postil.cli.invocation import Invocation, invoked, memory_argument, text_of
from postil.model.errors import BadCall
from postil.model.teams import next_step


@click.command("update")
@memory_argument
@click.option(
    "--set", "settings", multiple=True, metavar="FIELD=VALUE", help="An empty value removes the field."
)
@click.argument("more", metavar="[ID|FIELD=VALUE]...", nargs=-1)
@click.option("--body", metavar="TEXT|-", help="Replace the text.")
@click.option("--revision", help="Refuse unless the file still has this revision, from show --json.")
@invoked
def command(
    invocation: Invocation,
    reference: str,
    settings: tuple[str, ...],
    more: tuple[str, ...],
    body: str | None,
    revision: str | None,
) -> None:
    """Change fields of memories, and nothing else in their files. If one cannot be changed, none is."""
    changes, others = {}, [each for each in more if "=" not in each]
    for each in (*settings, *(each for each in more if "=" in each)):
        name, equals, value = each.partition("=")
        if not equals:
            raise BadCall(f"'{each}' sets nothing. Write --set FIELD=VALUE, as in --set status=resolved.")
        changes[name.strip()] = value or None
    if not changes and body is None:
        raise BadCall("There is nothing to change. Give --set FIELD=VALUE or --body.")
    text = None if body is None else text_of((body,))
    if others:
        if revision:
            raise BadCall("--revision belongs to one memory. Update that one by itself.")
        hits = invocation.workspace.update_all((reference, *others), changes, body=text)
        return invocation.report(
            {"memories": [hit.to_json() for hit in hits]}, lambda: rendering.several(hits, "Updated")
        )
    hit = invocation.workspace.update(reference, changes, body=text, revision=revision)
    invocation.report(hit.to_json(), lambda: rendering.saved(hit, "Updated"))
    if hit.memory.draft:
        output.warn(next_step(hit.memory))
    for problem in hit.memory.problems:
        rendering.problem(problem)
    return None
