"""A server stays current in the hard cases, also with the events that watchdog gives on macOS and Windows.

Those systems are not run: Linux's events are replayed as the source of watchdog's emitters there would give them.
"""

import errno
import os
import shutil
import sqlite3
import threading

import pytest
from watchdog import events
from watchdog.observers import Observer

from postil.library import file_watcher
from postil.store import programs
from postil.store.ledger import Ledger
from tests.library.test_file_watcher import listed
from tests.project import eventually


def as_fsevents(event, watched, recursive):
    """`FSEventsEmitter.queue_event`: a watch that is not recursive drops the events of its subfolders."""
    source = event.src_path if event.is_directory else os.path.dirname(event.src_path)
    moved_in = event.event_type == "moved" and os.path.dirname(event.dest_path) == watched
    return event if recursive or source == watched or moved_in or event.src_path == watched else None


def as_windows(event, watched, recursive):
    """`WindowsApiEmitter.queue_events`: every removal, but the watched folder's own, is a file's."""
    is_removal = event.event_type == "deleted" and event.src_path != watched
    return events.FileDeletedEvent(event.src_path) if is_removal else event


class Replayed(events.FileSystemEventHandler):
    def __init__(self, handler, translate):
        self.handler, self.translate = handler, translate

    def dispatch(self, event):
        if event := self.translate(event):
            self.handler.dispatch(event)

    def __hash__(self):
        return hash(self.handler)

    def __eq__(self, other):
        return self.handler is getattr(other, "handler", other)


@pytest.fixture(params=["linux", "macos", "windows"])
def system(request, monkeypatch):
    translate = {"macos": as_fsevents, "windows": as_windows}.get(request.param, lambda event, *_: event)

    class Replaying(Observer):
        def schedule(self, handler, path, *, recursive, **options):
            replayed = Replayed(handler, lambda event: translate(event, path, recursive))
            return super().schedule(replayed, path, recursive=recursive, **options)

    monkeypatch.setattr(file_watcher, "Observer", Replaying)
    monkeypatch.setattr(file_watcher, "_HAS_INOTIFY", request.param == "linux")
    monkeypatch.setattr(file_watcher, "_SHALLOW_WATCH_DROPS_FOLDERS", request.param == "macos")
    monkeypatch.setattr(file_watcher, "_REMOVED_FOLDER_SEEMS_A_FILE", request.param == "windows")


def serving(project):
    workspace = project.open()
    workspace.watch()
    assert workspace.wait(60)
    return workspace


@pytest.mark.parametrize("path", [".postil/lessons/a.md", "docs/adr/0001-queues.md"])
def test_the_first_folder_of_memories_is_seen(project, system, path):
    server = serving(project)
    project.write(path, "# Use queues\n\nZeppelin.\n")
    eventually(lambda: listed(server, "zeppelin"))


def test_a_folder_that_is_moved_out_is_gone(project, system, tmp_path):
    project.memory("a", "Stays")
    project.memory("old/deep/b", "Goes")
    server = serving(project)
    (project.root / ".postil/old").rename(tmp_path / "old")
    eventually(lambda: listed(server) == ["a"])
    (tmp_path / "old").rename(project.root / ".postil/new")
    eventually(lambda: listed(server) == ["a", "new/deep/b"])


@pytest.mark.parametrize("link", [".postil/a.md", ".postil/linked", ".postil"])
def test_a_links_target_may_go_and_come_back(project, system, link):
    target = project.write("notes/kept/a.md", "Alpha")
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(target if link.endswith(".md") else target.parent)
    server = serving(project)
    assert listed(server, "alpha")
    shutil.rmtree(project.root / "notes")
    eventually(lambda: not listed(server))
    project.write("notes/kept/a.md", "Bravo")
    eventually(lambda: listed(server, "bravo"))


@pytest.mark.parametrize("glob", ["sql/**/*.sql", "**/*.sql"])
def test_a_globs_only_match_may_go_and_come_back(project, glob):
    match = project.write("sql/2024/up/a.sql", "select 1")
    project.memory("a", "Text", anchors=f'["{glob}"]')
    project.commit()
    server = serving(project)

    def drift():
        return server.recall("text", record=False).memories[0].drift

    assert drift() == "intact"
    match.unlink()
    eventually(lambda: drift() == "missing")
    match.with_name("b.sql").write_text("select 2")
    eventually(lambda: drift() == "intact")


def test_a_disk_that_has_room_again_is_used_again(project, monkeypatch):
    project.memory("a", "Text")
    replace = os.replace

    def full(source, target):
        if str(target).startswith(str(project.cache)):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    def no_room(ledger):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full)
        server = serving(project)
        patch.setattr(Ledger, "_open", no_room)
        server.recall("text")
        assert {each.code for each in server.recall("text").problems} == {"cache", "ledger"}
    eventually(lambda: not server.recall("absent").problems)
    assert listed(server) == ["a"] and list(project.cache.glob("indexes/*/*/manifest*"))


def test_closing_frees_every_thread(project):
    project.memory("a", "Text", anchors="[app.py]")
    project.write("app.py", "")
    project.commit()
    before = set(threading.enumerate())
    for waits in (True, False, False):
        workspace = project.open()
        workspace.watch()
        if waits:
            workspace.wait(60)
        workspace.close()
    eventually(lambda: set(threading.enumerate()) <= before)


@pytest.mark.parametrize("git", ["Git/cmd", "Git/mingw64/bin"])
def test_on_windows_bash_is_gits_and_never_wsls(project, monkeypatch, git):
    for name in ("Windows/System32/bash.exe", f"{git}/git.exe", "Git/bin/bash.exe"):
        project.write(name, "").chmod(0o755)
    monkeypatch.setattr(programs, "_SUFFIX", ".exe")
    monkeypatch.setenv(
        "PATH", os.pathsep.join(str(project.root / each) for each in ("Windows/System32", git))
    )
    assert programs.find_program("bash", "sh") == str(project.root / "Git/bin/bash.exe")
    (project.root / "Git/bin/bash.exe").unlink()
    assert programs.find_program("bash", "sh") is None
