"""With 1,000 awaited runs, how soon an outcome is seen, and how late other launches are.

    python benchmarks/awaited.py [RUNS]

The controller, the launchers, Redis and the BullMQ worker are real, and no cluster is needed. Twenty
Schedules that fire every second show the lateness: alone, beside the waiting runs, and while a
worker finishes those.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import uvloop

from basalt.api.reasons import Outcome
from basalt.core.effects import Started

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from suite.no_cluster import Operator

from rig.brokers import redis_server
from rig.workers import bullmq_worker

TICKERS = 20
PHASE = 10


class Tally:
    def __init__(self):
        self.lateness, self.seen_at, self.awaited = [], {}, 0

    def hear(self, name, news):
        if name.startswith("ticker"):
            self.lateness += [news.lateness] if isinstance(news, Started) else []
        elif isinstance(news, Started):
            self.awaited += 1
        elif news.run.outcome is Outcome.SUCCEEDED:
            self.seen_at[news.run.run_id] = time.time()

    async def measure(self, title):
        self.lateness.clear()
        await asyncio.sleep(PHASE)
        print(f"Lateness {title}: {summary(self.lateness)}")


def summary(seconds):
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


async def main(runs):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, tally = stack.enter_context(redis_server(folder)), Tally()
        operator = Operator(tally.hear)
        serving = asyncio.create_task(operator.serve())
        for number in range(TICKERS):
            operator.declare(f"ticker{number}", every="1s", queue={"name": "ticks", "url": broker.url})
        await asyncio.sleep(2)
        await tally.measure("alone")

        soon = time.gmtime(time.time() + 4 + runs / 2000)
        queue = {"driver": "bullmq", "name": "work", "url": broker.url, "awaitResult": True}
        for number in range(runs):
            operator.declare(f"a{number}", cron=f"{soon.tm_sec} {soon.tm_min} * * * *", queue=queue)
        async with asyncio.timeout(60):
            while tally.awaited < runs:
                await asyncio.sleep(0.1)
        await tally.measure(f"beside {runs:,} awaited runs")

        worker = bullmq_worker(folder / "worker", 6, broker.url, "work")
        starting = asyncio.create_task(asyncio.to_thread(stack.enter_context, worker))
        await tally.measure("while they end")
        await starting
        ends = dict(broker.client.zrange("bull:work:completed", 0, -1, withscores=True))
        assert len(ends) == runs and ends.keys() == tally.seen_at.keys(), "not every run has ended"
        delays = [tally.seen_at[run_id] - end / 1000 for run_id, end in ends.items()]
        print(f"From a job's end to its run's outcome: {summary(delays)}")
        serving.cancel()
        await operator.egress.close()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))
