"""A backlog of status gets no more of a slow API server for being spread over many namespaces."""

import asyncio
from collections import Counter

import pytest

from basalt.runtime.status import writer
from basalt.runtime.status.budget import Budget
from basalt.runtime.status.window import Window
from basalt.runtime.status.writer import PARALLEL, PARALLEL_URGENT, PARALLEL_WHEN_SLOW, StatusWriter
from rig.virtual_operator import QUEUE, VirtualOperator, manifest


class SlowServer(Counter):
    async def request(self, method, path, *_, **__):
        self[path.split("/")[5]] += 1
        await asyncio.Event().wait()


@pytest.mark.parametrize("each", [1, 20])
@pytest.mark.parametrize(
    ("action", "urgent", "most"),
    [
        ({"queue": QUEUE}, False, PARALLEL_WHEN_SLOW),
        ({"queue": {**QUEUE, "driver": "amqp", "url": "amqp://mq"}}, False, PARALLEL_WHEN_SLOW),
        ({"queue": QUEUE}, True, PARALLEL_URGENT),
    ],
    ids=["can wait", "only record", "urgent"],
)
async def test_many_namespaces_get_one_write_more_than_one_would(monkeypatch, each, action, urgent, most):
    monkeypatch.setattr(writer, "Window", lambda fewest, _: Window(fewest, fewest))
    operator, server = VirtualOperator(), SlowServer()
    for namespace in range(20):
        for number in range(each):
            operator.put(manifest(f"team-{namespace}", f"s{number}", every="1s", **action))
    operator.build_status_backlog(1000)
    for entry in operator.cache.entries.values() if urgent else ():
        operator.controller.hurry(entry)
    StatusWriter(operator.controller, server, None, lambda: None, Budget(20)).pump(False)
    await asyncio.sleep(0)
    assert list(server.values()) == [1] * (most + 1)


@pytest.mark.parametrize(
    ("objects", "window", "most"),
    [
        (30, PARALLEL, PARALLEL - 1),
        (30, PARALLEL_WHEN_SLOW, PARALLEL_URGENT),
        (20, PARALLEL, PARALLEL_URGENT),
    ],
    ids=["a herd", "a herd on a slow server", "objects that keep failing"],
)
async def test_only_a_herd_of_failures_gets_more_of_a_server_that_keeps_up(
    monkeypatch, objects, window, most
):
    monkeypatch.setattr(writer, "Window", lambda fewest, _: Window(fewest, window))
    monkeypatch.setattr(writer, "URGENT_HERD", 20)
    operator, server = VirtualOperator(), SlowServer()
    for number in range(objects):
        operator.put(manifest("team", f"s{number}", every="1s", queue=QUEUE))
    operator.build_status_backlog(1000)
    for entry in operator.cache.entries.values():
        operator.controller.hurry(entry)
    StatusWriter(operator.controller, server, None, lambda: None, Budget(20)).pump(False)
    await asyncio.sleep(0)
    assert server == {"team": most}


@pytest.mark.parametrize("backlog", [30, 600])
def test_a_backlog_that_lasts_keeps_about_one_write_in_flight_whatever_its_size(backlog):
    now, ends, busy = 0, [], 0
    budget = Budget(20, lambda: now / 100)
    for now in range(30_000):  # Five minutes, on a server that takes 200 ms for a write.
        while ends and ends[0] <= now:
            ends.pop(0)
            budget.took(0.2)
        while len(ends) < PARALLEL_WHEN_SLOW + 1 and budget.has_room(len(ends), backlog):
            budget.spend()
            ends.append(now + 20)
        busy += len(ends)

    assert 1 <= busy / 30_000 < 1.1


def test_a_namespace_with_few_writes_is_not_slowed_by_the_time_that_others_have_used():
    budget = Budget(20, lambda: 0)
    budget.took(60)

    assert (budget.has_room(1, 600), budget.has_room(1, 600, has_few=True)) == (False, True)
