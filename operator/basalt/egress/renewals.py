"""Keeps values that expire, and renews each in the background once half of its life has passed."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from basalt.api.reasons import Problem, Reason
from basalt.egress.refusal import Refusal

T = TypeVar("T")
Fetch = Callable[[], Awaitable[tuple[T, float]]]
"""Gives a value, and for how many seconds it is valid. Raises Refusal."""

USABLE_PART = 0.9
"""The rest of a value's life is left for its way to the receiver."""
FIRST_RETRY, LAST_RETRY = 2.0, 60.0
DOUBT_PAUSE = 30.0
"""A receiver that refuses every credential causes one renewal in this long."""
IDLE = 600.0
"""A value that nobody has asked for in this long is forgotten."""


@dataclass(slots=True)
class _Entry(Generic[T]):
    fetch: Fetch[T]
    value: T | None = field(default=None, repr=False)
    usable_until: float = -math.inf
    problem: Problem | None = None
    failures: int = 0
    began_at: float = -math.inf
    ended_at: float = -math.inf
    renew_at: float = -math.inf
    asked_at: float = -math.inf
    fetching: asyncio.Task[None] | None = None


class Renewals(Generic[T]):
    """All who ask for one key share one fetch. A value serves through an outage, but not after a refusal."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._entries: dict[Hashable, _Entry[T]] = {}

    async def get(self, key: Hashable, fetch: Fetch[T], patience: float | None = None) -> T:
        """Waits only if there is no value, and until the fetch is `patience` seconds old. Raises Refusal."""
        entry, now = self._entries.get(key) or self._entries.setdefault(key, _Entry(fetch)), self._clock()
        entry.asked_at = now
        if now >= entry.usable_until and not (entry.problem and now < entry.ended_at + FIRST_RETRY):
            fetching = self._start(entry)
            # While a known outage lasts, nobody holds a place in a queue for the length of a timeout.
            if not (entry.problem and entry.problem.reason is Reason.BACKEND_UNAVAILABLE):
                left = None if patience is None else max(entry.began_at + patience - now, 0)
                await asyncio.wait([fetching], timeout=left)
                if fetching.done():
                    fetching.result()
        if entry.value is not None and self._clock() < entry.usable_until:
            return entry.value
        raise Refusal(
            entry.problem or Problem(Reason.BACKEND_UNAVAILABLE, "the credentials have not come yet")
        )

    def doubt(self, key: Hashable) -> None:
        """A receiver has refused the value, so it is renewed early."""
        if entry := self._entries.get(key):
            entry.renew_at = min(entry.renew_at, entry.ended_at + DOUBT_PAUSE)

    def renew(self) -> None:
        """Begin the renewals that are due. Call this about once a second."""
        now = self._clock()
        for key, entry in [each for each in self._entries.items() if each[1].renew_at <= now]:
            if now < entry.asked_at + IDLE:
                self._start(entry)
            elif not entry.fetching:
                del self._entries[key]

    async def close(self) -> None:
        fetches = [entry.fetching for entry in self._entries.values() if entry.fetching]
        for each in fetches:
            each.cancel()
        await asyncio.gather(*fetches, return_exceptions=True)

    def _start(self, entry: _Entry[T]) -> asyncio.Task[None]:
        if entry.fetching is None:
            entry.began_at, entry.fetching = self._clock(), asyncio.create_task(self._fetch(entry))
        return entry.fetching

    async def _fetch(self, entry: _Entry[T]) -> None:
        try:
            entry.value, life = await entry.fetch()
            entry.problem, entry.failures = None, 0
            entry.usable_until = entry.began_at + life * USABLE_PART
            entry.renew_at = entry.began_at + life / 2
        except Refusal as refusal:
            entry.problem = refusal.problem
            if entry.problem.reason is not Reason.BACKEND_UNAVAILABLE:
                entry.value, entry.usable_until = None, -math.inf
            entry.renew_at = self._clock() + min(FIRST_RETRY * 2 ** min(entry.failures, 10), LAST_RETRY)
            entry.failures += 1
        finally:
            entry.fetching, entry.ended_at = None, self._clock()
