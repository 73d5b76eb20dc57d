"""The one server, on which each feature registers itself."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import FeatureRequestError, JsonRpcException
from pygls.lsp.server import LanguageServer

from postil import __version__
from postil.lsp.cells import Cells
from postil.lsp.documents import Document, Documents
from postil.lsp.folders import Folders
from postil.lsp.protocol import PostilProtocol, converter, log
from postil.model.errors import PostilError
from postil.model.escape import visible

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Settings:
    lenses: bool = True
    diagnostics: bool = True
    trusted: bool = True
    command_links: bool = False
    client_commands: tuple[str, ...] = ()


_SWITCHES = {
    "lenses": "lenses",
    "diagnostics": "diagnostics",
    "trusted": "trusted",
    "commandLinks": "command_links",
}


def notice(text: str) -> str:
    """Make text safe for a message box: VS Code's would make a link of `[text](command:...)`."""
    return visible(text).replace("](", "] (")


def _guarded(handler: Callable[..., Any], *arguments: Any) -> Any:
    """A failure reaches the client as a message, never as a traceback."""
    try:
        return handler(*arguments)
    except PostilError as error:
        message, code = str(error), error.code
    except Exception as error:
        log.exception("A request failed")
        cause = str(error) if isinstance(error, OSError) else f"Postil has a fault: {error!r}"
        message, code = f"{cause}. The language server's log says where.", "error"
    raise JsonRpcException(notice(message), types.LSPErrorCodes.RequestFailed.value, {"code": code})


class Server(LanguageServer):
    protocol: PostilProtocol

    def __init__(self) -> None:
        # A slow command takes one thread, and leaves the others to hovers.
        super().__init__(
            "postil", __version__, protocol_cls=PostilProtocol, converter_factory=converter, max_workers=12
        )
        self.settings = Settings()
        self.documents = Documents()
        self.cells = Cells(self.documents)
        self.folders = Folders()

    def on(self, method: str, options: Any = None) -> Callable[[F], F]:
        """Handle a message before the next is read. The handler must be quick."""
        return self.feature(method, options)

    def answer(self, method: str, options: Any = None) -> Callable[[F], F]:
        """Answer a request in a thread."""

        def register(handler: F) -> F:
            self.feature(method, options)(self.thread()(lambda params: _guarded(handler, params)))
            return handler

        return register

    def about(self, method: str, options: Any = None) -> Callable[[F], F]:
        """Answer a request about a file in a thread. The handler also gets its text as it was when asked."""

        def register(handler: F) -> F:
            def handle(asked: tuple[Any, Document | None]) -> Any:
                params, document = asked
                if method == types.TEXT_DOCUMENT_HOVER:
                    document = document or self.cells.get(params.text_document.uri)
                document = document or self.documents.saved(params.text_document.uri)
                return handler(params, document) if document else None

            self.protocol.preparers[method] = lambda each: (each, self.documents.get(each.text_document.uri))
            self.answer(method, options)(handle)
            return handler

        return register

    def configure(self, given: Any) -> None:
        given = given if isinstance(given, dict) else {}
        changes = {name: given[key] for key, name in _SWITCHES.items() if isinstance(given.get(key), bool)}
        if isinstance(commands := given.get("clientCommands"), list):
            changes["client_commands"] = tuple(commands)
        self.settings = replace(self.settings, **changes)

    def client_can(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def uri(self, file: str | os.PathLike[str]) -> str:
        """A file as the editor knows it, which may be through a symlink."""
        document = self.documents.at(os.fspath(file))
        return document.uri if document else self.folders.uri(os.fspath(file))

    def location(self, file: str | os.PathLike[str], line: int = 0) -> types.Location:
        return types.Location(self.uri(file), types.Range(types.Position(line, 0), types.Position(line, 0)))

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, notice(message)))

    def show(self, file: str) -> None:
        """Every client is asked, whatever it has declared: one that cannot do this gets a message instead."""

        def report(shown: Future[Any]) -> None:
            if not shown.cancelled() and (shown.exception() or not shown.result().success):
                self.tell(f"The memory is in {file}.")

        self.window_show_document(
            types.ShowDocumentParams(self.uri(file), take_focus=True)
        ).add_done_callback(report)

    def later(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Do work that answers no request in a thread. A failure is shown as a message."""

        def report(done: Future[Any]) -> None:
            if error := done.exception():
                self.tell(str(error), types.MessageType.Error)

        future = self.thread_pool.submit(_guarded, work, *arguments)
        future.add_done_callback(report)
        return future

    def report_server_error(self, error: Exception, source: Any) -> None:
        if source is not FeatureRequestError:  # Its answer says what went wrong.
            log.error("A message could not be handled: %r", error.__cause__ or error)


server = Server()
