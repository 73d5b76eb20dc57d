"""Which of a commit's lines still stand, and so where a memory made from it belongs."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from postil.anchors.code import Code
from postil.history import hunks
from postil.history.reasons import is_product
from postil.model.anchor import Anchor
from postil.model.commits import Commit
from postil.model.errors import Refused
from postil.store.git import Git, pathspec

_TELLING = 10
"""A line with fewer letters, such as `return err`, could be anyone's."""
_NAMESAKES = 8
_MOST_ANCHORS = 3
_TEST = r"(?:tests?|Test)(?![a-z])"
"""Rust keeps its tests in the file that they test."""
_NOT_A_STATEMENT = re.compile(
    r"""\s*(?:#(?!define|if)|//|/\*|\*|--|"[\w./-]+"$|(?:import|from|use|using)\b)"""
)


class Place(NamedTuple):
    """The lines of one hunk that a file still has, and has only once."""

    path: str
    lines: list[tuple[int, str]]


class Standing(NamedTuple):
    share: float | None
    """Of the telling lines that the commit added. None if it added none, or the clone cannot tell."""
    places: list[Place]
    lacks_diff: bool = False
    """A partial clone does not have the files as the commit had them."""


def standing(git: Git, code: Code, commits: Sequence[Commit]) -> list[Standing]:
    """Look for each commit's lines in the files as they are now. Tests and docs count only where it changed no more."""
    paths = [[*filter(is_product, each.files)] or [*each.files] for each in commits]
    added = _added(git, commits, {path for each in paths for path in each})
    if added is None:
        return [Standing(None, [], lacks_diff=True)] * len(commits)
    return [
        _standing(code, {path: added.get((commit.hash, path), []) for path in own})
        for commit, own in zip(commits, paths, strict=True)
    ]


def anchors_for(git: Git, code: Code, commit: Commit) -> list[Anchor]:
    """Pin the main statement of each of a commit's largest surviving changes, else name its files."""
    [found] = standing(git, code, [commit])
    anchors: dict[str, Anchor] = {}
    statements = [
        Place(place.path, lines)
        for place in found.places
        if (lines := [each for each in place.lines if not _NOT_A_STATEMENT.match(each[1])])
    ]
    for place in sorted(
        statements or found.places,
        key=lambda each: -sum(1 + _bearing(line, commit) for _, line in each.lines),
    ):
        number = max(place.lines, key=lambda each: _bearing(each[1], commit))[0]
        try:
            anchor = code.pin(f"{place.path}:{number}")
        except Refused:
            continue
        if not re.match(_TEST, anchor.symbol or ""):
            anchors.setdefault(anchor.at, anchor)
        if len(anchors) == _MOST_ANCHORS:
            break
    if anchors or found.share == 0:
        return [*anchors.values()]
    # It only took lines away, or added none that stands alone.
    present = [each for each in commit.files if is_product(each) and code.checkout.stamp(each)]
    return [*map(Anchor, present)] if len(present) <= _MOST_ANCHORS else []


def _bearing(line: str, commit: Commit) -> int:
    """Count the words of a line that the message speaks of."""
    said = commit.text.lower()
    return sum(word in said for word in set(re.findall(r"\w{4,}", line.lower())))


def _added(
    git: Git, commits: Sequence[Commit], paths: set[str]
) -> dict[tuple[str, str], list[list[str]]] | None:
    """Return the lines that each commit added to each file, hunk by hunk, or None if the clone lacks them."""
    options = ("--stdin", "-r", "--root", "--no-renames", "--no-prefix", *hunks.DIFF_OPTIONS, "-w")
    listed = "".join(f"{each.hash}\n" for each in commits).encode()
    if not paths:
        return None if git.is_partial else {}
    try:
        output = git.run("diff-tree", *options, "--", *pathspec(paths), stdin=listed)
    except Refused:
        if not git.is_partial:
            raise
        return None
    added, commit = {}, ""
    for part in re.split(r"(?m)^(?=diff --git |[0-9a-f]{40,64}$)", output.decode(errors="replace")):
        if not part.startswith("diff"):
            commit = part.strip()
        elif named := re.search(r"(?m)^\+\+\+ ([^\t\n]*)", part):
            added[commit, named[1]] = [each.new for each in hunks.parse_hunks(part.split("\n"))]
    return added


def _standing(code: Code, added: dict[str, list[list[str]]]) -> Standing:
    total, kept, places = 0, 0, list[Place]()
    for path, changes in added.items():
        telling = [[bare for line in each if len(bare := _bare(line)) >= _TELLING] for each in changes]
        total += sum(map(len, telling))
        if not any(telling):
            continue
        # A file that has moved has usually kept its name.
        now = [path] if code.checkout.stamp(path) else code.name_index.called(path.rpartition("/")[2])
        count, found = max((_found(code, each, telling) for each in now[:_NAMESAKES]), default=(0, []))
        kept, places = kept + count, places + found
    return Standing(kept / total if total else None, places)


def _found(code: Code, path: str, changes: list[list[str]]) -> tuple[int, list[Place]]:
    lines = source.lines if (source := code.source(path)) else []
    bare = [*map(_bare, lines)]
    times, numbers = Counter(bare), {text: number for number, text in enumerate(bare, 1)}
    unique = ([(numbers[t], lines[numbers[t] - 1]) for t in each if times[t] == 1] for each in changes)
    count = sum(text in times for each in changes for text in each)
    return count, [Place(path, each) for each in unique if each]


def _bare(line: str) -> str:
    return "".join(line.split())
