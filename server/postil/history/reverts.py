"""Which commit undid another."""

from collections.abc import Callable, Iterable

from postil.model.commits import Commit

Candidates = Callable[[Commit], Iterable[Commit]]
"""Gives at least the commits that say that they revert one."""
_LONGEST_CHAIN = 8
"""Of reverts of reverts. Messages can name each other in a circle."""


def marked(commit: Commit, candidates: Candidates) -> Commit:
    """Return a commit with `reverted_by` set, unless its revert was itself undone."""
    return commit._replace(reverted_by=_reverter(commit, candidates, _LONGEST_CHAIN))


def _reverter(commit: Commit, candidates: Candidates, depth: int) -> str | None:
    undoing = (each for each in candidates(commit) if each.reverts and commit.hash.startswith(each.reverts))
    standing = (each.hash for each in undoing if not (depth and _reverter(each, candidates, depth - 1)))
    return next(standing, None)
