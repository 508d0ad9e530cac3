"""Getting ready just before a herd, so that at its slot it waits for no TLS handshake and for no Secret."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Hashable, Iterator, Sequence
from contextlib import suppress

from basalt.actions.job import JobLauncher
from basalt.actions.launcher import Launcher
from basalt.api.actions.action import Action
from basalt.cluster.client import Api
from basalt.core.destinations import TargetKind
from basalt.core.identity import Owner
from basalt.runtime.cache.entry import Entry
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.pacing.timers import Timers

HERD = 100
LEAD = 2
"""Slots fall on whole seconds. Each is looked at half a second less than this before it comes."""
PATIENCE = 0.9
"""A Secret that takes longer is still read, but the next slot's herd does not wait for it."""


async def warm_up_for_herds(timers: Timers, dispatcher: Dispatcher, api: Api) -> None:
    while True:
        await asyncio.sleep(1.5 - time.time() % 1)  # Midway between slots.
        due = timers.waking_at(int(time.time()) + LEAD)
        if sum(entry.definition.plan.target == TargetKind.JOB for entry in due) >= HERD:
            await api.open_connections(JobLauncher.parallel)
        if len(due) >= HERD:
            await read_secrets(due, dispatcher)


async def read_secrets(due: Sequence[Entry], dispatcher: Dispatcher) -> None:
    """For each broker that a herd goes to. A launch meets any fault again, and fails only its own object."""
    with suppress(Exception):
        async with asyncio.timeout(PATIENCE):
            await asyncio.gather(*_checks(due, dispatcher), return_exceptions=True)


def _checks(due: Sequence[Entry], dispatcher: Dispatcher) -> Iterator[Awaitable[object]]:
    herds: defaultdict[tuple[Launcher, Hashable], list[tuple[Owner, Action]]] = defaultdict(list)
    for entry in due:
        owner, action = entry.definition.owner, entry.definition.plan.action
        if action and action.queue:
            launcher = dispatcher.launcher(action)
            herds[launcher, launcher.route(owner, action)].append((owner, action))
    return (launcher.verify(*herd[0]) for (launcher, _), herd in herds.items() if len(herd) >= HERD)
