"""Carrying out effects. Each becomes a launch, an operation, a sweep or an entry in the log."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError
from basalt.core import effects
from basalt.core.definition import Definition
from basalt.core.effects import UNANSWERED, Answer, Effect, Operation, Report, Request
from basalt.core.identity import Owner
from basalt.core.launch import RUN_ORIGINS, Launch, Receipt, Sweep
from basalt.core.notices import pager
from basalt.core.queue_requests import AwaitEnd, CheckRun, WatchQueue
from basalt.core.row_requests import FanOut, LookUp, RowRequest, Survey
from basalt.core.runs.launching import is_awaited
from basalt.core.state import State
from basalt.egress import Egress
from basalt.runtime.cache.entry import Entry
from basalt.runtime.controller import Controller
from basalt.runtime.launch import last_calls
from basalt.runtime.launch.calls import Calls
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.launch.operations import Operations
from basalt.runtime.launch.queue_watch import QueueWatch
from basalt.runtime.metrics import journal
from basalt.runtime.metrics.logs import crash_fields
from basalt.runtime.pacing.burst import Burst
from basalt.runtime.pacing.work_queue import WorkQueue
from basalt.runtime.sweeps.runner import Sweeps

EVENT_PAUSE = 60
"""An object gives one Event for a reason in this long. Status and the log have every repeat."""
MAX_EVENT_BACKLOG = 2000
JOB_BURST = 30
AFTERMATH = 0.4
"""A saturated API server holds back its watches, by which other controllers hear of a herd."""

_log = logging.getLogger(__name__)
_Work = Callable[[], Coroutine[Any, Any, None]]


class _ObjectSender:
    """Waits for one launch on behalf of an object's state."""

    __slots__ = ("_controller", "_entry", "_state", "tasks")

    def __init__(
        self, controller: Controller, entry: Entry, state: State, tasks: dict[str, asyncio.Task[None]]
    ) -> None:
        self._controller, self._entry, self._state, self.tasks = controller, entry, state, tasks

    def wants(self, launch: Launch) -> bool:
        return self._controller.is_current(self._entry, self._state) and is_awaited(self._state, launch)

    def receive(self, launch: Launch, receipt: Receipt) -> None:
        self._controller.answer(self._entry, self._state, launch, receipt)


class Executor:
    def __init__(
        self,
        controller: Controller,
        api: Api,
        egress: Egress,
        dispatcher: Dispatcher,
        operations: Operations,
        permit: Callable[[], bool],
    ) -> None:
        self._controller, self._api, self._egress = controller, api, egress
        self._dispatcher, self._operations, self._permit = dispatcher, operations, permit
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._sweeps = Sweeps(dispatcher, egress, controller.cache.workloads.item_jobs_of)
        self._fan_outs: dict[str, asyncio.Task[None]] = {}
        """Apart from `_tasks`, as one that `spread` paces is mostly idle."""
        self._calls = Calls(dispatcher)
        self._queues = QueueWatch(egress, permit, dispatcher.broker_requests)
        self._prompt = WorkQueue(_work, parallel=32)
        self._checks = WorkQueue(_work, parallel=8)
        self._background = WorkQueue(self._work_when_calm, parallel=4)
        self._events = WorkQueue(self._work_when_calm, parallel=1)
        self._unqueued: set[asyncio.Task[None]] = set()
        self.burst = Burst(
            lambda: dispatcher.job_backlog > 0 or self._prompt.queued > 0, JOB_BURST, AFTERMATH
        )
        """Launches are queuing for the API server."""

    @property
    def busy(self) -> bool:
        return self._dispatcher.busy or bool(self._tasks) or self._prompt.going > 0

    def carry_out(self, entry: Entry, state: State, effect: Effect) -> None:
        owner = entry.definition.owner
        match effect:
            case Launch() if effect.action.http and effect.origin in RUN_ORIGINS:
                sender = _ObjectSender(self._controller, entry, state, self._tasks)
                self._calls.make(
                    effect, partial(self._hand_in, entry, state, effect), partial(sender.wants, effect)
                )
            case effects.Rejoin():
                if not self._calls.rejoin(owner, effect.run_id, partial(self._hand_in, entry, state, effect)):
                    self._hand_in(entry, state, effect, None)
            case Launch():
                self._dispatcher.submit(effect, _ObjectSender(self._controller, entry, state, self._tasks))
            case effects.Started() | effects.Ended():
                journal.record(owner, effect)
            case Report():
                journal.record(owner, effect)
                self._post(entry, effect)
            case Sweep():
                self._tasks[effect.launch.run_id] = asyncio.create_task(self._sweep(entry, state, effect))
            case FanOut():
                self._fan_outs[effect.launch.run_id] = asyncio.create_task(
                    self._of_rows(entry, state, effect)
                )
            case Survey() | LookUp():
                self._start(partial(self._of_rows, entry, state, effect))
            case effects.Abandon():
                self._calls.cancel(owner, effect.run_id)
                if sweeping := self._tasks.pop(effect.run_id, None) or self._fan_outs.pop(
                    effect.run_id, None
                ):
                    sweeping.cancel()
            case AwaitEnd() | CheckRun() | WatchQueue():
                self._queues.add(
                    owner,
                    effect,
                    partial(self._hand_in, entry, state, effect),
                    lambda: self._controller.is_current(entry, state) and effect in state.asked,
                )
            case effects.ReadMark():
                self._ask_broker(owner.namespace, lambda: self._do(entry, state, effect))
            case effects.Verify():
                self._checks.add(owner.namespace, lambda: self._do(entry, state, effect))
            case effects.Diagnose() | effects.DeleteJob() | effects.StageJob() | effects.DeletePod():
                self._background.add(owner.namespace, lambda: self._do(entry, state, effect))
            case _:
                self._prompt.add(owner.namespace, lambda: self._do(entry, state, effect))

    def age(self) -> None:
        self._calls.age()

    def withdraw(self, state: State) -> None:
        for run_id in state.calls:
            if sweeping := self._tasks.pop(run_id, None) or self._fan_outs.pop(run_id, None):
                sweeping.cancel()

    def removed(self, entry: Entry) -> None:
        self._calls.cancel_all(entry.definition.owner)
        definition, plan = entry.definition, entry.definition.plan
        if entry.state and (calls := pager.last_calls(definition, entry.state)):
            is_deleted = partial(self._is_deleted, definition.owner)
            self._start(partial(last_calls.make, self._dispatcher, calls, is_deleted))
        if any(action and action.queue for action in (plan.action, *dict(plan.hooks).values())):
            self._background.add(entry.namespace, lambda: self._forget(definition))

    def _hand_in(self, entry: Entry, state: State, request: Request, answer: Answer) -> bool:
        self._controller.answer(entry, state, request, answer)
        return self._controller.is_current(entry, state)

    def _ask_broker(self, namespace: str, work: _Work) -> None:
        """Outside every work queue, so that a dead broker holds no place in one."""

        async def within_share() -> None:
            async with self._dispatcher.broker_requests.hold(namespace):
                await work()

        self._start(within_share)

    def _start(self, work: _Work) -> None:
        task = asyncio.create_task(work())
        self._unqueued.add(task)
        task.add_done_callback(self._unqueued.discard)

    async def _work_when_calm(self, items: Sequence[_Work]) -> None:
        await self.burst.passed()
        await _work(items)

    async def _do(self, entry: Entry, state: State, operation: Operation) -> None:
        owner = entry.definition.owner
        answer: Answer = UNANSWERED
        try:
            if self._controller.is_current(entry, state) and self._permit():
                answer = await self._operations.do(owner, operation)
        except ApiError as error:
            level = logging.DEBUG if error.status in (404, 409) else logging.WARNING
            fields = {**journal.about(owner), "request": type(operation).__name__, "error": str(error)}
            _log.log(level, "request:failed", extra=fields)
        except Exception as error:
            _log.error("request:crashed", extra={**journal.about(owner), **crash_fields(error)})
        self._controller.answer(entry, state, operation, answer)

    async def _sweep(self, entry: Entry, state: State, order: Sweep) -> None:
        swept = await self._sweeps.reconcile(await self._queues.with_waiting_items(order))
        self._tasks.pop(order.launch.run_id, None)
        if self._permit():  # Otherwise its items were refused through no fault of theirs, and it is repeated.
            self._controller.answer(entry, state, order, swept)

    async def _of_rows(self, entry: Entry, state: State, order: RowRequest) -> None:
        hand_in = partial(self._hand_in, entry, state, order)
        answer = await self._sweeps.serve(entry.definition.owner, order, hand_in)
        if isinstance(order, FanOut):
            self._fan_outs.pop(order.launch.run_id, None)
        hand_in(answer)

    def _post(self, entry: Entry, report: Report) -> None:
        now, owner = time.monotonic(), entry.definition.owner
        reported = entry.reported = entry.reported or {}
        is_due = isinstance(report, effects.Requested) or now >= reported.get(report.reason, 0)
        if is_due and self._events.queued < MAX_EVENT_BACKLOG:
            reported[report.reason] = now + EVENT_PAUSE
            self._events.add(owner.namespace, lambda: self._post_event(owner, report))

    async def _post_event(self, owner: Owner, report: Report) -> None:
        with suppress(ApiError):  # Status and the log have it.
            await writes.post_event(self._api, owner.namespace, writes.reference(owner), report)

    async def _is_deleted(self, owner: Owner) -> bool:
        """If not, it has moved to another shard, and needs its marks and its incidents."""
        body = await self._api.get(writes.path_of(owner))
        return not body or body["metadata"]["uid"] != owner.uid or "deletionTimestamp" in body["metadata"]

    async def _forget(self, definition: Definition) -> None:
        owner, plan = definition.owner, definition.plan
        with suppress(ApiError):
            if not await self._is_deleted(owner):
                return
            for action in (plan.action, *dict(plan.hooks).values()):
                if action:
                    self._ask_broker(
                        owner.namespace, partial(self._dispatcher.launcher(action).forget, owner, action)
                    )


async def _work(items: Sequence[_Work]) -> None:
    for item in items:
        await item()
