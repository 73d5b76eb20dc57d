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
        ("Built with C/C++17", "C++"),
        ("Then count++ overflows", "count"),
        ("Hosted on ASP.NET", ".net"),
        ("Hosted on ASP.NET", "asp.net"),
        ("كَتَبَ الطَّالِبُ", "كتب"),
        ("שָׁלוֹם", "שלום"),
        ("Перезапуск сервера", "сервер "),
        ("Это новый сервер", "нового "),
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


@pytest.mark.parametrize("names", [("C", "C++", "C#", ".NET"), ("сервер", "сервера", "серверы")])
def test_the_exact_name_comes_first(shelf, names):
    shelf.memory("fishing", "# Net\nA net is a net.")
    for number, name in enumerate(names):
        shelf.memory(f"n{number}", f"We like {name}, mostly.")
    assert [shelf.ids(name)[0] for name in names] == [f"n{number}" for number in range(len(names))]


def test_an_identifier_that_a_formatter_escaped_is_whole(shelf):
    shelf.memory("words", "# Max pool size\nThe max size of the pool.")
    shelf.memory("table", "# Settings\n| Name | Default |\n|---|---|\n| MAX\\_POOL\\_SIZE | 10 |")
    assert shelf.ids("MAX_POOL_SIZE") == ["table", "words"]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("Disk full on runners", "## Symptoms\nJobs hang.", "Disk full on runners"),
        ("Disk full on runners", "## Jobs hang\nOften.\n## Prune\nWeekly.", "Disk full on runners"),
        ("Disk full on runners", "Prune weekly.", "Disk full on runners"),
        ("Disk full on runners", "# Jobs hang\nOften.", "Jobs hang"),
        ("disk-full-on-runners", "## Symptoms\nJobs hang.", "Disk full on runners"),
        ("notes", "## Overview\nA disk is full on the runners.", "Overview"),
    ],
)
def test_a_note_is_titled_and_found_by_its_name(shelf, name, text, title):
    shelf.write(f".postil/lessons/{name}.md", text)
    assert [hit.memory.title for hit in shelf.open().recall("disk full runners").memories] == [title]


def test_a_question_finds_the_title_that_asks_it(shelf):
    shelf.memory("when", "# When do we retry uploads?\nAt night.")
    shelf.memory("why", "# Why do we retry uploads?\nThe link is poor.")
    shelf.memory("lunch", "# Why is lunch late?\nNobody knows.")
    assert shelf.ids("why are uploads retried") == ["why", "when"]
    assert shelf.ids("when are uploads retried") == ["when", "why"]


def test_a_report_is_searched_by_its_first_line_above_its_form(shelf):
    shelf.memory("wanted", "# Thumbnails\nThey are rotated by their metadata.")
    shelf.memory("setup", "# Browser versions\nWe support these.")
    shelf.memory("form", "# Contributing guidelines\nRead the code of conduct.")
    form = "<!-- Read the contributing guidelines and the code of conduct -->\nBrowser version: 12"
    assert shelf.ids(f"Thumbnail is sideways\n{form}") == ["wanted", "setup"]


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
    ("python", "files_read_here"), [(sys.executable, 0), ("/bin/false", 450), ("/absent", 450)]
)
def test_a_long_index_is_the_same_with_other_processes_or_without(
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
