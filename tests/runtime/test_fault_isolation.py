"""A fault stays with its object, and the object is named."""

import copy
import random

import pytest

from basalt.actions.job_manifest import manifest as job_manifest
from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.status import summary as statuses
from basalt.core import definition
from basalt.core.launch import Launch
from basalt.core.state import Handover
from basalt.runtime import controller
from basalt.runtime.metrics import series
from rig.virtual_operator import QUEUE, START, VirtualOperator, manifest

JOB = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}}
FIRST, LAST = "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"
TIMES = [FIRST, LAST, "1969-12-31T23:59:59Z", "9998-12-01T00:00:00Z", stamp(START + 2)]
DURATIONS = ["1ns", "1s", "36500d", "0"]
TEXTS = ["", " ", "x" * 5000, "-1", "9" * 400, "²", "a/b", "\x00", "true", f"{FIRST}/{LAST}", *TIMES]
JUNK = [None, True, -1, 2**63 - 1, 1e308, [], {}, [None], {"": {}}, *TEXTS]


def nested(depth):
    value = []
    for _ in range(depth - 2):
        value = [value]
    return {"deep": value}


EXTREMES = {
    "every": ["day", "1s", "36500d", "month", "1ns"],
    "cron": ["0 0 30 2 *", "* * * * * *", "0 0 L 12 *", "@every 36500d", "@yearly"],
    "timeZone": ["Pacific/Kiritimati", "Etc/GMT+12", "Australia/Lord_Howe", "../x"],
    "notBefore": TIMES,
    "notAfter": TIMES,
    "spread": DURATIONS,
    "startingDeadline": DURATIONS,
    "timeout": DURATIONS,
    "stageAhead": DURATIONS,
    "catchUp": ["All", "Latest"],
    "concurrencyPolicy": ["Allow", "Replace", "Wait"],
    "onFailure": [{"http": {"url": "http://hook", "payload": nested(depth)}} for depth in (100, 300)],
}
ACTIONS = [{"queue": QUEUE}, {"jobTemplate": JOB}, {"http": {"url": "http://app"}}]
ANNOTATIONS = [names.RUN_NOW, names.RUN_CLAIMED, names.BACKFILL, names.PAUSED]


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mangled(chance, value, junk=JUNK):
    value = copy.deepcopy(value)
    for _ in range(chance.randint(1, 3)):
        if found := list(places(value)):
            parent, key = chance.choice(found)
            if chance.random() < 0.3:
                del parent[key]
            else:
                parent[key] = copy.deepcopy(chance.choice(TIMES if parent[key] in TIMES else junk))
    return value


def extreme(chance, name):
    spec = {
        key: chance.choice(EXTREMES[key]) for key in chance.sample(sorted(EXTREMES), chance.randint(1, 3))
    }
    spec = {**({} if "cron" in spec else {"every": "1s"}), **chance.choice(ACTIONS), **spec}
    kind = Kind.RECONCILER if chance.random() < 0.1 else Kind.SCHEDULE
    body = manifest("noisy", name, kind=kind, **(mangled(chance, spec) if chance.random() < 0.2 else spec))
    if chance.random() < 0.3:
        body["metadata"]["annotations"] = {chance.choice(ANNOTATIONS): chance.choice(TEXTS)}
    return body


class WithJobs(VirtualOperator):
    """Each Job that is launched appears mangled wherever the API server would allow that."""

    def __init__(self, chance):
        super().__init__()
        self._chance, self._jobs = chance, []

    def carry_out(self, entry, state, effect):
        super().carry_out(entry, state, effect)
        if isinstance(effect, Launch) and effect.action.job_template:
            self._jobs.append(effect)

    def answer(self):
        chance = self._chance
        while self._jobs:
            launch = self._jobs.pop()
            job = {**job_manifest(launch, self.now), **JOB}
            metadata = job["metadata"]
            metadata |= {"uid": launch.run_id, "namespace": "noisy", "creationTimestamp": stamp(self.now)}
            for part in ("labels", "annotations"):
                if chance.random() < 0.5:
                    metadata[part] = mangled(chance, metadata[part], TEXTS)
            ended = {"type": chance.choice(["Complete", "Failed", "Other"]), "status": "True"}
            ended |= chance.choice([{}, {"lastTransitionTime": chance.choice(TIMES)}])
            job["status"] = chance.choice([{}, {"startTime": chance.choice(TIMES), "conditions": [ended]}])
            self.cache.workloads.job_store.put(self.versioned(job))
        super().answer()


def beside_a_healthy_object(operator, *bodies):
    for body in (manifest("quiet", "healthy", every="1s", queue=QUEUE), *bodies):
        operator.put(body)
    operator.lead()
    return operator


def assert_the_healthy_object_was_served(operator):
    slots = range(START + 1, int(operator.now) + 1)
    assert operator.launches["quiet", "healthy"] == [(slot, slot) for slot in slots]
    assert operator.status("quiet", "healthy")["counters"]["succeeded"] == len(slots)


@pytest.mark.parametrize("seed", range(12))
def test_extreme_specs_mangled_status_and_mangled_jobs_fail_only_their_own_object(seed):
    chance = random.Random(seed)
    others = [f"other-{number}" for number in range(25)]
    operator = beside_a_healthy_object(WithJobs(chance), *(extreme(chance, name) for name in others))
    operator.run(3)
    for name in chance.sample(others, 15):
        body = operator.bodies[f"noisy-{name}"]
        operator.put({**body, "status": mangled(chance, body.get("status", {}))})
    operator.controller.step_down()
    for entry in operator.cache.entries.values():  # The next leader knows only what is stored.
        entry.state = None
    for body in list(operator.bodies.values()):
        operator.put(body)
    operator.lead()
    operator.run(3)

    assert_the_healthy_object_was_served(operator)
    failing = {name for name, _ in operator.failing()}
    assert failing <= {name for name, _ in operator.crashes}
    for name in set(others) - failing:
        assert operator.condition("noisy", name, "Ready")["status"] in ("True", "False")


def test_a_launch_beyond_the_year_9999_is_shown_as_its_last_second():
    far = manifest(
        "noisy", "far", every="day", notBefore="9998-12-01T00:00:00Z", spread="36500d", queue=QUEUE
    )
    operator = beside_a_healthy_object(VirtualOperator(), far)
    operator.run(2)

    assert_the_healthy_object_was_served(operator)
    assert operator.condition("noisy", "far", "Ready")["status"] == "True"
    assert operator.status("noisy", "far")["nextRunTime"] == "9999-12-31T23:59:59Z"
    assert not operator.crashes


@pytest.mark.parametrize(("depth", "stalled"), [(100, "False"), (101, "True"), (1100, "True")])
def test_a_payload_may_be_nested_100_deep(depth, stalled):
    deep = manifest("noisy", "deep", every="day", queue={**QUEUE, "payload": nested(depth)})
    operator = beside_a_healthy_object(VirtualOperator(), deep)
    operator.run(1)

    condition = operator.condition("noisy", "deep", "Stalled")
    assert condition["status"] == stalled
    assert ("spec.queue.payload: is nested more than 100 deep" in condition["message"]) == (depth > 100)


def break_for_the_victim(monkeypatch, module, function, is_victim):
    real = getattr(module, function)

    def broken(*arguments):
        if is_victim(*arguments):
            raise ZeroDivisionError("hunter2")
        return real(*arguments)

    monkeypatch.setattr(module, function, broken)


BUGS = {
    "reading": (definition, "read_plan", lambda _, spec: spec.get("every") == "2s"),
    "deciding": (controller, "decide", lambda state, *_: state.ledger.uid == "noisy-victim"),
    "writing": (statuses, "dump", lambda status: status.ledger.uid == "noisy-victim"),
}


@pytest.mark.parametrize("stage", BUGS)
def test_a_bug_fails_one_object_which_is_named_and_recovers(stage, monkeypatch):
    break_for_the_victim(monkeypatch, *BUGS[stage])
    operator = beside_a_healthy_object(
        VirtualOperator(), manifest("noisy", "victim", every="2s", queue=QUEUE)
    )
    operator.run(3)

    assert_the_healthy_object_was_served(operator)
    assert {name for name, _ in operator.crashes} == {"victim"}
    family = series.internal_errors(operator.controller.failing)
    labels = {"kind": "Schedule", "object_namespace": "noisy", "name": "victim", "stage": stage}
    assert [sample.labels for sample in family.samples] == [labels]
    if stage != "writing":
        stalled = operator.condition("noisy", "victim", "Stalled")
        assert (stalled["status"], stalled["reason"]) == ("True", "InternalError")
        assert "ZeroDivisionError" in stalled["message"]
        assert "hunter2" not in stalled["message"]

    monkeypatch.undo()
    operator.put(operator.bodies["noisy-victim"])
    operator.run(12)
    assert operator.condition("noisy", "victim", "Ready")["status"] == "True"
    assert operator.launches["noisy", "victim"][-1][0] > operator.now - 2
    assert not operator.failing()


def test_a_halted_namespace_launches_nothing_until_it_is_resumed():
    operator = beside_a_healthy_object(VirtualOperator(), manifest("gone", "a", every="1s", queue=QUEUE))
    operator.run(1)
    operator.controller.halt(None, "gone")
    operator.controller.halt(Kind.SCHEDULE, "gone")
    operator.put(manifest("gone", "new", every="1s", queue=QUEUE))
    operator.run(1)
    operator.controller.resume(None, "gone", Handover(operator.now, START + 1, operator.now))
    operator.run(1)
    assert (len(operator.launches["gone", "a"]), operator.status("gone", "new")) == (1, {})

    operator.controller.resume(Kind.SCHEDULE, "gone", Handover(operator.now, START + 1, operator.now))
    operator.run(1)
    assert operator.launches["gone", "a"][-1] == operator.launches["gone", "new"][-1] == (START + 4,) * 2
    assert_the_healthy_object_was_served(operator)
