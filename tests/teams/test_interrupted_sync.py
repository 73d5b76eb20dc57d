"""A sync that is stopped at any moment, and a default branch that is renamed."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.teams.person import Person

KILLED_AT = """
import os, sys
from postil import Workspace

left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "subprocess.Popen") and (left := left - 1) < 0:
        os.kill(os.getpid(), int(sys.argv[2]))
teams = Workspace().teams
sys.addaudithook(count)
teams.sync()
"""


def served(workspace):
    reply = workspace.list(scope="team")
    assert not reply.problems
    return {hit.memory.id: (hit.memory.body, hit.memory.draft) for hit in reply.memories}


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="It sends POSIX signals")
def test_killed_at_each_step_it_leaves_the_old_copy_or_the_new(ana, team, tmp_path):
    for number in range(3):
        team.publish(f"lessons/{number}", "Old.\n")
    ana.sync()
    ana.save("restart", "--forse", "--force")
    old = served(ana.workspace), served(ana.agent())
    shutil.copytree(ana.home, tmp_path / "before", symlinks=True)
    team.git("rm", "-q", ".postil/lessons/0.md")
    for name in ("lessons/1", "lessons/2", "incidents/3"):
        team.memory(name, "New.\n")
    team.publish("playbooks/restart", "# Restart\n", id="restart")
    ana.sync()
    new, outcomes = (served(ana.workspace), served(ana.agent())), set()
    for step in range(0, 500, 2):
        shutil.rmtree(ana.home)
        shutil.copytree(tmp_path / "before", ana.home, symlinks=True)
        command = [
            sys.executable,
            "-c",
            KILLED_AT,
            str(step),
            str((signal.SIGKILL, signal.SIGTERM)[step % 4 // 2]),
        ]
        status = subprocess.call(command, cwd=ana.root, env=os.environ | ana.environment)
        assert status <= 0
        found = served(ana.open()), served(ana.agent())
        assert found in (old, new), step
        outcomes.add(found == new)
        (again,) = ana.open().teams.sync()
        assert (again.error, again.kept, served(ana.open()), served(ana.agent())) == (None, (), *new), step
        assert ana.git("-C", again.repository, "status", "--porcelain") == "M .postil/playbooks/restart.md"
        if status == 0:
            break
    assert outcomes == {False, True} and status == 0


def test_locks_that_a_killed_git_left_need_no_repair(ana, team):
    git = ana.home / "teams/platform/clone/.git"
    for name in ("index", "HEAD", "refs/postil/incoming", "refs/remotes/origin/main"):
        (git / f"{name}.lock").touch()
    team.publish("lessons/new", "New.\n")
    ana.sync()
    assert ana.workspace.show("lessons/new").review == "merged"


@pytest.mark.parametrize("as_checkout", [False, True])
@pytest.mark.parametrize("name", ["trunk", "main/v2"])
def test_a_renamed_default_branch_is_followed(team, tmp_path, as_checkout, name):
    team.git("clone", "-q", str(team.remote), str(tmp_path / "checkout"))
    with Person(tmp_path / "ben", team, tmp_path / "checkout" if as_checkout else None) as ben:
        for new in (name, "main"):
            team.git("-C", str(team.remote), "branch", "-m", team.branch, new)
            team.git("branch", "-m", team.branch, new)
            team.branch = new
            team.publish(f"lessons/on-{len(new)}", "New.\n")
            (status,) = ben.teams.sync()
            assert (status.error, status.changed, status.branch) == (None, True, new)
            assert not ben.workspace.recall("new").notes
