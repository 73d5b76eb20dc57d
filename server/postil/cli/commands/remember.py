import json
from typing import Any

import click

from postil.cli import rendering
from postil.cli.editing import edit_in_editor
from postil.cli.invocation import Invocation, invoked, memory_names, text_of
from postil.cli.output import line
from postil.cli.recall_flags import from_here
from postil.model import values
from postil.model.escape import command as suggested
from postil.model.memory import Kind, Memory


@click.command("remember")
@click.argument("words", metavar="TEXT|-", nargs=-1)
@click.option("--title", help="Default: the text's heading or first line.")
@click.option("--kind", metavar="KIND", help=f"{', '.join(Kind)}. Default: lesson.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat it, or separate tags by commas.")
@click.option(
    "--anchor", "anchors", multiple=True, metavar="AT", help="path, glob, path#Name, path:LINE or path:10-20."
)
@click.option("--symptom", "symptoms", multiple=True, help="An error text that it explains.")
@click.option("--impact", metavar="X", help="From 0 to 1. Default: 0.5.")
@click.option("--scope", metavar="SCOPE", help="project, user or private. Default: by kind.")
@click.option(
    "--supersedes",
    multiple=True,
    metavar="ID",
    shell_complete=memory_names,
    help="The memory that it replaces.",
)
@click.option("--sensitivity", metavar="LEVEL", help="public, work, confidential or secret. Default: work.")
@click.option("--from", "commit", metavar="COMMIT", help="Take the text and the anchors from a commit.")
@click.option("--edit", is_flag=True, help="Then open it in your editor.")
@invoked
def command(
    invocation: Invocation,
    words: tuple[str, ...],
    scope: str | None,
    edit: bool,
    commit: str | None,
    **fields: Any,
) -> None:
    """Save a new memory, and pin the code that it anchors."""
    fields["anchors"] = [from_here(invocation, at) for each in fields["anchors"] for at in values.texts(each)]
    if commit is not None:
        hit = invocation.workspace.remember_commit(commit, text_of(words), scope=scope, **fields)
    else:
        hit = invocation.workspace.remember(text_of(words), scope=scope, outline=edit, fields=fields)
    if edit:
        hit = edit_in_editor(invocation, hit.memory.file)
    invocation.report(hit.to_json(), lambda: rendering.saved(hit) + _whole_instead(hit.memory))


def _whole_instead(memory: Memory) -> str:
    """Offer the whole symbol where one statement was pinned."""
    narrow = [each for each in memory.anchors if each.is_statement]
    if not narrow:
        return ""
    names = ", ".join(dict.fromkeys(each.symbol or "" for each in narrow))
    places = list(dict.fromkeys(each.at for each in memory.anchors))
    value = places[0] if len(places) == 1 and "," not in places[0] else json.dumps(places, ensure_ascii=False)
    how = suggested("postil", "update", memory.id, set=f"anchors={value}")
    return f"\n\nOnly the quoted code is pinned. To be told of any change to {line(names)}: {how}"
