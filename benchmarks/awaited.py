"""With 1,000 awaited runs, how soon an outcome is seen, and how late other launches are.

    python benchmarks/awaited.py [RUNS]

The controller, the launchers, Redis and the BullMQ worker are real. Status is encoded and then discarded, so
no cluster is needed. Twenty Schedules that fire every second show the lateness, first alone, then beside the
waiting runs, and then while a worker finishes those.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import uvloop

from basalt.actions.outside import launchers
from basalt.api.names import Kind
from basalt.api.reasons import Outcome
from basalt.core.effects import Ended, Started, Verify
from basalt.core.launch import Launch
from basalt.core.queue_requests import QueueRequest
from basalt.core.state import Handover
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.controller import Controller
from basalt.runtime.dispatch import JOB, Dispatcher
from basalt.runtime.queue_watch import QueueWatch

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from rig.brokers import redis_server
from rig.virtual_operator import manifest
from rig.workers import bullmq_worker

TICKERS = 20
PHASE = 10


class Sender:
    def __init__(self, answer):
        self.tasks, self.receive = {}, answer

    def wants(self, launch):
        return True


class Operator:
    def __init__(self):
        self.controller = Controller(self, time.time, "benchmark")
        self.egress = Egress(Guard(["127.0.0.1/32"]), Secrets(None))
        self.lateness, self.seen_at, self.awaited = [], {}, 0
        self._dispatcher = Dispatcher({**launchers(self.egress, lambda: True), JOB: None})
        self._queues = QueueWatch(self.egress, lambda: True, self._dispatcher.broker_requests)
        self._woken = asyncio.Event()

    def declare(self, name, **spec):
        body = manifest("bench", name, int(time.time()), **spec)
        body["metadata"]["resourceVersion"] = "1"
        self.controller.cache.object_stores[Kind.SCHEDULE].put(body)

    def carry_out(self, entry, state, effect):
        def answer(answer):
            self.controller.answer(entry, state, effect, answer)

        owner = entry.definition.owner
        if isinstance(effect, Launch):
            self._dispatcher.submit(effect, Sender(lambda _, receipt: answer(receipt)))
        elif isinstance(effect, QueueRequest):
            self._queues.add(owner, effect, answer, lambda: effect in state.asked)
        elif isinstance(effect, Verify):
            answer(None)
        elif isinstance(effect, Started) and owner.name.startswith("ticker"):
            self.lateness.append(effect.lateness)
        elif isinstance(effect, Started):
            self.awaited += 1
        elif isinstance(effect, Ended) and effect.run.outcome is Outcome.SUCCEEDED and owner.name[0] == "a":
            self.seen_at[effect.run.run_id] = time.time()

    def withdraw(self, state):
        """The benchmark never steps down."""

    def wake(self):
        self._woken.set()

    def crashed(self, entry, error):
        raise error

    async def serve(self):
        controller = self.controller
        controller.lead(Handover(*[time.time()] * 3))
        while True:
            self._woken.clear()
            controller.tick(500)
            controller.work(50)
            while write := controller.next_write():
                controller.wrote(write, True)
            sleep = 0 if controller.pending else min(controller.timers.earliest - time.time(), 1)
            timer = asyncio.get_running_loop().call_later(max(sleep, 0), self.wake)
            await self._woken.wait()
            timer.cancel()

    async def measure(self, title):
        self.lateness.clear()
        await asyncio.sleep(PHASE)
        print(f"Lateness {title}: {summary(self.lateness)}")


def summary(seconds):
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


async def main(runs):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, operator = stack.enter_context(redis_server(folder)), Operator()
        serving = asyncio.create_task(operator.serve())
        for number in range(TICKERS):
            operator.declare(f"ticker{number}", every="1s", queue={"name": "ticks", "url": broker.url})
        await asyncio.sleep(2)
        await operator.measure("alone")

        soon = time.gmtime(time.time() + 4)
        queue = {"driver": "bullmq", "name": "work", "url": broker.url, "awaitResult": True}
        for number in range(runs):
            operator.declare(f"a{number}", cron=f"{soon.tm_sec} {soon.tm_min} * * * *", queue=queue)
        async with asyncio.timeout(60):
            while operator.awaited < runs:
                await asyncio.sleep(0.1)
        await operator.measure(f"beside {runs:,} awaited runs")

        worker = bullmq_worker(folder / "worker", 6, broker.url, "work")
        starting = asyncio.create_task(asyncio.to_thread(stack.enter_context, worker))
        await operator.measure("while they end")
        await starting
        ends = dict(broker.client.zrange("bull:work:completed", 0, -1, withscores=True))
        assert len(ends) == runs and ends.keys() == operator.seen_at.keys(), "not every run has ended"
        delays = [operator.seen_at[run_id] - end / 1000 for run_id, end in ends.items()]
        print(f"From a job's end to its run's outcome: {summary(delays)}")
        serving.cancel()
        await operator.egress.close()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))
