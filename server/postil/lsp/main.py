"""The server's process: it starts, serves one client, and ends with it."""

import contextlib
import gc
import importlib
import logging
import os
import sys
import threading
import time
from typing import NoReturn

from lsprotocol import types

from postil.lsp.server import server

_FEATURES = (
    *("sync", "hover", "lenses", "actions", "completion", "navigation", "outline"),
    *("file_renames", "commands.skeleton", "commands.tidy", "commands.history", "commands.teams"),
    *("commands.recall", "commands.overview", "commands.write", "commands.review", "commands.run"),
    *("commands.resume", "commands.standup", "commands.browse", "commands.plans", "commands.destination"),
)
_CLIENT_CHECK_SECONDS = 3
_M_ARENA_MAX = -8


def serve(folder: str | None) -> NoReturn:
    """`folder` serves if the client names none."""
    for feature in _FEATURES:
        importlib.import_module(f"postil.lsp.{feature}")
    # No stray print and no child process may touch the protocol's streams.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs each refusal with a traceback.
    # A keystroke lets go of the GIL some hundred times, and waits this long each time while a checkout is indexed.
    sys.setswitchinterval(0.0001)
    _share_heaps()
    gc.freeze()  # No collection in the middle of a keystroke walks the protocol's thousand classes.
    server.folders.fallback = folder or "."
    status = 0
    try:
        server.protocol.serve(incoming, outgoing)
    except SystemExit as leaving:
        status = 1 if leaving.code else 0
    except KeyboardInterrupt:
        status = 130
    _end(status)


def _share_heaps() -> None:
    """glibc gives each thread a heap of its own, and each keeps the most that it ever held."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def _end(status: int) -> NoReturn:
    """Writes under way are finished. Indexing is not: the next process takes it up."""
    server.thread_pool.shutdown()
    os._exit(status)


@server.on(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    server.documents.encoding = server.workspace.position_encoding or server.documents.encoding
    server.configure(params.initialization_options)
    # pygls offers these only to a client that asks. Neovim does not, though its file trees send them.
    params.capabilities.workspace = params.capabilities.workspace or types.WorkspaceClientCapabilities()
    params.capabilities.workspace.file_operations = types.FileOperationClientCapabilities(
        will_rename=True, did_rename=True
    )
    if pid := params.process_id:
        threading.Thread(target=_end_with, args=(pid,), daemon=True).start()


def _end_with(pid: int) -> None:
    """A killed editor's children may hold its pipes open. From a container, its process is never seen."""
    if sys.platform == "win32":
        import _winapi

        with contextlib.suppress(OSError):
            _winapi.WaitForSingleObject(
                _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid), _winapi.INFINITE
            )
            _end(1)
    elif _is_running(pid):
        while _is_running(pid):
            time.sleep(_CLIENT_CHECK_SECONDS)
        _end(1)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
