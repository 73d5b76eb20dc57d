"""Saving, editing, rating, forgetting and promoting memories."""

from playwright.sync_api import expect

from tests.project import Project, eventually


def test_remember_saves_an_anchored_pinned_memory_and_keeps_a_refused_text(editor, shop):
    shop.write("stock.py", "def reserve(item):\n    return item\n")
    editor.open_at("stock.py", "return")
    editor.command("Postil: Remember This")
    editor.titled("Remember This")
    expect(editor.picker).to_contain_text("About stock.py#reserve")

    credential = "Connect to postgres://app:" + "Xk29fLq7zz" + "@db.invalid/x"
    editor.answer("Remember This", credential)
    expect(editor.picker.locator(".monaco-inputbox.error")).to_be_visible()
    expect(editor.input).to_have_value(credential)

    editor.input.fill("Reserve stock before charging")
    editor.picker.get_by_role("button", name="Choose the Kind").click()
    editor.pick("Choose the Kind", "convention", "convention")
    editor.titled("Remember This · convention")
    editor.press("Enter")
    editor.notified("Remembered")
    expect(editor.lens("Reserve stock before charging")).to_be_visible()
    [saved] = shop.json("recall", "--at", "stock.py:1", "--full")["memories"]
    assert (saved["kind"], saved["drift"]) == ("convention", "intact")


def test_remember_with_no_text_saves_nothing_until_it_is_written(editor, shop):
    shop.write("vat.py", "def add_vat(price):\n    return price\n")
    editor.open_at("vat.py", "return")
    editor.quick_fix("Remember this")
    editor.answer("Remember This", "")
    editor.answer("New Memory", "Rates change in January")
    expect(editor.text).to_contain_text("vat.py#add_vat")
    file = shop.root / ".postil/lessons/rates-change-in-january.md"
    assert not file.exists()
    editor.save()
    eventually(file.exists)


def test_checkpoint_then_resume(editor):
    editor.command("Postil: Checkpoint")
    editor.answer("Checkpoint (1/2)", "Split the basket module")
    editor.answer("Checkpoint (2/2)", "Port its tests")
    editor.notified("Saved the checkpoint")
    editor.show_sidebar()
    expect(editor.view("Plan and Recent Work")).to_contain_text("Split the basket module")

    editor.command("Postil: Resume")
    expect(editor.webview.locator("article")).to_contain_text("Next: Port its tests")
    editor.webview.get_by_role("link", name="Split the basket module").click()
    expect(editor.text).to_contain_text("kind: checkpoint")


def test_editing_by_hand_has_quick_fixes_and_completion(editor, shop):
    file = shop.memory("lessons/by-hand", "# By hand\n\nSee ", tgas="[tea]")
    editor.open(".postil/lessons/by-hand.md", 2, 2)
    editor.quick_fix("tags")
    expect(editor.text).to_contain_text("tags: [tea]")
    editor.open(".postil/lessons/by-hand.md", 6, 5)
    editor.type("[[single")
    suggestion = editor.page.locator(".suggest-widget .monaco-list-row", has_text="single-use")
    editor.until(suggestion, lambda: editor.press("Control+Space")).click()
    expect(editor.text).to_contain_text("single-use]]")
    editor.save()
    assert "tags: [tea]" in file.read_text()


def test_forget_and_undo(editor, shop):
    file = shop.memory("lessons/fax", "# The fax needs paper\n")
    editor.open(".postil/lessons/fax.md")
    editor.command("Postil: Forget")
    editor.pick("Forget “The fax", "", "from the shop (project scope)")
    notification = editor.notified("to the trash")
    assert not file.exists()
    expect(editor.page.locator(".tab")).to_have_count(0)
    notification.get_by_role("button", name="Undo").click()
    eventually(file.exists)


def test_rating_from_the_sidebar_and_the_hover(editor, shop):
    def votes():
        usage = shop.json("show", "single-use")["usage"]
        return usage["helpful"], usage["unhelpful"]

    editor.open("tokens.py")
    editor.show_sidebar()
    editor.context_menu(editor.node("This File", "Refresh tokens"), "Mark as Unhelpful")
    editor.notified("will rank lower")
    assert votes() == (0, 1)

    editor.open_at("tokens.py", "refresh")
    editor.hover("single-use").get_by_text("Helpful", exact=True).click()
    editor.notified("will rank higher")
    assert votes()[0] == 1


def test_promote_to_the_project_and_then_to_a_team(editor, shop, tmp_path):
    team = Project(tmp_path / "handbook")
    team.memory("conventions/review", "# Two people read each change\n")
    team.commit()
    shop.run("team", "add", "platform", team.root.as_uri())
    editor.open(shop.json("remember", "Kettles need descaling", "--scope", "private")["path"])

    editor.command("Postil: Promote")
    editor.pick("Promote “Kettles", "project", "the shop (project scope)")
    eventually(lambda: list(shop.root.glob(".postil/*/kettles*.md")))

    expect(editor.group.locator(".breadcrumbs-control")).to_contain_text(".postil")
    editor.command("Postil: Promote")
    editor.pick("Promote “Kettles", "platform", "platform (team scope)")
    expect(editor.dialog).to_contain_text("Nothing was pushed")
    editor.dialog.get_by_role("button", name="Copy Command").click()
    eventually(lambda: "git -C" in editor.page.evaluate("navigator.clipboard.readText()"))
