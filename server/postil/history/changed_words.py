"""The words of the code that a commit changed. Whoever asks why has seen those, and not the message."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from postil.history.hunks import DIFF_OPTIONS
from postil.search.commit_schema import Rated
from postil.sources.formats import is_prose
from postil.store.dependencies import is_dependency
from postil.store.git import Git

_FEW_FILES = 8
_LIMITS = (
    "core.bigFileThreshold=500k",  # Git takes a larger file for binary, and reads none of it.
    *("core.deltaBaseCacheLimit=24m", "core.packedGitWindowSize=1m", "core.packedGitLimit=16m"),
)
_LEAST_SECONDS, _SECONDS_A_COMMIT = 3.0, 0.02
"""How long git may take, which is thirty times what it needs in curl. Later commits lack only these words."""
_MOST_WORDS, _MOST_CHARACTERS = 120, 5000
_WORD = re.compile(r"\w+(?:-\w+)*")
_NAME = re.compile(r"(?=.{3,60}$)[^\d]++(?:\d{1,4}+[^\d]*+){0,2}")
"""Numbers, hashes and keys are none."""
_PATH = re.compile(r'(?m)^(?:---|\+\+\+) "?(.*?)"?\t?$')
_GENERATED = re.compile(r"(?:\.lock|\.sum|-lock\.\w+|\.min\.\w+|\.svg)$")


def with_changed_words(git: Git, rated: Sequence[Rated]) -> Iterator[Rated]:
    """Yield the commits, and with those that are small and explain something, the words that they changed."""
    wanted = {
        each.commit.hash: None for each in rated if each.reason and 0 < each.commit.file_count <= _FEW_FILES
    }
    if not wanted or git.is_partial:
        yield from rated
        return
    # Git makes the next diffs while the caller indexes these.
    diffs = Git(git.root, *_LIMITS).stream(
        *("log", "--no-walk=unsorted", "--stdin", "--root", "-M", "--format=%x00%H", *DIFF_OPTIONS),
        stdin="\n".join(wanted).encode(),
        timeout=max(_LEAST_SECONDS, _SECONDS_A_COMMIT * len(wanted)),
    )
    with contextlib.closing(diffs):
        for each in rated:
            if (hash := each.commit.hash) in wanted:
                diff = next((diff for diff in diffs if diff.startswith(hash)), "")
                each = each._replace(changed=changed_words(diff))
            yield each


def changed_words(diff: str) -> str:
    """Return the first words of a diff's code, each once: those added, removed, and naming the function around."""
    code = ""
    for file in diff.split("\ndiff --git ")[1:]:
        header, _, hunks = file.partition("\n@@ ")
        if all(map(_is_code, _PATH.findall(header))):
            code += f" {hunks[: max(0, _MOST_CHARACTERS - len(code))]}"
    words = dict.fromkeys(_WORD.findall(code.replace("\n\\ No newline at end of file", "")))
    return " ".join(islice(filter(_NAME.fullmatch, words), _MOST_WORDS))


def _is_code(path: str) -> bool:
    return not (is_prose(path) or is_dependency(path) or _GENERATED.search(path))
