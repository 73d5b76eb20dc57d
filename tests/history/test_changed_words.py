"""A commit is also found by the code that it changed."""

import pytest

from postil.history import changed_words, indexer
from postil.model.caller import Caller, Trust

REASON = "Wait a little longer\n\nThe ferry's booking office is slow at noon, so the first try timed out."
BEFORE = "def book_passage():\n    a = 1\n    b = 2\n    return old_patience\n"


def found(project, query, **options):
    return [each.hash for each in project.open(**options).recall(query, commits=True).history or ()]


@pytest.fixture
def change(project, fix):
    project.write("ferry.py", BEFORE)
    project.commit("Start")
    project.write("ferry.py", BEFORE.replace("old_patience", "GRACE_SECONDS + walrus"))
    return project.commit(REASON)


@pytest.mark.parametrize(
    "query", ["GRACE_SECONDS", "old_patience", "book_passage", "why are there grace seconds for a walrus"]
)
def test_what_was_added_or_removed_and_the_function_around_it(project, change, query):
    assert found(project, query) == [change]


def test_a_plain_word_alone_and_a_log_match_only_messages(project, change):
    assert not found(project, "walrus")
    assert not found(project, "Starting\nNameError: GRACE_SECONDS walrus\n")


def test_a_message_that_names_it_comes_first(project, change):
    told = project.commit("Halve GRACE_SECONDS\n\nThe queue grew too long, because each caller waited.")
    assert found(project, "GRACE_SECONDS")[0] == told


@pytest.mark.parametrize("caller", [Caller(Trust.TRUSTED, agent=True), Caller(Trust.OWNER, remote=True)])
def test_a_governed_caller_learns_no_name_from_it(project, change, caller):
    assert found(project, "ferry booking office", caller=caller) == [change]
    assert not found(project, "GRACE_SECONDS", caller=caller)


@pytest.mark.parametrize(
    ("path", "padding", "is_read"),
    [
        ("CMakeLists.txt", 0, True),
        ('quai "été"/a b.c', 0, True),
        ('quai "été"/a b.md', 0, False),
        ("a b.md", 0, False),
        (".cursorrules", 0, False),
        ("vendor/tide.c", 0, False),
        ("package-lock.json", 0, False),
        ("table.c", 600_000, False),
    ],
)
def test_only_the_projects_own_code_is_read(project, fix, path, padding, is_read):
    project.write(path, "TIDE_TABLE\n" + ";" * padding)
    added = project.commit(REASON)
    assert found(project, "TIDE_TABLE") == [added] * is_read


def test_each_commit_keeps_its_own_words_whatever_the_files_and_settings(project, fix):
    for setting in ("diff.noprefix=true", "color.ui=always", "diff.external=false", "format.pretty=raw"):
        project.git("config", *setting.split("="))
    project.write(".gitattributes", "* diff\n")
    hashes = {}
    for name, rest in (("ALPHA_ONE", b"\0\xff"), ("BRAVO_TWO", b"\r\n"), ("DELTA_SIX", b"")):
        project.write(f"{len(hashes)}.c", name.encode() + rest)
        hashes[name] = [project.commit(f"{REASON} Day {len(hashes)}.")]
    assert {name: found(project, name) for name in hashes} == hashes


def test_an_old_commit_is_found_by_its_message_alone(project, change, monkeypatch):
    monkeypatch.setattr(indexer, "_HURRIED_BATCH", 1)
    monkeypatch.setattr(indexer, "_BATCH", 1)
    monkeypatch.setattr(indexer, "_RECENT", 1)
    project.write("tide.py", "TIDE_TABLE = 1\n")
    newest = project.commit("Keep a list\n\nIt is costly to fetch each time, because the port is far.")
    assert project.open().recall("ferry booking office", history=True).history[0].hash == change
    assert (found(project, "TIDE_TABLE"), found(project, "GRACE_SECONDS")) == ([newest], [])


def test_numbers_hashes_and_keys_are_no_words():
    diff = "\ndiff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@ main\n-sha256 1000 a1B2c3D4e5f6\n+--dry-run größe"
    assert changed_words.changed_words(diff + "\n\\ No newline at end of file") == "main sha256 dry-run größe"
