"""10,000 Schedules fail together: how their tries are spread, and how late another namespace's launches are.

    python benchmarks/retries.py [SCHEDULES]

The controller, the launchers, Redis and the BullMQ worker are real. A dictionary stands in for the API
server, and takes 10 ms for a write. The worker fails every job, and each Schedule has a second try after the
default delay. Twenty Schedules in another namespace fire every second. It takes about two minutes.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import uvloop

from basalt.core.effects import Started

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from suite.no_cluster import Operator

from rig.brokers import redis_server
from rig.workers import bullmq_worker

TICKERS = 20
ALONE = 8
PATIENCE = 130


class Tally:
    def __init__(self):
        self.lateness, self.ended = [], 0
        self.launched, self.failed, self.overdue = {1: [], 2: []}, [], []

    def hear(self, name, news):
        run = news.run
        if name.startswith("ticker"):
            self.lateness += (
                [(time.time() - news.lateness, news.lateness)] if isinstance(news, Started) else []
            )
        elif isinstance(news, Started):
            self.launched[run.attempt or 1].append(run.started_at)
            if run.last_try:
                self.failed.append(run.last_try.finished_at)
                self.overdue.append(news.lateness)
        else:
            self.ended += 1

    def report_lateness(self, title, since, until):
        seconds = [late for due, late in self.lateness if since - 1 <= due <= until]
        p99 = statistics.quantiles(seconds, n=100, method="inclusive")[-1]
        print(f"Lateness {title}: p99 {p99 * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms")


def report_spread(title, moments):
    busiest = max(Counter(map(int, moments)).values())
    span = max(moments) - min(moments)
    print(f"{title}: {len(moments):,} in {span:.1f} s, and {busiest:,} in the busiest second")


async def main(size):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, tally = stack.enter_context(redis_server(folder)), Tally()
        worked = stack.enter_context(bullmq_worker(folder / "worker", 6, broker.url, "work"))
        operator = Operator(tally.hear)
        serving = asyncio.create_task(operator.serve())
        for number in range(TICKERS):
            operator.declare(f"ticker{number}", "other", every="1s", queue={"name": "t", "url": broker.url})
        await asyncio.sleep(ALONE)
        tally.report_lateness("alone", 0, time.time())

        slot = int(time.time() + 5 + size / 1000)
        cron = "{0.tm_sec} {0.tm_min} * * * *".format(time.gmtime(slot))
        queue = {"driver": "bullmq", "name": "work", "url": broker.url, "awaitResult": True}
        queue["payload"] = {"failures": 1}
        for number in range(size):
            operator.declare(f"s{number}", cron=cron, queue=queue, retry={"attempts": 2})
        async with asyncio.timeout(slot - time.time() + PATIENCE):
            while tally.ended < size:
                await asyncio.sleep(0.2)
        serving.cancel()
        await operator.egress.close()

        ticks = Counter((job["name"], job["data"]["tick"]["attempt"]) for job in worked())
        assert len(ticks) == ticks.total() == 2 * size, "a try was lost or repeated"
        report_spread("First tries", tally.launched[1])
        report_spread("Their failures", tally.failed)
        report_spread("Second tries", tally.launched[2])
        print(f"The latest began {max(tally.overdue):.1f} s after its pause had ended")
        tally.report_lateness("while they fail", slot, max(tally.failed))
        tally.report_lateness("while they are retried", min(tally.launched[2]), time.time())
        tally.report_lateness("throughout", slot, time.time())


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000))
