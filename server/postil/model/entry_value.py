"""An entry's value as a body: text as it is, anything else as fenced JSON, so that it comes back exactly."""

import json
import re
from typing import Any

_FENCED = r"(?s)\s*(`{3,})json[ \t]*\n(.*)\n\1\s*"


def value_body(value: Any) -> str:
    if isinstance(value, str) and value and value == value.strip():
        survives = value.replace("\n", "").isprintable() and not re.search(r"(?m)^[<>]{7}", value)
        if survives and not re.fullmatch(_FENCED, value):
            return f"{value}\n"
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return "```json\n" + re.sub("[\ud800-\udfff]", lambda half: ascii(half[0])[1:-1], text) + "\n```\n"


def body_value(body: str) -> Any:
    """Raises ValueError if the fenced JSON is malformed."""
    if fenced := re.fullmatch(_FENCED, body):
        try:
            return json.loads(fenced[2])
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
    return body.strip()
