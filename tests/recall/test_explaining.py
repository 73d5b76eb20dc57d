"""Whether a memory explains an error, or only shares words with it."""

import subprocess
import sys

import pytest

from postil.model.error_lines import error_lines


@pytest.mark.parametrize(
    ("output", "stated"),
    [
        (
            "a.py:3: in f\nE   KeyError: 'id'\nE   more detail\nFAILED a.py::f - KeyEr...",
            "E   KeyError: 'id'",
        ),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nshop.Full: no seat',
            "shop.Full: no seat",
        ),
        (
            "npm error Missing script: x\nnpm error A complete log of this run is in",
            "npm error Missing script: x",
        ),
        ("error[E0308]: mismatched types\nerror: could not compile `shop`", "error[E0308]: mismatched types"),
        ("thread 'main' panicked at src/main.rs:1:9:\nno price list\nnote: run with", "no price list"),
        ("go: downloading a v1\n./main.go:2:14: undefined: fare", "./main.go:2:14: undefined: fare"),
        ("\x1b[31ma.ts(1,7): error TS2322: Wrong.\x1b[0m", "a.ts(1,7): error TS2322: Wrong."),
        ("hint: pull first\nfatal: no upstream", "fatal: no upstream"),
        ("web-1  | 2026-03-01 09:00:01,120 ERROR pool is empty", "ERROR pool is empty"),
        ("bash: line 1: kubectl: command not found", "bash: line 1: kubectl: command not found"),
        ("12 passed, 0 errors\ntest_error_page PASSED\nwarning: unused variable: `error`", None),
        ('try:\n    error: str = f()\nexcept KeyError:\n    raise ValueError("bad")', None),
        ('a.py:12:    raise OSError("permission denied")\nERROR = 3', None),
    ],
)
def test_the_line_that_states_an_error(output, stated):
    assert error_lines(output) == ([stated] if stated else [])


def reasons(project, error):
    reply = project.open().recall(error, raw=True).to_json()
    found = {row["id"]: row.get("matched_by") for row in reply["memories"]}
    assert all(bool(row.get("explains")) == bool(found[row["id"]]) for row in reply["memories"])
    assert reply["explained"] == any(found.values())
    return found


@pytest.mark.parametrize(
    ("text", "error", "explains"),
    [
        ("Saw `connect ECONNREFUSED 10.0.0.7:6543`.", "Error: connect ECONNREFUSED 127.0.0.1:5432", True),
        ("ECONNREFUSED means that Docker is down.", "connect ECONNREFUSED", True),
        ("`go.mod requires go >= 1.22`: upgrade.", "go: go.mod requires go >= 1.26 (running go 1.21)", True),
        (
            "Git refuses to merge histories that are unrelated.",
            "fatal: refusing to merge unrelated histories",
            True,
        ),
        (
            "If it says `not a git repository`, mount it.",
            "fatal: not a git repository (or any parent): .git",
            True,
        ),
        ("`Event loop is closed` comes from the fixture.", "RuntimeError: Event loop is closed", True),
        ("We saw `mismatched types` after the bump.", "error: mismatched types", True),
        ("错误:数据库迁移失败,请先解锁。", "ERROR: 第3次数据库迁移失败", True),
        ("We connect through the proxy.", "connect ECONNREFUSED", False),
        (
            "`'NoneType' object has no attribute 'id'`",
            "AttributeError: 'NoneType' object has no attribute 'strip'",
            False,
        ),
        ("A SeatMap has a layout.", "AttributeError: 'SeatMap' object has no attribute 'layout'", False),
        ("Go requires a review.", "go: go.mod requires go >= 1.26", False),
        ("`KeyError: 'name'` means an old client.", "KeyError: 'user_id'", False),
        ("Cannot find module 'express': install it.", "Error: Cannot find module 'lodash'", False),
        (
            "Merge often. " + "Other words. " * 60 + "Histories are unrelated.",
            "fatal: merge unrelated histories",
            False,
        ),
        ("A page that is not found gives an error.", "error: not found", False),
    ],
)
def test_a_memory_explains_an_error_if_it_holds_its_telling_words(project, text, error, explains):
    project.memory("note", f"# Note\n{text}", anchors=["main.go"])
    assert reasons(project, error) == {"note": "words" if explains else None}


def test_symptoms_and_frames_explain_and_come_first_but_a_file_is_not_enough(project):
    project.write("app.py", "def book():\n    return {}['seat']\n\nbook()\n")
    project.memory("similar", "# Book a seat\nThe app books a seat.", impact=1)
    project.memory("file", "Runs nightly.", anchors=["app.py"])
    project.memory("symbol", "Lazy.", anchors=["app.py#book"])
    project.memory("old", "Warm it.", symptoms="[\"KeyError: 'seat'\"]")
    project.memory("new", "Load it first.", supersedes="old")
    error = subprocess.run(
        [sys.executable, "app.py"], cwd=project.root, capture_output=True, text=True
    ).stderr
    found = reasons(project, error)
    assert found == {"new": "symptom", "symbol": "frame", "file": None, "similar": None}
    assert set([*found][:2]) == {"new", "symbol"}
    assert "explained" not in project.open().recall(error).to_json()


def test_the_command_shows_what_explains_and_folds_the_rest(project):
    project.memory("proxy", "# Proxy\nWe connect through it.")
    error = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    shown = project.run("recall", "-", stdin=error).stdout
    assert "No memory explains this" in shown and "Proxy" not in shown and "--similar" in shown
    project.memory("docker", "# Start Docker\nOr you get connect ECONNREFUSED.")
    shown = project.run("recall", "-", stdin=error).stdout
    assert "Start Docker" in shown and "No memory" not in shown and "Proxy" not in shown
    shown = project.run("recall", "-", "--similar", stdin=error).stdout
    assert shown.index("Start Docker") < shown.index("share words") < shown.index("Proxy")
