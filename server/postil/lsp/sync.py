"""Keeping step with the editor's folders, documents and settings."""

from concurrent.futures import wait

from lsprotocol import types

from postil.lsp.documents import file_of
from postil.lsp.notifications import notifier
from postil.lsp.server import server

_SAVE_SECONDS = 2
"""Another process may hold the index for long, and other messages wait no longer than this."""


@server.on(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    notifier.start()
    root = server.workspace.root_uri
    _arrange([root] if root else [])


@server.on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(params: types.DidChangeWorkspaceFoldersParams) -> None:
    _arrange([])


def _arrange(otherwise: list[str]) -> None:
    def open_all() -> None:
        for workspace in server.folders.given():
            workspace.opened()
        _release()
        notifier.changed()

    server.folders.arrange([each.uri for each in server.workspace.folders.values()] or otherwise)
    server.later(open_all)


def _release() -> None:
    server.folders.release(server.documents.texts())


@server.on(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def settings_changed(params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        server.configure(params.settings.get("postil"))
        notifier.changed()


@server.on(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.documents.open(params.text_document)
    server.cells.open(params.text_document)
    notifier.edited()


@server.on(types.TEXT_DOCUMENT_DID_CHANGE)
def edited(params: types.DidChangeTextDocumentParams) -> None:
    for held in (server.documents, server.cells):
        if document := held.get(params.text_document.uri):
            for change in params.content_changes:
                document = document.changed(change, params.text_document.version)
            held.put(document)
            notifier.edited()


@server.on(types.TEXT_DOCUMENT_DID_SAVE)
def saved(params: types.DidSaveTextDocumentParams) -> None:
    """Before the next message is read, so that its answer knows the file."""
    if file := file_of(params.text_document.uri):
        wait([server.later(lambda: server.folders.holding(file, wait=False).saved(file))], _SAVE_SECONDS)


@server.on(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.cells.close(params.text_document.uri)
    if server.documents.close(params.text_document.uri):
        notifier.edited()
        server.later(_release)
