"""Clients keep their list of prompts until they are told that it has changed."""

import asyncio
import contextlib
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from postil.mcp import prompts
from postil.mcp.roots import ROOTS_CHANGED
from postil.mcp.session import Session

_SETTLE_SECONDS = 0.5


class PromptChanges:
    """Middleware and a task that tell the client when the playbooks have changed.

    Newer protocols need neither: their lists say how long they hold.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()
        self._client: ServerSession | None = None
        self._told: types.ListPromptsResult | None = None

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.method == "prompts/list" and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._client, self._told = ctx.session, await self._playbooks()
        elif ctx.method == ROOTS_CHANGED:
            await self._announce()
        return await call_next(ctx)

    def memories_changed(self) -> None:
        """Have the playbooks compared again. Any thread may call this."""
        with contextlib.suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(self._changed.set)

    async def run(self) -> None:
        while await self._changed.wait():
            await anyio.sleep(_SETTLE_SECONDS)
            self._changed.clear()
            if self._client and await self._playbooks() != self._told:
                await self._announce()

    async def _announce(self) -> None:
        client, self._client = self._client, None  # Once is enough until it lists again.
        if client:
            await client.send_prompt_list_changed()

    async def _playbooks(self) -> types.ListPromptsResult | None:
        with contextlib.suppress(Exception):  # The client's own request will report it.
            return await anyio.to_thread.run_sync(prompts.listed, self._session, {})
        return None
