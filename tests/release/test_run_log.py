"""Runs as the first release stored them, and as they are stored with their logs. Never regenerate these ledgers."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

STORED = Path(__file__).with_name("run-log")


def ledger(project):
    return contextlib.closing(sqlite3.connect(project.home / "ledger/ledger.sqlite"))


def opened(project, dump):
    shutil.copytree(STORED / "playbooks", project.root / ".postil/playbooks")
    project.commit()
    shutil.copy(STORED / "postil-project-id", project.root / ".git")
    (project.home / "ledger").mkdir(parents=True)
    with ledger(project) as db:
        db.executescript((STORED / dump).read_text())
    return project.open().runs


def test_a_run_of_the_first_release_resumes_and_loses_its_stored_secret(project):
    runs = opened(project, "first-release.sql")
    # The first release read the third step's loop as its first line alone.
    assert runs.get("move").states == ("done", "done", "done", "pending", "pending", "pending")
    assert runs.prepare("move", 4).environment == {"QUEUE": "mail", "API_TOKEN": "made-up-word"}
    assert not [each for each in project.home.rglob("ledger.*") if b"made-up-word" in each.read_bytes()]
    assert [each.step for each in runs.unfinished()] == [1, 4]


def test_the_first_release_can_resume_a_run(project):
    runs = opened(project, "first-release.sql")
    runs.start("headed")
    runs.mark("headed", 1, "done")
    runs.prepare("headed", 2)
    runs.mark("headed", 2, "running", block=1)
    with ledger(project) as db:
        progress = json.loads(db.execute("SELECT state FROM runs WHERE memory LIKE '%headed'").fetchone()[0])
    assert list(progress) == ["started", "params", "states", "finished", "folder"]
    assert set(progress["states"].values()) <= {"pending", "done", "skipped", "failed"}
    # These are its keys for the two prerequisites, which it takes for steps.
    assert progress["states"]["dc3b5bd392d8e45b"] == progress["states"]["3426b6902f075760"] == "done"


def test_a_stored_log_and_the_names_of_variables_are_read(project):
    runs = opened(project, "with-log.sql")
    (run,) = runs.log("move").runs
    assert (run.outcome, [(each.step, each.action, each.exit, each.params) for each in run.events]) == (
        "open",
        [(4, "ran", 0, {"QUEUE": "mail"})],
    )
    assert [each.name for each in runs.prepare("move", 5).needs] == ["API_TOKEN"]
    assert [each.name for each in runs.prepare("move", 5, values={"API_TOKEN": "x"}).needs] == ["BATCH"]
