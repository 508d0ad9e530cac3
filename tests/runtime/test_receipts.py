"""A herd's routine receipts give way to its workers, and nothing else does."""

import asyncio
import math
from types import SimpleNamespace

from basalt.runtime.loop import Loop
from rig.virtual_operator import QUEUE, START, VirtualOperator, manifest


def answered(*others, **spec):
    """An operator that has had the receipt of the first slot, while it puts receipts off."""
    operator = VirtualOperator()
    operator.put(manifest("shop", "s", created=START, **{"every": "2s", "queue": QUEUE, **spec}))
    for other in others:
        operator.put(other)
    operator.lead()
    operator.run(1)
    operator.controller.put_off_receipts(True)
    operator.now += 1
    operator.controller.tick(10)
    operator.answer()
    assert operator.launches["shop", "s"] == [(START + 2, START + 2)]
    return operator


def started(operator):
    return operator.cache.entries["shop-s"].state.status.counters.started


def test_a_routine_receipt_waits_until_it_is_let_through():
    operator = answered()
    operator.controller.work(10)
    assert started(operator) == 0
    operator.controller.put_off_receipts(False)
    operator.controller.work(10)
    assert started(operator) == 1


def test_a_receipt_that_is_the_only_record_does_not_wait():
    assert answered(queue={**QUEUE, "driver": "amqp", "url": "amqp://mq"}).controller.pending


def test_a_receipt_that_a_follower_depends_on_does_not_wait():
    assert answered(manifest("shop", "follower", after=["s"], queue=QUEUE)).controller.pending


def test_later_slots_are_on_time_while_receipts_wait():
    operator = answered()
    operator.run(6)
    assert operator.launches["shop", "s"] == [(slot, slot) for slot in range(START + 2, START + 9, 2)]
    operator.controller.put_off_receipts(False)
    operator.run(1)
    counters = operator.status("shop", "s")["counters"]
    assert (counters["succeeded"], counters["missed"]) == (4, 0)


def test_a_receipt_is_read_before_an_edit_points_the_action_elsewhere():
    operator = answered()
    body = operator.bodies["shop-s"]
    spec = {**body["spec"], "queue": {**QUEUE, "name": "other"}}
    operator.put({**body, "metadata": {**body["metadata"], "generation": 2}, "spec": spec})
    assert started(operator) == 1


async def test_the_loop_lets_the_receipts_through_once_the_herd_has_gone_out():
    operator, written = answered(), asyncio.Event()

    async def request(*_, **__):
        written.set()
        await asyncio.Event().wait()

    lease = SimpleNamespace(term=None, is_held=lambda: True, expires=math.inf)
    dispatcher, executor = SimpleNamespace(backlog=1000, job_backlog=0), SimpleNamespace(burst=False)
    loop = Loop(operator.controller, lease, SimpleNamespace(request=request), dispatcher, executor, None, 20)
    running = asyncio.create_task(loop.run())
    await asyncio.sleep(0)
    assert started(operator) == 0
    dispatcher.backlog = 0
    await asyncio.wait_for(written.wait(), 10)
    running.cancel()
    assert started(operator) == 1
