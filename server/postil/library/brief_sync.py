"""Catching up with the files for a caller who cannot wait. A long job is left to another process."""

import os
import sys
import time
from pathlib import Path

from postil.library.library import Library
from postil.model.caller import Caller, Trust
from postil.model.times import now
from postil.search.index import FarBehind
from postil.store import files
from postil.store.home import Home
from postil.store.scopes import Scopes

_MOST_FILES = 50
"""Reading so many changed files takes about as long as a recall."""
_RETRY_SECONDS = 60


def sync_briefly(library: Library) -> bool:
    """Catch up if few files have changed, and say whether that was so."""
    library.arrange()
    try:
        for index in library.indexes:
            index.sync(most=_MOST_FILES)
    except FarBehind:
        _sync_elsewhere(library)
        return False
    return True


def _sync_elsewhere(library: Library) -> None:
    """Start a process that ends when the indexes are whole, unless one was started a moment ago."""
    from subprocess import DEVNULL, Popen

    started = library.scopes.cache / f"indexing-{library.caller.trust}"
    if started.exists() and time.time() - started.stat().st_mtime < _RETRY_SECONDS:
        return
    files.private_folder(started.parent)
    started.touch()
    job = map(str, (library.root, *library.scopes.home, library.caller.trust, started))
    # -P keeps the workspace, which is the current folder, off the import path.
    command = [sys.executable, "-P", "-m", __name__, *job]
    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _sync(root: str, data: str, cache: str, trust: str, started: str) -> None:
    Library(Scopes(Path(root), Home(Path(data), Path(cache))), Caller(Trust(trust), agent=True), now).view()
    os.unlink(started)


if __name__ == "__main__":
    _sync(*sys.argv[1:])
