"""Filtering checkpoints by what they recorded, which the index does not hold."""

from typing import NamedTuple

from postil.model import values
from postil.model.memory import Memory

DIGESTED = 10
"""From this many checkpoints on, a briefing has a digest."""


class CheckpointFilter(NamedTuple):
    """What a checkpoint must have recorded. Each field that is given must match."""

    type: str | None = None
    file: str | None = None
    """The end of a changed file's path."""
    symbol: str | None = None
    tool: str | None = None

    def fit(self, memory: Memory) -> bool:
        symbols = (
            *values.words(memory.extra.get("symbols")),
            *(each.symbol or "" for each in memory.anchors),
        )
        files = (*(memory.git.files if memory.git else ()), *(each.path for each in memory.anchors))
        file = (self.file or "").replace("\\", "/").removeprefix("./")
        return (
            self.type in (None, memory.extra.get("type", "checkpoint"))
            and self.tool in (None, tool_of(memory))
            and (not file or any(f"/{each}".endswith(f"/{file}") for each in files))
            and (not self.symbol or any(_ends(each, self.symbol) for each in symbols))
        )


def _ends(symbol: str, name: str) -> bool:
    return f".{symbol}".casefold().endswith(f".{name}".casefold())


def tool_of(checkpoint: Memory) -> str | None:
    """The program that saved it."""
    return str(checkpoint.extra.get("tool") or "") or checkpoint.origin or checkpoint.source
