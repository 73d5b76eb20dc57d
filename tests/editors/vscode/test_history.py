"""A repository with no memory: commits in the picker, why a line is there, and suggestions."""

import os

from playwright.sync_api import expect

from tests.history.proxy import QUESTION, TITLE, commit_fix
from tests.project import Project, eventually


def test_the_first_minute_without_memories(window, tmp_path):
    project = Project(tmp_path / "reader")
    fix = commit_fix(project)
    project.write("mail.py", "def send(letter):\n    return deliver(letter, retries=0)\n")
    project.commit(
        "Never retry mail\n\nThe relay must not, because it sends twice otherwise, which is wrong."
    )
    window.visit(project.root)

    def shot(name):
        if folder := os.environ.get("POSTIL_SCREENSHOTS"):
            window.page.screenshot(path=f"{folder}/vscode-{name}.png")

    window.command("Postil: Recall")
    window.titled("Recall")
    window.input.fill(QUESTION)
    expect(window.best(TITLE)).to_contain_text(f"commit {fix[:10]}")
    window.input.fill("")
    window.row("Suggest memories from git's history").click()
    expect(window.tab).to_contain_text("Suggestions")
    window.page.locator(".activitybar").get_by_role("tab", name="Postil").click()
    window.rest_mouse()
    expect(window.page.get_by_role("button", name="Suggest Memories from History")).to_be_visible()
    block = window.webview.locator(".block", has_text="Never retry mail")
    expect(block).to_be_visible()
    shot("suggest")
    block.get_by_role("button", name="Skip").click()
    expect(block).to_be_hidden()
    window.close_editors()

    window.open("web/proxy.py", 2)
    window.command("Postil: Why Is This Here?")
    window.best(TITLE)
    expect(window.row("Add the media proxy")).to_be_visible()
    expect(window.webview.get_by_text("Some hosts refuse")).to_be_visible()
    shot("why")
    window.press("Enter")
    expect(window.tab).to_contain_text(f"Commit {fix[:10]}")
    window.webview.get_by_role("button", name="Keep as Memory").click()
    expect(window.webview.get_by_text("Kept as a memory")).to_be_visible()
    shot("kept")
    assert eventually(lambda: project.open().list("*").memories)[0].memory.origin == f"git:{fix}"
