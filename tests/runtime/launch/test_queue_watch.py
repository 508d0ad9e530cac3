"""The requests about one queue share their reads."""

import asyncio
import time

import pytest

from basalt.api.status.run import Item
from basalt.core.identity import item_key
from basalt.core.launch import Sweep
from basalt.core.queue_requests import AwaitEnd, Progress, Unreadable, WatchQueue
from basalt.runtime.launch.queue_watch import QueueWatch
from basalt.runtime.pacing.shares import BROKER_REQUESTS, Shares
from rig.brokers import redis_server
from rig.launches import SLOT, Outside, launch_of


class Bench:
    def __init__(self, broker):
        self.broker, self.outside, self.answers, self.wanted = broker, Outside(), [], True
        self.watch = QueueWatch(self.outside.egress, lambda: True, Shares(BROKER_REQUESTS))
        self.action = {"queue": {"driver": "celery", "name": "q", "task": "t", "url": broker.url}}

    def ask(self, launch, request):
        self.watch.add(launch.owner, request, self.answers.append, lambda: self.wanted)

    async def answered(self, count):
        async with asyncio.timeout(20):
            while len(self.answers) < count:
                await asyncio.sleep(0.01)
        answers, self.answers[:] = list(self.answers), []
        return answers

    def scripts_run(self):
        return self.broker.client.info("commandstats").get("cmdstat_evalsha", {}).get("calls", 0)


@pytest.fixture
async def bench(tmp_path, monkeypatch):
    for name, seconds in {
        "POLL": 0.05,
        "LOOK_AGAIN": 0.05,
        "UNREADABLE_AFTER": 0.2,
        "NOT_CONSUMED_AFTER": 1.5,
    }.items():
        monkeypatch.setattr(f"basalt.runtime.launch.queue_watch.{name}", seconds)
    with redis_server(tmp_path) as broker:
        yield (bench := Bench(broker))
        await bench.outside.egress.close()


async def test_a_thousand_runs_share_each_read_and_reading_ends_with_the_last(bench):
    launches = [launch_of(bench.action) for _ in range(1000)]
    for launch in launches:
        bench.broker.client.set(f"celery-task-meta-{launch.run_id}", '{"status": "SUCCESS"}')
        bench.ask(launch, AwaitEnd(launch.action.queue, launch.run_id))
    bench.ask(launches[0], AwaitEnd(launches[0].action.queue, "unfinished"))
    assert {each.progress for each in await bench.answered(1000)} == {Progress.SUCCEEDED}
    bench.wanted = False
    await asyncio.sleep(0.2)
    reads = bench.scripts_run()
    await asyncio.sleep(0.2)
    assert (bench.scripts_run(), bench.answers) == (reads, []) and reads < 5


async def test_only_a_lasting_fault_is_told_and_then_its_end(bench):
    launch, began = launch_of(bench.action), time.monotonic()
    bench.broker.part.kill()
    bench.ask(launch, AwaitEnd(launch.action.queue, launch.run_id))
    assert isinstance((await bench.answered(1))[0], Unreadable) and time.monotonic() - began > 0.2
    bench.ask(launch, AwaitEnd(launch.action.queue, launch.run_id, unreadable=True))
    bench.broker.part.start()
    assert (await bench.answered(1))[0].progress is Progress.UNSEEN


async def test_every_object_that_feeds_a_stuck_queue_is_told_by_one_look(bench):
    launches = [launch_of(bench.action) for _ in range(100)]
    await bench.outside.send(launches[0])
    for launch in launches:
        bench.ask(launch, WatchQueue(launch.action.queue, 1, consumed=True))
    assert all(time.time() - each.stuck_since >= 1.5 for each in await bench.answered(100))
    assert bench.scripts_run() < 10
    bench.ask(launches[0], WatchQueue(launches[0].action.queue, 1, consumed=False))
    bench.broker.client.rpop("q")
    assert (await bench.answered(1))[0].stuck_since is None


async def test_a_sweep_leaves_alone_the_items_whose_message_still_waits(bench):
    earlier = launch_of(bench.action, item=Item("7"))
    await bench.outside.send(earlier)
    order = Sweep(launch_of(bench.action, earlier.owner, SLOT + 60), None, 100, None, 60, frozenset())
    assert (await bench.watch.with_waiting_items(order)).busy == {item_key(Item("7"))}
    bench.broker.part.kill()
    assert await bench.watch.with_waiting_items(order) is order
