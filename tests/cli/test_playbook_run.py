"""`postil run`, as a process."""

import os
import pty
import subprocess

import pytest

from tests.playbooks.runbook import RUNBOOK, trace
from tests.project import POSTIL, eventually


def playbook(project, *scripts, **fields):
    steps = "".join(f"1. Do {n}\n```sh\n{script}\n```\n" for n, script in enumerate(scripts, 1))
    project.memory("playbooks/job", f"# Job\n\n{steps}", **fields)
    project.commit()


def made(project):
    return sorted(each.relative_to(project.root).as_posix() for each in project.root.rglob("*.txt"))


@pytest.mark.parametrize(
    ("answers", "status"), [("", 1), ("\n\n", 1), ("q\n", 0), ("n\n", 0), ("s\n", 0), ("d\n", 0)]
)
def test_nothing_runs_without_a_yes(project, answers, status):
    playbook(project, "touch a.txt")
    assert "touch a.txt" in project.run("run", "job", stdin=answers, status=status).stdout
    assert made(project) == []


def test_json_and_status_run_nothing(project):
    playbook(project, "touch a.txt")
    assert project.json("run", "job", stdin="y\n")["steps"][0]["blocks"][0]["script"] == "touch a.txt"
    assert "not started" in project.run("run", "job", "--status", stdin="y\n").stdout
    assert made(project) == []


def test_values_are_data_and_carry_over(project):
    playbook(project, "cat; Tag=v$VERSION", 'echo "$Tag $WHO $REGION" > a.txt', params="[VERSION, WHO]")
    project.run("run", "job", "--param", "VERSION=1; touch b.txt", stdin="$(touch c.txt)\ny\ny\neu\n")
    assert (project.root / "a.txt").read_text() == "v1; touch b.txt $(touch c.txt) eu\n"
    assert made(project) == ["a.txt"]


@pytest.mark.parametrize("failing", ["test -e ok\ntouch b.txt", "test -e ok | cat; touch b.txt"])
def test_it_stops_at_a_failing_step_and_resumes_there_in_the_same_folder(project, failing):
    playbook(project, "mkdir out && cd out", failing, "touch c.txt")
    assert "Step 2 failed" in project.run("run", "job", stdin="y\ny\ny\n", status=1).stderr
    assert made(project) == []
    assert [step["state"] for step in project.json("run", "job")["steps"]] == ["done", "failed", "pending"]
    project.write("out/ok", "")
    assert "Finished" in project.run("run", "job", stdin="y\ny\n").stdout
    assert made(project) == ["out/b.txt", "out/c.txt"]


def test_a_step_that_rewrites_the_playbook_does_not_change_the_run(project):
    playbook(project, "rm .postil/playbooks/job.md", "touch a.txt")
    assert "Finished" in project.run("run", "job", stdin="y\ny\n").stdout
    assert made(project) == ["a.txt"]


def test_text_is_inert_and_placeholders_are_pointed_out(project):
    project.memory(
        "playbooks/job", "# Job \x1b[2J\n1. Look \x1b[8m\n\n\x1b]0;x\x07\n```sh\nlogs <pod name>\n```"
    )
    done = project.run("run", "job", stdin="d\n")
    assert "\x1b" not in done.stdout and "\\x1b[8m" in done.stdout
    assert "<pod name>" in done.stderr


def test_keys_typed_during_a_command_do_not_approve_the_next(project):
    playbook(project, "touch a.txt; until test -e go; do sleep 0.05; done", "touch b.txt")
    keyboard, terminal = pty.openpty()
    screen = project.root / "screen"
    with (
        screen.open("w") as output,
        subprocess.Popen([*POSTIL, "run", "job"], cwd=project.root, stdin=terminal, stdout=output) as process,
    ):
        try:
            os.write(keyboard, b"y\n")
            eventually(lambda: made(project))
            os.write(keyboard, b"y\n")
            project.write("go", "")
            eventually(lambda: screen.read_text().count("Run this?") == 2)
            os.write(keyboard, b"q\n")
            assert process.wait(30) == 0
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert made(project) == ["a.txt"]


def test_a_failure_offers_the_rollback_and_a_resumed_run_asks_for_what_it_lacks(project):
    project.memory("playbooks/job", RUNBOOK)
    project.commit()
    said = project.run("run", "job", stdin="d paged by Kim\ny\ny\n2\ny\n", status=1).stdout
    assert "You are on call" in said and "2. Rollback" in said and "Finished" not in said
    assert trace(project) == ["build", "switch 41 web", "rollback"]
    project.write("healthy", "")
    assert "$target is not set" in project.run("run", "job", stdin="y\n", status=1).stderr
    said = project.run("run", "job", stdin="a\ny\ny\ns\n").stdout
    assert "Finished" in said and "1 skipped (step 3)" in said
    assert trace(project)[3:] == ["build", "switch 41 web"]
    (run,) = project.json("run", "job", "--log")["runs"]
    assert (run["outcome"], run["events"][0]["note"]) == ("finished", "paged by Kim")
    assert [each["exit"] for each in run["events"]] == [None, 0, 1, 0, 0, 0, None]


@pytest.mark.parametrize(("answer", "expected"), [("r", ["1 mail", "1 sms"]), ("g", ["1 mail", "2 sms"])])
def test_a_changed_param_inherits_ticks_only_when_told_to(project, answer, expected):
    playbook(project, "echo 1 $QUEUE >> trace", "echo 2 $QUEUE >> trace", params="[QUEUE]")
    project.run("run", "job", "--param", "QUEUE=mail", stdin="y\nq\n")
    assert "QUEUE=mail" in project.run("run", "job", "--param", "QUEUE=sms", stdin=f"{answer}\ny\nq\n").stdout
    assert trace(project) == expected


def test_from_a_step_and_one_step_on_request(project):
    project.memory("playbooks/job", RUNBOOK)
    project.write("healthy", "")
    said = project.run("run", "job", "--from", "switch", stdin="y\n9\ndb\ns\n").stdout
    assert "1 optional (step 4)" in said
    project.run("run", "job", "--step", "rollback", stdin="y\n")
    assert trace(project) == ["switch 9 db", "rollback"]
    assert "The run went on from step 3" in project.run("run", "job", "--log").stdout


def test_a_block_that_cannot_be_run_here_is_left_to_the_person(project):
    project.memory("playbooks/job", "1. Go\n```sh {cwd=nowhere}\ntouch a.txt\n```\n")
    assert (
        "job.md:2: the `cwd` nowhere is not a folder"
        in project.run("run", "job", stdin="y\n", status=1).stderr
    )
    assert "Finished" in project.run("run", "job", stdin="d\n").stdout
    assert made(project) == []
