from tests.history.proxy import PROXY, QUESTION, TITLE, commit_fix
from tests.lsp.client import at
from tests.project import eventually


def test_commits_come_with_words_but_at_a_line_only_when_asked(project, connect):
    fix = commit_fix(project)
    editor, file = connect(), project.root / "web/proxy.py"
    [row] = eventually(lambda: editor.command("recall", query=QUESTION, budget=0).get("history"))
    assert (row["commit"], row["label"], row["badges"][0]) == (fix, TITLE, f"commit {fix[:10]}")
    assert "history" not in editor.command("recall", query=QUESTION, commits=False)
    here = {"here": True, "uri": file.as_uri(), "position": at(1)}
    assert "history" not in editor.command("recall", **here)
    assert editor.command("recall", history=True, **here)["history"][0]["commit"] == fix
    editor.open(file, f"\n\n\n{PROXY}")
    assert editor.command("recall", why=True, **here | {"position": at(4)})["history"][0]["commit"] == fix


def test_an_empty_workspace_leads_to_suggestions_until_one_is_kept(project, connect):
    fix = commit_fix(project)
    editor = connect()
    assert editor.command("status")["suggests"]
    page = editor.command("suggest", **editor.command("recall", query="*", budget=0)["suggests"])
    assert [each["commit"] for each in page["history"]] == [fix]
    [actions] = [block["actions"] for block in page["blocks"] if block["actions"]]
    assert [each["title"] for each in actions] == ["Keep as Memory", "Keep and Edit", "Skip"]
    row = editor.command("keep.edit", **actions[1]["arguments"][0])
    assert "at web/proxy.py#forward" in row["message"] and editor.shown() == [row["uri"]]
    assert not editor.command("status")["suggests"] and not editor.command("suggest")["history"]
    assert "Kept as a memory" in editor.command("commit", commit=fix)["markdown"]


def test_a_message_cannot_take_effect(project, connect):
    project.commit("[x](command:evil) <b>\n\n```\n![x](https://example.com/x.png)")
    text = connect().command("commit", commit="HEAD")["markdown"]
    assert r"\[x\](command:evil) \<b" in text and "````text\n```\n![x]" in text


def test_the_sidebar_lists_mentions_after_anchored_memories(project, connect):
    file = project.write("web/proxy.py", PROXY)
    project.write("AGENTS.md", "# Rules\n\nBe brief.\n\nNever log in `web/proxy.py`.")
    project.memory("own", "About it.", anchors="[web/proxy.py]")
    rows = connect().command("overview", uri=file.as_uri())["file"]
    assert [(row["id"], "mentions it" in row["badges"]) for row in rows] == [
        ("own", False),
        ("AGENTS.md", True),
    ]
    assert rows[1]["snippet"] == "Never log in `web/proxy.py`."
