"""What an answer shows of a memory's text."""

import re
from collections.abc import Sequence

from postil.markdown import prose
from postil.model.memory import Kind, Memory
from postil.search.passage import snippet

_FIRST_STEP = r"(?m)^[ \t>]*(?:\d+[.)]\s|[-*+]\s|#{1,6}\s|```|~~~)|^ {4}\S"
UNSETTLED = "(An unresolved merge conflict: not settled advice.) "


def snippet_of(memory: Memory, wanted: Sequence[tuple[int, str]] = ()) -> str:
    """Return a memory's best passage for the words wanted, else its summary or opening.

    It is never a playbook's step.
    """
    body = prose.below_title(memory.body, memory.title)
    if memory.kind is Kind.PLAYBOOK:
        step = re.search(_FIRST_STEP, body)
        text = memory.summary or body[: step.start() if step else None]
    elif memory.summary and memory.summary != memory.title:
        text = f"{memory.summary}\n{body}"
    else:
        text = body if body.strip() else memory.summary or ""
    return (UNSETTLED if memory.conflicted else "") + snippet(text, wanted)
