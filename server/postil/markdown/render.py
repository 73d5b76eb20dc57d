"""Values as YAML that people like to read, and that every YAML reader takes the same way."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from postil.model.anchor import Anchor
from postil.model.errors import BadCall
from postil.model.limits import HEADER_DEPTH
from postil.model.memory import GitState, Param
from postil.model.times import iso

_PLAIN = re.compile(r"(?:[^\W\d]|/|\.(?=[^\W\d]))(?:[^:#]|:(?=\S)|(?<=\S)#)*")
_RETYPED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan"}
_ONE_LINE = {"tags", "domain", "phase", "supersedes", "owners"}


def simplify(value: Any, depth: int = 1) -> Any:
    """A typed value as scalars, lists and dicts, in the shortest form that reads back the same."""
    if depth > HEADER_DEPTH + 1:
        raise BadCall(f"A field's value is nested more than {HEADER_DEPTH} deep. Flatten it.")
    if isinstance(value, Anchor | Param) and not any(part is not None for part in value[1:]):
        return value[0]
    if isinstance(value, Anchor | Param | GitState):
        return {
            name: simplify(part, depth + 1)
            for name, part in value._asdict().items()
            if part not in (None, ())
        }
    if isinstance(value, Mapping):
        return {str(name): simplify(part, depth + 1) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [simplify(part, depth + 1) for part in value]
    return str(value) if isinstance(value, str) else value


def scalar(value: Any, *, style: str = "", in_flow: bool = False) -> str:
    """Write one value, in quotes if it needs them. `style` is the quote that the old value had."""
    if isinstance(value, datetime):
        return f"{style}{iso(value)}{style}"
    if not isinstance(value, str):
        return json.dumps(value)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    safe = value.isprintable() and _PLAIN.fullmatch(value) and value.lower() not in _RETYPED
    if safe and not style and value == value.strip() and not (in_flow and re.search(r"[,\[\]{}?:]", value)):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda odd: f"\\u{ord(odd[0]):04x}", quoted)


def flow(value: Any) -> str:
    """Write a value on one line, with brackets and braces."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(name)}: {flow(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return scalar(value, in_flow=True)


def block(value: Any) -> list[str]:
    """The lines of a value, unindented."""
    if isinstance(value, dict) and value:
        return [line for name, part in value.items() for line in pair(name, part)]
    if isinstance(value, list) and value:
        return [("  " if row else "- ") + line for part in value for row, line in enumerate(block(part))]
    return [flow(value) if isinstance(value, dict | list) else scalar(value)]


def pair(name: str, value: Any) -> list[str]:
    """Return the lines of a key and its value, unindented."""
    if isinstance(value, dict | list) and value and name not in _ONE_LINE:
        return [f"{scalar(name)}:", *(f"  {line}" for line in block(value))]
    return [f"{scalar(name)}: {flow(value) if isinstance(value, dict | list) else scalar(value)}"]


def render_fields(fields: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for name, value in fields.items() for line in pair(name, simplify(value)))
