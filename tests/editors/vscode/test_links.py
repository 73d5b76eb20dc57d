"""Renaming in the Explorer, skeletons, and tidying."""

import pytest
from playwright.sync_api import expect

from tests.project import Project, eventually
from tests.review.test_tidy import SAYING


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("work") / "notes")
    project.memory("lessons/warm", "# Warm the cache\n\nSee [the list](../linking.md).\n")
    project.memory("linking", "# List\n\n[[warm]] [a](lessons/warm.md) [[Warm the cache]]\n")
    project.memory("a", SAYING)
    project.memory("b", SAYING, tags="[ops]")
    project.memory("hack", "Restart it twice", kind="workaround", created="2020-01-01")
    project.write(".postil/use-redis.md", "")
    return project


@pytest.fixture
def editor(window, notes):
    if window.folder != notes.root:
        window.visit(notes.root)
    expect(window.status).to_be_visible()
    return window


def rename(editor, old, new, done):
    """VS Code asks once whether an extension may edit files for a rename."""
    editor.command("File: Reveal Active File in Explorer View")
    row = editor.sidebar.get_by_role("treeitem", name=old, exact=True)
    box = editor.sidebar.locator(".explorer-item .monaco-inputbox input")
    editor.until(box, lambda: (row.click(), row.press("F2")))
    box.fill(new)
    editor.press("Enter")

    def confirmed():
        if editor.dialog.is_visible():
            editor.dialog.get_by_role("button", name="OK").click()
        return done()

    eventually(confirmed, 120)


def test_links_follow_a_file_and_a_folder_that_are_renamed_in_the_explorer(editor, notes):
    linking = notes.root / ".postil/linking.md"
    editor.open(".postil/lessons/warm.md")
    rename(editor, "warm.md", "hot one.md", lambda: "hot one" in linking.read_text())
    assert linking.read_text() == "# List\n\n[[hot one]] [a](lessons/hot%20one.md) [[Warm the cache]]\n"
    moved = notes.root / ".postil/ops/old/hot one.md"
    rename(editor, "lessons", "ops/old", lambda: moved.exists() and "../../linking.md" in moved.read_text())
    eventually(lambda: "[a](ops/old/hot%20one.md)" in linking.read_text())

    editor.open(".postil/ops/old/hot one.md")
    editor.press("F2")
    box = editor.page.locator(".rename-box input")
    expect(box).to_have_value("hot one")
    box.fill("cold")
    editor.press("Enter")
    eventually(lambda: "[[cold]] [a](ops/old/cold.md) [[Warm the cache]]\n" in linking.read_text(), 120)
    expect(editor.page.locator(".tab.dirty")).to_have_count(0)


def test_an_empty_file_offers_skeletons(editor):
    editor.open(".postil/use-redis.md")
    editor.lens("Decision").click()
    expect(editor.text).to_contain_text("Use redis")


def test_tidy_merges_undoes_and_skips(editor, notes):
    kept, page = notes.root / ".postil/a.md", editor.webview
    editor.command("Postil: Tidy")
    expect(page.locator("header")).to_contain_text("1 of 2")
    page.get_by_role("button", name="Keep 1").click()
    expect(page.locator("h1")).to_have_text(["Restart it twice"])
    assert "supersedes" in kept.read_text()
    editor.notified("Merged").get_by_role("button", name="Undo").click()
    expect(page.locator("header")).to_contain_text("1 of 2")
    assert kept.read_text() == SAYING
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("header")).to_contain_text("1 of 1")
    page.get_by_role("button", name="Confirm").click()
    editor.notified("Nothing to tidy")
    assert "verified" in (notes.root / ".postil/hack.md").read_text()
