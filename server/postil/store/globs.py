"""Globs over workspace paths, matched a segment at a time so that no pattern can take long."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

MAX_LENGTH = 1024
MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def matches(glob: str, path: str) -> bool:
    """`*` stays within a name, `**` crosses folders, and a glob with no `/` matches at any depth."""
    names = path.split("/")
    return any(fits(pattern, names) for pattern in _patterns(glob))


def is_catch_all(glob: str) -> bool:
    """Whether it matches every file, and so says nothing about any one."""
    return glob in (".", "./", "/") or any(
        pattern[0] == "**" and all(re.fullmatch(r"\*+(\.\*)?", part) for part in pattern)
        for pattern in _patterns(glob)
    )


def fault(glob: str) -> str | None:
    """Why the glob is refused, if it is. A refused glob matches nothing."""
    if _patterns(glob):
        return None
    return f"it is over the limit of {MAX_LENGTH} characters or {MAX_ALTERNATIVES} alternatives"


@lru_cache(maxsize=4096)
def _patterns(glob: str) -> tuple[tuple[str, ...], ...]:
    if len(glob) > MAX_LENGTH:
        return ()
    pending = {glob.replace("\\", "/")}
    plain: set[str] = set()
    for _ in range(8 * MAX_ALTERNATIVES):
        if not pending:
            return tuple(map(_segments, plain))
        text = pending.pop()
        if found := _BRACES.search(text):
            pending |= {text[: found.start()] + each + text[found.end() :] for each in found[1].split(",")}
        else:
            plain.add(text)
        if len(pending) + len(plain) > MAX_ALTERNATIVES:
            break
    return ()


def _segments(glob: str) -> tuple[str, ...]:
    anywhere = "" if "/" in glob or not glob else "**/"
    below = "**" if glob.endswith("/") else ""
    return tuple(part for part in (anywhere + glob + below).split("/") if part not in ("", ".")) or ("",)


def fits(pattern: Sequence[str], names: list[str]) -> bool:
    """Match a path's names against a glob's segments.

    On a mismatch only the latest `**` takes one more name, which bounds the work.
    """
    part = name = 0
    retry: tuple[int, int] | None = None
    while name < len(names):
        wanted = pattern[part] if part < len(pattern) else None
        if wanted == "**":
            part += 1
            retry = (part, name + 1)
        # A name that equals its pattern matches too: `app/[id]/**` means the folder `[id]`.
        elif wanted is not None and (wanted == names[name] or _named(names[name], wanted)):
            part, name = part + 1, name + 1
        elif retry:
            part, name = retry
            retry = (part, name + 1)
        else:
            return False
    return part == len(pattern)


def _named(name: str, part: str) -> bool:
    """Most parts are plain, and compiling one would cost more than all the rest."""
    if part.replace("*", "").replace(".", "").replace("-", "").replace("_", "").isalnum():
        start, star, end = part.partition("*")
        if "*" not in end:
            return name.startswith(start) and name[len(start) :].endswith(end) if star else name == part
    return fnmatchcase(name, part)
