"""When commits are indexed: by a command for a moment, by a server in the background, or to the end on request."""

import threading

from postil.history.indexer import Indexer
from postil.library.library import Library
from postil.model.errors import Refused
from postil.search import analysis
from postil.search.snapshot import IndexDamaged

_BRIEF_SECONDS = 0.6
"""Finishing a batch and saving it bring that to about a second."""
_STINT_SECONDS = 4.0
"""A long index is saved this often, so that it answers early and survives being stopped."""
_AGENT_SECONDS, _KEYSTROKE_SECONDS = 1.0, 0.15
"""How long a server's answer waits for its thread."""


class CatchingUp:
    """Each method returns notes on what the index still lacks."""

    def __init__(self, indexer: Indexer, library: Library) -> None:
        self.indexer, self._library = indexer, library
        self._thread: threading.Thread | None = None
        self._failure: tuple[object, Refused] | None = None
        """The thread's last failure, with the state of the refs in which it is not tried again."""
        self._is_awaited = False
        """Whether an editor has had an answer without some commits, and should ask again."""
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def wait(self) -> tuple[str, ...]:
        """Index every commit. Raises Refused."""
        while not self.indexer.is_whole() and not self._stopped.is_set():
            self._advance(_STINT_SECONDS, hurried=False)
        return () if self.indexer.reach.head else ("This repository has no commits yet.",)

    def briefly(self) -> tuple[str, ...]:
        """Index for a second at most. Raises Refused."""
        indexer = self.indexer
        if indexer.is_whole():
            return ()
        if not self._library.live:
            try:
                self._advance(_BRIEF_SECONDS, hurried=True)
            except Refused as error:
                if not isinstance(error.__context__, TimeoutError):  # Else another process is indexing.
                    raise
        elif self._failure and self._failure[0] == indexer.git.stamps():
            raise self._failure[1]
        elif self._library.caller.agent:
            self.start().join(_AGENT_SECONDS)
        else:
            is_under_way = self._thread and self._thread.is_alive()
            self._is_awaited = True
            self.start().join(0 if is_under_way else _KEYSTROKE_SECONDS)
        if indexer.is_whole():
            return ()
        count = indexer.reach.size if indexer.is_current else 0
        searched = f"Only the newest {count:,} commits were searched" if count else "No commit was searched"
        rest = (
            "are being indexed"
            if self._library.live
            else "follow with each recall, or at once with --history"
        )
        return (f"{searched}. The rest {rest}.",)

    def start(self, ready: threading.Event | None = None) -> threading.Thread:
        """Return the thread that indexes every commit and then ends. It begins once `ready` is set."""
        with self._lock:
            if not self._thread or not self._thread.is_alive():
                self._thread = threading.Thread(
                    target=self._run, args=[ready], name="postil-history", daemon=True
                )
                self._thread.start()
            return self._thread

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join(timeout=2)

    def _run(self, ready: threading.Event | None) -> None:
        while ready and not ready.wait(0.05):
            if self._stopped.is_set():
                return
        stamps, before = self.indexer.git.stamps(), self.indexer.reach.size
        try:
            if not self.indexer.is_whole():
                self.wait()
                if self.indexer.reach.size - before > 1000:
                    analysis.release_cache()
            if self._is_awaited:
                self._is_awaited = False
                self._library.on_change()
        except Refused as error:
            self._failure = stamps, error
        except Exception as error:
            import logging

            logging.getLogger(__name__).exception("Indexing commits failed")
            self._failure = stamps, Refused(f"Postil has a fault: {error!r}.")

    def _advance(self, seconds: float, *, hurried: bool) -> None:
        def attempt() -> None:
            self.indexer.advance(seconds, hurried=hurried, go_on=lambda: not self._stopped.is_set())

        try:
            attempt()
        except IndexDamaged:
            self.indexer.index.discard()
            attempt()
