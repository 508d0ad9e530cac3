"""Requests waiting for one backend. Each backend has its own work queue, so it holds up no other."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

T = TypeVar("T")
LONG = 500
"""A queue that has held more items than this is no longer served gently."""


class WorkQueue(Generic[T]):
    """Hands items to `serve` in batches, taking namespaces in turn.

    A namespace has at most `parallel` calls going. So do all together, except that a namespace with none
    going may always have one, up to four times that: nobody waits behind another's herd.

    With `gently`, only that many calls are going in place of `parallel`, unless the queue grows `LONG`.
    """

    def __init__(
        self,
        serve: Callable[[Sequence[T]], Awaitable[None]],
        parallel: int,
        batch: int = 1,
        emptied: Callable[[], object] = lambda: None,
        gently: int | None = None,
    ) -> None:
        self._serve, self._parallel, self._batch, self._emptied = serve, parallel, batch, emptied
        self._usual = gently or parallel
        self._queues: dict[str, deque[T]] = {}
        self._going: dict[str, int] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._scheduled = False
        self.queued = 0

    @property
    def going(self) -> int:
        return len(self._tasks)

    def add(self, namespace: str, item: T) -> None:
        queue = self._queues.get(namespace)
        if queue is None:
            queue = self._queues[namespace] = deque()
        queue.append(item)
        self.queued += 1
        if self.queued > LONG:
            self._usual = self._parallel
        if not self._scheduled:  # Whatever else is added in this turn of the loop shares the batch.
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._pump)

    def _next_namespace(self) -> str | None:
        if self.going < self._usual:
            return next(iter(self._queues), None)
        if self.going < 4 * self._parallel:
            return next((namespace for namespace in self._queues if namespace not in self._going), None)
        return None

    def _pump(self) -> None:
        self._scheduled = False
        while (namespace := self._next_namespace()) is not None:
            queue = self._queues.pop(namespace)
            items = [queue.popleft() for _ in range(min(self._batch, len(queue)))]
            if queue:
                self._queues[namespace] = queue  # To the back.
            self.queued -= len(items)
            self._going[namespace] = self._going.get(namespace, 0) + 1
            task = asyncio.ensure_future(self._serve(items))
            self._tasks.add(task)
            task.add_done_callback(partial(self._finish, namespace))

    def _finish(self, namespace: str, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._going[namespace] -= 1
        if not self._going[namespace]:
            del self._going[namespace]
        self._pump()
        if not self._tasks:
            self._emptied()
