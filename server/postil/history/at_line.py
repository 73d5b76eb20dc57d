"""Why is this here? The commits that really changed some lines.

Blame gives the last commit to touch a line, looking past moves. That commit's diff says whether it changed more
than the layout, and which line it replaced. Blame then goes on from there.
"""

import re
import time
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from postil.history import hunks
from postil.history.log import read_commits
from postil.history.reasons import explains_behaviour, reason
from postil.markdown.encoding import decode
from postil.model.commits import SWEEP, Commit, Commits
from postil.model.errors import Refused
from postil.store import files
from postil.store.blame import blame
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
    pending, ignored, edges = deque([_Lines("HEAD", path, numbers)]), _ignored(git), git.shallow_edges()
    for _ in range(_MOST_STEPS):
        left = 60 if wait and not changed else deadline - time.monotonic()
        if not pending or left <= 0:
            break
        try:
            for written, parent in _blame(git, pending.popleft(), left):
                really, earlier = _step(git, written, parent)
                if really and written.commit not in ignored and written.commit not in edges:
                    changed[written.commit] += really
                pending += [earlier] if earlier else []
        except Refused as error:
            if time.monotonic() < deadline:
                notes.append(_lacking(git, error))
                break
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


def _blame(git: Git, lines: _Lines, timeout: float) -> Iterator[tuple[_Lines, tuple[str, str] | None]]:
    """Yield the lines as the commits that last touched them have them, each with its parent commit and path."""
    found: dict[tuple[str, str, tuple[str, str] | None], set[int]] = {}
    for each in blame(git, lines.path, lines.numbers, lines.commit, timeout):
        # A brace or a blank line is blamed on whatever commit happened to have one there.
        if hunks.tokens(each.text):
            found.setdefault((each.commit, each.path, each.parent), set()).add(each.line_then)
    for (commit, path, parent), numbers in sorted(found.items(), key=lambda each: -len(each[1]))[
        :_MOST_STEPS
    ]:
        yield _Lines(commit, path, numbers), parent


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
