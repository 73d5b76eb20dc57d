"""Commits from git: their messages cleaned, and those of bots and bare merges left out."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import islice

from postil.markdown.credentials import masked
from postil.markdown.encoding import unix_lines
from postil.markdown.prose import first_line
from postil.model.commits import SWEEP, Commit
from postil.model.errors import Refused
from postil.model.file_paths import is_postils
from postil.store.git import Git

_MESSAGE, _TITLE = 8000, 200
"""The characters that are kept."""
_WRAPPED = 55
_LAST_TIME = 253_402_000_000
_FIELDS = ("%H", "%P", "%aN", "%aE", "%at", "%B")
_BOT = re.compile(
    r"(?i)\[bot\]|(?:^|[ _.-])(?:ro)?bot[ @]|\b(?:dependabot|renovate|greenkeeper|github.actions)\b"
)
_TRAILER = re.compile(
    r"(?im)^[ \t]*(?:[a-z-]{2,30}[- ]by:|(?:change-id|cc|git-svn-id|thanks-to|reviewed-on|gitorigin-revid):"
    r"|\(cherry picked from |\W{0,3}generated with \[).*\n?"
)
_MERGE_LOG = re.compile(r"(?ms)^(?:#? ?Conflicts:$|\* [^\n]*:(?: \(\d+ commits\))?$).*")
_REVERTS = re.compile(r"(?i)\b(?:this|that|partially|partly)?\s*reverts\s+(?:commit\s+)?([0-9a-f]{7,64})\b")


def read_commits(git: Git, hashes: Sequence[str], timeout: float = 120) -> list[Commit]:
    """Read commits in the order given, less those that no person wrote. Raises Refused."""
    return [commit for commit, by_hand in _read(git, hashes, timeout) if by_hand]


def read_commit(git: Git, hash: str) -> Commit:
    """Read one commit, whoever wrote it."""
    return next(_read(git, [hash], 120))[0]


def _read(git: Git, hashes: Sequence[str], timeout: float) -> Iterator[tuple[Commit, bool]]:
    if not hashes:
        return
    log = ("log", "--no-walk=unsorted", "--stdin", "-z", f"--format=%x00{'%x00'.join(_FIELDS)}")
    listed = "\n".join(hashes).encode()
    try:
        output = git.run(*log, "--name-only", "--no-renames", "--root", stdin=listed, timeout=timeout)
    except Refused:
        if not git.is_partial:
            raise
        output = git.run(*log, stdin=listed, timeout=timeout)  # A partial clone may lack the trees.
    yield from parse_log(output, git.shallow_edges())


def parse_log(output: bytes, edges: Container[str] = ()) -> Iterator[tuple[Commit, bool]]:
    """Yield each commit, and whether it is worth indexing. Those at a shallow clone's `edges` get no files."""
    fields = iter(output.decode(errors="replace").split("\0")[1:])
    # An empty field ends each commit's files.
    while len(head := list(islice(fields, len(_FIELDS)))) == len(_FIELDS):
        paths = [each.removeprefix("\n") for each in iter(lambda: next(fields, ""), "")]
        yield _commit(head, [] if head[0] in edges else paths)


def _commit(head: list[str], paths: list[str]) -> tuple[Commit, bool]:
    hash, parents, author, address, seconds, message = head
    # A credential that straddles the cut must still be recognised.
    message = masked(_TRAILER.sub("", unix_lines(message[: 2 * _MESSAGE])))[:_MESSAGE].strip()
    title, _, body = message.partition("\n")
    code = [each for each in paths if not is_postils(each)]
    is_bare = bool(paths) and not code  # The memories that it changed speak for themselves.
    if " " in parents and title.startswith("Merge"):
        # A forge puts the pull request's title on the next line, and the merged commits say the same.
        told, _, body = _MERGE_LOG.sub("", body).strip().partition("\n")
        is_forges = title.startswith("Merge pull request") or "See merge request" in body
        body = re.sub(r"(?m)^See merge request \S+$", "", body)
        title, body = (told or title, body) if is_forges else (title, f"{told}\n{body}")
        is_bare = not body.strip()
    if len(title) > _TITLE or (body[:1].islower() and len(title) > _WRAPPED):
        # The first line is no subject, only the start of a paragraph.
        title, body = first_line(" ".join(message[:1000].split("\n\n")[0].split())), message
    reverted = _REVERTS.search(message) if "everts" in message else None
    is_whole = reverted and not re.match(r"(?i)part", reverted[0])
    commit = Commit(
        hash,
        title.strip(),
        body.strip("\n").rstrip(),
        masked(author[:100]) if len(author) > 20 else author,
        min(int(seconds[:20]), _LAST_TIME) if seconds.isdecimal() else 0,
        tuple(code[:SWEEP]),
        len(code),
        reverted[1].lower() if reverted and is_whole else None,
    )
    is_bots = _BOT.search(f"{author} {address}") and not commit.reverts
    return commit, bool(title) and not is_bare and not is_bots
