"""Running playbooks."""

from playwright.sync_api import expect

from tests.playbooks.runbook import RUNBOOK, trace
from tests.project import eventually

RELEASE = """
    # Cut a release

    1. Build it.

       ```sh
       mkdir -p out && cd out
       LABEL="v$VERSION"
       ```

    2. Tell the team.

    3. Label it.

       ```sh
       file=label
       printf '%s' "$LABEL" > "${file}"
       ```

    4. Celebrate.
"""


def test_a_run_asks_once_shows_each_command_and_leaves_a_checkpoint(editor, shop):
    file = shop.memory("playbooks/release", RELEASE, params="[VERSION]")
    shop.commit()
    before, version = file.read_bytes(), "1.0; touch spliced $(touch spliced) ${workspaceFolder}"
    editor.command("Postil: Run Playbook")
    editor.pick("Run Playbook", "release", "Cut a release")
    editor.answer("Cut a release", version)
    expect(editor.lens("0 of 4")).to_be_visible()

    editor.upper_lens("Run step", among=2).click()
    expect(editor.dialog).to_contain_text('LABEL="v$VERSION"')
    expect(editor.dialog).to_contain_text(f"VERSION={version}")
    assert "differs" not in editor.dialog.inner_text()
    editor.dialog.get_by_role("button", name="Cancel").click()
    assert not (shop.root / "out").exists()

    editor.upper_lens("Run step", among=2).click()
    editor.dialog.get_by_role("button", name="Run").click()
    expect(editor.terminal).to_contain_text("Exit status 0")
    editor.command("View: Toggle Panel Visibility")
    expect(editor.lens("1 of 4")).to_be_visible()
    editor.upper_lens("Mark done", among=3).click()
    expect(editor.lens("2 of 4")).to_be_visible()

    editor.command("Postil: Run Playbook")
    editor.pick("Cut a release", "Continue", "at step 3 of 4")
    editor.upper_lens("Run step", among=1).click()
    editor.dialog.get_by_role("button", name="Run").click()
    expect(editor.terminal).to_contain_text("file=label")
    expect(editor.terminal).to_contain_text("Exit status 0")
    editor.command("Terminal: Kill All Terminals")
    expect(editor.lens("Mark done")).to_have_count(1)
    editor.command("Postil: Restart Server")
    editor.command("Postil: Run Playbook")
    editor.pick("Cut a release", "Continue", "at step 4 of 4")
    editor.upper_lens("Skip", among=1).click()
    editor.notified("left a checkpoint")

    assert (shop.root / "out/label").read_text() == f"v{version}"
    assert not list(shop.root.rglob("spliced"))
    assert file.read_bytes() == before
    assert "Ran Cut a release" in [each["title"] for each in shop.json("recall")["checkpoints"]]


def test_an_unreviewed_playbook_warns_and_a_failing_command_stops_its_step(editor, shop):
    body = "# Prune\n\n1. Try.\n\n   ```sh\n   false | cat\n   touch pruned\n   ```\n"
    shop.memory("playbooks/prune", body, params="[API_TOKEN]")
    editor.show_sidebar()
    editor.view("Playbooks").get_by_text("Prune").click()
    editor.upper_lens("Run step", among=1).click()
    editor.titled("Prune")
    expect(editor.input).to_have_attribute("type", "password")
    editor.answer("Prune", "open-sesame")
    expect(editor.dialog).to_contain_text("differs from the default branch")
    assert "open-sesame" not in editor.dialog.inner_text()
    editor.dialog.get_by_role("button", name="Run").click()
    editor.notified("Step 1 failed with exit status 1")
    expect(editor.lens("Failed")).to_be_visible()
    assert not (shop.root / "pruned").exists()
    editor.command("Terminal: Kill All Terminals")


def test_a_runbook_fails_is_rolled_back_and_ends_after_a_reload(editor, shop, tmp_path):
    file = shop.memory(
        "playbooks/deploy", RUNBOOK.replace("test -e", "until test -e go; do sleep 0.1; done\ntest -e")
    )
    shop.commit()
    before = file.read_bytes()

    def answer(title, text, button="Run"):
        expect(editor.dialog).to_contain_text(title)
        expect(editor.dialog).to_contain_text(text)
        editor.dialog.get_by_role("button", name=button).click()

    def at_the_switch():
        editor.command("Terminal: Kill All Terminals")
        editor.open(".postil/playbooks/deploy.md", 18)

    editor.open(".postil/playbooks/deploy.md")
    editor.lens("Start a run").click()
    expect(editor.lens("0 of 3 steps")).to_be_visible()
    editor.upper_lens("Mark done").click()
    expect(editor.lens("1 of 3 steps")).to_be_visible()
    editor.upper_lens("Run step").click()
    answer("Run step 2: Build", "BUILD=41")
    expect(editor.terminal).to_contain_text("Exit status 0")
    at_the_switch()
    editor.lens("Run block 1 of 2").click()
    assert "undo" not in editor.dialog.inner_text()
    answer("Run step 3, block 1 of 2", "test -e healthy")
    eventually(lambda: trace(shop) == ["build", "switch 41 web"])
    expect(editor.lens("Running…").first).to_be_visible()

    with editor.page.expect_navigation():
        editor.command("Developer: Reload Window")
    eventually(lambda: shop.json("run", "deploy")["steps"][2]["activity"] == "interrupted", 120)
    editor.open(".postil/playbooks/deploy.md", 18)
    editor.show_sidebar()
    expect(editor.sidebar).to_contain_text("Step 3 was interrupted")
    shop.write("go", "")
    editor.upper_lens("Interrupted: run again").click()
    editor.pick("Step 3 needs $BUILD, $target from step 2", "Give", "Give the values")
    editor.answer("Deploy the mailer (1/2)", "42")
    editor.answer("Deploy the mailer (2/2)", "web")
    answer("Run step 3, block 1 of 2", "It was interrupted last time")
    failure = editor.notified("Step 3, block 1 of 2 failed with exit status 1")
    editor.page.screenshot(path=tmp_path / "failed.png")
    failure.get_by_role("button", name="Rollback").click()
    answer("Run step 4: Rollback", "echo rollback")
    editor.notified("Step 4 is done")

    shop.write("healthy", "")
    at_the_switch()
    editor.upper_lens("Failed: run again").click()
    answer("Run step 3, block 1 of 2", "test -e healthy")
    editor.notified("Step 3, block 1 of 2 is done")
    at_the_switch()
    editor.lens("Run block 2 of 2").click()
    answer("Run step 3, block 2 of 2", "Only if that fails, undo it:", "Skip")
    editor.notified("Commands passed over: 1 skipped")
    assert trace(shop) == ["build", "switch 41 web", "switch 42 web", "rollback", "switch 42 web"]
    assert file.read_bytes() == before

    editor.command("Postil: Show Run Log")
    for text in ("finished at", "interrupted", "failed, exit status 1", "Step 4: Rollback"):
        expect(editor.webview.locator("main")).to_contain_text(text)
    editor.page.screenshot(path=tmp_path / "log.png")
