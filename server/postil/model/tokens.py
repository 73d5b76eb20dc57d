"""What a reply costs: a token for four characters of compact JSON, and one for a CJK character."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

CJK = "\u1100-\u11ff\u3005\u3040-\u30ff\u3130-\u318f\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WIDE = f"[{CJK}\u3000-\u303f\uff00-\uffef\U00020000-\U0003134f]"
_WIDE_BYTES = re.compile(rb"[\xe1\xe3-\xf4]")
"""What those characters, among others, start with in UTF-8."""


def compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def may_be_wide(text: str) -> bool:
    """Spares most text, with its dashes and ellipses, a CJK pattern, which takes several ms to compile."""
    return not text.isascii() and _WIDE_BYTES.search(text.encode(errors="ignore")) is not None


def quarters(text: str) -> int:
    """The cost in quarter tokens, which add up exactly."""
    return len(text) + (3 * len(re.findall(_WIDE, text)) if may_be_wide(text) else 0)


def tokens(data: Any) -> int:
    return -(-cost(data) // 4)


def cost(data: Any) -> int:
    """Return what the data costs as JSON, in quarter tokens."""
    return quarters(compact(data))


def take(rows: Iterable[T], tokens: int, as_json: Callable[[T], Any] = lambda row: row) -> list[T]:
    """The rows that fit a budget as a JSON list, in order. One that is too large is passed over."""
    room, kept = tokens * 4 - 1, []
    for row in rows:
        if (size := cost(as_json(row)) + 1) <= room:
            room -= size
            kept.append(row)
    return kept
