"""Queue Schedules that are all due at once, until the message is in the work queue.

One outside poller times every contestant, by asking Redis how many messages have arrived. BullMQ's
schedulers do most of their work as a worker takes each job, so the time until then is given as well.
"""

import asyncio
import json
import math
import tempfile
import time
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

import redis
import uvloop
from suite import objects
from suite.arena import in_parallel, sleep_until
from suite.no_cluster import Operator
from suite.results import Spoiled, percentiles, require_once_each, say

from basalt.api.instant import stamp
from basalt.core.state import Handover
from basalt.runtime.garbage import tune_garbage_collector
from basalt.runtime.loop import TICK_CHUNK
from basalt.sandbox.programs import program
from basalt.sandbox.servers import redis_server
from rig.brokers import running
from rig.eventually import eventually
from rig.workers import node_modules

POLL = 0.004
SET_UP_WRITES = 2.9
"""A Schedule is created and given a status, and the watches of both cost the server almost a third write."""
STREAM, WAIT = "work", "bull:work:wait"
CONCURRENCIES = (1, 100)
"""The peer is tried with each, and its best at each measure is the figure."""
_PUSH = """
for index, mark in ipairs(KEYS) do
  if redis.call('HGET', mark, 'slot') ~= ARGV[1] then
    redis.call('XADD', 'work', '*', 'runId', mark, 'scheduledAt', ARGV[1])
    redis.call('HSET', mark, 'slot', ARGV[1])
  end
end
"""


def connect(url):
    return redis.Redis.from_url(url, decode_responses=True, protocol=2, socket_timeout=60)


def poll(count, size, slot, timeout=45):
    """The lateness of each message, given a function that says how many there are."""
    sleep_until(slot - 0.1)
    lateness = []
    while len(lateness) < size:
        arrived = count()
        late = time.time() - slot
        lateness += [late] * (arrived - len(lateness))
        if late > timeout:
            raise Spoiled(f"{size - arrived} of {size} messages had not come after {timeout} s")
        time.sleep(POLL)
    return percentiles(lateness)


def queued(client):
    return sum(client.pipeline(transaction=False).xlen(STREAM).llen(WAIT).execute())


def drain(client, names, slot):
    """Take Basalt's messages, check that each Schedule sent one for the slot, and count the stream's."""
    entries, jobs, _ = client.pipeline().xrange(STREAM).lrange(WAIT, 0, -1).delete(STREAM, WAIT).execute()
    reads = client.pipeline(transaction=False)
    for job in jobs:
        reads.hget(f"bull:work:{job}", "data").delete(f"bull:work:{job}")
    ticks = [fields for _, fields in entries] + [json.loads(data)["tick"] for data in reads.execute()[::2]]
    sent = [(tick["scheduleName"], tick["scheduledAt"]) for tick in ticks]
    require_once_each(sent, [(name, stamp(slot)) for name in names])
    return len(entries)


def every_minute(place, namespace, names, first, last):
    secret = {"metadata": {"name": "redis"}, "stringData": {"url": place.cluster.redis_url}}
    place.cluster.create(objects.path("secrets", namespace), secret)
    queue = {"driver": "bullmq", "name": "work", "urlFrom": {"name": "redis", "key": "url"}}
    when = {"cron": f"{first % 60} * * * * *", "notBefore": stamp(first), "notAfter": stamp(last)}
    schedules = [
        objects.schedule(name, **when, queue={**queue, "payload": {"n": number}})
        for number, name in enumerate(names)
    ]
    say(f"the first slot is in {first - time.time():.0f} s")
    place.schedule(namespace, schedules)


def until_queued(place, results, names, slot, cores):
    """The first slot of Basalt's `bullmq` Schedules. `cores` gives the context in which a sample is taken."""
    place.await_slot(slot - 1)
    with cores(), connect(place.cluster.redis_url) as client:
        figures = poll(lambda: queued(client), len(names), slot)
        time.sleep(2)
        drain(client, names, slot)
    results.record("queue", "basalt-bullmq", figures)


def until_taken(place, results, operators, names, slot, cores):
    """A slot with the peer's worker. Then the replicas are stopped, so that the peer has the machine."""
    began, writes = time.time(), place.writes_but_leases()
    with cores():
        with timed_worker(place.cluster.redis_url, names, slot, max(CONCURRENCIES)) as taken:
            load = place.server_load(slot)
            figures = taken() | {"API server CPU %": load}
        rate = (place.writes_but_leases() - writes) / (time.time() - began)
        results.record("worker", "basalt-bullmq", figures | {"status writes a second": rate})
        for operator in sorted(operators.running, key=lambda each: each.leading):
            operator.dismiss()
        place.wait_for_quiet()
        _record_the_peer(results, names)
    _record_the_floors(results, names)


def start_again(place, operators, slot):
    """Start two replicas, and empty the queue once they have caught up. Gives the next slot."""
    operators.start(2)
    time.sleep(10)
    slot += (time.time() + 15 - slot) // 60 * 60
    sleep_until(slot + 5)
    with connect(place.cluster.redis_url) as client:
        client.delete(WAIT, *client.keys("bull:*"))  # The peer has no finished jobs in its Redis either.
    return int(slot) + 60


@contextmanager
def _redis():
    """The same server as a sandbox's."""
    with tempfile.TemporaryDirectory(prefix="basalt-benchmark-") as folder:
        server, url = redis_server(Path(folder))
        try:
            server.start()
            with connect(url) as client:
                yield url, client
        finally:
            server.kill()


@contextmanager
def timed_worker(url, names, slot, concurrency, pattern=""):
    """A BullMQ worker, and with a pattern a job scheduler for each name.

    Yields a function that waits until the worker has had every job, and gives the figures for that.
    """
    with tempfile.TemporaryDirectory(prefix="basalt-benchmark-") as folder:
        report, script = Path(folder, "seen"), Path(__file__).with_name("schedulers.js")
        command = [program("node"), script, url, len(names), pattern, concurrency, report]
        environment = {"NODE_PATH": str(node_modules())}

        def taken():
            sleep_until(slot)
            eventually(report.exists, 120)
            seen = json.loads(report.read_text())
            require_once_each((name for name, _ in seen), names)
            return percentiles(at - slot for _, at in seen) | {"note": f"worker concurrency {concurrency}"}

        with running("bullmq", command, Path(folder), Path(folder, "seen.ready").exists, environment):
            if time.time() > slot - 1:
                raise Spoiled("BullMQ was not ready before the slot")
            say(f"a worker with concurrency {concurrency}, {slot - time.time():.0f} s before the slot")
            yield taken


def _schedulers(names, concurrency):
    """A job counts as queued once it has left the delayed set, whether or not the worker has taken it."""
    node_modules()
    with _redis() as (url, client):
        size = len(names)
        slot = math.ceil(time.time() + 5 + size / 1500)
        due = (slot + 1) * 1000 * 4096  # A delayed job's score is its time in milliseconds, times 4096.
        with timed_worker(url, names, slot, concurrency, objects.daily(slot)) as taken:
            figures = poll(lambda: size - client.zcount("bull:work:delayed", 0, due), size, slot)
            return {"queue": figures | {"note": f"worker concurrency {concurrency}"}, "worker": taken()}


def _floor(names):
    """Check, push and mark, 100 to a script call, with everything prepared before the slot."""
    with _redis() as (url, client), connect(url) as sender:
        slot, digest = time.time() + 1, sender.script_load(_PUSH)
        calls = sender.pipeline(transaction=False)
        for first in range(0, len(names), 100):
            marks = names[first : first + 100]
            calls.evalsha(digest, len(marks), *marks, stamp(slot))

        def send():
            sleep_until(slot)
            calls.execute()

        tasks = [send, lambda: poll(lambda: queued(client), len(names), slot)]
        _, figures = in_parallel(lambda task: task(), tasks)
        require_once_each((fields["runId"] for _, fields in client.xrange(STREAM)), names)
        return figures


def worker_alone(names):
    """The floor for a worker: ordinary jobs, which have been in its queue since before the slot."""
    with _redis() as (url, _):
        slot = math.ceil(time.time() + 3 + len(names) / 10_000)
        with timed_worker(url, names, slot, max(CONCURRENCIES), slot) as taken:
            return taken()


async def _worker_with_pushes(names):
    """The floor for whoever writes the jobs at the slot: Basalt's launcher, with no receipt seen to."""
    with _redis() as (url, _):
        operator, slot = Operator(lambda *_: None), math.ceil(time.time() + 3 + len(names) / 5000)
        controller, queue = operator.controller, {"driver": "bullmq", "name": "work", "url": url}
        for number, name in enumerate(names):
            operator.declare(name, cron=objects.daily(slot), queue={**queue, "payload": {"n": number}})
        controller.lead(Handover(*[time.time()] * 3))
        while controller.pending:
            controller.work(len(names))
        tune_garbage_collector()
        with timed_worker(url, names, slot, max(CONCURRENCIES)) as taken:
            sleep_until(slot)
            while controller.tick(TICK_CHUNK):
                await asyncio.sleep(0)
            figures = await asyncio.to_thread(taken)
        await operator.egress.close()
        return figures


def _record_the_floors(results, names):
    results.record("worker", "floor", worker_alone(names))
    results.record("worker", "floor-with-pushes", uvloop.run(_worker_with_pushes(names)))


def _record_the_peer(results, names):
    trials = [_schedulers(names, each) for each in CONCURRENCIES]
    for table in ("queue", "worker"):
        results.record(table, "schedulers", min((each[table] for each in trials), key=itemgetter("p99")))


def queue(options, results, size, contestant):
    """The peer and the floor. Basalt's rows come from the objects that `hold` creates."""
    names = objects.names(size)
    if contestant == "schedulers":
        _record_the_peer(results, names)
    else:
        results.record("queue", contestant, _floor(names))
        _record_the_floors(results, names)
