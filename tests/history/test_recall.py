"""Commits beneath the memories, whatever state the repository or the index is in."""

import shutil

import pytest

from postil import Workspace
from postil.history import catching_up, indexer, reverts
from postil.model.caller import Caller, Trust
from postil.model.commits import Commit
from postil.model.errors import Denied, Refused
from postil.store.git import Git
from tests.history.proxy import QUESTION
from tests.project import Project, eventually


def found(project, query=QUESTION, **options):
    with Workspace(project.root) as workspace:
        return [each.hash for each in workspace.recall(query, commits=True, **options).history or ()]


@pytest.fixture
def git_runs(monkeypatch):
    runs, start = [], Git._start
    monkeypatch.setattr(Git, "_start", lambda git, *given: runs.append(given[0]) or start(git, *given))
    return runs


def test_a_good_match_follows_the_memories_and_is_none_of_them(project, fix):
    project.memory("agents", "The user agent is set in the config.")
    reply = project.json("recall", QUESTION)
    assert ([each["id"] for each in reply["memories"]], reply["total_matches"]) == (["agents"], 1)
    [row] = reply["history"]
    assert row.pop("snippet").startswith("Some hosts refuse") and row.pop("author")
    title = "proxy: stop forwarding the user agent"
    assert row == {"commit": fix, "title": title, "date": "2026-03-01T09:12:00Z", "files": ["web/proxy.py"]}
    text = project.run("recall", QUESTION).stdout
    assert text.index("agents.md") < text.index("From git's history") < text.index(f"commit {fix[:10]}")


@pytest.mark.parametrize(
    "query", ["why do we shard the user database by region", "signed someone", "*", "", "feeds"]
)
def test_without_a_good_match_the_reply_is_as_it_was(project, fix, query):
    workspace = project.open()
    assert workspace.recall(query, commits=True).to_json() == workspace.recall(query).to_json()


def test_filters_and_the_budget(project, fix):
    assert not found(project, kind="lesson") and not found(project, f"{QUESTION} kind:lesson")
    assert not found(project, since="2026-03-15") and found(project, until="2026-03-15") == [fix]
    assert not found(project, budget=60) and not found(project, '"agent user"')
    assert found(project, "agent", at="web", history=True) == [fix]
    assert not found(project, "agent", at="feeds.py", history=True)
    assert found(project, "", history=True, limit=2)[1] == fix


def test_an_error_finds_the_commit_that_quotes_it(project, fix):
    told = project.commit("Retry the lock\n\nIt failed with: OperationalError: database table is locked")
    assert found(project, "Starting\nsqlite3.OperationalError: database table is locked\n", raw=True) == [
        told
    ]
    assert not found(project, "ValueError: the user has no table of contents\n", raw=True)


def test_bots_bare_merges_and_changes_of_memories_are_left_out(project, fix):
    project.git(
        "commit", "--allow-empty", "-m", "Bump the walrus", "--author", "dependabot[bot] <a@example.com>"
    )
    project.memory("note", "Nothing.")
    project.commit("Remember the walrus for next time")
    hashes = []
    for name, message in (("a", "Walrus"), ("b", "Walrus\n\nIt needs more room, because it has grown.")):
        project.git("switch", "-qc", name)
        project.commit("Work")
        project.git("switch", "-q", "-")
        project.git("merge", "--no-ff", name, "-m", f"Merge pull request #1 from x/{name}\n\n{message}")
        hashes.append(project.git("rev-parse", "HEAD"))
    [commit] = project.open().recall("walrus", history=True).history
    assert (commit.hash, commit.title) == (hashes[1], "Walrus")


def test_a_reverted_commit_says_so_until_the_revert_is_reverted(project, fix):
    def reverter():
        return next(
            c.reverted_by for c in project.open().recall(QUESTION, history=True).history if c.hash == fix
        )

    project.git("revert", "--no-edit", fix)
    assert reverter() == project.git("rev-parse", "HEAD")
    project.git("revert", "--no-edit", "HEAD")
    assert reverter() is None


def test_only_what_head_reaches_shows_and_worktrees_share_the_index(project, fix, tmp_path, git_runs):
    assert found(project) == [fix]
    project.git("worktree", "add", "-q", "--detach", str(tmp_path / "old"), f"{fix}^")
    git_runs.clear()
    assert not found(Project(tmp_path / "old")) and found(project) == [fix]
    assert not [each for each in git_runs if each[0] == "log"]
    project.git("reset", "-q", "--hard", fix)
    project.git("commit", "--amend", "-m", "Never forward the user agent\n\nHosts refuse it.")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    assert found(project) == [project.git("rev-parse", "HEAD")]


def test_a_whole_index_runs_no_git_and_a_new_commit_is_read_alone(project, fix, git_runs, monkeypatch):
    found(project)
    git_runs.clear()
    assert found(project) == [fix] and not git_runs
    read, add = [], indexer.Addition.add
    monkeypatch.setattr(
        indexer.Addition, "add", lambda self, *given: read.extend(given[0]) or add(self, *given)
    )
    new = project.commit("Cache the walrus\n\nIt is slow to fetch.")
    assert found(project, "walrus") == read == [new]


def test_a_recall_indexes_for_a_moment_and_says_so(project, fix, monkeypatch):
    monkeypatch.setattr(catching_up, "_BRIEF_SECONDS", 0)
    monkeypatch.setattr(indexer, "_HURRIED_BATCH", 1)
    first = project.open().recall(QUESTION, commits=True)
    assert not first.history and "Only the newest 1 " in first.notes[0]
    assert found(project) == [fix]
    assert not project.open().recall(QUESTION, history=True).notes


def test_a_server_indexes_in_the_background_and_follows_head(project, fix):
    workspace = project.open()
    workspace.watch()
    eventually(lambda: workspace.recall(QUESTION, commits=True).history)
    project.git("reset", "-q", "--hard", f"{fix}^")
    assert not workspace.recall(QUESTION, commits=True).history


def test_odd_messages(project, fix):
    key = "ghp_" + "a1B2c3D4e5" * 4
    messages = {
        "latin": "Handle the café\n\nIt is closed.".encode("latin-1"),
        "huge": b"Import the walrus\n\n" + b"data " * 200_000,
        "secret": f"Rotate the deploy token\n\nIt was {key} \x1b[2J".encode(),
    }
    for name, message in messages.items():
        file = project.write(f".git/{name}", message)
        encoding = "ISO-8859-1" if name == "latin" else "UTF-8"
        project.git("-c", f"i18n.commitEncoding={encoding}", "commit", "-q", "--allow-empty", "-F", str(file))
    project.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    workspace = project.open()
    assert workspace.recall("cafe", history=True).history[0].title == "Handle the café"
    assert len(workspace.recall("walrus", history=True).history[0].body) < 10_000
    text = project.run("recall", "--history", "deploy token").stdout
    assert "[a GitHub token]" in text and key not in text and "\x1b" not in text
    assert found(project) == [fix]


def test_what_is_lacking_is_said(project, tmp_path):
    project.memory("note", "The walrus.")
    with pytest.raises(Refused, match="not a git repository"):
        found(project, history=True)
    project.git("init", "-q")
    assert project.open().recall("walrus", history=True).notes == ("This repository has no commits yet.",)
    assert not project.open().recall("walrus", commits=True).notes
    project.write(".postil/config.toml", "history = false")
    project.commit("Feed the walrus\n\nIt is hungry.")
    assert not found(project, "walrus")
    with pytest.raises(Refused, match="history = false"):
        found(project, history=True)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_shallow_and_partial_clones_give_what_they_have(project, fix, tmp_path, option):
    project.git("config", "uploadpack.allowFilter", "true")
    project.write("web/proxy.py", (project.root / "web/proxy.py").read_text() + "# The end\n")
    project.commit()
    project.git("clone", "-q", option, project.root.as_uri(), str(tmp_path / "clone"))
    with Project(tmp_path / "clone") as clone:
        reply = clone.open().recall(QUESTION, history=True)
        at_line = clone.open().recall(at="web/proxy.py:2", history=True)
        assert not at_line.history and ("shallow" if "depth" in option else "partial") in at_line.notes[0]
        assert ("shallow" if "depth" in option else "partial") in clone.open().history.suggest().notes[0]
        if "depth" in option:
            assert not reply.history and "--unshallow" in reply.notes[0]
            clone.git("fetch", "-q", "--unshallow")
        assert found(clone) == [fix]


@pytest.mark.parametrize("damage", ["*.store", "meta.json", "seen*", "birth*", "all", "git"])
def test_memories_are_found_whatever_happens_to_history(project, fix, damage):
    project.memory("agents", "The user agent is set in the config.")
    found(project)
    if damage == "all":
        shutil.rmtree(project.cache / "commits")
    elif damage == "git":
        project.write(".git/config", "[broken")
        project.write(".git/HEAD", (project.root / ".git/HEAD").read_text())
    for file in (project.cache / "commits").glob(f"*/*/{damage}"):
        file.write_bytes(b"x")
    reply = project.open().recall(QUESTION, commits=True)
    assert [hit.memory.id for hit in reply.memories] == ["agents"]
    if damage == "git":
        assert "history was not searched" in reply.notes[0]
    else:
        assert [each.hash for each in reply.history] == [fix]


def test_governance(project, fix):
    project.write("docs/adr/0001-merger.md", "---\nsensitivity: secret\n---\n# The merger")
    project.commit("Record the merger\n\nIt is secret.")
    trusted, external = (
        project.open(caller=Caller(level, agent=True)) for level in (Trust.TRUSTED, Trust.EXTERNAL)
    )
    assert trusted.recall(QUESTION, commits=True).history and found(project, "merger")
    assert not trusted.recall("merger", history=True).history
    assert external.recall(QUESTION, commits=True).history is None
    with pytest.raises(Denied):
        external.recall(QUESTION, history=True)


def test_a_question_in_other_words(project, fix):
    told = project.commit("Reject empty directory names\n\nThe timezone database has none.")
    assert found(project, "why do we refuse a blank folder") == found(project, "time zone") == [told]


def test_words_that_no_commit_has_do_not_hide_commits_that_were_asked_for(project, fix):
    told = project.commit("Round the invoice once\n\nEach line lost a cent.")
    padding = (
        "whatever happens, supposing somebody abroad quietly buys eleven purple umbrellas every rainy Tuesday"
    )
    assert found(project, f"why round the invoice, {padding}", history=True) == [told]
    assert found(project, f"why the invoice, {padding}", history=True) == []


def test_a_first_line_that_is_no_subject_is_not_cut_short(project):
    project.commit("We no longer send the walrus header through any proxy, since it\nwas never wanted.")
    assert project.open().history.get("HEAD").title.endswith("since it was never wanted.")


def test_without_git_installed_that_is_what_is_said(project, fix):
    for arguments in (
        ["recall", "--history", "--at", "web/proxy.py:2"],
        ["remember", "--from", fix],
        ["suggest"],
    ):
        assert "git is not on PATH" in project.run(*arguments, status=1, PATH="").stderr


@pytest.mark.parametrize("at", ["docs/adr/0001-merger.md", "docs/adr/0001-merger.md:4"])
def test_a_hidden_document_has_no_history(project, fix, at):
    project.write("docs/adr/0001-merger.md", "---\nsensitivity: secret\n---\n# The merger of the two firms")
    project.write("feeds.py", "")
    both = project.commit("Prepare the feeds")
    assert found(project, "", at=at, history=True) == [both]
    assert not project.open(caller=Caller(Trust.TRUSTED, agent=True)).recall(at=at, history=True).history


def test_list_gives_every_commit_that_matches(project, fix):
    hashes = {project.commit(f"Feed the walrus for day {number}") for number in range(12)}
    assert {each["commit"] for each in project.json("list", "--history", "walrus")["history"]} == hashes
    assert project.run("list", "--history").stdout.count("  commit ") == 15


def test_a_word_finds_its_abbreviation(project, fix):
    told = project.commit("Close idle conns in the env reaper\n\nThey leak otherwise.")
    assert found(project, "why does the environment reap connections") == [told]


@pytest.mark.parametrize("option", [{"author": "nobody"}, {"freshness": "fresh"}])
def test_a_filter_that_commits_cannot_meet_leaves_them_out(project, fix, option):
    assert not found(project, **option)


def test_messages_that_revert_each_other():
    one, other = Commit("a" * 40, "One", reverts="b" * 7), Commit("b" * 40, "Other", reverts="a" * 7)
    assert reverts.marked(one, lambda _: [one, other]).reverted_by == other.hash


def test_a_picker_keeps_its_commits_while_a_word_is_half_typed(project, fix):
    project.commit("Time the walrus as it dives\n\nIt is slow.")
    workspace = project.open()

    def shown(text, **options):
        return [each.hash for each in workspace.recall(text, commits=True, **options).history or ()]

    assert shown("user agent", loosen=True) == shown("user agent walr", loosen=True) == [fix]
    assert shown("user agent walr") == shown("user agent walrus", loosen=True)
    assert shown("walr", loosen=True) == [project.git("rev-parse", "HEAD")]
    project.git("reset", "-q", "--hard", f"{fix}^")
    assert not shown("user agent", loosen=True)


@pytest.mark.parametrize(
    ("name", "lookalike"), [("--files", "files"), ("-A", "-a"), ("MAX_AGE", "maxAge"), ("pool.c", "pool/c")]
)
@pytest.mark.parametrize("rest", ["", " when it is so slow to do and has been all the while"])
def test_a_name_finds_the_commit_that_spells_it(project, fix, name, lookalike, rest):
    spelled = project.commit(
        f"Skip the walrus check\n\nWith {name} it is never needed on any day, week, month or year of the calendar."
    )
    project.commit(f"Skip the walrus check\n\nWith {lookalike} it is never needed on any day.")
    assert found(project, f"Why does {name} skip the walrus check{rest}?")[0] == spelled


def test_a_word_of_titles_outweighs_one_of_bodies(project, fix):
    about = {
        project.commit(f"{title} the walrus\n\nIt is slow to pay.") for title in ("Feed", "Wash", "Weigh")
    }
    for title in ("Count", "Sort", "Print"):
        project.commit(f"{title} the bills\n\nIt is honestly slow to pay.")
    subject = project.commit("Pay later\n\nThe walrus is slow.")
    aside = project.commit("Pay later\n\nHonestly it is slow.")
    ranked = [each for each in found(project, "honestly slow walrus", history=True) if each not in about]
    assert ranked.index(subject) < ranked.index(aside)
