"""Memories as the editors' lists show them."""

import contextlib
from datetime import datetime
from typing import Any

from postil.lsp import sanitize
from postil.lsp.server import notice, server
from postil.model.badges import badges_of
from postil.model.errors import Refused
from postil.model.escape import one_line
from postil.model.memory import Kind, Memory, Scope
from postil.model.results import Hit
from postil.model.times import local
from postil.workspace import Workspace

Row = dict[str, Any]


def label(memory: Memory, most: int = 200) -> str:
    title = sanitize.words_of(memory.title) or one_line(memory.title)
    return title if len(title) <= most else title[: most - 1].rstrip() + "…"


def past_title(text: str, title: str) -> str:
    """Return a text without its opening, if the title was taken from that. Otherwise a note would show twice."""
    text = text.strip()
    rest = text.removeprefix(title)
    is_whole_sentence = not rest or rest[0] in ".!?。\n" or title.endswith((".", "!", "?", "。"))
    return rest.lstrip(".!?。").strip() if rest != text and is_whole_sentence else text


def excerpt(hit: Hit) -> str:
    """Return the snippet as plain words, without what the label says already."""
    words, title = sanitize.words_of(hit.snippet), sanitize.words_of(hit.memory.title)
    if title.endswith("…") and words.startswith(title[:-1]):
        return "…" + words[len(title) - 1 :].lstrip(",;: ")
    is_first_line = hit.memory.body.lstrip().startswith(f"{hit.memory.title}\n")
    return words.removeprefix(title).strip() if is_first_line else past_title(words, title)


def when(moment: datetime | None) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M}" if moment else "undated"


def place(workspace: str | None, scope: Scope, team: str | None = None) -> str:
    """Name where a memory is kept, or is about to be."""
    owners = {Scope.USER: "your own memories", Scope.TEAM: team or "a team's repository"}
    return f"{one_line(owners.get(scope, workspace or ''))} ({scope} scope)"


def team_of(hit: Hit) -> str | None:
    """Name the team whose memory this is, or is a copy of. That reads files, so a list's rows do without."""
    if hit.memory.scope is not Scope.TEAM and not hit.twin:
        return None
    team = server.folders.holding(str(hit.root) if hit.root else None).teams.versions.team_of(hit.memory)
    return team and team.name


def place_of(hit: Hit) -> str:
    """Name where a change to a memory would go."""
    return place(hit.workspace, hit.memory.scope, team_of(hit))


def teams(workspace: Workspace) -> list[str]:
    """Return the names of the teams that serve here."""
    with contextlib.suppress(Refused):  # A damaged config is among recall's problems.
        return [each.name for each in workspace.teams.list() if each.serving]
    return []


def badges(hit: Hit) -> list[str]:
    return [word for word in badges_of(hit).values() if word]


def folder_of(workspace: Workspace) -> Row:
    """Return what commands take to mean this workspace."""
    return {"folder": workspace.root and server.uri(workspace.root)}


def target(hit: Hit) -> Row:
    """Return what commands take to mean this memory. Two files may claim one id, and one source hold several."""
    memory = hit.memory
    return {"ref": memory.ref if memory.source else memory.file, "folder": hit.root and server.uri(hit.root)}


def additions(hit: Hit, several: bool = False) -> Row:
    """Return the keys that a row has beyond `postil recall --json`. With `several` folders, it names its own."""
    is_local = several and hit.workspace and hit.memory.scope in (Scope.PROJECT, Scope.PRIVATE)
    words = [one_line(hit.workspace or ""), *badges(hit)] if is_local else badges(hit)
    if hit.memory.kind is Kind.CHECKPOINT and hit.memory.created:
        words = [when(hit.memory.created), *words]
    shown = {"label": label(hit.memory), "badges": words, "excerpt": excerpt(hit)}
    where = {"uri": server.uri(hit.memory.file), "place": place(hit.workspace, hit.memory.scope)}
    return target(hit) | where | shown


def row(hit: Hit, several: bool = False) -> Row:
    return hit.to_json() | additions(hit, several)


def reported(hit: Hit, message: str) -> Row:
    """Return a memory's row after a write, with a message. `{}` in the message stands for the title."""
    return row(hit) | {"message": notice(message.replace("{}", f"“{label(hit.memory, 80)}”", 1))}
