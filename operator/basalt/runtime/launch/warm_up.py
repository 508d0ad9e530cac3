"""Opening connections to the API server just before a herd of Jobs, so that it waits for no TLS handshake."""

import asyncio
import time

from basalt.actions.job import JobLauncher
from basalt.cluster.client import Api
from basalt.core.destinations import TargetKind
from basalt.runtime.pacing.timers import Timers

HERD = 100
LEAD = 2
"""Slots fall on whole seconds. Each is looked at half a second less than this before it comes."""


async def warm_up_for_herds(timers: Timers, api: Api) -> None:
    while True:
        await asyncio.sleep(1.5 - time.time() % 1)  # Midway between slots.
        due = timers.waking_at(int(time.time()) + LEAD)
        if sum(entry.definition.plan.target == TargetKind.JOB for entry in due) >= HERD:
            await api.open_connections(JobLauncher.parallel)
