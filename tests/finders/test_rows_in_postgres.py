"""forEach on a real PostgreSQL and a real Redis: which rows are read, and that each goes out once."""

import asyncio
import json
from collections import Counter

import asyncpg
import pytest

from basalt.api.instant import instant
from basalt.api.reasons import Reason
from basalt.api.status.rows import RowProgress, Span
from basalt.api.status.run import Item
from basalt.core.identity import item_id, slot_id
from basalt.core.row_requests import CatchingUp
from rig.rows import EIGHT, entries

TABLE = """create table accounts (
    id bigint primary key, tenant_id int, time_zone varchar(63), cron text, since timestamptz, payload text
)"""
INDEX = """create index on accounts (((coalesce(cron, '') || '|' || coalesce(time_zone, '')) collate "C"))"""
QUERY = "select id, time_zone, cron, since, payload from accounts"
DAY = 86400


@pytest.fixture
async def accounts(db, fanner, broker):
    """Gives a function that fills the table and defines the Schedule."""

    async def fill(rows, query=QUERY, index=True, url=None, for_each=None, **fields):
        await db.execute(f"{TABLE}; insert into accounts {rows}; {INDEX if index else ''}; analyze accounts")
        source = {"postgres": {"url": url or db.url(), "query": query}, **(for_each or {})}
        fanner.define(source, {"queue": {"name": "work", "url": broker.url}}, **(fields or {"at": "08:00"}))

    return fill


def many(count, columns="", values=""):
    return f"(id{columns}) select n{values} from generate_series(1, {count}) n"


def ids(broker):
    return [int(each["item"]["id"]) for each in entries(broker)]


async def after_step(fanner, number, act):
    """Do something once the run has made that many calls to Redis."""
    launcher, steps = fanner.outside.launchers["stream"], Counter()
    real = launcher.step

    async def step(*arguments):
        answer = await real(*arguments)
        steps["made"] += 1
        if steps["made"] == number:
            return await act() or answer
        return answer

    launcher.step = step


@pytest.mark.parametrize("index", [True, False])
async def test_each_row_is_due_by_its_own_zone_cron_and_since(accounts, fanner, broker, index):
    await accounts(
        """(id, time_zone, cron, since, payload) values
        (1, null, null, null, null), (2, 'Asia/Tokyo', null, null, null),
        (3, 'Asia/Tokyo', '0 17 * * fri', null, '{"plan": "pro"}'), (4, '', '*/20 * * * *', null, ''),
        (5, 'Asia/Kathmandu', '45 13 * * *', '2027-01-15 08:00Z', null),
        (6, null, null, '2027-01-15 08:00:01Z', null), (7, null, '1 8 * * *', null, null)""",
        index=index,
        for_each={"idField": "accountId"},
    )
    surveyed = await fanner.survey()
    assert (surveyed.due, surveyed.next, surveyed.own_times, surveyed.bad) == ([EIGHT], EIGHT + 60, True, 0)
    done = await fanner.run()
    assert (done.problem, done.progress.total, done.progress.sent, done.progress.to_do) == (None, 4, 4, None)
    assert [(each["payload"], each["timeZone"]) for each in entries(broker)] == [
        ({"accountId": 1}, "UTC"),
        ({"accountId": 3, "plan": "pro"}, "Asia/Tokyo"),
        ({"accountId": 4}, "UTC"),
        ({"accountId": 5}, "Asia/Kathmandu"),
    ]
    before = ["14T08:00", "08T08:00", "15T07:40", "14T08:00"]
    assert [each["previousScheduledAt"][8:16] for each in entries(broker)] == before
    assert entries(broker)[0]["runId"] == item_id(slot_id(fanner.owner, EIGHT), Item("1"))


async def test_a_bad_row_is_counted_and_named_and_stops_no_other(accounts, fanner, broker):
    await accounts(
        """(id, time_zone, cron, payload) values (1, null, null, null), (2, 'Mars/Olympus', null, null),
        (3, null, '''; drop table accounts; --', null), (4, null, repeat('1,', 900), null),
        (5, null, null, '[1]'), (6, null, null, '{"secret": '), (8, null, null, null), (9, null, null, null),
        (7, null, null, json_build_object('secret', repeat('é', 9000))), (10, null, null, null),
        (11, null, null, repeat('{"a":', 300) || '1' || repeat('}', 300))""",
        query=QUERY.replace(
            "id", "case id when 8 then null when 9 then repeat('9', 513) else id::text end id", 1
        ),
    )
    surveyed = await fanner.survey()
    assert (surveyed.due, surveyed.bad, [row.id for row in surveyed.bad_rows]) == (
        [EIGHT],
        3,
        ["2", "3", "4"],
    )
    assert "Mars/Olympus" in surveyed.bad_rows[0].message
    progress = (await fanner.run()).progress
    assert (ids(broker), progress.total, progress.failed, len(progress.failures)) == ([1, 10], 8, 6, 5)
    assert "secret" not in repr(progress)


@pytest.mark.parametrize("index", [True, False])
async def test_among_many_timings_the_due_ones_are_found(accounts, fanner, broker, monkeypatch, index):
    monkeypatch.setattr("basalt.finders.postgres_timings.FEW", 20)
    monkeypatch.setattr("basalt.finders.postgres_timings.PAGE", 25)
    zone = "(array['UTC', 'Asia/Kolkata', 'Asia/Kathmandu'])[n / 1440 + 1]"
    await accounts(
        many(4319, ", time_zone, cron", f", {zone}, n % 60 || ' ' || n / 60 % 24 || ' * * *'"), index=index
    )
    assert (await fanner.survey()).due == [EIGHT]
    await fanner.run()
    assert ids(broker) == [8 * 60, 1440 + 13 * 60 + 30, 2880 + 13 * 60 + 45]


@pytest.mark.parametrize("listed", [2, 5])
async def test_more_due_timings_than_a_statement_lists_are_judged_row_by_row(
    accounts, fanner, broker, monkeypatch, listed
):
    monkeypatch.setattr("basalt.finders.postgres_rows.MAX_TEXTS", listed)
    await accounts(
        many(31, ", cron", ", (array['0', '0,1', '*/2', '1'])[n % 4 + 1] || ' 8 15,' || n || ' * *'")
    )
    await fanner.run()
    assert ids(broker) == [n for n in range(1, 32) if n % 4 != 3]


async def test_however_a_cron_is_spaced_it_is_found_among_more_than_a_statement_lists(
    accounts, fanner, broker, monkeypatch
):
    monkeypatch.setattr("basalt.finders.postgres_rows.MAX_TEXTS", 6)
    await accounts(
        """(id, time_zone, cron) values (1, null, '0 8 * * *'), (2, null, ' 0 8 * * *'),
        (3, null, '0  8 * * *'), (4, null, E'0\\t8 * * *'), (5, 'Japan', '@celery 0 17 * * *'),
        (6, 'Japan', '0 17 15 * *'), (7, 'UTC', null), (8, 'Japan', '0 8 * * *'), (9, null, '0 8 16 * *')"""
    )
    assert (await fanner.run()).progress.total is None
    assert ids(broker) == list(range(1, 8))


async def test_with_the_index_a_minute_with_few_or_no_rows_due_reads_little(accounts, fanner, db):
    await accounts(
        many(30_000, ", cron", ", case when n < 5 then '1 8 * * *' else '0 ' || 9 + n % 9 || ' * * *' end")
    )
    read = "select seq_tup_read + idx_tup_fetch from pg_stat_user_tables where relname = 'accounts'"

    async def rows_read():
        others = "select 1 from pg_stat_activity where backend_type = 'client backend' offset 1"
        while await db.fetch(others):  # A backend reports its counts as it ends.
            await asyncio.sleep(0.02)
        return (await db.fetch(read))[0][0]

    before = await rows_read()
    assert (await fanner.survey()).due == []
    assert (await fanner.run(EIGHT + 60)).progress.sent == 4
    assert 0 < await rows_read() - before < 100


async def test_a_bad_timing_among_thousands_is_noticed_at_once_whatever_its_minute(accounts, fanner):
    zone = "case n when 4319 then 'Mars/Olympus' else (array['UTC', 'Japan', 'Iran'])[n / 1440 + 1] end"
    await accounts(many(4319, ", time_zone, cron", f", {zone}, n % 60 || ' ' || n / 60 % 24 || ' * * *'"))
    assert [row.id for row in (await fanner.survey()).bad_rows] == ["4319"]


@pytest.mark.parametrize("index", [True, False])
async def test_surveys_take_turns_through_more_timings_and_a_bad_one_stays_counted_until_it_is_mended(
    accounts, fanner, db, monkeypatch, index
):
    monkeypatch.setattr("basalt.finders.postgres_timings.PAGE", 3)
    monkeypatch.setattr("basalt.finders.postgres_timings.PAGES_IN_TURN", 2)
    await accounts(many(14, ", cron", ", n || ' 8 * * *'"), index=index)
    await db.execute("insert into accounts (id, cron) values (20, '9 25 * * *'), (21, '0 8 32 * *')")
    counts, checked = [], None
    for _ in range(7):
        surveyed = await fanner.survey(checked=checked)
        counts, checked = [*counts, surveyed.bad], surveyed.checked
        assert (surveyed.due, surveyed.own_times, surveyed.next > EIGHT) == ([], True, True)
    assert counts == [1, 1, 2, 2, 2, 2, 2]
    await db.execute("delete from accounts where id = 20")
    assert (await fanner.survey(checked=checked)).bad == 1


async def test_a_bad_timing_is_noticed_out_of_turn_when_its_time_of_day_comes(accounts, fanner, monkeypatch):
    monkeypatch.setattr("basalt.finders.postgres_timings.PAGE", 1)
    await accounts(many(9, ", cron", ", case n when 9 then '9 8 32 * *' else n || ' 8 * * *' end"))
    assert ((await fanner.survey()).bad, (await fanner.survey(EIGHT + 500, EIGHT + 559)).bad) == (0, 1)


async def test_two_leaders_send_each_row_once_and_the_mark_stays_small(accounts, fanner, broker):
    await accounts(many(3000))
    other = fanner.another_leader()
    ours, theirs = await asyncio.gather(fanner.run(), other.run())
    await other.outside.egress.close()
    assert ids(broker) == list(range(1, 3001))
    assert ours.progress.sent == theirs.progress.sent == 3000
    (mark,) = broker.client.keys("basalt:*")
    assert len(json.dumps(broker.client.hgetall(mark))) < 300


async def test_a_run_that_dies_in_mid_slot_is_finished_from_the_mark_alone(accounts, fanner, broker):
    await accounts(many(1500, ", payload", ", case when n = 7 then 'bad' end"))

    async def die():
        raise asyncio.CancelledError

    await after_step(fanner, 3, die)
    with pytest.raises(asyncio.CancelledError):
        await fanner.run()
    assert 0 < len(ids(broker)) < 1499
    progress = (await fanner.run()).progress
    assert (progress.sent, progress.failed, progress.failures[0].id) == (1499, 1, "7")
    assert ids(broker) == [n for n in range(1, 1501) if n != 7]


async def test_a_row_that_is_edited_as_it_fires_gets_its_slot_once_and_stops_no_other(
    accounts, fanner, broker, db
):
    await accounts(many(2000, ", time_zone, cron", ", 'UTC', case when n % 2 = 0 then '0 8 * * *' end"))
    edits = """update accounts set cron = case when cron is null then '0 8 * * *' end;
        delete from accounts where id between 300 and 500; insert into accounts values (0), (2001)"""
    await after_step(fanner, 2, lambda: db.execute(edits))
    assert (await fanner.run()).problem is None
    assert max(Counter(ids(broker)).values()) == 1
    assert {*range(1, 300), *range(501, 2001)} <= {*ids(broker)}


async def test_runs_that_overlap_keep_their_own_cursors_and_a_closed_run_stays_closed(
    accounts, fanner, broker
):
    await accounts(many(3), cron="* * * * *")
    assert (await fanner.run(EIGHT + 60, open_before=(EIGHT,))).progress.sent == 3
    assert (await fanner.run(EIGHT)).progress.sent == 3
    assert (await fanner.run(EIGHT + 120)).progress.sent == 3
    late = await fanner.run(EIGHT)
    assert (late.hopeless, late.problem.reason, len(ids(broker))) == (True, Reason.REPLY_LOST, 9)
    assert broker.client.hlen(*broker.client.keys("basalt:*")) == 2


async def test_a_source_that_fails_in_mid_slot_is_not_taken_for_an_empty_one(accounts, fanner, broker, db):
    await accounts(many(1500))
    await after_step(fanner, 2, lambda: db.execute("alter table accounts rename to away"))
    stopped = await fanner.run()
    assert (stopped.problem.reason, stopped.hopeless) == (Reason.FIND_FAILED, False)
    assert stopped.progress.to_do
    assert (await fanner.survey()).reason is Reason.FIND_FAILED
    await db.execute("alter table away rename to accounts")
    await fanner.run(progress=stopped.progress)
    assert ids(broker) == list(range(1, 1501))


@pytest.mark.parametrize("fault", ["pg_sleep(600)::text", "pg_terminate_backend(pg_backend_pid())::text"])
async def test_a_source_that_is_slow_or_hangs_up_is_not_taken_for_an_empty_one(accounts, fanner, db, fault):
    await accounts(many(3))
    query = f"select id, cron from accounts where id < 3 or {fault} || id is null"
    fanner.define(
        {"postgres": {"url": db.url(), "query": query, "timeout": "200ms"}}, fanner.action, at="08:00"
    )
    stopped = await fanner.run()
    assert (stopped.problem.reason, stopped.progress.to_do) == (Reason.FIND_FAILED, (Span(),))
    assert (await fanner.survey()).reason is Reason.FIND_FAILED


async def test_ids_and_tenants_that_look_like_sql_stay_text_from_page_to_page(accounts, fanner, broker):
    text = "$$'); drop table accounts; -- \\$$ || id"
    await accounts(many(900), query=f"select {text} as id, {text} % 2 as tenant_id from accounts")
    assert (await fanner.run()).progress.sent == 900
    assert {each["item"]["id"] for each in entries(broker)} == {
        f"'); drop table accounts; -- \\{n}" for n in range(1, 901)
    }


async def test_among_many_timings_those_that_a_clock_change_skips_or_repeats_go_once(
    accounts, fanner, broker, monkeypatch
):
    monkeypatch.setattr("basalt.finders.postgres_timings.FEW", 2)
    monkeypatch.setattr("basalt.finders.postgres_timings.PAGE", 2)
    await accounts(many(20, ", time_zone, cron", ", 'Europe/Berlin', n || ' 2 * * sun'"))
    gap, fold = (int(instant(f"2027-{day}T01:00:00Z")) for day in ("03-28", "10-31"))
    assert (await fanner.survey(gap - 30, gap + 29)).due == [gap]
    await fanner.run(gap)
    assert ids(broker) == list(range(1, 21))
    for slot, due in (fold - 3060, [fold - 3060]), (fold + 540, []):
        assert (await fanner.survey(slot - 30, slot + 29)).due == due


async def test_a_queue_that_takes_nothing_moves_no_cursor(accounts, fanner, broker):
    await accounts(many(3))
    broker.client.set("work", "no stream")
    refused = await fanner.run()
    assert (refused.problem.reason, refused.progress.sent) == (Reason.LAUNCH_REFUSED, 0)
    broker.client.delete("work")
    await fanner.run(progress=refused.progress)
    assert ids(broker) == [1, 2, 3]


async def test_a_place_means_nothing_once_the_id_has_another_type(accounts, fanner):
    await accounts(many(3))
    done = await fanner.run(progress=RowProgress(sent=1, to_do=(Span('[null,"1"]'),), order="other"))
    assert (done.hopeless, done.problem.reason) == (True, Reason.DEFINITION_CHANGED)


async def test_after_an_outage_a_row_whose_next_slot_has_come_is_counted_as_missed(accounts, fanner, broker):
    await accounts("(id, cron) values (1, '0 * * * *'), (2, null), (3, '30 * * * *')")
    surveyed = await fanner.survey(EIGHT - 1, EIGHT + 7200 + 59)
    assert [(slot - EIGHT) // 60 for slot in surveyed.due] == [0, 30, 60, 90, 120]
    assert sorted((slot - EIGHT) // 60 for slot in surveyed.overtaken) == [30, 60]
    for slot, counts in (EIGHT, (1, 1)), (EIGHT + 1800, (0, 1)):
        progress = (await fanner.run(slot, catching_up=CatchingUp(EIGHT + 7200, 1))).progress
        assert (progress.sent, progress.missed) == counts
    assert ids(broker) == [2]


async def test_long_payloads_after_short_ones_are_read_in_smaller_pages(accounts, fanner, broker):
    await accounts(
        many(1100, ", payload", ", case when n > 400 then json_build_object('a', repeat('x', 16000)) end")
    )
    assert (await fanner.run()).progress.sent == broker.client.xlen("work") == 1100


async def test_a_batch_has_one_tenants_rows_each_with_its_own_id_and_payload(accounts, fanner, broker):
    await accounts(
        many(1500, ", tenant_id, payload", ", nullif(n % 3, 0), json_build_object('n', n)"),
        query=QUERY.replace("id", "id, tenant_id", 1),
        for_each={"batch": 150},
    )
    assert (await fanner.run()).progress.sent == 1500
    batches = [each["items"] for each in entries(broker)]
    assert [(*{each["tenantId"] for each in items}, len(items)) for items in batches] == [
        (tenant, size) for tenant in ("1", "2", None) for size in (150, 150, 150, 50)
    ]
    run_id = item_id(slot_id(fanner.owner, EIGHT), Item("1", "1"))
    assert batches[0][0] == {
        "id": "1",
        "tenantId": "1",
        "runId": run_id,
        "timeZone": "UTC",
        "previousScheduledAt": "2027-01-14T08:00:00Z",
        "payload": {"n": 1},
    }


async def test_one_row_can_be_looked_up_and_run_alone(accounts, fanner, broker):
    await accounts(
        """(id, tenant_id, time_zone, since) values (1, 1, null, null), (11, 2, null, null),
        (2, 1, 'Asia/Tokyo', '2040-01-01 00:00Z')""",
        query=QUERY.replace("id", "id % 10 as id, tenant_id", 1),
    )
    assert (await fanner.look_up(Item("2"))).message == "the row is next due at 2040-01-01T23:00:00Z"
    assert "several tenants" in (await fanner.look_up(Item("1"))).message
    assert "no row" in (await fanner.run(item=Item("1 or true"), slot=None)).problem.message
    await fanner.run(EIGHT + 1, item=Item("1", "2"), slot=None)
    assert [each["item"] for each in entries(broker)] == [{"id": "1", "tenantId": "2"}]


async def test_too_many_rows_are_refused_before_any_is_sent(accounts, fanner, broker, monkeypatch):
    monkeypatch.setattr("basalt.finders.postgres_rows.MAX_ROWS", 5)
    await accounts(many(6))
    done = await fanner.run()
    assert (done.hopeless, ids(broker)) == (True, [])
    assert "over 5 rows, which is the limit" in done.problem.message


async def test_it_works_through_pgbouncer(accounts, fanner, broker, db):
    with db.pgbouncer() as port:
        await accounts(many(1200, ", cron", ", '0 8 * * *'"), url=db.url(port=port))
        assert ((await fanner.survey()).due, (await fanner.run()).progress.sent) == ([EIGHT], 1200)


async def test_a_scan_function_serves_all_tenants_under_row_level_security(accounts, fanner, broker, db):
    await accounts(many(30, ", tenant_id, cron", ", n % 3, n % 2 || ' 8 * * *'"))
    await db.execute("""
        drop role if exists digester; create role digester login password 'sesame';
        alter table accounts enable row level security; grant select on accounts to digester;
        create function scan(most int, t text, i text) returns table (tenant_id text, id bigint, cron text)
        language sql security definer as $$
            select tenant_id::text, id, cron from accounts a
            where i is null or (a.tenant_id, a.id) > (t::int, i::bigint)
            order by a.tenant_id, a.id limit 7 $$""")
    action, url = {"queue": {"name": "work", "url": broker.url}}, db.url(user="digester")
    fanner.define({"postgres": {"url": url, "query": QUERY}}, action)
    assert "row-level security" in (await fanner.survey()).message
    fanner.define({"postgres": {"url": url, "scanFunction": "scan"}}, action)
    assert (await fanner.survey()).due == [EIGHT]
    await fanner.run()
    assert sorted(ids(broker)) == list(range(2, 31, 2))
    await db.execute("delete from accounts where id = 18")
    span = RowProgress(sent=1, to_do=(Span('["0","6"]', '["0","18"]'),))
    await fanner.run(EIGHT + DAY, progress=span)
    assert ids(broker)[15:] == [12]


async def test_a_slot_goes_on_after_a_read_replica_has_cancelled_its_query(accounts, fanner, broker, db):
    slow = "select id from accounts where id < 1000 or pg_advisory_xact_lock_shared(1) is not null"
    await accounts(many(1500))
    with db.replica() as port:
        action = {"queue": {"name": "work", "url": broker.url}}
        fanner.define({"postgres": {"url": db.url(port=port), "query": slow}}, action, at="08:00")
        holder = await asyncpg.connect(db.url(port=port), ssl=False)
        await after_step(fanner, 2, lambda: holder.fetchval("select pg_advisory_lock(1)"))
        run = asyncio.create_task(fanner.run())
        onlooker = await asyncpg.connect(db.url(port=port), ssl=False)
        while not await onlooker.fetchval("select count(*) from pg_locks where not granted"):
            await asyncio.sleep(0.02)
        await onlooker.close()
        await db.execute("alter table accounts add column plan text")
        stopped = await run
        assert ("a read replica cancelled it" in stopped.problem.message, stopped.progress.sent) == (
            True,
            400,
        )
        await holder.close()
        await fanner.run(progress=stopped.progress)
    assert ids(broker) == list(range(1, 1501))
