"""The once-only script, under each Redis driver."""

import asyncio
import json
import signal

import pytest

from basalt.actions.once import mark_key
from basalt.api.reasons import Reason
from basalt.api.status.ledger import Failure
from basalt.api.status.run import Item
from basalt.core.launch import Accepted, Mark, Origin
from rig.launches import SLOT, SLOT_TEXT, Outside, launch_of, new_owner

KEYS = {"stream": "{}", "bullmq": "bull:{}:wait", "celery": "{}"}


class Queues:
    def __init__(self, broker, driver):
        self.broker, self.driver, self.key = broker, driver, KEYS[driver].format

    def action(self, name="work", **more):
        return {"queue": {"driver": self.driver, "name": name, "task": "t", "url": self.broker.url, **more}}

    def length(self, name="work"):
        return self.broker.client.execute_command(
            "XLEN" if self.driver == "stream" else "LLEN", self.key(name)
        )


@pytest.fixture(params=KEYS)
def queues(request, broker):
    return Queues(broker, request.param)


@pytest.fixture
def stream(broker):
    return Queues(broker, "stream")


async def test_a_position_is_pushed_once_even_after_its_message_is_gone(outside, queues, broker):
    launch = launch_of(queues.action())
    assert await outside.mark(launch) == Mark(0, 0)
    first, again = await outside.send_all([launch, launch])
    assert (first.repeat, again.repeat, again.mark, queues.length()) == (False, True, Mark(SLOT, 1), 1)

    broker.client.delete(*(key for key in broker.client.scan_iter() if not key.startswith("basalt:")))
    older = await outside.send(launch_of(queues.action(), launch.owner, SLOT - 60))
    assert (older.repeat, older.mark) == (True, Mark(SLOT, 1))
    assert (await outside.send(launch)).repeat
    assert queues.length() == 0

    assert not (await outside.send(launch_of(queues.action(), launch.owner, SLOT + 60))).repeat
    assert await outside.mark(launch) == Mark(SLOT + 60, 2)


async def test_two_leaders_push_each_slot_once(outside, stream):
    other = Outside()
    launches = [launch_of(stream.action()) for _ in range(200)]
    ours, theirs = await asyncio.gather(outside.send_all(launches), other.send_all(launches[::-1]))
    await other.egress.close()
    assert [a.repeat + b.repeat for a, b in zip(ours, theirs[::-1], strict=True)] == [1] * 200
    assert stream.length() == 200


async def test_origins_and_owners_do_not_hold_each_other_back(outside, stream):
    owner = new_owner()
    launches = [launch_of(stream.action(), owner), launch_of(stream.action(), owner, 1, Origin.MANUAL)]
    receipts = await outside.send_all([*launches, launch_of(stream.action())])
    assert [each.mark for each in receipts] == [Mark(SLOT, 1), Mark(1, 1), Mark(SLOT, 1)]
    assert stream.length() == 3


async def test_items_are_told_apart_and_only_the_current_runs_are_remembered(outside, queues, broker):
    owner = new_owner()

    async def repeats(position, ids):
        launches = [launch_of(queues.action(), owner, position, item=Item(each)) for each in ids]
        return [receipt.repeat for receipt in await outside.send_all(launches)]

    await outside.send(launch_of(queues.action(), owner))
    assert await repeats(SLOT, "abc") == [False] * 3
    assert await repeats(SLOT, "cd") == [True, False]
    assert await repeats(SLOT + 1, "aa") == [False, True]
    assert await repeats(SLOT, "e") == [True]
    assert queues.length() == 6
    mark = broker.client.hgetall(mark_key(owner.uid, queues.key("work").removesuffix(":wait")))
    assert (len(mark), mark["schedule"], mark["item"]) == (3, f"{SLOT} 1", f"{SLOT + 1} 5")


async def test_a_queue_of_the_wrong_type_fails_alone_and_loses_nothing(outside, queues, broker):
    broker.client.set(queues.key("taken"), "text")
    launches = [launch_of(queues.action(name)) for name in ("work", "taken", "work")]
    before, bad, after = await outside.send_all(launches)
    assert isinstance(before, Accepted) and isinstance(after, Accepted)
    assert (bad.problem.reason, bad.maybe_sent) == (Reason.LAUNCH_REFUSED, False)
    assert "WRONGTYPE" in bad.problem.message

    broker.client.delete(queues.key("taken"))
    assert not (await outside.send(launches[1])).repeat
    assert queues.length("taken") == 1


async def test_a_full_redis_never_parts_a_message_from_its_mark(outside, queues, broker):
    launches = [launch_of(queues.action(payload={"pad": "x" * 20_000})) for _ in range(300)]
    broker.client.config_set("maxmemory", broker.client.info("memory")["used_memory"] + 3_000_000)
    receipts = [each for at in range(0, 300, 10) for each in await outside.send_all(launches[at : at + 10])]
    accepted = [isinstance(each, Accepted) for each in receipts]
    assert 0 < sum(accepted) == queues.length() < 300
    assert "OOM" in receipts[-1].problem.message

    broker.client.config_set("maxmemory", 0)
    assert [each.repeat for each in await outside.send_all(launches)] == accepted
    assert queues.length() == 300


async def test_a_user_who_cannot_write_the_mark_pushes_nothing(outside, stream, broker):
    broker.client.execute_command("ACL", "SETUSER", "default", "-hset")
    assert "NOPERM" in (await outside.send(launch_of(stream.action()))).problem.message
    assert stream.length() == 0


async def test_a_queue_that_the_user_may_not_touch_fails_alone(outside, stream, broker):
    broker.client.execute_command("ACL", "SETUSER", "default", "resetkeys", "~basalt:*", "~work")
    bad, good = await outside.send_all([launch_of(stream.action("other")), launch_of(stream.action())])
    assert "NOPERM" in bad.problem.message
    assert not good.repeat


async def test_a_mark_expires_only_once_its_owner_is_forgotten(outside, stream, broker):
    launch = launch_of(stream.action())
    key = mark_key(launch.owner.uid, "work")
    await outside.send(launch)
    assert broker.client.ttl(key) == -1
    await outside.launcher(launch).forget(launch.owner, launch.action)
    assert 86000 < broker.client.ttl(key) <= 86400
    await outside.send(launch_of(stream.action(), launch.owner, SLOT + 1))
    assert broker.client.ttl(key) == -1


async def test_a_lost_reply_may_have_been_sent_and_the_retry_adds_nothing(
    outside, stream, broker, monkeypatch
):
    await outside.send(launch_of(stream.action("warm")))
    launch = launch_of(stream.action())
    with monkeypatch.context() as patch:
        patch.setattr("basalt.egress.redis.TIMEOUT", 0.3)
        patch.setattr("basalt.egress.redis_link.TRUSTED_IDLE", 60)
        broker.part.signal(signal.SIGSTOP)
        lost = await outside.send(launch)
        assert await outside.mark(launch) is None
        broker.part.signal(signal.SIGCONT)
    assert (lost.problem.reason, lost.maybe_sent) == (Reason.BACKEND_UNAVAILABLE, True)
    assert (await outside.send(launch)).mark == Mark(SLOT, 1)
    assert stream.length() == 1


async def test_a_replica_that_does_not_lead_sends_nothing(outside, stream, broker):
    outside.leads = False
    receipt = await outside.send(launch_of(stream.action()))
    assert (receipt.problem.reason, receipt.maybe_sent) == (Reason.BACKEND_UNAVAILABLE, False)
    assert broker.client.keys() == []


async def test_a_stream_entry_has_the_ticks_fields(outside, stream, broker):
    payload = {"text": 'é "\\ \0 😀', "big": 2**63 - 1, "none": []}
    failure = Failure(Reason.JOB_FAILED, "exit 1", 2, "run")
    launch = launch_of(
        stream.action(payload=payload), item=Item("7", "acme"), id_field="orderId", failure=failure
    )
    await outside.send(launch)
    ((_, entry),) = broker.client.xrange("work")
    assert json.loads(entry.pop("payload")) == {**payload, "orderId": "7"}
    assert json.loads(entry.pop("item")) == {"id": "7", "tenantId": "acme"}
    assert json.loads(entry.pop("failure"))["reason"] == "JobFailed"
    assert entry.pop("firedAt").endswith("Z")
    assert entry == {
        "scheduleName": "digest",
        "namespace": "shop",
        "runId": launch.run_id,
        "scheduledAt": SLOT_TEXT,
        "timeZone": "UTC",
        "trigger": "schedule",
        "task": "t",
    }


async def test_a_stream_is_trimmed_only_if_asked(outside, stream):
    await outside.send_all([launch_of(stream.action("all")) for _ in range(400)])
    await outside.send_all([launch_of(stream.action("few", options={"maxLength": 10})) for _ in range(400)])
    assert 10 <= stream.length("few") < 200 < stream.length("all") == 400
