"""Serves the requests that stand until a queue has news. One task serves each broker or queue."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from basalt.actions.message import broker_address
from basalt.actions.outside import readers
from basalt.api.reasons import Problem, Reason
from basalt.core.identity import Owner
from basalt.core.launch import Sweep
from basalt.core.queue_requests import (
    FINAL,
    NOT_CONSUMED_AFTER,
    CheckRun,
    Consumption,
    QueueAnswer,
    QueueRequest,
    RunRequest,
    Seen,
    Unreadable,
    WatchQueue,
)
from basalt.egress import Egress, Refusal
from basalt.egress.refusal import Permit
from basalt.runtime.metrics.logs import crash_fields
from basalt.runtime.pacing.shares import Shares

POLL = 0.5
UNREADABLE_AFTER = 30
"""A shorter fault, such as a failover, is not worth a report on every active run."""
LOOK_AGAIN = 60
"""The shortest time between two looks for a queue's oldest message."""

_log = logging.getLogger(__name__)
R = TypeVar("R")


@dataclass(slots=True, eq=False)
class _Asker(Generic[R]):
    owner: Owner
    request: R
    listen: Callable[[QueueAnswer], object]
    wanted: Callable[[], bool]
    failing_since: float | None = None


_Askers = dict[Hashable, _Asker[R]]


class QueueWatch:
    def __init__(self, egress: Egress, permit: Permit, share: Shares) -> None:
        self._readers = readers(egress, permit)
        self._share = share
        self._runs: dict[Hashable, _Askers[RunRequest]] = {}
        """By route, which is equal for the queues whose runs can be read in one round trip."""
        self._queues: dict[Hashable, _Askers[WatchQueue]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def add(
        self,
        owner: Owner,
        request: QueueRequest,
        listen: Callable[[QueueAnswer], object],
        wanted: Callable[[], bool],
    ) -> None:
        """Call `listen` once with the answer, unless `wanted` says no before then."""
        spec = request.queue
        route = spec.driver, broker_address(owner, spec), broker_address(owner, spec.result_backend)
        if isinstance(request, WatchQueue):
            queue = route, self._readers[spec.driver].place(spec)
            if queue not in self._queues:
                self._start(self._watch_queue(queue))
            self._queues.setdefault(queue, {})[owner.uid] = _Asker(owner, request, listen, wanted)
        else:
            if route not in self._runs:
                self._start(self._follow_runs(route))
            self._runs.setdefault(route, {})[request] = _Asker(owner, request, listen, wanted)

    async def with_waiting_items(self, order: Sweep) -> Sweep:
        """Count the items whose last message still waits as busy."""
        run = order.launch
        if (queue := run.action.queue) and queue.marked:
            with suppress(Refusal):  # The launches will meet the same fault, and report it.
                waiting = await self._readers[queue.driver].waiting_items(run.owner, queue, run.run_id)
                return replace(order, busy=order.busy | waiting)
        return order

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _follow_runs(self, route: Hashable) -> None:
        askers = self._runs[route]
        try:
            while await _remain_after(POLL, askers):
                asked = list(askers.values())
                seen = await self._look(asked)
                now = time.monotonic()
                for asker, answer in zip(asked, seen, strict=True):
                    if _is_news(asker, answer, now) and askers.get(asker.request) is asker:
                        del askers[asker.request]
                        asker.listen(answer)
        finally:
            del self._runs[route]

    async def _look(self, asked: list[_Asker[RunRequest]]) -> list[Seen]:
        owner, reader = asked[0].owner, self._readers[asked[0].request.queue.driver]
        try:
            async with self._share.hold(owner.namespace):
                return await reader.look(owner, [asker.request for asker in asked])
        except Exception as error:
            _log.error("request:crashed", extra={"namespace": owner.namespace, **crash_fields(error)})
            problem = Problem(Reason.BACKEND_UNAVAILABLE, f"the read ended in {type(error).__name__}")
            return [Unreadable(problem)] * len(asked)

    async def _watch_queue(self, queue: Hashable) -> None:
        askers, pause = self._queues[queue], float(LOOK_AGAIN)
        try:
            while await _remain_after(pause, askers):
                first, pause = next(iter(askers.values())), LOOK_AGAIN
                spec = first.request.queue
                try:
                    async with self._share.hold(first.owner.namespace):
                        oldest = await self._readers[spec.driver].oldest(first.owner, spec)
                except Refusal:
                    continue  # Launches report a broker that is away.
                waited = 0 if oldest is None else max(time.time() - oldest, 0)
                consumed = waited < NOT_CONSUMED_AFTER
                # No message can have waited too long before the oldest one has.
                pause = max(NOT_CONSUMED_AFTER - waited, LOOK_AGAIN)
                for uid, asker in list(askers.items()):
                    if asker.request.consumed != consumed:
                        del askers[uid]
                        asker.listen(Consumption(None if consumed else oldest))
        finally:
            del self._queues[queue]


async def _remain_after(pause: float, askers: _Askers[R]) -> bool:
    """Wait, drop those who have lost interest, and say whether any are left."""
    await asyncio.sleep(pause)
    for key in [key for key, asker in askers.items() if not asker.wanted()]:
        del askers[key]
    return bool(askers)


def _is_news(asker: _Asker[RunRequest], answer: Seen, now: float) -> bool:
    if isinstance(asker.request, CheckRun):
        return True
    if isinstance(answer, Unreadable):
        asker.failing_since = asker.failing_since or now
        return not asker.request.unreadable and now - asker.failing_since >= UNREADABLE_AFTER
    asker.failing_since = None
    return asker.request.unreadable or answer.progress in FINAL
