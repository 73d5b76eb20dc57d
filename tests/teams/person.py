"""A member of a team, with a home folder and a workspace of their own."""

import shlex
from pathlib import Path

from postil import Workspace
from postil.model.caller import Caller
from postil.store.home import Home
from tests.project import Project

PLAYBOOK = """\
# Restart the workers

1. Pause the queue.
   ```sh
   echo pause --wait
   ```
2. Restart them.
   ```sh
   echo restart --forse
   ```
3. Resume the queue.
"""
WARNING = "Never do this during the nightly export.\n"


class Person(Project):
    def __init__(self, folder, team, source=None):
        super().__init__(folder / "shop")
        self.team, self._home = team, Home(folder.resolve() / "home", folder.resolve() / "cache")
        self.environment = {"POSTIL_HOME": str(self._home.data), "POSTIL_CACHE": str(self._home.cache)}
        self.workspace = self.open()
        self.teams, self.versions = self.workspace.teams, self.workspace.teams.versions
        self.teams.add("platform", str(source or team.remote))

    @property
    def home(self):
        return self._home.data

    def open(self, **options):
        self._opened.append(Workspace(self.root, home=self._home, **options))
        return self._opened[-1]

    def agent(self):
        return self.open(caller=Caller(agent=True))

    def run(self, *arguments, **options):
        return super().run(*arguments, **self.environment | options)

    def file(self, name):
        return Path(self.workspace.get(name).file)

    def save(self, name, old, new):
        """What an editor does: it writes the file that it was shown."""
        file = self.file(name)
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    def propose(self, name, **options):
        """Promote, and run the command that is printed."""
        proposal = self.teams.promote(name, "team", **options)
        self.git(*shlex.split(proposal.commands[0])[1:])
        return proposal

    def sync(self):
        (status,) = self.teams.sync()
        assert status.error is None
        return " ".join(status.notes)

    def trash(self):
        return [each.read_text() for each in sorted(self.home.glob("trash/*/memory.md"))]
