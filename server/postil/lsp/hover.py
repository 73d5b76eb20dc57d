"""Hovers: memories at their code, and help and previews in a memory."""

import os

from lsprotocol import types

from postil.lsp import cards, sanitize
from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.markdown.spans import Buffer
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.editing import Role, Span
from postil.model.fields import FIELDS
from postil.model.links import Target
from postil.workspace import Workspace

_MOST_FILES = 8


@server.about(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams, document: Document) -> types.Hover | None:
    workspace, position = server.folders.holding(document.file), params.position
    if buffer := workspace.drafts.read(document.file, document.text):
        spot = buffer.spot(document.offset(position))
        return spot and _hover(_about(workspace, buffer, spot), document.range(*spot.extent))
    return _at_code(document, position)


def _at_code(document: Document, position: types.Position) -> types.Hover | None:
    text = document.text
    if server.cells.get(document.uri):
        text += f"\n{server.cells.others(document)}"
    place = document.file, position.line + 1, document.column(position), text
    found = [hover for each in server.folders.covering(document.file) if (hover := each.margin.hover(*place))]
    hits = list({(hit.memory.file, hit.memory.id): hit for each in found for hit in each.hits}.values())
    return (
        _hover(cards.hover(hits), document.span(position.line, found[0].start, found[0].end))
        if found
        else None
    )


def _hover(markdown: str, where: types.Range) -> types.Hover | None:
    """A client that lists no formats gets Markdown, as hovers were before there was a choice."""
    if not markdown:
        return None
    formats = server.client_can("text_document.hover.content_format")
    if formats and types.MarkupKind.Markdown not in formats:
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, sanitize.bare(markdown)), where)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, markdown), where)


def _about(workspace: Workspace, buffer: Buffer, spot: Span) -> str:
    if spot.link:
        return _about_link(workspace, workspace.drafts.follow(spot.link, buffer.memory))
    if spot.role is Role.ANCHOR:
        found = workspace.drafts.code_of(buffer, spot.text, spot.start)
        return cards.excerpt(*found) if found else ""
    field = FIELDS[spot.text if spot.role is Role.FIELD else "id"]
    choices = f"\n\nOne of {', '.join(map(sanitize.code, field.choices))}." if field.choices else ""
    return f"**{field.name}**\n\n{field.help}{choices}"


def _about_link(workspace: Workspace, target: Target) -> str:
    found = workspace.drafts.destinations(target, server.documents.texts())
    parts = [cards.hover([each.hit for each in found if each.hit])]
    for each in (each for each in found[:_MOST_FILES] if not each.hit):
        path = each.file.removeprefix(f"{workspace.root}{os.sep}").replace(os.sep, "/")
        parts.append(
            cards.excerpt(Finding(Anchor(path), Drift.NONE, path), each.text if target.only else None)
        )
    return "\n\n---\n\n".join(filter(None, parts))
