"""Requests waiting for one backend. Each backend has its own work queue, so it holds up no other."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic

from basalt.runtime.pacing.fair_queue import FairQueue, T
from basalt.runtime.pacing.limiter import Limiter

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
        self._waiting: FairQueue[T] = FairQueue()
        self._limiter = Limiter()
        self._scheduled = False
        self.queued = 0

    @property
    def going(self) -> int:
        return self._limiter.total.count

    def add(self, namespace: str, item: T) -> None:
        """Each item must differ from those that are waiting."""
        self._waiting.add(namespace, item)
        self.queued += 1
        if self.queued > LONG:
            self._usual = self._parallel
        if not self._scheduled:  # Whatever else is added in this turn of the loop shares the batch.
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._pump)

    def _pump(self) -> None:
        self._scheduled = False
        waiting, limiter, ceiling = self._waiting, self._limiter, 4 * self._parallel
        while self.going < ceiling:
            allowed = (each for each in waiting.namespaces if limiter.allows(each, self._usual, ceiling))
            if (namespace := next(allowed, None)) is None:
                return
            size = min(self._batch, len(waiting.namespaces[namespace]))
            items = [waiting.pop(namespace) for _ in range(size)]
            self.queued -= size
            limiter.start(namespace, self._serve(items), self._finish)

    def _finish(self) -> None:
        self._pump()
        if not self.going:
            self._emptied()
