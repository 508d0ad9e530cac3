"""The mark that the clusters of a fleet share, in a real Redis."""

import random
from dataclasses import replace

import pytest

from basalt.actions import once
from basalt.actions.drivers.sqs import ids_of
from basalt.api.status.run import Item
from basalt.core.identity import fleet_prefix, item_id, shared_try_id, slot_id
from basalt.core.launch import Mark, Origin, Refused
from basalt.core.row_requests import Cursor, Elsewhere, Step, Stepped
from rig.launches import SLOT, launch_of, new_owner


def action_of(broker, driver="stream"):
    return {"queue": {"driver": driver, "name": "work", "task": "t", "url": broker.url}}


def slot(action, owner, number, **more):
    at = SLOT + 60 * number
    launch = launch_of(action, owner, at, previous=at - 60, fleet=fleet_prefix("shop", owner), **more)
    return replace(launch, run_id=slot_id(owner, at, launch.fleet))


@pytest.mark.parametrize("driver", ["stream", "bullmq", "celery"])
async def test_a_slot_that_one_cluster_has_sent_is_refused_to_the_other(outside, broker, driver):
    action, east, west = action_of(broker, driver), new_owner(), new_owner()
    apart = launch_of(action)
    receipts = await outside.send_all(
        [slot(action, east, 0), apart, slot(action, west, 0), slot(action, east, 0)]
    )
    assert [(each.repeat, each.foreign, each.mark) for each in receipts] == [
        (False, False, Mark(SLOT, 1)),
        (False, False, Mark(SLOT, 1)),
        (True, True, Mark(0, 0)),
        (True, False, Mark(SLOT, 1)),
    ]
    lifetimes = sorted(broker.client.ttl(key) for key in broker.client.scan_iter("basalt:*"))
    assert lifetimes[:2] == [-1, -1] and lifetimes[2:] == [pytest.approx(once.SHARED_SECONDS, abs=600)]


async def test_a_slot_is_refused_exactly_if_it_was_sent_in_whatever_order_the_clusters_go(outside, broker):
    action, rng, sent = action_of(broker), random.Random(1), set()
    lanes = {new_owner(): sorted(rng.sample(range(300), count)) for count in (60, 150, 280)}
    launches = []
    while lanes := {owner: numbers for owner, numbers in lanes.items() if numbers}:
        owner = rng.choice(list(lanes))
        launches += [slot(action, owner, lanes[owner].pop(0)) for _ in lanes[owner][: rng.randrange(1, 40)]]
    for launch, receipt in zip(launches, await outside.send_all(launches), strict=True):
        assert receipt.foreign == (launch.position in sent)
        sent.add(launch.position)
    assert broker.client.xlen("work") == len(sent)


async def test_the_shared_mark_has_a_bound_and_covers_every_slot_that_can_be_caught_up(outside, broker):
    action, east, west = action_of(broker), new_owner(), new_owner()
    await outside.send_all([slot(action, east, number) for number in range(0, 2400, 2)])
    (key,) = broker.client.scan_iter("*fleet-*")
    assert broker.client.hstrlen(key, "spans") == 22_000
    receipts = await outside.send_all([slot(action, west, number) for number in range(1400, 1410)])
    assert [each.foreign for each in receipts] == [True, False] * 5


async def test_a_try_is_sent_once_whatever_number_each_cluster_gave_it(outside, broker):
    action, east, west = action_of(broker), new_owner(), new_owner()

    def second_try(owner, number, sequence):
        first = slot(action, owner, number)
        run_id = shared_try_id(first.run_id, 2)
        return replace(first, origin=Origin.RETRY, position=sequence, attempt=2, run_id=run_id)

    launches = slot(action, east, 1), second_try(east, 1, 900), second_try(west, 1, 3), second_try(west, 0, 4)
    assert [each.repeat for each in await outside.send_all(launches)] == [False, False, True, False]


async def test_the_clusters_share_the_cursor_of_each_slot_of_rows(outside, broker):
    action, east, west = action_of(broker), new_owner(), new_owner()

    async def step(owner, number, expected=b"", new=b"half", open_before=()):
        run, item = slot(action, owner, number), Item("1")
        row = replace(run, origin=Origin.ITEM, item=item, run_id=item_id(run.run_id, item))
        cursor = Cursor("rows", run.position, tuple(SLOT + 60 * each for each in open_before))
        return await outside.launcher(run).step(run, Step(cursor, expected, new), [row])

    assert [await step(west, 5), await step(east, 1), await step(east, 2)] == [Stepped(1)] * 3
    assert await step(west, 1) == Elsewhere(b"half")
    assert await step(west, 1, b"half", b"all") == Stepped(1)

    broker.client.config_set("maxmemory", 1)
    assert isinstance(await step(east, 2, b"half", b"all"), Refused)
    broker.client.config_set("maxmemory", 0)

    (key,) = broker.client.scan_iter("*fleet-*")
    assert broker.client.ttl(key) > 0
    broker.client.hset(key, mapping={f"rows:{SLOT + 60 * each}": "all" for each in range(10, 1210)})
    assert await step(east, 2000, open_before=[2]) == Stepped(1)
    assert broker.client.hlen(key) < once.MAX_SHARED_RUNS + 5
    assert [await step(west, each) for each in (1, 2, 1209)] == [*map(Elsewhere, (None, b"half", b"all"))]


def test_a_fifo_queue_gets_the_same_group_and_id_from_each_cluster():
    queue = {"driver": "sqs", "name": "work.fifo", "url": "https://sqs.eu-west-1.amazonaws.com"}
    action = {"queue": queue | {"options": {"credentialsFrom": {"name": "aws"}}}}
    east, west = (ids_of(slot(action, new_owner(), 0)) for _ in range(2))
    assert east == west and east.keys() == {"MessageDeduplicationId", "MessageGroupId"}
