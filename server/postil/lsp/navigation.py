"""Definition, references and rename: from a link to its memory, and back."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.markdown import links
from postil.markdown.sections import find as find_section
from postil.markdown.sections import sections
from postil.model.editing import Backlink, Renaming, Role
from postil.model.errors import Refused
from postil.model.links import Target, Way
from postil.model.memory import Memory
from postil.workspace import Workspace

_Asking = types.DefinitionParams | types.ReferenceParams | types.PrepareRenameParams | types.RenameParams


class _Subject(NamedTuple):
    """The memory that the cursor is on a link to, or else in."""

    workspace: Workspace
    memories: list[Memory]
    name: str
    """What it is called there."""
    range: types.Range
    target: Target | None = None
    heading: str = ""
    """The heading that the cursor is on, in a link or in the memory itself."""

    @property
    def attachment(self) -> str | None:
        """The file that the link leads to, if that is no memory."""
        return self.target.only if self.target and not self.memories and not self.heading else None


def _subject(params: _Asking, document: Document) -> _Subject | None:
    workspace, cursor = server.folders.holding(document.file), params.position
    if not (buffer := workspace.drafts.read(document.file, document.text)):
        return _link_in_code(workspace, document, cursor)
    offset, memory = document.offset(cursor), buffer.memory
    spot = buffer.spot(offset)
    if spot and spot.link:
        target = workspace.drafts.follow(spot.link, memory)
        link, memories = target.link, list(target.memories)
        end = link.heading_start + len(link.heading)
        if link.heading and (link.heading_start <= offset <= end or not link.target):
            return _Subject(
                workspace,
                memories,
                link.target,
                document.range(link.heading_start, end),
                target,
                link.heading,
            )
        where = (link.start, link.end) if link.start <= offset <= link.end else spot.extent
        is_path = target.way in (Way.PATH, Way.DEFINITION) and target.only
        return _Subject(workspace, memories, is_path or link.target, document.range(*where), target)
    if spot and spot.role is Role.ID:
        return _Subject(workspace, [memory], spot.text, document.range(spot.start, spot.end))
    row = cursor.line + 1 - memory.body_line
    here = (
        each for each in sections(memory.body) if each.row == row and each.level and each.name != memory.title
    )
    heading = next((each.name for each in here), "")
    return _Subject(workspace, [memory], Path(document.file).stem, types.Range(cursor, cursor), None, heading)


def _link_in_code(workspace: Workspace, document: Document, cursor: types.Position) -> _Subject | None:
    line = document.line(cursor.line)
    if "[[" not in line:
        return None
    found = workspace.margin.hover(document.file, cursor.line + 1, document.column(cursor), document.text)
    if not found or not (match := re.compile(links.WIKI).match(line, found.start)):
        return None
    link, memories = links.wiki_link(line, match), [hit.memory for hit in found.hits]
    where = document.span(cursor.line, found.start, found.end)
    return _Subject(workspace, memories, link.target, where, Target(link, memories=tuple(memories)))


@server.about(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams, document: Document) -> list[types.Location] | None:
    if not (subject := _subject(params, document)):
        return None
    if subject.target:
        places = subject.workspace.drafts.destinations(subject.target, server.documents.texts())
        files = (each for each in places if not os.path.isdir(each.file))
        return [server.location(each.file, each.lines[0] - 1 if each.lines else 0) for each in files]
    return _anchored_code(subject.workspace, document, document.offset(params.position))


def _anchored_code(workspace: Workspace, document: Document, offset: int) -> list[types.Location] | None:
    buffer = workspace.drafts.read(document.file, document.text)
    spot = buffer and buffer.spot(offset)
    if not (workspace.root and buffer and spot and spot.role is Role.ANCHOR):
        return None
    finding, code = workspace.drafts.code_of(buffer, spot.text, spot.start) or (None, None)
    if not (finding and finding.path) or code is None:
        return None
    return [server.location(workspace.root / finding.path, finding.lines[0] - 1 if finding.lines else 0)]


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
    if (subject := _subject(params, document)) and subject.attachment:
        return types.PrepareRenamePlaceholder(subject.range, os.path.basename(subject.attachment))
    if not subject or len(subject.memories) != 1:
        return None
    memory = subject.memories[0]
    if subject.heading:
        section = find_section(memory.body, subject.heading)
        return types.PrepareRenamePlaceholder(subject.range, section.name if section else subject.heading)
    renamer = subject.workspace.drafts.renamer(memory, server.documents.texts())
    return types.PrepareRenamePlaceholder(subject.range, renamer.present_name(subject.name))


@server.about(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams, document: Document) -> types.WorkspaceEdit | None:
    if not (subject := _subject(params, document)):
        return None
    if file := subject.attachment:
        return as_edit(
            subject.workspace.drafts.rename_attachment(file, params.new_name, server.documents.texts())
        )
    if len(subject.memories) != 1:
        raise Refused(f"'{subject.name}' names {len(subject.memories)} memories. Correct the link first.")
    renamer = subject.workspace.drafts.renamer(subject.memories[0], server.documents.texts())
    if subject.heading:
        return as_edit(renamer.rename_heading(subject.heading, params.new_name))
    return as_edit(renamer.rename(subject.name, params.new_name))


def as_edit(renaming: Renaming) -> types.WorkspaceEdit:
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
