"""Telling a command that is running from one whose terminal or editor has gone."""

import contextlib
import os
from pathlib import Path

from postil.model.errors import Refused
from postil.store import files


class RunningLocks:
    """A lock for each running command. The system frees it when its holder dies, which shows an interruption."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "locks"
        self._held: dict[Path, contextlib.ExitStack] = {}

    def hold(self, token: str, block: str) -> None:
        import filelock

        file, stack = self._file(token, block), contextlib.ExitStack()
        with files.writing(file):
            files.private_folder(self._folder)
            try:
                stack.enter_context(filelock.FileLock(file, timeout=2, thread_local=False))
            except filelock.Timeout:
                raise Refused(
                    "This command is running already. Wait for it, or close its terminal."
                ) from None
        self._held[file] = stack

    def free(self, token: str, block: str) -> None:
        if stack := self._held.pop(file := self._file(token, block), None):
            stack.close()
            with contextlib.suppress(OSError):
                os.unlink(file)

    def is_ours(self, token: str, block: str) -> bool:
        return self._file(token, block) in self._held

    def is_held(self, token: str, block: str) -> bool:
        import filelock

        if (file := self._file(token, block)) in self._held:
            return True
        try:
            # Another reader may be holding it for this same test.
            with filelock.FileLock(file, timeout=0.02, poll_interval=0.005):
                return False
        except filelock.Timeout:
            return True
        except OSError:
            return False

    def close(self) -> None:
        while self._held:
            self._held.popitem()[1].close()

    def _file(self, token: str, block: str) -> Path:
        return self._folder / f"run-{token}-{block}.lock"
