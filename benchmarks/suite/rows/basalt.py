"""One Schedule with `forEach`, served by two real replicas with default settings."""

import asyncio
import itertools
import json
import math
import time
from contextlib import contextmanager
from pathlib import Path

import asyncpg
import psutil
import yaml
from suite import objects
from suite.arena import sleep_until
from suite.queues import CONCURRENCIES, WAIT, connect, poll, timed_worker
from suite.results import Spoiled, percentiles, require_once_each, say
from suite.rows import beats
from suite.rows.customers import next_minute

from basalt.api.instant import instant, stamp
from rig.eventually import eventually

TIMEOUT = 110
EDITS_A_SECOND = 100
_GUIDE = Path(__file__).parents[3] / "examples/django-celery-beat/schedule.yaml"
_ROWS_READ = """
    select seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes where relname = $1)
    from pg_stat_user_tables where relname = $1
"""


class Contestant:
    def __init__(self, cluster, operators, postgres):
        self.cluster, self.operators, self.postgres = cluster, operators, postgres
        self.redis = connect(cluster.redis_url)
        self._numbers = itertools.count()
        urls = {"database-url": postgres.url(), "broker-url": cluster.redis_url}
        cluster.create(objects.path("secrets", "default"), {"metadata": {"name": "shop"}, "stringData": urls})
        aws = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key"}
        cluster.create(objects.path("secrets", "default"), {"metadata": {"name": "aws"}, "stringData": aws})

    def _spec(self, customers, batch=None, **queue):
        source = {"postgres": {"url": self.postgres.url(), "query": customers.query}}
        source |= {"batch": batch} if batch else {"idField": "n"}
        return {"forEach": source, "queue": {"name": "work", "url": self.cluster.redis_url, **queue}}

    @contextmanager
    def _serving(self, spec, slot=None, namespace="default"):
        """Yields a function that gives the Schedule's status."""
        path, name = objects.path("schedules", namespace), f"digest-{next(self._numbers)}"
        self.cluster.create(path, objects.schedule(name, **spec))

        def status():
            return self.cluster.get(f"{path}/{name}").get("status", {})

        try:
            eventually(lambda: "ownTimes" in status()["rows"] if "forEach" in spec else status(), 120)
            if slot and time.time() > slot - 0.5:
                raise Spoiled("Basalt had not read the table before the slot")
            say(f"the next run is at {status().get('nextRunTime')}")
            yield status
        finally:
            self.cluster.delete(f"{path}/{name}")

    def reset(self):
        """Empty Redis, and begin a new count of the leader's CPU time and peak memory."""
        self.redis.flushdb()
        self._leader = psutil.Process(self.operators.leader().pid)
        Path(f"/proc/{self._leader.pid}/clear_refs").write_text("5")
        self._cpu_before = sum(self._leader.cpu_times()[:2])

    def _costs(self):
        text = Path(f"/proc/{self._leader.pid}/status").read_text()
        return {
            "CPU s": sum(self._leader.cpu_times()[:2]) - self._cpu_before,
            "peak MiB": int(text.partition("VmHWM:")[2].split()[0]) / 1024,
        }

    def _due(self, customers, **queue):
        """A slot at which the customers are due, and the spec that serves it."""
        spec = self._spec(customers, **queue)
        if customers.any_second:
            slot = math.ceil(time.time() + 3)
            return slot, spec | {"once": stamp(slot)}
        slot = next_minute(customers.lead)
        customers.make_due(self.postgres, slot)
        return slot, spec

    def until_taken(self, customers, batch):
        """The figures until each job is in BullMQ's queue, and until the worker has it."""
        slot, spec = self._due(customers, batch=batch, driver="bullmq", task="Digest")
        names = [f"s{number}" for number in customers.due_ids]

        def count():
            counts = self.redis.pipeline().llen(WAIT).llen("bull:work:active").zcard("bull:work:completed")
            return sum(counts.execute()) * (batch or 1)

        with (
            timed_worker(self.cluster.redis_url, names, slot, max(CONCURRENCIES)) as taken,
            self._serving(spec, slot),
        ):
            return poll(count, customers.due, slot, TIMEOUT), taken() | self._costs()

    def until_queued(self, customers, queue, count):
        slot, spec = self._due(customers, **queue)
        return self._timed(spec, slot, customers.due, count)

    def beside_a_neighbour(self, customers):
        """Also how late another namespace's slots are meanwhile. It has one a second, on the same Redis."""
        spec = {"every": "1s", "queue": {"name": "other", "url": self.cluster.redis_url}}
        with self.cluster.fresh_namespace() as other, self._serving(spec, namespace=other):
            slot, spec = self._due(customers)
            figures = self._timed(spec, slot, customers.due, lambda: self.redis.xlen("work"))
        sent = [(instant(fields["scheduledAt"]), at) for at, fields in self.redis.xrange("other")]
        slots = range(slot, slot + int(figures["max"]) + 1)
        require_once_each((each for each, _ in sent if each in slots), slots)
        return figures, percentiles(int(at.split("-")[0]) / 1000 - each for each, at in sent if each in slots)

    def from_beats_table(self, customers):
        """The guide's Schedule."""
        slot = next_minute(4 + customers.due / 12_000)
        beats.fill_table(self.postgres, customers, slot)
        spec = yaml.safe_load(_GUIDE.read_text())["spec"]
        return self._timed(spec, slot, customers.due, lambda: self.redis.llen("celery"))

    def _timed(self, spec, slot, size, count):
        with self._serving(spec, slot) as status:
            figures = poll(count, size, slot, TIMEOUT)
            eventually(lambda: status().get("recentRuns"), 30)
            if count() != size:
                raise Spoiled(f"{count():,} messages came for {size:,} rows")
            return figures | self._costs()

    def quiet_minute(self, customers):
        """How many rows and index entries the database reads."""

        def read():
            return int(asyncio.run(self.postgres.fetch(_ROWS_READ, customers.table))[0][0])

        with self._serving(self._spec(customers)):
            time.sleep(2)  # A server process reports its counts as it ends.
            before = read()
            time.sleep(60)
            return {"size": customers.rows, "read": read() - before} | self._costs()

    def edits(self, customers):
        """For 70 s before a slot, rows are given crons that no row had before, and that have this slot."""
        with self._serving(self._spec(customers)) as status:
            slot = next_minute(71)
            leads = asyncio.run(self._edit(customers, slot))
            eventually(lambda: status().get("recentRuns") and not status().get("active"), 120)
        sent = [int(json.loads(fields["item"])["id"]) for _, fields in self.redis.xrange("work")]
        require_once_each(sent, leads.keys() & sent)
        too_late = max((leads[number] for number in leads.keys() - sent), default=0.0)
        return {
            "size": customers.rows,
            "edits": len(leads),
            "served": len(sent),
            "longest with no effect": too_late,
        }

    async def _edit(self, customers, slot):
        """How long before the slot each row was edited."""
        connection, leads = await asyncpg.connect(self.postgres.url(), ssl=False), {}
        update = f"update {customers.table} set cron = {customers.cron_at(slot, own=True)} where id = $1"
        for number in range(70 * EDITS_A_SECOND):
            sleep_until(slot - 70 + number / EDITS_A_SECOND)
            await connection.execute(update, number)
            leads[number] = slot - time.time()
        await connection.close()
        return leads
