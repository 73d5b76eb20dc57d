"""How long ago a memory was last written, changed or confirmed."""

from datetime import datetime, timedelta
from enum import StrEnum

from postil.model.memory import Memory

STALE_AFTER = timedelta(days=90)


class Freshness(StrEnum):
    FRESH = "fresh"
    AGING = "aging"
    STALE = "stale"
    UNKNOWN = "unknown"

    @staticmethod
    def of(memory: Memory, present: datetime) -> "Freshness":
        if (vouched := memory.vouched) is None:
            return Freshness.UNKNOWN
        if present - vouched <= timedelta(days=30):
            return Freshness.FRESH
        return Freshness.AGING if present - vouched <= STALE_AFTER else Freshness.STALE
