import pytest

from tests.lsp.client import Failure, at
from tests.lsp.shop import TOKENS


def span(first, start, last, end):
    return {"range": {"start": at(first, start), "end": at(last, end)}}


@pytest.mark.parametrize(
    ("path", "where", "expected"),
    [
        ("auth/tokens.py", {"position": at(6, 9)}, "auth/tokens.py#TokenStore.revoke"),
        ("auth/tokens.py", span(2, 8, 2, 13), "auth/tokens.py#TokenStore.refresh"),
        ("auth/tokens.py", span(1, 0, 4, 0), "auth/tokens.py#TokenStore.refresh"),
        ("auth/tokens.py", span(2, 0, 3, 12), "auth/tokens.py:3-4"),
        ("auth/tokens.py", span(3, 12, 2, 0), "auth/tokens.py:3-4"),
        ("auth/tokens.py", {"position": at(7)}, "auth/tokens.py"),
        ("auth/tokens.py", {}, None),
        ("deploy.yaml", {"position": at(1)}, "deploy.yaml#replicas"),
        (".postil/playbooks/rotate-keys.md", {"position": at(8)}, None),
        ("../elsewhere.py", {"position": at(0)}, None),
    ],
)
def test_what_a_note_is_anchored_to(shop, connect, path, where, expected):
    shop.write("deploy.yaml", "name: shop\nreplicas: 3\n")
    assert connect().command("anchor", uri=(shop.root / path).as_uri(), **where) == {"at": expected}


def test_remember_pins_the_unsaved_text(shop, connect):
    editor, text = connect(), TOKENS + "\n\ndef audit():\n    return 1\n"
    editor.open(shop.tokens, text)
    row = editor.command(
        "remember", uri=shop.tokens.as_uri(), position=at(10), text="Audits are slow", kind="incident"
    )
    assert row["message"] == "Remembered “Audits are slow” at auth/tokens.py#audit, in shop (project scope)."
    assert (9, "Incident: Audits are slow") in editor.lenses(shop.tokens)
    shop.write("auth/tokens.py", text)
    assert shop.json("show", row["id"])["drift"] == "intact"


def test_a_plain_client_gets_a_draft_to_fill_in(shop, connect):
    editor = connect(clientCommands=[])
    row = editor.execute(editor.actions(shop.tokens, 6)["Remember this…"]["command"])
    assert (row["title"], editor.shown()) == ("About TokenStore.revoke", [row["uri"]])
    assert row["anchors"][0]["pin"]


def test_a_credential_is_refused(shop, connect):
    with pytest.raises(Failure, match="line 1"):
        connect().command("remember", text="postgres://app:" + "invented-pw" + "@db.invalid/x")
    assert not shop.git("status", "--porcelain")


def test_forget_and_restore(shop, connect):
    editor = connect()
    row = editor.command("forget", uri=shop.lesson.as_uri())
    assert (editor.ids("workers"), shop.lesson.exists()) == ([], False)
    editor.command("restore", ref=row["ref"], folder=row["folder"])
    assert editor.ids("workers") == ["single-use"]


def test_feedback(shop, connect):
    editor = connect()
    editor.command("feedback", ref="single-use", helpful=False, announce=True)
    assert editor.messages() == ["“Refresh tokens are single-use” will rank lower for you."]
    assert shop.json("show", "single-use")["usage"]["unhelpful"] == 1


def test_a_private_memory_is_edited_and_promoted(shop, connect):
    editor = connect()
    private = editor.command("remember", text="Staging resets on Mondays", scope="private")
    assert private["badges"] == ["lesson", "private"]
    assert "Words to filter by" in editor.hover(private["uri"], "---\nta‸gs: [a]\n---\n")
    row = editor.command("promote", uri=private["uri"], to="project")
    assert (row["scope"], row["uri"]) == ("project", (shop.root / row["path"]).as_uri())
    assert row["path"] in row["message"]
    with pytest.raises(Failure, match="No team"):
        editor.command("promote", ref=row["ref"], to="team")
