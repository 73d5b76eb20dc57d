"""With the real model, downloaded once into the tools folder."""

import os
import shutil
from pathlib import Path

import pytest

from postil import Refused
from postil.library.semantic import DEFAULT_MODEL
from postil.search.embedder import Embedder, download
from tests.project import eventually

NOTES = {
    "login": "# Sessions expire\nUsers are signed out when their token is refreshed twice.",
    "disk": "# The volume fills up\nOld log files are never rotated away.",
    "header": "# Backoff\nThe limit lives in parseRetryHeader, beside many unrelated helpers for dates and money.",
    "words": "# Parsing the retry header\nHow we parse a retry header from a response.",
    "long": "# Handbook\n"
    + "The office has plants and a kitchen. " * 90
    + "Invoices are paid by bank transfer monthly. " * 12,
}


@pytest.fixture(scope="module")
def model():
    folder = Path(os.environ.get("POSTIL_TOOLS", Path(__file__).parents[2] / ".tools")) / "minilm"
    if not (folder / "onnx").exists() or not list((folder / "onnx").glob("*.onnx")):
        try:
            download(DEFAULT_MODEL, folder)
        except Refused as error:
            pytest.skip(str(error))
    return folder


@pytest.fixture
def notes(project, model):
    for name, text in NOTES.items():
        project.memory(name, text, tags=f"[{name}x]")
    assert project.ids("storage capacity exhausted") == []
    project.run("semantic", "on", "--model", model)
    return project


def test_recall_by_meaning(notes):
    workspace = notes.open()

    def ids(query, **options):
        return [hit.memory.id for hit in workspace.recall(query, **options).memories]

    assert ids("disk storage capacity exhausted")[0] == "disk"
    assert ids("people keep getting kicked from the account")[0] == "login"
    assert ids("supplier billing payments")[0] == "long"
    assert ids("parseRetryHeader")[0] == "header"
    assert ids("xqzjv wkpfh") == ids("asdfghjkl") == []
    assert "disk" not in ids("disk storage capacity exhausted", tag="loginx")
    notes.run("semantic", "off")
    assert ids("storage capacity exhausted") == []


def test_the_default_model_is_downloaded_and_keywords_answer_when_it_is_gone(project, model):
    project.memory("disk", NOTES["disk"])
    assert project.json("semantic", "on") == {"semantic": True, "model": DEFAULT_MODEL}
    assert project.ids("disk storage capacity exhausted") == ["disk"]
    shutil.rmtree(project.cache / "models")
    reply = project.json("recall", "volume")
    assert reply["total_matches"] == 1 and "keywords alone" in reply["notes"][0]


def test_a_second_worktree_embeds_nothing(notes, monkeypatch):
    notes.commit()
    notes.git("worktree", "add", "-q", "../second")
    embedded = []
    monkeypatch.setattr(Embedder, "embed_memory", lambda self, memory: embedded.append(memory))
    notes.root = notes.root.with_name("second")
    assert notes.ids("disk storage capacity exhausted")[0] == "disk" and embedded == []


def test_a_server_embeds_in_the_background(notes):
    workspace = notes.open()
    workspace.watch()
    notes.memory("pets", "# Dogs\nPuppies may come to work on Fridays.")
    eventually(
        lambda: [hit.memory.id for hit in workspace.recall("canine animals").memories][:1] == ["pets"], 90
    )


def test_a_folder_without_a_model_is_refused(project):
    assert "tokenizer.json" in project.run("semantic", "on", "--model", project.root, status=1).stderr
    assert not (project.home / "config.toml").exists()
