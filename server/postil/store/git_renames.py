"""The renames that git can tell of: in the working tree, in the index, and in recent commits."""

import contextlib
import os
import posixpath
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from postil.model.errors import Refused
from postil.store.git import Git

Step = dict[str, str]
"""The renames of one commit: each old path with its new one."""

_COMMITS = 500
_MOST_UNTRACKED = 2000
_RENAMES = ("-r", "-z", "--name-status", "-M", "-l300", "--diff-filter=R")
"""In a commit that adds and deletes hundreds of files, only those that are unchanged are paired."""


def steps(git: Git, commit: str | None = None) -> list[Step]:
    """Return the renames that led to a commit, or else to the working tree, the latest first."""
    head = commit or git.commit("HEAD")
    if not head:
        return [_not_added(git)]
    staged = (
        []
        if commit
        else [_not_added(git), _pairs(git.names("diff-index", "--cached", *_RENAMES, head, "--"))]
    )
    return [each for each in (*staged, *_committed(git.root, head)) if each]


@lru_cache(maxsize=4)
def _committed(root: Path, head: str) -> list[Step]:
    git, found = Git(root), list[list[str]]()
    with contextlib.suppress(Refused):  # A partial clone lacks the files that git would compare.
        commits = git.run("rev-list", "--topo-order", "--no-merges", f"--max-count={_COMMITS}", head, "--")
        rows = iter(
            os.fsdecode(git.run("diff-tree", "--stdin", *_RENAMES, stdin=commits, timeout=20)).split("\0")
        )
        for row in rows:
            if row.startswith("R"):
                found[-1] += (row, next(rows), next(rows))
            else:
                found.append([])
    return [*map(_pairs, found)]


def _pairs(rows: list[str]) -> Step:
    return dict(zip(rows[1::3], rows[2::3], strict=False))


def _not_added(git: Git) -> Step:
    """After a plain `mv`, a deleted file is an untracked one with the same content, or else the same name."""
    deleted = {
        path: about.split()[1]
        for about, _, path in (
            row.partition("\t") for row in git.names("ls-files", "-z", "--deleted", "--stage")
        )
    }
    suffixes = {posixpath.splitext(path)[1] for path in deleted}
    untracked = [
        path
        for path in (git.untracked() if deleted else ())
        if posixpath.splitext(path)[1] in suffixes
        and "\n" not in path
        and not os.path.islink(git.root / path)
    ][:_MOST_UNTRACKED]
    by_blob = _sole((blob, path) for path, blob in git.blob_ids(untracked).items())
    by_name = _sole((posixpath.basename(path), path) for path in untracked)
    found = {
        path: by_blob.get(blob) or by_name.get(posixpath.basename(path)) for path, blob in deleted.items()
    }
    return {old: new for new, old in _sole((new, old) for old, new in found.items() if new).items()}


def _sole(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the pairs whose key occurs once."""
    grouped: dict[str, list[str]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values[0] for key, values in grouped.items() if len(values) == 1}
