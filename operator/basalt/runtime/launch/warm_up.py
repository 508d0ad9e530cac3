"""Just before a herd, opening the connections and reading the Secrets that its launches would wait for."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Hashable
from contextlib import suppress

from basalt.actions.job import JobLauncher
from basalt.api.actions.action import Action
from basalt.cluster.client import Api
from basalt.core.identity import Owner
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.pacing.timers import Timers

HERD = 100
MAX_ROUTES = 32
"""For each namespace, so that dead brokers cannot use up the share that its launches need."""
LEAD = 2
"""Slots fall on whole seconds. Each is looked at half a second less than this before it comes."""


async def _open(dispatcher: Dispatcher, owner: Owner, action: Action) -> None:
    async with dispatcher.broker_requests.hold(owner.namespace, patience=1):
        await dispatcher.launcher(action).mark(owner, action)


async def _warm_up(timers: Timers, slot: int, dispatcher: Dispatcher, api: Api) -> None:
    entries = timers.waking_at(slot)
    if len(entries) < HERD:
        return
    requests: dict[tuple[object, Hashable], Awaitable[object]] = {}
    routes = Counter[str]()
    for count, entry in enumerate(entries, 1):
        owner, action = entry.definition.owner, entry.definition.plan.action
        if action is not None and action.http is None and routes[entry.namespace] < MAX_ROUTES:
            launcher = dispatcher.launcher(action)
            if (route := (launcher, launcher.route(owner, action))) not in requests:
                routes[entry.namespace] += 1
                opening = (
                    api.open_connections(launcher.parallel) if isinstance(launcher, JobLauncher) else None
                )
                requests[route] = asyncio.ensure_future(opening or _open(dispatcher, owner, action))
        if count % 500 == 0:
            await asyncio.sleep(0)
    await asyncio.gather(*requests.values(), return_exceptions=True)


async def _try_to_warm_up(timers: Timers, slot: int, dispatcher: Dispatcher, api: Api) -> None:
    with suppress(Exception):  # The launch meets the same error, and it then fails only its own object.
        await _warm_up(timers, slot, dispatcher, api)


async def warm_up_for_herds(timers: Timers, dispatcher: Dispatcher, api: Api) -> None:
    async with asyncio.TaskGroup() as group:
        while True:
            await asyncio.sleep(1.5 - time.time() % 1)  # Midway between slots.
            group.create_task(_try_to_warm_up(timers, int(time.time()) + LEAD, dispatcher, api))
