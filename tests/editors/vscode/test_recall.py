"""Finding memories: the palette, the hover, lenses and the sidebar."""

import re

from playwright.sync_api import expect

SINGLE_USE = "Refresh tokens are single-use"


def test_a_memory_saved_by_hand_is_recalled_and_hovered_with_no_restart(editor, shop):
    shop.write("ledger.py", "def settle_balance(account):\n    return account\n")
    shop.write("report.py", "from ledger import settle_balance\n\nprint(settle_balance(1))\n")
    shop.write(".postil/lessons/midnight.md", "")
    editor.open(".postil/lessons/midnight.md")
    editor.type(
        "---\nanchors: [ledger.py#settle_balance]\n---\n# Never settle at midnight\n\nThe bank is closed.\n"
    )
    editor.save()
    editor.close_editors()

    editor.command("Postil: Recall")
    editor.pick("Recall", "when is the bank closed", "Never settle at midnight")
    expect(editor.tab).to_contain_text("midnight.md")

    editor.open_at("report.py", "settle_balance(1)")
    expect(editor.hover("Never settle at midnight")).to_contain_text("The bank is closed.")


def test_recall_starts_from_the_word_previews_and_filters(editor, shop):
    editor.open_at("tokens.py", "refresh")
    editor.command("Postil: Recall")
    expect(editor.input).to_have_value("refresh")
    editor.best(SINGLE_USE)
    expect(editor.webview.locator("h1")).to_have_text(SINGLE_USE)

    editor.input.fill("refresh kind:decision")
    expect(editor.row(SINGLE_USE)).to_be_hidden()
    editor.best("Sessions last an hour, decision")
    expect(editor.webview.locator("article")).to_contain_text("After that, refresh the token.")

    editor.input.fill("zzzqqq")
    editor.best("No memory matches")
    editor.press("Escape")
    expect(editor.page.locator(".tab")).to_have_text(["tokens.py"])


def test_recall_starts_from_the_selection_and_keeps_the_servers_order(editor, shop):
    """Left alone, VS Code would put first the title that merely begins with the typed letters."""
    shop.memory(
        "lessons/parcels", "# Weigh each parcel\n\nA parcel is weighed. Parcel sizes vary.\n", tags="[parcel]"
    )
    shop.memory(
        "lessons/parcelling", "# Parcelforce is slow\n\nUnlike a courier with a parcel van and a map.\n"
    )
    shop.write("word.txt", "parcel")
    editor.open("word.txt")
    editor.press("ControlOrMeta+a")
    editor.command("Postil: Recall")
    expect(editor.input).to_have_value("parcel")
    expect(editor.row("Parcelforce is slow")).to_be_visible()
    editor.best("Weigh each parcel")


def test_recall_for_this_code(editor):
    editor.open_at("tokens.py", 'token + "1"')
    editor.command("Postil: Recall for This Code")
    editor.titled("Recall for This Code")
    editor.input.fill("sessions")
    editor.best("No memory about this code matches")
    editor.pick("Recall for This Code", "workers", SINGLE_USE)
    expect(editor.tab).to_contain_text("single-use.md")


def test_seen_before_on_another_servers_diagnostic(editor, shop):
    shop.memory("lessons/strict-json", "# Our loader is strict\n", symptoms="[Trailing comma]")
    shop.write("prices.json", '{"tea": 1,}\n')
    editor.open("prices.json", 1, 10)
    expect(editor.group.locator(".squiggly-error")).to_be_visible()
    editor.quick_fix("Seen this before?")
    editor.titled("Seen this before?")
    editor.best("Our loader is strict")
    editor.press("Escape")

    editor.open("prices.json", 1, 2)
    editor.command("Postil: Seen This Before?")
    editor.pick("Seen This Before?", "", "Our loader is strict")
    expect(editor.tab).to_contain_text("strict-json.md")


def test_seen_before_on_terminal_text_leaves_the_clipboard_alone(editor):
    editor.command("Terminal: Create New Terminal")
    expect(editor.terminal).to_contain_text(re.compile(r"[$#] "))
    editor.type("printf 'Error 41: refresh token %s used\\n' already")
    editor.press("Enter")
    expect(editor.terminal).to_contain_text("token already used")
    editor.page.evaluate("navigator.clipboard.writeText('mine')")
    editor.command("Terminal: Select All")
    editor.command("Postil: Seen This Terminal Selection Before?")
    editor.titled("Seen This Before?")
    editor.best(SINGLE_USE)
    assert editor.page.evaluate("navigator.clipboard.readText()") == "mine"
    editor.press("Escape")
    editor.command("Terminal: Kill All Terminals")


def test_lens_status_bar_and_sidebar_show_this_files_memories(editor):
    editor.open("tokens.py")
    expect(editor.status).to_contain_text("1 here")
    editor.lens(SINGLE_USE).click()
    expect(editor.tab).to_contain_text("single-use.md")

    editor.open("tokens.py")
    editor.show_sidebar()
    editor.view("This File").get_by_text(SINGLE_USE).click()
    expect(editor.tab).to_contain_text("single-use.md")
    expect(editor.status).not_to_contain_text("here")
    expect(editor.node("This File", SINGLE_USE)).to_be_visible()


def test_a_memorys_text_runs_no_command_and_fetches_nothing(editor, shop):
    command, image = "[go](command:workbench.action.files.newUntitledFile)", f"{editor.address}/planted.png"
    markup = f'Odd![x]({image}) $(bug) {command} <img src="{image}">'
    body = f"# {markup}\n\n{markup}\n\n<script>document.write(1)</script>\n"
    shop.write("odd.py", "def odd_one():\n    pass\n")
    shop.memory("lessons/odd", body, anchors="[odd.py#odd_one]")
    fetched = []
    editor.page.context.on("request", lambda request: fetched.append(request.url))

    editor.open_at("odd.py", "odd_one")
    hover = editor.hover("Odd")
    expect(hover).to_contain_text("planted.png")
    assert hover.locator("img, a[data-href*=newUntitledFile]").count() == 0
    editor.press("Escape")

    editor.command("Postil: Recall")
    editor.titled("Recall")
    editor.input.fill("planted")
    expect(editor.webview.locator("article")).to_contain_text("planted.png")
    assert editor.webview.locator("main").locator("img, a, script").count() == 0
    assert editor.rows.locator(".codicon-bug:visible").count() == 0
    editor.press("Enter")
    expect(editor.tab).to_contain_text("odd.md")
    editor.command("Postil: Forget")
    editor.pick("Forget “Odd", "", "Move it to the trash")
    assert editor.notified("to the trash").locator(".notification-list-item-message a").count() == 0
    assert not [url for url in fetched if "planted" in url]


def test_the_tour_opens(editor):
    # A narrow editor leaves out the steps' pages.
    editor.command("View: Toggle Primary Side Bar Visibility")
    editor.command("Postil: Get Started")
    expect(editor.page.get_by_text("Keep it true")).to_be_visible()
    editor.page.get_by_text("Remember something").click()
    expect(editor.webview.locator("h1")).to_have_text("A memory is a Markdown file")
    editor.close_editors()
    editor.page.wait_for_timeout(3000)
    assert editor.tab.count() == 0, "it came back"
