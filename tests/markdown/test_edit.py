import difflib

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil import Anchor, Refused
from postil.markdown.edit import compose, edit, typed
from postil.markdown.parse import parse
from postil.model.entry import body_value, value_body

BY_HAND = """\
---
# Kept by the platform team
Title: 'Deploy'   # short
tags: [b, a] # keep
status: active
odd: {x: 0123}
anchors:
- a.py#f
- at: b.py#g   # the hot path
  pin: v1-aa
summary: >
  Folded
  text

impact: 0,8
---

  Indented body
"""


def changed_lines(changes, text=BY_HAND):
    new = edit(text.encode(), changes).decode()
    return [line for line in difflib.ndiff(text.splitlines(), new.splitlines()) if line[0] in "+-"]


@pytest.mark.parametrize(
    "changes, diff",
    [
        ({"status": "resolved"}, ["- status: active", "+ status: resolved"]),
        ({"title": "It's out"}, ["- Title: 'Deploy'   # short", "+ Title: 'It''s out'   # short"]),
        ({"tags": "b, a, no"}, ["- tags: [b, a] # keep", '+ tags: [b, a, "no"] # keep']),
        ({"topic": "ops"}, ["+ topic: ops"]),
        ({"status": None}, ["- status: active"]),
        ({"summary": None}, ["- summary: >", "-   Folded", "-   text"]),
        ({"impact": 0.8, "status": "Active"}, []),
        ({"anchors": ["a.py#f", Anchor("b.py#g", "v1-bb")]}, ["-   pin: v1-aa", "+   pin: v1-bb"]),
        ({"anchors": ["a.py#f", Anchor("b.py#g", "v1-aa"), "c/**"]}, ["+ - c/**"]),
        ({"anchors": [Anchor("b.py#g", "v1-aa")]}, ["- - a.py#f"]),
    ],
)
def test_an_edit_is_the_smallest_diff(changes, diff):
    assert changed_lines(changes) == diff


@pytest.mark.parametrize(
    "encoding, mark",
    [
        *(
            (each, "\ufeff".encode(each))
            for each in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        ),
        *((each, b"") for each in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")),
    ],
)
def test_encoding_and_line_ends_stay(encoding, mark):
    text = "\r\n---\r\ntitle: Café\r\nstatus: active\r\n---\r\nNo last line end"
    expected = text.replace("active\r\n", "resolved\r\ntopic: x\r\n")
    assert edit(mark + text.encode(encoding), {"status": "resolved", "topic": "x"}) == mark + expected.encode(
        encoding
    )


def test_a_plain_file_gets_a_header():
    assert edit(b"# Title\n", {"status": "resolved"}) == b"---\nstatus: resolved\n---\n# Title\n"


def test_a_value_that_needs_quotes_does_not_block_an_edit():
    text = "---\ntitle: Cache: warm first\nstatus: active\n---\n"
    assert changed_lines({"status": "resolved"}, text) == ["- status: active", "+ status: resolved"]


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"---\ntags: [db\n---\n", "a.md:2"),
        (b"---\ntitle: x\n", "never ends"),
        (b"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "merge conflict"),
        (b"---\nstatus: active\nstatus: proposed\n---\n", "lines 2 and 3"),
        ("é€ü".encode() + b"\xff", "UTF-8"),
    ],
)
def test_a_damaged_file_is_never_rewritten(data, cause):
    with pytest.raises(Refused, match=cause):
        edit(data, {"status": "resolved"}, path="a.md")


TEXT = st.text(min_size=1, max_size=20) | st.sampled_from(
    ["no", "1.10", "a: b", "x #y", "- z", "null", "---", "a\n---\nb"]
)
CHANGES = st.one_of(
    st.tuples(st.sampled_from(["title", "summary", "author", "next", "key"]), TEXT | st.none()),
    st.tuples(
        st.sampled_from(["tags", "triggers", "symptoms", "anchors"]),
        st.lists(TEXT.filter(str.strip), max_size=3),
    ),
    st.tuples(st.just("impact"), st.floats(0, 1)),
    st.tuples(st.just("verified"), st.datetimes()),
)


@given(st.lists(CHANGES, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_any_edit_changes_only_its_field(changes, line_end):
    data = BY_HAND.replace("\n", line_end).encode()
    for name, value in changes:
        before, data = parse(data), edit(data, {name: value})
        after = parse(data)
        differing = {key for key in vars(before) if getattr(before, key) != getattr(after, key)}
        assert differing <= {name, "revision", "body_line", *(["title"] if name == "summary" else [])}
        if (wanted := typed({name: value})[name]) is not None:
            assert getattr(after, name) == wanted
        assert b"# Kept by the platform team" in data


@given(TEXT)
def test_other_yaml_readers_see_the_same_text(text):
    assert frontmatter.parse(compose({"title": text}, "Body"))[0] == {"title": text}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=8,
)


@given(JSON)
def test_json_values_come_back_exactly(value):
    memory = parse(compose({"metadata": {"v": value}}, value_body(value)))
    assert repr(body_value(memory.body)) == repr(memory.metadata["v"]) == repr(value)


@pytest.mark.parametrize("new", [True, 1.0, "1"])
def test_values_that_python_takes_for_equal_are_still_written(new):
    data = edit(b"---\nmetadata:\n  a: 1\n---\n", {"metadata": {"a": new}})
    assert repr(parse(data).metadata) == repr({"a": new})
