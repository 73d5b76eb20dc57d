"""What agents' hooks keep between calls: their faults, for `postil doctor`, and word of a compaction."""

import contextlib
import time
from pathlib import Path

from postil.model.errors import Refused
from postil.store import files
from postil.store.cache import CacheFile
from postil.store.conversations import Conversation
from postil.store.home import Home, digest

_KEPT = 20
_SHOWN_SECONDS = 7 * 86400


def log_fault(agent: str, fault: str) -> None:
    """Note why a hook gave nothing. The event itself is never kept."""
    home = Home.from_environment()
    _file(home).keep([*recent_faults(home), (time.time(), agent[:40], fault[:300])][-_KEPT:])


def recent_faults(home: Home) -> list[tuple[float, str, str]]:
    """Return the time, agent and cause of each fault of the last week, oldest first."""
    since = time.time() - _SHOWN_SECONDS
    return (
        _file(home).read(lambda rows: [(at, agent, fault) for at, agent, fault in rows if at > since]) or []
    )


def restart(conversation: str) -> None:
    """Let a conversation have its memories again, as it must once it was compacted or cleared."""
    Conversation(Home.from_environment(), conversation).restart()


def owe_briefing(conversation: str) -> None:
    """A hook that hears of a compaction cannot add text, so it leaves a mark for the next one that can."""
    with contextlib.suppress(OSError, Refused):
        files.private_folder(_mark(conversation).parent)
        _mark(conversation).touch()


def take_owed_briefing(conversation: str) -> bool:
    """Say whether a briefing is owed, to only one caller."""
    with contextlib.suppress(OSError):
        _mark(conversation).unlink()
        return True
    return False


def _mark(conversation: str) -> Path:
    return Home.from_environment().cache / "compacted" / digest(conversation)


def _file(home: Home) -> CacheFile:
    return CacheFile(home.cache, "hook-faults", 1)
