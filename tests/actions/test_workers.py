"""Real workers take what the drivers push."""

import time

import pytest

from basalt.api.status.run import Item
from rig.eventually import eventually
from rig.launches import SLOT_TEXT, launch_of
from rig.workers import bullmq_queue, bullmq_worker, celery_worker

majors = pytest.mark.parametrize("major", [5, 6])


def job(broker, payload=None, **options):
    queue = {"driver": "bullmq", "name": "orders", "url": broker.url, "task": "Process"}
    return launch_of({"queue": {**queue, "payload": payload or {}, "options": options}})


@majors
async def test_a_blocked_bullmq_worker_is_woken_and_gets_the_payload_and_tick(
    outside, broker, tmp_path, major
):
    with bullmq_worker(tmp_path, major, broker.url, "orders", prefix="app") as seen:
        eventually(lambda: broker.client.info("clients")["blocked_clients"])
        launch = job(broker, {"kind": "é", "list": []}, prefix="app")
        await outside.send(launch)
        (attempt,) = eventually(seen, timeout=4)
        assert eventually(lambda: broker.client.zrange("app:orders:completed", 0, -1)) == [launch.run_id]
    assert (attempt["id"], attempt["name"]) == (launch.run_id, "Process")
    assert attempt["data"].pop("tick")["scheduledAt"] == SLOT_TEXT
    assert attempt["data"] == {"kind": "é", "list": []}
    events = [fields["event"] for _, fields in broker.client.xrange("app:orders:events")]
    assert events[:4] == ["added", "waiting", "active", "completed"]


@majors
async def test_bullmq_retries_with_backoff_and_removes_as_told(outside, broker, tmp_path, major):
    backoff = {"type": "exponential", "delay": "200ms"}
    heals = job(broker, {"failures": 2}, attempts=3, backoff=backoff, removeOnComplete={"count": 0})
    kept = job(broker, {"failures": 9}, attempts=2, removeOnFail={"age": "1h"})
    dropped = job(broker, {"failures": 9}, removeOnFail={"count": 0})
    await outside.send_all([heals, kept, dropped])
    with bullmq_worker(tmp_path, major, broker.url, "orders") as seen:
        eventually(lambda: len(seen()) == 6 and not broker.client.exists(f"bull:orders:{heals.run_id}"))
    first, second, third = (each["at"] for each in seen() if each["id"] == heals.run_id)
    assert second - first >= 200 and third - second >= 400
    assert broker.client.zrange("bull:orders:failed", 0, -1) == [kept.run_id]
    assert (await outside.send(heals)).repeat


@majors
async def test_a_paused_bullmq_queue_holds_its_jobs_and_loses_none(outside, broker, tmp_path, major):
    before, during = job(broker), job(broker)
    await outside.send(before)
    bullmq_queue(major, broker.url, "orders", "pause")
    with bullmq_worker(tmp_path, major, broker.url, "orders") as seen:
        await outside.send(during)
        time.sleep(0.3)
        assert seen() == []
        assert bullmq_queue(major, broker.url, "orders", "count") == 2
        bullmq_queue(major, broker.url, "orders", "resume")
        eventually(lambda: len(seen()) == 2)
    assert [each["id"] for each in seen()] == [before.run_id, during.run_id]


async def test_a_celery_worker_gets_keyword_arguments_and_the_tick_and_can_retry(outside, broker, tmp_path):
    queue = {"driver": "celery", "name": "orders", "task": "record", "url": broker.url}
    action = {"queue": {**queue, "payload": {"kind": "é", "failures": 1}, "options": {"prefix": "app:"}}}
    launch = launch_of(action, item=Item("7"), id_field="order_id")
    await outside.send(launch)
    with celery_worker(tmp_path, broker.url, "orders", prefix="app:") as seen:
        eventually(lambda: len(seen()) == 2, timeout=60)
    for retries, call in enumerate(seen()):
        assert (call["id"], call["retries"]) == (launch.run_id, retries)
        assert call["arguments"] == {"kind": "é", "order_id": "7"}
        assert (call["tick"]["scheduledAt"], call["tick"]["item"]["id"]) == (SLOT_TEXT, "7")


@pytest.mark.parametrize(("pauses", "opens", "resumes"), [(5, 6, 5), (5, 6, 6), (6, 5, 6)])
async def test_a_job_survives_a_pause_that_both_bullmq_versions_touch(
    outside, broker, tmp_path, pauses, opens, resumes
):
    bullmq_queue(pauses, broker.url, "orders", "pause")
    bullmq_queue(opens, broker.url, "orders", "count")
    launch = job(broker)
    await outside.send(launch)
    bullmq_queue(resumes, broker.url, "orders", "add", "bull", "theirs")
    bullmq_queue(resumes, broker.url, "orders", "resume")
    with bullmq_worker(tmp_path, resumes, broker.url, "orders") as seen:
        eventually(lambda: len(seen()) == 2, timeout=10)
    assert [each["name"] for each in seen()] == ["Process", "theirs"]


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, {}),
        ({"prioritySteps": [0, 1, 5], "prioritySeparator": ":"}, {"priority_steps": [0, 1, 5], "sep": ":"}),
    ],
)
async def test_celery_on_redis_takes_args_serves_by_priority_and_drops_what_expired(
    outside, broker, tmp_path, options, settings
):
    def call(*args, **more):
        queue = {"driver": "celery", "name": "orders", "task": "record", "url": broker.url}
        return launch_of({"queue": {**queue, "options": {"args": list(args), **options, **more}}})

    calls = [call("last", priority=200), call("second", None, {"a": 1}, priority=4, expires="1h")]
    await outside.send_all([*calls, call("stale", expires="1ms"), call("first")])
    with celery_worker(tmp_path, broker.url, "orders", **settings) as seen:
        eventually(lambda: len(seen()) == 3, timeout=60)
    assert [each["args"] for each in seen()] == [["first"], ["second", None, {"a": 1}], ["last"]]
