"""What must hold of each parser for any bytes at all."""

import contextlib
import json

from postil import Anchor, BadCall, Home, Refused
from postil.markdown.edit import edit
from postil.markdown.parse import parse
from postil.markdown.steps import steps
from postil.recall import error_matching  # noqa: F401  Imported here so that the fuzzer instruments it.
from postil.search import schema
from postil.store import globs
from tests.project import Project


class Checks:
    def __init__(self, scratch):
        project = Project(scratch / "shop")
        project.write("src/a.py", "class A:\n    def f(self):\n        return 1\n")
        project.memory(
            "a",
            "A phrase: parseRetry 迁移",
            tags="db",
            anchors="src/a.py#A.f",
            symptoms="timed out after 3 s",
        )
        self.workspace = project.open(home=Home(scratch / "home", scratch / "cache"))
        self.workspace.list()
        self.workspace.library.live = True  # Nothing changes, so spare each query its scan.

    def close(self):
        self.workspace.close()

    def header(self, data):
        memory = parse(data)
        assert schema.memory_of(schema.document(schema.entry(memory, "a.md"))).title == memory.title
        json.dumps(memory.to_json(), allow_nan=False)
        for name, value in (
            ("title", "New: title"),
            ("tags", ("b", "c")),
            ("anchors", (Anchor("a.py#f", "v1-1"),)),
        ):
            with contextlib.suppress(Refused):
                edited = parse(edit(data, {name: value}))
                assert getattr(edited, name) == value
                assert (edited.body, edited.id, edited.impact) == (memory.body, memory.id, memory.impact)

    def anchor(self, data):
        text, code = data.decode(errors="replace"), self.workspace.library.code
        code.judge(Anchor(text, "v1-0", "return 1"))
        code.covers(Anchor(text), "src/a.py")
        globs.is_catch_all(text)
        with contextlib.suppress(Refused, BadCall):
            assert code.judge(code.pin(text)).drift == "intact"

    def query(self, data):
        for raw in (False, True):
            reply = self.workspace.recall(data.decode(errors="surrogateescape"), raw=raw, record=False)
            assert reply.tokens_used <= 4000

    def steps(self, data):
        text = data.decode(errors="replace")
        found = steps(text)
        assert [each.number for each in found] == list(range(1, len(found) + 1))
        assert all(1 <= each.line <= each.end <= text.count("\n") + 1 for each in found)
