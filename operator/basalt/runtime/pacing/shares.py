"""Each namespace's share of the requests that are in flight, whatever their URLs.

A request holds a socket and its body until it ends, so both its count and its bytes are bounded. HTTP calls,
requests to brokers and sweeps are counted apart, so that a hanging endpoint delays no message.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from basalt.runtime.pacing.fair_queue import FairQueue
from basalt.runtime.pacing.limiter import Amount, Limiter

MIB = 2**20


@dataclass(frozen=True, slots=True)
class Limits:
    what: str
    namespace: Amount
    total: Amount
    reserved: Amount
    """What each namespace may have even when the total is reached, so that a few cannot shut the rest out."""


CALLS = Limits("HTTP calls", Amount(512, 32 * MIB), Amount(2048, 96 * MIB), Amount(8, MIB))
BROKER_REQUESTS = Limits("requests to brokers", Amount(128, 32 * MIB), Amount(1024, 96 * MIB), Amount(4, MIB))
SWEEPS = Limits("sweeps", Amount(32, 24 * MIB), Amount(128, 64 * MIB), Amount(2))


class NoRoom(Exception):
    """A request has waited for its namespace's share for as long as it would."""


_Waiter = tuple[asyncio.Future[None], int]
"""Is granted room for so many bytes."""


class Shares:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._limiter = limits, Limiter()
        self._waiting: FairQueue[_Waiter] = FairQueue()

    @asynccontextmanager
    async def hold(self, namespace: str, size: int = 0, patience: float | None = None) -> AsyncIterator[bool]:
        """Hold room, and say if that took a wait. Raises `NoRoom` after `patience` seconds without any."""
        if waits := namespace in self._waiting.namespaces or not self._fits(namespace, size):
            await self._wait(namespace, size, patience)
        else:
            self._limiter.count(namespace, 1, size)
        try:
            yield waits
        finally:
            self._release(namespace, size)

    def _held(self, namespace: str) -> Amount:
        return self._limiter.held.get(namespace) or Amount()

    def _fits(self, namespace: str, size: int) -> bool:
        held, limits = self._held(namespace), self._limits
        return held.has_room(limits.namespace, size) and (
            self._limiter.total.has_room(limits.total, size) or held.has_room(limits.reserved, size)
        )

    async def _wait(self, namespace: str, size: int, patience: float | None) -> None:
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.add(namespace, (granted, size))
        try:
            await asyncio.wait([granted], timeout=patience)
        except asyncio.CancelledError:
            if granted.done():
                self._release(namespace, size)
            raise
        finally:
            if not granted.done():
                self._waiting.discard(namespace, (granted, size))
                self._grant()
        if not granted.done():
            held = self._held(namespace)
            raise NoRoom(
                f"this namespace already has its share of {self._limits.what} in flight ({held.count}, with "
                f"{held.size // MIB} MiB of payloads); look for a backend that is slow or hangs"
            )

    def _release(self, namespace: str, size: int) -> None:
        self._limiter.count(namespace, -1, -size)
        self._grant()

    def _grant(self) -> None:
        """Hand out whatever room there is, each time to the waiting namespace that holds the least."""
        queues = self._waiting.namespaces
        while ready := [each for each, queue in queues.items() if self._fits(each, next(iter(queue))[1])]:
            namespace = min(ready, key=lambda each: self._held(each).count)
            granted, size = self._waiting.pop(namespace)
            self._limiter.count(namespace, 1, size)
            granted.set_result(None)
