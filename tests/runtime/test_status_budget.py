"""Status that only adds a success which Redis also records has a budget. Nothing else waits for it."""

import asyncio
import json

import orjson
import pytest

from basalt.api import names
from basalt.runtime.status.budget import FAR_BEHIND, SAVED_UP, Budget
from basalt.runtime.status.writer import StatusWriter
from rig.virtual_operator import QUEUE, VirtualOperator, manifest

RATE, HERD = 2, 100


class Budgeted(VirtualOperator):
    """Writes status through the real writer, and is its API server."""

    def __init__(self):
        super().__init__()
        self.written, self.unmarked = [], set()
        self._writer = StatusWriter(self.controller, self, None, self.wake, Budget(RATE, lambda: self.now))

    def _mark(self, launch):
        return None if launch.owner.name in self.unmarked else super()._mark(launch)

    async def request(self, method, path, patch, media_type):
        namespace, _, name = path.split("/")[5:8]
        self.written.append(name)
        uid, status = f"{namespace}-{name}", json.loads(orjson.dumps(patch[-1]["value"]))
        self.bodies[uid] = self.versioned({**self.bodies[uid], "status": status})
        return self.bodies[uid]

    async def serve(self, seconds, busy=False):
        self.written.clear()
        for _ in range(seconds):
            self.now += 1
            for _ in range(60):
                self.controller.tick(1000)
                self.controller.work(1000)
                self.answer()
                self._writer.pump(False, busy)
                await asyncio.sleep(0)
        return self.written


@pytest.fixture
async def operator():
    """A herd that has used up what was saved of the budget."""
    operator = Budgeted()
    for number in range(HERD):
        operator.put(manifest("busy", f"s{number}", every="1s", queue=QUEUE))
    operator.lead()
    operator.run(2)
    assert len(await operator.serve(1)) == RATE * SAVED_UP
    return operator


async def test_a_herd_is_written_at_the_budgets_rate_and_each_object_in_its_turn(operator):
    written = await operator.serve(5)
    assert len(written) == len(set(written)) == 5 * RATE
    assert len(operator.launches["busy", "s0"]) == 8


async def test_a_quick_server_gets_the_budgets_rate_when_status_is_far_behind(operator):
    for number in range(HERD):
        operator.put(manifest("busy", f"more{number}", every="1s", queue=QUEUE))
    await operator.serve(8)
    assert operator.controller.unsaved > FAR_BEHIND * RATE
    assert len(await operator.serve(5)) == 5 * RATE


async def test_another_namespace_gets_half_of_the_budget(operator):
    operator.put(manifest("quiet", "lone", every="1s", queue=QUEUE))
    await operator.serve(2)
    assert (await operator.serve(4)).count("lone") == 4


@pytest.mark.parametrize(
    "action",
    [
        {"http": {"url": "http://app"}},
        {"queue": {**QUEUE, "driver": "amqp", "url": "amqp://mq"}},
        {
            "queue": {
                "driver": "celery",
                "name": "q",
                "task": "t",
                "urlFrom": {"name": "rabbitmq", "key": "url"},
            }
        },
    ],
)
async def test_runs_whose_only_record_is_status_do_not_wait(operator, action):
    operator.put(manifest("busy", "unmarked", every="1s", **action))
    await operator.serve(4)
    assert (
        operator.status("busy", "unmarked")["counters"]["succeeded"]
        == len(operator.launches["busy", "unmarked"])
        >= 4
    )


async def test_new_objects_edits_and_requests_do_not_wait(operator):
    operator.put(manifest("busy", "new", every="day", queue=QUEUE))
    edited, asked = operator.bodies["busy-s50"], operator.bodies["busy-s51"]
    spec = {**edited["spec"], "queue": {**QUEUE, "payload": {"new": True}}}
    operator.put({**edited, "metadata": {**edited["metadata"], "generation": 2}, "spec": spec})
    operator.put({**asked, "metadata": {**asked["metadata"], "annotations": {names.RUN_NOW: "token"}}})
    await operator.serve(1)

    assert operator.condition("busy", "new", "Ready")["status"] == "True"
    assert operator.status("busy", "s50")["observedGeneration"] == 2
    runs = operator.status("busy", "s51")["recentRuns"]
    assert [run["outcome"] for run in runs if run["trigger"] == "manual"] == ["Succeeded"]


async def test_status_that_can_wait_does_so_while_the_rules_are_busy(operator):
    operator.put(manifest("busy", "new", every="day", queue=QUEUE))
    assert await operator.serve(2, busy=True) == ["new"]
    assert len(await operator.serve(1)) == 3 * RATE


async def test_runs_stop_waiting_once_their_secret_points_at_a_broker_that_keeps_no_mark(operator):
    operator.put(manifest("busy", "moved", every="1s", queue=QUEUE))
    await operator.serve(3)
    assert "moved" not in await operator.serve(2)

    operator.unmarked.add("moved")
    await operator.serve(2)
    assert operator.status("busy", "moved")["counters"]["succeeded"] == len(
        operator.launches["busy", "moved"]
    )
