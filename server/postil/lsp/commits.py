"""Commits as the editors show them: plainly marked, with their messages as text that cannot take effect."""

import re
from collections.abc import Sequence
from functools import lru_cache

from postil.lsp import rows, sanitize
from postil.lsp.rows import Row
from postil.model.commits import Commit
from postil.model.escape import fenced, one_line
from postil.workspace import Workspace

_FILES = 6


def target(workspace: Workspace, commit: Commit) -> Row:
    """Return what commands take to mean this commit."""
    return {"commit": commit.hash} | rows.folder_of(workspace)


def place(workspace: Workspace) -> str:
    """Name where keeping a commit would save it."""
    return rows.place(workspace.name, workspace.starters.scope_for(None))


def kept_in(workspace: Workspace) -> str:
    """Say, as Markdown, where keeping a commit would save it."""
    return f"Keeping saves to {sanitize.text(place(workspace))}."


def additions(workspace: Workspace, commits: Sequence[Commit]) -> list[Row]:
    """Return the keys that each row has beyond `postil recall --json`. A preview needs no further request."""
    if not commits:
        return []
    where = rows.folder_of(workspace) | {"place": place(workspace)}
    return [_shown(commit) | where for commit in commits]


@lru_cache(64)
def _shown(commit: Commit) -> Row:
    """Most keystrokes show the commits of the one before."""
    return {
        "commit": commit.hash,
        "label": one_line(commit.title),
        "badges": [*map(one_line, commit.badges)],
        "excerpt": one_line(commit.snippet),
        "markdown": f"{heading(commit, 1)}\n\n{message(commit)}",
    }


def leads_to_history(workspace: Workspace) -> bool:
    """Say whether a workspace has no memory yet, but a history to make some from."""
    if not workspace.history.is_available:
        return False
    return not workspace.recall("*", scope="project", limit=0, budget=0, record=False).total_matches


def heading(commit: Commit, level: int) -> str:
    return f"{'#' * level} {sanitize.text(commit.title)}"


def message(commit: Commit) -> str:
    """Return a commit's facts, its message and its files as Markdown."""
    more = [f"and {commit.file_count - _FILES:,} more"] if commit.file_count > _FILES else []
    parts = (
        " · ".join(map(sanitize.text, commit.badges)),
        commit.body and fenced(_unwrapped(commit.body), "text"),
        ", ".join([*map(sanitize.code, commit.files[:_FILES]), *more]),
    )
    return "\n\n".join(filter(None, parts))


def _unwrapped(body: str) -> str:
    """Join the lines of prose, so that a narrow window does not wrap them twice. Lists and code keep theirs."""
    return re.sub(r"(?m)^((?:\S|- ).{49,}[^\s:;{}])\n(?=[\w\"'(]|`[^`])(?!\d+[.)] )", r"\1 ", body)
