"""An edit loses nothing: not a comment, an unknown key or a faulty item, at any depth and in any style."""

import itertools
import re
import tempfile
from pathlib import Path
from random import Random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from postil import Anchor, Home, Refused
from postil.markdown.edit import edit, typed
from postil.markdown.parse import parse
from tests.project import Project

CODE = "def pay():\n    return 1\n\n\ndef refund():\n    return 2\n\n\ndef void():\n    return 3\n"
ANCHORS = ["pay.py#pay", "pay.py#refund", "pay.py#void", "pay.py"]


class Writer:
    """Writes values as a person might. Each thing that must outlast an edit holds a word such as `keep7x`."""

    def __init__(self, random):
        self.random, self._numbers = random, itertools.count()

    def word(self):
        return f"keep{next(self._numbers)}x"

    def sometimes(self, value, otherwise=""):
        return value if self.random.random() < 0.4 else otherwise

    def comment(self):
        return self.sometimes(f"  # {self.word()}, [sic]")

    def unknown(self, depth=2):
        shape = self.random.randrange(3) if depth else 0
        return [self.word(), [self.word(), self.word()], depth and {"see": self.unknown(depth - 1)}][shape]

    def shuffled(self, parts):
        return self.random.sample(list(parts), len(parts))

    def record(self, **pairs):
        return dict(self.shuffled((pairs | self.sometimes({"why": self.unknown()}, {})).items()))

    def flow(self, value, indent):
        if isinstance(value, str):
            return self.sometimes(f'"{value}"', value)
        if isinstance(value, dict):
            parts, ends = [f"{key}: {self.flow(part, indent)}" for key, part in value.items()], "{}"
        else:
            parts, ends = [self.flow(part, indent) for part in value], "[]"
        if self.random.random() < 0.6:
            return ends[0] + ", ".join(parts) + ends[1]
        commas = [","] * (len(parts) - 1) + [self.sometimes(",")]
        rows = (
            f"{indent}  {part}{comma}{self.comment()}\n" for part, comma in zip(parts, commas, strict=True)
        )
        return f"{ends[0]}{self.comment()}\n{''.join(rows)}{indent} {ends[1]}"

    def rows(self, value, indent):
        text = ""
        for key, part in value.items() if isinstance(value, dict) else ((None, each) for each in value):
            text += self.sometimes(f"{indent}# {self.word()}\n") if text else ""
            lead = f"{indent}{key}:" if key else f"{indent}-"
            if isinstance(part, str) or self.random.random() < 0.4:
                text += f"{lead} {self.flow(part, indent)}{self.comment()}\n"
            elif key or self.random.random() < 0.1:
                deeper = self.sometimes("", "  ") if key and isinstance(part, list) else "  "
                text += f"{lead}{self.comment()}\n{self.rows(part, indent + deeper)}"
            else:
                text += f"{lead} {self.rows(part, indent + '  ').lstrip()}"
        return text

    def memory(self):
        anchors = [
            self.sometimes(at, self.record(at=at, **self.sometimes({"pin": "v1-00000000"}, {})))
            if "#" in at
            else self.sometimes(at, self.record(at=at))
            for at in self.shuffled(ANCHORS)[: self.random.randint(1, 3)]
        ]
        fields = {
            "anchors": self.shuffled(anchors + self.sometimes([{"path": self.word()}], [])),
            "tags": self.shuffled(["db", "ops", *self.sometimes([{"odd": self.word()}], [])]),
            "symptoms": ["it hangs", "it fails"],
            "params": self.sometimes({"QUEUE": {"default": "mail", "why": self.word()}}, [{"name": "QUEUE"}]),
            "git": self.record(branch="main"),
            "metadata": {"a": {"b": "c", "d": ["e", "f"]}},
            "status": "active",
            "ours": self.unknown(),
        }
        if len(anchors) == 1:
            fields["anchors"] = self.sometimes(anchors[0], fields["anchors"])
        text = f"---\n{self.rows(dict(self.shuffled(fields.items())), '')}---\n# Pay once\n\n{self.word()}\n"
        return text.replace("\n", self.sometimes("\r\n", "\n")).encode()


def kept(data):
    return sorted(re.findall(rb"keep\d+x", data))


WRITERS = st.integers(0, 2**32).map(lambda seed: Writer(Random(seed)))


@settings(max_examples=150)
@given(WRITERS)
def test_changing_a_field_keeps_all_else_inside_it(writer):
    data = writer.memory()
    memory = parse(data)
    repinned = [each._replace(pin=writer.sometimes(None, "v1-11111111")) for each in memory.anchors]
    changes = {
        "anchors": writer.shuffled(
            [*repinned, *writer.sometimes([Anchor("new.py:1-2", "v1-2", "a, b")], [])]
        ),
        "tags": writer.shuffled([*memory.tags, "new"]),
        "symptoms": writer.shuffled([*memory.symptoms, "KeyError: 'id'"]),
        "params": [memory.params[0]._replace(default="sms"), *writer.sometimes(["HOST"], [])],
        "git": {"branch": "fix", "commit": "abc"},
        "metadata": {"a": {"b": "z", "d": ["f", "g", "e"], "h": 1}},
        "status": "resolved",
    }
    for name, value in changes.items():
        after = edit(data, {name: value})
        assert kept(after) == kept(data), after.decode()
        assert getattr(parse(after), name) == typed({name: value})[name]
        assert yaml.load(after.split(b"---")[1], yaml.CBaseLoader)


@given(WRITERS)
def test_removing_an_item_takes_only_its_own_text(writer):
    data = writer.memory()
    gone, *rest = writer.shuffled(parse(data).anchors)
    after = edit(data, {"anchors": rest or ["new.py"]})
    assert parse(after).anchors == (tuple(rest) or (Anchor("new.py"),))

    def others(data):
        items = yaml.load(data.split(b"---")[1], yaml.CBaseLoader)["anchors"]
        items = [each if isinstance(each, dict) else {"at": each} for each in items] if rest else []
        return sorted(
            (each for each in items if each.get("at") != gone.at), key=lambda each: each.get("at", "")
        )

    assert others(after) == others(data)


@settings(max_examples=15)
@given(WRITERS)
def test_every_command_that_writes_keeps_what_it_was_not_asked_to_change(writer):
    with tempfile.TemporaryDirectory() as base, Project(Path(base) / "shop") as project:
        project.write("pay.py", CODE)
        file = project.write(".postil/a.md", data := writer.memory())
        workspace = project.open(home=Home(Path(base) / "home", Path(base) / "cache"))
        commands = [
            lambda: workspace.review.check(fix=True),
            lambda: workspace.review.confirm("a"),
            lambda: workspace.update("a", {"anchors": ANCHORS, "tags": "ops, new, db", "status": "active"}),
            lambda: (workspace.forget("a"), workspace.restore("a")),
            lambda: file.write_text(workspace.review.fixed(str(file), file.read_text())),
        ]
        for command in writer.shuffled(commands):
            command()
            assert kept(file.read_bytes()) == kept(data)
        workspace.review.confirm("a")
        project.write("pay.py", CODE.replace("def pay", "def charge"))
        workspace.review.check(fix=True)
        assert kept(file.read_bytes()) == kept(data)


@pytest.mark.parametrize(
    "before, after",
    [
        (
            "anchors:\n- {at: a#f, why: bills twice}",
            "anchors:\n- {at: a#f, why: bills twice, pin: v1-b}\n- b",
        ),
        ("anchors: [a#f,  # hot\n  c, b]", "anchors: [{at: a#f, pin: v1-b},  # hot\n  b]"),
        (
            "anchors:\n- a#f # hot\n- at: b\n  why: x",
            "anchors:\n- at: a#f # hot\n  pin: v1-b\n- at: b\n  why: x",
        ),
        ("anchors:\n\t- a#f # hot", "anchors:\n  - at: a#f # hot\n    pin: v1-b\n  - b"),
        ("anchors: a#f # hot", "anchors: # hot\n  - at: a#f\n    pin: v1-b\n  - b"),
    ],
)
def test_pinning_keeps_the_form_that_was_typed(before, after):
    changed = edit(f"---\n{before}\n---\n".encode(), {"anchors": [Anchor("a#f", "v1-b"), "b"]})
    assert changed.decode() == f"---\n{after}\n---\n"


@pytest.mark.parametrize(
    "name, good, bad",
    [("anchors", "pay.py", "path: pay.py"), ("tags", "db", "a: b"), ("supersedes", "old", "id: x"),
     ("params", "QUEUE", "{name: A, default: [1]}")],
)  # fmt: skip
def test_a_faulty_item_is_named_and_costs_no_other(name, good, bad):
    memory = parse(f"---\n{name}:\n  - {good}\n  - {bad}\n---\n")
    assert getattr(memory, name) == typed({name: [good]})[name]
    assert [(each.line, name in each.message) for each in memory.problems] == [(4, True)]


def test_a_toml_header_is_read():
    memory = parse('+++\ntitle = "Pay"\ntags = ["db"]\n+++\nBody\n')
    assert (memory.title, memory.tags, memory.body, memory.body_line) == ("Pay", ("db",), "Body\n", 5)


@pytest.mark.parametrize("text", ['+++\r\ntitle = "Pay"\r\n+++\r\n', "# Pay\n\n---\nstatus: active\n---\n"])
def test_no_second_header_is_added(text):
    with pytest.raises(Refused, match=r"a\.md:\d"):
        edit(text.encode(), {"status": "resolved"}, path="a.md")
