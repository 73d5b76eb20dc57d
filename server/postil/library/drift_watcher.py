"""A server's watch over git's refs and the anchored code, so that no keystroke has to look at either."""

import threading
import time
from collections.abc import Callable

from postil.anchors.code import by_file
from postil.library.drift_watcher_paths import WatchedPaths
from postil.library.drift_watcher_search import BackgroundSearch
from postil.library.file_watcher import Change
from postil.library.incremental import Derived
from postil.library.library import Library
from postil.library.view import View
from postil.model.anchor import Anchor, Drift, Finding
from postil.search.schema import Facet, Flag, key_of
from postil.store import files

_POLL_SECONDS = 1.0
_SETTLE_SECONDS = 0.1
"""Lets git and formatters finish before their work is judged, and a saved memory be found first."""
_REST = 200
"""A poll that found no change waits so many times its own cost before it looks at everything again."""


class DriftWatcher:
    """Judges the anchors after each change, and calls `notify` if an answer may now differ."""

    def __init__(self, library: Library, notify: Callable[[], None], stopped: threading.Event) -> None:
        self._library, self._notify, self._stopped = library, notify, stopped
        self._findings: dict[Anchor, Finding] = {}
        self._in_doubt: dict[str, files.Stamp | None] = {}
        """The stamps of the files whose code is in doubt. A further edit changes a diff that may be on show."""
        self._polled: tuple[object, float] = None, 0
        """What the last look at everything saw, and until when a poll may rely on it."""
        self._paths = WatchedPaths(library)
        self.watcher = self._paths.watcher
        self._searches = BackgroundSearch(library, self.watcher.wake, stopped)
        self.ready = threading.Event()
        """Set once the first index is whole and its drift judged."""

    def catch_up(self, changes: set[Change] | None) -> float | None:
        """Act on some changes, or with None on any, and return the seconds after which to poll, if that is needed."""
        library, (seen, until) = self._library, self._polled
        if not all(index.whole for index in library.indexes):
            return None
        is_early_poll = changes is None and time.monotonic() < until
        if is_early_poll and seen == (library.latest(), self._searches.finds, self._paths.stamps()):
            return _POLL_SECONDS
        if self.ready.is_set():
            time.sleep(_SETTLE_SECONDS)
        view, finds, started = library.latest(), self._searches.finds, time.monotonic()
        superseded = view.versions(library.clock()).superseded
        rows = view.kept(_anchors) if library.root else []
        anchors = {each for key, held, _ in rows if key not in superseded for each in held}
        own = {each for _, held, is_source in rows if not is_source for each in held} & anchors
        self._paths.follow(anchors, own, code_changed=changes != set())
        seen = view, finds, self._paths.stamps()
        has_moved = library.sync_git()
        before = self._findings, self._in_doubt, self.ready.is_set()
        self._judge(anchors, code_changed=changes != set())
        self.ready.set()
        if has_moved or before != (self._findings, self._in_doubt, True):
            self._notify()
        if anchors:
            library.code.flush()
            library.changed_files()
        self._polled = seen, time.monotonic() + _REST * (time.monotonic() - started)
        return _POLL_SECONDS if self._paths.need_polling else None

    def _judge(self, anchors: set[Anchor], *, code_changed: bool) -> None:
        """Judge each anchor where it was last seen, and have a search made for those that are in doubt."""
        known = {} if code_changed else self._findings
        findings = {at: found for at, found in known.items() if found.drift is Drift.INTACT and at in anchors}
        for anchor in by_file(anchors - findings.keys()):
            if self._stopped.is_set():
                return
            findings[anchor] = self._library.code.judge(anchor)
        paths = {each.path for each in findings.values() if each.path and each.drift.doubtful}
        self._in_doubt = {path: self._library.code.checkout.stamp(path) for path in paths}
        self._findings = findings
        self._searches.ask([anchor for anchor, found in findings.items() if found.drift is not Drift.INTACT])


def _anchors(view: View) -> Derived[list[tuple[int, tuple[Anchor, ...], bool]]]:
    """List each memory's key, its anchors, and whether it is another tool's.

    Those not yet valid are judged too, since no file changes when they begin.
    """
    memories = [each for each in view.select(Facet.FLAG, [Flag.ANCHORED]) if each.can_drift]
    return Derived(
        [(key_of(each), each.anchors, bool(each.source)) for each in memories],
        memories,
        lambda new: new.can_drift,
    )
