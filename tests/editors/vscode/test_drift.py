"""Memories whose code changes."""

from playwright.sync_api import expect


def pinned(shop, name, title):
    """A function that returns 1, with a memory pinned to it. Returns the memory's id."""
    shop.write(f"{name}.py", f"def {name}():\n    return 1\n")
    saved = shop.json("remember", title, "--anchor", f"{name}.py#{name}")
    shop.commit()
    return saved["id"]


def test_an_unsaved_edit_casts_doubt_and_a_quick_fix_confirms(editor, shop):
    memory = pinned(shop, "pause", "One second is enough")
    editor.open("pause.py", 2, 13)
    expect(editor.lens("Lesson: One second is enough")).to_be_visible()
    editor.type("0")
    expect(editor.lens("Code changed: One second is enough")).to_be_visible()
    editor.open("pause.py", 1, 6)
    editor.quick_fix("Confirm “One second is enough” in the shop (project scope)")
    expect(editor.lens("Lesson: One second is enough")).to_be_visible()
    editor.save()
    assert shop.json("show", memory)["drift"] == "intact"


def test_review_shows_each_memory_beside_its_diff_to_confirm_edit_or_retire(editor, shop):
    kept, dropped = pinned(shop, "batch", "Batches stay small"), pinned(shop, "fee", "The fee is one cent")
    for name in ("batch", "fee"):
        shop.write(f"{name}.py", f"def {name}():\n    return 2\n")
    editor.show_sidebar()
    needs_review = editor.view("Needs Review").locator(".monaco-list-row")
    expect(needs_review).to_have_count(2)
    expect(editor.status).to_contain_text("2")

    needs_review.filter(has_text="Batches stay small").click()
    page = editor.webview
    expect(page.locator("h1")).to_have_text("Batches stay small")
    expect(page.locator("header")).to_contain_text("In the shop (project scope)")
    expect(page.locator(".removed")).to_contain_text("return 1")
    expect(page.locator(".added")).to_contain_text("return 2")
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("h1")).to_have_text("The fee is one cent")
    page.get_by_role("button", name="Retire").click()
    expect(page.locator("h1")).to_have_text("Batches stay small")
    editor.close_editors()

    editor.command("Postil: Review Drift")
    page.get_by_role("button", name="Edit").click()
    expect(editor.tab).to_contain_text("batches-stay-small")
    editor.press("ControlOrMeta+End")
    editor.type("Two will do.")
    editor.save()
    expect(page.locator("article")).to_contain_text("Two will do.")
    page.get_by_role("button", name="Confirm").click()
    editor.notified("No memory needs review")
    expect(needs_review).to_have_count(0)
    assert shop.json("show", kept)["drift"] == "intact"
    assert shop.json("show", dropped)["status"] == "obsolete"


def test_settings_turn_lenses_and_diagnostics_off(editor, shop):
    shop.memory("lessons/typo", "# A typo\n", tgas="[tea]")
    editor.open(".postil/lessons/typo.md")
    marks = editor.group.locator(".squiggly-warning, .squiggly-info, .squiggly-error")
    expect(marks.first).to_be_visible()
    settings = shop.root / ".vscode/settings.json"
    try:
        settings.write_text('{"postil.diagnostics": false}')
        expect(marks).to_have_count(0)
        editor.open("tokens.py")
        expect(editor.lens("single-use")).to_be_visible()
        settings.write_text('{"postil.lenses": false}')
        expect(editor.lenses).to_have_count(0)
    finally:
        settings.write_text("{}")
    expect(editor.lens("single-use")).to_be_visible()
