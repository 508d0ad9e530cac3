"""Schedules with `forEach` in the fault run: their table, its faults, and what each row is promised.

A steady row must get each of its slots once. Other rows are added, edited and deleted throughout, so they
may miss a slot, but may get none twice. `spread` keeps a slot going out at nearly every moment.
"""

import asyncio
import itertools
import json
import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, suppress

import asyncpg

from rig.faults.background import in_background
from rig.faults.observer import epoch
from rig.postgres import running_postgres

PERIOD = 10
STEADY = range(1, 61)
CHANGING = range(1001, 1041)
SPECS = {
    "rows": {"spread": f"{PERIOD * 3 // 2}s"},  # Its runs overlap.
    "rows-batched": {"spread": f"{PERIOD // 2}s", "forEach": {"batch": 7}},
}
_QUERY = "select id, id % 4 as tenant_id, time_zone, cron from accounts"
_TABLE = f"""
    create table accounts (id int primary key, time_zone text, cron text);
    insert into accounts
        select n, (array['Asia/Kathmandu', 'America/St_Johns', null])[1 + n % 3],
            case when n % 5 = 0 then '* * * * *' end
        from generate_series({STEADY[0]}, {STEADY[-1]}) n;
"""
_CHANGES = (
    "insert into accounts values ($1) on conflict do nothing",
    "update accounts set time_zone = 'Asia/Tokyo', cron = '* * * * *' where id = $1",
    "update accounts set cron = null where id = $1",
    "delete from accounts where id = $1",
)


def slots_of(row, due):
    """Every fifth row has a cron of its own, for each minute."""
    return [slot for slot in due if row % 5 or slot % 60 == 0]


class Rows:
    def __init__(self, stack, seed):
        self._postgres = stack.enter_context(running_postgres())
        asyncio.run(self._postgres.execute(_TABLE))
        stack.enter_context(in_background(self._changing(random.Random(seed))))

    @asynccontextmanager
    async def _changing(self, chance):
        async def change():
            while True:
                with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):  # It has faults too.
                    await self._postgres.fetch(chance.choice(_CHANGES), chance.choice(CHANGING))
                await asyncio.sleep(0.5)

        task = asyncio.create_task(change())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def create_schedules(self, site, first, last, bounds):
        """Returns the slots that are due, for each Schedule."""
        for name, spec in SPECS.items():
            source = {"postgres": {"url": self._postgres.url(), "query": _QUERY, "timeout": "3s"}}
            spec = spec | {"forEach": source | spec.get("forEach", {})}
            site.stream(name, every=f"{PERIOD}s", **spec, **bounds)
        return dict.fromkeys(SPECS, range(first + -first % PERIOD, last + 1, PERIOD))

    def restart(self, chance):
        server = self._postgres.server
        server.signal(chance.choice([signal.SIGINT, signal.SIGQUIT]))  # A fast shutdown, or as in a crash.
        server.stop()
        time.sleep(chance.uniform(0, 4))
        server.start()

    def lock(self, chance):
        """As a migration does. Most locks outlast the finder's timeout."""
        script = f"begin; lock table accounts; select pg_sleep({chance.uniform(2, 10)}); commit"
        asyncio.run(self._postgres.execute(script))


def deliveries(entries):
    """The row, the slot and the run id of each item in a stream's entries."""
    for _, fields in entries:
        alone = "items" not in fields
        for item in [json.loads(fields["item"]) | fields] if alone else json.loads(fields["items"]):
            yield int(item["id"]), epoch(fields["scheduledAt"]), item["runId"]


def count(tally, name, due, sent, status):
    """`sent` is what `deliveries` gives."""
    by_row = defaultdict(list)
    for row, slot, _ in sent:
        by_row[row].append(slot)
    for row in itertools.chain(STEADY, by_row.keys() - STEADY):
        expected = slots_of(row, due) if row in STEADY else set(by_row[row]) & set(due)
        tally.slots["row"] += len(expected)
        tally.compare(f"{name}, row {row}", expected, by_row[row])
    if len({run_id for *_, run_id in sent}) != len({(row, slot) for row, slot, _ in sent}):
        tally.problems.append(f"{name}: its run ids are not one for each row and slot")
    arrived = Counter(slot for _, slot, _ in sent)
    runs = status.get("recentRuns", ())
    wrong = [at for run in runs if run["rows"].get("sent", 0) != arrived[at := epoch(run["scheduledAt"])]]
    tally.complain(name, "have a count in status that is not what the stream got", wrong)
