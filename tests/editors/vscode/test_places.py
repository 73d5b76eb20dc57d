"""Which file and which workspace a command is about."""

import json
import re

from playwright.sync_api import expect

from tests.project import Project, eventually

SINGLE_USE = "Refresh tokens are single-use"


def checkpoints(project):
    return [hit.memory.title for hit in project.open().recall(kind="checkpoint").memories]


def test_a_checkpoint_stays_in_the_open_project(editor, shop, tmp_path):
    library = Project(tmp_path / "library")
    file = library.write("far.py", "def far():\n    pass\n")
    library.commit()
    editor.show_sidebar()
    editor.open(file)
    editor.command("Postil: Checkpoint")
    expect(editor.picker).to_contain_text("Saves to the shop (private scope)")
    editor.answer("Checkpoint (1/2)", "Read the library")
    editor.answer("Checkpoint (2/2)", "")
    expect(editor.view("Plan and Recent Work")).to_contain_text(re.compile(r"\d\d:\d\d · Read the library"))
    expect(editor.status).to_be_visible()
    assert checkpoints(library) == []


def test_the_tours_remember_is_tied_to_the_last_cursor(editor):
    editor.open_at("tokens.py", "return None")
    editor.command("Postil: Get Started")
    editor.page.get_by_text("Remember something").click()
    editor.page.locator(".getting-started-step").get_by_role("button", name="Remember This").click()
    expect(editor.picker).to_contain_text("About tokens.py#TokenStore.revoke")


def test_a_notebook_and_a_preview_stand_for_their_files(editor, shop):
    sources = ["from tokens import TokenStore", "TokenStore().refresh('a')"]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": [each]} for each in sources]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}
    shop.write("sales.ipynb", json.dumps(notebook | {"nbformat_minor": 2}))
    shop.write("guide.md", "# The guide\n")
    shop.memory("lessons/sales", "# Sales lag by a day\n", anchors="[sales.ipynb]")
    shop.memory("lessons/guide", "# The guide is printed\n", anchors="[guide.md]")
    editor.show_sidebar()
    editor.open("guide.md")
    editor.command("Markdown: Open Preview")
    expect(editor.tab).to_contain_text("Preview")
    expect(editor.node("This File", "The guide is printed")).to_be_visible()
    editor.command("Postil: Remember This")
    expect(editor.picker).to_contain_text("About guide.md.")
    editor.press("Escape")

    editor.quick_open(str(shop.root / "sales.ipynb"), editor.row("sales.ipynb"))
    editor.page.locator(".notebook-editor .view-line", has_text="refresh").click(position={"x": 130, "y": 8})
    expect(editor.node("This File", "Sales lag by a day")).to_be_visible()
    editor.hover(SINGLE_USE)
    editor.press("Escape")
    editor.command("Postil: Recall for This Code")
    editor.best("Sales lag by a day")
    editor.press("Escape")
    editor.command("Postil: Remember This")
    expect(editor.picker).to_contain_text("About sales.ipynb.")


def test_promote_saves_first_and_the_tab_follows(editor, shop):
    private = shop.open().remember("Mops dry overnight", scope="private").memory.file
    shared = shop.root / ".postil/lessons/mops-dry-overnight.md"
    editor.open(private)
    editor.press("ControlOrMeta+End")
    editor.type("Hang them up.")
    editor.command("Postil: Promote")
    editor.pick("Promote “Mops", "project", "the shop (project scope)")
    assert "Hang them up." in eventually(lambda: shared.exists() and shared.read_text())
    expect(editor.page.locator(".tab")).to_have_count(1)
    expect(editor.group.locator(".breadcrumbs-control")).to_contain_text(".postil")


def test_with_two_folders_a_write_goes_to_the_one_on_show_or_asks(window, tmp_path):
    first, second = Project(tmp_path / "north"), Project(tmp_path / "south")
    for each in (first, second):
        each.memory("lessons/own", f"# About {each.root.name}\n")
    file = tmp_path / "poles.code-workspace"
    file.write_text(json.dumps({"folders": [{"path": "north"}, {"path": "south"}]}))
    window.visit(file)
    window.command("Postil: Resume")
    window.pick("In which workspace?", "south", "south")
    expect(window.webview.locator("h1")).to_have_text("Resume south")
    window.command("Postil: Checkpoint")
    expect(window.picker).to_contain_text("Saves to south (private scope)")
    window.answer("Checkpoint (1/2)", "Went south")
    window.answer("Checkpoint (2/2)", "")
    expect(window.webview.locator("article")).to_contain_text("Went south")
    assert (checkpoints(first), checkpoints(second)) == ([], ["Went south"])

    window.command("Postil: Remember This")
    expect(window.picker).to_contain_text("Saves to south (project scope)")
    window.picker.get_by_role("button", name="Choose the Workspace").click()
    window.pick("Choose the Workspace", "north", "north")
    expect(window.picker).to_contain_text("Saves to north (project scope)")
    window.answer("Remember This", "Compasses point here")
    window.notified("Remembered")
    assert len(first.ids("compasses")) == 1
