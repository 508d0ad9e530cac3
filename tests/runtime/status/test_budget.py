"""Status that only adds a success which Redis also records has a budget. Nothing else waits for it."""

import asyncio
import json

import orjson
import pytest

from basalt.api import names
from basalt.core.effects import ReadMark
from basalt.core.state import Urgency
from basalt.runtime.status.budget import FAR_BEHIND, SAVED_UP, Budget
from basalt.runtime.status.writer import StatusWriter
from rig.virtual_operator import QUEUE, START, VirtualOperator, manifest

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

    async def serve(self, seconds):
        self.written.clear()
        for _ in range(seconds):
            self.now += 1
            for _ in range(60):
                self.controller.tick(1000)
                self.controller.work(1000)
                self.answer()
                self._writer.pump(False)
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


async def test_runs_stop_waiting_once_their_secret_points_at_a_broker_that_keeps_no_mark(operator):
    operator.put(manifest("busy", "moved", every="1s", queue=QUEUE))
    await operator.serve(3)
    assert "moved" not in await operator.serve(2)

    operator.unmarked.add("moved")
    await operator.serve(2)
    assert operator.status("busy", "moved")["counters"]["succeeded"] == len(
        operator.launches["busy", "moved"]
    )


class Marking(VirtualOperator):
    """Its Redis answers when it is asked for a mark."""

    def __init__(self):
        super().__init__()
        self.marks = {}

    def _mark(self, launch):
        self.marks[launch.owner.uid] = super()._mark(launch)
        return self.marks[launch.owner.uid]

    def carry_out(self, entry, state, effect):
        if isinstance(effect, ReadMark):
            self.controller.answer(entry, state, effect, self.marks[entry.definition.owner.uid])
        else:
            super().carry_out(entry, state, effect)

    def serve_unwritten(self, seconds):
        for _ in range(seconds):
            self.now += 1
            for _ in range(6):
                self.controller.tick(1000)
                self.controller.work(1000)
                self.answer()


@pytest.mark.parametrize("down", [0, 5])
@pytest.mark.parametrize("behind", [1, 8])
@pytest.mark.parametrize("catch_up", ["Latest", "All"])
def test_a_new_leader_keeps_to_the_budget_for_the_runs_that_it_reads_from_the_mark(catch_up, behind, down):
    old, new = Marking(), Marking()
    old.put(manifest("shop", "s", every="5s", catchUp=catch_up, queue=QUEUE))
    old.lead()
    old.run(6)
    old.serve_unwritten(5 * behind)
    new.now, new.marks, new._pushed = old.now + down, old.marks, old._pushed
    new.put(old.bodies["shop-s"])
    new.lead()
    new.serve_unwritten(10)

    write = new.controller.next_write()
    assert json.loads(write.status)["counters"]["succeeded"] == (new.now - START) // 5
    assert write.kind.urgency is Urgency.CAN_WAIT
