"""The line of a tour's step that is placed by a regular expression."""

import contextlib
import json
import posixpath
import re
import time
import warnings
from pathlib import Path
from typing import Any

from postil.model import limits
from postil.store import files

_SECONDS = 0.1
_LONGEST_LINE = 160
_MOST_REPEATS = 4


def target(root: Path, tour: str, name: str) -> str:
    """Return the path of what a step names. A tour in a package starts from there, unless only the root has it."""
    package = re.match(r"(.+?)/\.(?:tours|vscode|github)/", tour)
    inner = posixpath.normpath(f"{package[1]}/{name}") if package else name
    is_outer = files.stamp(f"{root}/{inner}") is None and files.stamp(f"{root}/{name}") is not None
    return name if is_outer else inner


def line_of(root: Path, path: str, pattern: str) -> int | None:
    """Return the first line that matches. A tour is untrusted, so a pattern that could take long matches nothing."""
    bare = re.sub(r"\\.|\[(?:\\.|[^]\\])*]", "x", pattern[:1000])
    is_costly = re.search(r"\)[*+{]", bare) or len(re.findall(r"[*+?{|]", bare)) > _MOST_REPEATS
    if is_costly or len(pattern) > 1000 or not files.relative(root, path, resolve=True):
        return None
    lines, deadline = files.saved_text(f"{root}/{path}").split("\n"), time.thread_time() + _SECONDS
    with (
        contextlib.suppress(re.error, OverflowError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        compiled = re.compile(pattern)
        for number, line in enumerate(lines, 1):
            if compiled.search(line[:_LONGEST_LINE]):
                return number
            if time.thread_time() > deadline:
                break
    return None


def stamp_of_targets(root: Path, tour: str) -> int:
    """Return a number that changes with the files in which a tour's patterns are sought."""
    try:
        data = files.read_bytes(root / tour, limits.MEMORY_BYTES)
        steps: list[Any] = json.loads(data, strict=False)["steps"] if b'"pattern"' in data else []
        names = [str(each["file"]) for each in steps if "pattern" in each and "file" in each]
    except (OSError, ValueError, TypeError, LookupError, RecursionError):
        return 0
    return hash(tuple(files.stamp(f"{root}/{target(root, tour, name)}") or 0 for name in names))
