"""The fields of an index, and the record from which a memory is read back."""

import hashlib
import json
import re
from dataclasses import fields
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

import tantivy

from postil.model.anchor import Anchor
from postil.model.memory import (
    CheckLevel,
    GitState,
    Kind,
    Memory,
    Param,
    Scope,
    Sensitivity,
    State,
    Status,
    Tier,
)
from postil.model.problem import Fix, Problem, Severity

VERSION = 12
"""Part of each index's path. Raise it whenever a file would be parsed, analysed or stored differently."""


class Facet(StrEnum):
    """What memories can be looked up by, exactly."""

    ID = "id"
    NAME = "name"
    """The file's name without `.md`, in lower case."""
    LABEL = "label"
    """A title or an alias, folded."""
    AUTHOR = "author"
    PATH = "path"
    SCOPE = "scope"
    KIND = "kind"
    STATUS = "status"
    TAG = "tag"
    """A tag of the front matter or the body, or one that such a tag lies below."""
    TOPIC = "topic"
    SOURCE = "source"
    """The convention of another tool's file, or `postil` for a memory of its own."""
    FILE = "file"
    """The path of an anchor, as written."""
    SYMBOL = "symbol"
    """The last name of an anchored symbol."""
    CODE_NAME = "code"
    """An identifier in backticks, dotted in full and by its last name; or the name of a mentioned file."""
    LINK = "link"
    """The target of a link in any form, as written."""
    ORIGIN = "origin"
    """Only of a memory that was made from a commit."""
    PLAYBOOK = "playbook"
    KEY = "key"
    FLAG = "flag"


class Flag(StrEnum):
    ALL = "all"
    ANCHORED = "anchored"
    GLOB = "glob"
    """An anchor may be a glob."""
    SYMPTOMS = "symptoms"
    VERSIONED = "versioned"
    """It names a predecessor or a successor."""
    REPLACED = "replaced"
    """It names its own successor."""
    UNDATED = "undated"
    """It has no `created`, so git may know its dates."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("head", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("words", tokenizer_name="words", index_option="position")
    builder.add_text_field("facet", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("file", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_float_field("impact", fast=True)
    for name in ("start", "opens", "closes", "written", "touched", "content"):
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("record", stored=True)
    return builder.build()


SCHEMA = _schema()


def term(text: str) -> str:
    """Text that Tantivy accepts as one term: valid Unicode, and not too long."""
    return text[:1000] if text.isascii() else text[:1000].encode(errors="backslashreplace").decode()


def key_of(memory: Memory) -> int:
    """The memory's number in every index."""
    return _cached_number(memory.uid)


def content_of(memory: Memory) -> int:
    """Return a number for a memory's text, which is the same wherever the file is."""
    return _number(f"{memory.title}\n{memory.summary}\n{memory.body}")


def _number(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="backslashreplace")).digest()[:8], signed=True)


_cached_number = lru_cache(4096)(_number)


def last_name(symbol: str) -> str:
    return re.split(r"\.|::", symbol)[-1]


def document(fields: dict[str, Any]) -> tantivy.Document:
    result = tantivy.Document()
    add = {str: result.add_text, int: result.add_integer, float: result.add_float, bytes: result.add_bytes}
    for name, value in fields.items():
        for each in value if type(value) is list else (value,):
            add[type(each)](name, each)  # type: ignore[operator]
    return result


_DEFAULTS: dict[str, Any] = {
    each.name: {} if each.name == "extra" else each.default for each in fields(Memory)
}
_DECODERS: dict[str, Any] = {
    "kind": Kind,
    "status": Status,
    "scope": Scope,
    "sensitivity": Sensitivity,
    "check": CheckLevel,
    "tier": Tier,
    "state": State,
    **dict.fromkeys(("created", "updated", "verified", "valid_from", "valid_until"), datetime.fromisoformat),
    **{name: tuple for name, default in _DEFAULTS.items() if default == ()},
    "anchors": lambda rows: tuple(Anchor(*row) for row in rows),
    "params": lambda rows: tuple(Param(*row) for row in rows),
    "git": lambda row: GitState(row[0], row[1], tuple(row[2])),
    "problems": lambda rows: tuple(
        Problem(path, line, Severity(level), code, message, anchor, fix and Fix(*fix))
        for path, line, level, code, message, anchor, fix in rows
    ),
}
_encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode


def record_of(memory: Memory) -> bytes:
    """The fields that are set as a line of JSON, then the body."""
    changed = {name: value for name, value in vars(memory).items() if value != _DEFAULTS[name]}
    changed.pop("body", None)
    return f"{_encode(changed)}\n{memory.body}".encode(errors="replace")


def memory_of(stored: tantivy.Document) -> Memory:
    line, _, body = bytes(stored["record"][0]).decode().partition("\n")
    values = json.loads(line)
    for name in values.keys() & _DECODERS.keys():
        values[name] = _DECODERS[name](values[name])
    # The generated `__init__` of a frozen class would cost more than all the rest. The class holds the defaults.
    memory = Memory.__new__(Memory)
    vars(memory).update({"extra": {}, "body": body, **values})
    return memory
