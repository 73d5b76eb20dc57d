"""Code lenses: memories above their code, drift above a memory, and a playbook's run."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from lsprotocol import types

from postil.lsp import rows
from postil.lsp.commands import skeleton, teams
from postil.lsp.commands.registry import offer
from postil.lsp.commands.versions import along_the_chain
from postil.lsp.documents import Document
from postil.lsp.run_lenses import in_playbook
from postil.lsp.server import server
from postil.model.badges import DRIFT
from postil.model.memory import Kind
from postil.model.results import Hit, Mark
from postil.workspace import Workspace

Lens = tuple[int, types.Command | None]
"""A line, counting from 0, and what stands above it."""

_TITLE = 70


@server.about(types.TEXT_DOCUMENT_CODE_LENS)
def lenses(params: types.CodeLensParams, document: Document) -> list[types.CodeLens]:
    if not server.settings.lenses:
        return []
    workspace = server.folders.holding(document.file)
    found = list(in_memory(workspace, document))
    for line, marks in groupby(
        server.folders.marks(document.file, document.text), lambda mark: mark.line - 1
    ):
        found += ((line, each) for each in _at_code(document, line, list(marks)))
    return [types.CodeLens(document.span(line), command) for line, command in found if command]


def _at_code(document: Document, line: int, marks: Sequence[Mark]) -> Iterator[types.Command | None]:
    doubtful = {mark.hit.memory.uid: mark for mark in marks if mark.finding.drift.doubtful}
    sound = list(
        {each.hit.memory.uid: each.hit for each in marks if each.hit.memory.uid not in doubtful}.values()
    )
    for mark in doubtful.values():
        title = f"⚠ {DRIFT[mark.finding.drift].capitalize()}: {rows.label(mark.hit.memory, _TITLE)}"
        yield offer(title, "postil.client.review", rows.target(mark.hit))
    if len(sound) == 1:
        memory = sound[0].memory
        yield offer(
            f"{memory.kind.capitalize()}: {rows.label(memory, _TITLE)}", "postil.open", rows.target(sound[0])
        )
    elif sound:
        first = max((hit.memory for hit in sound), key=lambda memory: memory.impact)
        here = {"uri": document.uri, "position": {"line": line, "character": 0}, "here": True}
        title = f"{len(sound)} memories: {rows.label(first, _TITLE)}, and {len(sound) - 1} more"
        yield offer(title, "postil.client.recall", here | {"title": "Memories about this code"})


def confirming(hit: Hit) -> types.Command | None:
    """Offer to confirm from a memory's file. Its code is not on show there, so the diff comes first."""
    title = "Confirm that it still holds…"
    if "postil.client.review" in server.settings.client_commands:
        return offer(title, "postil.client.review", rows.target(hit))
    return offer(title, "postil.confirm", rows.target(hit) | {"ask": True})


def in_memory(workspace: Workspace, document: Document) -> Iterator[Lens]:
    """Make the lenses for a saved memory, or another tool's file that is read as one."""
    yield from ((0, each) for each in skeleton.offers(workspace, document))
    for hit in workspace.drafts.saved_in(document.file):
        yield from ((0, each) for each in along_the_chain(workspace, hit))
        yield from ((0, each) for each in teams.lenses(workspace, hit))
        if hit.drift.doubtful:
            if "postil.client.review" in server.settings.client_commands:
                yield 0, offer(f"⚠ Review: {DRIFT[hit.drift]}", "postil.client.review", rows.target(hit))
            if not hit.memory.source:
                yield 0, confirming(hit)
        if hit.memory.kind is Kind.PLAYBOOK:
            yield from in_playbook(workspace, hit, document)
