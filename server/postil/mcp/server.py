"""The MCP server: sets of tools, playbooks as prompts and memories as resources, over any transport."""

import logging
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from postil import __version__
from postil.mcp import prompts, reply, resources
from postil.mcp.call_queue import CallQueue
from postil.mcp.session import Session, Sessions
from postil.mcp.sets import OfferedTools
from postil.model.errors import BadCall, NotFound, PostilError

_log = logging.getLogger(__name__)

Context = ServerRequestContext[Any, Any]
R = TypeVar("R")
Handler = Callable[[Context, Any], Awaitable[R]]
_NO_RESOURCE = -32002
"""Until 2026-07-28, which forbids it."""


def build_server(
    tool_sets: Sequence[str], sessions: Sessions, who: Callable[[], Hashable] = lambda: None, at_once: int = 4
) -> Server[Any]:
    """`sessions` is called for each request, in a worker thread that has the request's context variables.

    `who` tells whose request is in hand. Each person has `at_once` calls running, so none can stall the others.
    """
    queues = WeakValueDictionary[Hashable, CallQueue]()
    offer = OfferedTools(tool_sets)
    listed = types.ListToolsResult(tools=[tool.definition(name) for name, tool in offer.tools.items()])

    async def in_session(context: Context, work: Callable[[Session], R]) -> R:
        def served() -> R:
            session = sessions(context)
            result = work(session)
            session.end_call()
            return result

        queue = queues.setdefault(who(), CallQueue(at_once))
        try:
            return await queue.run(served)
        except PostilError:
            raise
        except Exception as error:
            _log.exception("A request failed")
            message = f"Postil has a fault ({type(error).__name__}). Its log has more."
            raise MCPError(types.INTERNAL_ERROR, message) from None

    def handler(work: Callable[[Session, Any], R]) -> Handler[R]:
        async def handle(context: Context, params: Any) -> R:
            try:
                return await in_session(context, lambda session: work(session, params))
            except PostilError as error:
                raise _protocol_error(context, error) from None

        return handle

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := offer.tools.get(params.name)) is None:
            unknown = BadCall(f"No tool is called '{params.name[:100]}'; use {', '.join(offer.tools)}.")
            raise _protocol_error(context, unknown)
        try:
            arguments = params.arguments or {}
            return await in_session(context, lambda session: reply.tool_result(tool(session, arguments)))
        except PostilError as error:
            return reply.tool_error(error)

    async def list_tools(context: Context, params: Any) -> types.ListToolsResult:
        return listed

    async def list_templates(context: Context, params: Any) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    server: Server[Any] = Server(
        "postil",
        version=__version__,
        instructions=offer.instructions,
        on_list_tools=_unpaged(list_tools),
        on_call_tool=call_tool,
        on_list_prompts=_unpaged(handler(lambda session, params: prompts.listed(session, offer.prompts))),
        on_get_prompt=handler(lambda session, params: prompts.get(session, offer.prompts, params)),
        on_list_resources=handler(resources.listed),
        on_list_resource_templates=_unpaged(list_templates),
        on_read_resource=handler(resources.read),
    )
    server.middleware.clear()  # The SDK's own is tracing, and Postil has no telemetry.
    return server


def _unpaged(handle: Handler[R]) -> Handler[R]:
    async def whole(context: Context, params: types.PaginatedRequestParams | None) -> R:
        if params and params.cursor:
            raise _protocol_error(context, BadCall(resources.WRONG_CURSOR))
        return await handle(context, params)

    return whole


def _protocol_error(context: Context, error: PostilError) -> MCPError:
    code = types.INVALID_PARAMS if isinstance(error, BadCall | NotFound) else types.INTERNAL_ERROR
    older = context.protocol_version not in MODERN_PROTOCOL_VERSIONS
    if older and context.method == "resources/read" and isinstance(error, NotFound):
        code = _NO_RESOURCE
    return MCPError(code, reply.error_text(error))
