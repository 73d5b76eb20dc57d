"""`postil mcp` for one local client. Its workspace comes from `-C`, else its roots, else the current folder."""

import contextlib
import gc
import signal
from collections.abc import Sequence

import anyio
from mcp.server.lowlevel import NotificationOptions
from mcp.server.stdio import stdio_server

from postil.mcp.local import LocalSession
from postil.mcp.prompt_changes import PromptChanges
from postil.mcp.roots import Roots
from postil.mcp.server import build_server
from postil.workspace import Workspace


def serve(tool_sets: Sequence[str], folder: str | None, caller: str | None) -> None:
    session = LocalSession(folder, caller)
    server = build_server(tool_sets, lambda context: session)
    if folder:
        Workspace(folder)  # A wrong -C fails now, where a person sees it.
    else:
        server.middleware.append(Roots(session))

    async def run() -> None:
        changes = PromptChanges(session)
        server.middleware.append(changes)
        session.on_change = changes.memories_changed
        options = server.create_initialization_options(NotificationOptions(prompts_changed=True))
        async with stdio_server() as (reading, writing), anyio.create_task_group() as tasks:
            tasks.start_soon(changes.run)
            await server.run(reading, writing, options)
            tasks.cancel_scope.cancel()

    gc.freeze()  # Or each full collection walks the SDK's many classes, which delays a reply.
    # The SDK's read of standard input cannot be cancelled, so Ctrl-C would wait for a line. Writes are atomic.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with contextlib.closing(session):
        try:
            anyio.run(run)
        except* BrokenPipeError:
            pass  # The client has left.
