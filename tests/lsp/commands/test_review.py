"""Reviewing drift in an editor."""

import pytest

from tests.anchors.test_statements import PROXY
from tests.lsp.shop import TOKENS
from tests.project import Project, eventually


def at(line):
    return {"line": line, "character": 4}


def test_a_note_is_about_the_statement_unless_the_whole_symbol_is_asked_for(shop, connect):
    editor, place = connect(), {"uri": shop.write("web.py", PROXY).as_uri(), "position": at(13)}
    assert editor.command("anchor", **place) == {
        "at": "web.py#proxy",
        "quote": "log(name, value)",
        "symbol": "proxy",
    }
    narrow = editor.command("remember", text="Each header is logged", **place)
    whole = editor.command("remember", text="It fetches media", whole_symbol=True, **place)
    assert [each["anchors"][0]["pin"][:2] for each in (narrow, whole)] == ["v2", "v1"]
    assert "“log(name, value)”" in narrow["message"]


def test_each_statement_of_one_symbol_has_its_own_preview(shop, connect):
    shop.write("web.py", PROXY)
    file = shop.root / shop.open().remember("Mind these", anchors=["web.py:5", "web.py:14"]).memory.path
    before, _, after = file.read_text().rpartition("web.py#")
    assert "log(name, value)" in connect().hover(file, f"{before}web‸.py#{after}")


def test_every_count_is_the_same(shop, connect):
    shop.write("other.py", "def total(rows):\n    return sum(each.price * each.count for each in rows)\n")
    shop.open().remember("Prices are in cents", anchors=["other.py#total"])
    shop.commit()
    shop.git("mv", "other.py", "moved.py")
    editor = connect()

    def counts():
        return [
            editor.command("status")["doubtful"],
            len(editor.command("overview")["review"]),
            len(editor.command("doubtful")["memories"]),
        ]

    eventually(lambda: counts() == [0, 0, 0])
    editor.open(shop.tokens, TOKENS.replace("(token)", "(token, 2)"))
    assert counts() == [1, 1, 1]


def test_code_that_was_not_shown_is_not_confirmed(shop, connect):
    editor = connect()
    editor.open(shop.tokens, TOKENS.replace("(token)", "(token, 2)"))
    (shown,) = editor.command("doubtful")["memories"]
    editor.open(shop.tokens, TOKENS.replace("(token)", "(token, 3)"))
    with pytest.raises(Exception, match="since it was shown"):
        editor.command("confirm", ref=shown["ref"], seen=shown["seen"])
    now = editor.command("show", ref=shown["ref"])
    assert editor.command("confirm", ref=now["ref"], seen=now["seen"])["drift"] == "intact"


CONFIRM = "Confirm that it still holds…"


def confirmations(shop, editor):
    """The commands of the lens and of the quick fix in the memory's file."""
    editor.open(shop.lesson, shop.lesson.read_text())
    line = next(n for n, text in enumerate(shop.lesson.read_text().split("\n")) if "tokens.py" in text)
    lens = eventually(lambda: editor.lenses(shop.lesson).get((0, CONFIRM)))
    return lens, editor.actions(shop.lesson, line)[CONFIRM]["command"]


def test_confirm_in_a_memorys_file_leads_to_the_review(shop, connect):
    shop.tokens.write_text(TOKENS.replace("(token)", "(token, 2)"))
    editor = connect()
    for command in confirmations(shop, editor):
        assert command["command"] == "postil.client.review"
        assert "(token, 2)" in editor.command("show", **command["arguments"][0])["diff"]


def test_an_editor_without_a_review_page_is_asked_with_the_diff(shop, connect):
    shop.tokens.write_text(TOKENS.replace("(token)", "(token, 2)"))
    editor, before = connect(clientCommands=[]), shop.lesson.read_text()
    lens, fix = confirmations(shop, editor)
    editor.choice = 1
    editor.execute(lens)
    editor.settle()
    [question] = editor.heard["window/showMessageRequest"]
    assert "\n+        return self.exchange(token, 2)" in question["message"]
    assert shop.lesson.read_text() == before
    editor.choice = 0
    editor.execute(fix)
    assert eventually(editor.messages)[0].startswith("Confirmed")
    assert shop.json("show", "single-use")["drift"] == "intact"


def test_a_quick_fix_does_not_vouch_for_another_file(shop, connect):
    other = shop.write("other.py", "LIMIT = 1\n")
    shop.open().update("single-use", {"anchors": ["auth/tokens.py#TokenStore.refresh", "other.py#LIMIT"]})
    other.write_text("LIMIT = 2\n")
    shop.tokens.write_text(TOKENS.replace("(token)", "(token, 2)"))
    editor = connect()
    with pytest.raises(Exception, match=r"other\.py has changed too"):
        editor.command("confirm", ref="single-use", shown=shop.tokens.as_uri())


def test_retiring_can_be_undone(shop, connect):
    editor, before = connect(), shop.lesson.read_text()
    retired = editor.command("retire", ref="single-use")
    editor.command("reinstate", ref=retired["ref"], was=retired["was"])
    assert (retired["status"], shop.lesson.read_text()) == ("obsolete", before)


def test_a_submodules_code_has_the_projects_hover_and_lens(shop, connect, tmp_path):
    library = Project(tmp_path / "library")
    library.write("sign.py", "def sign():\n    return 1\n")
    library.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    shop.open().remember("Signatures expire", anchors=["lib/sign.py#sign"])
    editor = connect()
    file = shop.root / "lib/sign.py"
    assert "Signatures expire" in editor.hover(file, "def si‸gn():\n    return 1\n")
    assert "Signatures expire" in str(editor.lenses(file))
