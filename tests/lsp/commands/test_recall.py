import pytest

from tests.lsp.client import Failure, at
from tests.lsp.shop import TOKENS
from tests.project import eventually


def accesses(project, reference="single-use"):
    return project.open().show(reference, record=False).usage.accesses


def test_recall_answers_as_the_command_line_does(shop, connect):
    assert connect().command("recall", query="refresh", limit=5) == shop.json(
        "recall", "refresh", "--limit", 5
    )


def test_without_a_budget_memories_are_rows(shop, connect):
    [row] = connect().command("recall", query="kind:lesson worke", budget=0)["memories"]
    assert (row["uri"], row["folder"]) == (shop.lesson.as_uri(), shop.root.as_uri())
    assert (row["label"], row["badges"]) == ("Refresh tokens are single-use", ["lesson"])


def test_only_opening_counts_as_an_access(shop, connect):
    editor = connect()
    [row] = editor.command("recall", query="workers", budget=0)["memories"]
    editor.command("show", ref=row["ref"])
    assert editor.hover(shop.tokens, TOKENS.replace("refresh", "ref‸resh"))
    editor.command("overview", uri=shop.tokens.as_uri())
    assert accesses(shop) == 0
    editor.command("open", ref=row["ref"], folder=row["folder"])
    assert (accesses(shop), editor.shown()) == (1, [shop.lesson.as_uri()])


@pytest.mark.parametrize(("line", "expected"), [(2, ["single-use"]), (6, [])])
def test_recall_for_the_code_at_the_cursor(shop, connect, line, expected):
    assert connect().ids("", here=True, uri=shop.tokens.as_uri(), position=at(line)) == expected


def test_an_error_text_finds_its_symptom(shop, connect):
    assert connect().ids("AuthError: refresh token 90210 already used", raw=True)[0] == "single-use"


def test_a_plain_client_chooses_from_a_message(shop, connect):
    editor = connect()
    editor.choice = 1
    editor.command("choose", query="rotate keys")
    assert len(eventually(editor.shown)) == 1
    [question] = editor.heard["window/showMessageRequest"]
    assert question["actions"][1]["title"] == "2. Refresh tokens are single-use"
    assert editor.shown() == [shop.lesson.as_uri()]
    editor.command("choose", query="zebra")
    assert editor.messages() == ["No memory matches."]


def test_drift_shows_in_the_status_the_sidebar_and_the_review(shop, connect):
    editor, uri = connect(), shop.tokens.as_uri()
    status = editor.command("status", uri=uri)
    assert (status["name"], status["memories"], status["here"], status["doubtful"]) == ("shop", 2, 1, 0)
    editor.heard.clear()
    shop.write("auth/tokens.py", TOKENS.replace("exchange(token)", "exchange(token, force=True)"))
    eventually(lambda: editor.heard["postil/changed"] and editor.command("status")["doubtful"] == 1)
    overview = editor.command("overview", uri=uri)
    assert [(each["id"], each["line"]) for each in overview["file"]] == [("single-use", 1)]
    assert [each["badges"] for each in overview["review"]] == [["lesson", "code changed"]]
    assert [each["label"] for each in overview["playbooks"]] == ["Rotate the signing keys"]
    [row] = editor.command("doubtful")["memories"]
    assert "+        return self.exchange(token, force=True)" in row["diff"]
    assert (row["anchors"][0]["uri"], row["anchors"][0]["lines"]) == (uri, [2, 4])
    assert "Two workers" in row["markdown"]


def test_resume_renders_the_briefing(shop, connect):
    editor = connect()
    assert "Nothing to resume yet" in editor.command("resume")["markdown"]
    shop.run("plan", "save", "# Ship refunds\n\n- [ ] Write the tests")
    editor.command("checkpoint", text="Refunds compile", next="Try a partial refund")
    eventually(lambda: editor.command("overview")["plan"])
    markdown = editor.command("resume")["markdown"]
    for part in ("## Active plan", "☐ Write the tests", "**Refunds compile**", "Next: Try a partial refund"):
        assert part in markdown


@pytest.mark.parametrize(
    ("name", "argument", "code", "said"),
    [
        ("recall", {"kind": "novel"}, "bad-call", "kind:"),
        ("recall", {"colour": "red"}, "bad-call", "not an option"),
        ("recall", {"record": True}, "bad-call", "not an option"),
        ("recall", {"query": 7}, "bad-call", "query"),
        ("recall", {"uri": 7}, "bad-call", "uri"),
        ("recall", {"position": {"line": -1, "character": 0}}, "bad-call", "A position is"),
        ("recall", {"here": True}, "bad-call", "Open a file"),
        ("show", {"ref": "absent"}, "not-found", "No memory is called"),
        ("show", {}, "bad-call", "not a saved memory"),
        ("feedback", {"ref": "single-use"}, "bad-call", "helpful"),
        ("dance", {}, "bad-call", "not a command"),
    ],
)
def test_a_wrong_call_gets_a_message(project, connect, name, argument, code, said):
    with pytest.raises(Failure, match=said) as failure:
        connect().command(name, **argument)
    assert (failure.value.error["code"], failure.value.error["data"]) == (-32803, {"code": code})


@pytest.mark.parametrize("arguments", [{}, {"arguments": []}, {"arguments": [[]]}, {"arguments": [None]}])
def test_a_command_may_come_without_its_object(project, connect, arguments):
    assert (
        connect().request("workspace/executeCommand", command="postil.status", **arguments)["name"] == "shop"
    )


def test_only_a_plain_client_recalls_through_workspace_symbols(shop, connect):
    editor = connect(clientCommands=[])
    [symbol] = editor.request("workspace/symbol", query="workers")
    assert (symbol["name"], symbol["location"]["uri"]) == (
        "Refresh tokens are single-use",
        shop.lesson.as_uri(),
    )
    editor.configure(clientCommands=["postil.client.recall"])
    assert editor.request("workspace/symbol", query="workers") == []
