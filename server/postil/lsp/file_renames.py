"""Files and folders that the editor renames or moves: the links to them follow."""

import os

from lsprotocol import types

from postil.lsp.navigation import as_edit
from postil.lsp.server import server
from postil.model.editing import Renaming
from postil.model.uris import path_of
from postil.workspace import Workspace

_ANY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")]
)
"""A memory may link to any file: code, an image, a folder."""


def _real(uri: str) -> str | None:
    """A symlink that is renamed stays one, so only its folder is resolved."""
    folder, name = os.path.split((path_of(uri) or "").rstrip("/\\"))
    return os.path.join(os.path.realpath(folder), name) if name else None


def _by_workspace(params: types.RenameFilesParams) -> dict[Workspace, dict[str, str]]:
    found: dict[Workspace, dict[str, str]] = {}
    for each in params.files:
        if (old := _real(each.old_uri)) and (new := _real(each.new_uri)):
            found.setdefault(server.folders.holding(old), {})[old] = new
    return found


@server.answer(types.WORKSPACE_WILL_RENAME_FILES, _ANY_FILE)
def will_rename(params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    texts = server.documents.texts()
    edits = [
        edit
        for workspace, moves in _by_workspace(params).items()
        for edit in workspace.drafts.move(moves, texts)
    ]
    return as_edit(Renaming(edits, None)) if edits else None


@server.on(types.WORKSPACE_DID_RENAME_FILES, _ANY_FILE)
def did_rename(params: types.RenameFilesParams) -> None:
    def take_in() -> None:
        for workspace, moves in _by_workspace(params).items():
            workspace.saved(*moves, *moves.values())

    server.later(take_in)
