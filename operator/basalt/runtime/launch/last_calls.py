"""Resolving the incidents of an object that has been deleted, and so has no status to keep the calls in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from basalt.cluster.client import ApiError
from basalt.core.launch import Accepted, Launch
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.metrics import journal

PAUSES = (0, 5, 15, 60, 120, 300, 600)
POLL = 0.1

_log = logging.getLogger(__name__)


async def make(
    dispatcher: Dispatcher, calls: list[Launch], is_deleted: Callable[[], Awaitable[bool]]
) -> None:
    owner, fault = calls[0].owner, ""
    # A call that opens an incident may still be under way, and must not arrive last.
    while any(each.page and each.owner == owner for each in dispatcher.calling.values()):
        await asyncio.sleep(POLL)
    for pause in PAUSES:
        await asyncio.sleep(pause)
        try:
            if not await is_deleted():
                return
        except ApiError as error:
            fault = str(error)
            continue
        while isinstance(receipt := (await dispatcher.send(calls[:1]))[0], Accepted):
            if not (calls := calls[1:]):
                return
        fault = receipt.problem.message
    _log.warning("incident:left-open", extra={**journal.about(owner), "error": fault})
