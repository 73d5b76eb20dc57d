"""Two people fix one playbook at random, with real git. No merge of a proposal may undo another's change.

To try more seeds than CI does: python -m tests.teams.test_random_work FIRST LAST
"""

import itertools
import re
import shlex
import sys
import tempfile
from pathlib import Path
from random import Random

from postil import PostilError, Refused
from tests.project import Project
from tests.teams.person import Person
from tests.teams.team import TeamRepository

BODY = "# Restart\n\n" + "".join(f"Part {n}.\nline-{n}\nEnd of part {n}.\n\n" for n in range(8))


def lines_of(text):
    return set(re.findall(r"line-\d+", text))


class Work:
    """Every line that is written is new, so the team's file shows whose change was undone."""

    def __init__(self, folder, seed):
        self.random, self.numbers, self.log = Random(seed), itertools.count(8), []
        self.team = TeamRepository(folder)
        self.team.publish("playbooks/restart", BODY, id="restart", kind="playbook")
        self.people = [Person(folder / name, self.team) for name in ("ana", "ben")]
        self.branches, self.removed_on_purpose, self.gone = {}, set(), set()
        self.present, self.merged = lines_of(BODY), set()

    @property
    def file(self):
        return next(self.team.root.glob(".postil/playbooks/restart*.md"))

    def run(self, count):
        with self.people[0], self.people[1]:
            self.act(count)

    def act(self, count):
        own = [self.edit, self.fix, self.fix, self.propose, self.sync, self.sync, self.bring_in]
        others = [self.accept] * 5 + [self.review, self.change, self.change, self.rename]
        for _ in range(count):
            action = self.random.choice([*own, *own, self.copy, self.discard_and_restore, *others])
            person = self.random.choice([*self.people, self.people[0]])
            self.log.append(f"{person.root.parent.name} {action.__name__}")
            try:
                action(person)
            except PostilError as error:
                self.log.append(f"  {error}")
            now = lines_of(self.file.read_text())
            undone = (self.present - now - self.removed_on_purpose) | (now & self.gone)
            assert not undone, "\n".join([*self.log, f"Undone: {undone}"])
            self.gone |= self.present - now
            self.present = now

    def write(self, file):
        """Add, replace or remove a line. The newest lines are the likeliest to go."""
        text, new = file.read_text(), f"line-{next(self.numbers)}\n"
        old = self.random.choice(sorted(lines_of(text), key=lambda each: int(each[5:]))[-3:])
        if self.random.random() < 0.5 or len(lines_of(text)) < 4:
            old = f"Part {self.random.randrange(8)}.\n"
            new = old + new
        else:
            self.removed_on_purpose.add(old)
            old, new = f"{old}\n", self.random.choice([new, ""])
        self.log.append(f"  {old!r} -> {new!r}")
        file.write_text(text.replace(old, new))

    def edit(self, person):
        self.write(person.file("restart"))

    def fix(self, person):
        self.edit(person)
        try:
            self.propose(person)
        except Refused:
            self.bring_in(person)
            self.propose(person)

    def copy(self, person):
        if (memory := person.workspace.get("restart")).scope == "team" and not memory.draft:
            Project(person.home / "user").write("restart.md", Path(memory.file).read_bytes())

    def propose(self, person):
        proposal = person.teams.promote("restart", "team")
        # The push fails if a reviewer has pushed since the last sync.
        person.git(*shlex.split(proposal.commands[0])[1:], check=False)
        self.branches[person] = proposal.branch

    def sync(self, person):
        self.log.append(f"  {person.sync()}")

    def bring_in(self, person):
        if person.versions.merge("restart").conflict:
            file = person.file("restart")
            theirs = r"(?s)<<<<<<< yours\n.*?=======\n(.*?)>>>>>>> the team's\n"
            before, after = file.read_text(), re.sub(theirs, r"\1", file.read_text())
            self.removed_on_purpose |= lines_of(before) - lines_of(after)
            file.write_text(after)
            self.log.append("  took their side")

    def discard_and_restore(self, person):
        ref = person.workspace.get("restart").ref
        person.versions.discard(ref)
        self.sync(person)
        person.workspace.restore(ref)

    def accept(self, person):
        """Merge a person's pull request. That closes it, whatever is pushed to its branch later."""
        if (branch := self.branches.pop(person, None)) and branch not in self.merged:
            how = self.random.choice(["--squash", "--no-ff"])
            self.team.git("fetch", "-q")
            if "CONFLICT" in self.team.git("merge", "--no-commit", how, f"origin/{branch}", check=False):
                self.team.git("reset", "-q", "--hard")
            else:
                self.merged.add(branch)
                self.log.append(f"  merged {branch} {how}")
                self.team.commit()
                self.team.git("push", "-q", "origin", "main")

    def review(self, person):
        if branch := self.branches.get(person):
            self.team.git("fetch", "-q")
            self.team.git("switch", "-q", "--detach", f"origin/{branch}")
            self.write(self.file)
            self.team.commit()
            self.team.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
            self.team.git("switch", "-q", "main")

    def change(self, _):
        self.write(self.file)
        self.team.commit()
        self.team.git("push", "-q", "origin", "main")

    def rename(self, person):
        if self.random.random() < 0.3:
            self.file.rename(self.file.with_name(f"restart-{next(self.numbers)}.md"))
            self.change(person)


def test_no_merge_undoes_a_change(tmp_path):
    work = Work(tmp_path, 1)
    work.run(50)
    assert len(work.merged) > 1


if __name__ == "__main__":
    for each in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        with tempfile.TemporaryDirectory() as scratch:
            work = Work(Path(scratch), each)
            try:
                work.run(80)
                print(f"Seed {each}: {len(work.merged)} merges", flush=True)
            except AssertionError as error:
                print(f"Seed {each} failed:\n{error}", flush=True)
