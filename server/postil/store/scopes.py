"""Where one workspace's memories live: its root, its config, and the folder of each scope."""

import contextlib
import json
import os
import re
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

from postil.model.errors import BadCall, Refused
from postil.model.file_paths import FOLDER as FOLDER
from postil.model.file_paths import package_of
from postil.model.memory import Memory, Scope, Sensitivity
from postil.model.problem import Problem, Severity
from postil.store import files
from postil.store.cache import Memo
from postil.store.config import USER_KEYS, WORKSPACE_KEYS, Config, Keys, read_config
from postil.store.git import Git
from postil.store.home import Home, digest
from postil.store.packages import Packages, package_folder
from postil.store.shelf import Folder
from postil.store.team_copy import Reviewed
from postil.store.teams import Joined, for_people_only, joined

NO_WORKSPACE = "This folder is not a workspace, so only the user scope serves. Run Postil inside a project."


def find_root(start: str | Path, home: Home) -> Path | None:
    """The nearest git root, else the nearest folder with `.postil/`, else `start`; never `~` or `/`."""
    here = os.path.realpath(start)
    if not os.path.isdir(here):
        if not os.path.exists(here):
            raise BadCall(f"{start} does not exist. Give the folder of a workspace.")
        here = os.path.dirname(here)
    folders = [here]
    while (above := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(above)
    never = {os.path.normcase(each) for each in (os.path.realpath(os.path.expanduser("~")), above, home.data)}
    candidates = [each for each in folders if os.path.normcase(each) not in never]
    for marker in (".git", FOLDER):
        for folder in candidates:
            if os.path.exists(mark := os.path.join(folder, marker)) and Path(mark) != home.data:
                return Path(folder)
    return Path(here) if here in candidates else None


@cache
def _id_files(git_folder: Path | None, root: Path | None, home: Home) -> list[Path]:
    by_path = home.data / "projects" / f"path-{digest(root or '')}.id"
    return [git_folder / "postil-project-id", by_path] if git_folder else [by_path]


class Scopes:
    def __init__(self, root: Path | None, home: Home, project_id: str | None = None) -> None:
        self.root, self.home, self._given_id = root, home, project_id
        self.drafts = False
        """Whether the caller is a person, who sees their drafts of teams' memories and may make them."""
        self._git: Git | None = None
        self._configs = defaultdict[str, Memo[Config]](Memo)
        self._user_config_file = str(home.config_file)

    @property
    def git(self) -> Git | None:
        if not self.root or not os.path.exists(f"{self.root}/.git"):
            self._git = None
        elif self._git is None:
            self._git = Git(self.root)
        return self._git

    @property
    def config(self) -> Config:
        """The workspace's config, as it is on disk now."""
        shown = f"{FOLDER}/config.toml"
        if self.root is None or not os.path.lexists(f"{self.root}/{shown}"):
            return Config()
        linked = any(os.path.islink(f"{self.root}/{each}") for each in (FOLDER, shown))
        if linked and files.inside(self.root, shown) is None:
            message = "Not read: this link leads out of the workspace. Replace it with a file."
            return Config(problems=(Problem(shown, 1, Severity.ERROR, "symlink", message),))
        return self._config(f"{self.root}/{shown}", WORKSPACE_KEYS, shown)

    @property
    def user_config(self) -> Config:
        return self._config(self._user_config_file, USER_KEYS, self._user_config_file)

    def _config(self, file: str, keys: Keys, shown: str) -> Config:
        return self._configs[file].get(
            files.stamp(file), lambda: read_config(Path(file), keys, shown, self.home.cache)
        )

    def folders(self) -> list[Folder]:
        """The folder of each scope that serves here. Some may not exist yet."""
        found = [Folder(Scope.USER, self.home.data / "user")]
        if self.root is None:
            return [*self.teams().folders, *found]
        if project_id := self.project_id():
            found.insert(0, Folder(Scope.PRIVATE, self.home.data / "projects" / project_id))
        return [Folder(Scope.PROJECT, self.root / FOLDER, self.root), *self.teams().folders, *found]

    @property
    def usual_sensitivity(self) -> Sensitivity | None:
        """The sensitivity of new memories. A workspace may raise it, never lower it."""
        mine, asked = self.user_config.sensitivity, self.config.sensitivity
        return asked if asked and asked.exceeds(mine or Sensitivity.WORK) else mine

    def teams(self) -> Joined:
        return joined(self.home, self.root, self.user_config, self.config, drafts=self.drafts)

    @property
    def cache(self) -> Path:
        """This workspace's own folder in the cache."""
        return self.home.cache / "workspaces" / digest(self.root or "")

    def folder_of(self, file: str | Path) -> tuple[Folder, str] | None:
        """The folder that holds a file, and the file's name in it."""
        folders = (*self.folders(), *filter(None, [self.of_package(package_of(self._path(file)))]))
        return next(((each, name) for each in folders if (name := each.name_of(file))), None)

    def _path(self, file: str | Path) -> str:
        return str(file).removeprefix(f"{self.root}{os.sep}").replace(os.sep, "/")

    def of_package(self, package: str | None) -> Folder | None:
        """The folder of one package of a monorepo. It belongs to the project scope."""
        return package_folder(self.root, package) if self.root and package else None

    @cached_property
    def packages(self) -> Packages | None:
        """All the packages' folders, as one shelf."""
        return Packages(self.root, lambda: self.git, self.cache) if self.root else None

    def writable(self, scope: Scope) -> Folder:
        """A scope's folder, ready for a write. Raises Refused where there can be none."""
        if scope is Scope.TEAM:
            raise Refused(
                "A team's memories change by pull request. Save it to another scope, "
                "then use `postil promote ID --to team`."
            )
        if self.root is None and scope is not Scope.USER:
            raise Refused(f"{NO_WORKSPACE} Or save it with `--scope user`.")
        (self.config if scope is Scope.PROJECT else self.user_config).require_writable()
        if scope is Scope.PRIVATE:
            self.ensure_project_id()
        folder = next(each for each in self.folders() if each.scope is scope)
        if scope is not Scope.PROJECT:
            with files.writing(folder.folder):
                files.private_folder(folder.folder)
        if self.root and scope is not Scope.USER:
            self.home.note_workspace(self.root)
        return folder

    def place(self, scope: Scope) -> str:
        """What tells this workspace's memories from another's in the ledger and the trash."""
        return "" if scope.spans_projects else self.project_id() or self.path_place

    @property
    def path_place(self) -> str:
        """The place until there is a project id."""
        git = self.git
        return f"path-{digest(git.common_folder if git else self.root or '')}"

    @property
    def project_id_files(self) -> list[Path]:
        """The files that may hold the project's id: in git's common directory, then by real path, which outlasts
        a `git init`.
        """
        git = self.git
        return _id_files(git.common_folder if git else None, self.root, self.home)

    def project_id(self) -> str | None:
        if self._given_id:
            return self._given_id
        for file in self.project_id_files:
            with contextlib.suppress(OSError):
                if found := re.fullmatch(rb"([0-9a-f]{16})\s*", files.read_bytes(file, 100)):
                    return found[1].decode()
        return None

    def ensure_project_id(self) -> str:
        if found := self.project_id():
            return found
        file = self.project_id_files[0]
        with files.writing(self.home.data):
            files.private_folder(self.home.data / "projects")
        files.create(file, f"{os.urandom(8).hex()}\n".encode())
        if not (found := self.project_id()):
            raise Refused(f"{file} does not hold a project id. Delete it, then run `postil doctor`.")
        self._record_origin(found)
        return found

    def link_project(self, project_id: str) -> None:
        """Make the private memories in `projects/<project_id>` this workspace's."""
        files.replace(self.project_id_files[0], f"{project_id}\n".encode())
        self._record_origin(project_id)

    def _record_origin(self, project_id: str) -> None:
        """Note whose private memories these are, so that `doctor` can relink those of a deleted clone."""
        git, folder = self.git, self.home.data / "projects" / project_id
        first_commits = (git and git.ask("rev-list", "--max-parents=0", "HEAD", "--")) or ""
        with files.writing(folder):
            files.private_folder(folder)
        files.replace(
            folder / ".origin.json",
            json.dumps({"root": str(self.root), "roots": first_commits.split()}).encode(),
        )

    def locate(self, memory: Memory) -> tuple[Folder, str]:
        """Return the folder and name to write a memory's changes to. Raises Refused if Postil must not."""
        if memory.source:
            raise Refused(
                f"{memory.path} belongs to another tool ({memory.source}), so Postil only reads it. Edit that file."
            )
        if memory.scope is Scope.TEAM:
            return self._draft_file(memory)
        folder = self.writable(memory.scope)
        folder = self.of_package(memory.package) or folder
        name = folder.name_of(memory.file)
        if name is None or not folder.reaches(memory.file):
            raise Refused(
                f"{memory.path} is not in this workspace's {memory.scope} scope. Run Postil in its own."
            )
        return folder, name

    def _draft_file(self, memory: Memory) -> tuple[Folder, str]:
        """A team's memory is changed in its working file, which is then a draft."""
        if not self.drafts:
            raise for_people_only()
        folder, name = self.folder_of(memory.file) or (None, "")
        if not isinstance(folder, Reviewed):
            raise Refused(f"{memory.path} is in a team's folder that Postil only reads. Edit that file.")
        with self.home.locked(folder.folder), files.writing(memory.file):
            folder.catch_up(name)
        return folder, name
