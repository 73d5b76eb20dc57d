"""The commits most worth keeping as memories."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from postil.anchors.code import Code
from postil.history.standing import standing
from postil.model.commits import Commit, Commits
from postil.model.memory import Kind
from postil.store.git import Git

_BATCH = 40
_LEAST_MERIT = 0.085
_LEAST_STANDING = 0.3
_ONLY_REMOVED = 0.5
"""Nothing shows whether such a commit still holds."""
_SAME_FILE = 0.8
"""What a commit keeps of its worth for each better one about the same file."""
_PARTIAL = "This partial clone lacks older files, so it does not show which commits' lines still stand."


def best(
    git: Git, code: Code, rated: Iterable[tuple[float, Commit]], is_new: Callable[[Commit], bool], limit: int
) -> Commits:
    """Weigh commits, which come by falling merit, by how much of them still stands."""
    candidates = (each for each in rated if each[0] >= _LEAST_MERIT and is_new(each[1]))
    worth: dict[str, tuple[float, Commit]] = {}
    lacks_diffs = False
    while batch := list(islice(candidates, _BATCH)):
        for (merit, commit), found in zip(
            batch, standing(git, code, [each for _, each in batch]), strict=True
        ):
            lacks_diffs |= found.lacks_diff
            exists = not commit.files or any(map(code.checkout.stamp, commit.files))
            share = _ONLY_REMOVED * exists if found.share is None else found.share
            if share >= _LEAST_STANDING:
                worth.setdefault(commit.text, (merit * share**0.5, commit))
        if sum(value >= batch[-1][0] for value, _ in worth.values()) >= limit:
            break
    ranked = sorted(worth.values(), key=lambda each: -each[0])
    varied = [
        (value * _SAME_FILE ** sum(other.files == commit.files for _, other in ranked[:number]), commit)
        for number, (value, commit) in enumerate(ranked)
    ]
    chosen = tuple(commit for _, commit in sorted(varied, key=lambda each: -each[0])[:limit])
    return Commits(chosen, (_PARTIAL,) if lacks_diffs or (git.is_partial and not chosen) else ())


def kind_of(commit: Commit) -> Kind:
    if re.search(r"(?i)\bwork(?:s|ing)?[ -]?around", commit.text):
        return Kind.WORKAROUND
    return Kind.DECISION if commit.reverts else Kind.LESSON
