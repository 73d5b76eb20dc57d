import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from postil.model.caller import Caller, Trust
from postil.model.errors import BadCall, Denied, NotFound, Refused
from postil.model.results import LayerName
from tests.project import Project, eventually
from tests.teams.team import TeamRepository

SERVED = {"deploy", "instructions"}


@pytest.fixture
def teams(project, team):
    project.commit()
    made = project.open().teams
    made.add("platform", str(team.remote))
    return made


def served(project):
    return {hit.memory.id for hit in project.open().list(scope="team").memories}


def instructions(project):
    return project.open().layers.get(LayerName.TEAM_INSTRUCTIONS).content


@contextmanager
def git_server(team):
    """The remote over HTTP on loopback."""
    team.git("-C", str(team.remote), "update-server-info")
    handler = partial(SimpleHTTPRequestHandler, directory=team.remote.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{team.remote.name}"
        finally:
            server.shutdown()


def test_a_team_joins_recall_without_a_write_to_the_workspace(project, team):
    project.commit()
    added = project.json("team", "add", "platform", "../playbooks.git")
    assert (added["serving"], added["memories"], added["branch"]) == (True, 2, "main")
    hit = project.json("recall", "drain")["memories"][0]
    assert (hit["id"], hit["scope"], hit["review"]) == ("deploy", "team", "merged")
    assert project.json("recall")["layers"]["team_instructions"]["content"] == "Ship small changes."
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_it_serves_worktrees_and_workspaces_that_name_it(project, teams, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "hotfix"))
    with Project(tmp_path / "hotfix") as hotfix, Project(tmp_path / "blog") as blog:
        assert served(hotfix) == SERVED
        assert served(blog) == set()
        config = blog.write(".postil/config.toml", 'teams = ["Platform"]')
        assert served(blog) == SERVED
        config.unlink()
        blog.open().teams.add("platform")
        assert served(blog) == served(project) == SERVED
    teams.add("platform", everywhere=True)
    with Project(tmp_path / "new") as new:
        assert served(new) == SERVED


def test_a_suggested_url_is_shown_and_never_fetched(project, team, capfd):
    with git_server(team) as url:
        project.write(".postil/config.toml", f'teams = {{ platform = "{url}" }}')
        command = f"postil team add platform {url}"
        assert command in project.open().recall().problems[0].message
        assert project.open().teams.sync() == []
        assert command in project.run("team", "list").stdout
        assert command in project.run("team", "add", "platform", status=2).stderr
        assert "GET" not in capfd.readouterr().err
        project.run(*command.split()[1:])
        assert "GET" in capfd.readouterr().err
    assert served(project) == SERVED
    assert project.open().recall().problems == ()
    project.write(".postil/config.toml", 'teams = { platform = "git@git.example:other/playbooks.git" }')
    assert "expects the team platform at" in project.open().recall().problems[0].message


@pytest.mark.parametrize(
    "entry",
    [
        'x = "{team}"',
        'x = {{ path = "{team}" }}',
        'x = {{ url = "file://{team}", store = "{team}" }}',
        'x = "https://git.example/a; echo b"',
        '"../../playbooks" = {{}}',
        '"{team}" = {{}}',
    ],
)
def test_a_workspaces_config_reaches_nothing_outside(project, team, entry):
    project.write(".postil/config.toml", f"[teams]\n{entry.format(team=team.root.as_posix())}\n")
    (problem,) = project.open().recall().problems
    assert "was ignored" in problem.message or "`postil team add x URL`" in problem.message
    assert project.open().teams.sync() == []
    assert served(project) == set()


def test_sync_brings_the_default_branch_alone(project, team, teams):
    team.publish("lessons/merged", "Merged.\n")
    team.git("switch", "-qc", "draft")
    team.memory("lessons/draft", "Not reviewed.\n")
    team.commit()
    team.git("push", "-q", "origin", "draft")
    assert served(project) == SERVED
    assert [each.changed for each in (*teams.sync(), *teams.sync("platform"))] == [True, False]
    assert served(project) == SERVED | {"lessons/merged"}


@pytest.mark.parametrize("head", ["release/stable", "never-pushed"])
def test_the_default_branch_may_have_any_name(project, tmp_path, head):
    team = TeamRepository(tmp_path, "release/stable")
    team.git("-C", str(team.remote), "symbolic-ref", "HEAD", f"refs/heads/{head}")
    assert project.open().teams.add("platform", str(team.remote)).branch == "release/stable"
    assert project.open().show("deploy").review == "merged"


@pytest.mark.parametrize("has_remote", [True, False])
@pytest.mark.parametrize("spell", [str, Path.as_uri, lambda root: str(root / ".postil")])
def test_a_checkout_serves_its_default_branch_whatever_state_it_is_in(project, team, has_remote, spell):
    if not has_remote:
        team.git("remote", "remove", "origin")
    team.git("switch", "-qc", "draft")
    team.memory("lessons/committed", "Not reviewed.\n")
    team.commit()
    team.memory("lessons/untracked", "Not reviewed.\n")
    team.memory("instructions", "Not reviewed.\n")
    before = team.git("status", "--porcelain", "--branch")
    teams = project.open().teams
    teams.add("platform", spell(team.root))
    assert teams.sync()[0].error is None
    assert (served(project), instructions(project)) == (SERVED, "Ship small changes.")
    assert team.git("status", "--porcelain", "--branch") == before


def test_a_checkout_follows_its_remote_not_its_unpushed_commits(project, team, tmp_path):
    team.git("clone", "-q", str(team.remote), str(tmp_path / "mine"))
    mine, teams = Project(tmp_path / "mine"), project.open().teams
    teams.add("platform", str(mine.root))
    mine.memory("lessons/unpushed", "Not reviewed.\n")
    mine.commit()
    team.publish("lessons/merged", "Merged.\n")
    teams.sync()
    assert served(project) == SERVED | {"lessons/merged"}
    team.publish("lessons/later", "Later.\n")
    mine.git("fetch", "-q")
    assert "main has moved since" in project.open().recall("deploy").notes[0]


def test_a_folder_inside_a_repository(project, team):
    team.write("ops/.postil/lessons/inner.md", "Inner.\n")
    team.publish("lessons/outer", "Outer.\n")
    team.write("ops/.postil/lessons/draft.md", "Not reviewed.\n")
    project.open().teams.add("ops", str(team.root / "ops"))
    assert served(project) == {"lessons/inner"}


def test_a_folder_outside_git_is_read_in_place_until_it_is_in_git(project, tmp_path):
    share, teams = Project(tmp_path / "share"), project.open().teams
    share.memory("one", "One.\n")
    teams.add("share", str(share.root))
    share.memory("two", "Two.\n")
    assert served(project) == {"one", "two"}
    share.commit()
    share.memory("three", "Not reviewed.\n")
    with pytest.raises(Refused, match="is now in git"):
        instructions(project)
    teams.sync()
    assert served(project) == {"one", "two"}


def test_commits_in_the_copy_are_never_served_and_never_lost(project, teams):
    clone = Project(Path(teams.list()[0].repository))
    clone.memory("playbooks/deploy", "Edited by hand.\n", id="deploy")
    clone.commit()
    clone.memory("instructions", "Edited by hand.\n")
    assert project.open(caller=Caller(agent=True)).recall("edited by hand").memories == ()
    assert "kept on the branch postil/edits" in project.run("team", "sync").stderr
    assert served(project) == SERVED
    assert clone.git("grep", "-l", "Edited by hand", "postil/edits").endswith("deploy.md")
    assert [each.memory.id for each in teams.versions.drafts()] == ["instructions"]


def test_line_end_settings_and_the_repositorys_hooks_have_no_effect(project, team):
    marker = team.root.with_name("hook-ran")
    team.write(".gitattributes", "*.md text eol=crlf\n")
    team.write("hooks/post-checkout", f"#!/bin/sh\ntouch '{marker}'\n").chmod(0o755)
    team.publish("lessons/lines", "One.\nTwo.\n")
    team.git("config", "--global", "core.hooksPath", "hooks")
    team.git("config", "--global", "core.autocrlf", "true")
    teams = project.open().teams
    teams.add("platform", str(team.remote))
    assert teams.sync()[0].kept == ()
    assert served(project) == SERVED | {"lessons/lines"}
    assert not marker.exists()


def test_a_teams_links_stay_inside_its_repository(project, team, tmp_path):
    (tmp_path / "diary.md").write_text("Mine.")
    (team.root / ".postil/link.md").symlink_to(tmp_path / "diary.md")
    team.write("docs/guide.md", "Ours.")
    (team.root / ".postil/guide.md").symlink_to("../docs/guide.md")
    team.publish("lessons/other", "Other.\n")
    project.open().teams.add("platform", str(team.remote))
    assert served(project) == SERVED | {"guide", "lessons/other"}


def test_a_running_server_sees_add_sync_and_remove(project, team):
    server = project.open()
    server.watch()
    server.wait()

    def ids():
        return {hit.memory.id for hit in server.list().memories}

    project.run("team", "add", "platform", team.remote)
    eventually(lambda: ids() == SERVED)
    (team.root / ".postil/instructions.md").unlink()
    team.publish("incidents/outage", "Outage.\n")
    project.run("team", "sync")
    eventually(lambda: ids() == {"deploy", "incidents/outage"})
    eventually(lambda: server.show("outage").review == "merged")
    project.run("team", "remove", "platform")
    eventually(lambda: ids() == set())


def test_offline_the_last_copy_serves_with_its_age(project, team):
    with git_server(team) as url:
        project.open(clock=lambda: datetime.now(UTC) - timedelta(days=3)).teams.add("platform", url)
    assert project.open().recall("deploy").notes == ()
    said = project.run("team", "sync", status=1).stderr
    assert f"could not be fetched from {url}" in said and "still serves; it is 3 days old" in said
    reply = project.json("recall", "deploy")
    assert reply["memories"][0]["id"] == "deploy"
    assert "3 days old" in reply["notes"][0] and "sync failed" in reply["notes"][0]


def test_an_old_copy_says_so_until_it_is_synced(project, team):
    project.open(clock=lambda: datetime.now(UTC) - timedelta(days=30)).teams.add("platform", str(team.remote))
    assert "30 days old" in project.open().recall("deploy").notes[0]
    project.open().teams.sync()
    assert project.open().recall("deploy").notes == ()


def test_one_failing_team_does_not_stop_the_others(project, team, teams, tmp_path):
    other = TeamRepository(tmp_path / "other")
    teams.add("security", str(other.remote))
    other.publish("lessons/new", "New.\n")
    shutil.rmtree(team.remote)
    assert [(bool(each.error), each.changed) for each in teams.sync()] == [(True, False), (False, True)]


def test_a_diverged_remote_loses_nothing(project, team, teams):
    old = teams.list()[0]
    team.git("mv", ".postil/instructions.md", ".postil/rewritten.md")
    team.git("commit", "-q", "--amend", "-m", "Rewritten")
    team.git("push", "-q", "--force", "origin", "main")
    assert "has diverged" in project.run("team", "sync", status=1).stderr
    assert served(project) == SERVED
    assert project.open().show("instructions").review == "merged"
    (forced,) = teams.sync(force=True)
    assert served(project) == {"deploy", "rewritten"}
    assert team.git("-C", old.repository, "rev-parse", *forced.kept) == old.commit


@pytest.mark.parametrize("lost", ["", "clone", "copy.json", "clone/.git"])
def test_a_lost_copy_fails_the_layer_until_a_sync(project, teams, lost):
    path = project.home / "teams/platform" / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(Refused, match="postil team sync platform"):
        project.open().layers.all()
    assert teams.sync()[0].error is None
    assert instructions(project) == "Ship small changes."


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".", "-x", "NUL", "x" * 65, "a\n"])
def test_bad_names(project, team, name):
    with pytest.raises(BadCall, match="will not do"):
        project.open().teams.add(name, str(team.remote))


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("{base}/missing", "neither a folder nor"),
        ("--upload-pack=x", "neither a folder nor"),
        ("ext::x", "neither a folder nor"),
        ("https://me:" + "invented" + "@git.example/x.git", "holds a credential"),
        ("{base}/shop", "has no .postil folder"),
        ("{base}/empty.git", "has no default branch"),
    ],
)
def test_a_bad_source_leaves_nothing_behind(project, tmp_path, source, said):
    project.git("init", "-q", "--bare", str(tmp_path / "empty.git"))
    teams = project.open().teams
    with pytest.raises(Refused, match=said):
        teams.add("platform", source.format(base=tmp_path))
    assert teams.list() == [] and not (project.home / "teams/platform").exists()


def test_a_name_is_not_given_to_another_source(team, teams):
    with pytest.raises(Refused, match="already"):
        teams.add("PLATFORM", str(team.root))


def test_remove_keeps_unpushed_work_and_the_rest_of_the_config(project, team):
    project.home.mkdir()
    (project.home / "config.toml").write_text("# Mine.\nlimit = 3\n")
    workspace = project.open()
    workspace.teams.add("platform", str(team.remote))
    workspace.teams.promote(workspace.remember("Keep me", scope="user").memory.id, "team")
    with pytest.raises(Refused, match="never pushed: postil/keep-me"):
        workspace.teams.remove("platform")
    workspace.teams.remove("platform", force=True)
    assert (project.home / "config.toml").read_text().strip() == "# Mine.\nlimit = 3"
    assert served(project) == set()
    with pytest.raises(NotFound):
        workspace.teams.sync("platform")


def test_agents_do_not_manage_teams(project, team):
    with pytest.raises(Denied):
        project.open(caller=Caller(Trust.OWNER, agent=True)).teams.add("platform", str(team.remote))


def test_a_new_team_repository_passes_its_own_check(tmp_path):
    new = Project(tmp_path / "new")
    new.write("README.md", "Ours.\n")
    new.run("team", "init", "--owner", "@org/platform")
    assert (new.root / "README.md").read_text() == "Ours.\n"
    assert "\n* @org/platform\n" in (new.root / ".github/CODEOWNERS").read_text()
    assert "- [ ]" in (new.root / ".github/pull_request_template.md").read_text()
    command = (new.root / ".github/workflows/postil.yml").read_text().rpartition("run: postil ")[2].split()
    new.memory("playbooks/deploy", "# Deploy\n\n1. Go.\n", anchors="[src/elsewhere.py#deploy]")
    new.commit()
    new.run(*command)
    new.memory("lessons/broken", "Text.\n", tags="[db")
    assert "broken.md" in new.run(*command, status=1).stdout
