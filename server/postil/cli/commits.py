"""Commits as text for people. They are plainly marked, since nobody vouches for them."""

import textwrap
from collections.abc import Sequence

from postil.cli.output import line, paint
from postil.cli.rendering import wrapped
from postil.model.commits import Commit
from postil.model.escape import visible

_FILES = 3


def listed(commits: Sequence[Commit]) -> str:
    return "\n\n".join(map(brief, commits))


def brief(commit: Commit, *, whole: bool = False) -> str:
    """Render a commit with its snippet, or with its whole message."""
    more = [f"and {commit.file_count - _FILES:,} more"] if commit.file_count > _FILES else []
    badges = (paint(line(each), "red" if each.startswith("reverted") else "yellow") for each in commit.badges)
    text = (
        textwrap.indent(visible(commit.body), "  ") if whole else commit.snippet and wrapped(commit.snippet)
    )
    files = line(" ".join((*commit.files[:_FILES], *more)))
    rows = (paint(line(commit.title), bold=True), "  " + paint(" · ", dim=True).join(badges), text)
    return "\n".join(filter(None, (*rows, files and paint(f"  {files}", dim=True))))
