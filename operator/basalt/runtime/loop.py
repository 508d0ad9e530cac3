"""The one loop that drives the controller, for as long as the replica holds the Lease."""

import asyncio
import logging
import time

from basalt.cluster.client import Api
from basalt.cluster.lease import Lease
from basalt.core.state import Handover
from basalt.runtime.controller import Controller
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.launch.executor import Executor
from basalt.runtime.launch.operations import Operations
from basalt.runtime.pacing.burst import Burst
from basalt.runtime.shutdown import Shutdown
from basalt.runtime.status.budget import Budget
from basalt.runtime.status.writer import StatusWriter

TICK_CHUNK = 500
WORK_CHUNK = 50
TURNS_TO_SEND = 2
"""The turns of the event loop after which a launch has been batched and written to its broker."""
LONGEST_SLEEP = 1.0
"""Timers are on the wall clock, which may be stepped."""
HERD = 0.5
"""How long the rules wait for a herd's launches to go out, before they see to its receipts."""

_log = logging.getLogger(__name__)


class Loop:
    def __init__(
        self,
        controller: Controller,
        lease: Lease,
        api: Api,
        dispatcher: Dispatcher,
        executor: Executor,
        operations: Operations,
        routine_status_rate: int,
    ) -> None:
        self._controller, self._lease, self._executor = controller, lease, executor
        self._dispatcher = dispatcher
        self._writer = StatusWriter(controller, api, operations, self.wake, Budget(routine_status_rate))
        self._herd = Burst(self._herd_is_going_out, HERD)
        self._term: Handover | None = None
        self._woken = asyncio.Event()
        self._stopping = False

    def wake(self) -> None:
        self._woken.set()

    def _herd_is_going_out(self) -> bool:
        queued = self._dispatcher.backlog - self._dispatcher.job_backlog
        return queued > WORK_CHUNK or (self._controller.timers.behind and not self._stopping)

    def _follow_lease(self) -> None:
        term = self._lease.term if self._lease.is_held() else None
        if term is self._term:
            return
        self._term = term
        if term:
            self._controller.lead(term)
        else:
            self._controller.step_down()
        _log.info("lease:acquired" if term else "lease:lost", extra={"identity": self._lease.identity})

    async def run(self) -> None:
        """Slots first, then whatever has happened, then status; a little at a time, so that I/O flows."""
        controller, loop = self._controller, asyncio.get_running_loop()
        while True:
            self._woken.clear()
            self._follow_lease()
            stopping = self._stopping
            if not stopping and controller.tick(TICK_CHUNK) and not controller.timers.behind:
                for _ in range(TURNS_TO_SEND):
                    await asyncio.sleep(0)
            behind = controller.timers.behind and not stopping
            if self._herd:
                await asyncio.sleep(0 if behind else 0.005)
                continue
            controller.work(WORK_CHUNK)
            burst = bool(self._executor.burst) and not stopping
            self._writer.pump(burst)
            if behind or controller.pending:
                await asyncio.sleep(0)
                continue
            sleep = 0.05 if burst or stopping else LONGEST_SLEEP
            if self._term and not stopping:
                sleep = min(
                    sleep, controller.timers.earliest - time.time(), self._lease.expires - time.monotonic()
                )
            timer = loop.call_later(max(sleep, 0.001), self.wake)
            await self._woken.wait()
            timer.cancel()

    async def drain(self) -> None:
        """Lead on while calls are in flight. Then begin no further run, and record what is under way."""
        shutdown = Shutdown(self._controller, self._dispatcher)
        await shutdown.let_calls_end()
        self._stopping = True
        self.wake()
        await shutdown.record(lambda: self._executor.busy or self._writer.busy)
