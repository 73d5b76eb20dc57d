import shlex
from pathlib import Path

import pytest

from postil.model.caller import Caller, Trust
from postil.model.errors import BadCall, Denied, Refused
from tests.project import Project

NOTE = b"---\r\nid: note\r\ntags: [b, a] # keep\r\n---\r\n# Warm the cache\r\n\r\nBefore traffic.\r\n"


@pytest.fixture
def workspace(project, team):
    project.commit()
    opened = project.open()
    opened.teams.add("platform", str(team.remote))
    return opened


@pytest.fixture
def mine(project):
    """The user scope, to write in by hand."""
    return Project(project.home / "user")


def branches(team, repository):
    return team.git("-C", str(repository), "for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def test_from_a_private_note_to_a_second_users_recall(project, team, tmp_path):
    project.run("team", "add", "platform", team.remote)
    colleague = Project(tmp_path / "blog")
    theirs = {"POSTIL_HOME": str(tmp_path / "their home"), "POSTIL_CACHE": str(tmp_path / "their cache")}
    colleague.run("team", "add", "platform", team.remote, **theirs)

    def recalled():
        colleague.run("team", "sync", **theirs)
        return colleague.json("recall", "vacuum", **theirs)["memories"]

    note = project.json("remember", "Vacuum after a bulk delete", "--scope", "private")
    said = project.run("promote", note["id"], "--to", "team").stdout
    assert branches(team, team.remote) == ["main"]
    assert project.ids("vacuum", scope="team") == []
    project.git(*shlex.split(next(line for line in said.splitlines() if " push " in line))[1:])
    assert recalled() == []
    team.merge("postil/vacuum-after-a-bulk-delete")
    (hit,) = recalled()
    assert (hit["id"], hit["scope"], hit["review"]) == (note["id"], "team", "merged")
    project.run("team", "sync")
    assert "no draft of it" in project.run("promote", note["id"], "--to", "team", status=1).stderr


def test_to_the_project_the_file_moves_as_it_is(project, mine):
    original = mine.write("lessons/warm.md", NOTE)
    result = project.json("promote", "note", "--to", "project")
    assert (result["scope"], result["path"]) == ("project", ".postil/lessons/warm.md")
    assert (project.root / result["path"]).read_bytes() == NOTE
    assert not original.exists()
    assert project.open().get("note").scope == "project"


def test_nothing_in_the_project_is_overwritten(project, mine):
    original, theirs = (
        mine.write("lessons/warm.md", NOTE),
        project.memory("lessons/warm", "Theirs.\n", id="note"),
    )
    with pytest.raises(Refused, match="has a memory with the id 'note'"):
        project.open().teams.promote("note", "project")
    assert original.exists()
    project.memory("lessons/warm", "Theirs.\n", id="other")
    assert project.open().teams.promote("note", "project").path == ".postil/lessons/warm-2.md"
    assert "Theirs." in theirs.read_text()


def test_a_proposal_is_one_commit_and_leaves_no_worktree(workspace, team, mine):
    original = mine.write("lessons/warm.md", NOTE)
    first, second = workspace.teams.promote("note", "team"), workspace.teams.promote("note", "team")
    assert (first.branch, second.branch) == ("postil/warm-the-cache", "postil/warm-the-cache")
    clone = Project(Path(first.repository))
    log = clone.git("log", "--format=%an: %s", "--name-status", f"origin/main..{first.branch}")
    assert log == "Test: Add lesson: Warm the cache\n\nA\t.postil/lessons/warm.md"
    assert clone.git("cat-file", "-s", f"{first.branch}:{first.path}") == str(len(NOTE))
    assert len(clone.git("worktree", "list").splitlines()) == 1
    assert original.read_bytes() == NOTE


def test_a_memory_with_a_teams_id_proposes_a_change_to_it(project, workspace):
    project.memory("better", "# Deploy\n\n1. Drain the queue.\n2. Wait.\n", id="deploy")
    proposal = workspace.teams.promote("deploy", "team")
    diff = project.git("-C", proposal.repository, "diff", "--numstat", "origin/main", proposal.branch)
    assert diff == "1\t0\t.postil/playbooks/deploy.md"
    assert proposal.to_json()["replaces"] == "Deploy"
    assert "replaces the team's 'Deploy' (.postil/playbooks/deploy.md)" in proposal.message


@pytest.mark.parametrize("name", ["deploy", "plain"])
def test_a_files_name_alone_replaces_nothing(workspace, team, mine, name):
    team.publish("plain", "Theirs.\n")
    workspace.teams.sync()
    mine.write(f"{name}.md", "My own notes.")
    with pytest.raises(Refused, match=f"rename it.*`id: {name}`"):
        workspace.teams.promote(f"user:{name}", "team")
    assert branches(team, workspace.teams.list()[0].repository) == []
    mine.write(f"{name}.md", f"---\nid: {name}\n---\nMy own notes.")
    assert workspace.teams.promote(f"user:{name}", "team", force=True).replaces


@pytest.mark.parametrize("scope", ["user", "private"])
@pytest.mark.parametrize("to", ["project", "team"])
def test_usage_goes_with_the_memory(project, workspace, team, scope, to):
    name = workspace.remember("Vacuum after a bulk delete", scope=scope).memory.id
    workspace.show(name)
    workspace.feedback(name, False)
    before = workspace.feedback(name, True)
    promotion = workspace.teams.promote(name, to)
    if to == "team":
        project.git(*shlex.split(promotion.commands[0])[1:])
        team.merge(promotion.branch)
        workspace.teams.sync()
    assert workspace.show(f"{to}:{name}", record=False).usage == before
    assert (before.accesses, before.helpful, before.unhelpful, promotion.replaces) == (1, 1, 1, None)


def test_in_a_checkout_the_branch_starts_from_the_default_one(project, team, mine):
    team.git("switch", "-qc", "draft")
    team.commit("Unrelated")
    team.memory("instructions", "Uncommitted.\n")
    team.git("remote", "set-url", "origin", "git@github.com:org/playbooks.git")
    before = team.git("status", "--porcelain", "--branch")
    mine.write("日本語.md", "# 日本語\n")
    teams = project.open().teams
    teams.add("platform", str(team.root))
    proposal = teams.promote("日本語", "team")
    assert team.git("rev-parse", f"{proposal.branch}^") == team.git("rev-parse", "main")
    assert proposal.url == "https://github.com/org/playbooks/compare/postil/lesson?expand=1"
    assert team.git("status", "--porcelain", "--branch") == before


@pytest.mark.parametrize("to", ["project", "team"])
@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a", "---\nsensitivity: confidential\n---\nText.", "marked confidential"),
        ("a", "---\nSensitivity: Secret\n---\nText.", "marked secret"),
        ("a", "Text.\npostgres://app:" + "invented-pw" + "@db.invalid/x", r"a\.md:2 holds a password"),
        ("a", ("Text.\nghp_" + "aB3" * 12).encode("utf-16"), r"a\.md:2 holds a GitHub token"),
        ("a", "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> b\n", "conflict"),
        ("a", "---\nkind: entry\n---\nValue.", "Promote the playbook"),
        ("instructions", "Be brief.", "a meaning of its own"),
    ],
)
def test_refusals_change_nothing(project, workspace, team, mine, to, name, text, said):
    original = mine.write(f"{name}.md", text)
    with pytest.raises(Refused, match=said):
        workspace.teams.promote(f"user:{name}", to)
    assert original.exists() and project.git("status", "--porcelain") == ""
    assert branches(team, workspace.teams.list()[0].repository) == []


def test_links_that_others_cannot_follow_are_named(workspace, mine):
    mine.write("a.md", "See [[b]] and [[deploy]].")
    mine.write("b.md", "Personal.")
    (warning,) = workspace.teams.promote("a", "project").warnings
    assert "user:b" in warning


def test_which_team(project, team, mine, tmp_path):
    mine.write("a.md", "Text.")
    teams, share = project.open().teams, Project(tmp_path / "share")
    with pytest.raises(Refused, match="No team serves"):
        teams.promote("a", "team")
    share.memory("one", "One.\n")
    teams.add("share", str(share.root))
    with pytest.raises(Refused, match="outside git"):
        teams.promote("a", "team")
    teams.add("platform", str(team.remote))
    with pytest.raises(BadCall, match="share, platform"):
        teams.promote("a", "team")
    assert teams.promote("a", "team", "platform").team == "platform"
    with pytest.raises(Refused, match="in the team scope already"):
        teams.promote("deploy", "project")


def test_the_author_may_be_set_in_the_workspace_alone(project, workspace, team, mine):
    mine.write("a.md", "Text.")
    project.git("config", "--global", "--remove-section", "user")
    project.git("config", "--global", "user.useConfigOnly", "true")
    with pytest.raises(Refused, match="git could not commit"):
        workspace.teams.promote("a", "team")
    project.git("config", "user.name", "Local")
    project.git("config", "user.email", "local@example.invalid")
    proposal = workspace.teams.promote("a", "team")
    assert branches(team, proposal.repository) == ["postil/text"]
    assert team.git("-C", proposal.repository, "log", "-1", "--format=%an", proposal.branch) == "Local"


@pytest.mark.parametrize("to", ["project", "team"])
@pytest.mark.parametrize("caller", [Caller(Trust.EXTERNAL), Caller(Trust.OWNER, remote=True)])
def test_callers_that_may_not_share(project, mine, caller, to):
    mine.write("a.md", "Text.")
    with pytest.raises(Denied):
        project.open(caller=caller).teams.promote("a", to)
