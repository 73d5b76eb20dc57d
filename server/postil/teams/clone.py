"""A team's clone: fetching its default branch, and committing proposals on other branches."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from postil.model.errors import Refused
from postil.model.escape import shell_word
from postil.model.times import iso
from postil.store import files
from postil.store.git import Git, default_refs
from postil.store.home import Home
from postil.store.served import Served
from postil.store.team_copy import ASIDE, Reviewed
from postil.store.teams import Copy, Team, address
from postil.teams.running_git import delete, is_ancestor, new_branch, run
from postil.teams.working_files import WorkingFiles

_INCOMING = "refs/postil/incoming"
_VERBATIM = b"* -text -ident -filter -working-tree-encoding\n"
"""Files are checked out as they were committed, and no attribute can start a filter."""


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
    """Postil's copy of a team: the default branch, detached, with your drafts. Use it with the team's lock held."""

    def __init__(self, team: Team, home: Home, present: datetime) -> None:
        self._team, self._home, self._present = team, home, present
        self._root = team.clone
        self._checkout = checkout = checkout_of(team.source)
        copy = team.copy()
        placed = Path(team.source).relative_to(checkout.root).as_posix() if checkout else "."
        self.below = copy.below if copy and copy.commit else placed
        """Where the team's folder is in its repository."""
        self.kept: list[str] = []
        """Branches made to hold what a sync would otherwise have dropped."""

    def folder(self) -> Reviewed:
        return Reviewed(self._team.name, self._team.store, self.below, drafts=True)

    def served(self) -> Served | None:
        """Return what is served, or None if git does not have it."""
        with contextlib.suppress(OSError):
            if Git.at(self._root) and Git(self._root).commit((served := self.folder().served()).commit):
                return served
        return None

    def require_copy(self) -> None:
        """Raises Refused unless there is a copy in git, from which a branch can start."""
        team, copy = self._team, self._team.copy()
        if copy and not copy.commit:
            raise Refused(
                f"The team {team.name} is a folder outside git, so nothing can be reviewed there. "
                f"Put {team.source} in git, then run `postil team sync {shell_word(team.name)}`."
            )
        if not copy or not self.served():
            raise Refused(
                f"There is no copy of the team {team.name}. Run `postil team sync {shell_word(team.name)}`."
            )

    def sync(self, *, force: bool = False) -> Copy:
        """Fast-forward. A failure is noted beside the last copy, which goes on serving, and then raised."""
        old = self._team.copy()
        try:
            with files.writing(self._team.store):
                return self._record(self._advance(old, force))
        except Refused as error:
            if old:
                self._record(old._replace(failure=str(error)))
            raise

    def repair(self) -> None:
        """Clear away what a killed Postil left, and finish its work."""
        store = self._team.store
        with files.writing(store):
            worktrees = [*store.glob("proposal-*")]
            for each in (*worktrees, *store.glob("incoming-*"), *store.glob("cloning*")):
                with contextlib.suppress(Refused):  # A git that outlived Postil may still be writing there.
                    delete(each)
            files.sweep(store)
            for lock in (*self._root.glob(".git/*.lock"), *self._root.glob(".git/refs/**/*.lock")):
                lock.unlink(missing_ok=True)
            if worktrees:
                Git(self.repository).ask("worktree", "prune")
            if served := self.served():
                with self._home.locked(self.folder().folder):
                    self.kept += filter(None, [WorkingFiles(self.folder()).repair(served)])

    def unpushed(self) -> list[str]:
        """Return the branches that exist nowhere else."""
        if not Git.at(self._root):
            return []
        self.repair()
        branches = run(self._root, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        return [
            each for each in branches if run(self._root, "rev-list", "-1", each, "--not", "--remotes", "--")
        ]

    @property
    def repository(self) -> Path:
        """The repository where proposals are committed: the user's own checkout if the team is one."""
        return self._checkout.root if self._checkout else self._root

    def commit(
        self, start: str, change: Callable[[Path], str], message: str, author: Git | None, merging: str | None
    ) -> str:
        """Make a commit after `start`, and return it. `change` gets a worktree, and gives the path that it wrote.

        With `merging`, the commit also merges that one in, and `change` resolves the conflicts of its own file.
        """
        identity = [
            f"{key}={value}"
            for key in ("user.name", "user.email")
            if not Git(self.repository).ask("config", key) and author and (value := author.ask("config", key))
        ]
        with self._worktree(start) as tree:
            try:
                if merging:
                    try:
                        run(tree, "merge", "-q", "--no-commit", "--no-ff", merging, settings=identity)
                    except Refused:
                        if not Git(tree).commit("MERGE_HEAD"):
                            raise
                run(tree, "add", "--force", "--", change(tree))
                run(tree, "commit", "-q", "-m", message, settings=identity)
            except Refused as error:
                raise Refused(f"Not promoted, because git could not commit: {error}") from None
            return run(tree, "rev-parse", "HEAD")

    def new_branch(self, name: str, commit: str) -> str:
        return new_branch(self.repository, name, commit)

    def move_branch(self, branch: str, commit: str) -> str:
        if Git(self.repository).commit(f"refs/heads/{branch}") != commit:
            try:
                run(self.repository, "branch", "--force", "--no-track", branch, commit)
            except Refused as error:
                raise Refused(f"{error} Switch to another branch there, and try again.") from None
        return branch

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
        files.private_folder(team.store)
        if not checkout and not (old and old.commit) and os.path.isdir(Path(team.source, ".postil")):
            return copy
        self.repair()
        ref = self._fetch(update_checkout=old is not None)
        commit, served = run(root, "rev-parse", _INCOMING), self.served()
        if served and not is_ancestor(root, served.commit, commit):
            if old and not force:
                raise Refused(
                    f"The default branch of {team.source} has diverged from the copy: its history was rewritten. "
                    f"If that was meant, run `postil team sync {shell_word(team.name)} --force`, "
                    "which keeps the old one on a branch."
                )
            self.kept.append(new_branch(root, "before-rewrite", served.commit))
        branch = ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
        _make_room(root, f"refs/remotes/origin/{branch}")
        run(root, "update-ref", f"refs/remotes/origin/{branch}", commit)
        run(root, "symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{branch}")
        with self._home.locked(self.folder().folder):
            if served and served.commit == commit:
                WorkingFiles(self.folder()).repair(served)
            else:
                WorkingFiles(self.folder()).advance(commit, served or self._last_served())
        ref_file = str(checkout.common_folder / ref) if checkout else None
        return copy._replace(commit=commit, branch=branch, below=self.below, ref_file=ref_file)

    def _last_served(self) -> Served | None:
        """Return what was served even if git has lost its commit, since it tells drafts from other files."""
        with contextlib.suppress(OSError):
            return self.folder().served()
        return None

    def _fetch(self, *, update_checkout: bool) -> str:
        """Bring the default branch to `_INCOMING`, and give its name at the source."""
        team, checkout = self._team, self._checkout
        origin = str(checkout.root) if checkout else team.source
        try:
            if not Git.at(self._root):
                self._create(origin)
            run(self._root, "remote", "set-url", "--", "origin", origin)
            if checkout and update_checkout:
                _update(checkout)
            ref, proposals = (checkout.default_branch(), []) if checkout else _heads(self._root, "origin")
            if ref:
                fetch = ("fetch", "-q", "--no-tags", "--update-shallow", "--refmap=", "origin")
                run(self._root, *fetch, f"+{ref}:{_INCOMING}", network=True)
            _fetch_proposals(self._root, "origin", proposals)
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
        fresh = Path(tempfile.mkdtemp(prefix="cloning-", dir=self._team.store))
        try:
            options = ("-q", "--no-checkout", "--no-tags", "--template=", "--origin", "origin")
            run(self._team.store, "clone", *options, "--", origin, str(fresh), network=True)
            files.create(fresh / ".git" / "info" / "attributes", _VERBATIM)
            files.create(fresh / ".git" / "info" / "exclude", f"{ASIDE}/\n".encode())
            if branch := Git(fresh).branch():
                run(fresh, "update-ref", "-d", f"refs/heads/{branch}")
            self._root.mkdir(exist_ok=True)
            (fresh / ".git").rename(self._root / ".git")
        finally:
            delete(fresh)


def _heads(repository: Path, remote: str) -> tuple[str | None, list[str]]:
    """Ask a remote for its default branch, and for the branches that hold proposals.

    The default is its HEAD, unless that names a branch that was never pushed, as a bare one's may.
    """
    listing = run(repository, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*", network=True)
    rows = [row.split() for row in listing.splitlines()]
    heads = [row[1] for row in rows if len(row) == 2 and row[1].startswith("refs/heads/")]
    wanted = [row[1] for row in rows if row[0] == "ref:" and row[-1] == "HEAD"]
    only = heads[0] if len(heads) == 1 else None
    default = next((ref for ref in (*wanted, *default_refs()) if ref in heads), only)
    return default, [each for each in heads if each.startswith("refs/heads/postil/")]


def _fetch_proposals(repository: Path, remote: str, proposals: list[str]) -> None:
    """Reviewers may have added commits to them. The copy does not depend on this."""
    with contextlib.suppress(Refused):
        if proposals:
            wanted = f"+refs/heads/postil/*:refs/remotes/{remote}/postil/*"
            run(repository, "fetch", "-q", "--no-tags", "--no-prune", "--", remote, wanted, network=True)


def _update(checkout: Git) -> None:
    """Fetch the default branch into a checkout of the user's, under the name that its remote now gives it."""
    known = checkout.default_branch() or ""
    if not known.startswith("refs/remotes/"):
        return
    remote = known.split("/")[2]
    ref, proposals = _heads(checkout.root, remote)
    if ref:
        tracking = f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}"
        _make_room(checkout.root, tracking)
        run(checkout.root, "fetch", "-q", "--refmap=", "--", remote, f"+{ref}:{tracking}", network=True)
        if tracking != known:
            run(checkout.root, "symbolic-ref", f"refs/remotes/{remote}/HEAD", tracking)
    _fetch_proposals(checkout.root, remote, proposals)


def _make_room(repository: Path, wanted: str) -> None:
    """Drop the refs of branches that the remote cannot have any longer: `main` and `main/v2` exclude each other."""
    for ref in run(repository, "for-each-ref", "--format=%(refname)", "refs/remotes").split():
        if ref.startswith(f"{wanted}/") or wanted.startswith(f"{ref}/"):
            run(repository, "update-ref", "--no-deref", "-d", ref)
