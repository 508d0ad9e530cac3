"""Keeps the clients that are in use, and a bounded number of idle ones for each namespace."""

import asyncio
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

MAX_IDLE = 64
"""For each namespace."""


class _Client(Protocol):
    async def close(self) -> None: ...


C = TypeVar("C", bound=_Client)


@dataclass(slots=True)
class _Held(Generic[C]):
    client: C
    users: int = 0
    used: float = 0.0


class Pool(Generic[C]):
    def __init__(self) -> None:
        self._busy: dict[tuple[str, Hashable], _Held[C]] = {}
        self._idle: dict[str, dict[Hashable, _Held[C]]] = {}
        """By namespace, with the one that was used longest ago first."""
        self._closing: set[asyncio.Task[None]] = set()

    @contextmanager
    def use(self, namespace: str, key: Hashable, make: Callable[[], C]) -> Iterator[C]:
        held = self._busy.get((namespace, key))
        if held is None:
            held = self._idle.get(namespace, {}).pop(key, None) or _Held(make())
            self._busy[namespace, key] = held
        held.users += 1
        try:
            yield held.client
        finally:
            held.users -= 1
            if not held.users and (namespace, key) in self._busy:
                del self._busy[namespace, key]
                held.used = time.monotonic()
                idle = self._idle.setdefault(namespace, {})
                idle[key] = held
                if len(idle) > MAX_IDLE:
                    self._drop(idle.pop(next(iter(idle))))

    async def close(self, idle_since: float | None = None) -> None:
        """Close the clients that have been idle since the given instant, or else all."""
        for idle in self._idle.values():
            for key in [key for key, held in idle.items() if idle_since is None or held.used < idle_since]:
                self._drop(idle.pop(key))
        self._idle = {namespace: idle for namespace, idle in self._idle.items() if idle}
        while idle_since is None and self._busy:
            self._drop(self._busy.popitem()[1])
        if self._closing:
            await asyncio.wait(self._closing)

    def _drop(self, held: _Held[C]) -> None:
        task = asyncio.create_task(held.client.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
