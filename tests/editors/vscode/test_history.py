"""A repository with no memory: commits in the picker, why a line is there, and suggestions."""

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
    project.write("fonts.py", "def load(name):\n    return fetch(name, cache=False)\n")
    project.commit(
        "Never cache fonts\n\nThe printer must get them anew, because it garbles old ones otherwise."
    )
    window.visit(project.root)

    window.command("Postil: Recall")
    window.titled("Recall")
    window.input.fill(QUESTION)
    expect(window.best(TITLE)).to_contain_text(f"commit {fix[:10]}")
    window.input.fill("")
    window.row("Suggest memories from git's history").click()
    expect(window.tab).to_contain_text("Suggestions")
    window.close_editors()
    window.page.locator(".activitybar").get_by_role("tab", name="Postil").click()
    window.sidebar.get_by_role("button", name="Suggest Memories from History").click()
    expect(window.tab).to_contain_text("Suggestions")
    window.close_editors()
    window.command("Postil: Get Started")
    window.page.get_by_text("Start from git's history").click()
    window.page.locator(".getting-started-step").get_by_role("button", name="Suggest Memories").click()
    expect(window.webview.locator("main")).to_contain_text("Keeping saves to reader (project scope)")
    block = window.webview.locator(".block", has_text="Never retry mail")
    expect(block).to_be_visible()
    block.get_by_role("button", name="Skip").click()
    expect(block).to_be_hidden()
    window.close_editors()

    window.open("web/proxy.py", 2)
    window.command("Postil: Why Is This Here?")
    window.best(TITLE)
    expect(window.row("Add the media proxy")).to_be_visible()
    expect(window.webview.get_by_text("Some hosts refuse")).to_be_visible()
    window.press("Enter")
    expect(window.tab).to_contain_text(f"Commit {fix[:10]}")
    window.webview.get_by_role("button", name="Keep as Memory").click()
    expect(window.webview.get_by_text("Kept as a memory")).to_be_visible()
    expect(window.view("All Memories")).to_be_visible()
    assert eventually(lambda: project.open().list("*").memories)[0].memory.origin == f"git:{fix}"
    window.close_editors()

    window.command("Postil: Keep as Memory")
    window.pick("Keep as Memory in reader (project scope)", "relay", "Never retry mail")
    window.notified("Kept “Never retry mail” in reader (project scope)")
    window.command("Postil: Recall")
    window.titled("Recall")
    window.input.fill("cache fonts")
    window.best("fonts").get_by_role("button", name="Keep as Memory in reader (project scope)").click()
    window.notified("Kept “Never cache fonts”")
    assert len(project.open().list("*").memories) == 3
