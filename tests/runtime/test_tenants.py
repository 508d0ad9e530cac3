"""Each namespace's share of the event loop, of status writes and of the cache."""

import asyncio
import random
from collections import Counter

import pytest

from basalt.core.state import Urgency
from basalt.runtime import controller
from basalt.runtime.cache import memory_share
from basalt.runtime.status import writer
from basalt.runtime.status.budget import Budget
from basalt.runtime.status.window import Window
from basalt.runtime.status.writer import StatusWriter
from rig.virtual_operator import QUEUE, START, VirtualOperator, manifest


@pytest.fixture
def operator():
    """200 objects of one namespace, and one of another in their midst."""
    operator = VirtualOperator()
    for number in range(201):
        operator.put(manifest("quiet" if number == 100 else "noisy", f"s{number}", every="1s", queue=QUEUE))
    operator.lead()
    return operator


def test_a_lone_timer_is_not_behind_another_namespaces_herd(operator):
    operator.run(1)
    operator.now += 1
    operator.controller.tick(2)
    assert operator.launches["quiet", "s100"][-1] == (START + 2, START + 2)


def test_a_lone_change_is_not_behind_another_namespaces_backlog(operator):
    operator.controller.work(2)
    assert operator.cache.entries["quiet-s100"].state


def test_slow_objects_give_the_event_loop_back(operator, monkeypatch):
    def slow(*arguments, decide=controller.decide):
        operator.now += 0.015
        return decide(*arguments)

    monkeypatch.setattr(controller, "decide", slow)
    operator.controller.work(50)
    assert operator.controller.pending == 199


def test_a_namespace_of_slow_objects_gets_no_more_time_than_one_of_quick_objects(operator, monkeypatch):
    spent = Counter()

    def timed(state, seen, *arguments, decide=controller.decide):
        namespace = seen.definition.owner.namespace
        spent[namespace] += (cost := 0.01 if namespace == "noisy" else 0.0001)
        operator.now += cost
        return decide(state, seen, *arguments)

    monkeypatch.setattr(controller, "decide", timed)
    for number in range(300):
        operator.put(manifest("quiet", f"q{number}", every="day", queue=QUEUE))
    while not operator.cache.entries["quiet-q299"].state:
        operator.controller.work(1)
    assert spent["noisy"] < spent["quiet"] + 0.011


def test_a_flood_of_urgent_status_does_not_hold_up_routine_status(operator):
    operator.run(1)
    operator.now += 1
    operator.controller.tick(1000)
    operator.answer()
    operator.controller.work(1000)
    for entry in operator.cache.entries.values():
        if entry.namespace == "noisy":
            operator.controller.hurry(entry)

    writes = [operator.controller.next_write() for _ in range(3)]
    assert [(write.entry.namespace, write.kind.urgency) for write in writes] == [
        ("noisy", Urgency.FIRST),
        ("quiet", Urgency.CAN_WAIT),
        ("noisy", Urgency.FIRST),
    ]


class SlowServer:
    def __init__(self):
        self.writing = Counter()

    async def request(self, method, path, *_, **__):
        self.writing[path.split("/")[5]] += 1
        await asyncio.Event().wait()


@pytest.mark.parametrize(("herd_of_jobs", "noisy"), [(False, 7), (True, 0)])
async def test_a_namespace_can_write_whatever_another_has_in_flight(operator, herd_of_jobs, noisy):
    operator.run(1)
    server = SlowServer()
    status_writer = StatusWriter(operator.controller, server, None, lambda: None, Budget(20))
    operator.now += 1
    operator.controller.tick(1000)
    operator.answer()
    operator.controller.work(1000)
    status_writer.pump(herd_of_jobs)
    operator.put(manifest("late", "new", every="day", queue=QUEUE))
    operator.controller.work(1)
    operator.answer()
    operator.controller.work(1)
    status_writer.pump(herd_of_jobs)
    await asyncio.sleep(0)
    assert server.writing == Counter(noisy=noisy, quiet=1, late=1)


async def test_a_slow_server_holds_back_a_backlog_but_not_a_namespace_with_few_writes(operator, monkeypatch):
    monkeypatch.setattr(writer, "Window", lambda fewest, _: Window(fewest, fewest))
    for number in range(4):
        operator.put(manifest("quiet", f"q{number}", every="1s", queue=QUEUE))
    operator.run(1)
    operator.now += 1
    operator.controller.tick(1000)
    operator.answer()
    operator.controller.work(1000)
    server = SlowServer()
    StatusWriter(operator.controller, server, None, lambda: None, Budget(20)).pump(False)
    await asyncio.sleep(0)
    assert server.writing == {"noisy": 2, "quiet": 5}


@pytest.mark.parametrize(
    ("sizes", "rate", "writing"),
    [
        ({"a": 1200}, 20, {"a": 8}),
        ({"a": 1300}, 20, {"a": 1}),
        ({"a": 650, "b": 650}, 20, {"a": 1}),
        (dict.fromkeys("abcdefghijklmnopqrstuvwxyz", 50), 20, {"a": 1}),
        ({"a": 2500}, 40, {"a": 2}),
    ],
)
async def test_routine_status_that_is_far_behind_does_not_saturate_a_slow_server(sizes, rate, writing):
    operator, server = VirtualOperator(), SlowServer()
    for namespace, size in sizes.items():
        for number in range(size):
            operator.put(manifest(namespace, f"s{number}", every="1s", queue=QUEUE))
    operator.build_status_backlog(10_000)
    StatusWriter(operator.controller, server, None, lambda: None, Budget(rate)).pump(False)
    await asyncio.sleep(0)
    assert server.writing == writing


async def test_namespaces_share_two_urgent_writes_in_flight(operator):
    operator.run(1)
    operator.now += 1
    operator.controller.tick(1000)
    operator.answer()
    for entry in operator.cache.entries.values():
        operator.controller.hurry(entry)
    server = SlowServer()
    StatusWriter(operator.controller, server, None, lambda: None, Budget(20)).pump(False)
    await asyncio.sleep(0)
    assert server.writing == {"noisy": 1, "quiet": 1}


def large(number, size=250 * 1024, namespace="noisy"):
    queue = {**QUEUE, "payload": {"text": f"{number:03}".ljust(size)}}
    return manifest(namespace, f"s{number:03}", created=START - 1000 + number // 2, every="1s", queue=queue)


def refused(operator):
    entries = operator.cache.entries.values()
    return sorted(entry.definition.owner.name for entry in entries if entry.definition.plan.action is None)


@pytest.fixture
def room_for_four(monkeypatch):
    monkeypatch.setattr(memory_share, "MAX_BYTES", 2**20)


@pytest.mark.parametrize("seed", range(3))
def test_the_newest_objects_are_refused_in_whatever_order_they_are_seen(seed):
    operator = VirtualOperator()
    for number in random.Random(seed).sample(range(270), 270):
        operator.put(large(number))
    operator.put(large(999, namespace="quiet"))
    assert refused(operator) == [f"s{number}" for number in range(261, 270)]


def test_a_refused_object_is_stalled_and_runs_once_there_is_room(room_for_four):
    operator = VirtualOperator()
    for number in range(6):
        operator.put(large(number))
    operator.lead()
    operator.run(2)
    stalled = operator.condition("noisy", "s004", "Stalled")
    assert (stalled["status"], stalled["reason"]) == ("True", "OverShare")
    assert not operator.launches["noisy", "s004"]

    operator.delete("noisy", "s000")
    operator.run(2)
    assert refused(operator) == ["s005"]
    assert operator.condition("noisy", "s004", "Ready")["status"] == "True"
    assert operator.launches["noisy", "s004"][-1] == (START + 4, START + 4)
    counters = operator.status("noisy", "s004")["counters"]
    assert counters["succeeded"] + counters["missed"] == 4
    assert not operator.crashes


def test_an_edit_that_changes_an_older_objects_size_moves_the_limit(room_for_four):
    operator = VirtualOperator()
    for number in range(5):
        operator.put(large(number))
    operator.lead()
    for generation, size, expected in (2, 10, []), (3, 250 * 1024, ["s004"]):
        body = operator.bodies["noisy-s001"]
        metadata = {**body["metadata"], "generation": generation}
        operator.put({**body, "metadata": metadata, "spec": large(1, size)["spec"]})
        operator.run(1)
        assert refused(operator) == expected


async def test_a_namespace_writes_one_large_object_at_a_time_and_its_small_ones_beside_it():
    operator, server = VirtualOperator(), SlowServer()
    for number in range(10):
        operator.put(large(number))
    operator.put(manifest("noisy", "small", every="1s", queue=QUEUE))
    operator.lead()
    operator.controller.work(1000)
    operator.answer()
    operator.controller.work(1000)
    StatusWriter(operator.controller, server, None, lambda: None, Budget(20)).pump(False)
    await asyncio.sleep(0)
    assert server.writing == {"noisy": 2}


def test_a_status_that_is_the_only_record_of_a_run_is_not_behind_its_namespaces_others():
    operator = VirtualOperator()
    for number in range(50):
        operator.put(manifest("shop", f"s{number}", every="1s", queue=QUEUE))
    operator.put(manifest("shop", "amqp", every="1s", queue={**QUEUE, "driver": "amqp", "url": "amqp://mq"}))
    operator.lead()
    operator.run(3)
    operator.now += 1
    operator.controller.tick(1000)
    operator.answer()
    operator.controller.work(1000)

    assert "amqp" in [operator.controller.next_write().entry.definition.owner.name for _ in range(2)]
