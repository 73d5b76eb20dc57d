"""Statement anchors, and a review page that confirms only what it shows."""

from playwright.sync_api import expect

from tests.anchors.test_statements import PROXY
from tests.editors.vscode.test_drift import pinned


def test_remember_shows_the_statement_and_offers_the_whole_symbol(editor, shop):
    shop.write("media.py", PROXY)
    editor.open("media.py", 5, 8)
    editor.command("Postil: Remember This")
    expect(editor.picker).to_contain_text("About “forwarded = [")
    editor.picker.get_by_role("button", name="Pin the Whole Symbol").click()
    expect(editor.picker).to_contain_text("About all of media.py#proxy")
    editor.picker.get_by_role("button", name="Pin the Whole Symbol").click()
    expect(editor.picker).to_contain_text("About “forwarded = [")
    editor.answer("Remember This", "The browser chooses the format")
    expect(editor.lens("The browser chooses the format")).to_be_visible()
    [saved] = shop.json("recall", "--at", "media.py:5", "--full")["memories"]
    assert saved["anchors"][0]["pin"].startswith("v2-")


def test_the_page_confirms_one_memory_as_it_is_shown(editor, shop):
    names = ("amber", "birch", "cedar", "delta")
    ids = [pinned(shop, name, f"{name.capitalize()} stays one") for name in names]
    for name in names:
        shop.write(f"{name}.py", f"def {name}():\n    return 2\n")
    expect(editor.status).to_contain_text("4")
    editor.command("Postil: Review Drift")
    page = editor.webview
    expect(page.locator("h1")).to_have_text("Amber stays one")

    shop.write("birch.py", "def birch():\n    return 3\n")
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("h1")).to_have_text("Birch stays one")
    expect(page.locator(".added")).to_contain_text("return 3")
    page.get_by_role("button", name="Confirm").dblclick(delay=150)
    expect(page.locator("h1")).to_have_text("Cedar stays one")
    assert [shop.json("show", each)["drift"] for each in ids[1:3]] == ["intact", "changed"]

    shop.run("confirm", ids[2])
    expect(page.locator("header")).to_contain_text("no longer needs review")
    expect(page.get_by_role("button", name="Retire")).to_have_count(0)
    page.get_by_role("button", name="Next").click()
    expect(page.locator("h1")).to_have_text("Delta stays one")
    page.get_by_role("button", name="Retire").click()
    expect(page.locator("h1")).to_have_text("Amber stays one")
    editor.page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text("Delta stays one")
    assert shop.json("show", ids[3])["status"] == "active"
    shop.run("confirm", ids[0], ids[3])
