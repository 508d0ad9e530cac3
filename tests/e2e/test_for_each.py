"""forEach on two real replicas, a real PostgreSQL and a real Redis."""

import asyncio
import json
import time
from collections import Counter

import pytest

from rig.postgres import running_postgres
from rig.schedules import job_template, stamp, until

ROWS = 3000
TABLE = f"""
    create table accounts as
    select n as id, (array[null, 'Asia/Tokyo', 'Europe/Lisbon'])[n % 3 + 1] as time_zone
    from generate_series(1, {ROWS}) n;
    insert into accounts values (0, 'Mars/Olympus')"""


@pytest.fixture(scope="module")
def accounts():
    with running_postgres() as postgres:
        asyncio.run(postgres.execute(TABLE))
        yield lambda query: {"postgres": {"url": postgres.url(), "query": query}}


def test_each_row_gets_its_slot_once_though_the_leader_is_killed_in_mid_slot(site, accounts):
    source, slot = accounts("select * from accounts"), stamp(int(time.time()) + 10)
    digest = site.create("digest", forEach=source, once=slot, spread="12s")
    leader = site.operators.leader()
    until(lambda: site.redis.xlen(site.stream("digest")) > ROWS // 4)
    leader.kill()
    assert site.redis.xlen(site.stream("digest")) < ROWS
    site.operators.start()
    status = digest.reaches("succeeded", 1)

    sent = digest.messages()
    assert Counter(int(json.loads(each["item"])["id"]) for each in sent) == dict.fromkeys(
        range(1, ROWS + 1), 1
    )
    assert {(each["scheduledAt"], each["timeZone"]) for each in sent} == {
        (slot, zone) for zone in ("UTC", "Asia/Tokyo", "Europe/Lisbon")
    }
    assert status["recentRuns"][0]["result"]["redispatched"] == ROWS
    assert [each["id"] for each in status["rows"]["badRows"]] == ["0"]


def test_a_run_of_jobs_ends_with_them_and_its_retry_takes_only_the_row_that_failed(site, accounts):
    source = accounts("select id, json_build_object('n', id) as payload from accounts where id < 3")
    template = job_template("""test "$BASALT_PAYLOAD" != '{"n":1}'""", backoffLimit=0)
    export = site.declare("Schedule", "export", forEach=source, jobTemplate=template)
    run = export.run()
    assert (run["reason"], run["rows"]["sent"], run["rows"]["failures"][0]["id"]) == ("JobFailed", 2, "1")
    export.annotate("basalt/retry", "latest/a")
    assert (export.ended(2)["rows"]["total"], len(export.jobs())) == (1, 4)
