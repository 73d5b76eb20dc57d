"""The texts that one file of a team's repository has had."""

from pathlib import Path
from typing import NamedTuple

from postil.markdown.parse import revision_of
from postil.store.git import Git
from postil.store.served import contents
from postil.teams.merging import distance, text_of
from postil.teams.running_git import run

_MOST = 100


class Revision(NamedTuple):
    blob: str
    text: str
    digest: str
    """As `Memory.revision` has it."""


def revisions(repository: Path, commits: str, path: str) -> list[Revision]:
    """Return the file's texts along the default branch, oldest first, also under its earlier names."""
    options = ("--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--follow", "--format=")
    rows = run(repository, "log", *options, f"-{_MOST}", commits, "--", path).split("\n")
    blobs = [row.split()[3] for row in reversed(rows) if row.startswith(":")]
    found = contents(Git(repository), blobs) if blobs else {}
    return [Revision(each, text_of(found[each]), revision_of(found[each])) for each in blobs if each in found]


def nearest(candidates: list[Revision], text: str) -> Revision:
    """Return the revision that a text is most like. Of equals the oldest, since a merge from it keeps the most."""
    return min(candidates, key=lambda each: distance(each.text, text))


def text_at(repository: Path, commit: str | None, path: str) -> str | None:
    data = Git(repository).file_at(commit, path) if commit else None
    return None if data is None else text_of(data)
