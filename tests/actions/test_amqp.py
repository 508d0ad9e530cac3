"""The `amqp` driver, and Celery, on a real RabbitMQ."""

import asyncio
import gc
import itertools
import json
import logging
import signal
from dataclasses import replace

import pytest

from basalt.actions.outside import readers
from basalt.api.reasons import Reason
from basalt.api.status.run import Item
from basalt.core.launch import NO_MARK, Accepted
from basalt.core.queue_requests import CheckRun, Progress
from basalt.sandbox.parts import free_port
from rig.eventually import eventually
from rig.launches import SLOT_TEXT, launch_of
from rig.workers import celery_worker

MARKER = "s3cr3tmarker"


@pytest.fixture(autouse=True)
async def no_password_in_the_log(caplog, outside):
    caplog.set_level(logging.DEBUG)
    yield
    await outside.egress.close()
    gc.collect()
    records = [*caplog.get_records("call"), *caplog.get_records("teardown")]
    assert not [each for each in records if MARKER in caplog.handler.format(each)]
    assert not [each for each in records if each.name == "asyncio" and each.levelno >= logging.WARNING]


def message(url, name, options=None, **more):
    address = {"urlFrom": url} if isinstance(url, dict) else {"url": url}
    return launch_of({"queue": {"driver": "amqp", "name": name, **address, "options": options or {}, **more}})


def ids(messages):
    return [each.properties["message_id"] for each in messages]


async def test_a_message_is_persistent_json_under_the_runs_id(outside, rabbit):
    rabbit.declare("plain")
    launch = message(rabbit.url, "plain", {"priority": 5, "expires": "1h"}, task="t", payload={"kind": "é"})
    assert (await outside.verify(launch), (await outside.send(launch)).mark) == (None, None)
    (got,) = rabbit.take("plain")
    body = json.loads(got.body)
    assert (body["scheduledAt"], body["task"], body["payload"]) == (SLOT_TEXT, "t", {"kind": "é"})
    expected = {"message_id": launch.run_id, "delivery_mode": 2, "priority": 5, "expiration": "3600000"}
    assert got.properties.items() >= {**expected, "content_type": "application/json"}.items()


async def test_a_missing_queue_or_exchange_or_a_full_queue_fails_alone(outside, rabbit):
    rabbit.declare("bound")
    rabbit.declare("full", **{"x-max-length": 0, "x-overflow": "reject-publish"})
    with rabbit.channel() as channel:
        channel.queue_bind("bound", "amq.topic", "orders.*")
    launches = [
        message(rabbit.url, "absent", payload={"pad": "x" * 250_000}),
        message(rabbit.url, "bound", {"exchange": "absent"}),
        message(rabbit.url, "bound", {"exchange": "amq.topic"}),
        message(rabbit.url, "full"),
        message(rabbit.url, "bound", {"exchange": "amq.topic", "routingKey": "orders.eu"}),
        message(rabbit.url, "bound"),
    ]
    receipts = await outside.send_all(launches)
    for receipt, words in zip(receipts, ("no queue", "no such exchange", "no queue", "full"), strict=False):
        assert (receipt.problem.reason, words in receipt.problem.message) == (Reason.LAUNCH_REFUSED, True)
    assert [each.maybe_sent for each in receipts[:3]] == [False] * 3
    assert sorted(ids(rabbit.take("bound"))) == sorted(each.run_id for each in launches[4:])

    rabbit.declare("absent")
    assert isinstance(await outside.send(launches[0]), Accepted)
    assert ids(rabbit.take("absent")) == [launches[0].run_id]


async def test_whole_batches_are_confirmed_or_returned(outside, rabbit):
    rabbit.declare("herd")
    good, bad = ([message(rabbit.url, name) for _ in range(500)] for name in ("herd", "nowhere"))
    confirmed, returned = await asyncio.gather(outside.send_all(good), outside.send_all(bad))
    assert all(isinstance(each, Accepted) for each in confirmed)
    assert all("no queue" in each.problem.message for each in returned)
    assert ids(rabbit.take("herd")) == [each.run_id for each in good]


async def test_each_message_of_a_batch_has_its_own_properties(outside, rabbit):
    """Some ids also match other bytes of the header. The digit 1 is the byte that gives a length of 49."""
    rabbit.declare("mixed")
    names = ["1" * 49, "a" * 49, "basalt", "second", "j", "k", "é1", "abc"]
    options = [{}, {"priority": 3}, {"expires": "1h"}]
    cases = list(itertools.product(options, ["", "longer"], names))
    launches = [
        replace(message(rabbit.url, "mixed", chosen, payload={"pad": pad}), run_id=name)
        for chosen, pad, name in cases
    ]
    assert all(isinstance(each, Accepted) for each in await outside.send_all(launches))
    for got, (chosen, pad, name) in zip(rabbit.take("mixed"), cases, strict=True):
        properties = got.properties
        assert (properties["message_id"], properties["correlation_id"]) == (name, name)
        assert (properties["app_id"], properties["content_type"]) == ("basalt", "application/json")
        assert properties["priority"] == chosen.get("priority", 0)
        assert properties.get("expiration") == ("3600000" if "expires" in chosen else None)
        assert json.loads(got.body)["payload"] == {"pad": pad}


async def test_a_refused_login_is_named_and_a_mended_secret_serves_at_once(outside, rabbit):
    rabbit.declare("login")
    for url, words in (
        (rabbit.url.replace("p%40ss", "wrong"), "refused the login"),
        (rabbit.url.replace("app:", f"{MARKER}:"), "refused the login"),
        (rabbit.url[:-1] + MARKER, "virtual host"),
    ):
        receipt = await outside.send(launch := message(outside.secret("broker", url=url), "login"))
        assert (receipt.problem.reason, receipt.maybe_sent) == (Reason.LAUNCH_REFUSED, False)
        assert words in receipt.problem.message and MARKER not in receipt.problem.message
    outside.secret("broker", url=rabbit.url)
    assert isinstance(await outside.send(launch), Accepted)


async def test_tls_takes_a_client_certificate_which_can_also_be_the_login(outside, rabbit):
    rabbit.declare("tls")
    outside.secret("client", **rabbit.ca.client)
    trust, identity = (
        {"caFrom": outside.secret("ca", pem=rabbit.ca.pem)},
        {"clientCertFrom": {"name": "client"}},
    )
    url = rabbit.url.replace("amqp:", "amqps:").replace(
        f"127.0.0.1:{rabbit.port}", f"localhost:{rabbit.tls_port}"
    )
    assert "not trusted" in (await outside.send(message(url, "tls", **identity))).problem.message
    assert not (await outside.send(message(url, "tls", **trust))).maybe_sent
    for good in url, f"amqps://localhost:{rabbit.tls_port}?auth_mechanism=external":
        assert isinstance(await outside.send(message(good, "tls", **trust, **identity)), Accepted)
    assert len(rabbit.take("tls")) == 2


async def test_a_dead_node_is_passed_over_and_a_replica_that_does_not_lead_sends_nothing(outside, rabbit):
    rabbit.declare("nodes")
    launch = message(f"{rabbit.url.replace(str(rabbit.port), str(free_port()))};{rabbit.url}", "nodes")
    outside.leads = False
    assert not (await outside.send(launch)).maybe_sent
    outside.leads = True
    assert isinstance(await outside.send(launch), Accepted)
    assert ids(rabbit.take("nodes")) == [launch.run_id]


async def test_tries_during_a_memory_alarm_add_no_copies(outside, rabbit, monkeypatch):
    rabbit.declare("alarm")
    before, held, later = (message(rabbit.url, "alarm") for _ in range(3))
    await outside.send(before)
    with rabbit.memory_alarm(), monkeypatch.context() as patch:
        eventually(lambda: "memory" in rabbit.call("rabbit_alarm get_alarms []"))
        patch.setattr("basalt.egress.amqp.TIMEOUT", 1.5)
        receipts = [await outside.send(each) for each in (held, held, later, held)]
    assert all("low on memory" in each.problem.message for each in receipts)
    assert [each.maybe_sent for each in receipts] == [True, True, False, True]
    async with asyncio.timeout(20):
        for launch in held, later:
            while not isinstance(await outside.send(launch), Accepted):
                await asyncio.sleep(0.1)
    assert ids(rabbit.take("alarm")) == [before.run_id, held.run_id, later.run_id]


async def test_a_silent_broker_is_an_outage_that_leaves_no_doubt(outside, rabbit, monkeypatch):
    rabbit.declare("silent")
    before, during = message(rabbit.url, "silent"), message(rabbit.url, "silent")
    await outside.send(before)
    with monkeypatch.context() as patch:
        patch.setattr("basalt.egress.amqp.TIMEOUT", 0.3)
        rabbit.part.signal(signal.SIGSTOP)
        receipts = [await outside.send(during), await outside.send(during)]
        rabbit.part.signal(signal.SIGCONT)
    assert [(each.problem.reason, each.maybe_sent) for each in receipts] == [
        (Reason.BACKEND_UNAVAILABLE, False)
    ] * 2
    assert isinstance(await outside.send(during), Accepted)
    assert ids(rabbit.take("silent")) == [before.run_id, during.run_id]


async def test_a_confirmed_message_survives_a_crash_and_the_next_try_reconnects(outside, rabbit):
    rabbit.declare("restart")
    before, during = message(rabbit.url, "restart"), message(rabbit.url, "restart")
    assert isinstance(await outside.send(before), Accepted)
    rabbit.part.kill()
    receipt = await outside.send(during)
    rabbit.part.start()
    assert (receipt.problem.reason, receipt.maybe_sent) == (Reason.BACKEND_UNAVAILABLE, False)
    assert isinstance(await outside.send(during), Accepted)
    assert ids(rabbit.take("restart")) == [before.run_id, during.run_id]


async def test_a_celery_worker_on_rabbitmq_gets_the_call_and_can_retry(outside, rabbit, tmp_path):
    rabbit.declare("tasks")
    url = rabbit.url.replace("amqp", "pyamqp")
    queue = {"driver": "celery", "name": "tasks", "task": "record", "urlFrom": outside.secret("b", url=url)}
    stale = launch_of({"queue": {**queue, "options": {"expires": "1ms"}}})
    action = {"queue": {**queue, "payload": {"failures": 1}, "options": {"args": [1, None], "expires": "1h"}}}
    launch = launch_of(action, item=Item("7"), id_field="order_id", id_is_number=True)
    assert [each.mark for each in await outside.send_all([stale, launch])] == [None, None]
    assert await outside.mark(launch) is NO_MARK
    with celery_worker(tmp_path, url, "tasks") as seen:
        eventually(lambda: len(seen()) == 2, timeout=60)
    for retries, call in enumerate(seen()):
        assert (call["id"], call["retries"], call["args"]) == (launch.run_id, retries, [1, None])
        assert (call["arguments"], call["tick"]["scheduledAt"]) == ({"order_id": 7}, SLOT_TEXT)


async def test_a_celery_task_on_rabbitmq_has_its_result_and_expires_at_its_timeout(
    outside, rabbit, broker, tmp_path
):
    rabbit.declare("awaited")
    queue = {"driver": "celery", "name": "awaited", "task": "work", "url": rabbit.url, "awaitResult": True}
    action = {"queue": {**queue, "options": {"resultUrl": broker.url}}}
    launches = [launch_of(action, timeout=0.001), launch_of(action)]
    await outside.send_all(launches)
    with celery_worker(tmp_path, rabbit.url, "awaited", backend=broker.url):
        eventually(lambda: broker.client.dbsize() == 2, timeout=60)
    requests = [CheckRun(each.action.queue, each.run_id, withdraw=True) for each in launches]
    seen = await readers(outside.egress, lambda: True)["celery"].look(launches[0].owner, requests)
    assert [each.progress for each in seen] == [Progress.REVOKED, Progress.SUCCEEDED]
