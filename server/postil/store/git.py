"""The one place that runs git."""

import contextlib
import os
from collections.abc import Collection, Generator, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from postil.model.errors import Refused
from postil.store import files
from postil.store.programs import find_program

if TYPE_CHECKING:
    from subprocess import Popen

_SETTINGS = (
    "core.fsmonitor=",  # Before git 2.36, `false` would name a program to run.
    # The user's own values of these would change what is parsed here.
    "color.grep=never",
    "core.quotepath=off",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showSignature=false",
    "submodule.recurse=false",
)
_ALWAYS = {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "LANGUAGE": "en"}
# A partial clone fetches what it lacks. Older gits ignore the first of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_INHERITED = (
    # Hooks export these for their own repository, which may not be the one that we ask about.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_SHALLOW_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    # Git refuses these beside literal pathspecs.
    *("GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
_PATHS_CHARACTERS = 16_000
"""A whole command line may have 32,767 on Windows."""
_USUAL_REMOTES = ("origin", "upstream")
SUBMODULE = "160000"
"""Its mode, in a tree or the index."""

_program = cache(find_program)


def default_refs(remotes: Iterable[str] = ()) -> list[str]:
    """Return the refs where the default branch may be, in order of preference."""
    places = [f"remotes/{each}" for each in dict.fromkeys([*_USUAL_REMOTES, *sorted(remotes)])]
    names = ("HEAD", "main", "master", "trunk", "develop")
    return [f"refs/{place}/{name}" for place in (*places, "heads") for name in names]


def pathspec(paths: Iterable[str]) -> list[str]:
    """The paths, or if they are too many for a command line, folders that hold them."""
    found = list(paths)
    while sum(len(each) + 3 for each in found) > _PATHS_CHARACTERS:
        depth = max(each.count("/") for each in found)
        found = sorted({"/".join(each.split("/")[:depth]) or "." for each in found})
    return found


class Git:
    """A working tree. `settings` are `key=value`, and override the user's configuration."""

    def __init__(self, root: Path, *settings: str) -> None:
        self.root = root
        self._settings = (*_SETTINGS, *settings)

    @staticmethod
    def at(root: Path) -> "Git | None":
        """Return the repository whose working tree has `root` as its top, if there is one."""
        return Git(root) if os.path.exists(root / ".git") else None

    def run(self, *arguments: str, stdin: bytes = b"", timeout: float = 120, network: bool = False) -> bytes:
        """Git's output. Raises Refused with git's own message if it fails."""
        import subprocess

        with self._start(arguments, network) as process:
            try:
                output, said = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                raise Refused(
                    f"git {arguments[0]} did not finish within {timeout:g} s in {self.root}."
                ) from None
        if process.returncode:
            raise Refused(
                f"git {arguments[0]} failed in {self.root}: {said.decode(errors='replace').strip()}"
            )
        return output

    def stream(self, *arguments: str, timeout: float, stdin: bytes = b"") -> Generator[str, None, None]:
        """The `-z` fields of a long output as they come, until the caller stops or time is up.

        `stdin` is for commands that read all of it before they write.
        """
        import threading

        with self._start(arguments) as process:
            timer = threading.Timer(timeout, process.kill)
            timer.start()
            try:
                if process.stdin:
                    with contextlib.suppress(OSError), process.stdin:  # Git may have ended already.
                        process.stdin.write(stdin)
                rest = b""
                while process.stdout and (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                    *fields, rest = (rest + chunk).split(b"\0")
                    yield from map(os.fsdecode, fields)
                if rest and not process.wait():
                    yield os.fsdecode(rest)
            finally:
                timer.cancel()
                process.kill()

    def _start(self, arguments: tuple[str, ...], network: bool = False) -> "Popen[bytes]":
        from subprocess import PIPE, Popen

        if (program := _program("git")) is None:
            raise Refused("git is not on PATH. Install it and try again.")
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment |= _ALWAYS if network else _ALWAYS | _OFFLINE
        settings = (word for each in self._settings for word in ("-c", each))
        command = (program, "-C", str(self.root), "--no-optional-locks", *settings, *arguments)
        try:
            return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment)
        except (OSError, ValueError) as error:
            raise Refused(f"git could not be started in {self.root}: {error}") from None

    def ask(self, *arguments: str) -> str | None:
        """Git's output as stripped text, or None if it fails."""
        try:
            return os.fsdecode(self.run(*arguments)).strip()
        except Refused:
            return None

    def names(self, *arguments: str) -> list[str]:
        """The output of a command run with `-z`, split; empty if it fails."""
        try:
            return [name for name in os.fsdecode(self.run(*arguments)).split("\0") if name]
        except Refused:
            return []

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")

    def file_at(self, commit: str, path: str) -> bytes | None:
        try:
            return self.run("cat-file", "blob", f"{commit}:{path}")
        except Refused:
            return None

    def branch(self) -> str | None:
        """Return the current branch's name. `--short` would give `heads/NAME` where a tag has the same name."""
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def remote(self) -> str | None:
        """Return the remote to fetch from and push to."""
        remotes = (self.ask("remote") or "").split()
        return next((each for each in (*_USUAL_REMOTES, *remotes) if each in remotes), None)

    def default_branch(self) -> str | None:
        """The full name of the ref that holds reviewed work: the remote's default branch, else a local one."""
        listing = self.ask("for-each-ref", "--format=%(refname) %(symref)", *default_refs(["*"])) or ""
        refs = {parts[0]: parts[-1] for parts in (row.split() for row in listing.splitlines())}
        remotes = {name.split("/")[2] for name in refs if name.startswith("refs/remotes/")}
        if found := next((refs[name] for name in default_refs(remotes) if name in refs), None):
            return found
        branches = (self.ask("for-each-ref", "--count=2", "--format=%(refname)", "refs/heads") or "").split()
        return branches[0] if len(branches) == 1 else None

    def branch_files(self, base: str | None = None) -> list[str]:
        """Files changed by the commits that the default branch, or `base`, does not have."""
        base = base or self.default_branch()
        # `diff-tree --merge-base` fails where criss-cross merges have left several.
        fork = base and self.ask("merge-base", base, "HEAD")
        return self.names("diff-tree", "-r", "-z", "--name-only", fork, "HEAD", "--") if fork else []

    def uncommitted(self, *within: str) -> list[str]:
        """Files that differ from HEAD, untracked ones included: all, or at least those at or below some paths."""
        options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        return [row[3:] for row in self.names("status", *options, "--", *pathspec(within))]

    def untracked(self) -> list[str]:
        return self.names("ls-files", "-zo", "--exclude-standard")

    def changes(self, commit: str) -> dict[str, str]:
        """Git's status letter for each path where the working tree differs from a commit. Raises Refused.

        `git diff` would lock and rewrite the index, even without optional locks.
        """
        output = self.run("diff-index", "-z", "--raw", "--ignore-submodules=untracked", commit, "--")
        rows = os.fsdecode(output).split("\0")
        found, touched = dict.fromkeys(self.untracked(), "A"), {}
        for about, path in zip(rows[::2], rows[1::2], strict=False):
            old_mode, mode, old_blob, blob, found[path] = about.removeprefix(":").split()
            is_file = old_mode == mode and mode.startswith("100")
            # With no id for the new content, git has only seen that the file's times or size differ.
            if is_file and not blob.strip("0") and "\n" not in path:
                touched[path] = old_blob
        for path, blob in self.blob_ids(touched).items():
            if blob == touched[path]:
                del found[path]
        return found

    def blob_ids(self, paths: Collection[str]) -> dict[str, str]:
        """Return the id that git would give each of these files, or nothing if it fails. No path holds a newline."""
        listed = os.fsencode("".join(f"./{path}\n" for path in paths))
        with contextlib.suppress(Refused):
            ids = self.run("hash-object", "--stdin-paths", stdin=listed).decode().split() if paths else []
            return dict(zip(paths, ids, strict=True))
        return {}

    def renames(self, old: str, new: str | None) -> dict[str, str]:
        """Return each renamed file's new path, in a later commit or else in the working tree."""
        command, *sides = ("diff-tree", old, new) if new else ("diff-index", old)
        rows = self.names(command, "-r", "-z", "--name-status", "-M", "--diff-filter=R", *sides, "--")
        return dict(zip(rows[1::3], rows[2::3], strict=False))

    def is_ignored(self, path: str) -> bool:
        """Say whether git would ignore a path, which need not exist."""
        # `check-ignore` refuses literal pathspecs, and `./` keeps a name from being read as a special one.
        return (
            self.ask("--no-literal-pathspecs", "check-ignore", "-q", "--no-index", "--", f"./{path}")
            is not None
        )

    def shallow_edges(self) -> set[str]:
        """Return the oldest commits of a shallow clone. Each seems to have written every line that it holds."""
        try:
            return set((self.common_folder / "shallow").read_text().split())
        except OSError:
            return set()

    @property
    def is_partial(self) -> bool:
        """Whether the clone was made with a filter, and so may lack older files."""
        return any(self.common_folder.glob("objects/pack/*.promisor"))

    def stamps(self, *refs: str) -> tuple[files.Stamp | None, ...]:
        """Return stamps that change when HEAD or one of these refs moves, however git stores it."""
        try:
            branch = os.fsdecode(files.read_bytes(self.folder / "HEAD", 8192)).removeprefix("ref:").strip()
        except OSError:
            branch = "HEAD"
        own = (f"{self.folder}/{name}" for name in ("HEAD", "reftable/tables.list"))
        shared = (branch, "packed-refs", "reftable/tables.list", "shallow", *refs)
        return tuple(map(files.stamp, (*own, *(f"{self.common_folder}/{name}" for name in shared))))

    @cached_property
    def folder(self) -> Path:
        """This working tree's own git directory. `.git` is a file in worktrees and submodules."""
        return _pointed_to(self.root / ".git", "gitdir:") or self.root / ".git"

    @cached_property
    def common_folder(self) -> Path:
        """The git directory that all worktrees share."""
        return _pointed_to(self.folder / "commondir") or self.folder


def _pointed_to(file: Path, prefix: str = "") -> Path | None:
    try:
        target = os.fsdecode(files.read_bytes(file, 8192)).removeprefix(prefix).strip()
        folder = Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None
    return folder if (folder / "HEAD").is_file() else None
