"""forEach with a service as its source, and with calls as its action."""

import asyncio
import random
from collections import Counter
from dataclasses import replace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from basalt.api.actions.action import Action
from basalt.api.reasons import Reason
from basalt.api.status.rows import Span
from rig.rows import EIGHT, entries


def listing(rows, size=100):
    """Each request gets the rows of its page in another order."""

    async def answer(cursor):
        start = int(cursor or 0)
        page = rows[start : start + size]
        return {
            "items": random.sample(page, len(page)),
            "cursor": start + size if rows[start + size :] else None,
        }

    return answer


@pytest.fixture
def serve(service, fanner, broker):
    def define(rows, action=None, **for_each):
        service.answer = listing(rows)
        action = action or {"queue": {"name": "work", "url": broker.url}}
        fanner.define({"http": {"url": service.url}, **for_each}, action, at="08:00")

    return define


class Receiver:
    def __init__(self):
        self.calls, self.going, self.most = [], 0, 0
        self.released = asyncio.Event()

    async def handle(self, request):
        tick = await request.json()
        self.calls.append((int(tick["item"]["id"]), request.headers["Idempotency-Key"]))
        self.going += 1
        self.most = max(self.most, self.going)
        try:
            await (self.released.wait() if tick.get("payload", {}).get("hangs") else asyncio.sleep(0.002))
        finally:
            self.going -= 1
        return web.Response(status=tick.get("payload", {}).get("status", 200))


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with RawTestServer(receiver.handle, host="127.0.0.1") as server:
        receiver.action = {"http": {"url": str(server.make_url("/"))}}
        yield receiver
        receiver.released.set()


async def test_each_entry_has_the_fields_of_a_row_and_a_bad_one_stops_no_other(serve, fanner, broker):
    serve(
        [
            {"id": 1, "timeZone": "Asia/Tokyo", "cron": "0 17 * * *", "payload": {"n": 1, "share": 0.1}},
            {"id": "2", "tenantId": "acme", "since": "2027-01-15T09:00:00+01:00"},
            {"id": 3, "since": "2027-01-16T00:00:00Z"},
            {"id": 4, "timeZone": 9},
            {"id": 5, "since": "yesterday"},
            {"id": 6, "payload": "text"},
            {"id": 7, "payload": {"half": "\ud800"}},
            {"id": 8, "payload": {"long": "x" * 17000}},
            {"name": "no id"},
            [],
        ],
        idField="id",
    )
    surveyed = await fanner.survey()
    assert (surveyed.due, [row.id for row in surveyed.bad_rows]) == ([EIGHT], ["4"])
    progress = (await fanner.run()).progress
    assert (progress.total, progress.sent, progress.failed) == (8, 2, 6)
    assert [each["payload"] for each in entries(broker)] == [{"id": "2"}, {"id": 1, "n": 1, "share": 0.1}]


async def test_a_list_that_does_not_fit_in_memory_is_read_again_in_one_order(
    serve, fanner, broker, monkeypatch
):
    monkeypatch.setattr("basalt.finders.http_rows.MAX_KEPT_BYTES", 30_000)
    serve([{"id": n % 500} for n in range(600, 0, -1)])
    other = fanner.another_leader()
    await asyncio.gather(fanner.run(), other.run())
    await other.outside.egress.close()
    assert [int(each["item"]["id"]) for each in entries(broker)] == list(range(500))


@pytest.mark.parametrize(
    "second_page",
    [
        {"status": 503},
        {"text": '{"items": [{"id": 2}'},
        {"text": "{}"},
        {"text": '{"items": [], "cursor": "more"}'},
    ],
)
async def test_a_listing_that_fails_or_is_cut_short_is_not_taken_for_a_short_one(
    serve, service, fanner, broker, second_page
):
    async def answer(cursor):
        return web.Response(**second_page) if cursor else {"items": [{"id": 1}], "cursor": "more"}

    serve([])
    service.answer = answer
    stopped = await fanner.run()
    assert (stopped.problem.reason, stopped.progress.to_do, entries(broker)) == (
        Reason.FIND_FAILED,
        (Span(),),
        [],
    )
    assert (await fanner.survey()).reason is Reason.FIND_FAILED


async def test_too_long_a_list_is_refused_as_soon_as_it_passes_the_limit(serve, service, fanner, monkeypatch):
    monkeypatch.setattr("basalt.finders.http_rows.MAX_ROWS", 150)
    serve([{"id": n} for n in range(1000)])
    assert "over 150 rows, which is the limit" in (await fanner.survey()).message
    assert len(service.requests) == 2


async def test_two_runs_share_the_parallelism_and_a_failed_call_stops_no_other(serve, fanner, receiver):
    rows = [{"id": n, "cron": "* * * * *", "payload": {"status": 400 if n == 7 else 200}} for n in range(40)]
    serve(rows, receiver.action, parallelism=3)
    for done in await asyncio.gather(fanner.run(), fanner.run(EIGHT + 60)):
        assert (done.progress.sent, done.progress.failures[0].id, done.progress.to_do) == (39, "7", None)
    assert (receiver.most, len(set(receiver.calls))) == (3, 80)


async def test_32_calls_go_at_once_by_default(serve, fanner, receiver):
    serve([{"id": n, "payload": {"hangs": True}} for n in range(50)], receiver.action)
    run = asyncio.create_task(fanner.run())
    async with asyncio.timeout(30):
        while receiver.going < 32:
            await asyncio.sleep(0.02)
    receiver.released.set()
    assert ((await run).progress.sent, receiver.most) == (50, 32)


async def test_a_call_that_hangs_holds_up_no_other_and_alone_is_repeated(serve, fanner, receiver):
    serve([{"id": n, "payload": {"hangs": n == 2}} for n in range(60)], receiver.action, parallelism=4)
    run = asyncio.create_task(fanner.run())
    async with asyncio.timeout(30):
        while not fanner.reports or fanner.reports[-1].progress.sent < 59:
            await asyncio.sleep(0.02)
    run.cancel()
    receiver.released.set()
    assert (await fanner.run(progress=fanner.reports[-1].progress)).progress.sent == 60
    assert [number for (number, _), count in Counter(receiver.calls).items() if count > 1] == [2]


async def test_a_reconciler_puts_one_tenants_items_in_each_batch(sweeper, service):
    service.answer = listing([{"id": n, "tenantId": "acme" if n < 100 else "zen"} for n in range(130)])
    action = Action.model_validate({"http": {"url": "http://handler", "payload": {"why": "stuck"}}})
    sweeper.batch, sweeper.launch = 50, replace(sweeper.launch, action=action, id_field=None)
    assert (await sweeper.run(200)).result.redispatched == 130
    batches = [launch.tick(0)["items"] for launch in sweeper.launches]
    assert [(*{each["tenantId"] for each in items}, len(items)) for items in batches] == [
        ("acme", 50),
        ("acme", 50),
        ("zen", 30),
    ]
    assert len({each["runId"] for items in batches for each in items}) == 130
    assert batches[0][0]["payload"] == {"why": "stuck"}
