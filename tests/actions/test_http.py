"""The `http` action."""

import asyncio
import json
from dataclasses import replace

import pytest

from basalt.api.reasons import Reason
from basalt.api.status.ledger import Failure
from basalt.core.launch import Accepted, Failed, Refused
from rig.brokers import private_ca
from rig.launches import SLOT_TEXT, Outside, launch_of
from rig.webhook import Answer, webhook_receiver

pytestmark = pytest.mark.usefixtures("short_waits")


def call(url, **fields):
    return launch_of({"http": {"url": url, **fields}})


async def arrival(webhook, count=1):
    async with asyncio.timeout(10):
        while len(webhook.requests) < count:
            await asyncio.sleep(0.01)


async def test_a_call_carries_the_tick_the_payload_and_its_headers(outside, webhook):
    secret = {"Authorization": outside.secret("api", token="Bearer abc\n")}
    launch = call(
        f"{webhook.url}/a?b=c", method="PUT", payload={"n": 1}, headers={"X-A": "b"}, headersFrom=secret
    )
    assert isinstance(await outside.send(launch), Accepted)
    (request,) = webhook.requests
    assert (request.method, request.path) == ("PUT", "/a?b=c")
    assert (request.json["scheduledAt"], request.json["payload"]) == (SLOT_TEXT, {"n": 1})
    names = ("Idempotency-Key", "Authorization", "X-A", "Content-Type")
    assert [request.headers[name] for name in names] == [launch.run_id, "Bearer abc", "b", "application/json"]


async def test_a_get_has_the_tick_in_a_header(outside, webhook):
    await outside.send(call(webhook.url, method="GET"))
    (request,) = webhook.requests
    assert (request.body, json.loads(request.headers["Basalt-Tick"])["scheduledAt"]) == (b"", SLOT_TEXT)


async def test_passing_faults_are_tried_again_with_the_same_key_and_body(outside, webhook):
    webhook.answers = [Answer(503), Answer(raw=b""), Answer(429, {"Retry-After": "1"}), Answer(204)]
    assert isinstance(await outside.send(call(webhook.url, attempts=4)), Accepted)
    assert len({(each.headers["Idempotency-Key"], each.body) for each in webhook.requests}) == 1
    assert webhook.requests[3].at - webhook.requests[2].at >= 0.99


@pytest.mark.parametrize(
    ("answer", "requests", "words"),
    [
        (Answer(500), 3, "answered 500 (attempt 3)"),
        (Answer(404), 1, "answered 404"),
        (Answer(307, {"Location": "/elsewhere"}), 1, "redirects are not followed"),
        (Answer(408), 3, "answered 408 (attempt 3)"),
        (Answer(409), 1, "answered 409"),
        (Answer(delay=2), 1, "timed out"),
        (Answer(raw=b""), 1, "may still be running"),
        (Answer(504), 1, "may still be running"),
    ],
)
async def test_the_run_fails_for_good(outside, webhook, answer, requests, words):
    webhook.answers = [answer] * 5
    receipt = await outside.send(call(webhook.url, timeout="400ms"))
    assert (type(receipt), receipt.problem.reason) == (Failed, Reason.HTTP_FAILED)
    assert words in receipt.problem.message
    assert len(webhook.requests) == requests


async def test_a_closed_port_uses_up_the_attempts(outside):
    with webhook_receiver() as gone:
        launch = call(gone.url)
    receipt = await outside.send(launch)
    assert isinstance(receipt, Failed)
    assert "connection refused (attempt 3)" in receipt.problem.message


async def test_nothing_is_sent_without_the_secret_the_guard_or_the_lease(outside, webhook):
    closed = Outside(allowed=())
    missing = call(webhook.url, headersFrom={"X-A": {"name": "absent", "key": "k"}})
    split = call(webhook.url, headersFrom={"X-A": outside.secret("api", k="a\r\nX-B: c")})
    for launchers, launch, reason in [
        (outside, missing, Reason.SECRET_UNUSABLE),
        (outside, split, Reason.SECRET_UNUSABLE),
        (closed, call(webhook.url), Reason.DESTINATION_REFUSED),
    ]:
        problem = await launchers.verify(launch)
        assert problem.reason is reason
        assert await launchers.send(launch) == Refused(problem)
    await closed.egress.close()
    assert webhook.connections == 0

    outside.leads = False
    receipt = await outside.send(call(webhook.url))
    assert (type(receipt), receipt.maybe_sent, webhook.requests) == (Refused, False, [])


async def test_a_lost_lease_ends_the_retries(outside, webhook):
    webhook.answers = [Answer(raw=b"", delay=0.3)]
    sending = asyncio.create_task(outside.send(call(webhook.url, attempts=3)))
    await arrival(webhook)
    outside.leads = False
    assert (await sending).maybe_sent
    assert len(webhook.requests) == 1


async def test_a_rotated_token_is_read_again_after_a_401(outside, webhook):
    webhook.answers = [Answer(401)]
    launch = call(webhook.url, headersFrom={"Authorization": outside.secret("api", token="old")})
    await outside.send(launch)
    outside.secret("api", token="new")
    await outside.send(launch)
    assert [each.headers["Authorization"] for each in webhook.requests] == ["old", "new"]


async def test_slow_calls_do_not_queue_and_can_be_cancelled(outside, webhook):
    webhook.answers = [Answer(delay=20)] * 120
    calls = [asyncio.create_task(outside.send(call(webhook.url))) for _ in range(120)]
    await arrival(webhook, 120)
    for each in calls:
        each.cancel()
    await asyncio.wait(calls)
    assert all(each.cancelled() for each in calls)
    assert isinstance(await outside.send(call(webhook.url)), Accepted)


async def test_a_notice_reads_well_and_mentions_nobody(outside, webhook):
    failure = Failure(Reason.JOB_FAILED, "`<!channel>\n<https://x.example|go> & more", 3, "run")
    await outside.send(launch_of({"http": {"url": webhook.url}}, failure=failure))
    body = webhook.requests[0].json
    assert body["failure"]["message"] == failure.message
    assert body["text"] == (
        f"Schedule `shop/digest`, run for {SLOT_TEXT}: JobFailed (3 times): "
        "`'&lt;!channel&gt; &lt;https://x.example|go&gt; &amp; more`"
    )


async def test_https_checks_the_private_ca_and_the_host_name(outside, tmp_path):
    ca = private_ca(tmp_path)
    trusted = outside.secret("ca", pem=ca.pem)
    with webhook_receiver(ca) as server:
        url = f"https://localhost:{server.server_port}"
        assert isinstance(await outside.send(call(url, caFrom=trusted)), Accepted)
        for bad in call(url), call(url.replace("localhost", "127.0.0.1"), caFrom=trusted):
            assert "certificate" in (await outside.send(bad)).problem.message
    assert len(server.requests) == 1


async def test_a_key_has_one_body_whenever_it_is_sent(outside, webhook):
    launch = call(webhook.url)
    await outside.send(launch)
    await asyncio.sleep(0.01)
    await outside.send(launch)
    assert webhook.requests[0].body == webhook.requests[1].body


async def test_a_409_after_an_attempt_in_doubt_is_waited_out(outside, webhook):
    webhook.answers = [Answer(raw=b""), *[Answer(409)] * 3, Answer(200)]
    assert isinstance(await outside.send(call(webhook.url, attempts=2)), Accepted)


async def test_an_attempt_may_take_as_long_as_its_run(outside, webhook, monkeypatch):
    monkeypatch.setattr("basalt.actions.http.DEFAULT_TIMEOUT", 0.05)
    webhook.answers = [Answer(delay=0.3)] * 2
    assert isinstance(await outside.send(call(webhook.url)), Failed)
    assert isinstance(await outside.send(replace(call(webhook.url), timeout=600)), Accepted)
