"""Counting the requests that each namespace has in flight."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Amount:
    count: int = 0
    size: int = 0
    """In bytes."""

    def has_room(self, limit: "Amount", size: int) -> bool:
        """One request always fits, however large it is."""
        return not self.count or (self.count < limit.count and self.size + size <= limit.size)


class Limiter:
    def __init__(self) -> None:
        self.total = Amount()
        self.held: dict[str, Amount] = {}
        """Only the namespaces that have a request in flight."""
        self._tasks: set[asyncio.Future[None]] = set()

    def allows(self, namespace: str, limit: int, ceiling: int) -> bool:
        """All namespaces share `limit` requests. One that has none may go past that, up to `ceiling`.

        So a namespace whose requests hang cannot shut the others out.
        """
        return self.total.count < (limit if namespace in self.held else ceiling)

    def count(self, namespace: str, count: int, size: int = 0) -> None:
        """Negative numbers give room back."""
        held = self.held.setdefault(namespace, Amount())
        for amount in (held, self.total):
            amount.count += count
            amount.size += size
        if not held.count:
            del self.held[namespace]

    def start(self, namespace: str, request: Awaitable[None], done: Callable[[], object]) -> None:
        """Make a request in a task of its own, and count it until `done` is called."""

        def finish(task: asyncio.Future[None]) -> None:
            self._tasks.discard(task)
            self.count(namespace, -1)
            done()

        self.count(namespace, 1)
        self._tasks.add(task := asyncio.ensure_future(request))
        task.add_done_callback(finish)
