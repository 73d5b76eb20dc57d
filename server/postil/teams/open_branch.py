"""The branch on which a change is proposed: where it stands, and whether the team has merged it."""

from pathlib import Path
from typing import NamedTuple

from postil.store.git import Git
from postil.store.own_versions import Record, Round
from postil.teams.merging import Merged, distance, merge, resembles
from postil.teams.revisions import revisions, text_at
from postil.teams.running_git import is_ancestor


class OpenBranch(NamedTuple):
    name: str
    tip: str
    """The commit that the next one follows, which may be a reviewer's."""
    text: str
    """The memory there."""
    sent: str
    """The text of yours that it holds."""
    base: str | None
    """The team's text that it, or your version, takes in."""


def open_branch(repository: Path, record: Record, path: str, default: str) -> OpenBranch | None:
    """Return the record's branch, or None if it has none or the branch is gone. `default` is a commit."""
    if not record.branch or record.sent is None:
        return None
    git, sent, seen = Git(repository), record.sent, record.seen
    tip, pushed = git.commit(f"refs/heads/{record.branch}"), _pushed(repository, record, path)
    if pushed and not (tip and is_ancestor(repository, pushed, tip)):
        if not (tip and is_ancestor(repository, tip, pushed)):
            # What was never pushed is left behind, and comes again from your version.
            theirs, seen = text_at(repository, pushed, path) or "", None
            sent = min((each.sent for each in record.rounds), key=lambda own: distance(own, theirs))
        tip = pushed
    if not tip or (text := text_at(repository, tip, path)) is None:
        return None
    fork = git.ask("merge-base", tip, default)
    start = seen if seen and fork and is_ancestor(repository, fork, seen) else fork
    return OpenBranch(record.branch, tip, text, sent, text_at(repository, start, path))


def merged_round(
    repository: Path, record: Record, path: str, default: str, theirs: str | None
) -> Round | None:
    """Return the last of a proposal's commits that the default branch has: merged, squashed or rebased."""
    if not record.rounds:
        return None
    paths = _path_at(repository, record.rounds[-1].commit, path, default), path
    pushed = _pushed(repository, record, paths[0])
    for each in reversed(record.rounds):
        if is_ancestor(repository, each.commit, default):
            return each
        amended = [pushed] if pushed and is_ancestor(repository, each.commit, pushed) else []
        if any(_is_taken_in(repository, commit, paths, default) for commit in (each.commit, *amended)):
            return each
    if record.revision is None and theirs is not None:  # New, and reworded by a reviewer.
        alike = [each for each in record.rounds if resembles(each.sent, theirs)]
        return min(alike, key=lambda each: distance(each.sent, theirs), default=None)
    return None


def _pushed(repository: Path, record: Record, path: str) -> str | None:
    git = Git(repository)
    remote = record.branch and git.remote()
    commit = remote and git.commit(f"refs/remotes/{remote}/{record.branch}")
    return commit if commit and git.file_at(commit, path) is not None else None


def _path_at(repository: Path, commit: str, path: str, default: str) -> str:
    """Return the path that a file of the default branch has in a proposal's commit. The team may have moved it."""
    git = Git(repository)
    if git.file_at(commit, path) is not None or not (fork := git.ask("merge-base", commit, default)):
        return path
    return next((old for old, new in git.renames(fork, default).items() if new == path), path)


def _is_taken_in(repository: Path, commit: str, paths: tuple[str, str], default: str) -> bool:
    """Say whether the default branch has had a commit's change. `paths` are the file's in that commit, and now."""
    fork = Git(repository).ask("merge-base", commit, default)
    before, after = text_at(repository, fork, paths[0]), text_at(repository, commit, paths[0]) or ""
    return any(
        each.text == after or (before is not None and merge(before, after, each.text) == Merged(each.text))
        for each in (revisions(repository, f"{fork}..{default}", paths[1]) if fork else ())
    )
