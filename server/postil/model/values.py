"""Loosely typed input to typed values, the same way for files, flags and tool arguments.

Each reader raises ValueError with the cause and the remedy.
"""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from postil.model.anchor import Anchor
from postil.model.memory import GitState, Kind, Param, Sensitivity, Status, Tier
from postil.model.times import parse_time, utc

E = TypeVar("E", bound=StrEnum)

_SYNONYMS: dict[type[StrEnum], dict[str, str]] = {
    Kind: {kind.folder: kind.value for kind in Kind} | {"runbook": "playbook", "adr": "decision"},
    Status: {
        **dict.fromkeys(("accepted", "approved", "adopted"), "active"),
        **dict.fromkeys(("draft", "pending"), "proposed"),
        **dict.fromkeys(("completed", "done", "fixed"), "resolved"),
        **dict.fromkeys(("rejected", "deprecated", "superseded", "retired", "archived"), "obsolete"),
    },
    Sensitivity: {"private": "confidential"},
    Tier: {"long-term": "longterm"},
}


def text(value: Any) -> str:
    if isinstance(value, list | tuple | Mapping):
        raise ValueError("expected one piece of text; put it in quotes")
    return str(value)


def choice(vocabulary: type[E], value: Any) -> E:
    word = unicodedata.normalize("NFKC", text(value)).strip(" \t{}[]\"'.").lower()
    try:
        return vocabulary(_SYNONYMS.get(vocabulary, {}).get(word, word))
    except ValueError:
        raise ValueError(f"'{value}' is not known; use one of {', '.join(vocabulary)}") from None


def items(value: Any) -> list[Any]:
    """A list, a JSON list in a string, or one value."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return [value]
    many = list(value) if type(value) in (list, tuple, set, frozenset) else [value]
    return [each for each in many if each is not None and each != ""]


def texts(value: Any) -> tuple[str, ...]:
    """Whole phrases: a comma inside one does not split it."""
    return tuple(dict.fromkeys(text(each).strip() for each in items(value)))


def words(value: Any) -> tuple[str, ...]:
    """Short names: `db, ops`, `#db #ops`, `[db, ops]` and `["db", "ops"]` are all two."""
    found: list[str] = []
    for each in items(value):
        if isinstance(each, str) and each.isidentifier():
            found.append(each)
            continue
        for part in items(each):
            line = text(part).strip()
            if line.startswith("[") and line.endswith("]"):
                line = line[1:-1]
            found += (name.strip().strip("\"'").lstrip("#") for name in re.split(r"[,;，、]|\s#", line))
    return tuple(dict.fromkeys(filter(None, found)))


def refs(value: Any) -> tuple[str, ...]:
    """Names of memories, bare or as `[[links]]`, which YAML reads as nested lists."""
    found: list[str] = []
    for each in items(value):
        if isinstance(each, list):
            found += refs(each)
        else:
            found += (name.strip(" []") for name in text(each).split(","))
    return tuple(dict.fromkeys(filter(None, found)))


def patterns(line: str) -> list[str]:
    """Split at commas, but not inside braces: `*.{ts,tsx}, docs/**` is two."""
    parts, depth, start = [], 0, 0
    for position, character in enumerate(line):
        depth = max(0, depth + (character in "{(<") - (character in "})>"))
        if character == "," and not depth:
            parts.append(line[start:position])
            start = position + 1
    return [part.strip() for part in (*parts, line[start:]) if part.strip()]


def fraction(value: Any) -> float:
    typed = text(value).strip().replace(",", ".")
    try:
        number = float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise ValueError(f"'{value}' is not a number from 0 to 1; write one such as 0.8")
    return number


def whole(value: Any, least: int = 0, most: int | None = None) -> int:
    found = re.fullmatch(r"\+?(\d{1,15})(?:\.0*)?", text(value).strip())
    if not found or int(found[1]) < least or (most is not None and int(found[1]) > most):
        allowed = f"of {least} or more" if most is None else f"from {least} to {most}"
        raise ValueError(f"'{value}' is not allowed; give a whole number {allowed}")
    return int(found[1])


def flag(value: Any) -> bool:
    word = text(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError(f"'{value}' is not known; write true or false")
    return word in ("true", "yes", "on", "1")


def moment(value: Any) -> datetime:
    return utc(value) if isinstance(value, datetime) else parse_time(text(value))


def mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError("that is not valid JSON; check its quotes and braces") from None
    if not isinstance(value, Mapping):
        raise ValueError("expected `name: value` pairs")
    return dict(value)


def _optional(pairs: Mapping[str, Any], name: str) -> str | None:
    return None if pairs.get(name) is None else text(pairs[name])


def anchors(value: Any) -> tuple[Anchor, ...]:
    listed = items(value)
    if isinstance(value, str) and listed == [value]:
        listed = patterns(value)
    found = []
    for each in listed:
        if isinstance(each, Anchor):
            found.append(each)
        elif not isinstance(each, Mapping):
            found.append(Anchor(text(each).strip()))
        elif each.get("at"):
            found.append(Anchor(text(each["at"]).strip(), _optional(each, "pin"), _optional(each, "quote")))
        else:
            raise ValueError("an anchor has no `at`; write `- at: path#Symbol`")
    return tuple(found)


def git_state(value: Any) -> GitState:
    if isinstance(value, GitState):
        return value
    pairs = mapping(value)
    return GitState(_optional(pairs, "branch"), _optional(pairs, "commit"), texts(pairs.get("files")))


def params(value: Any) -> tuple[Param, ...]:
    """Names, `{name, description, default}` maps, or a map from each name to its description or map."""
    found: list[Param] = []
    for each in items(value):
        if isinstance(each, Param):
            found.append(each)
        elif not isinstance(each, Mapping):
            found += map(Param, words(each))
        elif _is_one_param(each, is_listed=not isinstance(value, Mapping)):
            found.append(Param(each["name"], _optional(each, "description"), _optional(each, "default")))
        else:
            for name, about in each.items():
                pairs = about if isinstance(about, Mapping) else {"description": about or None}
                found.append(Param(name, _optional(pairs, "description"), _optional(pairs, "default")))
    return tuple(found)


def _is_one_param(pairs: Mapping[str, Any], *, is_listed: bool) -> bool:
    """Tell `{name: TAG, ...}` from a map of params of which one is called `name`."""
    if not isinstance(name := pairs.get("name"), str):
        return False
    return pairs.keys() <= {*Param._fields, "required"} or (is_listed and name.isidentifier())
