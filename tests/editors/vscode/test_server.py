"""Finding, starting and losing the server, in workspaces of every sort."""

import json
import os
import re
import shlex
import signal

from playwright.sync_api import expect

from tests.project import POSTIL, Project, eventually


def stand_in(file):
    """A `postil` at this path. Returns a function that lists its starts, as (process id, first argument).

    It waits while a file `hold` lies beside it.
    """
    log = file.with_name("starts")
    file.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    file.write_text(
        f'#!/bin/sh\necho $$ "$1" >> {shlex.quote(str(log))}\n'
        f"while [ -e {shlex.quote(str(file.with_name('hold')))} ]; do sleep 0.1; done\n"
        f'exec {shlex.join(POSTIL)} "$@"\n'
    )
    file.chmod(0o755)
    return lambda: [tuple(line.split()) for line in log.read_text().splitlines()]


def test_a_missing_or_crashed_server_gives_one_message_and_a_restart(editor):
    [note] = editor.home.glob(".local/share/code-server/extensions/postil.*/executable.txt")
    hidden, usual = note.rename(note.with_name("hidden")), editor.home / ".local/bin/postil"
    hold = usual.with_name("hold")
    errors = editor.notifications.filter(has_text=re.compile("server|postil command"))
    try:
        editor.command("Postil: Restart Server")
        missing = editor.notified("cannot find the postil command")
        expect(missing).to_contain_text("Install it")
        expect(errors).to_have_count(1)

        usual.parent.mkdir(parents=True, exist_ok=True)
        hold.touch()
        starts = stand_in(usual)
        missing.get_by_role("link", name="Restart").click()
        editor.command("Postil: Restart Server")  # While it starts, this starts no second one.
        editor.open_at("tokens.py", "refresh")
        hold.unlink()
        editor.hover("single-use")
        editor.press("Escape")

        editor.show_sidebar()
        [(process, _)] = starts()
        os.kill(int(process), signal.SIGKILL)
        editor.notified("server has stopped")
        expect(editor.view("This File")).to_contain_text("server is not running")
        expect(editor.status.locator(".codicon-error")).to_be_visible()
        expect(errors).to_have_count(1)
        editor.command("Postil: Restart Server")
        expect(editor.status).to_contain_text("1 here")
        editor.page.locator('[id="status.notifications"]').click()
        expect(editor.page.locator(".notifications-center")).to_be_visible()
        expect(errors).to_have_count(0)
        assert len(starts()) == 2
    finally:
        hidden.rename(note)
        usual.unlink(missing_ok=True)
        hold.unlink(missing_ok=True)


def test_an_untrusted_workspace_chooses_no_executable_and_runs_no_step(window, project):
    starts = stand_in(project.root / "bin/postil")
    project.write(".vscode/settings.json", json.dumps({"postil.path": str(project.root / "bin/postil")}))
    project.memory("playbooks/greet", "# Greet\n\n1. Say it.\n\n   ```sh\n   echo hello\n   ```\n")
    window.visit(project.root, trusted=False)
    window.open(".postil/playbooks/greet.md")
    window.lens("Start a run").click()
    window.pick("only in a trusted workspace", "hand", "Go on by hand")
    expect(window.lens("Mark done")).to_be_visible()
    assert window.lens("Run step").count() == 0
    assert starts() == []

    window.lens("Trust this workspace").click()
    expect(window.page.locator(".workspace-trust-editor")).to_be_visible()
    window.page.get_by_role("button", name="Close Modal Editor").click()
    window.trust()
    eventually(starts, 120)
    window.open(".postil/playbooks/greet.md")
    expect(window.lens("Run step")).to_be_visible()


def test_a_workspace_without_memories_is_silent_until_it_has_one(window, project):
    starts = stand_in(project.root / "bin/postil")
    project.write("tea.py", "def brew():\n    pass\n")
    project.write(".vscode/settings.json", json.dumps({"postil.path": "${workspaceFolder}/bin/postil"}))
    window.visit(project.root)
    window.open("tea.py")
    # Once this has opened, the extension is active.
    window.command("Postil: Get Started")
    expect(window.page.get_by_text("Keep it true")).to_be_visible()
    assert starts() == []
    assert window.status.count() == window.notifications.filter(has_text="Postil").count() == 0
    assert window.page.locator(".activitybar").get_by_role("tab", name="Postil").count() == 0

    window.close_editors()
    expect(window.page.get_by_text("Keep it true")).to_be_hidden()
    window.open("tea.py")
    project.run("remember", "Brew for three minutes", "--anchor", "tea.py#brew")
    expect(window.lens("Brew for three minutes")).to_be_visible()


def test_two_folders_share_a_server_and_each_has_an_mcp_server(window, tmp_path):
    first, second = Project(tmp_path / "front"), Project(tmp_path / "back")
    first.memory("lessons/buttons", "# Buttons are blue\n")
    second.write("queue.py", "def drain():\n    pass\n")
    file = tmp_path / "both.code-workspace"
    folders = [{"path": "front"}, {"path": "back"}]
    file.write_text(json.dumps({"folders": folders, "settings": {"chat.disableAIFeatures": False}}))
    window.visit(file)
    window.open(second.root / "queue.py", 2, 5)
    window.command("Postil: Remember This")
    window.answer("Remember This", "Drain the blue queue first")
    window.notified("Remembered")
    assert len(second.ids("drain")) == 1

    window.command("Postil: Recall")
    window.titled("Recall")
    window.input.fill("blue")
    expect(window.row("Buttons are blue, front")).to_be_visible()
    expect(window.row("Drain the blue queue first, back")).to_be_visible()
    window.press("Escape")

    window.until(window.row("Postil (back)"), lambda: window.command("MCP: List Servers")).click()
    window.row("Start Server").click()
    expect(window.page.locator(".part.panel")).to_contain_text("Discovered")


def test_a_repositorys_own_records_show_with_no_set_up(window, project):
    project.write(
        "docs/adr/0001-steep.md", "# Steep briefly\n\n## Status\n\nAccepted\n\nSee `steep_leaves`.\n"
    )
    project.write("tea.py", "def steep_leaves():\n    pass\n")
    window.visit(project.root)
    window.open("tea.py")
    expect(window.status).to_be_visible()
