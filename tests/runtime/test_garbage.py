"""A replica collects its old garbage, but never just before a slot."""

import asyncio
import gc
import math
import weakref

from basalt.runtime import garbage


class Cycle:
    def __init__(self):
        self.itself = self


async def test_an_old_cycle_is_freed_only_once_nothing_is_due(monkeypatch):
    for name, value in {"EVERY": 0, "SHARE": math.inf, "POLL": 0}.items():
        monkeypatch.setattr(garbage, name, value)
    cycle = Cycle()
    gc.collect(1)
    left, cycle, calm_for = weakref.ref(cycle), None, garbage.MARGIN / 2
    collecting = asyncio.create_task(garbage.collect_when_calm(lambda: calm_for))

    async def is_freed():
        for _ in range(10):
            await asyncio.sleep(0)
        return left() is None

    assert not await is_freed()
    calm_for = math.inf
    assert await is_freed()
    collecting.cancel()
