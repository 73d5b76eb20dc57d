"""What the server tells the editor unasked: news, diagnostics and progress."""

import threading
import time
from concurrent.futures import Future
from typing import Any

from lsprotocol import types

from postil.lsp import diagnostics
from postil.lsp.protocol import log
from postil.lsp.server import server
from postil.model.errors import PostilError

_PAUSE_SECONDS = 0.1
"""What happens within this time is reported together."""
_CHECK_PAUSE_SECONDS = 0.5


class _Notifier:
    """One thread tells the editor what has changed, and sleeps while nothing has."""

    def __init__(self) -> None:
        self._woken = threading.Event()
        self._unchecked = threading.Event()
        self._is_news = False

    def start(self) -> None:
        threading.Thread(target=self._check, name="postil-checker", daemon=True).start()
        threading.Thread(target=self._loop, name="postil-notifier", daemon=True).start()

    def edited(self) -> None:
        self._woken.set()

    def changed(self) -> None:
        """Any answer may now differ."""
        self._unchecked.set()
        self._announce()

    def _announce(self) -> None:
        self._is_news = True
        self._woken.set()

    def _check(self) -> None:
        """Keep the errors of unopened memories current. The first look is long, so it has a thread of its own."""
        while self._unchecked.wait():
            time.sleep(_CHECK_PAUSE_SECONDS)
            self._unchecked.clear()
            for workspace in server.folders.opened() if server.settings.diagnostics else ():
                try:
                    if workspace.failures.renew():
                        self._announce()
                except PostilError:  # Each request says what is wrong with the workspace.
                    continue
                except Exception:
                    log.exception("%s could not be checked", workspace.root)

    def _loop(self) -> None:
        while self._woken.wait():
            time.sleep(_PAUSE_SECONDS)
            self._woken.clear()
            is_news, self._is_news = self._is_news, False
            try:
                if is_news:
                    server.protocol.notify("postil/changed", {"indexing": server.folders.indexing})
                    if server.client_can("workspace.code_lens.refresh_support"):
                        server.workspace_code_lens_refresh(None)
                doubts = diagnostics.doubts()
                diagnostics.publish(everything=is_news)
                if not is_news and doubts != diagnostics.doubts():
                    self._announce()
            except Exception:
                log.exception("The editor could not be told of a change")


class _Progress:
    """The editor's progress bar, during a long index."""

    def __init__(self) -> None:
        self._token, self._begun = 0, False
        self._granted: Future[Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, done: int, total: int) -> None:
        if not server.client_can("window.work_done_progress"):
            return
        bar, message, percent = server.work_done_progress, f"{done:,} of {total:,}", 100 * done // total
        with self._lock:
            if done >= total:
                if self._begun:
                    bar.end(self._token, types.WorkDoneProgressEnd())
                self._granted, self._begun = None, False
            elif self._begun:
                bar.report(self._token, types.WorkDoneProgressReport(message=message, percentage=percent))
            elif self._granted is None:
                self._token += 1
                self._granted = server.window_work_done_progress_create(
                    types.WorkDoneProgressCreateParams(self._token)
                )
            elif self._granted.done() and not self._granted.cancelled() and not self._granted.exception():
                self._begun = True
                bar.begin(
                    self._token,
                    types.WorkDoneProgressBegin("Indexing memories", message=message, percentage=percent),
                )


notifier = _Notifier()
server.folders.on_change, server.folders.on_progress = notifier.changed, _Progress()
