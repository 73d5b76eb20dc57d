"""Git in a team's repository, where no hook may run and every failure needs a reason that a person can read."""

import os
import shutil
import stat
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from postil.model.errors import Refused
from postil.store import files
from postil.store.git import Git

_SECONDS = 300
_SETTINGS = (
    f"core.hooksPath={os.devnull}",  # A relative one would run the repository's own files.
    "core.safecrlf=false",
    *("gc.autoDetach=false", "maintenance.autoDetach=false"),  # No git is left holding a lock.
    "core.sparseCheckout=false",  # A new worktree would inherit the patterns, and might lack `.postil`.
)


def run(
    folder: Path, *arguments: str, settings: Iterable[str] = (), network: bool = False, stdin: bytes = b""
) -> str:
    """Git without hooks. Raises Refused with its reason as one sentence."""
    try:
        git = Git(folder, *_SETTINGS, *settings)
        output = git.run(*arguments, timeout=_SECONDS, network=network, stdin=stdin)
    except Refused as error:
        said = str(error).removeprefix(f"git {arguments[0]} failed in {folder}: ")
        said = said.partition("fatal: Could not read from remote")[0] or said  # The rest is general advice.
        raise Refused(" ".join(said.replace("fatal: ", "").split())[:500].rstrip(".") + ".") from None
    return os.fsdecode(output).strip()


def is_ancestor(repository: Path, old: str, new: str) -> bool:
    return Git(repository).ask("merge-base", "--is-ancestor", old, new) is not None


def new_branch(tree: Path, name: str, commit: str) -> str:
    """Make the branch `postil/<name>`, with a number if that is taken here or on the remote."""
    taken = {ref.partition("/postil/")[2] for ref in run(tree, "for-each-ref", "--format=%(refname)").split()}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    branch = "postil/" + next(each for each in names if each not in taken)
    run(tree, "branch", "--no-track", branch, commit)
    return branch


def delete(folder: Path) -> None:
    """Git's objects are read-only, which stops a plain removal on Windows."""
    with files.writing(folder):
        for file in folder.rglob("*") if os.name == "nt" else ():
            if not file.is_symlink():
                file.chmod(stat.S_IWRITE)
        if folder.exists():
            shutil.rmtree(folder)
