"""The http finder against a real server on loopback."""

import itertools

import pytest
from aiohttp import web

from basalt.finders.http import MAX_REPLY_BYTES


def always(answer):
    async def reply(cursor):
        return answer() if callable(answer) else answer

    return reply


async def test_it_sends_its_headers_and_keeps_the_urls_own_parameters(sweeper, service):
    async def answer(cursor):
        return (
            {"items": [{"id": 10**30, "tenantId": 7}]} if cursor else {"items": [], "cursor": "a+b &c=%2F/é"}
        )

    service.answer = answer
    token = {"Authorization": sweeper.source("token", "Bearer t")}
    sweeper.look_in("http", f"{service.url}?age=15m", headers={"X-Team": "shop"}, headersFrom=token)
    assert await sweeper.to_the_end(100) == [1]
    first, second = service.requests
    assert (first.method, dict(first.query)) == ("GET", {"age": "15m"})
    assert dict(second.query) == {"age": "15m", "cursor": "a+b &c=%2F/é"}
    assert (second.headers["X-Team"], second.headers["Authorization"]) == ("shop", "Bearer t")
    assert sweeper.pairs == [("7", str(10**30))]


@pytest.mark.parametrize("size", [3, 7, 10, 1000])
@pytest.mark.parametrize("stays_stuck", [lambda n: True, lambda n: n % 3 == 0, lambda n: False])
async def test_one_pass_takes_every_item_once_whatever_the_page_size(sweeper, service, size, stays_stuck):
    service.size, service.stuck = size, range(30)
    for _ in range(5):
        await sweeper.run(7)
        service.stuck = [n for n in service.stuck if stays_stuck(n) or str(n) not in sweeper.ids]
    assert sweeper.ids == [str(n) for n in range(30)]
    assert sweeper.resume is None


async def test_it_goes_on_when_the_next_item_has_left_the_page(sweeper, service):
    service.stuck = [1, 2, 3, 4]
    await sweeper.run(2)
    service.stuck = [1, 2, 4]
    await sweeper.run(2)
    assert sweeper.ids == ["1", "2", "4"]


@pytest.mark.parametrize("limit", [2, 100])
async def test_a_cursor_that_never_advances_is_an_error_and_the_next_run_starts_over(sweeper, service, limit):
    service.answer = always({"items": [{"id": n} for n in range(3)], "cursor": "same"})
    for _ in range(4):
        if error := (await sweeper.run(limit)).result.error:
            break
    assert "does not advance" in error
    assert (set(sweeper.ids), sweeper.resume) == ({"0", "1", "2"}, None)


async def test_cursors_that_go_round_are_an_error_and_repeat_no_item(sweeper, service):
    cursors = itertools.cycle("ab")
    service.answer = always(lambda: {"items": [{"id": "x"}], "cursor": next(cursors)})
    assert "does not advance" in await sweeper.error()
    assert sweeper.ids == ["x"]


async def test_endless_empty_pages_are_an_error(sweeper, service, monkeypatch):
    monkeypatch.setattr("basalt.runtime.sweeps.reconciler.MAX_IDLE_PAGES", 20)
    cursors = itertools.count(1)
    service.answer = always(lambda: {"items": [], "cursor": next(cursors)})
    assert "20 pages in a row" in await sweeper.error()


async def test_an_expired_cursor_is_reported_and_the_same_run_starts_over(sweeper, service):
    service.stuck = range(30)
    await sweeper.run(10)
    listing = service.answer
    service.answer = lambda cursor: always(web.Response(status=410))(cursor) if cursor else listing(cursor)
    error = await sweeper.error(limit=5)
    assert "started over" in error
    assert "410" in error
    assert sweeper.ids[10:] == ["0", "1", "2", "3", "4"]


@pytest.mark.parametrize("failures", [1, 2, 3])
async def test_an_outage_keeps_the_progress(sweeper, service, failures):
    service.stuck = range(30)
    listing, calls = service.answer, itertools.count()

    async def answer(cursor):
        return web.Response(status=503) if 1 <= next(calls) <= failures else await listing(cursor)

    service.answer = answer
    swept = await sweeper.run()
    assert (swept.result.reason, swept.result.redispatched, swept.item) == ("FindFailed", 10, None)
    while sweeper.resume:
        await sweeper.run()
    assert sweeper.ids == [str(n) for n in range(30)]


@pytest.mark.parametrize("resume", ["", "[", '["a", "b"]', "[1, 2, 3]"])
async def test_a_place_that_cannot_be_read_means_the_beginning(sweeper, service, resume):
    service.stuck, sweeper.resume = [1], resume
    assert await sweeper.to_the_end(10) == [1]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"body": b"<html>"}, "not JSON"),
        ({"body": b"[" * 100_000}, "not JSON"),
        ({"body": b"[]"}, "no list named items"),
        ({"body": b'{"data": []}'}, "no list named items"),
        ({"body": b'{"items": [], "cursor": {}}'}, "cursor must be"),
        ({"body": b'{"items": [], "cursor": "%s"}' % (b"c" * 5000)}, "cursor must be"),
        ({"body": b" " * (MAX_REPLY_BYTES + 1)}, "larger than"),
        ({"status": 302, "headers": {"Location": "/other"}}, "redirects are not followed"),
    ],
)
async def test_a_bad_reply_gives_a_clear_error(sweeper, service, reply, words):
    service.answer = always(lambda: web.Response(**reply))
    assert words in await sweeper.error()
    assert len(service.requests) == 1


async def test_unusable_items_are_reported_and_hold_up_no_other(sweeper, service):
    ids = [None, "", True, 1.5, {}, "x" * 513, "\ud800", "a\0"]
    bad = ["bare", {"id": "t", "tenantId": []}, *({"id": each} for each in ids)]
    service.answer = always({"items": [*bad, {"id": "good", "tenant_id": "a", "total": 3}]})
    assert "10 of a page's items were left out" in await sweeper.error()
    assert sweeper.pairs == [("a", "good")]
