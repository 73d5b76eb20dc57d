"""A small invented project, with a history in git and a dozen memories, for a first look."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from postil.markdown.edit import edit
from postil.model.errors import Refused
from postil.model.results import Hit, Recall
from postil.model.times import Clock, iso, now
from postil.setup.installation import copy_shipped
from postil.setup.starter import write_starter
from postil.store import files
from postil.store.git import Git
from postil.store.home import Home
from postil.store.scopes import FOLDER
from postil.store.shelf import read_all
from postil.workspace import Workspace

_NAME = "corner-shop"
_BRANCH = "more-retries"
_CHANGED = "retry-budget"
_QUESTIONS = (
    ("Ask in your own words", "why do customers get logged out"),
    ("Paste an error", "PermissionError: webhook signature mismatch"),
)
_LIMIT = 1
# The user's signing key, hooks and ignored names must play no part, and they may have no identity yet.
_GIT_SETTINGS = (
    "user.name=Corner shop",
    "user.email=team@shop.invalid",
    "commit.gpgsign=false",
    "core.hooksPath=.git/no-hooks",
    "core.safecrlf=false",
)


class Example(NamedTuple):
    caption: str
    arguments: tuple[str, ...]
    """Those of the `postil` command that gives this answer."""
    answer: Recall | Hit


class Demo(NamedTuple):
    root: Path
    memories: int
    examples: tuple[Example, ...]
    notes: tuple[str, ...]


def make_demo(folder: str | Path | None = None, clock: Clock = now) -> Demo:
    """Make the demo project in a scratch folder, or in one that is new or empty.

    The user's home folder is not touched.
    """
    with files.writing(folder or tempfile.gettempdir()):
        root = Path(folder or Path(tempfile.mkdtemp(prefix="postil-demo-"), _NAME)).resolve()
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise Refused(f"{root} is not an empty folder. Give a new one, or none for a scratch folder.")
        copy_shipped("templates/demo/code", root)
        copy_shipped("templates/demo/memories", root / FOLDER)
        (root / ".gitignore").write_text("__pycache__/\n")
        write_starter(root)
    notes: tuple[str, ...] = ()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Home(Path(scratch).resolve() / "home", Path(scratch).resolve() / "cache")
        try:
            Git(root).run("init", "-q")
        except Refused as error:
            notes = (f"The demo has no history, so it shows no diffs: {error}",)
        with Workspace(root, home=home, clock=clock) as workspace:
            if workspace.root != root:
                raise Refused(f"{root} is inside the repository {workspace.root}. Give a folder outside it.")
            count = _pin(workspace)
            if git := Git.at(root):
                git.run("symbolic-ref", "HEAD", "refs/heads/main")
                _commit(git, "Open the shop", clock() - timedelta(days=12))
                git.run("branch", _BRANCH)
                git.run("symbolic-ref", "HEAD", f"refs/heads/{_BRANCH}")
        copy_shipped("templates/demo/branch", root)
        if git:
            _commit(git, "Try the gateway for longer", clock() - timedelta(hours=1))
        with Workspace(root, home=home, clock=clock) as workspace:
            return Demo(root, count, _examples(workspace), notes)


def _pin(workspace: Workspace) -> int:
    """Pins are taken now, so that they are always of the current scheme."""
    library = workspace.library
    memories = read_all(library.scopes.folders()[0])[0]
    for memory in memories:
        if memory.anchors:
            file = Path(memory.file)
            anchors = [library.code.pin(each.at) for each in memory.anchors]
            files.replace(file, edit(file.read_bytes(), {"anchors": anchors}), durable=False)
    return len(memories)


def _commit(git: Git, message: str, moment: datetime) -> None:
    settings = [word for setting in _GIT_SETTINGS for word in ("-c", setting)]
    git.run(*settings, "add", "--force", ".")
    git.run(*settings, "commit", "-q", "-m", message, f"--date={iso(moment.replace(microsecond=0))}")


def _examples(workspace: Workspace) -> tuple[Example, ...]:
    recalls = (
        Example(caption, ("recall", query, "--limit", str(_LIMIT)), workspace.recall(query, limit=_LIMIT))
        for caption, query in _QUESTIONS
    )
    caption = "This branch has changed the code that a memory is about"
    return (*recalls, Example(caption, ("show", _CHANGED), workspace.show(_CHANGED)))
