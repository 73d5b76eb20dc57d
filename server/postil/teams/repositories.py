"""Team repositories: starting, adding, syncing and removing them, and the way in to promotion."""

import builtins
import contextlib
import os
import re
from datetime import datetime
from pathlib import Path

from postil.library.library import Library
from postil.markdown.credentials import find_credentials
from postil.model.errors import BadCall, Denied, NotFound, Refused
from postil.model.memory import Scope
from postil.model.teams import TEAM_NAME, Promotion, TeamStatus
from postil.model.uris import path_of
from postil.store import files, teams
from postil.store.config import set_keys
from postil.store.teams import Team
from postil.store.templates import shipped
from postil.teams import clone
from postil.teams.clone import Clone
from postil.teams.promotion import Promoter


class Teams:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._home = library, library.scopes, library.scopes.home

    def add(self, name: str, url_or_path: str | None = None, *, everywhere: bool = False) -> TeamStatus:
        """Fetch a team, and let it serve in this workspace. One that was added before needs no source."""
        self._require_person()
        if not re.fullmatch(TEAM_NAME, name):
            raise BadCall(f"{name[:70]!r} will not do. {teams.NAME_RULE}, as in `platform`.")
        known = self._added().get(name.lower())
        if not url_or_path and not known:
            url = teams.suggestion(self._scopes.config, name)
            hint = f" This workspace suggests: postil team add {name} {url}" if url else ""
            raise BadCall(f"Give the URL or the folder of the team {name}.{hint}")
        team = known or Team(name, "", self._home.data / "teams" / name.lower(), ())
        team = team._replace(source=_source(url_or_path)) if url_or_path else team
        if known and known.source != team.source:
            raise Refused(
                f"The team {known.name} is {known.source} already. "
                f"Choose another name, or run `postil team remove {known.name}` first."
            )
        with self._home.locked(team.store):
            is_new = not team.store.exists()
            try:
                if not team.copy():
                    Clone(team, self._library.clock()).sync()
                self._configure(team, everywhere)
            except Refused:
                if is_new:
                    clone.delete(team.store)
                raise
        return self._status(self._team(name))

    def sync(self, name: str | None = None, *, force: bool = False) -> builtins.list[TeamStatus]:
        """Fast-forward one team, or all. One that fails has an `error`, and keeps its last copy."""
        self._require_person()
        results = []
        for team in [self._team(name)] if name else self._added().values():
            with self._home.locked(team.store):
                clone, before, error = Clone(team, self._library.clock()), team.copy(), None
                try:
                    clone.sync(force=force)
                except Refused as failure:
                    error = str(failure)
            self._refresh()
            status = self._status(team)
            changed = status.commit != (before and before.commit)
            results.append(status._replace(error=error, changed=changed, kept=tuple(clone.kept)))
        return results

    def list(self) -> builtins.list[TeamStatus]:
        """The teams that were added, then those that the workspace only names."""
        self._library.caller.require_owner("The list of teams")
        config, added = self._scopes.config, self._added()
        named = [each for each in config.teams if each.lower() not in added and re.fullmatch(TEAM_NAME, each)]
        return [
            *map(self._status, added.values()),
            *(TeamStatus(each, teams.suggestion(config, each)) for each in named),
        ]

    def remove(self, name: str, *, force: bool = False) -> TeamStatus:
        """Drop a team from every workspace, and delete its clone. A folder of the user's is never touched."""
        self._require_person()
        team = self._team(name)
        status = self._status(team)
        with self._home.locked(team.store):
            if not force and (branches := Clone(team, self._library.clock()).unpushed()):
                raise Refused(
                    f"{team.clone} has work that was never pushed: {', '.join(branches)}. "
                    "Push it, or drop it with --force."
                )
            with self._home.locked(self._home.config_file):
                rest = {
                    key: about for key, about in self._scopes.user_config.teams.items() if key != team.name
                }
                set_keys(self._home.config_file, {"teams": rest or None})
            clone.delete(self._home.data / "teams" / name.lower())
        self._refresh()
        return status._replace(added=False, serving=False)

    def scaffold(self, folder: str | Path, owner: str | None = None) -> builtins.list[Path]:
        """Write the files that a team repository starts with, and name them. None is overwritten."""
        self._require_person()
        return _scaffold(folder, owner)

    def promote(self, reference: str, to: Scope | str, team: str | None = None) -> Promotion:
        """Move a personal memory into the workspace, or commit a memory on a new branch of a team."""
        if to not in (Scope.PROJECT, Scope.TEAM):
            raise BadCall("A memory is promoted to `project` or to `team`.")
        if team and to != Scope.TEAM:
            raise BadCall("A team's name goes with `--to team`.")
        self._library.caller.require_writer(Scope(to))
        promoter = Promoter(self._library, reference, Scope(to))
        if to == Scope.PROJECT:
            return promoter.move()
        self._require_person()
        return promoter.propose(self._team(team) if team else self._only_team())

    def _require_person(self) -> None:
        caller = self._library.caller
        if caller.agent or caller.remote or not caller.is_owner:
            raise Denied("Only a person works with a team's repository. Ask them to run the command.")

    def _added(self) -> dict[str, Team]:
        config = self._scopes.user_config
        if config.damaged:
            problem = config.problems[0]
            raise Refused(f"{problem.path}:{problem.line}: {problem.message}")
        return teams.added(self._home, config)

    def _serving(self) -> builtins.list[Team]:
        return teams.serving(self._added(), self._scopes.root, self._scopes.config)

    def _team(self, name: str) -> Team:
        added = self._added()
        if name.lower() not in added:
            yours = ", ".join(each.name for each in added.values()) or "none"
            raise NotFound(
                f"No team is called {name[:70]!r}; you have {yours}. Use `postil team add NAME URL`."
            )
        return added[name.lower()]

    def _only_team(self) -> Team:
        serving = self._serving()
        if not serving:
            raise Refused("No team serves this workspace. Use `postil team add NAME URL` first.")
        if len(serving) > 1:
            raise BadCall(f"Say which team, with --team: {', '.join(each.name for each in serving)}.")
        return serving[0]

    def _configure(self, team: Team, everywhere: bool) -> None:
        root, file = self._scopes.root, self._home.config_file
        with self._home.locked(file):
            table = {name: dict(about) for name, about in self._scopes.user_config.teams.items()}
            places = self._added().get(team.name.lower(), team).workspaces
            about = table.setdefault(team.name, {})
            about["url" if teams.address(team.source) else "path"] = team.source
            if everywhere or places is None:
                about.pop("workspaces", None)
            else:
                about["workspaces"] = sorted({*places, *([teams.main_tree(root)] if root else [])})
            set_keys(file, {"teams": table})
        self._refresh()

    def _refresh(self) -> None:
        """A server sees its own changes at once."""
        if self._library.live:
            self._library.sync()
            self._library.on_change()

    def _status(self, team: Team) -> TeamStatus:
        return _status_of(team, team in self._serving(), self._library.clock())


def _source(typed: str) -> str:
    """A server's URL as it is, or a folder's real path."""
    if re.search(r"://[^/@]*:[^/@]*@", typed) or find_credentials(typed):
        raise Refused("That URL holds a credential. Leave it out: use SSH or git's credential helper.")
    if teams.address(typed) and not os.path.exists(typed):
        return typed
    with contextlib.suppress(ValueError):
        path = path_of(typed) or os.path.expanduser(typed)
        if os.path.isdir(path):
            folder = Path(os.path.realpath(path))
            folder = folder.parent if folder.name in (".postil", ".git") else folder
            if clone.checkout_of(str(folder)) or any(
                (folder / each).exists() for each in (".postil", "HEAD")
            ):
                return str(folder)
            raise Refused(f"{folder} has no .postil folder. Start one with `postil team init {folder}`.")
    raise Refused(f"{typed[:200]} is neither a folder nor an HTTPS or SSH URL of a git repository. Check it.")


def _scaffold(folder: str | Path, owner: str | None) -> list[Path]:
    if owner and not re.fullmatch(r"@[\w./-]+|[\w.+-]+@[\w.-]+", owner):
        raise BadCall("The owner is a handle such as @org/team, or an email address.")
    source, root, written = shipped("templates/team"), Path(os.path.realpath(folder)), []
    for template in sorted(each for each in source.rglob("*") if each.is_file()):
        target, data = root / template.relative_to(source), template.read_bytes()
        if files.inside(root, target) is None:
            raise Refused(f"{target} lies behind a link that leads out of {root}. Remove the link.")
        if owner:
            data = data.replace(b"# * @your-org/your-team", f"* {owner}".encode())
        if files.create(target, data):
            written.append(target)
    return written


def _status_of(team: Team, serving: bool, present: datetime) -> TeamStatus:
    status = TeamStatus(team.name, team.source, True, serving)
    if (copy := team.copy()) is None:
        return status
    folder = team.folder(copy)
    return status._replace(
        path=str(folder.folder),
        repository=copy.commit and str(team.clone),
        memories=len(folder.scan().stamps),
        branch=copy.branch,
        commit=copy.commit,
        synced=copy.commit and copy.synced,
        age=copy.commit and copy.age(present),
        error=copy.failure,
    )
