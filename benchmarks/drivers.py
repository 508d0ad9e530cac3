"""With a herd of Schedules on one queue driver, how late the broker confirms their messages.

    python benchmarks/drivers.py [--divide-cores] [SIZE ...]

The controller, the launchers, Redis and RabbitMQ are real, and no cluster is needed. Each herd comes three
times, and the median p99 is given. The broker must then hold exactly one message for each slot.
RabbitMQ's floor is the time that it takes to confirm copies of such a message, which are encoded beforehand.
With --divide-cores the brokers have one core and the operator has another, as on separate nodes.
"""

import argparse
import asyncio
import math
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import uvloop
from pamqp.body import ContentBody
from pamqp.commands import Basic
from pamqp.frame import marshal
from pamqp.header import ContentHeader

from basalt.api.instant import stamp
from basalt.core.effects import Started
from basalt.runtime.garbage import tune_garbage_collector

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from suite.cores import pin
from suite.no_cluster import Operator
from suite.results import percentiles

from rig.brokers import redis_server
from rig.rabbitmq import rabbitmq_server

SAMPLES = 3


async def herds(queue, size):
    """The p99 of each sample."""
    lateness = []
    operator = Operator(lambda _, news: isinstance(news, Started) and lateness.append(news.lateness))
    apart = 1 + size // 5000
    first = math.ceil((time.time() + 0.5 + size / 4000) / apart) * apart
    when = {"every": f"{apart}s", "notBefore": stamp(first), "notAfter": stamp(first + apart * SAMPLES - 0.5)}
    for number in range(size):
        operator.declare(f"s{number}", **when, queue={**queue, "payload": {"n": number}})
    serving = asyncio.create_task(operator.serve())
    async with asyncio.timeout(90):
        while len(lateness) < SAMPLES * size:
            await asyncio.sleep(0.1)
    serving.cancel()
    await operator.egress.close()
    return [percentiles(lateness[at : at + size])["p99"] for at in range(0, len(lateness), size)]


def floor(rabbitmq, message, size):
    """The p99 until the broker confirms, when it is handed all the copies in one write."""
    body = message.body.encode()
    properties = {**message.properties, "headers": message.headers}
    properties.pop("application_headers", None)
    frames = (
        Basic.Publish(routing_key="work", mandatory=True),
        ContentHeader(body_size=len(body), properties=Basic.Properties(**properties)),
        ContentBody(body),
    )
    with rabbitmq.channel() as channel:
        confirmed = []
        channel.confirm_select()
        channel.events["basic_ack"].add(lambda tag, _: confirmed.append(tag))
        encoded = b"".join(marshal(each, channel.channel_id) for each in frames) * size
        began = time.time()
        channel.connection.transport.write(encoded)
        while not confirmed or confirmed[-1] < 0.99 * size:
            channel.connection.drain_events(timeout=30)
        return time.time() - began


def report(title, size, samples):
    spread = f"{min(samples):.3f} to {max(samples):.3f}"
    print(f"{title:20}{size:7,}  {statistics.median(samples):6.3f} s ({spread})", flush=True)


async def main(sizes, divide_cores):
    cores = sorted(os.sched_getaffinity(0))
    if divide_cores:
        pin(os.getpid(), {cores[1]})  # The brokers inherit this.
    with (
        tempfile.TemporaryDirectory() as folder,
        redis_server(Path(folder, "redis")) as redis,
        rabbitmq_server(Path(folder, "rabbitmq")) as rabbitmq,
    ):
        if divide_cores:
            pin(os.getpid(), {cores[0]})

        def in_rabbitmq(name):
            with rabbitmq.channel() as channel:
                return channel.queue_delete(name)

        celery = {"driver": "celery", "task": "work"}
        contestants = {
            "stream": ({"url": redis.url}, redis.client.xlen),
            "bullmq": (
                {"driver": "bullmq", "url": redis.url},
                lambda name: redis.client.llen(f"bull:{name}:wait"),
            ),
            "celery on Redis": ({**celery, "url": redis.url}, redis.client.llen),
            "amqp": ({"driver": "amqp", "url": rabbitmq.url}, in_rabbitmq),
            "celery on RabbitMQ": ({**celery, "url": rabbitmq.url}, in_rabbitmq),
        }
        tune_garbage_collector()
        for title, (queue, count) in contestants.items():
            for size in sizes:
                redis.client.flushall()
                rabbitmq.declare("work")
                samples = await herds({**queue, "name": "work"}, size)
                with rabbitmq.channel() as channel:
                    message = channel.basic_get("work")  # It goes back when the channel closes.
                assert count("work") == SAMPLES * size, "a message was lost or repeated"
                report(title, size, samples)
                if message:
                    rabbitmq.declare("work")
                    report("  its floor", size, [floor(rabbitmq, message, size) for _ in range(SAMPLES)])
                    count("work")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000], metavar="SIZE")
    parser.add_argument("--divide-cores", action="store_true")
    uvloop.run(main(**vars(parser.parse_args())))
