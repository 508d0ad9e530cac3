"""Resolving the incidents of an object that has been deleted, and so has no status to keep the calls in."""

import asyncio
import logging
from collections.abc import Sequence

from basalt.core.launch import Accepted, Launch
from basalt.runtime import journal
from basalt.runtime.dispatch import Dispatcher

PAUSES = (5, 15, 60, 120, 300, 600)
POLL = 0.1

_log = logging.getLogger(__name__)


async def make(dispatcher: Dispatcher, calls: Sequence[Launch]) -> None:
    owner, pauses = calls[0].owner, iter(PAUSES)
    # A call that opens an incident may still be under way, and must not arrive last.
    while any(each.page and each.owner == owner for each in dispatcher.calling.values()):
        await asyncio.sleep(POLL)
    for call in calls:
        while not isinstance(receipt := (await dispatcher.send([call]))[0], Accepted):
            if (pause := next(pauses, None)) is None:
                fields = {**journal.about(owner), "error": receipt.problem.message}
                _log.warning("incident:left-open", extra=fields)
                return
            await asyncio.sleep(pause)
