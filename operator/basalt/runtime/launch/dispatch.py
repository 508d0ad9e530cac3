"""Getting each launch to its launcher, in a queue with the others for the same backend."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from basalt.actions.launcher import Launcher
from basalt.api.actions.action import Action
from basalt.api.reasons import Problem, Reason
from basalt.core.launch import Launch, Receipt, Refused
from basalt.runtime.metrics import journal
from basalt.runtime.metrics.logs import crash_fields
from basalt.runtime.pacing.shares import BROKER_REQUESTS, CALLS, SWEEPS, NoRoom, Shares
from basalt.runtime.pacing.work_queue import WorkQueue

JOB = "job"
JOBS_GENTLY = 4
"""Jobs in flight for a small herd. More can saturate the API server, which holds up the Job controller."""
SHARE_PATIENCE = 30
"""How long a launch waits for its namespace's share before it is refused, to be tried again later."""

_log = logging.getLogger(__name__)


class Sender(Protocol):
    """Whoever waits for a launch."""

    tasks: dict[str, asyncio.Task[None]]
    """By run id, the launches under way that can be cancelled without harm to others."""

    def wants(self, launch: Launch) -> bool: ...

    def receive(self, launch: Launch, receipt: Receipt) -> None: ...


@dataclass(slots=True, eq=False)
class _Item:
    launch: Launch
    sender: Sender


class Dispatcher:
    def __init__(self, launchers: Mapping[str, Launcher]) -> None:
        """`launchers` are by queue driver, `http` and `JOB`."""
        self._launchers = launchers
        self._queues: dict[tuple[Launcher, Hashable], WorkQueue[_Item]] = {}
        self.backlog = 0
        """Launches that are queued behind others for the same backend."""
        self.calls, self.broker_requests = Shares(CALLS), Shares(BROKER_REQUESTS)
        self.sweeps = Shares(SWEEPS)
        self.calling: dict[int, Launch] = {}
        """The HTTP calls that are being made."""
        self.may_call: Callable[[Launch], bool] = lambda _: True
        """Asked just before each HTTP call. One that is turned down gets no receipt, and stays to be made."""

    @property
    def busy(self) -> bool:
        return bool(self._queues)

    @property
    def job_backlog(self) -> int:
        queue = self._queues.get((self._launchers[JOB], None))
        return queue.queued if queue else 0

    def launcher(self, action: Action) -> Launcher:
        return self._launchers[action.queue.driver if action.queue else "http" if action.http else JOB]

    def submit(self, launch: Launch, sender: Sender) -> None:
        launcher = self.launcher(launch.action)
        key = launcher, launcher.route(launch.owner, launch.action)
        queue = self._queues.get(key)
        if queue is None:
            serve = partial(self._serve, launcher)
            gently = JOBS_GENTLY if launcher is self._launchers[JOB] else None
            queue = self._queues[key] = WorkQueue(
                serve, launcher.parallel, launcher.batch, partial(self._queues.pop, key), gently
            )
        queue.add(launch.owner.namespace, _Item(launch, sender))
        self.backlog += 1

    async def send(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        """Launch a sweep's items. Cancelling this withdraws those that have not gone out."""
        gathering = _Gathering(len(launches))
        for launch in launches:
            self.submit(launch, gathering)
        try:
            if launches:
                await gathering.complete
        finally:
            for task in gathering.tasks.values():
                task.cancel()
        return [gathering.receipts[id(launch)] for launch in launches]

    async def _serve(self, launcher: Launcher, items: Sequence[_Item]) -> None:
        if items[0].launch.action.http:
            await asyncio.sleep(0)  # A call is slow to set up, so the messages that are due with it go first.
        self.backlog -= len(items)
        if not (items := self._wanted(items)):
            return
        first, sender = items[0].launch, items[0].sender
        if launcher.batch == 1 and (task := asyncio.current_task()):
            sender.tasks[first.run_id] = task
        try:
            async with self._share(items) as waited:
                if waited and not (items := self._wanted(items)):
                    return
                if first.action.http:
                    self.calling[id(first)] = first
                receipts = await launcher.launch([item.launch for item in items])
        except NoRoom as error:
            receipts = [Refused(Problem(Reason.OVER_SHARE, str(error)))] * len(items)
        except Exception as error:
            # Its text might hold a secret, so only its kind and place are told.
            _log.error("launch:crashed", extra={**journal.about(first.owner), **crash_fields(error)})
            problem = Problem(Reason.BACKEND_UNAVAILABLE, f"the launch ended in {type(error).__name__}")
            receipts = [Refused(problem, maybe_sent=True)] * len(items)
        finally:
            sender.tasks.pop(first.run_id, None)
            self.calling.pop(id(first), None)
        for item, receipt in zip(items, receipts, strict=True):
            item.sender.receive(item.launch, receipt)

    def _wanted(self, items: Sequence[_Item]) -> list[_Item]:
        return [
            item
            for item in items
            if item.sender.wants(item.launch)
            and (item.launch.action.http is None or self.may_call(item.launch))
        ]

    def _share(self, items: Sequence[_Item]) -> AbstractAsyncContextManager[bool]:
        first = items[0].launch
        if http := first.action.http:
            size = first.size + len(http.payload or b"") + sum(map(len, (http.headers or {}).values()))
            return self.calls.hold(first.owner.namespace, size, SHARE_PATIENCE)
        if first.action.queue:
            size = sum(queue.size + item.launch.size for item in items if (queue := item.launch.action.queue))
            return self.broker_requests.hold(first.owner.namespace, size, SHARE_PATIENCE)
        return nullcontext(False)  # All Jobs go to one backend, whose queue is bounded and fair already.


class _Gathering:
    def __init__(self, expected: int) -> None:
        self._expected = expected
        self.tasks: dict[str, asyncio.Task[None]] = {}
        self.receipts: dict[int, Receipt] = {}
        self.complete: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def wants(self, launch: Launch) -> bool:
        return not self.complete.done()

    def receive(self, launch: Launch, receipt: Receipt) -> None:
        self.receipts[id(launch)] = receipt
        if len(self.receipts) == self._expected and not self.complete.done():
            self.complete.set_result(None)
