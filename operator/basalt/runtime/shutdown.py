"""How a leader stops without cutting an HTTP call.

Jobs and messages are safe to hand over at any moment. A call is not: the receiver goes on working, and its
answer is lost. So the leader goes on leading until its calls have ended, and leaves new ones to the next.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from basalt.core.launch import Launch
from basalt.runtime.controller import Controller
from basalt.runtime.launch.dispatch import Dispatcher

CALL_GRACE = 23
"""With the waits below and the release of the Lease, this fits in a Pod's default grace period of 30 s."""
RECORD_CALLS = 2
"""How long the outcomes of those calls may take to reach status."""
RECORD_THE_REST = 0.3
"""How long other receipts and status are waited for. The next leader can work those out for itself."""
TAKE_OVER = 2
"""How long the next leader may need before it launches."""
POLL = 0.005

_log = logging.getLogger(__name__)


class Shutdown:
    def __init__(self, controller: Controller, dispatcher: Dispatcher) -> None:
        self._controller, self._dispatcher = controller, dispatcher
        self._next_leader_by = time.time() + CALL_GRACE + RECORD_CALLS + TAKE_OVER
        self._callers = {launch.owner.uid for launch in dispatcher.calling.values()}

    async def let_calls_end(self) -> None:
        dispatcher, deadline = self._dispatcher, time.monotonic() + CALL_GRACE
        dispatcher.may_call = self._cannot_wait
        if dispatcher.calling:
            _log.info("operator:draining", extra={"calls": len(dispatcher.calling)})
        while dispatcher.calling and time.monotonic() < deadline:
            await asyncio.sleep(POLL)
        if dispatcher.calling:
            _log.warning("operator:calls-cut", extra={"calls": len(dispatcher.calling)})
        dispatcher.may_call = lambda _: False

    def _cannot_wait(self, launch: Launch) -> bool:
        """Whether the object's next slot, or its `startingDeadline`, may come before the next leader does."""
        entry = self._controller.cache.entries.get(launch.owner.uid)
        if entry is None or entry.state is None:
            return False
        definition = entry.definition
        deadline = launch.scheduled_at + (definition.plan.policy.starting_deadline or math.inf)
        if min(entry.state.ledger.next or math.inf, deadline) + definition.offset > self._next_leader_by:
            return False
        self._callers.add(launch.owner.uid)
        return True

    async def record(self, is_busy: Callable[[], bool]) -> None:
        """Wait for status to hold the calls' outcomes, and briefly for any other work under way."""
        controller, began = self._controller, time.monotonic()
        callers = [entry for uid in self._callers if (entry := controller.cache.entries.get(uid))]
        while (waited := time.monotonic() - began) < RECORD_CALLS:
            callers = [entry for entry in callers if controller.hurry(entry)]
            if not callers and (waited >= RECORD_THE_REST or not (controller.pending or is_busy())):
                return
            await asyncio.sleep(POLL)
