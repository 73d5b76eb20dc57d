"""A server's searches for moved code. One can take many seconds, so they run apart from the watch for changes."""

import logging
import threading
from collections.abc import Callable, Iterable

from postil.library.library import Library
from postil.model.anchor import Anchor

_log = logging.getLogger(__name__)

_QUICK_SECONDS = 0.2


class BackgroundSearch:
    """Searches for one anchor after another, on a thread that lasts only while there is work."""

    def __init__(self, library: Library, on_find: Callable[[], None], stopped: threading.Event) -> None:
        self._library, self._on_find, self._stopped = library, on_find, stopped
        self._pending: dict[Anchor, None] = {}
        self._lock, self._is_running = threading.Lock(), False
        self.finds = 0
        """How many searches have changed a finding."""

    def ask(self, anchors: Iterable[Anchor]) -> None:
        """Queue searches. If none was under way, wait a moment: a quick rename should not first show as missing."""
        with self._lock:
            self._pending |= dict.fromkeys(anchors)
            if self._is_running or not self._pending:
                return
            (thread := threading.Thread(target=self._run, name="postil-search", daemon=True)).start()
            self._is_running = True
        thread.join(_QUICK_SECONDS)

    def _run(self) -> None:
        code = self._library.code
        for anchor in iter(self._next, None):
            try:
                if code.known(anchor) != code.judge(anchor, follow=True):
                    self.finds += 1
                    self._on_find()
                if not self._pending and not self._stopped.is_set():
                    code.flush()
            except Exception:
                _log.exception("The search for %s failed", anchor.at)

    def _next(self) -> Anchor | None:
        with self._lock:
            if anchor := None if self._stopped.is_set() else next(iter(self._pending), None):
                del self._pending[anchor]
            self._is_running = anchor is not None
            return anchor
