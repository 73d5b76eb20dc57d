"""Why is this here? The commits that really changed some lines.

A plain blame gives the last commit to touch a line. A thorough one of that commit alone says whether it only moved
the line, and its diff whether it changed more than the layout. Blame then goes on from the line as it was before.
"""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from postil.history import hunks
from postil.history.log import read_commits
from postil.history.reasons import explains_behaviour, reason
from postil.markdown.encoding import decode
from postil.model.commits import SWEEP, Commit, Commits
from postil.model.errors import Refused
from postil.store import files
from postil.store.blame import Blamed, blame
from postil.store.git import Git

_MOST_STEPS = 24
_MOST_LINES = 400
_TELLING = 8
"""A line with fewer letters, such as `} else {`, is asked about with its neighbours."""
_COMMENT = re.compile(r"\s*(?:#(?!\w|\[)|//|/\*|\*[ /]|\*$|--|;)")


class _Lines(NamedTuple):
    """Some lines of a file, as a commit has it."""

    commit: str
    path: str
    numbers: set[int]


def commits_at(
    git: Git, path: str, text: list[str], span: tuple[int, int], seconds: float, wait: bool
) -> Commits:
    """Return the commits behind some lines of `text`, those with a reason first.

    The search ends after about so many seconds, but with `wait` not before it has found a commit, or can say
    why there is none.
    """
    deadline = time.monotonic() + seconds
    if (saved := git.file_at("HEAD", path)) is None:
        git.run("rev-parse", "--git-dir")  # Raises if the fault is git's.
        return Commits(notes=(f"{path} is not committed yet.",) if wait else ())
    committed = decode(saved).text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
    if not (numbers := hunks.carried_back(committed, text, _asked(text, span))):
        return Commits(notes=("These lines are not committed yet.",) if wait else ())
    changed, notes = Counter[str](), list[str]()
    unreal = _ignored(git) | git.shallow_edges()

    def seconds_left() -> float:
        return 60 if wait and not changed else deadline - time.monotonic()

    try:
        for commit, count in _changes(git, _Lines("HEAD", path, numbers), seconds_left):
            if commit not in unreal:
                changed[commit] += count
    except Refused as error:
        if seconds_left() > 0:
            notes.append(_lacking(git, error))
    if not changed and not notes and time.monotonic() >= deadline:
        notes.append(
            "Git has not yet found the commits behind these lines. Ask with --history to wait for it."
        )
    return Commits(_ranked(read_commits(git, [*changed]), changed), tuple(notes))


def _asked(text: list[str], span: tuple[int, int]) -> range:
    """Return the lines in question. The comment above a line often came with its reason."""
    first, last = span
    if len(re.findall(r"\w", "".join(text[first - 1 : last]))) < _TELLING:
        first, last = max(1, first - 2), last + 1
    while first > max(1, span[0] - 10) and _COMMENT.match(text[first - 2]):
        first -= 1
    return range(first, min(last, len(text), first + _MOST_LINES) + 1)


def _ranked(commits: list[Commit], changed: Counter[str]) -> tuple[Commit, ...]:
    """Leave out sweeps, unless there is nothing else: then the oldest may be what brought the code."""
    focused = [each for each in commits if each.file_count <= SWEEP]
    kept = focused or sorted(commits, key=lambda each: each.time)[:1]

    def order(commit: Commit) -> tuple[bool, bool, int, int]:
        return explains_behaviour(commit), reason(commit) > 0, changed[commit.hash], commit.time

    return tuple(sorted(kept, key=order, reverse=True))


def _changes(git: Git, asked: _Lines, seconds_left: Callable[[], float]) -> Iterator[tuple[str, int]]:
    """Yield commits with the number of the lines that each really changed, while there is time."""
    pending = deque([asked])
    for _ in range(_MOST_STEPS):
        if not pending or seconds_left() <= 0:
            return
        lines = pending.popleft()
        last = blame(git, lines.path, lines.numbers, lines.commit, seconds_left(), plain=True)
        for touched, _ in _grouped(last):
            if seconds_left() <= 0:
                return
            alone = blame(git, touched.path, touched.numbers, f"{touched.commit}^!", seconds_left())
            for written, parent in _grouped(alone):
                is_own = written.commit == touched.commit
                count, earlier = _step(git, written, parent) if is_own else (0, written)
                pending += [earlier] if earlier else []
                if count:
                    yield written.commit, count


def _grouped(blamed: list[Blamed]) -> list[tuple[_Lines, tuple[str, str] | None]]:
    """Return the lines as their commits have them, the most first, each with its parent commit and path."""
    found: dict[tuple[str, str, tuple[str, str] | None], set[int]] = {}
    for each in blamed:
        # A brace or a blank line is blamed on whatever commit happened to have one there.
        if hunks.tokens(each.text):
            found.setdefault((each.commit, each.path, each.parent), set()).add(each.line_then)
    largest = sorted(found.items(), key=lambda each: -len(each[1]))[:_MOST_STEPS]
    return [(_Lines(commit, path, numbers), parent) for (commit, path, parent), numbers in largest]


def _step(git: Git, lines: _Lines, parent: tuple[str, str] | None) -> tuple[int, _Lines | None]:
    """Count the lines that a commit really changed, and return the lines that they replaced."""
    if parent is None:
        return len(lines.numbers), None
    sides = (":".join(parent), f"{lines.commit}:{lines.path}")
    diff = git.run("diff", *hunks.DIFF_OPTIONS, "-w", *sides, "--").decode(errors="replace")
    changes = hunks.parse_hunks(diff.split("\n"))
    traced = [hunk.before(line) for line in lines.numbers for hunk in changes if hunk.holds(line)]
    earlier = {line for line, _ in traced if line}
    really = sum(is_real for _, is_real in traced) + len(lines.numbers) - len(traced)
    return really, _Lines(*parent, earlier) if earlier else None


def _ignored(git: Git) -> set[str]:
    """Return the commits that the project lists as mere reformatting."""
    names = {
        ".git-blame-ignore-revs",
        *(git.ask("config", "--get-all", "blame.ignoreRevsFile") or "").split("\n"),
    }
    text = "\n".join(
        files.saved_text(str(real)) for name in names if name and (real := files.inside(git.root, name))
    )
    return set(re.findall(r"(?m)^[0-9a-f]{40,64}", text))


def _lacking(git: Git, error: Refused) -> str:
    if git.is_partial:
        return "This partial clone lacks the older versions of the file. `git blame` on it fetches them."
    return f"The history of these lines cannot be read: {error}"
