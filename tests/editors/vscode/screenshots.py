"""The documentation's screenshots: `python -m tests.editors.vscode.screenshots FOLDER`.

With `--all`, every page and picker, also in a light and a high-contrast theme and in a narrow window, as one sheet each.
Names after the folder choose some of the scenes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect

from postil import Workspace
from postil.setup.demo import make_demo
from tests.editors.vscode.launch import launch

LOOK = {
    "breadcrumbs.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.occurrencesHighlight": "off",
    "workbench.colorTheme": "Dark Modern",
}
THEMES = {"Light Modern": "vs", "Default High Contrast": "hc-black", LOOK["workbench.colorTheme"]: "vs-dark"}
SIZE, NARROW = {"width": 1280, "height": 800}, {"width": 760, "height": 800}
TWICE = "# Close the till first\n\nThe export reads the till's journal, and misses what an open till holds.\n"
REASONED = "Never retry mail\n\nThe relay must not, because it sends twice otherwise, which is wrong."
IN_THE_DOCS = ("hover", "recall", "review", "playbook", "resume", "standup")


def worked_on(scratch):
    """The demo, with a plan and two days of checkpoints here and in a second project."""
    root, other = make_demo(scratch / "corner-shop").root, scratch / "till"
    (other / ".postil").mkdir(parents=True)
    (root / ".vscode").mkdir(exist_ok=True)
    (root / ".vscode/settings.json").write_text("{}")
    yesterday = datetime.now(UTC) - timedelta(days=1)
    with Workspace(root, clock=lambda: yesterday) as shop, Workspace(other, clock=lambda: yesterday) as till:
        shop.save_plan("# Make checkout faster\n\n- [x] Find the slow call\n- [ ] Bound the retries")
        shop.checkpoint(
            "Found the slow call in checkout\n\nIt is the gateway. We decided to keep the retries."
        )
        till.checkpoint("Receipts print again\n\nBlocked on the new cutter's driver.", next="Test the cutter")
        shop.entries.set("rotate-signing-keys", "environments", ["staging", "live"], {"tier": "longterm"})
        shop.entries.set("rotate-signing-keys", "staging", "rotated in March", {"parent": "environments"})
    return root


def scenes(editor):
    """Sets each scene up, and yields its name."""
    editor.notified("Postil shows")
    editor.command("Postil: Checkpoint")
    editor.titled("Checkpoint (1/2)")
    yield "checkpoint"
    editor.answer("Checkpoint (1/2)", "Tried longer gateway retries")
    editor.answer("Checkpoint (2/2)", "Measure how long a checkout takes")
    editor.notified("Saved the checkpoint")
    editor.tidy()

    editor.show_sidebar()
    editor.open_at("shop/tokens.py", "refresh(")
    expect(editor.lens("single-use")).to_be_visible()
    editor.hover("single-use")
    yield "hover"
    editor.press("Escape")
    editor.command("Postil: Recall for This Code")
    expect(editor.webview.locator("h1")).to_contain_text("single-use")
    yield "here"
    editor.press("Escape")
    editor.open_at("shop/tokens.py", "        ")
    editor.command("Postil: Seen This Before?")
    editor.answer("Seen This Before?", "InvalidGrant: refresh token already used")
    expect(editor.webview.locator("h1")).to_contain_text("single-use")
    yield "seen"
    editor.press("Escape")

    editor.command("Postil: Recall")
    editor.titled("Recall")
    editor.input.fill("why was a customer charged twice")
    expect(editor.webview.locator("h1")).to_contain_text("twice")
    yield "recall"
    editor.input.fill("retry :")
    editor.best("kind:")
    yield "filters"
    editor.tidy()

    editor.open_at("shop/tokens.py", "refresh(")
    editor.command("Postil: Remember This")
    editor.titled("Remember This")
    yield "remember"
    editor.press("Escape")
    editor.command("Postil: Plan")
    editor.best("Open")
    yield "plan"
    editor.tidy()

    editor.node("Playbooks", "Rotate").locator(".monaco-tl-twistie").click()
    editor.command("Postil: Resume")
    expect(editor.webview.locator("h1")).to_contain_text("Resume")
    yield "resume"
    editor.webview.get_by_role("button", name="Create").last.focus()
    editor.press("Shift+Tab")
    yield "layers"
    editor.tidy()

    editor.command("Postil: Stand-up")
    expect(editor.webview.locator("h1")).to_contain_text("Stand-up")
    yield "standup"
    editor.tidy()

    editor.open(".postil/decisions/retry-until-it-works.md")
    expect(editor.lens("Replaced by")).to_be_visible()
    yield "replaced"
    for name, title in (("promote", "Promote"), ("forget", "Forget"), ("replace", "Replace This Memory")):
        editor.command(f"Postil: {title}")
        editor.titled(title)
        yield name
        editor.press("Escape")
    editor.lens("All versions").click()
    expect(editor.webview.locator("h1")).to_contain_text("Versions")
    yield "versions"
    editor.tidy()

    editor.command("Postil: Review Drift")
    expect(editor.webview.locator(".added")).to_be_visible()
    yield "review"
    editor.tidy()

    editor.command("Postil: Run Playbook")
    editor.pick("Run Playbook", "rotate", "Rotate")
    editor.answer("Rotate", "staging")
    expect(editor.lens("Running")).to_be_visible()
    editor.upper_lens("Run step").click()
    expect(editor.dialog).to_be_visible()
    yield "step"
    editor.dialog.get_by_role("button", name="Run").click()
    expect(editor.terminal).to_contain_text("Exit status 0")
    expect(editor.lens("Done (undo)")).to_be_visible()
    yield "playbook"
    editor.command("Terminal: Kill All Terminals")
    editor.command("Postil: Show Run Log")
    expect(editor.webview.locator("main")).to_contain_text("Step 1")
    yield "log"
    editor.tidy()

    for name in ("one", "other"):
        (editor.folder / f".postil/lessons/{name}.md").write_text(TWICE)
    editor.until(editor.webview.locator("header"), lambda: editor.command("Postil: Tidy"))
    yield "tidy"
    editor.tidy()

    (editor.folder / "shop/mail.py").write_text("def send(letter):\n    return deliver(letter, retries=0)\n")
    for words in (["add", "shop/mail.py"], ["commit", "-qm", REASONED]):
        subprocess.run(["git", *words], cwd=editor.folder, env=editor.environment, check=True)
    editor.open("shop/mail.py", 2)
    editor.command("Postil: Why Is This Here?")
    expect(editor.webview.locator("main")).to_contain_text("sends twice")
    yield "why"
    editor.press("Enter")
    expect(editor.webview.get_by_role("button", name="Keep as Memory")).to_be_visible()
    yield "commit"
    editor.tidy()
    editor.command("Postil: Keep as Memory")
    editor.best("Never retry mail")
    yield "keep"
    editor.tidy()
    editor.command("Postil: Suggest Memories from History")
    expect(editor.webview.locator("main")).to_contain_text("Never retry mail")
    yield "suggest"
    editor.tidy()

    editor.command("Postil: Get Started")
    expect(editor.page.get_by_text("Keep it true")).to_be_visible()
    yield "tour"
    editor.tidy()

    editor.configure({"postil.path": "/nowhere/postil"})
    editor.notified("/nowhere/postil")
    yield "stopped"
    editor.configure({"postil.path": ""})

    both = editor.folder.with_name("both.code-workspace")
    both.write_text(json.dumps({"folders": [{"path": "corner-shop"}, {"path": "till"}]}))
    editor.visit(both)
    editor.command("Postil: Checkpoint")
    editor.titled("In which workspace?")
    yield "workspace"


def shoot(editor, file=None):
    editor.rest_mouse()
    editor.page.wait_for_timeout(700)
    return editor.page.screenshot(path=file)


def shoot_sheet(editor, file):
    """One picture of the scene in each theme, and in a narrow window."""
    shots = []
    for theme, mark in THEMES.items():
        editor.configure({"workbench.colorTheme": theme})
        expect(editor.page.locator(".monaco-workbench")).to_have_class(re.compile(f" {mark}( |$)"))
        shots.append(shoot(editor))
    editor.page.set_viewport_size(NARROW)
    shots.append(shoot(editor))
    editor.page.set_viewport_size(SIZE)
    with editor.page.context.browser.new_page(viewport={"width": 2000, "height": 1260}) as sheet:
        images = (
            f'<img height="615" src="data:image/png;base64,{b64encode(each).decode()}">' for each in shots
        )
        sheet.set_content(" ".join(images))
        sheet.screenshot(path=file)


def main(folder, *words):
    folder, names = Path(folder), [each for each in words if each != "--all"]
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        launch(Path(scratch, "home"), LOOK, [*SIZE.values()]) as editor,
    ):
        os.environ.update({name: editor.environment[name] for name in ("POSTIL_HOME", "POSTIL_CACHE")})
        editor.visit(worked_on(Path(scratch)))
        wanted = set(names or (() if "--all" in words else IN_THE_DOCS))
        for name in scenes(editor):
            if name in wanted or not wanted:
                (shoot_sheet if "--all" in words else shoot)(editor, folder / f"vscode-{name}.png")
            if wanted == {name}:
                break
            wanted.discard(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
