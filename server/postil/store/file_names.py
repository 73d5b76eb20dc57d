"""Ids, and file names that every system accepts."""

import os
import re
import unicodedata

from postil.model.memory import Kind, Memory
from postil.model.times import local
from postil.store.home import digest

_ALPHABET = "23456789abcdefghjkmnpqrstvwxyz"
_DEVICES = r"con|prn|aux|nul|com\d|lpt\d|readme"
_MOST_BYTES = 80


def new_id() -> str:
    """Random, so that branches do not collide. It starts with a letter, so that YAML reads it as text."""
    first, *rest = os.urandom(8)
    return _ALPHABET[8 + first % 22] + "".join(_ALPHABET[byte % 30] for byte in rest)


def slug(title: str) -> str:
    """Lower case, without accents, and never empty or a name that Windows or Postil reserves."""
    folded = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", title[:400].casefold()))
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", folded).casefold()))
    short = words.encode()[:_MOST_BYTES].decode(errors="ignore")
    if short != words and "-" in short[20:]:
        short = short.rpartition("-")[0]
    short = short.strip("-") or "memory"
    return f"{short}-note" if re.fullmatch(_DEVICES, short) else short


def of_memory(memory: Memory) -> str:
    """A new file's name below its scope's folder, without `.md`."""
    day = f"{local(memory.created):%Y-%m-%d}-" if memory.kind is Kind.CHECKPOINT and memory.created else ""
    return f"{memory.kind.folder}/{day}{slug(memory.title)}"


def of_entry(scope: str, playbook: str, key: str) -> tuple[str, str]:
    """A new entry's folder, and how its file's name starts. The digest tells `a/b` from `A b`."""
    mark = digest(ascii((f"{scope}:{playbook}", key)))[:8]
    return f"{Kind.ENTRY.folder}/{slug(playbook)}", f"{slug(key)}-{mark}"
