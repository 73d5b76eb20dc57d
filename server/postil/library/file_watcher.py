"""File events, through watchdog. They are only hints: whoever waits here then compares with the disk."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from postil.store import files

Change = tuple[str, bool]
"""A path, and whether it is a folder."""

_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_QUIET_SECONDS = 0.008
"""Saving a file takes several events; this long without one ends the burst."""
_LONGEST_BURST = 0.12
_LARGE_BURST, _FLOOD_SECONDS = 30, 0.05
"""A flood brings so many files in one burst, and as many again within this time."""
_SHALLOW_WATCH_DROPS_FOLDERS = sys.platform == "darwin"
"""There watchdog hides a new subfolder from a watch that is not recursive. FSEvents itself always is."""
_REMOVED_FOLDER_SEEMS_A_FILE = sys.platform == "win32"
_HAS_INOTIFY = sys.platform == "linux"

if sys.platform == "linux":
    from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

    from postil.library.folder_watches import FolderWatches

    # By default a file that is moved away holds up all events for half a second, waiting for its other half.
    InotifyMoveEventGrouper.delay = 0.01


class Watcher:
    """Follows a set of folders through their deletion and return. Where the system refuses, `polling` says why."""

    def __init__(self, matters: Callable[[str, bool], bool]) -> None:
        self._matters = matters
        self._observer = Observer()
        self._watches: dict[tuple[Path, bool], tuple[int | None, ObservedWatch, _Relay]] = {}
        self._folders = FolderWatches(self.report) if _HAS_INOTIFY else None
        self._scheduling, self._stopped = threading.Lock(), False
        self._on_the_way: set[str] = set()
        self._changes: set[Change] = set()
        self._dead: set[str] = set()
        self._signal = threading.Condition()
        self._woken = False
        self.polling: str | None = None
        self._exhaustion = _Exhaustion(self)
        logging.getLogger("watchdog").addHandler(self._exhaustion)
        self._observer.start()

    def follow(self, wanted: Iterable[tuple[Path, bool]], shallow: Iterable[Path] = ()) -> bool:
        """Watch paths, each with whether its subfolders count, and more folders alone. True if one is new."""
        with self._scheduling:
            return not self._stopped and self._follow(list(wanted), list(shallow), set())

    def follow_code(
        self,
        wanted: list[tuple[Path, bool]],
        root: Path,
        folders: set[Path],
        small: Iterable[tuple[Path, bool]] = (),
    ) -> None:
        """Follow `wanted`, and at no cost in threads any number of folders of `root`, and `small` trees anywhere.

        Only Linux needs a watch for each folder. Elsewhere a recursive watch costs no more than a shallow one.
        """
        if not self._folders:
            self.follow([*wanted, *small, (root, True)] if folders else [*wanted, *small])
            return
        for top, deep in small:
            below = [Path(each) for each, _, _ in os.walk(top)] if deep else []
            folders = folders | {top.parent, top, *below}
        with self._scheduling:
            if not self._stopped:
                self._follow(wanted, [], folders)

    def _follow(self, wanted: list[tuple[Path, bool]], shallow: list[Path], more: set[Path]) -> bool:
        """Watch these and no others. `more` are folders whose parents are among them, and need Linux."""
        paths = {*shallow, *(path for path, _ in wanted)}
        self._on_the_way = {str(each) for path in paths for each in (path, *path.parents)}
        added = self._watch(wanted, shallow, more)
        # A folder that was made just before its parent's watch sent no event, so look once more.
        if added and self._watch(wanted, shallow, more):
            self.wake()  # It may have happened again, and whoever waits follows anew.
        return added

    def _watch(self, wanted: list[tuple[Path, bool]], shallow: list[Path], more: set[Path]) -> bool:
        """Watch what exists of them now, and say whether a watch is new."""
        targets = {(path, deep and path.is_dir()) for path, deep in wanted if os.path.exists(path)}
        # A watch dies silently with its folder, and only the folder above sees it come back.
        for folder in (*shallow, *(path.parent for path, _ in wanted)):
            targets.add(
                (next((each for each in (folder, *folder.parents) if os.path.isdir(each)), folder), False)
            )
        added = False
        if self._folders:
            flat = set(filter(os.path.isdir, {path for path, deep in targets if not deep} | more))
            targets -= {(path, False) for path in flat}
            try:
                added = self._folders.follow(set() if self.polling else set(map(str, flat)))
            except OSError as error:
                self.polling = error.strerror or str(error)
        return self._schedule(targets) or added

    def _schedule(self, targets: set[tuple[Path, bool]]) -> bool:
        """Have watchdog's observer watch just these, at a thread each, and say whether one is new."""
        with self._signal:
            dead, self._dead = self._dead, set()
        for target, (inode, watch, relay) in list(self._watches.items()):
            if target not in targets or inode != files.inode(target[0]) or str(target[0]) in dead:
                del self._watches[target]
                with contextlib.suppress(KeyError, OSError):
                    if any(each[1] == watch for each in self._watches.values()):
                        self._observer.remove_handler_for_watch(relay, watch)  # Two paths lead to one folder.
                    else:
                        self._observer.unschedule(watch)
        added = False
        for path, deep in () if self.polling else targets - self._watches.keys():
            inode, real = files.inode(path), os.path.realpath(path)
            widened = _SHALLOW_WATCH_DROPS_FOLDERS and not deep and os.path.isdir(real)
            relay = _Relay(self, real, str(path), widened)
            try:
                watch = self._observer.schedule(relay, real, recursive=deep or widened, event_filter=_EVENTS)
            except (FileNotFoundError, NotADirectoryError):
                self.wake()
            except PermissionError:
                continue  # A scan names what cannot be read.
            except OSError as error:
                self.polling = error.strerror or str(error)
                break
            else:
                self._watches[path, deep], added = (inode, watch, relay), True
        return added

    def wait(self, timeout: float | None = None) -> set[Change]:
        """The next burst of changes; empty after `wake` or the timeout."""
        with self._signal:
            self._signal.wait_for(lambda: self._changes or self._woken, timeout)
            deadline = time.monotonic() + _LONGEST_BURST
            while self._changes and time.monotonic() < deadline and self._signal.wait(_QUIET_SECONDS):
                pass
            changes, self._changes, self._woken = self._changes, set(), False
        return changes

    def is_flood(self, burst: set[Change]) -> bool:
        """Say whether a burst that `wait` gave is large and goes on, as in a checkout of thousands of files."""
        if len(burst) < _LARGE_BURST:
            return False
        with self._signal:
            return self._signal.wait_for(lambda: len(self._changes) >= _LARGE_BURST, _FLOOD_SECONDS)

    def wake(self) -> None:
        with self._signal:
            self._woken = True
            self._signal.notify_all()

    def stop(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._exhaustion)
        with self._scheduling:
            self._stopped = True
            self._observer.stop()
            if self._folders:
                self._folders.follow(set())

    def report(self, path: str, is_folder: bool, gone: bool) -> None:
        on_the_way = path in self._on_the_way
        if on_the_way or self._matters(path, is_folder):
            with self._signal:
                self._changes.add((path, is_folder or on_the_way))
                if gone and (is_folder or on_the_way):
                    self._dead.add(path)  # Its successor may get the same inode.
                self._signal.notify_all()


class _Relay(events.FileSystemEventHandler):
    """Passes events on under the path that was asked for, which may be a symlink to the one watched."""

    def __init__(self, watcher: Watcher, real: str, asked: str, children_only: bool) -> None:
        self._watcher, self._real, self._asked, self._children_only = watcher, real, asked, children_only

    def dispatch(self, event: events.FileSystemEvent) -> None:
        gone = event.event_type in (events.EVENT_TYPE_DELETED, events.EVENT_TYPE_MOVED)
        for path in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            if self._children_only and self._real not in (path, os.path.dirname(path)):
                continue
            path = self._asked + path.removeprefix(self._real)
            self._watcher.report(path, event.is_directory, gone)
            if _REMOVED_FOLDER_SEEMS_A_FILE and event.event_type == events.EVENT_TYPE_DELETED:
                self._watcher.report(path, True, gone)


class _Exhaustion(logging.Handler):
    """When watches run out for a folder made later, watchdog only logs it."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(logging.WARNING)
        self._watcher = watcher

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Unable to"):
            self._watcher.polling = "no more watches are left"
            self._watcher.wake()
