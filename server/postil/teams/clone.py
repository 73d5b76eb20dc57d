"""A team's clone: fetching its default branch, and proposing changes on other branches."""

import contextlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

from postil.model.errors import Refused
from postil.model.times import iso
from postil.store import files
from postil.store.git import Git, default_refs
from postil.store.teams import Copy, Team, address

_INCOMING = "refs/postil/incoming"
_SECONDS = 300
_VERBATIM = b"* -text -ident -filter -working-tree-encoding\n"
"""Files are checked out as they were committed, and no attribute can start a filter."""
_POSTIL = ("user.name=Postil", "user.email=postil@localhost", "commit.gpgsign=false")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",  # A relative one would run the repository's own files.
    "core.safecrlf=false",
    "core.sparseCheckout=false",  # A new worktree would inherit the patterns, and might lack `.postil`.
)


def run(folder: Path, *arguments: str, settings: Iterable[str] = (), network: bool = False) -> str:
    """Git without hooks. Raises Refused with its reason as one sentence."""
    try:
        git = Git(folder, *_SETTINGS, *settings)
        output = git.run(*arguments, timeout=_SECONDS, network=network)
    except Refused as error:
        said = str(error).removeprefix(f"git {arguments[0]} failed in {folder}: ")
        said = said.partition("fatal: Could not read from remote")[0] or said  # The rest is general advice.
        raise Refused(" ".join(said.replace("fatal: ", "").split())[:500].rstrip(".") + ".") from None
    return os.fsdecode(output).strip()


def delete(folder: Path) -> None:
    """Git's objects are read-only, which stops a plain removal on Windows."""
    with files.writing(folder):
        for file in folder.rglob("*") if os.name == "nt" else ():
            if not file.is_symlink():
                file.chmod(stat.S_IWRITE)
        if folder.exists():
            shutil.rmtree(folder)


def checkout_of(source: str) -> Git | None:
    """The user's own working tree that holds a team's folder."""
    folder = Path(source)
    if address(source) or not folder.is_dir():
        return None
    if git := Git.at(folder):
        return git
    tracked = Git(folder).ask("log", "--all", "-1", "--format=%H", "--", ".postil")
    top = tracked and Git(folder).ask("rev-parse", "--show-toplevel")
    return Git(Path(os.path.realpath(top))) if top else None


class Clone:
    """Use it with the team's lock held. Its working tree is the default branch, detached."""

    def __init__(self, team: Team, present: datetime) -> None:
        self._team, self._present = team, present
        self._root = team.clone
        self._checkout = checkout_of(team.source)
        self.kept: list[str] = []
        """Branches made to hold what a sync would otherwise have dropped."""

    def sync(self, *, force: bool = False) -> Copy:
        """Fast-forward. A failure is noted beside the last copy, which goes on serving, and then raised."""
        old = self._team.copy()
        try:
            return self._record(self._advance(old, force))
        except Refused as error:
            if old:
                self._record(old._replace(failure=str(error)))
            raise

    def unpushed(self) -> list[str]:
        """The branches that exist nowhere else, after any edits have been moved to one."""
        if not Git.at(self._root):
            return []
        self._set_edits_aside()
        branches = run(self._root, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        return [
            each for each in branches if run(self._root, "rev-list", "-1", each, "--not", "--remotes", "--")
        ]

    @property
    def repository(self) -> Path:
        """The repository where proposals are committed: the user's own checkout if the team is one."""
        return self._checkout.root if self._checkout else self._root

    def propose(
        self, copy: Copy, name: str, author: Git | None, change: Callable[[Path], tuple[Path, str]]
    ) -> str:
        """Commit on a new branch, and name it. `change` gets a worktree, and gives its file and message."""
        identity = [
            f"{key}={value}"
            for key in ("user.name", "user.email")
            if not Git(self.repository).ask("config", key) and author and (value := author.ask("config", key))
        ]
        with self._worktree(str(copy.commit)) as tree:
            file, message = change(tree)
            run(tree, "add", "--force", "--", str(file))
            try:
                run(tree, "commit", "-q", "-m", message, settings=identity)
            except Refused as error:
                raise Refused(f"Not promoted, because git could not commit: {error}") from None
            return _branch(tree, name, "HEAD")

    @contextlib.contextmanager
    def _worktree(self, commit: str) -> Iterator[Path]:
        with files.writing(self._team.store):
            tree = Path(tempfile.mkdtemp(prefix="proposal-", dir=self._team.store))
        try:
            run(self.repository, "worktree", "add", "-q", "--detach", str(tree), commit)
            yield tree
        finally:
            Git(self.repository).ask("worktree", "remove", "--force", str(tree))
            delete(tree)

    def _record(self, copy: Copy) -> Copy:
        files.replace(self._team.copy_file, json.dumps(copy._asdict(), indent=1).encode())
        return copy

    def _advance(self, old: Copy | None, force: bool) -> Copy:
        team, root, checkout = self._team, self._root, self._checkout
        copy = Copy(team.source, iso(self._present.replace(microsecond=0)))
        with files.writing(team.store):
            files.private_folder(team.store)
        if not checkout and not (old and old.commit) and os.path.isdir(Path(team.source, ".postil")):
            return copy
        served = old.commit if old and old.commit and Git.at(root) and Git(root).commit(old.commit) else None
        self._set_edits_aside()
        ref = self._fetch(update_checkout=old is not None)
        commit = run(root, "rev-parse", _INCOMING)
        if served and Git(root).ask("merge-base", "--is-ancestor", served, commit) is None:
            if not force:
                raise Refused(
                    f"The default branch of {team.source} has diverged from the copy: its history was rewritten. "
                    f"If that was meant, run `postil team sync {team.name} --force`, which keeps the old one on a branch."
                )
            self.kept.append(_branch(root, "before-rewrite", served))
        branch = ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
        below = Path(team.source).relative_to(checkout.root).as_posix() if checkout else "."
        rows = run(root, "ls-tree", "-r", "-z", commit).split("\0")  # Links may lead out of `.postil`.
        blobs = (row.split()[2] for row in rows if row.lower().endswith(".md"))
        files.replace(team.blobs_file, "\n".join(blobs).encode())
        run(root, "checkout", "-q", "--force", "--detach", commit)
        run(root, "update-ref", f"refs/remotes/origin/{branch}", commit)
        run(root, "symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{branch}")
        ref_file = str(checkout.common_folder / ref) if checkout else None
        return copy._replace(commit=commit, branch=branch, below=below, ref_file=ref_file)

    def _fetch(self, *, update_checkout: bool) -> str:
        """Bring the default branch to `_INCOMING`, and give its name at the source."""
        team, checkout = self._team, self._checkout
        origin = str(checkout.root) if checkout else team.source
        try:
            if not Git.at(self._root):
                self._create(origin)
            run(self._root, "remote", "set-url", "--", "origin", origin)
            ref = checkout.default_branch() if checkout else self._remote_default()
            if checkout and update_checkout and ref and ref.startswith("refs/remotes/"):
                run(checkout.root, "fetch", "-q", ref.split("/")[2], network=True)
            if ref:
                fetch = ("fetch", "-q", "--no-tags", "--update-shallow", "--refmap=", "origin")
                run(self._root, *fetch, f"+{ref}:{_INCOMING}", network=True)
        except Refused as error:
            raise Refused(
                f"The team {team.name} could not be fetched from {team.source}: {error} "
                "Check the address, your access and the network."
            ) from None
        if not ref:
            raise Refused(
                f"{team.source} has no default branch to serve. Commit to `main` there first; "
                "`postil team init` writes the files to start with."
            )
        return ref

    def _create(self, origin: str) -> None:
        fresh = self._team.store / "cloning"
        delete(fresh)
        options = ("-q", "--no-checkout", "--no-tags", "--template=", "--origin", "origin")
        run(self._team.store, "clone", *options, "--", origin, str(fresh), network=True)
        files.create(fresh / ".git" / "info" / "attributes", _VERBATIM)
        if branch := Git(fresh).branch():
            run(fresh, "update-ref", "-d", f"refs/heads/{branch}")
        with files.writing(self._root):
            fresh.rename(self._root)

    def _remote_default(self) -> str | None:
        """Return the remote's default branch: its HEAD, unless that names a branch that was never pushed, as a
        bare one's may.
        """
        listing = run(self._root, "ls-remote", "--symref", "origin", "HEAD", "refs/heads/*", network=True)
        rows = [row.split() for row in listing.splitlines()]
        heads = [row[1] for row in rows if len(row) == 2 and row[1].startswith("refs/heads/")]
        wanted = [row[1] for row in rows if row[0] == "ref:" and row[-1] == "HEAD"]
        return next(
            (ref for ref in (*wanted, *default_refs()) if ref in heads), heads[0] if len(heads) == 1 else None
        )

    def _set_edits_aside(self) -> None:
        root, copy = self._root, self._team.copy()
        if not (Git.at(root) and Git(root).commit("HEAD")):
            return
        served = Git(root).commit((copy and copy.commit) or "origin/HEAD") or run(root, "rev-parse", "HEAD")
        if run(root, "status", "--porcelain", "--ignored", "-unormal"):
            run(root, "checkout", "-q", "--detach")
            run(root, "add", "--all", "--force")
            run(
                root,
                "commit",
                "-q",
                "--allow-empty",
                "-m",
                "Keep edits made in the team's copy",
                settings=_POSTIL,
            )
        if Git(root).commit("HEAD") != served:
            if run(root, "rev-list", "-1", "HEAD", "--not", served, "--branches", "--remotes", "--"):
                self.kept.append(_branch(root, "edits", "HEAD"))
            run(root, "checkout", "-q", "--force", "--detach", served)


def _branch(tree: Path, name: str, commit: str) -> str:
    """A new branch `postil/<name>`, with a number if that is taken here or on the remote."""
    taken = {ref.partition("/postil/")[2] for ref in run(tree, "for-each-ref", "--format=%(refname)").split()}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    branch = "postil/" + next(each for each in names if each not in taken)
    run(tree, "branch", "--no-track", branch, commit)
    return branch
