"""Browsing, filters, plans, Resume, the stand-up and versions."""

import re

from playwright.sync_api import expect

from tests.project import Project, eventually


def test_browse_by_kind_and_tag_and_a_playbooks_entries(editor, shop):
    for number in range(55):
        shop.memory(f"facts/trivia-{number}", f"# Trivia {number}", tags="[trivia]")
    shop.memory("playbooks/stocktake", "# Take stock\n\n1. Count.\n")
    shop.open().entries.set("stocktake", "aisles", "nine", {"tier": "longterm"})
    shop.open().entries.set("stocktake", "dairy", "cold", {"parent": "aisles", "tier": "working"})
    editor.command("Postil: Browse")
    expect(editor.node("All Memories", "fact")).to_contain_text("55")
    editor.node("All Memories", "By kind").click()
    editor.node("All Memories", "By tag").click()
    editor.node("All Memories", "trivia").click()
    expect(editor.node("All Memories", "Trivia")).to_be_visible()
    editor.press("End")
    more = editor.node("All Memories", "Show more")
    expect(more).to_contain_text("5 not shown")
    more.click()
    editor.rest_mouse()
    expect(more).to_be_hidden()
    editor.node("All Memories", "Trivia 54").click()
    editor.rest_mouse()
    expect(editor.tab).to_contain_text("trivia-54")

    editor.node("Playbooks", "Take stock").locator(".monaco-tl-twistie").click()
    expect(editor.node("Playbooks", "aisles")).to_contain_text("longterm")
    editor.node("Playbooks", "aisles").locator(".monaco-tl-twistie").click()
    editor.node("Playbooks", "dairy").click()
    expect(editor.text).to_contain_text("tier: working")
    for file in shop.root.glob(".postil/facts/trivia-*.md"):
        file.unlink()


def test_the_picker_offers_filters_looks_back_and_lengthens(editor, shop):
    shop.memory("decisions/ink-old", "# Print in blue ink", created="2020-01-01")
    shop.memory("decisions/ink-new", "# Print in black ink", created="2021-01-01", supersedes="[ink-old]")
    for number in range(45):
        shop.memory(f"workarounds/walrus-{number}", f"# Walrus {number}")
    editor.command("Postil: Recall")
    editor.pick("Recall", "ink :as", "as-of:")
    expect(editor.input).to_have_value("ink as-of:")
    editor.best("yesterday")
    editor.type("2020-06-01")
    editor.best("Print in blue ink")
    editor.input.fill("ink status:superseded")
    editor.best("Print in blue ink, decision · superseded")
    editor.pick("Recall", "kind:work", "kind:workaround, 45 memories")
    editor.titled("40 of 45")
    # Rows for the workspace's problems may follow it.
    eventually(lambda: editor.press("ArrowUp") or "focused" in editor.row("Show more").get_attribute("class"))
    editor.press("Enter")
    editor.titled("Recall · 45 memories")
    expect(editor.picker.locator('.focused[data-index="40"]')).to_be_visible()
    for file in shop.root.glob(".postil/workarounds/walrus-*.md"):
        file.unlink()


def test_a_plan_is_made_switched_and_finished(editor, shop):
    def active():
        plan = shop.open().active_plan()
        return plan and plan.memory

    editor.command("Postil: Plan")
    expect(editor.picker).to_contain_text("Saves to the shop (private scope)")
    editor.answer("New Plan", "Ship refunds")
    expect(editor.text).to_contain_text("Ship refunds")
    editor.press("ControlOrMeta+End")
    editor.type("An unsaved step")
    editor.command("Postil: Plan")
    editor.pick("Plan", "new plan", "Make a new plan")
    editor.answer("New Plan", "Tidy the logs")
    expect(editor.tab).to_contain_text("tidy-the-logs")
    editor.command("Postil: Plan")
    editor.pick("Plan", "Switch", "Ship refunds”, the shop (private scope)")
    eventually(lambda: active().title == "Ship refunds")
    assert "An unsaved step" in active().body
    editor.command("Postil: Plan")
    editor.pick("Plan", "Finish", "Finish “Ship refunds”")
    editor.notified("Finished the plan")
    assert active() is None


def test_resume_is_whole_and_current_and_creates_a_layer(editor, shop):
    for number in range(6):
        shop.open().checkpoint(f"Shelf {number} is full")
    editor.command("Postil: Resume")
    page = editor.webview.locator("article")
    expect(page).to_contain_text(re.compile(r"Shelf 5 is full · \d{4}-\d\d-\d\d \d\d:\d\d"))
    assert "Shelf 0" not in page.inner_text()
    page.get_by_role("button", name="Show more").click()
    expect(page).to_contain_text("Shelf 0 is full")

    page.get_by_role("button", name="Checkpoint").click()
    first = "The ledger now balances to the cent on all three tills."
    editor.answer(
        "Checkpoint (1/2)", f"{first} The nightly export still drops refunds. Ask about the rounding."
    )
    editor.titled("Checkpoint (2/2)")
    editor.press("Escape")
    expect(page).to_contain_text("still drops refunds. Ask about the rounding.")
    assert page.inner_text().count("balances to the cent") == 1

    page.locator(".block", has_text="Your memory of this project").get_by_role(
        "button", name="Create in the shop (private scope)"
    ).click()
    expect(editor.tab).to_contain_text("memory.md")
    assert shop.json("recall")["layers"]["project_user_memory"]


def test_resume_takes_the_keyboard_a_search_a_reload_and_the_palette(editor):
    editor.command("Postil: Resume")
    editor.webview.locator("h1").click()
    editor.press("Tab")
    focused = editor.webview.locator("button:focus-visible")
    expect(focused).to_have_text("Checkpoint")
    expect(focused).to_have_css("outline-style", "solid")
    editor.press("ControlOrMeta+f")
    expect(editor.page.locator(".simple-find-part.visible")).to_be_visible()
    editor.press("Escape")
    for _ in range(5):
        editor.webview.locator("h1").click()
        editor.command("Postil: Recall")
        editor.titled("Recall")
        editor.best("")
        editor.page.wait_for_timeout(1000)
        editor.titled("Recall")
        editor.press("Escape")
        expect(editor.page.locator(".tab")).to_have_count(1)
    editor.page.reload()
    expect(editor.webview.locator("h1")).to_have_text("Resume the shop")


def test_the_stand_up_covers_every_workspace_and_is_copied(editor, shop, tmp_path):
    other = Project(tmp_path / "till")
    other.commit()
    other.open().checkpoint("Receipts print", next="Try the cutter")
    shop.open().checkpoint("Baskets merge")
    editor.command("Postil: Stand-up")
    page = editor.webview.locator("article")
    expect(page).to_contain_text("Baskets merge")
    page.get_by_role("button", name="Last week").click()
    expect(page.get_by_role("button", name="Last day")).to_be_visible()
    page.get_by_role("button", name="Copy").click()
    editor.notified("Copied")
    copied = editor.page.evaluate("navigator.clipboard.readText()")
    assert "- till\n  - Receipts print\n" in copied
    assert "Next: till: Try the cutter" in copied


def test_a_memory_is_replaced_and_its_chain_walked_both_ways(editor, shop):
    shop.memory("conventions/paper", "# Receipts are paper\n\nThe printer is by the door.\n", tags="[till]")
    newer = shop.root / ".postil/conventions/receipts-are-emailed.md"
    editor.open(".postil/conventions/paper.md")
    editor.command("Postil: Replace This Memory")
    expect(editor.picker).to_contain_text("saves to the shop (project scope)")
    editor.answer("Replace This Memory", "Receipts are emailed")
    expect(editor.text).to_contain_text("supersedes")
    assert not newer.exists()
    editor.save()
    editor.lens("Replaces: Receipts are paper").click()
    expect(editor.tab).to_contain_text("paper.md")
    editor.lens("Replaced by: Receipts are emailed").click()
    expect(editor.tab).to_contain_text(newer.name)
    editor.lens("All versions").click()
    expect(editor.webview.locator("article")).to_contain_text(
        re.compile("in force[\\s\\S]*paper · .* · replaced")
    )


def test_a_damaged_memory_shows_though_it_is_not_open(editor, shop):
    file = shop.write(".postil/lessons/torn.md", "---\ntags: [a\n---\n# Torn\n")
    try:
        editor.show_sidebar()
        expect(editor.node("Needs Review", "torn.md")).to_be_visible()
        expect(editor.status.locator(".codicon-warning")).to_be_visible()
        editor.command("View: Toggle Problems")
        expect(editor.page.locator(".markers-panel")).to_contain_text("torn.md")
        editor.command("Postil: Review Drift")
        editor.notified("fails postil check")
    finally:
        file.unlink()
    expect(editor.page.locator(".markers-panel .monaco-list-row", has_text="torn.md")).to_be_hidden()
    editor.command("View: Toggle Panel Visibility")


def test_the_review_keeps_the_keyboard_on_skip(editor, shop):
    for name in ("hill", "dale"):
        shop.write(f"{name}.py", f"def {name}():\n    return 1\n")
        shop.open().remember(f"The {name} is one", anchors=[f"{name}.py#{name}"])
    shop.commit()
    files = [shop.write(f"{name}.py", f"def {name}():\n    return 2\n") for name in ("hill", "dale")]
    try:
        skip, heading = editor.webview.get_by_role("button", name="Skip"), editor.webview.locator("h1")
        editor.until(skip, lambda: editor.command("Postil: Review Drift")).focus()
        first = heading.inner_text()
        editor.press("Enter")
        expect(heading).not_to_have_text(first)
        expect(skip).to_be_focused()
    finally:
        shop.git("checkout", "--", *map(str, files))
