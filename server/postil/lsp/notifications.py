"""What the server tells the editor unasked: that something has changed, and diagnostics."""

import threading
import time

from postil.lsp import diagnostics
from postil.lsp.progress import Progress
from postil.lsp.protocol import log
from postil.lsp.server import server
from postil.model.errors import PostilError

_PAUSE_SECONDS = 0.1
"""What happens within this time is reported together."""
_QUIET_SECONDS, _MOST_CHECK_DELAYS = 0.5, 10
"""Unopened memories are checked once nothing has changed for so long, as after a checkout or a start."""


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
        self.announce()

    def announce(self) -> None:
        """Something has changed that cannot make a memory fail `check`, such as a run."""
        self._is_news = True
        self._woken.set()

    def _check(self) -> None:
        """Keep the errors of unopened memories current. The first look is long, so it has a thread of its own."""
        while self._unchecked.wait():
            for _ in range(_MOST_CHECK_DELAYS):
                self._unchecked.clear()
                time.sleep(_QUIET_SECONDS)
                if not self._unchecked.is_set():
                    break
            for workspace in server.folders.opened() if server.settings.diagnostics else ():
                try:
                    if workspace.failures.renew():
                        self.announce()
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
                    self.announce()
            except Exception:
                log.exception("The editor could not be told of a change")


notifier = _Notifier()
server.folders.on_change, server.folders.on_progress = notifier.changed, Progress()
