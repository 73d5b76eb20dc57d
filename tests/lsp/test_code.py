"""At the code: hovers, lenses, hints and their actions."""

import pytest

from tests.lsp.client import Editor, at
from tests.lsp.shop import TOKENS
from tests.project import eventually

CHANGED = TOKENS.replace("self.exchange(token)", "token")
TITLE = "“Refresh tokens are single-use”"
PLACED = f"{TITLE} in shop (project scope)"


@pytest.mark.parametrize(
    ("path", "text", "appears"),
    [
        ("auth/tokens.py", TOKENS.replace("refresh", "ref‸resh"), True),
        ("auth/tokens.py", "\n\n" + TOKENS.replace("refresh", "‸refresh"), True),
        ("auth/tokens.py", TOKENS.replace("revoke", "rev‸oke"), False),
        ("use.py", "from auth.tokens import TokenStore\nTokenStore().refr‸esh(1)\n", True),
        ("notes.js", "// see [[single‸-use]]\n", True),
        ("Makefile", "‸", False),
    ],
)
def test_hover(shop, connect, path, text, appears):
    assert ("Two workers that refresh at once" in (connect().hover(shop.root / path, text) or "")) == appears


def test_a_file_need_not_be_open(shop, connect):
    place = {"textDocument": {"uri": shop.tokens.as_uri()}, "position": at(1, 10)}
    assert connect().request("textDocument/hover", **place)["range"] == {"start": at(1, 8), "end": at(1, 15)}


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 14), ("utf-16", 10)])
def test_positions_and_edits_after_emoji_and_odd_separators(project, encoding, start):
    project.memory("retry", "# Retries double\n", anchors="[a.py#retry]")
    text = "def retry(): pass\r\n# \f \u2028 \x85\r\n"
    file = project.write("a.py", text.encode())
    with Editor(project.root, encoding=encoding) as editor:
        editor.settle()
        place = editor.open(file, text + 'f("😀😀", ‸other)\r\n')
        assert editor.request("textDocument/hover", **place) is None
        word = {"start": at(2, start), "end": at(2, start + 5)}
        changes = [{"range": word, "text": "retry"}]
        editor.notify(
            "textDocument/didChange",
            textDocument={"uri": file.as_uri(), "version": 9},
            contentChanges=changes,
        )
        found = editor.request("textDocument/hover", **place)
    assert "Retries double" in found["contents"]["value"]
    assert found["range"] == word


def test_a_lens_follows_unsaved_text_and_opens_its_memory(shop, connect):
    editor = connect()
    editor.open(shop.tokens, "import os\n\n" + TOKENS)
    [(place, command)] = editor.lenses(shop.tokens).items()
    assert place == (3, "Lesson: Refresh tokens are single-use")
    editor.execute(command)
    assert editor.shown() == [shop.lesson.as_uri()]


@pytest.mark.parametrize(
    ("settings", "name"), [({}, "postil.client.recall"), ({"clientCommands": []}, "postil.choose")]
)
def test_several_memories_share_a_lens(shop, connect, settings, name):
    shop.memory("lock", "# Take the lock", anchors="[auth/tokens.py#TokenStore.refresh]", impact=0.9)
    shop.memory("auth", "# Auth is audited", anchors="[auth/**]", kind="convention")
    editor = connect(**settings)
    lenses = editor.lenses(shop.tokens)
    assert list(lenses) == [(0, "Convention: Auth is audited"), (1, "2 memories: Take the lock, and 1 more")]
    command = list(lenses.values())[1]
    assert command["command"] == name
    assert editor.ids("", **command["arguments"][0]) == ["lock", "single-use", "auth"]


def test_an_unsaved_edit_gets_a_hint_and_confirming_ends_it(shop, connect):
    editor = connect()
    editor.open(shop.tokens, CHANGED)
    [hint] = eventually(lambda: editor.diagnostics(shop.tokens))
    assert (hint["severity"], hint["code"], hint["range"]["start"]) == (4, "anchor-changed", at(1, 4))
    assert list(editor.lenses(shop.tokens)) == [(1, "⚠ Code changed: Refresh tokens are single-use")]
    actions = editor.actions(shop.tokens, 1, triggerKind=2)
    assert list(actions) == [f"Review {TITLE}", f"Open {TITLE}", f"Confirm {PLACED}", f"Retire {PLACED}"]
    editor.execute(actions[f"Confirm {PLACED}"]["command"])
    eventually(lambda: not editor.diagnostics(shop.tokens))
    assert editor.messages() == [f"Confirmed {TITLE}."]
    shop.write("auth/tokens.py", CHANGED)
    assert shop.json("show", "single-use")["drift"] == "intact"


def test_retiring_ends_the_hint_and_the_lens(shop, connect):
    editor = connect()
    editor.open(
        shop.tokens, TOKENS.replace("refresh(self, user)", "renew(self)").replace("load(user)", "load()")
    )
    [hint] = eventually(lambda: editor.diagnostics(shop.tokens))
    assert hint["code"] == "anchor-missing"
    editor.execute(editor.actions(shop.tokens, hint["range"]["start"]["line"])[f"Retire {PLACED}"]["command"])
    eventually(lambda: not editor.diagnostics(shop.tokens))
    assert not editor.lenses(shop.tokens)
    assert "status: obsolete" in shop.lesson.read_text()


def test_settings_turn_lenses_and_diagnostics_off(shop, connect):
    editor = connect()
    editor.open(shop.tokens, CHANGED)
    eventually(lambda: editor.diagnostics(shop.tokens))
    editor.heard["workspace/codeLens/refresh"].clear()
    editor.configure(lenses=False, diagnostics=False)
    eventually(lambda: not editor.diagnostics(shop.tokens) and editor.heard["workspace/codeLens/refresh"])
    assert not editor.lenses(shop.tokens)


def test_closing_a_file_clears_its_hints(shop, connect):
    editor = connect()
    editor.open(shop.tokens, CHANGED)
    eventually(lambda: editor.diagnostics(shop.tokens))
    editor.close(shop.tokens.as_uri())
    eventually(lambda: not editor.diagnostics(shop.tokens))


def test_seen_this_before_on_another_servers_diagnostic(shop, connect):
    editor = connect(clientCommands=[])
    other = {"range": {"start": at(6), "end": at(6)}, "message": "token 7 already used", "source": "linter"}
    editor.execute(editor.actions(shop.tokens, 6, diagnostics=[other])["Seen this before?"]["command"])
    assert editor.shown() == [shop.lesson.as_uri()]
    assert not editor.actions(shop.tokens, 6, diagnostics=[other], triggerKind=2)
    assert not editor.actions(shop.tokens, 6, diagnostics=[other], only=["refactor"])


def test_a_workspace_without_memories_stays_silent(project, connect):
    file = project.write("auth/tokens.py", TOKENS)
    editor = connect()
    assert editor.hover(file, TOKENS.replace("refresh", "ref‸resh")) is None
    assert not editor.lenses(file)
    assert not editor.actions(file, 1, triggerKind=2)
    assert not editor.messages()
    assert not editor.diagnostics(file)
    assert [each.name for each in project.root.iterdir()] == ["auth"]


def test_a_review_shows_the_unsaved_change_that_confirming_would_pin(shop, connect):
    editor = connect()
    editor.open(shop.tokens, CHANGED)
    [row] = editor.command("doubtful")["memories"]
    assert "+        return token" in row["diff"]
    assert editor.command("show", ref="single-use")["diff"] == row["diff"]
