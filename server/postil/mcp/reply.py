"""Results as the protocol carries them. Memories' text travels as JSON strings or in code fences."""

import json
import re
from typing import Any, NamedTuple

from mcp import types

from postil.model.errors import PostilError
from postil.model.escape import fenced, inline, visible
from postil.model.query import DEFAULT_BUDGET
from postil.model.results import Hit, Recall
from postil.model.tokens import compact, quarters
from postil.workspace import Workspace

# JSON allows these bare, but a terminal would obey them, or a client's own markup end at them.
_ACTIVE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=<)/")
_HALVES = re.compile("[\ud800-\udfff]")


class Written(NamedTuple):
    """A reply as text, often Markdown, with the same facts as data."""

    text: str
    data: dict[str, Any]


def as_text(data: Any) -> str:
    text = compact(data)
    if text.isascii() and "</" not in text and "\x7f" not in text:
        return text
    return _ACTIVE.sub(lambda odd: r"\/" if odd[0] == "/" else f"\\u{ord(odd[0]):04x}", text)


def within(found: Recall, budget: int | None) -> tuple[Recall, Written]:
    """The escapes of `as_text` must fit the budget too."""
    room = 4 * (budget or max(found.tokens_used, DEFAULT_BUDGET))
    while (size := quarters(text := as_text(data := found.to_json()))) > room:
        found = Workspace.fit(found, found.tokens_used * room // size)
    return found, Written(text, data)


def tool_result(result: Any) -> types.CallToolResult:
    """Structured content must be an object, so text and lists go under `result`."""
    if isinstance(result, Written):
        text, data = result
    else:
        text = result if isinstance(result, str) else as_text(result)
        data = result if isinstance(result, dict) else {"result": result}
    if not text.isascii() and _HALVES.search(text):  # From a file's name, say. UTF-8 cannot carry them.
        text, data = _HALVES.sub("\ufffd", text), json.loads(_HALVES.sub("\ufffd", compact(data)))
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data)


def error_text(error: PostilError) -> str:
    return f"{error.code}: {visible(str(error))}".replace("</", r"<\/")


def tool_error(error: PostilError) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=error_text(error))], is_error=True)


def provenance(hit: Hit) -> str:
    """One line of Markdown: where a memory came from, and how far to trust it."""
    memory = hit.memory
    facts = {
        "id": memory.id,
        "kind": memory.kind,
        "scope": memory.scope,
        "status": memory.status,
        "path": memory.path,
        "author": memory.author,
        "origin": memory.origin,
        "freshness": hit.freshness,
        "drift": hit.drift,
        "review": hit.review,
        "superseded by": hit.superseded_by,
        "unsettled": memory.conflicted and "a merge conflict is unresolved",
    }
    return "; ".join(f"{name}: {_word(str(value))}" for name, value in facts.items() if value)


def _word(text: str) -> str:
    """A plain name goes in a code span, so that an agent can pass it back without backslashes."""
    return f"`{text}`" if "_" in text and re.fullmatch(r"[\w./:-]+", text) else inline(text)


def quoted(hit: Hit) -> str:
    return f"# {inline(hit.memory.title)}\n\n{provenance(hit)}\n\n{fenced(hit.memory.body, 'markdown')}"
