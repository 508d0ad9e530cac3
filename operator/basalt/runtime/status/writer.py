"""Writing status, as fast as the API server takes it and no faster."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError
from basalt.core.state import Urgency
from basalt.runtime.controller import Controller
from basalt.runtime.internal_errors import Activity
from basalt.runtime.launch.operations import Operations
from basalt.runtime.metrics import journal
from basalt.runtime.pacing.limiter import Limiter
from basalt.runtime.status.budget import Budget
from basalt.runtime.status.window import Window
from basalt.runtime.status.write_queue import Write, WriteKind

PARALLEL = 8
"""Writes in flight, for all namespaces together."""
PARALLEL_WHEN_SLOW = 3
"""For a backlog while the API server is saturated, which leaves room for its other clients."""
PARALLEL_URGENT = 2
"""Objects that keep failing always have such a write, and would saturate the server."""
URGENT_HERD = 1000
"""Above this many urgent writes, the limit grows while the server keeps up. Tries wait for such writes."""
PARALLEL_IN_A_BURST = 2
FEW = 3 * PARALLEL
"""No more routine writes than this are left in parallel, however long the server takes over them."""
SMALL_BACKLOG = 100
"""A backlog of no more routine writes than this does not yield to a herd of Jobs."""
PAUSE_AFTER_LARGE = 3
"""A namespace writes one large object at a time, and then pauses this many times as long as that took."""
PAUSE = 1
REFUSED_FOR_ITS_CONTENT = (400, 413, 422)

_log = logging.getLogger(__name__)


class StatusWriter:
    def __init__(
        self,
        controller: Controller,
        api: Api,
        operations: Operations,
        done: Callable[[], None],
        budget: Budget,
    ) -> None:
        self._budget = budget
        self._controller, self._api, self._operations, self._done = controller, api, operations, done
        self._window = Window(PARALLEL_WHEN_SLOW, PARALLEL)
        self._limiter = Limiter()
        self._in_flight_by_kind = Counter[WriteKind]()
        self._writing_large: set[str] = set()

    @property
    def busy(self) -> bool:
        return self._limiter.total.count > 0 or self._controller.unsaved > 0

    def pump(self, burst: bool) -> None:
        """Begin as many writes as there is room for. There is less during a `burst` of Jobs."""
        limit, may_write = math.inf, self._may_write
        if burst:
            limit, may_write = PARALLEL_IN_A_BURST, self._may_write_beside_a_herd
        while self._limiter.total.count < limit and (write := self._controller.next_write(may_write)):
            if write.kind.urgency is Urgency.CAN_WAIT:
                self._budget.spend()
            if write.kind.large:
                self._writing_large.add(write.entry.namespace)
            self._in_flight_by_kind[write.kind] += 1
            self._limiter.start(write.entry.namespace, self._write(write), self._done)

    def _may_write(self, namespace: str, kind: WriteKind, backlog: int) -> bool:
        going = self._in_flight_by_kind[kind]
        unsaved, has_few = self._controller.unsaved, backlog <= FEW
        if kind.urgency is Urgency.CAN_WAIT and not self._budget.has_room(going, unsaved, has_few):
            return False
        if kind.large and namespace in self._writing_large:
            return False
        if kind.urgency is Urgency.FIRST:
            spare = self._window.size - PARALLEL_WHEN_SLOW if backlog > URGENT_HERD else 0
            if going >= PARALLEL_URGENT + spare + (namespace not in self._limiter.held):
                return False
        # A few writes are soon over, and in single file each would wait out the server's latency again.
        limit = PARALLEL if backlog <= PARALLEL else self._window.size
        return not going or self._limiter.allows(namespace, limit, limit + 1)

    def _may_write_beside_a_herd(self, namespace: str, kind: WriteKind, backlog: int) -> bool:
        if kind.urgency is not Urgency.FIRST and (backlog > SMALL_BACKLOG or namespace in self._limiter.held):
            return False
        return self._may_write(namespace, kind, backlog)

    def _end_pause(self, namespace: str) -> None:
        self._writing_large.discard(namespace)
        self._done()

    async def _write(self, write: Write) -> None:
        landed, began = False, time.monotonic()
        try:
            try:
                landed = await self._send(write)
            except Exception as error:
                self._controller.failed(write.entry, Activity.WRITING, error)
            if not landed and write.entry.version == write.version:
                await asyncio.sleep(PAUSE)
        finally:
            self._in_flight_by_kind[write.kind] -= 1
            if write.kind.urgency is Urgency.CAN_WAIT:
                self._budget.took(time.monotonic() - began)
            if write.kind.large:
                pause = PAUSE_AFTER_LARGE * (time.monotonic() - began)
                asyncio.get_running_loop().call_later(pause, self._end_pause, write.entry.namespace)
            self._controller.wrote(write, landed)

    async def _send(self, write: Write) -> bool:
        owner, sent = write.entry.definition.owner, time.monotonic()
        try:
            body = await writes.write_status(self._api, owner, write.version, write.status)
        except ApiError as error:
            if error.status in (404, 409):
                with suppress(ApiError):
                    await self._operations.refresh(owner)
                return False
            _log.warning("status:unwritten", extra={**journal.about(owner), "error": str(error)})
            if error.status in REFUSED_FOR_ITS_CONTENT:
                self._controller.note_failing(write.entry, Activity.WRITING)
            return False
        self._window.note(sent, time.monotonic())
        self._controller.cache.object_stores[owner.kind].put(body)
        return True
