"""A team's playbook, fixed in mid-run and sent back."""

from playwright.sync_api import expect

from tests.project import eventually
from tests.teams.team import TeamRepository

PLAYBOOK = "# Restart the mailers\n\n1. Pause.\n\n2. Restart.\n\n   ```sh\n   ls --forse\n   ```\n"


def test_a_fix_in_mid_run_is_a_draft_that_the_run_ends_by_proposing(editor, shop, tmp_path):
    team = TeamRepository(tmp_path)
    team.publish("playbooks/mailers", PLAYBOOK, id="mailers")
    shop.run("team", "add", "oncall", team.remote)

    def pushed():
        return team.git("-C", str(team.remote), "branch", "--list", "postil/*")

    def retype(line, text):
        editor.text.locator(".view-line", has_text=line).click()
        editor.press("End")
        editor.press("Shift+Home")
        editor.type(text)
        editor.save()

    try:
        editor.command("Postil: Run Playbook")
        editor.pick("Run Playbook", "restart the mailers", "Restart the mailers")
        editor.upper_lens("Mark done", among=2).click()
        expect(editor.lens("1 of 2")).to_be_visible()
        editor.lens("Run step").click()
        editor.dialog.get_by_role("button", name="Run").click()
        editor.notified("Step 2 failed")
        editor.command("Terminal: Kill All Terminals")

        retype("--forse", "ls -l")
        expect(editor.lens("Discard")).to_be_visible()
        editor.command("Postil: Propose to the Team")
        editor.titled("Propose to")
        editor.best("oncall (team scope)")
        editor.press("Escape")
        editor.command("Postil: Discard Draft")
        editor.pick("Discard “Restart the mailers”", "", "from oncall (team scope)")
        editor.notified("to the trash")
        expect(editor.text).to_contain_text("--forse")
        retype("--forse", "ls -a")
        expect(editor.lens("Your draft, unreviewed: Propose to oncall (team scope)")).to_be_visible()
        expect(editor.lens("1 of 2")).to_be_visible()
        editor.lens("Run step").click()
        expect(editor.dialog).to_contain_text("ls -a")
        expect(editor.dialog).to_contain_text("your draft")
        editor.dialog.get_by_role("button", name="Run").click()
        editor.notified("ran on your draft").get_by_role("button", name="Propose").click()
        expect(editor.dialog).to_contain_text("Nothing was pushed")
        editor.dialog.get_by_role("button", name="Put in Terminal").click()
        expect(editor.terminal).to_contain_text("git -C")
        expect(editor.lens("proposed: Push")).to_be_visible()
        assert not pushed()
        editor.press("Enter")
        team.merge(eventually(pushed, 120))
        editor.command("Terminal: Kill All Terminals")
        editor.command("Postil: Sync Teams")
        editor.notified("has merged your draft")
        expect(editor.lens("Discard")).to_have_count(0)
    finally:
        shop.run("team", "remove", "oncall", "--force")
