"""Memories as resources, at `postil://SCOPE/ID`."""

from urllib.parse import quote, unquote

from mcp import types

from postil.mcp import reply
from postil.mcp.session import Session
from postil.model.errors import BadCall
from postil.model.escape import one_line
from postil.model.results import Hit

_SCHEME = "postil://"
_MARKDOWN = "text/markdown"
_PAGE = 200
WRONG_CURSOR = "cursor: that is not one of this server's. List again without it."

TEMPLATE = types.ResourceTemplate(
    name="memory",
    uri_template=_SCHEME + "{scope}/{id}",
    description="One memory, with its provenance.",
    mime_type=_MARKDOWN,
)


def listed(session: Session, params: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
    """Newest first. The cursor counts those already listed."""
    cursor = (params and params.cursor) or "0"
    if not cursor.isdecimal() or len(cursor) > 9:
        raise BadCall(WRONG_CURSOR)
    start = int(cursor)
    found = session.workspace().list(limit=start + _PAGE, compact=True)
    return types.ListResourcesResult(
        resources=[*{each.uri: each for each in map(_resource, found.memories[start:])}.values()],
        next_cursor=str(start + _PAGE) if found.omitted else None,
    )


def read(session: Session, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    """Read a resource. Where two branches have added one id, its address gives both memories."""
    scope, _, name = params.uri.removeprefix(_SCHEME).partition("/")
    if not params.uri.startswith(_SCHEME) or not name:
        raise BadCall(f"'{params.uri[:200]}' is not a memory's address. Write {TEMPLATE.uri_template}.")
    workspace, reference = session.workspace(), f"{scope}:{unquote(name)}"
    files = [hit.memory.file for hit in workspace.linked(reference) if hit.memory.ref == reference]
    hits = [workspace.show(each) for each in (files if len(files) > 1 else [reference])]
    session.revisions.note(hits)
    texts = map(reply.quoted, hits)
    return types.ReadResourceResult(
        contents=[
            types.TextResourceContents(uri=params.uri, mime_type=_MARKDOWN, text=each) for each in texts
        ]
    )


def _resource(hit: Hit) -> types.Resource:
    memory = hit.memory
    return types.Resource(
        uri=f"{_SCHEME}{memory.scope}/{quote(memory.id, safe='', errors='replace')}",
        name=one_line(memory.id),
        title=one_line(memory.title),
        description=f"{memory.kind}, {memory.scope} scope",
        mime_type=_MARKDOWN,
    )
