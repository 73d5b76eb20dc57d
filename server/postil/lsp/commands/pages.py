"""Pages that both plugins show as they come: blocks of safe Markdown, each with what can be done there."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsprotocol import types

from postil.lsp import rows
from postil.lsp.commands.registry import offer
from postil.lsp.rows import Row, folder_of
from postil.lsp.server import server
from postil.model.results import Hit
from postil.workspace import Workspace


class Block(NamedTuple):
    """Markdown, and the commands that stand beside its first line. None is one that the editor lacks."""

    markdown: str
    actions: Sequence[types.Command | None] = ()
    place: str | None = None
    """Where its commands save, for a page so long that the text which says so may be out of sight."""


def as_json(commands: Iterable[types.Command | None]) -> list[Row]:
    return [
        {"title": each.title, "command": each.command, "arguments": each.arguments}
        for each in commands
        if each
    ]


def opener(hit: Hit, *, always: bool = False) -> list[types.Command | None]:
    """Return the action that opens a memory, unless its title is a link already."""
    return (
        []
        if server.settings.command_links and not always
        else [offer("Open", "postil.open", rows.target(hit))]
    )


def page(title: str, workspace: Workspace, blocks: Iterable[Block]) -> Row:
    shown = [each for each in blocks if each.markdown]
    return folder_of(workspace) | {
        "title": title,
        "markdown": "\n\n".join(each.markdown for each in shown),
        "blocks": [
            {"markdown": each.markdown, "actions": as_json(each.actions), "place": each.place}
            for each in shown
        ],
    }
