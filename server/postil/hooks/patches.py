"""The edits in a patch: the form that Codex and Copilot write, or a unified diff."""

import os
import re
from collections.abc import Iterator, Sequence

from postil.model.tool_call import Edit

_HEADER = r"\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)|(?:--- a|\+\+\+ b)/([^\t]+).*"
_LONGEST = 1_000_000
"""Characters of a patch that are looked at."""


def edits_in(patch: str, folder: str) -> Iterator[Edit]:
    """Yield an edit for each hunk, and a bare one for a file that is deleted or moved."""
    hunks: dict[str, list[list[str]]] = {}
    file = None
    for row in patch[:_LONGEST].replace("\r\n", "\n").split("\n"):
        if header := re.fullmatch(_HEADER, row):
            file = os.path.join(folder, (header[1] or header[2]).strip())
            hunks.setdefault(file, []).append([])
        elif file and row.startswith("@@"):
            hunks[file].append([])
        elif file and row[:1] in " +-":
            hunks[file][-1].append(row or " ")
    for file, own in hunks.items():
        changes = [rows for rows in own if any(row[0] != " " for row in rows)]
        for rows in changes or [[]]:
            old, new = sides_of(rows)
            yield Edit(file, old.rstrip(), new.rstrip())


def sides_of(rows: Sequence[str]) -> tuple[str, str]:
    """Return a hunk's text before the change, and after it."""
    old, new = ("\n".join(row[1:] for row in rows if row[:1] in (" ", mark)) for mark in "-+")
    return old, new
