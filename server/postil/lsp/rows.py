"""Memories as the editors' lists show them."""

from typing import Any

from postil.lsp.server import notice, server
from postil.model.badges import badges_of
from postil.model.escape import one_line
from postil.model.memory import Memory, Scope
from postil.model.results import Hit
from postil.model.run import Run

Row = dict[str, Any]


def label(memory: Memory, most: int = 200) -> str:
    title = one_line(memory.title)
    return title if len(title) <= most else title[: most - 1].rstrip() + "…"


def badges(hit: Hit) -> list[str]:
    return [word for word in badges_of(hit).values() if word]


def progress(run: Run) -> str:
    return f"{len(run.steps) - len(run.remaining)} of {len(run.steps)} steps"


def target(hit: Hit) -> Row:
    """What commands take to mean this memory. Two files may claim one id, and one source hold several."""
    memory = hit.memory
    return {"ref": memory.ref if memory.source else memory.file, "folder": hit.root and server.uri(hit.root)}


def additions(hit: Hit, several: bool = False) -> Row:
    """The keys that a row has beyond `postil recall --json`. With `several` folders, it names its own."""
    is_local = several and hit.workspace and hit.memory.scope in (Scope.PROJECT, Scope.PRIVATE)
    words = [one_line(hit.workspace or ""), *badges(hit)] if is_local else badges(hit)
    return target(hit) | {"uri": server.uri(hit.memory.file), "label": label(hit.memory), "badges": words}


def row(hit: Hit, several: bool = False) -> Row:
    return hit.to_json() | additions(hit, several)


def reported(hit: Hit, message: str) -> Row:
    """After a write. `{}` in the message stands for the title."""
    return row(hit) | {"message": notice(message.replace("{}", f"“{label(hit.memory, 80)}”", 1))}
