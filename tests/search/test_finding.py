import os
import shutil
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.search import read_files

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"


@pytest.fixture
def shelf(project):
    for name, text in {
        "filler": "Lunch is at noon on the terrace.",
        "other": "The printer jams when damp.",
    }.items():
        project.memory(name, text)
    return project


@pytest.mark.parametrize(
    "text, query",
    [
        ("We saw error: timeout twice", "error: timeout"),
        ("Use std::io here", "std::io"),
        ("Just don't", "don't"),
        ("Just don’t", "don't"),
        ("Never push with --force", "--force"),
        ("Call retry(3) once", "retry("),
        ("See https://wiki.example.invalid/ops/deploy?x=1", "https://wiki.example.invalid/ops/deploy?x=1"),
        ('A lone "quote', '"quote'),
        ("HTTP status:500 means ours", "status:500"),
        ("Built with C++", "c++"),
        ("数据库迁移失败", "迁移"),
        ("数据库迁移失败", "库"),
        ("デプロイの手順を確認する", "手順"),
        ("先运行migrate命令", "migrate"),
        ("Meet at the café", "cafe"),
        (unicodedata.normalize("NFD", "Meet at the café"), "café"),
        ("Meet at the cafe", "CAFÉ"),
        ("Die Straße in Łódź", "strasse lodz"),
        ("Call parseRetryHeader", "header"),
        ("Call parseRetryHeader", "parse_retry_header"),
        ("Start the HTTPServer", "server"),
        ("Start the HTTPServer", "httpserver"),
        ("Hosted on GitHub", "github"),
        ("Upgrade to v2.7.1", "2.7.1"),
        (f"Broken by {HASH}", HASH),
        (f"Broken by {HASH}", HASH[:8]),
        ("Retries were exhausted", "how do I retry?"),
        ("Keep retrying", "retryi"),
        ("The migration locks", "migr"),
        ("The migration locks", "migartion "),
        ("The certificate expired", "certifcate expird"),
    ],
)
def test_the_memory_that_holds_it_is_found_first(shelf, text, query):
    shelf.memory("wanted", text)
    assert shelf.ids(query)[:1] == ["wanted"]


@pytest.mark.parametrize("query", ["zxqvbn", "迁移", "!!!", '"'])
def test_nonsense_finds_nothing(shelf, query):
    shelf.memory("near", "移动端")
    assert shelf.ids(query) == []


def test_a_whole_identifier_ranks_above_its_parts(shelf):
    shelf.memory(
        "parts", "# Parse the retry header\nParse each retry header; a retry header is easy to parse."
    )
    shelf.memory("whole", "# Backoff\n" + "Some more words. " * 40 + "It is in parseRetryHeader.")
    assert shelf.ids("parseRetryHeader") == ["whole", "parts"]


def test_no_word_is_required_but_a_full_match_comes_first(shelf):
    shelf.memory("key", "# Rotate signing key\nRotate the signing key.", impact=1)
    assert shelf.ids("rotate signing certificate") == ["key"]
    shelf.memory("certificate", "Filler words. " * 80 + "Rotate the signing certificate.", impact=0)
    assert shelf.ids("rotate signing certificate") == ["certificate", "key"]


def test_completed_words_are_scored(shelf):
    shelf.memory("once", "# Notes\nA deployment, among many other things that we do here.")
    shelf.memory("about", "# Deployment\nA deployment follows the deployment checklist.")
    assert shelf.ids("deplo") == ["about", "once"]


def test_a_phrase_must_match(shelf):
    shelf.memory("yes", "Take the lock first")
    shelf.memory("no", "First, the lock: take it")
    assert shelf.ids('"take the lock"') == ["yes"]


@pytest.mark.parametrize("field", ["summary", "tags", "symptoms", "triggers", "anchors"])
def test_fields_are_searched(shelf, field):
    shelf.memory("wanted", "# Title", **{field: "zeppelin"})
    assert shelf.ids("zeppelin") == ["wanted"]


@pytest.mark.parametrize("filler", ["Nothing of note here. ", "Ça ne fait rien, İşte. ", "这里没有什么。"])
def test_the_snippet_is_the_best_passage(project, filler):
    project.memory("long", f"# Long\nA pool. {filler * 80}The pool leaks under retries. {filler * 80}")
    [hit] = project.open().recall("pool leak retry").memories
    assert "The pool leaks under retries." in hit.snippet and len(hit.snippet) <= 240


def test_scores_compare_across_scopes(project):
    """In the small user index every word looks rare or common by accident."""
    for number in range(30):
        project.memory(f"n{number}", f"deploy note {number}")
    workspace = project.open()
    workspace.remember("zeppelin hangar", scope="user")
    assert workspace.recall("deploy zeppelin").memories[0].memory.scope == "user"


@pytest.fixture
def searched(shelf):
    return shelf.open()


@given(
    text=st.text(max_size=30) | st.text('"*:\\()[]~^-+ tagkindsce迁\0\ud800', max_size=20), raw=st.booleans()
)
def test_any_query_answers(searched, text, raw):
    reply = searched.recall(text, raw=raw, record=False)
    assert reply.total_matches >= len(reply.memories)


@pytest.mark.parametrize(
    ("python", "files_read_here"), [(sys.executable, 250), ("/bin/false", 450), ("/absent", 450)]
)
def test_a_long_index_is_the_same_with_a_second_process_or_without(
    project, monkeypatch, python, files_read_here
):
    for number in range(450):
        project.memory(f"m{number}", f"Note {number}", impact="much" if number % 50 == 0 else 0.5)
    project.write("pickle.py", "raise SystemExit('The workspace is on the import path')")
    monkeypatch.chdir(project.root)
    alone = project.open().list(full=True)
    shutil.rmtree(project.cache)
    monkeypatch.setattr(read_files, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    read, read_here = read_files.read, []
    monkeypatch.setattr(read_files, "read", lambda *job: read_here.append(job) or read(*job))
    assert project.open().list(full=True) == alone and len(alone.problems) == 9
    assert len(read_here) == files_read_here
