"""Running sweeps, and whatever forEach asks for, as tasks on the dispatcher."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager
from functools import partial
from weakref import WeakValueDictionary

from basalt.api.reasons import Problem, Reason
from basalt.core.effects import Answer
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Receipt, Refused, Sweep, Swept
from basalt.core.row_requests import Elsewhere, FanOut, LookUp, RowRequest, Step, Stepped
from basalt.core.workloads.item_jobs import NO_ITEM_JOBS, ItemJobs
from basalt.egress import Egress
from basalt.finders import rows_of
from basalt.runtime.launch.dispatch import SHARE_PATIENCE, Dispatcher
from basalt.runtime.pacing.shares import NoRoom
from basalt.runtime.sweeps.fan_out import fan_out
from basalt.runtime.sweeps.outlet import Lane
from basalt.runtime.sweeps.reconciler import sweep
from basalt.runtime.sweeps.surveys import look_up, survey


class _Port:
    """It is also the dispatcher's `Sender` of the run's launches."""

    def __init__(self, dispatcher: Dispatcher, namespace: str, item_jobs: Callable[[], ItemJobs]) -> None:
        self._dispatcher, self._namespace, self._item_jobs = dispatcher, namespace, item_jobs
        self._receivers: dict[int, Callable[[Receipt], None]] = {}
        self._woken: asyncio.Future[None] | None = None
        self.tasks: dict[str, asyncio.Task[None]] = {}

    def now(self) -> float:
        return time.time()

    async def wait(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        self._woken, alarm = loop.create_future(), loop.call_later(seconds, self.wake)
        try:
            await self._woken
        finally:
            alarm.cancel()

    def wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)

    def submit(self, launch: Launch, receive: Callable[[Receipt], None]) -> None:
        self._receivers[id(launch)] = receive
        self._dispatcher.submit(launch, self)

    def wants(self, launch: Launch) -> bool:
        return id(launch) in self._receivers

    def receive(self, launch: Launch, receipt: Receipt) -> None:
        if receive := self._receivers.pop(id(launch), None):
            receive(receipt)

    async def step(
        self, run: Launch, step: Step, launches: Sequence[Launch]
    ) -> Stepped | Elsewhere | Refused | None:
        size = sum(launch.size + (queue.size if (queue := launch.action.queue) else 0) for launch in launches)
        try:
            async with self._dispatcher.broker_requests.hold(self._namespace, size, SHARE_PATIENCE):
                return await self._dispatcher.launcher(run.action).step(run, step, launches)
        except NoRoom as error:
            return Refused(Problem(Reason.OVER_SHARE, str(error)))

    def item_jobs(self) -> ItemJobs:
        return self._item_jobs()

    def reading(self, size: int) -> AbstractAsyncContextManager[object]:
        return self._dispatcher.sweeps.hold(self._namespace, size)

    def close(self) -> None:
        self._receivers.clear()
        for task in self.tasks.values():
            task.cancel()


class Sweeps:
    def __init__(
        self,
        dispatcher: Dispatcher,
        egress: Egress,
        item_jobs_of: Callable[[Owner], ItemJobs] = lambda _: NO_ITEM_JOBS,
    ) -> None:
        self._dispatcher, self._egress, self._item_jobs_of = dispatcher, egress, item_jobs_of
        self._lanes: WeakValueDictionary[str, Lane] = WeakValueDictionary()

    @contextmanager
    def _port(self, owner: Owner) -> Iterator[_Port]:
        port = _Port(self._dispatcher, owner.namespace, partial(self._item_jobs_of, owner))
        try:
            yield port
        finally:
            port.close()

    async def reconcile(self, order: Sweep) -> Swept:
        with self._port(order.launch.owner) as port:
            async with port.reading(0):
                return await sweep(order, self._egress, port)

    async def serve(self, owner: Owner, order: RowRequest, report: Callable[[Answer], object]) -> Answer:
        """`report` takes the answers that come before the last."""
        source = await rows_of(order.source, owner, self._egress)
        with self._port(owner) as port:
            if isinstance(order, FanOut):
                return await fan_out(order, source, port, self._lanes.setdefault(owner.uid, Lane()), report)
            async with port.reading(0):
                if isinstance(order, LookUp):
                    return await look_up(order, source, port.now())
                return await survey(order, source)
