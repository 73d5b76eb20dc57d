import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import click

from postil.cli import output
from postil.cli.invocation import Invocation, common_options, invoked, memory_names, text_of
from postil.model import escape
from postil.model.entry import DEEPEST, Node
from postil.model.escape import visible
from postil.model.memory import State, Tier
from postil.model.tokens import compact

_PREVIEW = 60
_playbook = click.argument("playbook", shell_complete=memory_names)


@click.group("entry")
@common_options
def command() -> None:
    """Keep values by key under a playbook."""


@command.command()
@_playbook
@click.argument("key")
@invoked
def get(invocation: Invocation, playbook: str, key: str) -> None:
    """Print an entry's value: text as it is, anything else as JSON."""
    entry, _ = invocation.workspace.entries.read(playbook, key)
    value = entry.value()
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    invocation.report(entry.to_json(), lambda: visible(text))


@command.command("set", context_settings={"ignore_unknown_options": True})
@_playbook
@click.argument("key")
@click.argument("value", metavar="VALUE|-")
@click.option("--text", is_flag=True, help="Keep the value as text, even if it reads as JSON.")
@click.option("--summary", help="The gist, shown in place of the value.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat it, or separate tags by commas.")
@click.option("--tier", metavar="TIER", help=f"{', '.join(Tier)}. Default: contextual.")
@click.option("--priority", metavar="N", help="From 1 to 100. Default: 50.")
@click.option("--parent", metavar="KEY", help="The entry that it belongs under.")
@click.option("--state", metavar="STATE", help=f"Of a task: {', '.join(State)}.")
@click.option("--archived/--no-archived", default=None, help="Put it away, or bring it back.")
@invoked
def set_(invocation: Invocation, playbook: str, key: str, value: Any, text: bool, **fields: Any) -> None:
    """Create or overwrite an entry. VALUE is JSON, or else text. Fields left out keep their values."""
    value = text_of((value,)).removesuffix("\n") if value == "-" else value
    if not text:
        with contextlib.suppress(ValueError, RecursionError):
            read = json.loads(value, parse_constant=int)  # NaN and Infinity are words, not JSON.
            # As a number, the version 3.10 would come back as 3.1.
            value = value if isinstance(read, float) and json.dumps(read) != value.strip() else read
    fields["tags"] = fields["tags"] or None
    entry = invocation.workspace.entries.set(playbook, key, value, fields)
    invocation.report(entry.to_json(), lambda: output.line(f"Saved {entry.key} in {entry.memory.path}"))


@command.command()
@_playbook
@click.argument("key")
@invoked
def delete(invocation: Invocation, playbook: str, key: str) -> None:
    """Move an entry to the trash."""
    entry = invocation.workspace.entries.delete(playbook, key)
    undo = escape.command("postil", "restore", entry.memory.id)
    invocation.report(entry.to_json(), lambda: output.line(f"Deleted {entry.key}. To undo: {undo}"))


@command.command()
@_playbook
@click.option("--root", metavar="KEY", help="Only what is below this entry.")
@click.option(
    "--depth", type=click.IntRange(1, DEEPEST), default=DEEPEST, metavar="N", help="Levels to show."
)
@invoked
def tree(invocation: Invocation, playbook: str, root: str | None, depth: int) -> None:
    """Show a playbook's entries under their parents, by priority."""
    nodes = invocation.workspace.entries.tree(playbook, root, depth)
    invocation.report(
        {"root": root, "tree": [node.to_json() for node in nodes]},
        lambda: "\n".join(_lines(nodes, "")) or "No entries.",
    )


def _lines(nodes: Sequence[Node], indent: str) -> Iterator[str]:
    for entry, children, omitted in nodes:
        valued = entry.valued()
        gist = entry.memory.summary or compact(valued["value"])
        gist = valued.get("problem") or (gist if len(gist) <= _PREVIEW else f"{gist[:_PREVIEW]}…")
        facts = (entry.memory.state, entry.tier, entry.priority, omitted and f"{omitted} more below")
        about = output.paint(" · ".join(map(str, filter(None, facts))), dim=True)
        yield f"{indent}{output.paint(output.line(entry.key), bold=True)}  {output.line(gist)}  {about}"
        yield from _lines(children, f"{indent}  ")
