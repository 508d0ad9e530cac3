"""Launches come first. Everything else waits for a burst to pass, though never for long."""

import asyncio
import time
from collections.abc import Callable


class Burst:
    def __init__(
        self,
        is_on: Callable[[], bool],
        patience: float,
        aftermath: float = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """A burst that outlasts `patience` seconds is the normal state of things, and is not waited for.

        One that has ended is still waited for, for `aftermath` times as long as it lasted.
        """
        self._is_on, self._patience, self._aftermath, self._clock = is_on, patience, aftermath, clock
        self._began: float | None = None
        self._seen = 0.0

    def __bool__(self) -> bool:
        now = self._clock()
        if self._is_on():
            if self._began is None or now > self._seen + self._patience:
                self._began = now
            self._seen = now
        elif self._began is not None:
            lasted = min(self._seen - self._began, self._patience)
            if now >= self._seen + self._aftermath * lasted:
                self._began = None
        return self._began is not None and now < self._began + self._patience

    async def passed(self) -> None:
        while self:
            await asyncio.sleep(0.05)
