"""Which words a workspace's code still holds. Only the files that have changed since the last look are read again."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path

from postil.anchors.checkout import SOURCE_BYTES, Checkout
from postil.sources.formats import is_prose
from postil.store.cache import CacheFile
from postil.store.dependencies import is_dependency
from postil.store.files import Stamp

_MOST_CODE = 200_000_000
"""In more bytes than this, no word is taken to be unused."""
_COMMENT = rb"(?m)^[ \t]*(?://|# |/?\* ).*"
_WORDS_ONLY = bytes(each if re.fullmatch(rb"[\w$\x80-\xff]", bytes([each])) else 32 for each in range(256))

_Holders = dict[bytes, tuple[str, Stamp | None]]
"""For each word, one file that holds it, with its stamp."""


def unused(
    words: set[bytes], checkout: Checkout, files: Callable[[], Iterable[str]], cache: Path
) -> set[bytes]:
    """Return the words that are in no file's path, and in no file but as a comment or in a document.

    `files` lists the checkout. That is needed only if some word is no longer where it was last seen.
    """
    kept = CacheFile(cache, "used-words", 1)
    before: tuple[_Holders, set[bytes], set[Stamp | None]]
    before = kept.read(lambda row: (dict(row[0]), set(row[1]), set(row[2]))) or ({}, set(), set())
    held, absent, searched = before
    holders = {word: at for word, at in held.items() if word in words and checkout.stamp(at[0]) == at[1]}
    if not (sought := words - holders.keys()):
        return set()
    # Stamps are taken before the files are read, so that an edit in between is not missed.
    stamps = {path: checkout.stamp(path) for path in files()}
    paths = [path for path, stamp in stamps.items() if not sought <= absent or stamp not in searched]
    if _is_too_much(checkout, paths):
        return set()
    for path in sorted(paths, key=is_dependency):
        for word in _held_by(checkout, path, sought) if sought else ():
            holders[word] = path, stamps[path]
            sought.remove(word)
    if (now := (holders, sought, set(stamps.values()) if sought else set())) != before:
        kept.keep(now)
    return sought


def _is_too_much(checkout: Checkout, paths: Iterable[str]) -> bool:
    sizes = (os.path.getsize(os.path.join(checkout.root, each)) for each in paths if not is_prose(each))
    with contextlib.suppress(OSError):
        return any(total > _MOST_CODE for total in accumulate(each for each in sizes if each <= SOURCE_BYTES))
    return False


def _held_by(checkout: Checkout, path: str, words: set[bytes]) -> set[bytes]:
    def among(data: bytes) -> set[bytes]:
        return words.intersection(data.translate(_WORDS_ONLY).split())

    found = among(os.fsencode(path))
    with contextlib.suppress(OSError):
        data = b"" if is_prose(path) else checkout.read(path)
        if b"\0" not in data[:8000] and among(data):
            found |= among(re.sub(_COMMENT, b"", data))
    return found
