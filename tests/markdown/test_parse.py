import codecs
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil import Anchor, Kind, Sensitivity, Status
from postil.markdown.parse import parse
from postil.model.memory import Param

CLEAN = "---\ntitle: Café menu\nstatus: active\ntags:\n  - db\n  - ops\n---\nWarm it first.\n"


def header(*lines):
    return parse("---\n" + "\n".join(lines) + "\n---\nBody\n")


@pytest.mark.parametrize(
    "line, field, meant",
    [
        ("title: Cache: warm first", "title", "Cache: warm first"),
        ("title: [WIP] x", "title", "[WIP] x"),
        ("title: [WIP]", "title", "[WIP]"),
        ('title: "Quoted" start', "title", '"Quoted" start'),
        ("title: `code` first", "title", "`code` first"),
        ("title: !important", "title", "!important"),
        ("title: Long one:\n  and: more", "title", None),
        ("summary: One: two\n  three", "summary", "One: two three"),
        ("author: @ops", "author", "@ops"),
        ("owners: [@ops, @db]", "owners", ("@ops", "@db")),
        ("anchors: *.ts", "anchors", (Anchor("*.ts"),)),
        ("anchors:\n  - **/*.py\n  - a.py#f", "anchors", (Anchor("**/*.py"), Anchor("a.py#f"))),
        ("symptoms:\n  - KeyError: 'id'", "symptoms", ("KeyError: 'id'",)),
        ("symptoms:\n  - error: bad: worse", "symptoms", ("error: bad: worse",)),
        ("supersedes: [[old-one]]", "supersedes", ("old-one",)),
        ("anchors:\n  - at: a.py#f\n\tpin: v1-a", "anchors", (Anchor("a.py#f", "v1-a"),)),
        ("status: Ｐｒｏｐｏｓｅｄ.", "status", Status.PROPOSED),
        ("impact:0.8", "impact", 0.8),
        ("tags: db, ops", "tags", ("db", "ops")),
        ('tags: "#db #ops"', "tags", ("db", "ops")),
        ("tags: #db #ops", "tags", ("db", "ops")),
        ("""tags: '["db","ops"]'""", "tags", ("db", "ops")),
        ("tags: [no, 3.10]", "tags", ("no", "3.10")),
        ("title: 2025-03-01", "title", "2025-03-01"),
        ("status: { accepted }", "status", Status.ACTIVE),
        ("Status: Draft", "status", Status.PROPOSED),
        ("impact: 0,8", "impact", 0.8),
        ("valid-until: 2025-03-05", "valid_until", datetime(2025, 3, 5, tzinfo=UTC)),
        ("params:\n  ENV: Where to deploy", "params", (Param("ENV", "Where to deploy"),)),
        ("params:\n  - name: N\n    default: 010", "params", (Param("N", None, "010"),)),
        ("metadata: {a: 1, b: '1', c: [true, null]}", "metadata", {"a": 1, "b": "1", "c": [True, None]}),
    ],
)
def test_a_value_is_read_as_meant_and_its_neighbours_survive(line, field, meant):
    memory = header("id: one", line, "kind: decision")
    assert (memory.id, memory.kind) == ("one", Kind.DECISION)
    if meant is None:
        assert memory.problems
    else:
        assert getattr(memory, field) == meant
        assert all(problem.severity == "warning" for problem in memory.problems)


def test_unknown_fields_keep_their_text():
    memory = header("owner: @ops", "globs: *.ts", "commit: 0123456", "on: 12:30", "content: x")
    assert memory.extra == {
        "owner": "@ops",
        "globs": "*.ts",
        "commit": "0123456",
        "on": "12:30",
        "content": "x",
    }


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        f"\n \n{CLEAN}".encode(),
        f"<!-- lint\noff -->\n\n{CLEAN}".encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("  - ", "\t- ").encode(),
        CLEAN.replace("title: ", "title:\t").encode(),
        CLEAN.replace("tags:", "Tags:").replace("status: active", "Status: Active").encode(),
        CLEAN.replace("---\n", "--- \n").encode(),
    ],
)
def test_however_a_file_was_saved_it_reads_the_same(data):
    memory = parse(data)
    assert (memory.title, memory.tags, memory.status) == ("Café menu", ("db", "ops"), Status.ACTIVE)
    assert (memory.body.strip(), memory.problems) == ("Warm it first.", ())


@pytest.mark.parametrize(
    "typed",
    ["2025-3-5", "5 March 2025", "2025/03/05", "March 5th, 2025", "5 Mar 2025", "2025-03-05T01:00+01:00"],
)
def test_dates(typed):
    memory = header(f"created: {typed}")
    assert (memory.created, memory.problems) == (datetime(2025, 3, 5, tzinfo=UTC), ())


@pytest.mark.parametrize(
    "line, cause",
    [
        ("created: 03/05/2025", "ambiguous"),
        ("created: 2025-02-30", "not a real date"),
        ("title: Fix #12 first", "starts a comment"),
        ("impact: 7", "from 0 to 1"),
        ("status: activ", "use one of active, proposed"),
        ("tgas: [a]", "Did you mean `tags`"),
        ("id: again", "also set on line 2"),
    ],
)
def test_a_doubtful_value_gets_a_warning_with_its_line_and_cause(line, cause):
    memory = header("id: one", line)
    [problem] = memory.problems
    assert (problem.line, problem.severity, memory.created) == (3, "warning", None)
    assert cause in problem.message


def test_a_hash_in_a_title_is_kept():
    assert header("title: Fix #12 first").title == "Fix #12 first"
    assert header("title: Fix first # a comment").title == "Fix first"


@pytest.mark.parametrize(
    "text, title",
    [
        ("```sh\n# not this\n```\n\n## This one\n", "This one"),
        ("Underlined\n===\n\ntext", "Underlined"),
        ("---\nsummary: The gist\n---\nFirst line", "The gist"),
        ("\nFirst line\nSecond", "First line"),
        ("# C#\n", "C#"),
        ("", "note"),
    ],
)
def test_default_title(text, title):
    assert parse(text, "note.md").title == title


def test_defaults_come_from_the_folder():
    memory = parse("Text", "billing/playbooks/refund.md")
    assert (memory.id, memory.kind, memory.topic) == ("billing/playbooks/refund", Kind.PLAYBOOK, "billing")


def test_prose_between_two_rules_is_no_front_matter():
    memory = parse("---\nJust a thought\n---\nMore")
    assert "Just a thought" in memory.body and not memory.problems


def test_conflict_markers_count_only_outside_a_fence():
    conflict = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n"
    assert [(each.code, each.line) for each in parse(f"# T\n{conflict}").problems] == [("conflict", 2)]
    assert not parse(f"# T\n```\n{conflict}```\n").conflicted


@pytest.mark.parametrize(
    "text",
    [
        "---\nsensitivity: secrte\n---\n",
        "<!-- lint off -->\n---\nsensitivity: secret\n---\n",
        "Draft\n---\nsensitivity: secret\n---\n",
        '+++\nsensitivity = "secret"\n+++\n',
        "---\nsensitivty: secret\n---\n",
        "---\nsensitivity: secret\nNo end",
        "---\nsensitivity: secret\nsensitivity: public\n---\n",
        "---\nsensitivity: secret\nx: " + "[" * 40 + "]" * 40 + "\n---\n",
    ],
)
def test_a_faulty_header_never_lowers_sensitivity(text):
    assert parse(text).sensitivity is Sensitivity.SECRET


def test_modest_aliases_work():
    assert header("domain: &d [a, b]", "tags: *d").tags == ("a", "b")


FRAGMENTS = st.sampled_from(
    [
        *"-:[]{}#&*!|>'\"%@`,?\t\r\n\0\ufeff\u2028 a1",
        "---\n",
        "tags: ",
        "title: ",
        "anchors:\n  - ",
        "git: ",
        "```",
    ]
)


@given(st.lists(FRAGMENTS, max_size=40).map("".join), st.binary(max_size=20))
def test_any_text_parses(text, noise):
    for data in (text.encode() + noise, f"---\n{text}\n---\n".encode(), noise):
        memory = parse(data)
        assert memory.title and memory.id
        assert all(problem.line >= 1 for problem in memory.problems)


def test_a_listed_param_may_have_keys_of_its_own():
    assert [each.name for each in header("params: [{name: TAG, note: ask first}]").params] == ["TAG"]
    assert [each.name for each in header("params: {name: who, host: where}").params] == ["name", "host"]
