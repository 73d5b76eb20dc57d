"""A running server follows the disk."""

import errno
import shutil
import threading
import time
from datetime import UTC, datetime

import pytest

from postil.library.file_watcher import Watcher
from tests.project import eventually


def listed(workspace, query="*"):
    return sorted(
        hit.memory.id for hit in workspace.recall(query, limit=1000, budget=0, record=False).memories
    )


@pytest.fixture
def server(project):
    project.memory("first", "Alpha")
    project.write("app.py", "def f():\n    return 1\n")
    project.commit()
    workspace = project.open()
    workspace.watch()
    assert workspace.wait(60)
    return workspace


def test_saving_by_rename(project, server):
    file = project.root / ".postil/first.md"
    file.rename(file.with_suffix(".md~"))
    file.write_text("Bravo")
    eventually(lambda: listed(server, "bravo") == ["first"])
    project.write(".postil/tmp123", "Charlie").rename(file)
    eventually(lambda: listed(server, "charlie") == ["first"] and not listed(server, "bravo"))


def test_a_folder_moved_in_and_out(project, server):
    project.write("elsewhere/deep/a.md", "Moved")
    (project.root / "elsewhere").rename(project.root / ".postil/in")
    eventually(lambda: listed(server) == ["first", "in/deep/a"])
    project.write(".postil/in/deep/b.md", "Added")
    eventually(lambda: "in/deep/b" in listed(server))
    (project.root / ".postil/in").rename(project.root / "out")
    eventually(lambda: listed(server) == ["first"])


@pytest.mark.parametrize(
    ("file", "moved"),
    [
        ("packages/api/.postil/walrus.md", "packages/api"),
        ("packages/api/.postil/walrus.md", "packages"),
        ("a/b/c/.postil/walrus.md", "a/b"),
        ("a/b/c/.postil/walrus.md", "a/b/c/.postil"),
        ("a/b/c/docs/adr/0001-walrus.md", "a/b"),
        ("a/b/c/d/AGENTS.md", "a/b"),
        ("a/b/c/d/AGENTS.md", "a/b/c/d/AGENTS.md"),
    ],
)
def test_memories_go_and_come_back_with_any_folder_above_them(project, tmp_path, file, moved):
    project.write(file, "# Walrus\n\nIt has tusks.\n")
    project.commit()
    server = project.open()
    server.watch()
    assert server.wait(60)
    here, away = project.root / moved, tmp_path / "away"
    for source, target, count in [(here, away, 0), (away, here, 1)] * 2:
        time.sleep(0.2)  # A scan that is still under way would see the move without any watch.
        source.rename(target)
        eventually(lambda count=count: len(listed(server, "walrus")) == count)


def test_a_checkout_without_the_folder_and_back(project, server):
    project.git("switch", "-qc", "bare")
    project.git("rm", "-rq", ".postil")
    project.commit()
    for _ in range(3):
        eventually(lambda: listed(server) == [])
        project.git("switch", "-q", "main")
        eventually(lambda: listed(server) == ["first"])
        project.git("switch", "-q", "bare")
    project.git("switch", "-q", "main")
    project.memory("second", "Bravo")
    eventually(lambda: listed(server) == ["first", "second"])


def test_an_idle_server_commits_nothing(project, server):
    def state():
        return {path: path.stat().st_mtime_ns for path in (project.cache / "indexes").rglob("meta.json")}

    before = state()
    (project.root / ".postil/first.md").read_text()
    project.run("recall", "alpha")
    project.write(".postil/notes.txt", "No memory")
    time.sleep(0.5)
    assert before and state() == before


def test_the_server_and_the_command_see_each_others_writes(project, server):
    own = server.remember("From the server").memory.id
    assert own in listed(server)
    assert [row["id"] for row in project.json("recall", "server")["memories"]] == [own]
    theirs = [
        project.json("remember", f"Command {scope}", "--scope", scope)["id"]
        for scope in ("project", "user", "private")
    ]
    eventually(lambda: set(theirs) <= set(listed(server)))


def test_drift_and_review_state_follow(project, server):
    server.remember("About f", anchors=["app.py#f"])

    def state():
        [hit] = server.recall("about", record=False).memories
        return hit.drift, hit.review

    eventually(lambda: state() == ("intact", "uncommitted"))
    project.git("switch", "-qc", "work")
    project.commit()
    eventually(lambda: state() == ("intact", "proposed"))
    project.write("app.py", "def f():\n    return 2\n")
    eventually(lambda: state() == ("changed", "proposed"))
    project.git("checkout", "app.py")
    project.git("branch", "-f", "main", "work")
    eventually(lambda: state() == ("intact", "merged"))
    project.git("mv", "app.py", "main.py")
    eventually(lambda: state() == ("moved", "merged"))


def test_a_rebase_with_a_conflict(project, server):
    project.git("switch", "-qc", "work")
    project.memory("first", "Ours\n")
    project.commit()
    project.git("switch", "-q", "main")
    project.memory("first", "Theirs\n")
    project.commit()
    project.git("rebase", "main", "work", check=False)
    eventually(lambda: [each.code for each in server.recall("ours").problems] == ["conflict"])
    project.git("rebase", "--abort")
    eventually(lambda: listed(server, "ours") == ["first"] and not server.recall("ours").problems)


def test_private_memories_outlive_git_clean_and_are_shared_by_worktrees(project, server):
    private = server.checkpoint("Halfway").memory.id
    project.memory("untracked", "Soon gone")
    eventually(lambda: "untracked" in listed(server))
    project.git("clean", "-xdfq")
    eventually(lambda: listed(server) == sorted(["first", private]))
    project.git("worktree", "add", "-q", "../second")
    assert {row["id"] for row in project.json("list", "-C", "../second")["memories"]} == {"first", private}


def test_git_is_followed_wherever_its_folder_lies(project, tmp_path):
    project.git("init", "-q", "--separate-git-dir", str(tmp_path / "elsewhere"))
    project.commit()
    project.git("switch", "-qc", "work")
    project.memory("first", "Alpha")
    project.write("services/shop/api/AGENTS.md", "# Rules\n\nBravo\n")
    server = project.open()
    server.watch()
    assert server.wait(30)
    before = server.show("first").review
    assert listed(server, "bravo") == []
    project.commit()
    eventually(lambda: listed(server, "bravo") == ["services/shop/api/AGENTS.md"])
    eventually(lambda: server.show("first").review == "proposed" != before)


def test_a_moved_checkout(project, server):
    private = server.checkpoint("Halfway").memory.id
    server.feedback("first", True)
    moved = project.root.rename(project.root.with_name("moved"))
    assert "moved or deleted" in server.recall("alpha").problems[0].message
    assert private in project.run("list", cwd=moved).stdout
    assert project.json("show", "first", cwd=moved)["usage"]["helpful"] == 1
    moved.rename(project.root)
    eventually(lambda: "first" in listed(server) and not server.recall("alpha").problems)
    project.memory("second", "Bravo")
    eventually(lambda: "second" in listed(server))


def test_the_cache_may_be_deleted_or_cut_short_under_a_server(project, server):
    shutil.rmtree(project.cache, ignore_errors=True)  # The server may write there meanwhile.
    project.memory("second", "Bravo")
    eventually(lambda: listed(server) == ["first", "second"])
    time.sleep(0.3)  # Cutting a mapped file short in the middle of a read would kill any process.
    for file in project.cache.rglob("*.store"):
        file.write_bytes(b"")
    assert listed(server) == ["first", "second"]


def test_a_change_of_config_takes_effect(project, server):
    project.write("ops/restart.md", "# Restart the queue")
    project.write(".postil/config.toml", 'sources = [{ path = "ops", kind = "playbook" }]')
    eventually(lambda: listed(server, "queue") == ["ops/restart.md"])


def test_without_watches_it_polls_and_says_so(project, monkeypatch):
    def exhausted(*arguments):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr("watchdog.observers.api.BaseObserver.schedule", lambda *a, **k: exhausted())
    project.memory("first", "Alpha")
    workspace = project.open()
    workspace.watch()
    assert workspace.wait(60)
    project.memory("second", "Bravo")
    eventually(lambda: listed(workspace) == ["first", "second"])
    assert "polls" in workspace.recall("alpha").notes[0]


def test_watches_that_run_out_later_are_noticed(project, server, monkeypatch):
    """For a folder made later, watchdog only logs the failure."""
    import ctypes

    def refuse(*arguments):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr("watchdog.observers.inotify_c.inotify_add_watch", refuse)
    project.memory("later/a", "Bravo")
    eventually(lambda: any("polls" in note for note in server.recall("alpha").notes))
    project.memory("later/b", "Charlie")
    eventually(lambda: listed(server) == ["first", "later/a", "later/b"])


def test_replies_say_indexing_until_the_first_index_is_whole(project):
    import threading

    project.memory("first", "Alpha")
    held = threading.Event()
    workspace = project.open(progress=lambda done, total: held.wait(60))
    workspace.watch()
    assert workspace.recall("alpha").to_json()["indexing"] is True
    held.set()
    assert workspace.wait(60)
    assert "indexing" not in workspace.recall("alpha").to_json()


def test_version_chains_follow_each_kind_of_change(project, server):
    def after(change, expected):
        change()
        eventually(lambda: listed(server) == expected)

    after(lambda: project.memory("new", "Bravo", supersedes="[first, later]"), ["new"])
    after(lambda: project.memory("other", "Charlie"), ["new", "other"])
    after(lambda: project.memory("other", "Charlie", id="later"), ["new"])
    after(lambda: project.memory("first", "Alpha", id="renamed", status="active"), ["new"])  # By file name.
    after(lambda: project.memory("other", "Charlie", id="free"), ["free", "new"])
    after(
        lambda: project.memory("new", "Bravo", supersedes="first", status="proposed"),
        ["free", "new", "renamed"],
    )
    after(lambda: project.memory("other", "Charlie", id="free", supersedes="new"), ["free", "renamed"])
    after((project.root / ".postil/other.md").unlink, ["new", "renamed"])


def test_symptoms_follow_the_files(project, server):
    def evidence():
        hits = server.recall("quota exceeded for bucket", raw=True, explain=True).memories
        return {hit.memory.id for hit in hits if hit.explain["evidence"]}

    assert not evidence()
    project.memory("first", "Alpha", symptoms="quota exceeded for bucket")
    eventually(lambda: evidence() == {"first"})
    project.memory("first", "Alpha")
    eventually(lambda: not evidence())


def test_a_memory_that_becomes_valid_has_its_drift_at_once(project):
    project.write("app.py", "def f():\n    return 1\n")
    project.memory("later", "Alpha", anchors="app.py", valid_from="2031-01-01")
    moments = [datetime(2030, 1, 1, tzinfo=UTC)]
    workspace = project.open(clock=lambda: moments[-1])
    workspace.watch()
    assert workspace.wait(60) and not listed(workspace)
    moments.append(datetime(2032, 1, 1, tzinfo=UTC))
    assert [hit.drift for hit in workspace.recall("alpha").memories] == ["intact"]


def test_folders_that_hold_anchors_cost_no_threads_and_are_all_watched(project):
    workspace = project.open()
    for number in range(40):
        project.write(f"part{number}/deep/a.py", "def f():\n    return 1\n")
        workspace.remember(f"Part {number}", id=f"m{number}", anchors=f"part{number}/deep/a.py#f")
    before = threading.active_count()
    workspace.watch()
    assert workspace.wait(60)
    assert threading.active_count() - before < 25

    def drifts():
        return {hit.memory.id: hit.drift for hit in workspace.drafts.drifted()}

    project.write("part39/deep/a.py", "def f():\n    return 2\n")
    shutil.rmtree(project.root / "part7")
    eventually(lambda: drifts() == {"m39": "changed", "m7": "missing"})
    project.write("part7/deep/a.py", "def f():\n    return 1\n")
    eventually(lambda: drifts() == {"m39": "changed"})
    project.write("part7/deep/a.py", "def f():\n    return 3\n")
    eventually(lambda: drifts() == {"m39": "changed", "m7": "changed"})


def test_a_flood_of_changes_is_waited_out_and_nothing_is_missed(project, server, monkeypatch):
    monkeypatch.setattr("postil.library.file_watcher._LARGE_BURST", 0)
    written = ["first"]
    while not server.recall("alpha").indexing:
        written.append(f"flood/m{len(written)}")
        project.memory(written[-1], f"Bravo {len(written)}")  # Recall would collapse equal texts.
        time.sleep(0.01)
    server.remember("My own write shows at once", id="own")
    assert listed(server, "once") == ["own"]
    project.memory("flood/deep/unwatched", "Written while no folder is watched")
    monkeypatch.setattr("postil.library.file_watcher._LARGE_BURST", 30)
    eventually(lambda: listed(server) == sorted([*written, "own", "flood/deep/unwatched"]))
    eventually(lambda: not server.recall("alpha").indexing)
    project.memory("flood/deep/later", "Charlie")
    eventually(lambda: listed(server, "charlie") == ["flood/deep/later"])


@pytest.mark.parametrize("made", ["private", "private/shop", "private/shop/lessons"])
def test_a_folder_made_just_before_its_parent_is_watched_is_followed(tmp_path, monkeypatch, made):
    wanted, watcher = [(tmp_path / "private/shop", True)], Watcher(lambda path, is_folder: True)
    setter, name = (watcher._folders, "follow") if watcher._folders else (watcher, "_schedule")
    set_watches = getattr(setter, name)

    def late(targets):
        (tmp_path / made).mkdir(parents=True, exist_ok=True)
        return set_watches(targets)

    monkeypatch.setattr(setter, name, late)
    try:
        watcher.follow(wanted)
        (tmp_path / "private/shop/lessons").mkdir(parents=True, exist_ok=True)
        (tmp_path / "private/shop/lessons/walrus.md").write_text("Walruses haul out")
        eventually(lambda: watcher.wait(0.1))
    finally:
        watcher.stop()
