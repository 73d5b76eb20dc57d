import json
import os
import pty
import re
import subprocess

import pytest

from postil.cli.main import postil
from tests.project import POSTIL

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e &#27;[2J ![x](http://img.invalid/x.png)"


def on_terminal(project, *arguments):
    leader, follower = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {
        "TERM": "xterm"
    }
    with subprocess.Popen(
        [*POSTIL, *arguments], cwd=project.root, stdout=follower, stderr=follower, env=environment
    ):
        os.close(follower)
        output = b""
        try:
            while chunk := os.read(leader, 4096):
                output += chunk
        except OSError:
            pass
    os.close(leader)
    return output.decode()


def test_the_shape_of_a_reply(project):
    saved = project.json(
        "remember", "Take the lock first.", "--title", "Refresh once", "--tag", '["auth","retries"]'
    )
    reply = project.json("recall", "refresh", "lock")
    assert reply == {
        "query": "refresh lock",
        "memories": [
            {
                "id": saved["id"],
                "title": "Refresh once",
                "kind": "lesson",
                "scope": "project",
                "workspace": "shop",
                "path": ".postil/lessons/refresh-once.md",
                "tags": ["auth", "retries"],
                "status": "active",
                "snippet": "Take the lock first.",
                "freshness": "fresh",
                "drift": "none",
                "review": None,
                "superseded_by": None,
            }
        ],
        "total_matches": 1,
        "omitted": 0,
        "tokens_used": reply["tokens_used"],
        "problems": [],
    }
    assert saved["body"] == "# Refresh once\n\nTake the lock first.\n"


def test_common_flags_go_before_or_after_the_command(project, tmp_path):
    project.memory("a", "Text")
    for arguments in (["-C", "shop", "--json", "list"], ["list", "--json", "-C", "shop"]):
        assert json.loads(project.run(*arguments, cwd=tmp_path).stdout)["total_matches"] == 1


@pytest.mark.parametrize(
    "arguments, status, said",
    [
        (["recall", "nothing"], 0, ""),
        (["show", "absent"], 1, "absent"),
        (["restore", "absent"], 1, "trash"),
        (["remember", "x", "--scope", "team"], 1, "promote"),
        (["remember", "x", "--supersedes", "absent"], 1, "absent"),
        (["remember", " "], 2, "nothing to remember"),
        (["remember", "x", "--impact", "high"], 2, "0 to 1"),
        (["update", "a", "--set", "status"], 2, "FIELD=VALUE"),
        (["recall", "--force"], 2, "put -- before it"),
        (["recall", "--limit", "many"], 2, "whole number"),
        (["recall", "-"], 2, "empty"),
        (["recall", "-C", "absent"], 2, "does not exist"),
        (["recal"], 2, "recal"),
    ],
)
def test_exit_status_and_message(project, arguments, status, said):
    done = project.run(*arguments, "--json", status=status)
    assert said in done.stderr and ("error" in json.loads(done.stdout)) == bool(status)


def test_standard_input(project):
    saved = project.json("remember", "-", stdin="# From a pipe\r\n\r\nThe zeppelin leaks.\r\n")
    assert saved["title"] == "From a pipe"
    log = "noise line\n" * 200_000 + "kind:playbook zeppelin\n"
    assert project.json("recall", "-", stdin=log)["memories"][0]["id"] == saved["id"]


def test_update_sets_and_removes_fields(project):
    file = project.memory("a", "Text\n", topic="old")
    project.run("update", "a", "--set", "tags=db, ops", "impact=0,8", "--set", "topic=")
    assert file.read_text() == "---\ntags: [db, ops]\nimpact: 0.8\n---\nText\n"


def test_edit_opens_the_editor_and_points_out_mistakes(project):
    project.memory("a", "Text", status="active")
    done = project.run("edit", "a", VISUAL="sed -i s/active/activ/")
    assert ".postil/a.md:2" in done.stderr


def test_anchors_are_taken_from_the_current_folder(project):
    project.write("src/a.py", "def f():\n    return 1\n")
    project.commit()
    saved = project.json("remember", "About f", "--anchor", "a.py:2", cwd=project.root / "src")
    assert saved["anchors"][0]["at"] == "src/a.py#f"
    for at in ("a.py:1", "a.py:1:5:"):
        assert project.json("recall", "--at", at, cwd=project.root / "src")["total_matches"] == 1


def test_colour_on_a_terminal_and_none_in_a_pipe(project):
    project.memory("a", "# Title\nText")
    assert "\x1b[1mTitle" in on_terminal(project, "recall", "text")
    assert "\x1b" not in project.run("recall", "text").stdout


@pytest.mark.parametrize(
    "arguments",
    [["recall", "zeppelin"], ["list", "--full"], ["show", "a"], ["recall"], ["show", "a", "--json"]],
)
def test_a_memory_cannot_drive_the_terminal(project, arguments):
    quoted = json.dumps(HOSTILE)
    project.memory(
        "a",
        f"Zeppelin {HOSTILE}",
        title=quoted,
        tags=f"[{quoted}]",
        kind="checkpoint",
        next=quoted,
        impact=quoted,
    )
    output = on_terminal(project, *arguments)
    assert "owned" in output
    assert not any(each in output for each in ("\x1b]", "\x1b[2J", "\x07", "\x9b", "\u202e"))


def test_a_closed_pipe_is_no_error(project):
    for number in range(400):
        project.memory(f"m{number}", f"Text {number} " * 100)
    with subprocess.Popen(
        [*POSTIL, "list", "--full"], cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"rror" not in process.stderr.read()


def test_the_help_groups_every_command_with_the_daily_ones_first(project):
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", project.run("--help").stdout)
    assert listed[:2] == ["recall", "remember"]
    assert sorted(listed) == postil.list_commands(None)
