"""10,000 Schedules come on duty at a slot: how late that slot's messages are, beside an ordinary slot's.

    python benchmarks/switch.py [SCHEDULES] [TRIALS]

The controller, the launcher and Redis are real, and no cluster is needed. Redis's clock times each message.
Each trial is a new process that serves two slots: as a standby whose duty begins with the first, as a cluster
that has long been on duty, or outside any fleet. It takes about three and a half minutes.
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
ON_DUTY_FOR = {"of a switch": 0, "long on duty": 86400, "outside a fleet": None}
"""In seconds, at the first slot."""


async def serve(url, size, on_duty_for):
    operator, first = Operator(lambda *_: None), int(time.time() + 3 + size / 1200)
    operator.controller.cache.duty = (
        None if on_duty_for is None else Duty("shop", "west", first - on_duty_for)
    )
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


def trial(size, on_duty_for):
    """The p99 of each slot, in milliseconds."""
    with tempfile.TemporaryDirectory() as folder, redis_server(Path(folder)) as broker:
        process = multiprocessing.Process(target=run, args=(broker.url, size, on_duty_for))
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
        for where, on_duty_for in ON_DUTY_FOR.items():
            for which, p99 in zip(("First", "Second"), trial(size, on_duty_for), strict=True):
                figures[f"{which} slot {where}"].append(p99)
    switch = statistics.median(figures["First slot of a switch"])
    for name, each in figures.items():
        median, spread = statistics.median(each), ", ".join(f"{p99:.0f}" for p99 in each)
        print(f"{name}: p99 {median:.0f} ms ({spread}); the switch takes {switch / median:.2f} times that")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
