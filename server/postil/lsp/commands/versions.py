"""A memory's versions: the lenses that lead along its chain, and the page that shows all of it."""

from collections.abc import Iterator

from lsprotocol import types

from postil.lsp import cards, rows, sanitize
from postil.lsp.commands.pages import Block, opener, page
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row
from postil.model.results import Hit
from postil.workspace import Workspace

_TITLE, _MOST_LENSES = 60, 3


def along_the_chain(workspace: Workspace, hit: Hit) -> Iterator[types.Command | None]:
    """Yield what says that a memory is out of force, and what leads to its successors and predecessors."""
    older, newer = workspace.browsing.neighbours(hit)
    for each in newer[:_MOST_LENSES]:
        yield offer(f"⚠ Replaced by: {rows.label(each.memory, _TITLE)}", "postil.open", rows.target(each))
    if hit.out_of_force and not newer:
        title = f"⚠ {hit.out_of_force.capitalize()}, and nothing replaces it"
        yield offer(title, "postil.client.replace", rows.target(hit))
    for each in older[:_MOST_LENSES]:
        yield offer(f"Replaces: {rows.label(each.memory, _TITLE)}", "postil.open", rows.target(each))
    if older or newer:
        yield offer("All versions", "postil.client.versions", rows.target(hit))


@command("postil.versions")
def versions(call: Call) -> Row:
    workspace = call.workspace
    chain = workspace.browsing.versions(call.reference)
    blocks = [Block(f"# Versions of {sanitize.text(rows.label(chain[0].memory))}")]
    for hit in chain:
        standing = "replaced" if hit.superseded_by else hit.out_of_force or "**in force**"
        replace = None if hit.superseded_by else offer("Replace", "postil.client.replace", rows.target(hit))
        facts = f"{rows.when(hit.memory.start)} · {standing}"
        blocks.append(Block(cards.whole(hit.memory, facts), [*opener(hit), replace]))
    if len(chain) == 1:
        blocks.append(Block("*It replaces nothing, and nothing has replaced it.*"))
    return page("Versions", workspace, blocks) | {"memories": [rows.row(hit) for hit in chain]}
