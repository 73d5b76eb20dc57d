"""A server's background work. One thread each for the indexes, for drift and git's facts, and for embeddings."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from postil.library.drift_watcher import DriftWatcher
from postil.library.file_watcher import Change, Watcher
from postil.library.library import Library, name_on
from postil.library.semantic import Semantic
from postil.model.errors import Refused
from postil.search.index import Index
from postil.store.shelf import Shelf

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5
_FLOOD_PAUSES = (0.2,) * 25


class Background:
    """`on_change` is called, from any thread, when answers may have changed."""

    def __init__(self, library: Library, on_change: Callable[[], None]) -> None:
        self._library, self._notify = library, on_change
        self._stopped, self._to_embed = threading.Event(), threading.Event()
        self._settings: set[str] = set()
        drift_watcher = DriftWatcher(library, on_change, self._stopped)
        self._files, self._code = Watcher(self._concerns_memories), drift_watcher.watcher
        self.ready = drift_watcher.ready
        library.live, library.on_change = True, self._changed
        library.arrange()
        for index in library.indexes:
            index.hurry = False
        self._threads = [
            threading.Thread(target=self._loop, args=each, name="postil-background", daemon=True)
            for each in ((self._files, self._index), (self._code, drift_watcher.catch_up))
        ]
        self._threads.append(threading.Thread(target=self._embed, name="postil-embedding", daemon=True))
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._library.live = False
        self._stopped.set()
        self._to_embed.set()
        for watcher in (self._files, self._code):
            watcher.stop()
            watcher.wake()
        for thread in self._threads:
            thread.join(timeout=2)

    def _changed(self) -> None:
        self._files.wake()
        self._code.wake()
        self._notify()

    def _loop(self, watcher: Watcher, work: Callable[[set[Change] | None], float | None]) -> None:
        """`work` gets None where everything may have changed, and says how soon to come again unasked."""
        changes: set[Change] | None = None
        while not self._stopped.is_set():
            try:
                pause = work(changes)
            except Exception:
                _log.exception("Background work failed, and will be tried again")
                pause = _RETRY_SECONDS
            changes = watcher.wait(pause)
            changes = changes if pause is None else None

    def _concerns_memories(self, path: str, is_folder: bool) -> bool:
        return path in self._settings or any(
            path in each.shelf.triggers or name_on(each.shelf, path, is_folder)
            for each in self._library.indexes
        )

    def _index(self, changes: set[Change] | None) -> float | None:
        library, scopes = self._library, self._library.scopes
        if changes and self._files.is_flood(changes):
            self._wait_for_calm()
            changes = None
        before, started = library.latest(), time.monotonic()
        library.arrange()
        settings = [scopes.home.config_file, *scopes.teams().watched]
        if library.root:
            settings += [library.root / ".postil" / "config.toml", *scopes.project_id_files]
        self._settings = set(map(str, settings))
        # Watch first, then look: nothing can slip between the two. A scan may name more to watch.
        for _ in range(3):
            wanted = [each for index in library.indexes for each in index.shelf.watched()]
            above = (each for index in library.indexes for each in _above_watched(index.shelf))
            newly = self._files.follow(wanted, {*above, *(each.parent for each in settings)})
            if newly:  # A project's id may have been written since the shelves were named.
                library.arrange()
            for index in library.indexes:
                names = None if newly or changes is None else _hints(index, changes)
                if names is None or names or not index.whole:
                    index.sync(names, library.progress)
            if wanted == [each for index in library.indexes for each in index.shelf.watched()]:
                break
            changes = set()
        else:
            self._files.wake()  # The last scan named more, which is not watched yet.
        was_flooded, library.flooded = library.flooded, False
        if was_flooded or library.latest() is not before or not self.ready.is_set():
            self._code.wake()
            self._notify()
        if scopes.user_config.semantic:
            self._to_embed.set()
        if not self._files.polling:
            return None
        library.polling_note = (
            f"Files cannot be watched ({self._files.polling}), so Postil polls them, which is slower."
        )
        return max(_POLL_SECONDS, 5 * (time.monotonic() - started) if self.ready.is_set() else 0)

    def _wait_for_calm(self) -> None:
        """Stop watching until two scans agree. The threads that pass a flood of events on would slow each keystroke."""
        self._library.flooded = True
        self._files.follow([])
        last = None
        for pause in _FLOOD_PAUSES:
            if self._stopped.wait(pause):
                break
            seen = [index.shelf.scan().stamps for index in self._library.indexes]
            if seen == last:
                break
            last = seen
        self._files.wait(0)  # The scan that follows covers these.

    def _embed(self) -> None:
        def go_on() -> bool:
            return not self._stopped.is_set() and self._library.part(Semantic).is_on

        while self._to_embed.wait() and not self._stopped.is_set():
            self._to_embed.clear()
            try:
                self._library.part(Semantic).embed(go_on=go_on)
            except Refused:
                continue  # Each answer says what is wrong with the model.
            except Exception:
                _log.exception("Embedding failed")


def _above_watched(shelf: Shelf) -> set[Path]:
    """The folders between a shelf's own and those that it watches. A watch does not see one of them move."""
    above = {each for path, _ in shelf.watched() for each in path.parents}
    return {each for each in above if each.is_relative_to(shelf.folder)}


def _hints(index: Index, changes: set[Change]) -> set[str] | None:
    """The names that changed on a shelf, or None where only a scan can tell."""
    names, shelf = set(), index.shelf
    places = [shelf.folder, *map(Path, shelf.triggers), *(path for path, _ in shelf.watched())]
    for path, is_folder in changes:
        name = name_on(shelf, path, is_folder)
        above = is_folder and any(each.is_relative_to(path) for each in places)
        if path in shelf.triggers or above or (is_folder and name):
            return None
        if name:
            names.add(name)
    return names
