"""10,000 Schedules come on duty at a slot: how late that slot's messages are, beside an ordinary slot's.

    python benchmarks/switch.py [SCHEDULES] [TRIALS]

The controller, the launcher and Redis are real, and no cluster is needed. Redis's clock times each message.
Each trial is a new process that serves two slots: as a standby whose duty begins with the first, or outside
any fleet. It takes about two and a half minutes.
"""

import asyncio
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import uvloop

from basalt.api.duty import Duty
from basalt.api.instant import instant
from basalt.runtime.garbage import tune_garbage_collector

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from suite.no_cluster import Operator

from rig.brokers import redis_server

APART = 8


async def serve(url, size, in_a_fleet):
    operator, first = Operator(lambda *_: None), int(time.time() + 3 + size / 1200)
    operator.controller.cache.duty = Duty("shop", "west", first) if in_a_fleet else None
    cron = f"{first % 60},{(first + APART) % 60} * * * * *"
    for number in range(size):
        queue = {"name": "work", "url": url, "payload": {"n": number}}
        operator.declare(f"s{number}", cron=cron, queue=queue)
    tune_garbage_collector()
    serving = asyncio.create_task(operator.serve())
    await asyncio.sleep(first - 0.2 - time.time())
    if busy := operator.controller.pending + operator.controller.unsaved:
        print(f"Just before the first slot, {busy:,} objects were still being set up.", flush=True)
    await asyncio.sleep(APART + 2)
    serving.cancel()
    await operator.egress.close()


def run(*arguments):
    uvloop.run(serve(*arguments))


def trial(size, in_a_fleet):
    """The p99 of each slot, in milliseconds."""
    with tempfile.TemporaryDirectory() as folder, redis_server(Path(folder)) as broker:
        process = multiprocessing.Process(target=run, args=(broker.url, size, in_a_fleet))
        process.start()
        process.join()
        assert process.exitcode == 0
        lateness = defaultdict(dict)
        for entry, fields in broker.client.xrange("work"):
            slot = instant(fields["scheduledAt"])
            lateness[slot][fields["scheduleName"]] = int(entry.partition("-")[0]) - slot * 1000
        assert broker.client.xlen("work") == 2 * size == sum(map(len, lateness.values())), "lost or repeated"
    return [statistics.quantiles(each.values(), n=100)[-1] for each in lateness.values()]


def main(size=10_000, trials=3):
    figures = defaultdict(list)
    for _ in range(trials):
        for where, in_a_fleet in (("of a switch", True), ("outside a fleet", False)):
            for which, p99 in zip(("First", "Second"), trial(size, in_a_fleet), strict=True):
                figures[f"{which} slot {where}"].append(p99)
    switch = statistics.median(figures["First slot of a switch"])
    for name, each in figures.items():
        median, spread = statistics.median(each), ", ".join(f"{p99:.0f}" for p99 in each)
        print(f"{name}: p99 {median:.0f} ms ({spread}); the switch takes {switch / median:.2f} times that")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
