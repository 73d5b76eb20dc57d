"""The list of what a team serves, and the reading of git's objects that it rests on."""

import hashlib
import json
import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from postil.store import files
from postil.store.git import SUBMODULE, Git

_MOST_HOPS = 40


class Served(NamedTuple):
    """The default branch at one commit. Paths are relative to the repository."""

    commit: str
    blobs: dict[str, str]
    """Git's id of every file, by path."""
    memories: dict[str, str]
    """The path of each memory, by its name. They differ where a link is followed."""
    strays: list[str]
    """The names of links that lead out of the memories."""
    bases: dict[str, str]
    """For each working file that was not brought up to this commit, the id that it began from; "" if none."""

    def write(self, file: Path) -> None:
        files.replace(file, json.dumps(self._asdict()).encode())


def blob_id(data: bytes, like: str) -> str:
    """Return git's id of some content, by the hash that made the id `like`."""
    return (hashlib.sha256 if len(like) == 64 else hashlib.sha1)(
        b"blob %d\0%b" % (len(data), data)
    ).hexdigest()


def contents(git: Git, blobs: Iterable[str]) -> dict[str, bytes]:
    """Read many of git's objects at once. Those that it lacks are left out."""
    output = git.run("cat-file", "--batch", stdin="".join(f"{each}\n" for each in set(blobs)).encode())
    found, at = {}, 0
    while (end := output.find(b"\n", at)) >= 0:
        name, *about = output[at:end].split()
        at = end + 1
        if about[-1].isdigit():
            found[name.decode()] = output[at : at + int(about[-1])]
            at += int(about[-1]) + 1
    return found


def tree_of(git: Git, commit: str) -> list[tuple[str, str, str]]:
    """Return the mode, id and path of every file in a commit. Raises Refused."""
    rows = (row.split("\t", 1) for row in os.fsdecode(git.run("ls-tree", "-rz", commit)).split("\0") if row)
    return [(about[:6], about.split()[2], path) for about, path in rows if not about.startswith(SUBMODULE)]


def followed(path: str, links: Mapping[str, str]) -> str | None:
    """Return a path with its links followed, or None if they lead out of the repository or never end."""
    for _ in range(_MOST_HOPS):
        link = next((each for each in (*files.folders_of(path), path) if each in links), None)
        if link is None:
            return path
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), links[link] + path[len(link) :]))
        if path.partition("/")[0] in ("", ".", ".."):
            break
    return None
