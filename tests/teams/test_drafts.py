import os
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from postil import Workspace
from postil.model.errors import Conflict, Denied, Refused, Unseen
from postil.model.results import LayerName
from postil.model.tool_call import ToolCall
from tests.project import Project, eventually
from tests.teams.person import PLAYBOOK, WARNING, Person

FILE = ".postil/playbooks/restart.md"


def change(team, old, new):
    """A colleague's change, merged."""
    team.git("pull", "-q", "origin", "main")
    file = team.root / FILE
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    team.commit()
    team.git("push", "-q", "origin", "main")


def warn(team):
    change(team, "1. Pause", f"{WARNING}\n1. Pause")


def proposed(team, proposal):
    return team.git("-C", proposal.repository, "show", f"{proposal.branch}:{proposal.path}") + "\n"


def copy_by_hand(person):
    return Project(person.home / "user").write("playbooks/restart.md", person.file("restart").read_bytes())


def merge_a_fix_and_revert_it(ana, team):
    ana.save("restart", "--forse", "--force")
    team.merge(ana.propose("restart").branch, squash=True)
    change(team, "--force", "--forse")


def test_edit_and_update_make_a_draft_that_only_its_author_sees(ana, team, tmp_path):
    script = Project(tmp_path).write(
        "editor.py", "import sys\nopen(sys.argv[1], 'a').write('4. Watch the zebra graph.\\n')\n"
    )
    assert "your draft" in ana.run("edit", "restart", VISUAL=f'"{sys.executable}" "{script}"').stdout
    hit = ana.workspace.update("restart", {"tags": ["oncall"]})
    assert (hit.to_json()["draft"], hit.review, hit.memory.tags) == (True, "uncommitted", ("oncall",))
    assert [each.memory.id for each in ana.workspace.recall("zebra").memories] == ["restart"]
    agent = ana.agent()
    theirs = agent.show("restart")
    assert not agent.recall("zebra").memories and not agent.recall("zebra").problems
    assert (theirs.review, theirs.memory.body, "draft" in theirs.to_json()) == ("merged", PLAYBOOK, False)
    assert Path(theirs.memory.path).read_bytes() == (team.root / FILE).read_bytes()
    assert theirs.memory.created and agent.teams.versions.drafts() == []
    ana.sync()
    assert ana.json("team", "list")["drafts"][0]["id"] == "restart"


def test_an_agent_makes_no_draft_and_drops_none(ana):
    ana.save("restart", "--forse", "--force")
    agent = ana.agent()
    for call in (
        lambda: agent.update("deploy", {"tags": ["x"]}),
        lambda: agent.forget("deploy"),
        lambda: agent.teams.versions.discard("restart"),
        lambda: agent.teams.promote("restart", "team"),
    ):
        with pytest.raises(Denied):
            call()
    assert [each.memory.id for each in ana.versions.drafts()] == ["restart"]


def test_a_draft_of_the_instructions_or_a_new_file_reaches_no_agent(ana):
    ana.save("team:instructions", "small", "large")
    ana.file("restart").with_name("new.md").write_text("# New\n")
    layer = LayerName.TEAM_INSTRUCTIONS
    assert ana.workspace.layers.get(layer).content == "Ship large changes."
    assert ana.agent().layers.get(layer).content == "Ship small changes."
    assert ana.workspace.get("new").draft and not ana.agent().linked("new")
    assert ana.propose("team:instructions").path == ".postil/instructions.md"
    assert ana.propose("new").path == ".postil/playbooks/new.md"


def test_servers_see_a_draft_come_and_go(ana, team):
    mine, agent = ana.open(), ana.agent()
    for each in (mine, agent):
        each.watch()
        each.wait()
    ana.save("restart", "--forse", "--force")
    eventually(lambda: mine.get("restart").draft)
    warn(team)
    ana.sync()
    eventually(lambda: WARNING in agent.get("restart").body)
    assert "--forse" in agent.get("restart").body
    eventually(lambda: mine.show("restart").team_change == "changed")
    ana.versions.discard("restart")
    eventually(lambda: WARNING in mine.get("restart").body and not mine.get("restart").draft)


def test_a_discarded_draft_comes_back_knowing_where_it_began(ana, team):
    ana.save("restart", "--forse", "--force")
    assert "postil restore team:restart" in ana.run("edit", "restart", "--discard").stdout
    assert "--forse" in ana.workspace.get("restart").body
    with pytest.raises(Refused, match="no draft"):
        ana.versions.discard("restart")
    warn(team)
    ana.sync()
    assert ana.workspace.restore("team:restart").memory.draft
    text = proposed(team, ana.propose("restart"))
    assert "--force" in text and WARNING in text


def test_forget_is_undone_by_restore_and_a_purge_takes_only_drafts(ana):
    assert ana.workspace.forget("restart").draft
    assert not ana.workspace.restore("restart").memory.draft
    with pytest.raises(Refused, match="Nothing was purged"):
        ana.workspace.forget("restart", purge=True)
    ana.save("restart", "--forse", "--zebra")
    ana.workspace.forget("restart", purge=True)
    assert ana.trash() == [] and ana.workspace.get("restart").body == PLAYBOOK


@pytest.mark.parametrize("sync_first", [False, True])
@pytest.mark.parametrize("version", ["draft", "twin"])
def test_a_warning_merged_meanwhile_is_kept(ana, team, version, sync_first):
    if version == "twin":
        copy_by_hand(ana)
    if not sync_first:
        ana.save("restart", "--forse", "--force")
    warn(team)
    ana.sync()
    if sync_first:
        ana.save("restart", "--forse", "--force")
    proposal = ana.propose("restart")
    assert "--force" in proposed(team, proposal) and WARNING in proposed(team, proposal)
    team.merge(proposal.branch)
    assert "has merged" in ana.sync()
    assert ana.workspace.runs.get("restart").warning is None


def test_neighbouring_lines_and_dates_are_no_conflict(ana, team):
    change(team, "kind: playbook\n", "kind: playbook\nupdated: 2020-01-01T00:00:00Z\n")
    ana.sync()
    ana.workspace.update("restart", body=PLAYBOOK.replace("Restart them.", "Restart them all."))
    change(team, "2020", "2021")
    change(team, "2. Restart", f"   {WARNING}2. Restart")
    ana.sync()
    assert f"   {WARNING}2. Restart them all." in proposed(team, ana.propose("restart"))


def test_a_conflict_changes_nothing_and_can_be_settled(ana, team):
    ana.save("restart", "--forse", "--force")
    change(team, "--forse", "--gently")
    assert "--merge" in ana.sync()
    assert "changed its own" in ana.workspace.runs.get("restart").warning
    draft = ana.file("restart").read_text()
    with pytest.raises(Conflict, match=r"postil edit team:restart --merge"):
        ana.teams.promote("restart", "team", force=True)
    assert ana.file("restart").read_text() == draft
    assert ana.git("-C", ana.teams.list()[0].repository, "branch", "--list", "postil/*") == ""
    assert ana.json("edit", "restart", "--merge")["conflict"]
    assert "--gently" in ana.file("restart").read_text() and ana.trash() == [draft]
    with pytest.raises(Refused, match="conflict"):
        ana.teams.promote("restart", "team")
    with pytest.raises(Refused, match="conflict"):
        ana.workspace.runs.start("restart")
    ana.file("restart").write_text(draft.replace("--force", "--gently --force"))
    assert "--gently --force" in proposed(team, ana.propose("restart"))


def test_a_text_of_unknown_start_shows_what_it_lacks(ana, team):
    warn(team)
    ana.sync()
    Project(ana.home / "user").write("mine.md", "---\nid: restart\n---\n# Restart\n\nTurn it off and on.\n")
    said = ana.run("promote", "restart", "--to", "team", status=1).stderr
    assert WARNING in said and "--force" in said
    assert WARNING not in proposed(team, ana.propose("restart", force=True))


def test_a_buffer_that_was_opened_before_a_sync_undoes_nothing(ana, team):
    opened = ana.file("restart").read_text()
    warn(team)
    ana.sync()
    ana.file("restart").write_text(opened.replace("--forse", "--force"))
    text = proposed(team, ana.propose("restart"))
    assert "--force" in text and WARNING in text


def test_a_line_that_was_seen_can_be_removed(ana, team):
    warn(team)
    ana.sync()
    ana.save("restart", f"{WARNING}\n", "")
    with pytest.raises(Unseen, match="nightly export"):
        ana.teams.promote("restart", "team")
    assert WARNING not in proposed(team, ana.propose("restart", force=True))


def test_a_second_round_keeps_a_reviewers_commit_and_the_teams_change(ana, team):
    ana.save("restart", "--forse", "--force")
    first = ana.propose("restart")
    assert "has this already" in ana.teams.promote("restart", "team").message
    team.git("fetch", "-q")
    team.git("switch", "-q", first.branch)
    team.write(FILE, (team.root / FILE).read_text().replace("Resume the", "Resume every").encode())
    team.commit()
    team.git("push", "-q")
    team.git("switch", "-q", "main")
    warn(team)
    ana.save("restart", "--force", "--force --slowly")
    ana.teams.promote("restart", "team")
    ana.sync()
    second = ana.propose("restart")
    assert second.branch == first.branch
    team.merge(second.branch)
    assert all(each in (team.root / FILE).read_text() for each in ("--slowly", "Resume every", WARNING))
    assert "your draft is in the trash" in ana.sync()


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_a_draft_that_was_edited_since_its_merge_stays(ana, team, how):
    ana.save("restart", "--forse", "--force")
    first = ana.propose("restart")
    ana.save("restart", "--wait", "--wait 30")
    team.merge(first.branch, squash=how == "squash")
    change(team, "--force", "--force --all")
    assert "edited it since" in ana.sync()
    second = ana.propose("restart")
    assert second.branch != first.branch
    assert "--wait 30" in proposed(team, second) and "--force --all" in proposed(team, second)


def test_a_draft_outlasts_a_deletion_an_unreachable_remote_and_a_credential(ana, team):
    ana.save("restart", "--forse", "--token ghp_" + "aB3" * 12)
    with pytest.raises(Refused, match=r"restart\.md:\d+ holds a GitHub token"):
        ana.teams.promote("restart", "team")
    ana.save("restart", "ghp_" + "aB3" * 12, "$TOKEN")
    team.git("rm", "-q", FILE)
    team.publish("lessons/other", "Other.\n")
    assert "has deleted" in ana.sync()
    assert not ana.agent().linked("restart")
    assert "has deleted its own" in ana.workspace.runs.get("restart").warning
    with pytest.raises(Unseen, match="has deleted"):
        ana.teams.promote("restart", "team")
    shutil.rmtree(team.remote)
    assert "could not be fetched" in ana.teams.sync()[0].error
    assert "$TOKEN" in proposed(team, ana.teams.promote("restart", "team", force=True))
    with pytest.raises(Refused, match="drafts"):
        ana.teams.remove("platform")
    ana.teams.remove("platform", force=True)
    assert "$TOKEN" in ana.workspace.restore("restart").memory.body


def test_a_draft_follows_a_file_that_the_team_has_moved(ana, team):
    ana.save("restart", "--forse", "--force")
    team.git("mv", FILE, ".postil/playbooks/workers.md")
    team.publish("lessons/other", "Other.\n")
    ana.sync()
    proposal = ana.propose("restart")
    assert proposal.path == ".postil/playbooks/workers.md" and "--force" in proposed(team, proposal)


def test_a_twin_is_what_its_name_means_and_shows_what_the_team_has_done(ana, team):
    twin = copy_by_hand(ana)
    ana.save("restart", "--forse", "--force")
    assert ana.file("restart") == twin and ana.agent().get("restart").scope == "team"
    seen = []
    for step in (
        lambda: None,
        lambda: warn(team),
        lambda: change(team, "kind:", "status: obsolete\nkind:"),
        lambda: (team.git("rm", "-q", FILE), team.publish("lessons/other", "Other.\n")),
    ):
        step()
        ana.sync()
        seen.append(ana.workspace.show("restart").to_json().get("team_change"))
        assert "your own copy" in ana.workspace.runs.get("restart").warning
    assert seen == [None, "changed", "retired", "deleted"] and twin.exists()


def test_a_draft_in_a_team_that_is_a_checkout(team, tmp_path):
    team.publish("playbooks/restart", PLAYBOOK, id="restart", kind="playbook")
    team.git("clone", "-q", str(team.remote), str(tmp_path / "checkout"))
    with Person(tmp_path / "ben", team, tmp_path / "checkout") as ben:
        ben.save("restart", "--forse", "--force")
        team.merge(ben.propose("restart").branch)
        assert "has merged" in ben.sync()
    assert team.git("-C", str(tmp_path / "checkout"), "status", "--porcelain") == ""


def test_an_old_copy_says_so_in_a_run(ana):
    ana.open(clock=lambda: datetime.now(UTC) - timedelta(days=30)).teams.sync()
    assert "30 days old" in ana.workspace.runs.get("restart").warning
    assert "30 days old" in ana.run("show", "restart").stdout


def test_a_team_added_for_everywhere_serves_in_the_home_folder(ana, tmp_path, monkeypatch):
    ana.teams.add("platform", everywhere=True)
    (folder := tmp_path / "ana").mkdir(exist_ok=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    with Workspace(folder, home=ana.workspace.home) as outside:
        assert outside.root is None
        assert outside.recall("restart the workers").memories[0].memory.scope == "team"
        outside.runs.start("restart")
        assert [outside.runs.mark("restart", step, "done").active for step in (1, 2, 3)] == [
            True,
            True,
            False,
        ]
    assert "Restart the workers" in ana.run("recall", "workers", cwd=folder).stdout


@pytest.mark.parametrize("to", ["private", "user"])
def test_a_memory_saved_to_the_project_by_mistake_is_taken_back(project, to):
    file = project.memory("lessons/pay", "My salary.\n", id="pay", sensitivity="secret")
    data, _ = file.read_bytes(), project.memory("index", "See [[pay]].\n")
    project.commit()
    result = project.json("promote", "pay", "--to", to)
    assert not file.exists() and Path(result["path"]).read_bytes() == data
    assert project.open().get("pay").scope == to and os.path.isabs(result["path"])
    assert "history keeps" in result["warnings"][0] and "index.md refers to it" in result["warnings"][1]


def test_a_packages_memory_keeps_its_anchors_when_it_is_taken_back(project):
    project.write("packages/api/pay.py", "def pay():\n    return 1\n")
    project.write("packages/api/.postil/pay.md", "---\nid: pay\nanchors: [pay.py#pay]\n---\nOnce.\n")
    project.commit()
    project.open().teams.promote("pay", "private")
    assert project.open().get("private:pay").anchors[0].at == "packages/api/pay.py#pay"


def test_a_sync_in_another_workspace_clears_away_a_merged_twin(ana, team, tmp_path):
    ana.workspace.remember("Vacuum after a bulk delete", scope="private", id="vacuum")
    team.merge(ana.propose("vacuum").branch, squash=True)
    with Workspace(Project(tmp_path / "blog").root, home=ana.workspace.home) as blog:
        assert "your copy is in the trash" in blog.teams.sync()[0].notes[0]
    assert [each.memory.scope for each in ana.workspace.linked("vacuum")] == ["team"]


def test_a_colleagues_file_of_the_same_name_is_no_merge_of_yours(ana, team):
    mine = Project(ana.home / "user").write("lessons/notes.md", "# Mine\n\nVacuum often.\n")
    ana.propose("user:lessons/notes")
    team.publish("lessons/notes", "# Theirs\n\nRotate keys.\n")
    assert "merged" not in ana.sync() and mine.exists()


@pytest.mark.parametrize("is_open", [False, True])
def test_a_conflict_may_be_settled_by_keeping_your_own_side(ana, team, is_open):
    ana.save("restart", "--forse", "--force")
    draft = ana.file("restart").read_text()
    if is_open:
        ana.propose("restart")
    change(team, "--forse", "--gently\n   sleep 5")
    ana.sync()
    assert ana.versions.merge("restart").conflict
    ana.file("restart").write_text(draft)
    team.merge(ana.propose("restart").branch)
    assert (team.root / FILE).read_text() == draft and "has merged" in ana.sync()


def test_an_agents_hook_gives_the_reviewed_text_and_never_the_draft(ana, team):
    team.git("pull", "-q", "origin", "main")
    team.publish("lessons/lock", "# The lock\n\nWait for it.\n", symptoms="the ledger is locked")
    ana.sync()
    ana.save("lock", "Wait for it.", "Break it.")
    call = ToolCall(output="LedgerError: the ledger is locked")
    assert [each.text for each in ana.agent().reminders.after(call, "one")] == ["Wait for it."]


def move(team):
    team.git("pull", "-q", "origin", "main")
    team.git("mv", FILE, ".postil/playbooks/workers.md")
    team.publish("lessons/other", "Other.\n")


def test_a_copy_keeps_what_was_added_before_the_team_moved_its_file(ana, team):
    copy_by_hand(ana)
    ana.save("restart", "--forse", "--force")
    warn(team)
    move(team)
    ana.sync()
    text = proposed(team, ana.propose("restart"))
    assert "--force" in text and WARNING in text


@pytest.mark.parametrize("version", ["draft", "twin"])
def test_a_fix_that_was_reverted_is_not_proposed_again_after_a_move(ana, team, version):
    if version == "twin":
        copy_by_hand(ana)
    merge_a_fix_and_revert_it(ana, team)
    move(team)
    assert "is in the trash" in ana.sync()


def test_what_was_brought_in_does_not_pass_for_your_own_edit(ana, team):
    ana.save("restart", "--forse", "--force")
    first = ana.propose("restart")
    warn(team)
    ana.sync()
    ana.versions.merge("restart")
    team.merge(first.branch)
    change(team, f"{WARNING}\n", "")
    assert "your draft is in the trash" in ana.sync()


def test_bringing_in_with_no_known_start_shows_both_texts(ana, team):
    warn(team)
    ana.sync()
    Project(ana.home / "user").write("mine.md", "---\nid: restart\n---\n# Restart\n\nTurn it off and on.\n")
    assert ana.versions.merge("restart").conflict
    assert WARNING in ana.file("restart").read_text() and "off and on" in ana.file("restart").read_text()


def test_a_copy_does_not_bring_back_a_removed_line_unasked(ana, team):
    copy_by_hand(ana)
    ana.save("restart", "--forse", "--force")
    change(team, "--forse\n   ```\n3. Resume the queue.\n", "--force\n   ```\n")
    ana.sync()
    with pytest.raises(Unseen, match="Resume the queue"):
        ana.teams.promote("restart", "team")


def test_a_buffer_from_before_a_sync_does_not_undo_a_change_to_its_line_unasked(ana, team):
    opened = ana.file("restart").read_text()
    change(team, "--forse", "--forse --one-by-one")
    ana.sync()
    ana.file("restart").write_text(opened.replace("--forse", "--force"))
    with pytest.raises(Unseen, match="one-by-one"):
        ana.teams.promote("restart", "team")


@pytest.mark.parametrize("name", ["restart", "new"])
def test_the_checkpoint_of_a_run_holds_no_word_of_a_draft(ana, name):
    text = PLAYBOOK.replace("the workers", "the zebras").replace("Restart them", "Feed the zebras")
    ana.file("restart").with_name(f"{name}.md").write_text(
        f"---\nparams: {{ZEBRA: {{default: zebra}}}}\n---\n{text}"
    )
    ana.workspace.runs.start(f"playbooks/{name}")
    for step in (1, 2, 3):
        run = ana.workspace.runs.mark(f"playbooks/{name}", step, "done")
    checkpoint = ana.agent().get(run.checkpoint)
    assert "zebra" not in Path(checkpoint.file).read_text().lower()
    assert "2. A step of the draft (done)" in checkpoint.body
    assert ("1. Pause the queue. (done)" in checkpoint.body) == (name == "restart")


@pytest.mark.parametrize("how", ["restore", "restore with an open branch", "checkout"])
def test_a_copy_that_goes_back_to_before_a_merge_undoes_nothing(ana, team, how):
    twin = copy_by_hand(ana)
    ana.save("restart", "--forse", "--force")
    before = twin.read_text()
    if "open" in how:
        ana.propose("restart")
    warn(team)
    ana.sync()
    ana.versions.merge("restart")
    if how == "checkout":
        twin.write_text(before)
        with pytest.raises(Unseen, match="nightly export"):
            ana.teams.promote("restart", "team")
    else:
        ana.workspace.restore("user:restart")
        assert twin.read_text() == before and WARNING in proposed(team, ana.propose("restart"))


@pytest.mark.parametrize("scope", ["team", "user"])
def test_a_restored_version_knows_that_its_proposal_was_merged(ana, team, scope):
    if scope == "user":
        copy_by_hand(ana)
    merge_a_fix_and_revert_it(ana, team)
    ana.versions.discard("restart")
    ana.sync()
    ana.workspace.restore(f"{scope}:restart")
    with pytest.raises(Refused, match="has this memory already"):
        ana.teams.promote("restart", "team")
