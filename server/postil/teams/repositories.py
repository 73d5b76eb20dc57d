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
from postil.model.escape import command, shell_word
from postil.model.memory import Scope
from postil.model.teams import TEAM_NAME, Host, Promotion, Scaffold, TeamStatus
from postil.model.uris import path_of
from postil.store import files, hosts, teams, writes
from postil.store.config import set_keys
from postil.store.team_copy import Reviewed
from postil.store.teams import Team
from postil.store.trash import Trash
from postil.teams.clone import Clone, checkout_of
from postil.teams.promotion import Promoter
from postil.teams.running_git import delete
from postil.teams.scaffolding import scaffold
from postil.teams.sync_cleanup import SyncCleanup
from postil.teams.versions import OwnVersions


class Teams:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._home = library, library.scopes, library.scopes.home
        self.versions = OwnVersions(library)
        """Your drafts of the teams' memories, and your twins of them."""

    def add(self, name: str, url_or_path: str | None = None, *, everywhere: bool = False) -> TeamStatus:
        """Fetch a team, and let it serve in this workspace. One that was added before needs no source."""
        self._require_person()
        if not re.fullmatch(TEAM_NAME, name):
            raise BadCall(f"{name[:70]!r} will not do. {teams.NAME_RULE}, as in `platform`.")
        known = self._added().get(name.lower())
        if not url_or_path and not known:
            url = teams.suggestion(self._scopes.config, name)
            hint = f" This workspace suggests: {command('postil', 'team', 'add', name, url)}" if url else ""
            raise BadCall(f"Give the URL or the folder of the team {name}.{hint}")
        team = known or Team(name, "", self._home.data / "teams" / name.lower(), ())
        team = team._replace(source=_source(url_or_path)) if url_or_path else team
        if known and known.source != team.source:
            raise Refused(
                f"The team {known.name} is {known.source} already. "
                f"Choose another name, or run `postil team remove {shell_word(known.name)}` first."
            )
        with self._home.locked(team.store):
            is_new = not team.store.exists()
            try:
                if not team.copy():
                    self._clone(team).sync()
                self._configure(team, everywhere)
            except Refused:
                if is_new:
                    delete(team.store)
                raise
        return self._status(self._team(name))

    def sync(self, name: str | None = None, *, force: bool = False) -> builtins.list[TeamStatus]:
        """Fast-forward one team, or all. One that fails has an `error`, and keeps its last copy."""
        self._require_person()
        results = []
        for team in [self._team(name)] if name else self._added().values():
            clone, notes, error = self._clone(team), list[str](), None
            with self._home.locked(team.store):
                before = clone.served()
                try:
                    if before and team.copy() and team in self._serving():
                        SyncCleanup(self._library, clone).record_twins()
                    if clone.sync(force=force).commit:
                        notes = SyncCleanup(self._library, clone).run(before and before.commit)
                except Refused as failure:
                    error = str(failure)
            self._refresh()
            status = self._status(team)._replace(error=error, kept=tuple(clone.kept), notes=tuple(notes))
            results.append(status._replace(changed=status.commit != (before and before.commit) and not error))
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
            clone = self._clone(team)
            with files.writing(team.clone):
                drafts = clone.folder().draft_names() if clone.served() else []
            if drafts and not force:
                raise Refused(
                    f"You have drafts of the team's {', '.join(drafts[:8])}. "
                    "Propose or discard them, or move them to the trash with --force."
                )
            if not force and (branches := clone.unpushed()):
                raise Refused(
                    f"{team.clone} has work that was never pushed: {', '.join(branches)}. "
                    "Push it, or drop it with --force."
                )
            for each in drafts:
                Trash(self._scopes).keep(Scope.USER, each, writes.read(clone.folder(), each))
            with self._home.locked(self._home.config_file):
                rest = {
                    key: about for key, about in self._scopes.user_config.teams.items() if key != team.name
                }
                set_keys(self._home.config_file, {"teams": rest or None})
            delete(self._home.data / "teams" / name.lower())
        self._refresh()
        return status._replace(added=False, serving=False)

    def scaffold(self, folder: str | Path, owner: str | None = None) -> builtins.list[Path]:
        """Write the files that a team repository starts with, and name them. None is overwritten."""
        return self.start(folder, owner).written

    def start(
        self,
        folder: str | Path,
        owner: str | None = None,
        *,
        host: str | None = None,
        install: str | None = None,
    ) -> Scaffold:
        """As `scaffold`, with notes. `install` is where CI gets Postil; `host` defaults to the remote's."""
        self._require_person()
        return scaffold(folder, owner, host, install)

    @staticmethod
    def host_of(folder: str | Path) -> Host | None:
        """Return a repository's git host, or None where only a person can tell."""
        return hosts.host_of(Path(folder))

    def promote(
        self, reference: str, to: Scope | str, team: str | None = None, *, force: bool = False
    ) -> Promotion:
        """Move a memory to another scope, or propose it or your draft on a branch of a team.

        Raises Conflict where the team has changed the same lines, and Unseen where the proposal might undo
        their work; `force` answers the second.
        """
        if to not in tuple(Scope):
            raise BadCall(
                "A memory is promoted to `project` or `team`, or taken back to `private` or `user`."
            )
        if team and to != Scope.TEAM:
            raise BadCall("A team's name goes with `--to team`.")
        self._library.caller.require_writer(Scope(to))
        if to == Scope.TEAM:
            self._require_person()
        promoter = Promoter(self._library, reference, Scope(to))
        if to != Scope.TEAM:
            return promoter.move()
        own = self.versions.team_of(promoter.memory)
        chosen = self._team(team) if team else own or self._only_team()
        if promoter.memory.scope is Scope.TEAM and own and chosen.store != own.store:
            raise Refused(
                f"This draft is of a memory of the team {own.name}, and can be proposed only there."
            )
        return promoter.propose(chosen, force=force)

    def _require_person(self) -> None:
        caller = self._library.caller
        if caller.agent or not caller.is_local_owner:
            raise Denied("Only a person works with a team's repository. Ask them to run the command.")

    def _clone(self, team: Team) -> Clone:
        return Clone(team, self._home, self._library.clock())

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
    if hosts.has_password(typed) or find_credentials(typed):
        raise Refused("That URL holds a credential. Leave it out: use SSH or git's credential helper.")
    if teams.address(typed) and not os.path.exists(typed):
        return typed
    with contextlib.suppress(ValueError):
        path = path_of(typed) or os.path.expanduser(typed)
        if os.path.isdir(path):
            folder = Path(os.path.realpath(path))
            folder = folder.parent if folder.name in (".postil", ".git") else folder
            if checkout_of(str(folder)) or any((folder / each).exists() for each in (".postil", "HEAD")):
                return str(folder)
            raise Refused(
                f"{folder} has no .postil folder. Start one with `{command('postil', 'team', 'init', folder)}`."
            )
    raise Refused(f"{typed[:200]} is neither a folder nor an HTTPS or SSH URL of a git repository. Check it.")


def _status_of(team: Team, serving: bool, present: datetime) -> TeamStatus:
    status = TeamStatus(team.name, team.source, True, serving)
    if (copy := team.copy()) is None:
        return status
    folder, commit = team.folder(copy), copy.commit
    with contextlib.suppress(OSError):
        commit = folder.served().commit if isinstance(folder, Reviewed) else None
    return status._replace(
        path=str(folder.folder),
        repository=copy.commit and str(team.clone),
        memories=len(folder.scan().stamps),
        branch=copy.branch,
        commit=commit,
        synced=copy.commit and copy.synced,
        age=copy.commit and copy.age(present),
        error=copy.failure,
    )
