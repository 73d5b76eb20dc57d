"""What LSP 3.17 asks of any server: its lifecycle, error codes, the client's capabilities, and URIs."""

import os
import sys

import pytest
from filelock import FileLock

from postil.model.uris import path_of
from postil.store.home import digest
from tests.lsp.client import CAPABILITIES, Editor, at, edited, framed
from tests.lsp.shop import TOKENS
from tests.project import eventually

STATUS = {"command": "postil.status"}
CHANGED = TOKENS.replace("self.exchange(token)", "token")


def code(answer):
    return answer.exception(30).error["code"]


def test_requests_are_refused_before_initialize_and_after_shutdown(shop):
    with Editor(greet=False) as editor:
        editor.open(shop.tokens, "dropped")
        assert code(editor.begin("workspace/executeCommand", **STATUS)) == -32002
        editor.initialize(shop.root)
        assert code(editor.begin("initialize", processId=None, rootUri=None, capabilities={})) == -32600
        editor.settle()
        assert list(editor.lenses(shop.tokens)) == [(1, "Lesson: Refresh tokens are single-use")]
        assert editor.begin("shutdown").result(30) is None
        assert code(editor.begin("workspace/executeCommand", **STATUS)) == -32600
        editor.notify("exit")
        assert editor.process.wait(30) == 0


@pytest.mark.parametrize("greet", [True, False])
def test_exit_without_shutdown_is_a_failure(project, greet):
    with Editor(project.root, greet=greet) as editor:
        editor.write(framed(method="exit"))
        assert editor.process.wait(30) == 1


@pytest.mark.parametrize(
    ("data", "number", "expected"),
    [
        (b"Content-Length: 5\r\n\r\n{oops", None, -32700),
        (b"Content-Length: 2\r\n\r\n[]", None, -32600),
        (framed(id="a", method=7), "a", -32600),
        (framed(id="a", method="$/dance"), "a", -32601),
        (framed(id="a", method="textDocument/formatting", params={}), "a", -32601),
        (framed(id="a", method="textDocument/hover"), "a", -32602),
        (framed(id=0, method="textDocument/hover", params={"position": at(-1)}), 0, -32602),
    ],
    ids=["no JSON", "no object", "no method", "unknown", "not offered", "no params", "wrong params"],
)
def test_a_bad_request_gets_its_error(connect, data, number, expected):
    editor = connect()
    answer = editor.expect(number)
    editor.write(data)
    assert code(answer) == expected
    assert editor.command("status")["name"] == "shop"


def test_headers_come_in_any_case_and_order(connect):
    editor = connect()
    answer, message = editor.expect("a"), framed(id="a", method="workspace/executeCommand", params=STATUS)
    editor.write(b"Content-Type: application/vscode-jsonrpc\r\n" + message.replace(b"-Length: ", b"-length:"))
    assert answer.result(30)["name"] == "shop"


def test_an_argument_that_looks_like_a_message_is_data(connect):
    metadata = {"jsonrpc": "2.0", "method": "ping"}
    arguments = [{"text": "The gateway wants a version", "metadata": metadata}]
    saved = connect().begin("workspace/executeCommand", command="postil.remember", arguments=arguments)
    assert saved.result(30)["metadata"] == metadata


def test_a_newer_clients_values_are_taken(shop):
    newer = {"documentSymbol": {"symbolKind": {"valueSet": [1, 99]}}, "hover": {"contentFormat": ["html"]}}
    capabilities = CAPABILITIES | {"textDocument": CAPABILITIES["textDocument"] | newer}
    other = {"range": {"start": at(6), "end": at(6)}, "message": "token already used", "tags": [1, 9]}
    with Editor(shop.root, capabilities=capabilities, encoding="utf-64") as editor:
        assert editor.initialized["capabilities"]["positionEncoding"] == "utf-16"
        assert editor.actions(shop.tokens, 6, diagnostics=[other])["Seen this before?"]["diagnostics"] == [
            other
        ]


def test_a_cancelled_request_is_still_answered(shop, connect):
    editor, retire = connect(), {"command": "postil.retire", "arguments": [{"ref": "rotate-keys"}]}
    with FileLock(shop.home / "locks" / f"{digest(shop.root / '.postil')}.lock"):
        busy = [editor.begin("workspace/executeCommand", **retire) for _ in range(20)]
        answer = editor.expect("late")
        editor.write(framed(id="late", method="workspace/executeCommand", params=STATUS))
        editor.notify("$/cancelRequest", id="late")
        assert code(answer) == -32800
    assert all(each.result(60) for each in busy)


def test_a_request_is_about_the_text_that_it_was_sent_after(shop, connect):
    editor = connect()
    place = editor.open(shop.tokens, TOKENS.replace("refresh", "ref‸resh"))
    change = {"textDocument": place["textDocument"] | {"version": 10**6}, "contentChanges": [{"text": ""}]}
    for _ in range(10):
        editor.open(shop.tokens, TOKENS)
        answer = editor.expect("a")
        asked = framed(id="a", method="textDocument/hover", params=place)
        editor.write(asked + framed(method="textDocument/didChange", params=change))
        assert answer.result(30)


def test_a_client_gets_only_what_it_can_take(shop):
    draft = shop.memory("lessons/draft", "# Use snake_case *well*\n\nNever `eval`.\n", satus="active")
    capabilities = {"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}
    with Editor(shop.root, capabilities=capabilities) as editor:
        editor.settle()
        contents = editor.ask("hover", shop.lesson, "See [[dr‸aft]]")["contents"]
        assert contents["kind"] == "plaintext"
        assert contents["value"].startswith("Use snake_case") and "\n\nNever eval.\n" in contents["value"]
        assert "**" not in contents["value"] and "\\" not in contents["value"]

        items = editor.ask("completion", shop.lesson, "---\nsta‸\n---\n")["items"]
        assert {type(each["documentation"]) for each in items} == {str}
        items = editor.ask("completion", shop.lesson, "---\nanchors: [‸]\n---\n")["items"]
        assert [(each["label"], each["kind"] <= 18) for each in items] == [("auth/", True)]

        symbols = editor.request("textDocument/documentSymbol", textDocument={"uri": shop.playbook.as_uri()})
        assert [(each["name"], each.get("containerName")) for each in symbols[:2]] == [
            ("Front matter", None),
            ("params", "Front matter"),
        ]
        assert {(each["location"]["uri"], each["kind"] <= 18) for each in symbols} == {
            (shop.playbook.as_uri(), True)
        }

        editor.open(shop.tokens, CHANGED)
        [hint] = eventually(lambda: editor.diagnostics(shop.tokens))
        assert "relatedInformation" not in hint
        assert {type(each["command"]) for each in editor.actions(shop.tokens, 1).values()} == {str}
        assert not editor.actions(draft, 1)
    assert not editor.heard["workspace/codeLens/refresh"]


def test_a_rename_names_the_versions_that_it_edits(shop, connect):
    editor, text = connect(), shop.lesson.read_text().replace("id: single", "id: sin‸gle")
    [change] = editor.ask("rename", shop.lesson, text, newName="once")["documentChanges"]
    uri = shop.lesson.as_uri()
    assert change["textDocument"] == {"uri": uri, "version": editor.texts[uri][1]}
    with Editor(shop.root, capabilities={}) as plain:
        plain.settle()
        edits = plain.ask("rename", shop.lesson, text, newName="once")["changes"][uri]
    assert "id: once\n" in edited(shop.lesson.read_text(), edits)


def test_references_begin_with_the_memory_itself_if_asked(shop, connect):
    found = connect().ask("references", shop.playbook, context={"includeDeclaration": True})
    assert [each["uri"] for each in found] == [shop.playbook.as_uri(), shop.lesson.as_uri()]


@pytest.mark.parametrize("start", ["file://localhost/", "file:/", "FILE:///"])
def test_any_spelling_of_a_local_file_serves(shop, connect, start):
    uri = shop.tokens.as_uri().replace("file:///", start).replace("tokens", "%74okens")
    assert connect().hover(uri, TOKENS.replace("refresh", "ref‸resh"))


@pytest.mark.parametrize("start", ["git:///", "vscode-vfs://github/", "file://[/", "file://elsewhere/"])
def test_what_is_no_local_file_gets_nothing(shop, connect, start):
    uri = shop.tokens.as_uri().replace("file:///", start)
    assert connect().hover(uri, TOKENS.replace("refresh", "ref‸resh")) is None


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/my%20shop/%C3%A9.py", r"C:\my shop\é.py"),
        ("file:///C:/my shop/é.py", r"C:\my shop\é.py"),
        ("file://localhost/c:/a.py", r"C:\a.py"),
        ("file://wsl%24/Debian/a.py", r"\\wsl$\Debian\a.py"),
        ("file:////files/share/a.py", r"\\files\share\a.py"),
    ],
)
def test_a_uri_on_windows(uri, path):
    assert path_of(uri, windows=True) == path


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse or change such names")
@pytest.mark.parametrize("name", ["cafe\u0301 #1?%20", os.fsdecode(b"caf\xe9")], ids=["NFD", "Latin-1"])
def test_a_uri_that_the_server_gives_leads_back_to_its_file(shop, connect, name):
    file = shop.memory(f"lessons/{name}", "# Walruses haul out\n", id="walrus")
    editor = connect()
    assert editor.command("open", ref="walrus")["uri"] == file.as_uri()
    assert editor.command("show", uri=file.as_uri())["id"] == "walrus"


def test_a_file_open_under_two_names_keeps_both_texts(shop, connect, tmp_path):
    (link := tmp_path / "link").symlink_to(shop.root)
    editor, files = connect(), [shop.tokens, link / "auth/tokens.py"]
    for file in files:
        editor.open(file, CHANGED)
    for file in files:  # One is saved, and the editor loads the other again.
        editor.notify(
            "textDocument/didChange",
            textDocument={"uri": file.as_uri(), "version": 10**6},
            contentChanges=[{"range": {"start": at(0), "end": at(0)}, "text": "\n"}],
        )
    assert [line for file in files for line, _ in editor.lenses(file)] == [2, 2]
    eventually(lambda: all(map(editor.diagnostics, files)))
    editor.close(files[1].as_uri())
    eventually(lambda: not editor.diagnostics(files[1]))
    assert editor.diagnostics(files[0])
