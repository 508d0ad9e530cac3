"""Each namespace's share of the requests that are in flight, whatever their URLs.

A request holds a socket and its body until it ends, so both its count and its bytes are bounded. HTTP calls,
requests to brokers and sweeps are counted apart, so that a hanging endpoint delays no message.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

MIB = 2**20


@dataclass(slots=True)
class Amount:
    count: int = 0
    size: int = 0
    """In bytes."""

    def has_room(self, limit: "Amount", size: int) -> bool:
        """One request always fits, however large it is."""
        return not self.count or (self.count < limit.count and self.size + size <= limit.size)


@dataclass(frozen=True, slots=True)
class Limits:
    what: str
    namespace: Amount
    total: Amount
    reserved: Amount
    """What each namespace may have even when the total is reached, so that a few cannot shut the rest out."""


CALLS = Limits("HTTP calls", Amount(512, 32 * MIB), Amount(2048, 96 * MIB), Amount(8, MIB))
BROKER_REQUESTS = Limits("requests to brokers", Amount(128, 32 * MIB), Amount(1024, 96 * MIB), Amount(4, MIB))
SWEEPS = Limits("sweeps", Amount(32), Amount(128), Amount(2))


class NoRoom(Exception):
    """A request has waited for its namespace's share for as long as it would."""


class InFlight:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._total = Amount()
        self._held: dict[str, Amount] = {}
        self._waiting: dict[str, OrderedDict[asyncio.Future[None], int]] = {}

    @asynccontextmanager
    async def hold(self, namespace: str, size: int = 0, patience: float | None = None) -> AsyncIterator[bool]:
        """Hold room, and say if that took a wait. Raises `NoRoom` after `patience` seconds without any."""
        if waits := namespace in self._waiting or not self._fits(namespace, size):
            await self._wait(namespace, size, patience)
        else:
            self._count(namespace, 1, size)
        try:
            yield waits
        finally:
            self._release(namespace, size)

    def _fits(self, namespace: str, size: int) -> bool:
        held, limits = self._held.get(namespace), self._limits
        return held is None or (
            held.has_room(limits.namespace, size)
            and (self._total.has_room(limits.total, size) or held.has_room(limits.reserved, size))
        )

    def _count(self, namespace: str, count: int, size: int) -> None:
        held = self._held.setdefault(namespace, Amount())
        for amount in (held, self._total):
            amount.count += count
            amount.size += size
        if not held.count:
            del self._held[namespace]

    async def _wait(self, namespace: str, size: int, patience: float | None) -> None:
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(namespace, OrderedDict())[granted] = size
        try:
            await asyncio.wait([granted], timeout=patience)
        except asyncio.CancelledError:
            if granted.done():
                self._release(namespace, size)
            raise
        finally:
            if not granted.done():
                self._leave(namespace, granted)
                self._grant()
        if not granted.done():
            raise NoRoom(self._explain(namespace))

    def _explain(self, namespace: str) -> str:
        held = self._held.get(namespace, Amount())
        return (
            f"this namespace already has its share of {self._limits.what} in flight ({held.count}, with "
            f"{held.size // MIB} MiB of payloads); look for a backend that is slow or hangs"
        )

    def _leave(self, namespace: str, granted: asyncio.Future[None]) -> None:
        del self._waiting[namespace][granted]
        if not self._waiting[namespace]:
            del self._waiting[namespace]

    def _release(self, namespace: str, size: int) -> None:
        self._count(namespace, -1, -size)
        self._grant()

    def _grant(self) -> None:
        """Hand out whatever room there is, each time to the waiting namespace that holds the least."""
        while ready := [
            namespace
            for namespace, queue in self._waiting.items()
            if self._fits(namespace, next(iter(queue.values())))
        ]:
            namespace = min(ready, key=lambda each: self._held[each].count if each in self._held else 0)
            granted, size = next(iter(self._waiting[namespace].items()))
            self._leave(namespace, granted)
            self._count(namespace, 1, size)
            granted.set_result(None)
