"""What must hold of each parser for any bytes at all."""

import contextlib
import json
import os
import re
from itertools import pairwise

from postil import Anchor, BadCall, Home, Refused
from postil.hooks import events
from postil.hooks.agents import AGENTS
from postil.hooks.patches import edits_in
from postil.hooks.shell_commands import call_of
from postil.markdown import sections, shell
from postil.markdown.edit import edit
from postil.markdown.encoding import unix_lines
from postil.markdown.mentions import mentions, paragraph
from postil.markdown.parse import parse
from postil.markdown.spans import spots
from postil.markdown.step_parts import parts
from postil.markdown.steps import steps
from postil.model.error_lines import error_lines
from postil.recall import error_matching, stack_frames  # noqa: F401  So that the fuzzer instruments both.
from postil.search import entries, schema
from postil.store import globs
from postil.teams.merging import merge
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
        assert schema.memory_of(schema.document(entries.entry(memory, "a.md"))).title == memory.title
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

    def edit(self, data):
        """Adding to a list loses no word of the file, and changes no other field."""
        data = data.replace(b"\0", b"")  # Or it may be UTF-16, in which the words cannot be searched for.
        memory = parse(data)
        for name, value in (
            ("tags", (*memory.tags, "new")),
            ("symptoms", (*memory.symptoms, "KeyError: 'id'")),
            (
                "anchors",
                (*(each._replace(pin=each.pin or "v1-1") for each in memory.anchors), Anchor("n.py")),
            ),
        ):
            if len(value) == 1:  # A value that cannot be read at all is replaced, as was asked.
                continue
            with contextlib.suppress(Refused, BadCall):
                after = edit(data, {name: value})
                assert set(re.findall(rb"keep\d", data)) <= set(re.findall(rb"keep\d", after)), after
                edited = parse(after)
                assert (edited.body, edited.title, edited.params) == (
                    memory.body,
                    memory.title,
                    memory.params,
                )

    def steps(self, data):
        text = unix_lines(data.decode(errors="replace"))
        found = steps(text)
        assert [each.number for each in found] == list(range(1, len(found) + 1))
        assert all(1 <= each.line <= each.end <= text.count("\n") + 1 for each in found)
        assert all(step.end < after.line for step, after in pairwise(found))
        held = [block.line for step in found for block in step.blocks]
        assert held == [block.line + 1 for block in parts(text).blocks]
        for step in found:
            assert all(step.line <= block.line <= block.end <= step.end for block in step.blocks)
            assert all(step.prose(number) is not None for number in range(1, len(step.blocks) + 2))

    def shell(self, data):
        """A script holds only rows of its block, or the ends of them."""
        code = data.decode(errors="replace")
        for language in ("", "sh", "console", "powershell"):
            if script := shell.script_of(language, code):
                assert all(row in code for row in script.split("\n"))
                read, assigned = shell.variables(script, language)
                assert all(name in script for name in (*read, *assigned, *shell.placeholders(script)))

    def links(self, data):
        text = unix_lines(data.decode(errors="replace"))
        memory = parse(text)
        for span in spots(text, memory):
            assert 0 <= span.extent[0] <= span.start <= span.end <= span.extent[1] <= len(text)
            if link := span.link:
                assert text[link.start : link.end] == link.target
                assert text.startswith(link.heading, link.heading_start) or not link.heading
                if section := sections.find(memory.body, link.heading):
                    assert section.row <= memory.body.count("\n")
                    assert sections.text_of(memory.body, section) in memory.body
        for each in mentions(text):
            assert text.startswith(each.written, each.start)
            assert paragraph(text, each.start) is not None

    def event(self, data):
        """Only a ValueError, whose text `postil doctor` shows, may come of an event."""
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            return
        for name, agent in AGENTS.items() if isinstance(event, dict) else ():
            events.conversation_of(name, event)
            for tools in agent.tools.values():
                known = {"hook_event_name": agent.events[0], "tool_name": tools[0], "cwd": "/shop"}
                try:
                    self._holds_absolute_paths(events.tool_call(agent, event | known))
                except ValueError as error:
                    assert str(error) == "the tool's input names no file"

    def command(self, data):
        text = data.decode(errors="replace")
        self._holds_absolute_paths(call_of(text, str(self.workspace.root), "output"))
        for each in edits_in(text, "/shop"):
            assert all(row in text for row in f"{each.old}\n{each.new}".split("\n"))

    @staticmethod
    def _holds_absolute_paths(call):
        assert all(os.path.isabs(each.file) for each in (*call.reads, *call.edits))

    def output(self, data):
        text, code = data.decode(errors="replace"), self.workspace.library.code
        lines = error_lines(text)
        assert len(set(lines)) == len(lines) <= 12 and all(lines)
        for frame in stack_frames.located(text, code):
            assert (self.workspace.root / frame.path).is_file()
            assert frame.line_in(code.source(frame.path)) >= 0

    def merge(self, data):
        """Each byte is a line and what the two sides did to it. Without a conflict, neither side's change is lost."""
        base, mine, theirs = [], [], []
        for at, byte in enumerate(data[:40]):
            base.append(line := ("", "```", f"line {at}", f"line {at}")[byte & 3] + "\n")
            for side, name, action in ((mine, "mine", byte >> 2 & 7), (theirs, "theirs", byte >> 5)):
                new = f"{name} {at}\n"
                side += {0: [], 1: [new], 2: [line, new]}.get(action, [line])
        text, conflict = merge("".join(base), "".join(mine), "".join(theirs))
        if not conflict:
            wanted = {*mine, *theirs} - ({*base} - ({*mine} & {*theirs}))
            lines = [each for each in text.splitlines(keepends=True) if " " in each]
            assert sorted(lines) == sorted(each for each in wanted if " " in each)
