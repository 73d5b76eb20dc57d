"""What each conversation with a coding agent has been told. It is kept in the cache, and expires."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from postil.store import files
from postil.store.cache import CacheFile
from postil.store.home import Home, digest

_KEPT_SECONDS = 2 * 86400


class Told(NamedTuple):
    """Memories go by the digests of their uids, so that none of their words are kept."""

    had: set[str]
    doubtful: dict[str, bool]
    """Whether each anchor was doubtful when the agent last touched its file."""


class Conversation:
    def __init__(self, home: Home, name: str) -> None:
        self._folder = home.cache / "conversations"
        self._file = CacheFile(self._folder, digest(name), 1)

    def told(self) -> Told:
        with contextlib.suppress(OSError):
            if self._file.path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                self.restart()
        return self._file.read(lambda row: Told(*row)) or Told(set(), {})

    @contextlib.contextmanager
    def telling(self) -> Iterator[Told]:
        """Change what was told, under a lock: an agent's parallel tool calls each run a hook."""
        with files.locked(self._folder / "lock", 5):
            if not self._file.path.exists():
                self._drop_expired()
            told = self.told()
            yield told
            self._file.write(tuple(told))

    def restart(self) -> None:
        with contextlib.suppress(OSError):
            self._file.path.unlink()

    def _drop_expired(self) -> None:
        for file in self._folder.glob("*.bin"):
            with contextlib.suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
