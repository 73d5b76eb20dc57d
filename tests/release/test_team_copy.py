"""A team's copy opens whole as a release stored it. `repository.export` is the history, for `git fast-import`."""

import json
import subprocess
from pathlib import Path

from postil.model.caller import Caller
from tests.project import Project

STORED = Path(__file__).with_name("team-copy")


def unpack(project, name):
    """Lay out a stored copy, with its clone at the commit that it names."""
    store, remote = Project(project.home / "teams/platform"), project.root.with_name("books.git")
    project.git("init", "-q", "--bare", str(remote))
    history = (STORED / "repository.export").read_bytes()
    subprocess.run(["git", "-C", remote, "fast-import", "--quiet"], input=history, check=True)
    for file in (STORED / name).iterdir():
        text = file.read_text().replace("{home}", project.home.resolve().as_posix())
        store.write(file.name, text.replace("{remote}", remote.as_posix()).encode())
    store.git("clone", "-q", str(remote), "clone")
    clone = Project(store.root / "clone")
    clone.git("checkout", "-q", "--detach", json.loads((store.root / "copy.json").read_text())["commit"])
    (project.home / "config.toml").write_text(f"[teams.platform]\npath = '{remote}'\n")
    return clone


def test_the_first_releases_copy_serves_and_its_open_branch_goes_on(project):
    clone = unpack(project, "first-release")
    clone.git("branch", "-q", "postil/vacuum", "origin/postil/vacuum")
    workspace = project.open()
    assert workspace.show("drain").review == "merged" and not workspace.recall("drain").problems
    text = clone.git("show", "postil/vacuum:.postil/lessons/vacuum.md")
    Project(project.home / "user").write("lessons/vacuum.md", f"{text}\nAnd after an import.\n")
    assert workspace.teams.promote("vac", "team").branch == "postil/vacuum"
    assert workspace.teams.sync()[0].changed and "Never at noon" in workspace.get("drain").body


def test_a_stored_draft_knows_its_start_and_its_branch(project):
    clone = unpack(project, "with-drafts")
    clone.write(".postil/playbooks/drain.md", (STORED / "draft.md").read_bytes())
    hit = project.open().show("drain")
    assert (hit.memory.draft, hit.team_change) == (True, "changed")
    assert "slowly" not in project.open(caller=Caller(agent=True)).get("drain").body
    proposal = project.open().teams.promote("drain", "team")
    text = clone.git("show", f"postil/drain-9206b5:{proposal.path}")
    assert "slowly" in text and "Never at noon" in text
