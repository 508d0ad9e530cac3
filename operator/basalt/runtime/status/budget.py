"""The budget for status writes that can wait, which spares etcd and every tool that watches these objects.

A write can wait if it only adds successful scheduled runs that the mark in Redis proves. A new leader reads
those from the mark, so nothing is lost with it.
"""

import time
from collections.abc import Callable

SAVED_UP = 10
"""How many seconds of unused budget are kept, so that a small herd is written at once."""
FAR_BEHIND = 60
"""Status is far behind when the writes that wait would use up this many seconds of the budget."""
SINGLE_FILE_RATE = 20
"""A healthy API server takes at least this many writes a second when they come one at a time."""


class Budget:
    """A token bucket."""

    def __init__(self, rate: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._clock = rate, clock
        self._left, self._counted_at = rate * SAVED_UP, clock()

    def has_room(self, in_flight: int, backlog: int) -> bool:
        # A backlog that never ends would otherwise keep a server saturated that is slower than the rate.
        if backlog > FAR_BEHIND * self._rate and in_flight >= self._rate / SINGLE_FILE_RATE:
            return False
        now = self._clock()
        self._left = min(self._left + (now - self._counted_at) * self._rate, self._rate * SAVED_UP)
        self._counted_at = now
        return self._left >= 1

    def spend(self) -> None:
        self._left -= 1
