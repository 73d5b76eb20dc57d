"""Reading an agent's event: the conversation that it belongs to, and what its tool did."""

import json
import os
import select
import sys
from collections import ChainMap
from collections.abc import Iterator
from itertools import islice
from typing import Any

from postil.hooks.agents import Action, Agent, Event
from postil.hooks.patches import edits_in, sides_of
from postil.hooks.shell_commands import call_of
from postil.model.tool_call import LAST_LINE, MOST_TOUCHES, Edit, Read, ToolCall

MOST_BYTES = 16 * 1024 * 1024
_PATIENCE_SECONDS = 2
"""An agent writes its event at once; a script may leave the pipe open and write nothing."""

# The agents' names for the same argument or result.
_FILE = ("file_path", "path", "filePath")
_OLD = ("old_string", "old_str", "oldString")
_NEW = ("new_string", "new_str", "newString", "content", "file_text")
_PATCH = ("command", "input", "patch")
_RESULT = ("error", "error_message", "tool_response", "tool_result", "tool_output")
_OUTPUT = ("stdout", "stderr", "output", "text_result_for_llm", "llmContent")


def read_event() -> Event:
    """Read the event on standard input. Raises ValueError with the cause."""
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    if not is_piped or not (os.name == "nt" or select.select([sys.stdin], [], [], _PATIENCE_SECONDS)[0]):
        raise ValueError("no event came on standard input")
    data = sys.stdin.buffer.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        while sys.stdin.buffer.read(MOST_BYTES):  # Or the agent would meet a broken pipe.
            pass
        raise ValueError(f"the event is over the limit of {MOST_BYTES >> 20} MB")
    if (event := _object(data)) is None:
        raise ValueError("the event is not a JSON object")
    return event


def conversation_of(agent: str, event: Event) -> str:
    """Name the conversation. A subagent has one of its own, since it has not seen what its parent has."""
    session = _text(event, "conversation_id", "session_id", "sessionId", "transcript_path")
    return ascii((agent, session, _text(event, "agent_id")))


def folder_of(event: Event) -> str:
    """Return the agent's current folder."""
    roots = event.get("workspace_roots")
    return _text(event, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else os.getcwd())


def tool_call(agent: Agent, event: Event) -> ToolCall:
    """Translate an event. Raises ValueError if it is not one that follows a tool call."""
    name = _text(event, "hook_event_name")
    if name.lower() not in agent.events:
        raise ValueError(f"the event {name[:40]!r} is not known")
    action = next((each for each, tools in agent.tools.items() if event.get("tool_name") in tools), None)
    given, folder = event.get("tool_input"), folder_of(event)
    arguments = _object(given) or {"input": given}
    if action is Action.SHELL:
        folder = os.path.join(folder, _text(arguments, "cwd", "workdir", "dir_path"))
        return call_of(_text(arguments, "command"), folder, "\n".join(_printed(event)))
    if not action or name.lower().endswith("failure"):
        return ToolCall()
    result = _object(event.get("tool_response")) or {}
    if result.get("error"):
        return ToolCall()
    if action is Action.READ:
        return ToolCall(reads=(_read(_file(arguments, folder), arguments, result),))
    return ToolCall(edits=tuple(islice(_edits(arguments, result, folder), MOST_TOUCHES)))


def _read(file: str, arguments: Event, result: Event) -> Read:
    """Prefer the lines that the tool says it gave: a long file is cut short."""
    given = _object(result.get("file")) or {}
    asked = {
        **arguments,
        **dict(zip(("start_line", "end_line"), _list(arguments, "view_range"), strict=False)),
    }
    first = _number(given, "startLine") or _number(asked, "offset", "start_line", "startLine") or 1
    count = _number(given, "numLines") or _number(asked, "limit")
    last = first + count - 1 if count else _number(asked, "end_line", "endLine")
    return Read(file, first, last or LAST_LINE)


def _edits(arguments: dict[str, Any], result: Event, folder: str) -> Iterator[Edit]:
    if patch := _text(arguments, *_PATCH):
        yield from edits_in(patch, folder)
    elif hunks := _list(result, "structuredPatch"):
        for hunk in filter(None, map(_object, hunks)):
            old, new = sides_of([*map(str, _list(hunk, "lines"))])
            yield Edit(_file(arguments, folder), old, new, _number(hunk, "newStart"))
    else:
        for each in _list(arguments, "edits") or _list(arguments, "replacements") or [arguments]:
            change = ChainMap(_object(each) or {}, arguments)
            yield Edit(_file(change, folder), _text(change, *_OLD), _text(change, *_NEW))


def _printed(event: Event) -> Iterator[str]:
    for result in map(event.get, _RESULT):
        parts = _object(result) or {}
        yield from [_text(parts, key) for key in _OUTPUT if key in parts] or [
            result if isinstance(result, str) else ""
        ]


def _file(arguments: Event, folder: str) -> str:
    if not (path := _text(arguments, *_FILE)):
        raise ValueError("the tool's input names no file")
    return os.path.join(folder, path)


def _object(value: Any) -> dict[Any, Any] | None:
    """Return a JSON object, which some agents send as a string."""
    try:
        value = json.loads(value) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _text(pairs: Event, *keys: str) -> str:
    return next((each for each in map(pairs.get, keys) if isinstance(each, str)), "")


def _number(pairs: Event, *keys: str) -> int | None:
    return next((each for each in map(pairs.get, keys) if type(each) is int and each > 0), None)


def _list(pairs: Event, key: str) -> list[Any]:
    return value if isinstance(value := pairs.get(key), list) else []
