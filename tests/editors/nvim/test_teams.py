"""A team's playbook, fixed in mid-run and sent back."""

from datetime import UTC, datetime, timedelta

from tests.teams.team import TeamRepository

PLAYBOOK = "# Restart\n\n1. Pause.\n\n2. Restart.\n\n   ```sh\n   ls --forse\n   ```\n"


def joined(shop, tmp_path, **options):
    team = TeamRepository(tmp_path)
    team.publish("playbooks/restart", PLAYBOOK, id="restart")
    workspace = shop.open(**options)
    workspace.teams.add("platform", str(team.remote))
    return team, workspace


def test_a_fix_in_mid_run_is_a_draft_that_the_run_ends_by_proposing(shop, start, tmp_path):
    team, workspace = joined(shop, tmp_path)
    nvim = start("auth/tokens.py", trusted=True, size=(140, 50), environment={"SHELL": "/bin/sh"})
    nvim.run("Postil run restart")
    nvim.sees("Step 1 of 2")
    nvim.run("Postil step")
    nvim.sees("1 of 2")
    nvim.run("Postil step")
    nvim.sees("Run step 2")
    nvim.press("y")
    nvim.sees("failed with exit status")
    nvim.press("<Esc>:1wincmd w | only | %s/--forse/-a/ | write<CR>")
    nvim.sees("Your draft, unreviewed: Propose to platform (team scope)", "Discard", "1 of 2")
    assert "--forse" in type(workspace).for_agent(shop.root).get("restart").body
    nvim.run("Postil step")
    nvim.sees("Run step 2", "ls -a", "your draft")
    nvim.press("y")
    nvim.sees("ran on your draft", "1: Propose it")
    nvim.press("1<CR>")
    nvim.sees("Nothing was pushed", "1: Put the command in a terminal")
    assert team.git("-C", str(team.remote), "branch", "--list", "postil/*") == ""
    nvim.press("1<CR>")
    nvim.until(lambda: nvim.lua("vim.api.nvim_get_mode().mode") == "t")
    nvim.press("<CR>")
    team.merge(nvim.until(lambda: team.git("-C", str(team.remote), "branch", "--list", "postil/*")))
    nvim.press("<C-\\><C-n>")
    nvim.run("Postil sync")
    nvim.sees("has merged your draft")
    assert "ls -a" in workspace.get("restart").body and not workspace.get("restart").draft


def test_an_old_copy_a_conflict_and_discarding(shop, start, tmp_path):
    team, workspace = joined(shop, tmp_path, clock=lambda: datetime.now(UTC) - timedelta(days=9))
    nvim = start(workspace.get("restart").file, size=(160, 50))
    nvim.sees("This copy is 9 days old: Sync")
    nvim.run("%s/--forse/-a/ | write")
    nvim.sees("Your draft")
    team.publish("playbooks/restart", PLAYBOOK.replace("--forse", "-l"), id="restart")
    nvim.run("Postil sync")
    nvim.sees("was updated")
    nvim.press("<CR>")
    nvim.sees("changes that yours lacks")
    nvim.run("Postil propose")
    nvim.sees("the same lines", "1: Merge")
    nvim.press("1<CR>")
    nvim.sees("<<<<<<< yours", "ls -a", "ls -l")
    nvim.run("Postil discard")
    nvim.loses("ls -a")
    nvim.loses("Your draft")
