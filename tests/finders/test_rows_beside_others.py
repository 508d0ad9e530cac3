"""One tenant's rows share a replica and a Redis with another namespace, whose slots do not wait for them."""

import asyncio

import pytest

from basalt.api.status.run import Item
from basalt.core.launch import Accepted
from basalt.runtime.pacing.shares import SWEEPS
from basalt.runtime.sweeps.fan_out import MESSAGES
from rig.launches import launch_of, new_owner
from rig.rows import EIGHT


async def test_a_million_rows_that_are_going_out_delay_no_other_namespaces_slot(db, fanner, broker):
    await db.execute("""create unlogged table accounts as select generate_series(1, 1000000) as id;
        alter table accounts add primary key (id)""")
    action = {"queue": {"name": "work", "url": broker.url}}
    fanner.define({"postgres": {"url": db.url(), "query": "select id from accounts"}}, action, at="08:00")
    run, other = asyncio.create_task(fanner.run()), new_owner("other")
    while broker.client.xlen("work") < MESSAGES:
        assert not run.done(), run.result()
        await asyncio.sleep(0.01)

    # Time is counted in the big run's own work, which a busy machine slows as much as the other's.
    for slot in range(EIGHT, EIGHT + 5):
        before = broker.client.xlen("work")
        (receipt,) = await fanner.dispatcher.send([launch_of(action, other, slot)])
        assert isinstance(receipt, Accepted)
        assert broker.client.xlen("work") - before <= 10 * MESSAGES
    assert (run.done(), fanner.reports[-1].progress.total) == (False, 1_000_000)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run


async def test_a_tenants_reads_that_hang_delay_no_other_namespaces_rows(db, fanner, broker):
    def define(query):
        source = {"postgres": {"url": db.url(), "query": query}}
        return fanner.define(source, {"queue": {"name": "work", "url": broker.url}}, at="08:00")

    define("select 1 as id from pg_sleep(600)")
    hung = [asyncio.create_task(fanner.look_up(Item("1"))) for _ in range(SWEEPS.total.count + 1)]
    while (
        len(await db.fetch("select 1 from pg_stat_activity where wait_event = 'PgSleep'"))
        < SWEEPS.namespace.count
    ):
        await asyncio.sleep(0.1)
    fanner.owner = new_owner("other")
    assert (await define("select 7 as id").run()).progress.sent == 1
    assert not any(each.done() for each in hung)
    for each in hung:
        each.cancel()
    await asyncio.wait(hung)
