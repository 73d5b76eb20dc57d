"""The teams whose memories join a workspace's recall. Every command comes through here, so git is seldom run."""

import contextlib
import json
import os
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from postil.model import limits
from postil.model.errors import Denied
from postil.model.escape import command, shell_word
from postil.model.memory import Scope
from postil.model.problem import Problem, Severity
from postil.model.teams import TEAM_NAME
from postil.model.times import duration, now
from postil.store import files
from postil.store.config import Config
from postil.store.git import Git
from postil.store.home import Home
from postil.store.shelf import Folder
from postil.store.team_copy import Reviewed

NAME_RULE = "A team's name has up to 64 letters, digits, - and _"
_URL = (
    r"(?a)(?:(?:https?|ssh|git)://(?:\w[\w.%+-]*@)?(?P<host>\w[\w.-]*)(?::\d+)?/"
    r"|(?:\w[\w.-]*@)?(?P<ssh>\w[\w.-]+):(?!//))(?P<path>[\w~/][\w.~%+@/-]{0,500})"
)
"""Only transports that reach a server, and only characters that are safe to paste into a shell."""
_OLD = timedelta(days=7)
_MOST_NAMED = 50


def address(url: str) -> str | None:
    """`host/path`, the same by HTTPS and SSH. None for what is not the URL of a git server."""
    found = re.fullmatch(_URL, url)
    return found and f"{found['host'] or found['ssh']}/{found['path'].strip('/').removesuffix('.git')}"


class Copy(NamedTuple):
    """What the last sync left."""

    source: str
    synced: str
    commit: str | None = None
    """None for a folder outside git, which is read in place."""
    branch: str | None = None
    below: str = ""
    """Where the team's folder is in its repository."""
    ref_file: str | None = None
    """The default branch's file in a checkout of the user's, which can move without a sync."""
    failure: str | None = None

    def age(self, present: datetime) -> str:
        seconds = (present - datetime.fromisoformat(self.synced)).total_seconds()
        return f"{duration(seconds) or 'less than a minute'} old"


class Team(NamedTuple):
    """One entry of `teams` in the user's config."""

    name: str
    source: str
    """A URL or an absolute path."""
    store: Path
    workspaces: tuple[str, ...] | None
    """Where it serves unasked. None means everywhere."""

    @property
    def clone(self) -> Path:
        return self.store / "clone"

    @property
    def copy_file(self) -> Path:
        return self.store / "copy.json"

    def copy(self) -> Copy | None:
        """Return the team's copy on this machine, or None if it was never fetched from this source."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            copy = Copy(**json.loads(files.read_bytes(self.copy_file, limits.HEADER_BYTES)))
            if copy.source == self.source and datetime.fromisoformat(copy.synced).tzinfo:
                return copy
        return None

    def has_files(self, copy: Copy) -> bool:
        return not copy.commit or os.path.isdir(self.clone / ".git")

    def folder(self, copy: Copy, *, drafts: bool = False) -> Folder:
        if copy.commit:
            return Reviewed(self.name, self.store, copy.below, drafts=drafts)
        return Folder(Scope.TEAM, Path(self.source, ".postil"), Path(self.source))


class Joined(NamedTuple):
    """The teams that serve a workspace, and what to say of them."""

    folders: tuple[Folder, ...] = ()
    notes: tuple[str, ...] = ()
    """For each reply, such as the age of a copy that could not be brought up to date."""
    problems: tuple[Problem, ...] = ()
    """A team that is named but cannot be read. An error fails any call for the layers."""
    watched: tuple[Path, ...] = ()
    """Files whose change may alter all this."""
    old: tuple[tuple[Path, str], ...] = ()
    """Each copy that has a note, with its age in words."""


def for_people_only() -> Denied:
    return Denied("A team's memories change by pull request, which a person makes. Tell them what to change.")


def added(home: Home, user: Config) -> dict[str, Team]:
    """The user's teams, by their names in lower case, as some file systems would have them anyway."""
    found = {}
    for name, about in user.teams.items():
        url, path, store, places = map(about.get, ("url", "path", "store", "workspaces"))
        source = url if isinstance(url, str) and address(url) else _absolute(home, path or url)
        if source and re.fullmatch(TEAM_NAME, name):
            listed = places if isinstance(places, list) else [places]
            found[name.lower()] = Team(
                name,
                source,
                Path(_absolute(home, store) or home.data / "teams" / name.lower()),
                None if places is None else tuple(filter(None, (_absolute(home, each) for each in listed))),
            )
    return found


def _absolute(home: Home, path: Any) -> str | None:
    usable = isinstance(path, str) and path and "\0" not in path
    return os.path.realpath(home.data / os.path.expanduser(path)) if usable else None


def main_tree(root: Path) -> str:
    """What a repository's worktrees have in common, so that they share its teams."""
    git = Git.at(root)
    return str(git.common_folder.parent if git and git.common_folder.name == ".git" else root)


def serving(teams: Mapping[str, Team], root: Path | None, workspace: Config) -> list[Team]:
    """Return the teams that serve a workspace. Outside any, those that were added for everywhere."""
    if not teams:
        return []
    named, here = {name.lower() for name in workspace.teams}, {str(root), main_tree(root)} if root else set()
    return [
        team
        for key, team in teams.items()
        if key in named or team.workspaces is None or here.intersection(team.workspaces)
    ]


def suggestion(workspace: Config, name: str) -> str | None:
    """The URL that a workspace suggests for a team. It is only ever shown."""
    urls = (about.get("url") for each, about in workspace.teams.items() if each.lower() == name.lower())
    return next((url for url in urls if isinstance(url, str) and address(url)), None)


def joined(home: Home, root: Path | None, user: Config, workspace: Config, *, drafts: bool) -> Joined:
    if not (user.teams or workspace.teams or user.damaged):
        return Joined()
    teams, shown = added(home, user), str(home.config_file)
    problems = [
        Problem(".postil/config.toml", 1, Severity.WARNING, "team", message)
        for name in list(workspace.teams)[:_MOST_NAMED]
        if (message := _mismatch(name, workspace, teams.get(name.lower())))
    ]
    faults = [
        f"The team {name[:70]!r} needs a plain name and a `url` or `path`. Use `postil team add NAME URL`."
        for name in user.teams
        if name.lower() not in teams
    ]
    if user.damaged and not user.teams and (home.data / "teams").exists():
        faults.append("Your teams are not known while this file cannot be read. Correct it.")
    folders, notes, watched = list[Folder](), list[str](), list[Path]()
    old = list[tuple[Path, str]]()
    for team in serving(teams, root, workspace):
        copy, sync = team.copy(), f"`postil team sync {shell_word(team.name)}`"
        watched.append(team.copy_file)
        if copy is None or not team.has_files(copy):
            faults.append(f"There is no copy of the team {team.name}. Run {sync}.")
        elif not copy.commit and Git.at(Path(team.source)):
            faults.append(f"The folder of the team {team.name} is now in git. Run {sync}.")
        elif not copy.commit and not os.path.isdir(team.source):
            faults.append(f"The team {team.name} is no longer at {team.source}. Add it again, or remove it.")
        else:
            folders.append(team.folder(copy, drafts=drafts))
            if reason := _behind(copy):
                age = f"{copy.age(now())} ({copy.synced[:10]})"
                notes.append(f"The copy of the team {team.name} is {age}{reason} Run {sync}.")
                old.append((team.clone, copy.age(now())))
    problems += [Problem(shown, 1, Severity.ERROR, "team", message) for message in faults]
    return Joined(tuple(folders), tuple(notes), tuple(problems), tuple(watched), tuple(old))


def _mismatch(name: str, workspace: Config, team: Team | None) -> str | None:
    """What is amiss with a team that the workspace names. A stranger to the team must still be able to work."""
    if not re.fullmatch(TEAM_NAME, name):
        return f"The team {name[:70]!r} was ignored. {NAME_RULE}."
    url = suggestion(workspace, name)
    if team is None:
        return (
            f"This workspace names the team {name}, which you have not added, so its memories are missing. "
            f"If you trust it, run `{command('postil', 'team', 'add', name, url or 'URL')}`."
        )
    if url and (mine := address(team.source)) and mine.lower() != str(address(url)).lower():
        return f"This workspace expects the team {name} at {url}, but yours is {team.source}. Correct one of them."
    return None


def _behind(copy: Copy) -> str | None:
    """Why a copy's age is worth a note, as the end of a sentence."""
    if not copy.commit:
        return None
    if copy.failure:
        return ", and the last sync failed."
    if copy.ref_file and _tip(copy.source, copy.ref_file) not in (None, copy.commit):
        return f", and {copy.branch} has moved since."
    return "." if now() - datetime.fromisoformat(copy.synced) > _OLD else None


def _tip(source: str, ref_file: str) -> str | None:
    with contextlib.suppress(OSError):
        return files.read_bytes(ref_file, 200).decode(errors="replace").strip()
    # A ref that is packed, or in a reftable, has no file of its own.
    for folder in Path(ref_file).parents:
        if any(stamps := (files.stamp(folder / "packed-refs"), files.stamp(folder / "reftable/tables.list"))):
            return _packed_tip(source, Path(ref_file).relative_to(folder).as_posix(), stamps)
    return None


@lru_cache(maxsize=16)
def _packed_tip(source: str, ref: str, stamps: object) -> str | None:
    """Ask git for a branch's commit, once for as long as the `stamps` of its refs hold."""
    return Git(Path(source)).commit(ref)
