"""Suggesting commits, and keeping them as memories."""

import os
import subprocess
import sys

import pytest

from postil.model.errors import NotFound, Refused
from tests.project import POSTIL

WHY = "It must not, because the server hangs otherwise. Unfortunately that caused a crash in the reader."


def suggested(project, *given):
    return [each.hash for each in project.open().history.suggest(*given).commits]


def add(project, name, message=None):
    project.write(f"{name}.py", f"def {name}():\n    return fetch_{name}(timeout=30)\n")
    return project.commit(message or f"Fix the {name}\n\n{WHY}")


def test_only_reasons_whose_lines_still_stand(project, fix):
    add(project, "gone")
    undone, moved = add(project, "undone"), add(project, "moved")
    add(
        project, "plain", "Add plain\n\nThis adds a new function that returns the plain thing to its callers."
    )
    project.git("revert", "--no-edit", undone)
    project.write("gone.py", "def other():\n    pass\n")
    project.git("mv", "moved.py", "web/moved.py")
    assert set(suggested(project)) == {fix, moved}
    assert suggested(project, "web/proxy.py") == [fix] and len(suggested(project, None, 1)) == 1
    assert project.open().remember_commit(moved).memory.anchors[0].at == "web/moved.py#moved"


def test_keeping_gives_the_commits_own_words_at_its_lines(project, fix):
    assert [each["commit"] for each in project.json("suggest")["history"]] == [fix]
    assert not (project.root / ".postil").exists()
    row = project.json("remember", "--from", fix[:8], "--tag", "proxy")
    assert (row["title"], row["origin"]) == ("proxy: stop forwarding the user agent", f"git:{fix}")
    assert "Some hosts refuse" in row["body"] and "Signed-off" not in row["body"] and row["tags"] == ["proxy"]
    workspace = project.open()
    reply = workspace.recall(at="web/proxy.py:2", commits=True)
    assert reply.memories[0].drift == "intact" and fix not in [each.hash for each in reply.history]
    with pytest.raises(Refused, match="kept already"):
        workspace.remember_commit(fix)
    with pytest.raises(NotFound):
        workspace.remember_commit("--all")
    workspace.forget(row["id"])
    assert not suggested(project)


def test_a_long_function_is_pinned_at_the_statement(project):
    steps = "".join(f"    step_{number}(job)\n" for number in range(12))
    project.write("job.py", f"def run(job):\n{steps}")
    project.commit()
    project.write("job.py", f"def run(job):\n    # Before anything else\n    job.connection.drain()\n{steps}")
    [anchor] = project.open().remember_commit(project.commit(f"Drain first\n\n{WHY}")).memory.anchors
    assert (anchor.at, anchor.quote) == ("job.py#run", "job.connection.drain()")


def test_what_a_colleague_kept_or_the_user_skipped_is_left_out(project, fix):
    other = add(project, "other")
    project.memory("kept", "Kept.", origin=f"git:{fix}")
    assert suggested(project) == [other]
    project.open().history.skip(other)
    assert not suggested(project)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_each_is_kept_edited_or_skipped(project, fix):
    import pty

    for name in ("one", "two", "three"):
        add(project, name)
    order = suggested(project)
    ours, theirs = pty.openpty()
    editor = {"VISUAL": "sh -c 'echo Edited. >> \"$0\"'"}
    os.write(ours, b"k\ne\ns\n\n")
    with subprocess.Popen(
        [*POSTIL, "suggest"], cwd=project.root, stdin=theirs, stdout=theirs, env=os.environ | editor
    ) as run:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while screen.read(4096):
                pass
            raise OSError("macOS ends a terminal without an error")
    kept = {hit.memory.origin: "Edited." in hit.memory.body for hit in project.open().list("*").memories}
    assert run.returncode == 0 and kept == {f"git:{order[0]}": False, f"git:{order[1]}": True}
    assert suggested(project) == [order[3]]
