"""Resolving the incidents of an object that has been deleted, and so has no status to keep the calls in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from basalt.cluster.client import ApiError
from basalt.core.launch import Accepted, Launch
from basalt.core.notices import pager
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.metrics import journal

POLL = 0.1

_log = logging.getLogger(__name__)


async def make(
    dispatcher: Dispatcher,
    calls: list[Launch],
    is_deleted: Callable[[], Awaitable[bool]],
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
) -> None:
    owner, unmade, fault = calls[0].owner, list(calls), "the operator has stopped"
    waited, is_gone = 0.0, False

    def give_up() -> None:
        _log.warning("incident:left-open", extra={**journal.about(owner), "error": fault})

    try:
        # A call that opens an incident may still be under way, and must not arrive last.
        while any(each.page and each.owner == owner for each in dispatcher.calling.values()):
            await sleep(POLL)
        while True:
            is_outage = False
            try:
                if not (is_gone := is_gone or await is_deleted()):
                    return
            except ApiError as error:
                fault, is_outage = str(error), True
            for call in list(unmade) if is_gone else ():
                if isinstance(receipt := (await dispatcher.send([call]))[0], Accepted):
                    unmade.remove(call)
                else:
                    fault, is_outage = receipt.problem.message, is_outage or pager.is_outage(receipt)
            if not unmade:
                return
            if (pause := pager.pause_after_deletion(unmade, waited, is_outage)) is None:
                give_up()
                return
            await sleep(pause)
            waited += pause
    except asyncio.CancelledError:
        give_up()
        raise
