"""The files of a signed-in server: its config, its copies of teams, and a home folder for each person."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from postil.markdown.encoding import decode
from postil.model import limits
from postil.model.caller import Caller, Trust
from postil.model.errors import Refused
from postil.model.escape import command
from postil.store import files, teams
from postil.store.cache import CacheFile
from postil.store.config import Config, identify, set_keys
from postil.store.home import Home, digest
from postil.store.scopes import Scopes


class RevisionsFile:
    """The revisions that one person's client was served, by agent and file. Losing them fails no call."""

    def __init__(self, home: Home, client: str) -> None:
        self._file = CacheFile(home.cache / "revisions", digest(json.dumps(client)), 1)

    def read(self) -> dict[str, dict[str, str]]:
        return self._file.read(lambda rows: {agent: dict(each) for agent, each in rows.items()}) or {}

    def write(self, revisions: dict[str, dict[str, str]]) -> None:
        self._file.keep(revisions)


class ServerFiles:
    """`home` is the operator's, and `file` the server's config."""

    def __init__(self, home: Home, file: Path) -> None:
        self.home, self.file = home, file
        self.teams: dict[str, teams.Team] = {}
        """The team repositories that it serves, by their names in lower case."""

    def stamps(self) -> object:
        """Return a value that changes when the server's config or its operator's does."""
        return files.stamp(self.file), files.stamp(self.home.config_file)

    def config_text(self) -> str:
        return decode(files.read_bytes(self.file, limits.MEMORY_BYTES)).text

    def serve_teams(self, names: set[str]) -> None:
        added = teams.added(self.home, Scopes(None, self.home).user_config)
        if missing := min(names - added.keys(), default=None):
            remedy = command("postil", "team", "add", missing, "URL")
            raise Refused(f"{self.file}: `memories` names {missing}. Run `{remedy}` first.")
        self.teams = {name: added[name] for name in names}

    @property
    def common_home(self) -> Home:
        """Nobody's home: it has no memories, and its cache holds the indexes that people share."""
        return Home(self.home.data / "common", self.home.cache / "common")

    def home_of(self, issuer: str, subject: str) -> Home:
        name = digest(json.dumps([issuer, subject]))
        return Home(self.home.data / "people" / name, self.home.cache / "people" / name)

    def caller(self, subject: str, trust: Trust, root: Path) -> Caller:
        """The project's own config may lower the level that the server grants."""
        granted = Config(governance=True, callers={subject: trust})
        return identify(subject, granted, Scopes(root, self.home).config)._replace(remote=True, agent=True)

    def set_up_home(self, issuer: str, subject: str, projects: Mapping[str, Iterable[Path]]) -> None:
        """Point a person's config at the server's copies of their own teams, each with its `projects`."""
        home = self.home_of(issuer, subject)
        table = {
            team.name: {
                "url": team.source,
                "store": str(team.store),
                "workspaces": [*map(str, projects[name])],
            }
            for name, team in self.teams.items()
            if name in projects
        }
        with home.locked(home.config_file):
            if not (about := home.data / "person.json").exists():
                files.create(about, json.dumps({"issuer": issuer, "subject": subject}).encode())
            if Scopes(None, home).user_config.teams != table:
                set_keys(home.config_file, {"teams": table})


def private_id(project: str) -> str:
    """Private memories go by the project's id in the config, so that its checkout can move."""
    return digest(project)[:16]
