"""Two people edit, propose, merge and sync in any order, and no merged line is lost that nobody deleted."""

import contextlib
import random
import shlex

import pytest

from postil.model.errors import Conflict, Refused
from tests.project import Project
from tests.teams.person import Person

FILE = ".postil/lessons/rules.md"


class World:
    def __init__(self, team, people, seed):
        self.team, self.people, self.random = team, people, random.Random(seed)
        self.deleted, self.written, self.branches = set(), 0, []
        self.merged = set(self.lines(team.root / FILE))
        self.unmerged = {person: set() for person in people}
        """The lines that each has written, and the team has not merged yet."""
        self.merges = 0

    @staticmethod
    def lines(file):
        return [each for each in file.read_text().splitlines() if each.startswith("- ")]

    def edit(self, person):
        file = person.file("rules")
        rows = file.read_text().splitlines()
        at = self.random.choice([n for n, each in enumerate(rows) if each.startswith("- ")])
        action, self.written = self.random.choice(["insert", "insert", "replace", "delete"]), self.written + 1
        if action != "insert":
            self.deleted.add(rows.pop(at))
        if action != "delete":
            rows.insert(at, f"- Rule {self.written} of this run.")
            self.unmerged[person].add(rows[at])
        file.write_text("\n".join(rows) + "\n")

    def copy(self, person):
        if not person.workspace.get("team:rules").draft and person.workspace.get("rules").scope == "team":
            Project(person.home / "user").write("rules.md", person.file("rules").read_bytes())
            self.edit(person)

    def propose(self, person):
        try:
            proposal = person.teams.promote("rules", "team")
        except Conflict:
            self.bring_in(person)
        except Refused:
            return
        else:
            person.git(*shlex.split(proposal.commands[0])[1:])
            self.branches += [proposal.branch] * (proposal.branch not in self.branches)

    def bring_in(self, person):
        """A conflict is settled by keeping both sides."""
        with contextlib.suppress(Refused):
            file = person.file("rules")
            person.versions.merge("rules")
            rows = file.read_text().splitlines(keepends=True)
            file.write_text("".join(each for each in rows if not each.startswith(("<<<", "===", ">>>"))))

    def merge(self, person):
        if not self.branches:
            return
        branch = self.branches.pop(self.random.randrange(len(self.branches)))
        try:
            self.team.merge(branch, squash=self.random.random() < 0.4)
            self.merges += 1
        except AssertionError:  # The host would not merge it either.
            self.team.git("reset", "-q", "--hard")

    def sync(self, person):
        person.sync()
        assert person.agent().get("team:rules").body in (self.team.root / FILE).read_text()

    def check(self):
        now = set(self.lines(self.team.root / FILE))
        self.merged |= now
        assert self.merged - self.deleted <= now
        for person, own in self.unmerged.items():
            own -= self.merged | self.deleted
            assert own <= set(self.lines(person.file("rules")))


@pytest.mark.parametrize("seed", [1, *(pytest.param(each, marks=pytest.mark.slow) for each in (2, 3, 4))])
def test_no_merged_line_and_no_draft_is_lost(team, tmp_path, seed):
    rules = "".join(f"- First rule {number}.\n" for number in range(24))
    team.publish("lessons/rules", f"# Rules\n\n{rules}", id="rules")
    with Person(tmp_path / "ana", team) as ana, Person(tmp_path / "ben", team) as ben:
        world = World(team, (ana, ben), seed)
        weights = {"edit": 6, "propose": 5, "merge": 3, "sync": 4, "copy": 1, "bring_in": 1}
        for action in world.random.choices([*weights], [*weights.values()], k=70):
            getattr(world, action)(world.random.choice(world.people))
            world.check()
    assert world.merges >= 2
