"""Watches on any number of folders, on Linux. watchdog's observer would start a thread for each."""

import os
from collections.abc import Callable

from watchdog.observers.inotify_c import CallbackId, InotifyEvent, InotifyFD, Mask, WatchDescriptor
from watchdog.observers.inotify_c import InotifyConstants as Events

from postil.store import files

_MASK = Mask(
    Events.IN_MODIFY
    | Events.IN_ATTRIB
    | Events.IN_MOVE
    | Events.IN_CREATE
    | Events.IN_DELETE
    | Events.IN_DELETE_SELF
)
"""A folder has one mask for all who watch it, so this is the one that the observer sets too."""

Report = Callable[[str, bool, bool], None]
"""Takes a path, whether it is a folder, and whether it is gone."""


class FolderWatches:
    """Uses the inotify instance that watchdog shares between its own watches."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._watches: dict[str, _Watch] = {}

    def follow(self, folders: set[str]) -> bool:
        """Watch just these folders, without their subfolders, and say whether a watch is new. Raises OSError."""
        for folder, watch in list(self._watches.items()):
            if folder not in folders or watch.is_dead or watch.inode != files.inode(folder):
                self._watches.pop(folder).close()
        kept = len(self._watches)
        for folder in folders - self._watches.keys():
            try:
                self._watches[folder] = _Watch(folder, self._report)
            except (FileNotFoundError, NotADirectoryError):
                self._report(folder, True, True)  # It went just now, so another must be watched in its place.
            except PermissionError:
                continue
        return len(self._watches) > kept


class _Watch:
    def __init__(self, folder: str, report: Report) -> None:
        self._folder, self._report = folder, report
        self.inode, self.is_dead = files.inode(folder), False
        self._number = InotifyFD.get_instance().add_callback(
            os.fsencode(folder), _MASK, self, CallbackId(id(self))
        )

    def close(self) -> None:
        if not self.is_dead:
            InotifyFD.get_instance().remove_callbacks([(self._number, CallbackId(id(self)))])

    def on_event(self, event: InotifyEvent) -> None:
        if event.name:
            path = os.path.join(self._folder, os.fsdecode(event.name))
            self._report(path, event.is_directory, event.is_delete or event.is_moved_from)

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        self.is_dead = True
        self._report(self._folder, True, True)

    def on_queue_overflow(self) -> None:
        """`on_events_lost` follows."""

    def on_events_lost(self) -> None:
        self._report(self._folder, True, False)
