"""An editor for tests: it starts the real server, and speaks plain JSON so that the wire is what is checked."""

import itertools
import json
import os
import subprocess
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import Future
from pathlib import Path

from tests.project import POSTIL, eventually

CURSOR = "‸"
CLIENT_COMMANDS = [
    f"postil.client.{name}" for name in "checkpoint resume standup plan replace versions".split()
]
CLIENT_COMMANDS += [f"postil.client.{name}" for name in ("recall", "remember", "review", "run", "runStep")]
CAPABILITIES = {
    "window": {"showDocument": {"support": True}, "workDoneProgress": True},
    "workspace": {
        "workspaceFolders": True,
        "codeLens": {"refreshSupport": True},
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]},
    },
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "completion": {
            "completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]},
            "completionItemKind": {"valueSet": list(range(1, 26))},
        },
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"relatedInformation": True},
        "rename": {"prepareSupport": True},
    },
}


class Failure(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.error = error


def folder(path):
    return {"uri": Path(path).as_uri(), "name": Path(path).name}


def at(line, character=0):
    return {"line": line, "character": character}


def framed(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Editor:
    def __init__(self, *folders, greet=True, **options):
        self.encoding, self.heard, self.texts, self.choice = "utf-16", defaultdict(list), {}, None
        self._is_bare = False
        self._numbers, self._pending, self._lock = itertools.count(1), {}, threading.Lock()
        self._log, self._logged = tempfile.TemporaryFile("a+b"), 0  # noqa: SIM115
        self.process = subprocess.Popen(
            [*POSTIL, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, cwd=os.sep
        )
        threading.Thread(target=self._listen, daemon=True).start()
        if greet:
            self.initialize(*folders, **options)

    def initialize(self, *folders, encoding="utf-16", capabilities=CAPABILITIES, pid=None, **settings):
        self.encoding, self._is_bare = encoding, not capabilities
        self.initialized = self.request(
            "initialize",
            processId=pid,
            rootUri=None,
            workspaceFolders=list(map(folder, folders)),
            capabilities=capabilities | {"general": {"positionEncodings": [encoding]}},
            initializationOptions=settings,
        )
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.stdin.close()
        self.process.wait(60)
        log = self.log()
        self._log.close()
        assert not log, log

    def log(self):
        """What the server has written to standard error since this was last asked."""
        self._log.seek(self._logged)
        said = self._log.read()
        self._logged += len(said)
        return said.decode()

    def _send(self, **message):
        self.write(framed(**message))

    def write(self, data):
        with self._lock:
            if not self.process.stdin.closed:
                self.process.stdin.write(data)
                self.process.stdin.flush()

    def expect(self, number):
        """The answer to the request with this id."""
        answer = self._pending[number] = Future()
        return answer

    def _listen(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                message = json.loads(stream.read(int(header.split()[1])))
                if "method" in message:
                    self._hear(message)
                elif "error" in message:
                    self._pending.pop(message["id"]).set_exception(Failure(message["error"]))
                else:
                    self._pending.pop(message["id"]).set_result(message["result"])
        for answer in self._pending.values():
            answer.set_exception(EOFError(f"The server has ended. {self.log()}"))

    def _hear(self, message):
        method, params = message["method"], message.get("params")
        self.heard[method].append(params)
        if "id" in message and self._is_bare:
            self._send(id=message["id"], error={"code": -32601, "message": "Method not found"})
        elif "id" in message:
            result = {"success": True} if method == "window/showDocument" else None
            if method == "workspace/applyEdit":
                result = {"applied": True}
            if method == "window/showMessageRequest" and self.choice is not None:
                result = params["actions"][self.choice]
            self._send(id=message["id"], result=result)

    def notify(self, method, **params):
        self._send(method=method, params=params.get("params", params))

    def begin(self, method, **params):
        number = next(self._numbers)
        answer = self.expect(number)
        self._send(id=number, method=method, params=params.get("params", params))
        return answer

    def request(self, method, **params):
        return self.begin(method, **params).result(120)

    def command(self, name, /, **argument):
        return self.request("workspace/executeCommand", command=f"postil.{name}", arguments=[argument])

    def execute(self, command):
        """As a click on a lens or a code action."""
        return self.request(
            "workspace/executeCommand", command=command["command"], arguments=command["arguments"]
        )

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", settings={"postil": settings})

    def change_folders(self, added=(), removed=()):
        event = {"added": list(map(folder, added)), "removed": list(map(folder, removed))}
        self.notify("workspace/didChangeWorkspaceFolders", event=event)

    def settle(self):
        """Wait for the index of the memories, and for that of the commits, which follows it."""
        eventually(lambda: not self.command("status")["indexing"])
        eventually(lambda: "being indexed" not in str(self.command("recall", query="anything").get("notes")))

    def ids(self, query="*", **options):
        return [each["id"] for each in self.command("recall", query=query, **options)["memories"]]

    def open(self, file, text=None):
        """Open a file, or replace its unsaved text. Gives the parameters of a request at the cursor mark."""
        uri = file if isinstance(file, str) else file.as_uri()
        before, _, after = (file.read_bytes().decode() if text is None else text).partition(CURSOR)
        document = {"uri": uri, "version": next(self._numbers)}
        if uri in self.texts:
            self.notify(
                "textDocument/didChange", textDocument=document, contentChanges=[{"text": before + after}]
            )
        else:
            item = document | {"languageId": "", "text": before + after}
            self.notify("textDocument/didOpen", textDocument=item)
        self.texts[uri] = before + after, document["version"]
        last = before.rpartition("\n")[2]
        width = len(last.encode()) if self.encoding == "utf-8" else len(last.encode("utf-16-le")) // 2
        return {"textDocument": {"uri": uri}, "position": at(before.count("\n"), width)}

    def close(self, uri):
        del self.texts[uri]
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def save(self, file):
        self.notify("textDocument/didSave", textDocument={"uri": file.as_uri()})

    def ask(self, feature, file, text=None, **more):
        return self.request(f"textDocument/{feature}", **self.open(file, text), **more)

    def hover(self, file, text):
        found = self.ask("hover", file, text)
        return found and found["contents"]["value"]

    def lenses(self, file):
        """By line and title."""
        found = self.request("textDocument/codeLens", textDocument={"uri": file.as_uri()})
        return {(each["range"]["start"]["line"], each["command"]["title"]): each["command"] for each in found}

    def actions(self, file, line, **context):
        """By title."""
        found = self.request(
            "textDocument/codeAction",
            textDocument={"uri": file.as_uri()},
            range={"start": at(line), "end": at(line)},
            context={"diagnostics": [], **context},
        )
        return {each["title"]: each for each in found}

    def diagnostics(self, file):
        """Those last published."""
        published = self.heard["textDocument/publishDiagnostics"]
        return next((each["diagnostics"] for each in reversed(published) if each["uri"] == file.as_uri()), [])

    def messages(self):
        return [each["message"] for each in self.heard["window/showMessage"]]

    def shown(self):
        return [each["uri"] for each in self.heard["window/showDocument"]]


def edited(text, edits):
    """The text after a list of edits. Only for texts within UTF-16's first plane."""
    starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]
    spans = [
        [starts[end["line"]] + end["character"] for end in (e["range"]["start"], e["range"]["end"])]
        for e in edits
    ]
    for (start, end), edit in sorted(zip(spans, edits, strict=True), key=lambda each: each[0], reverse=True):
        text = text[:start] + edit["newText"] + text[end:]
    return text
