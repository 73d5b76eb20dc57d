"""A playbook's whole life, with real git, a bare remote and two home folders."""

import shlex

from tests.teams.person import PLAYBOOK, WARNING, Person


def test_written_reviewed_fixed_in_mid_run_and_retired(team, tmp_path):
    with Person(tmp_path / "ana", team) as ana, Person(tmp_path / "ben", team) as ben:
        ana.workspace.remember(PLAYBOOK, scope="private", id="restart", kind="playbook")
        first = ana.json("promote", "restart", "--to", "team")
        ana.git(*shlex.split(first["commands"][0])[1:])
        ben.sync()
        assert not ben.workspace.linked("restart")

        ana.save("restart", "--wait", "--wait 30")
        second = ana.propose("restart")
        assert second.branch == first["branch"] and "Added a commit" in second.message
        assert team.git("-C", str(team.remote), "rev-list", "--count", f"main..{second.branch}") == "2"
        team.merge(second.branch)
        assert "your copy is in the trash" in ana.run("team", "sync").stderr
        run = ana.workspace.runs.get("restart")
        assert (run.playbook.scope, run.warning) == ("team", None)

        ben.sync()
        runs = ben.workspace.runs
        runs.start("restart")
        runs.mark("restart", 1, "done")
        runs.mark("restart", 2, "failed")
        ben.save("restart", "--forse", "--force")
        run = runs.get("restart")
        assert run.active and run.states[0] == "done" and "unreviewed" in run.warning
        assert "--force" in runs.command("restart", 2).script
        assert ben.json("show", "restart")["draft"] is True
        assert "--forse" in ben.agent().get("restart").body

        ana.save("restart", "3. Resume", f"   {WARNING}3. Resume")
        hers = ana.propose("restart")
        runs.mark("restart", 2, "done")
        assert not runs.mark("restart", 3, "done").active
        his = ben.propose("restart")
        assert his.branch != hers.branch
        team.merge(hers.branch)
        team.merge(his.branch)
        for person in (ana, ben):
            assert "has merged" in person.sync()
            memory = person.workspace.get("restart")
            assert "--force" in memory.body and WARNING in memory.body and not memory.draft

        assert "promote team:restart --to team" in ana.run("forget", "restart").stdout
        assert ana.agent().recall("restart the workers", kind="playbook").memories
        retirement = ana.propose("restart")
        assert "Retire playbook" in team.git("-C", str(team.remote), "log", "-1", retirement.branch)
        team.merge(retirement.branch)
        for person in (ana, ben):
            person.sync()
            assert not person.workspace.recall("restart the workers", kind="playbook").memories
            assert "obsolete" in person.workspace.runs.get("restart").warning
            assert person.versions.drafts() == []
