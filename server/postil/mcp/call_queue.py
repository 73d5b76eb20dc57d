"""The queue in which one person's calls wait for a worker thread."""

import time
from collections.abc import Callable
from typing import TypeVar

import anyio.to_thread

R = TypeVar("R")

_QUIET_SECONDS = 0.03
"""This long without a new call ends a burst."""
_LONGEST_BURST = 1.0


class CallQueue:
    """Runs `width` calls at once. The others wait in the event loop, where a cancelled one is dropped."""

    def __init__(self, width: int) -> None:
        self._width, self._limiter, self._gate = width, anyio.CapacityLimiter(width), anyio.Lock()
        self._pending, self._last_arrival = 0, 0.0

    async def run(self, work: Callable[[], R]) -> R:
        self._pending += 1
        self._last_arrival = time.monotonic()
        try:
            if self._pending > self._width:
                await self._let_burst_arrive(until=self._last_arrival + _LONGEST_BURST)
            return await anyio.to_thread.run_sync(work, limiter=self._limiter)
        finally:
            self._pending -= 1

    async def _let_burst_arrive(self, until: float) -> None:
        """Busy threads slow the reading of messages, so a ping behind a burst would wait for all its calls."""
        async with self._gate:
            while (rest := min(until, self._last_arrival + _QUIET_SECONDS) - time.monotonic()) > 0:
                await anyio.sleep(rest)
