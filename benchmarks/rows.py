"""Times one Schedule with forEach beside schedulers that keep an entry for each customer.

Run it on a machine that is doing nothing else. A row's slot is a whole minute, so most samples take one.
A step may have options of its own:

    python benchmarks/rows.py schedulers basalt 'basalt --zones=400'

steps:
  basalt              until a BullMQ worker has each job, and until the job is in the queue
  schedulers          the same for BullMQ's job schedulers
  floor               the worker alone, with jobs that were in its queue before the slot
  beats-table         the guide's Schedule on django-celery-beat's table, until the broker has each task
  django-celery-beat  the same entries, sent by that scheduler
  redbeat             the same entries, sent by that scheduler
  stream, bullmq, celery, amqp, celery-amqp, sqs
                      until the broker has each message, through that driver and with no worker.
                      The due rows take the Schedule's own slot. SQS is moto, so give it --due=1000.
  neighbour           as stream, and how late another namespace's slots are meanwhile
  quiet               what the database reads in a minute in which no row is due
  edits               how soon an edit has effect, while 100 rows a second are edited
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from copy import copy
from functools import cached_property
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import boto3
from suite import objects
from suite.queues import CONCURRENCIES, WAIT, connect, worker_alone
from suite.results import Results, say
from suite.rows import beats, bullmq
from suite.rows.basalt import Contestant
from suite.rows.customers import Customers

from basalt.sandbox.programs import cache_folder
from basalt.sandbox.servers import redis_server
from rig.beat_stores import Shop
from rig.brokers import sqs_server
from rig.cluster import own_cluster
from rig.operators import Operators
from rig.postgres import running_postgres
from rig.rabbitmq import rabbitmq_server

BOTH = ("rows-queue", "rows-worker")
BEATS = {"django-celery-beat": beats.django_celery_beat, "redbeat": beats.redbeat}
CELERY = {"driver": "celery", "task": "work"}
DRIVERS = {
    "stream": {},
    "bullmq": {"driver": "bullmq"},
    "celery": CELERY,
    "amqp": {"driver": "amqp"},
    "celery-amqp": CELERY,
    "sqs": {"driver": "sqs", "options": {"credentialsFrom": {"name": "aws"}}},
}
STEPS = ("basalt", "schedulers", "floor", "beats-table", *BEATS, *DRIVERS, "neighbour", "quiet", "edits")


class Bench:
    """Each part starts when a step first needs it, and later steps share it."""

    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="basalt-benchmark-")))

    @cached_property
    def postgres(self):
        return self.stack.enter_context(running_postgres())

    @cached_property
    def shop(self):
        server, url = redis_server(self.folder)
        self.stack.callback(server.kill)
        server.start()
        return Shop(self.folder, self.postgres.url(), url)

    @cached_property
    def rabbitmq(self):
        return self.stack.enter_context(rabbitmq_server(self.folder / "rabbitmq"))

    @cached_property
    def basalt(self):
        cluster = self.stack.enter_context(own_cluster())
        cluster.sandbox.kubelet.kill()
        operators = Operators(cluster.kubeconfig, self.folder, "--lease-namespace=default")
        self.stack.enter_context(operators).start(2)
        return Contestant(cluster, operators, self.postgres)

    @cached_property
    def sqs(self):
        url = self.stack.enter_context(sqs_server(self.folder / "sqs"))
        return boto3.client(
            "sqs", "us-east-1", endpoint_url=url, aws_access_key_id="a", aws_secret_access_key="b"
        )

    def play(self, step, options):
        """The step's figures, by table."""
        customers = customers_for(step, options)
        if step == "schedulers":
            return dict(zip(BOTH, bullmq.schedulers(customers, options.concurrency), strict=True))
        if step == "floor":
            return {"rows-worker": worker_alone(objects.names(customers.due))}
        if step in BEATS:
            with connect(self.shop.broker) as redis:
                redis.flushall()
                return {
                    "rows-celery": BEATS[step](self.shop, self.postgres, redis, customers, options.patience)
                }
        self.basalt.reset()
        if step == "beats-table":
            assert self.shop  # Its migrations make the tables.
            return {"rows-celery": self.basalt.from_beats_table(customers)}
        customers.create(self.postgres)
        if step == "basalt":
            return dict(zip(BOTH, self.basalt.until_taken(customers, options.batch), strict=True))
        if step == "neighbour":
            return dict(
                zip(("rows-queue", "rows-neighbour"), self.basalt.beside_a_neighbour(customers), strict=True)
            )
        if step in DRIVERS:
            return {"rows-queue": self._through(step, customers)}
        measure = self.basalt.quiet_minute if step == "quiet" else self.basalt.edits
        return {"rows-table": measure(customers)}

    def _through(self, step, customers):
        if step == "sqs":
            return self._through_sqs(customers)
        if "amqp" not in step:
            length = self.basalt.redis.xlen if step == "stream" else self.basalt.redis.llen
            key = WAIT if step == "bullmq" else "work"
            return self.basalt.until_queued(customers, DRIVERS[step], lambda: length(key))
        self.rabbitmq.declare("work")
        with self.rabbitmq.channel() as channel:
            channel.queue_purge("work")
            queue = DRIVERS[step] | {"url": self.rabbitmq.url}
            return self.basalt.until_queued(
                customers, queue, lambda: channel.queue_declare("work", passive=True).message_count
            )

    def _through_sqs(self, customers):
        url, name = self.sqs.create_queue(QueueName="work")["QueueUrl"], "ApproximateNumberOfMessages"

        def count():
            time.sleep(0.25)  # moto is slow to answer, and does one thing at a time.
            return int(self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[name])["Attributes"][name])

        try:
            return self.basalt.until_queued(customers, DRIVERS["sqs"] | {"url": url}, count)
        finally:
            self.sqs.delete_queue(QueueUrl=url)


def customers_for(step, options):
    rows, any_second = max(options.rows, options.due), step in (*DRIVERS, "neighbour")
    return Customers(rows, options.due, options.zones, options.own_crons, options.payload, any_second)


def _parser():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("steps", nargs="+", metavar="STEP", help="in order; repeat one for more samples")
    add("--rows", type=int, default=1_000_000, help="default: %(default)s")
    add("--due", type=int, default=100_000, help="how many are due at once (default: %(default)s)")
    add("--zones", type=int, default=24, help="default: %(default)s")
    add("--own-crons", action="store_true", help="give every row a different cron")
    add("--payload", type=int, default=0, metavar="BYTES", help="give each due row a payload")
    add("--batch", type=int, metavar="ROWS", help="put so many in each job of the step basalt")
    add("--concurrency", type=int, default=max(CONCURRENCIES), help="of the schedulers' worker")
    add("--patience", type=int, default=120, metavar="SECONDS", help="for a beat (default: %(default)s)")
    add("--results", type=Path, default=cache_folder() / "rows.json", help="default: %(default)s")
    return parser


def main():
    parser, failures = _parser(), []
    shared = parser.parse_args()
    turns = [(title, parser.parse_args(title.split(), copy(shared))) for title in shared.steps]
    if unknown := [title for title, options in turns if options.steps[0] not in STEPS]:
        parser.error(f"no such step: {', '.join(unknown)}")
    results = Results(shared.results)
    with ExitStack() as stack:
        bench = Bench(stack)
        for title, options in turns:
            say(f"== {title}")
            try:
                for table, figures in bench.play(options.steps[0], options).items():
                    results.record(table, title, figures)
            except Exception as error:  # The other steps are still worth having.
                failures.append(f"FAILED {title}: {error!r}")
                say(failures[-1])
    results.show(results.touched)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
