"""Statement anchors, and a review that confirms only what it shows."""

from tests.anchors.test_statements import PROXY
from tests.lsp.shop import TOKENS


def test_remember_shows_the_statement_and_offers_the_whole_symbol(shop, nvim):
    shop.write("web.py", PROXY)
    nvim.run("edit web.py | 14")
    for typed in ("Each header is logged", "! It fetches media"):
        nvim.run("Postil remember")
        nvim.sees("“log(name, value)” (! first for its symbol)")
        nvim.press(f"{typed}<CR>")
        nvim.sees(f"Lesson: {typed.strip('! ')}")
    marks = shop.open().margin.marks("web.py")
    assert [(each.line, each.hit.memory.title) for each in marks] == [
        (1, "It fetches media"),
        (14, "Each header is logged"),
    ]


def test_the_review_follows_edits_and_settling_elsewhere_and_retiring_is_undone(shop, start):
    slow = shop.open().remember("Refresh is slow", anchors=["auth/tokens.py:2"], impact=0.1).memory.id
    shop.write("auth/tokens.py", TOKENS.replace("(token)", "(token, 2)"))
    nvim = start()
    nvim.run("Postil review")
    nvim.sees("1 of 2", "(token, 2)")
    shop.write("auth/tokens.py", TOKENS.replace("(token)", "(token, 3)"))
    nvim.sees("(token, 3)")
    shop.open().review.confirm("single-use")
    nvim.sees("This needs no review now.")
    nvim.press("r")
    nvim.sees("n goes on")
    nvim.press("n")
    nvim.sees("Does this still hold?", "Refresh is slow", "(token, 3)")
    nvim.press("r")
    nvim.sees(":Postil restore undoes this")
    nvim.run("Postil restore")
    nvim.sees("no longer retired")
    assert [shop.open().get(each).status for each in ("single-use", slow)] == ["active", "active"]
