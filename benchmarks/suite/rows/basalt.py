"""One Schedule with `forEach`, served by two real replicas with default settings."""

import asyncio
import itertools
import json
import time
from contextlib import contextmanager
from pathlib import Path

import asyncpg
import yaml
from suite import objects
from suite.arena import sleep_until
from suite.queues import CONCURRENCIES, WAIT, connect, poll, timed_worker
from suite.results import Spoiled, require_once_each, say
from suite.rows import beats
from suite.rows.customers import QUERY, next_minute

from rig.eventually import eventually

TIMEOUT = 110
EDITS_A_SECOND = 100
_GUIDE = Path(__file__).parents[3] / "examples/django-celery-beat/schedule.yaml"
_ROWS_READ = """
    select seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes where relname = 'accounts')
    from pg_stat_user_tables where relname = 'accounts'
"""


class Contestant:
    def __init__(self, cluster, operators, postgres):
        self.cluster, self.operators, self.postgres = cluster, operators, postgres
        self.redis = connect(cluster.redis_url)
        self._numbers = itertools.count()
        urls = {"database-url": postgres.url(), "broker-url": cluster.redis_url}
        cluster.create(objects.path("secrets", "default"), {"metadata": {"name": "shop"}, "stringData": urls})

    def _spec(self, **queue):
        source = {"postgres": {"url": self.postgres.url(), "query": QUERY}, "idField": "n"}
        return {"forEach": source, "queue": {"name": "work", "url": self.cluster.redis_url, **queue}}

    @contextmanager
    def _serving(self, spec, slot=None):
        """Yields a function that gives the Schedule's status."""
        path, name = objects.path("schedules", "default"), f"digest-{next(self._numbers)}"
        self.redis.flushall()
        self.cluster.create(path, objects.schedule(name, **spec))

        def status():
            return self.cluster.get(f"{path}/{name}").get("status", {})

        try:
            eventually(lambda: status().get("nextRunTime"), 120)
            if slot and time.time() > slot - 2:
                raise Spoiled("Basalt had not read the table before the slot")
            say(f"the next run is at {status()['nextRunTime']}")
            yield status
        finally:
            self.cluster.delete(f"{path}/{name}")

    def _peak(self):
        """Of the leader, since it started."""
        text = Path(f"/proc/{self.operators.leader().pid}/status").read_text()
        return {"peak MiB": int(text.partition("VmHWM:")[2].split()[0]) / 1024}

    def _due_slot(self, customers):
        slot = next_minute(
            5 + customers.due / 25_000 + customers.rows / (100_000 if customers.own_crons else 1e6)
        )
        customers.make_due(self.postgres, slot)
        return slot

    def until_taken(self, customers):
        """The figures until each job is in BullMQ's queue, and until the worker has it."""
        slot, names = self._due_slot(customers), [f"s{number}" for number in customers.due_ids]

        def count():
            return sum(
                self.redis.pipeline()
                .llen(WAIT)
                .llen("bull:work:active")
                .zcard("bull:work:completed")
                .execute()
            )

        with (
            self._serving(self._spec(driver="bullmq", task="Digest"), slot),
            timed_worker(self.cluster.redis_url, names, slot, max(CONCURRENCIES)) as taken,
        ):
            return poll(count, customers.due, slot, TIMEOUT), taken() | self._peak()

    def until_queued(self, customers, queue, count):
        slot = self._due_slot(customers)
        return self._timed(self._spec(**queue), slot, customers.due, count)

    def from_beats_table(self, customers):
        """The guide's Schedule."""
        slot = next_minute(8 + customers.due / 10_000)
        beats.fill_table(self.postgres, customers, slot)
        spec = yaml.safe_load(_GUIDE.read_text())["spec"]
        return self._timed(spec, slot, customers.due, lambda: self.redis.llen("celery"))

    def _timed(self, spec, slot, size, count):
        with self._serving(spec, slot) as status:
            figures = poll(count, size, slot, TIMEOUT)
            eventually(lambda: status().get("recentRuns"), 30)
            if count() != size:
                raise Spoiled(f"{count():,} messages came for {size:,} rows")
            return figures | self._peak()

    def quiet_minute(self, customers):
        """How many rows and index entries the database reads."""

        def read():
            return int(asyncio.run(self.postgres.fetch(_ROWS_READ))[0][0])

        with self._serving(self._spec()):
            time.sleep(12)  # A server process reports its counts up to 10 s late.
            before = read()
            time.sleep(60)
            return {"size": customers.rows, "read": read() - before} | self._peak()

    def edits(self, customers):
        """For 70 s before a slot, rows are given crons that no row had before, and that have this slot."""
        with self._serving(self._spec()) as status:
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
        update = f"update accounts set cron = {customers.cron_at(slot, own=True)} where id = $1"
        for number in range(70 * EDITS_A_SECOND):
            sleep_until(slot - 70 + number / EDITS_A_SECOND)
            await connection.execute(update, number)
            leads[number] = slot - time.time()
        await connection.close()
        return leads
