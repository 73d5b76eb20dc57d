"""The edits in a patch: the form that Codex and Copilot write, or a unified diff."""

import os
import re
from collections.abc import Iterator

from postil.model.tool_call import Edit

_HEADER = r"\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)|(?:--- a|\+\+\+ b)/([^\t]+).*"


def edits_in(patch: str, folder: str) -> Iterator[Edit]:
    """Yield an edit for each hunk, and a bare one for a file that is deleted or moved."""
    hunks: dict[str, list[list[str]]] = {}
    file = None
    for row in patch.replace("\r\n", "\n").split("\n"):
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
            old, new = ("\n".join(row[1:] for row in rows if row[0] in (" ", mark)) for mark in "-+")
            yield Edit(file, old.rstrip(), new.rstrip())
