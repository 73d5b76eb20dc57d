"""Definition, references and rename: from a link to its memory, and back."""

from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.model.editing import Backlink, Renaming, Role
from postil.model.errors import Refused
from postil.model.memory import Memory
from postil.workspace import Workspace

_Asking = types.DefinitionParams | types.ReferenceParams | types.PrepareRenameParams | types.RenameParams


class _Subject(NamedTuple):
    """The memory that the cursor is on a link to, or else in."""

    workspace: Workspace
    memories: list[Memory]
    name: str
    range: types.Range
    is_link: bool


def _subject(params: _Asking, document: Document) -> _Subject | None:
    workspace, cursor = server.folders.holding(document.file), params.position
    if not (buffer := workspace.drafts.read(document.file, document.text)):
        return _link_in_code(workspace, document, cursor)
    spot = buffer.spot(document.offset(cursor))
    if not spot or spot.role not in (Role.LINK, Role.ID):
        return _Subject(
            workspace, [buffer.memory], Path(document.file).stem, types.Range(cursor, cursor), False
        )
    is_link = spot.role is Role.LINK
    memories = (
        [hit.memory for hit in workspace.linked(spot.text, buffer.memory)] if is_link else [buffer.memory]
    )
    return _Subject(workspace, memories, spot.text, document.range(spot.start, spot.end), is_link)


def _link_in_code(workspace: Workspace, document: Document, cursor: types.Position) -> _Subject | None:
    line = document.line(cursor.line)
    if "[[" not in line:
        return None
    found = workspace.margin.hover(document.file, cursor.line + 1, document.column(cursor), document.text)
    if not found or not line.startswith("[[", found.start):
        return None
    name = line[found.start + 2 : found.end - 2].partition("|")[0].partition("#")[0].strip()
    where = document.span(cursor.line, found.start, found.end)
    return _Subject(workspace, [hit.memory for hit in found.hits], name, where, True)


@server.about(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams, document: Document) -> list[types.Location] | None:
    if not (subject := _subject(params, document)):
        return None
    if subject.is_link:
        return [server.location(each.file) for each in subject.memories]
    drafts, root = subject.workspace.drafts, subject.workspace.root
    buffer = drafts.read(document.file, document.text)
    spot = buffer and buffer.spot(document.offset(params.position))
    found = drafts.code_of(buffer, spot.text) if buffer and spot and spot.role is Role.ANCHOR else None
    if not (root and found and found[0].path and found[1] is not None):
        return None
    return [server.location(root / found[0].path, found[0].lines[0] - 1 if found[0].lines else 0)]


def _document(link: Backlink) -> Document:
    return server.documents.at(link.file) or server.documents.make(
        server.uri(link.file), link.file, link.text
    )


@server.about(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams, document: Document) -> list[types.Location] | None:
    if not (subject := _subject(params, document)):
        return None
    declared = subject.memories if params.context.include_declaration else ()
    return [server.location(memory.file) for memory in declared] + [
        types.Location(server.uri(link.file), _document(link).range(link.spot.start, link.spot.end))
        for memory in subject.memories
        for link in subject.workspace.drafts.backlinks(memory, server.documents.texts())
    ]


@server.about(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(
    params: types.PrepareRenameParams, document: Document
) -> types.PrepareRenamePlaceholder | None:
    if not (subject := _subject(params, document)) or len(subject.memories) != 1:
        return None
    memory = subject.memories[0]
    is_id = "/" not in memory.id and subject.name in (memory.id, memory.ref)
    return types.PrepareRenamePlaceholder(subject.range, memory.id if is_id else Path(memory.file).stem)


@server.about(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams, document: Document) -> types.WorkspaceEdit | None:
    if not (subject := _subject(params, document)):
        return None
    if len(subject.memories) != 1:
        raise Refused(f"'{subject.name}' names {len(subject.memories)} memories. Correct the link first.")
    renaming = subject.workspace.drafts.rename(
        subject.memories[0], subject.name, params.new_name, server.documents.texts()
    )
    return _as_edit(renaming)


def _as_edit(renaming: Renaming) -> types.WorkspaceEdit:
    edits: dict[Document, list[types.TextEdit]] = {}
    for link, text in renaming.edits:
        document = _document(link)
        edits.setdefault(document, []).append(document.edit(link.spot.start, link.spot.end, text))
    changes: list[types.TextDocumentEdit | types.RenameFile] = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version), each
        )
        for document, each in edits.items()
    ]
    if renaming.move:
        operations = server.client_can("workspace.workspace_edit.resource_operations") or ()
        if types.ResourceOperationKind.Rename not in operations:
            raise Refused("This editor cannot rename files. Give the memory an `id`, and rename that.")
        old, new = map(server.uri, renaming.move)
        changes.append(types.RenameFile(old_uri=old, new_uri=new))
    elif not server.client_can("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes={document.uri: each for document, each in edits.items()})
    return types.WorkspaceEdit(document_changes=changes)
