"""Collecting garbage at moments of our choosing, since a full collection would stall a herd."""

import asyncio
import ctypes
import gc
import sys
from collections.abc import Callable

EVERY = 20
SECONDS_A_BLOCK = 2e-7
"""About what a full collection takes for each block that Python has allocated."""
SHARE = 0.002
"""A large cache is collected less often, so that this takes no more of the time."""
MARGIN = 0.25
POLL = 0.1


def tune_garbage_collector() -> None:
    """Python then hardly ever collects in full by itself. The cache is large and holds no cycles.

    Failed requests do leave cycles, so young objects are collected before those add up to megabytes.
    """
    gc.freeze()
    gc.set_threshold(5_000, 100, 200)


async def collect_when_calm(calm_for: Callable[[], float]) -> None:
    """Free the cycles that have grown old. `calm_for` says for how many seconds nothing is due."""
    # glibc keeps the megabytes that parsing a list took, unless it is asked to give them back.
    give_back = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)
    while True:
        await asyncio.sleep(max(EVERY, SECONDS_A_BLOCK * sys.getallocatedblocks() / SHARE))
        needed = MARGIN + SECONDS_A_BLOCK * sys.getallocatedblocks()
        while calm_for() < needed:
            await asyncio.sleep(POLL)
        if any(gc.get_count()[1:]):  # Otherwise nothing has grown old since the last time.
            gc.collect()
        give_back(0)
