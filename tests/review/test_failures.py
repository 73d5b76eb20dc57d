"""The errors that an editor shows for unopened memories are those of `check`."""

import os

import pytest

from postil import Refused
from postil.review import failures

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def errors(project, workspace):
    workspace.failures.renew()
    shown = {each for found in workspace.failures.known.values() for each in found}
    assert shown == {each for each in project.open().review.check().problems if each.severity == "error"}
    return sorted((os.path.basename(each.path), each.code) for each in shown)


def test_each_memory_of_a_long_cycle_fails_once_it_is_closed(project):
    for name, older in ("ab", "bc", "cd"):
        project.memory(name, "Text", supersedes=older)
    project.memory("d", "Text")
    workspace = project.open()
    assert errors(project, workspace) == []
    project.memory("d", "Text", supersedes="a")
    assert errors(project, workspace) == [(f"{name}.md", "supersession-cycle") for name in "abcd"]
    project.memory("b", "Text")
    assert errors(project, workspace) == []


def test_a_later_start_reads_only_what_has_changed_or_was_wrong(project, monkeypatch):
    monkeypatch.setattr(failures, "_FEW", 2)
    for number in range(5):
        project.memory(f"sound{number}", "Text")
    project.memory("leak", f"Use {TOKEN}")
    project.memory("twin", "Text", id="sound0")
    project.memory("steps", "1. Run it", kind="playbook", params="[PATH]")
    expected = [
        ("leak.md", "credential"),
        ("sound0.md", "duplicate-id"),
        ("steps.md", "param"),
        ("twin.md", "duplicate-id"),
    ]
    assert errors(project, project.open()) == expected
    project.memory("sound1", f"Use {TOKEN} too")
    read, saved_text = set(), failures.saved_text
    monkeypatch.setattr(
        failures, "saved_text", lambda file: read.add(os.path.basename(file)) or saved_text(file)
    )
    assert errors(project, project.open()) == sorted([*expected, ("sound1.md", "credential")])
    assert read == {"leak.md", "sound0.md", "sound1.md", "steps.md", "twin.md"}


def test_a_look_that_fails_is_made_again(project, monkeypatch):
    project.memory("leak", f"Use {TOKEN}")
    workspace = project.open()

    def fail(*_):
        raise Refused("The index cannot be used.")

    with monkeypatch.context() as patch, pytest.raises(Refused):
        patch.setattr(failures.UnsavedCheck, "problems_in", fail)
        workspace.failures.renew()
    assert errors(project, workspace) == [("leak.md", "credential")]
