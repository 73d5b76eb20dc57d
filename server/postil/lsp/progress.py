"""The editor's progress bar, during a long index."""

import threading
from concurrent.futures import Future
from typing import Any

from lsprotocol import types

from postil.lsp.server import server


class Progress:
    """Called with the files done and their total. The bar shows once the editor has granted its token."""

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
