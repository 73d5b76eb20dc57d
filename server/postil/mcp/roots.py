"""The client's roots choose the workspace."""

from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from postil.mcp.local import LocalSession
from postil.model.uris import path_of

ROOTS_CHANGED = "notifications/roots/list_changed"
_MAY_ASK = ("tools/call", "prompts/get", "resources/read")
_LISTS = ("prompts/list", "resources/list")
_ANSWER_SECONDS = 5


class Roots:
    """Middleware. It asks for them before each request, unless the client says when they change."""

    def __init__(self, session: LocalSession) -> None:
        self._session, self._lock = session, anyio.Lock()
        self._changes = 0
        self._known_at: int | None = None
        """The count of changes when they were last asked for."""

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        self._changes += ctx.method == ROOTS_CHANGED
        able = ctx.session.client_capabilities
        if not able or able.roots is None or ctx.method not in (*_MAY_ASK, *_LISTS):
            return await call_next(ctx)
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await self._ask(ctx, announced=bool(able.roots.list_changed))
        elif ctx.method in _MAY_ASK:  # Here a server asks by way of its reply, and the client calls again.
            given = (ctx.params or {}).get("inputResponses")
            if not isinstance(given, dict) or "roots" not in given:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            await self._learn(types.ListRootsResult.model_validate(given["roots"]))
        return await call_next(ctx)

    async def _ask(self, ctx: ServerRequestContext[Any, Any], *, announced: bool) -> None:
        async with self._lock:
            if (changes := self._changes) == self._known_at:
                return
            try:
                request = types.ListRootsRequest()
                answer = await ctx.session.send_request(request, types.ListRootsResult, _ANSWER_SECONDS)
            except (MCPError, ValueError):
                self._known_at = changes  # The workspace stays, and no later request waits again.
            else:
                await self._learn(answer)
                self._known_at = changes if announced else None

    async def _learn(self, answer: types.ListRootsResult) -> None:
        paths = [path for root in answer.roots if (path := path_of(str(root.uri)))]
        await anyio.to_thread.run_sync(self._session.move_to, paths)
