"""The protocol below its features: framing, the lifecycle, and an answer to every request.

pygls's own loop leaves a request unanswered if it is malformed or follows `shutdown`, serves one that precedes
`initialize`, and takes any object with a `jsonrpc` key for a message.
"""

import contextlib
import json
import logging
import threading
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCResponseMessage, LanguageServerProtocol, default_converter

log = logging.getLogger("postil.lsp")

_Code = types.ErrorCodes


def converter() -> Any:
    """A client that is newer than lsprotocol names values that its enumerations lack. They pass as they are."""

    def member(value: Any, kind: type[Enum]) -> Any:
        return next((each for each in kind if each.value == value), value)

    made = default_converter()  # type: ignore[no-untyped-call]
    for each in vars(types).values():
        if isinstance(each, type) and issubclass(each, Enum):
            made.register_structure_hook(each, member)
            made.register_unstructure_hook(each, lambda value: getattr(value, "value", value))
    return made


def _bodies(stream: BinaryIO) -> Iterator[bytes]:
    length = None
    while line := stream.readline():
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
        elif length is not None and not line.strip():
            yield stream.read(length)
            length = None


class _Output:
    """Any thread may send a message."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._lock = stream, threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock, contextlib.suppress(OSError):  # The client is gone, and its input ends next.
            self._stream.write(data)
            self._stream.flush()

    def close(self) -> None:
        """The stream stays open for answers that are still on their way."""


class PostilProtocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.preparers: dict[str, Callable[[Any], Any]] = {}
        """By method: what makes a handler's argument of the params, before the next message is read."""

    def serve(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        """Messages are read here and answered in threads: an event loop would add four hand-overs to each."""
        self.set_writer(_Output(outgoing))
        for body in _bodies(incoming):
            try:
                self._take(body)
            except Exception as error:
                log.error("A message could not be handled: %r", error.__cause__ or error)

    def _take(self, body: bytes) -> None:
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            return self._refuse(None, _Code.ParseError, "The message is not JSON.")
        if not isinstance(data, dict) or data.get("jsonrpc") != self.VERSION:
            return self._refuse(None, _Code.InvalidRequest, "The message is not JSON-RPC 2.0.")
        if "method" in data and (refusal := self._objection(data["method"])):
            return self._refuse(data["id"], *refusal) if "id" in data else None
        if data.get("method") in (types.SHUTDOWN, types.EXIT):
            data.pop("params", None)  # Clients spell "none" in several ways.
        try:
            message = self.structure_message(data)
        except JsonRpcException:
            if not {"id", "method"} <= data.keys():
                raise
            return self._refuse(data["id"], _Code.InvalidParams, f"These are no params of {data['method']}.")
        self.handle_message(message)
        return None

    def _objection(self, method: Any) -> tuple[_Code, str] | None:
        if method == types.EXIT:
            return None
        if not isinstance(method, str):
            return _Code.InvalidRequest, "A method's name is text."
        if self._shutdown:
            return _Code.InvalidRequest, "The server has been shut down. Send exit."
        if self._workspace is None and method != types.INITIALIZE:
            return _Code.ServerNotInitialized, "Send initialize first."
        if self._workspace is not None and method == types.INITIALIZE:
            return _Code.InvalidRequest, "The server is initialized already."
        if method in self.fm.features or method in self.fm.builtin_features or method == types.CANCEL_REQUEST:
            return None
        return _Code.MethodNotFound, f"Method Not Found: {method}"

    def _refuse(self, number: Any, code: _Code, message: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": {"code": code, "message": message}})

    def _handle_request(self, msg_id: int | str, method_name: str, params: Any) -> None:
        prepare = self.preparers.get(method_name)
        super()._handle_request(msg_id, method_name, prepare(params) if prepare else params)

    def _get_handler(self, feature_name: str) -> Callable[[Any], Any]:
        """Documents and commands are Postil's own.

        pygls splits lines at form feeds, converts a command's arguments by its signature, and never frees
        what its own handlers for these return.
        """
        is_own = feature_name.startswith(("textDocument/did", types.WORKSPACE_EXECUTE_COMMAND))
        return self.fm.features[feature_name] if is_own else super()._get_handler(feature_name)

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        """A command's result is JSON data already, and is not worth a deep copy."""
        if isinstance(data, JsonRPCResponseMessage):
            return {"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result}
        return super()._serialize_message(data)
