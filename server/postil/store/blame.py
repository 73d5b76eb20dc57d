"""Which commit last touched a line, looking past changes of white space and moves."""

import os
import re
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from postil.store.git import Git

_OPTIONS = ("--line-porcelain", "--no-textconv", "--no-ignore-revs-file")
_AROUND = 3
"""Git recognises moved code only if there is enough of it, so a line's neighbours are blamed too."""
_MOST_RANGES = 200


class Blamed(NamedTuple):
    """A line, and where a commit had it. The commit of a line that is not committed is all zeros."""

    line: int
    text: str
    commit: str
    path: str
    line_then: int
    parent: tuple[str, str] | None
    """The commit before, with the file's path there."""


def blame(
    git: Git,
    path: str,
    lines: Collection[int],
    commit: str | None = None,
    timeout: float = 60,
    *,
    plain: bool = False,
) -> list[Blamed]:
    """Blame some lines of a file, in a commit or else in the working tree. Raises Refused.

    A `plain` blame stops at white space and moves, and takes about half the time.
    """
    options, around = (_OPTIONS, 0) if plain else ((*_OPTIONS, "-w", "-M", "-C"), _AROUND)
    runs = [
        [n for _, n in run] for _, run in groupby(enumerate(sorted(lines)), lambda each: each[1] - each[0])
    ]
    ranges = [f"-L{max(1, run[0] - around)},{run[-1] + around}" for run in runs if len(runs) <= _MOST_RANGES]
    output = git.run("blame", *options, *ranges, *filter(None, [commit]), "--", path, timeout=timeout)
    found = []
    for entry in re.finditer(
        r"(?m)^([0-9a-f]{40,64}) (\d+) (\d+).*\n((?:[^\t].*\n)+)\t(.*)", os.fsdecode(output)
    ):
        if int(entry[3]) in lines:
            about = dict(row.partition(" ")[::2] for row in entry[4].split("\n"))
            before, _, path_before = about.get("previous", "").partition(" ")
            parent = (before, _unquoted(path_before)) if before else None
            found.append(
                Blamed(int(entry[3]), entry[5], entry[1], _unquoted(about["filename"]), int(entry[2]), parent)
            )
    return found


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return os.fsdecode(os.fsencode(path[1:-1]).decode("unicode_escape").encode("latin-1"))
