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
    """Two token buckets: one counts writes, and the other the time for which they keep the server busy."""

    def __init__(self, rate: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._files, self._clock = rate, rate / SINGLE_FILE_RATE, clock
        self._left, self._counted_at = rate * SAVED_UP, clock()
        self._seconds_left = self._files * SAVED_UP

    def has_room(self, in_flight: int, backlog: int, has_few: bool = False) -> bool:
        """A namespace that `has_few` writes waiting is not held to the time that others have used up."""
        now = self._clock()
        passed, self._counted_at = now - self._counted_at, now
        self._left = min(self._left + passed * self._rate, self._rate * SAVED_UP)
        self._seconds_left = min(self._seconds_left + passed * self._files, self._files * SAVED_UP)
        # A backlog that lasts would otherwise keep a server saturated that is slower than the rate.
        lasts = backlog > FAR_BEHIND * self._rate or (self._seconds_left < 1 and not has_few)
        if lasts and in_flight >= self._files:
            return False
        return self._left >= 1

    def spend(self) -> None:
        self._left -= 1

    def took(self, seconds: float) -> None:
        self._seconds_left = max(self._seconds_left - seconds, -self._files * SAVED_UP)
