"""What admission does to Jobs and Pods: refusing a Job, changing it, and refusing to lift a Pod's gate."""

import pytest

from basalt.api import names
from rig.node_states import ByHand, problems, template
from rig.simulation.by_hand import at
from rig.simulation.simulation import JOB, Simulation

HOURLY = {"every": "hour", "jobTemplate": JOB}


def admitting(simulation, rule):
    """`rule` takes a method, a path, a body and a query. It gives a reply, or None to let it pass."""
    replies, handle = [], simulation.server.handle

    def admit(method, path, body, query, media_type):
        if reply := rule(method, path, body, query):
            replies.append(reply)
        return reply or handle(method, path, body, query, media_type)

    simulation.server.handle = admit
    return replies


def no_pod_updates(status=422):
    def rule(method, path, *_):
        return (status, {"message": "Pods are frozen"}) if method == "PATCH" and "/pods/" in path else None

    return rule


def herd(size=4, spec=HOURLY):
    simulation = Simulation(spec, start="2027-03-01T00:50:00.500Z", calm=2)
    for number in range(1, size):
        simulation.add(f"n{number}", spec)
    return simulation


@pytest.mark.parametrize("status", [400, 403, 422])
@pytest.mark.parametrize("fields", [{}, {"stageAhead": "1m", "concurrencyPolicy": "Forbid"}], ids=str)
def test_a_slot_whose_gate_cannot_be_lifted_is_launched_unstaged_and_staging_ends(status, fields):
    simulation = herd(spec=HOURLY | fields)
    refused = admitting(simulation, no_pod_updates(status))
    executions = at(simulation, "03:01:00").world.executions

    assert len({each.run_id for each in executions}) == len(executions) == 12
    assert all(each.at - each.slot < 2 for each in executions)
    assert len(refused) <= 3 * len(simulation.subjects), "a release, a fence and a finalizer"
    for subject in simulation.subjects.values():
        assert "Pods are frozen" in problems(subject)["StagingRefused"]
        assert [subject.status["counters"][key] for key in ("started", "succeeded", "failed")] == [3, 3, 0]


@pytest.mark.parametrize("steps", range(0, 26, 2))
def test_a_crash_while_a_slot_is_unstaged_neither_loses_nor_doubles_it(steps):
    simulation = herd(1, HOURLY | {"stageAhead": "1m"})
    admitting(simulation, no_pod_updates())
    at(simulation, "00:59:59.9").crash_after(steps)

    assert len(at(simulation, "01:02:00").slots) == 1
    assert [simulation.status["counters"][key] for key in ("started", "succeeded", "failed")] == [1, 1, 0]


def test_a_job_that_has_run_is_not_launched_again_when_the_gate_of_its_next_pod_cannot_be_lifted():
    simulation = herd(1, HOURLY | {"stageAhead": "1m"})
    simulation.world.job_time = 10**7
    job = ByHand(at(simulation, "01:00:05"))
    refused = admitting(simulation, no_pod_updates())
    gated = {**job.pod["spec"], "schedulingGates": [{"name": names.STAGED}]}
    job.world.store("pods", job.pod, spec=gated, status={"phase": "Pending"})
    job.job_is(failed=1)

    assert "Pods are frozen" in problems(at(simulation, "01:20:00"))["Overdue"]
    assert (len(simulation.slots), len(refused) < 25) == (1, True)


@pytest.mark.parametrize("fields", [{"completions": 500}, {"parallelism": 2}], ids=str)
def test_a_job_with_several_pods_is_staged_only_on_request(fields):
    spec = HOURLY | {"jobTemplate": template(fields)}

    assert not at(herd(spec=spec), "00:59:59").world.stores["jobs"]
    assert at(herd(spec=spec | {"stageAhead": "1m"}), "00:59:59").world.stores["jobs"]


def test_a_job_that_a_webhook_would_give_a_queue_is_not_staged():
    def kueue(method, path, body, query):
        if "dryRun" in query and body["metadata"]["labels"]["basalt/schedule"] == "x":
            return 201, {**body, "spec": {**body["spec"], "suspend": True}}
        return None

    simulation = herd()
    at(simulation, "00:55:00")
    dry_runs = admitting(simulation, kueue)
    jobs = at(simulation, "00:59:59").world.stores["jobs"].values()

    assert {job["metadata"]["labels"]["basalt/schedule"] for job in jobs} == {"n1", "n2", "n3"}
    assert (len(dry_runs), len(at(simulation, "01:00:01").slots)) == (1, 1)


@pytest.mark.parametrize(
    "spec",
    [
        HOURLY,
        {"every": "hour", "http": {"url": "http://app"}, "onFailure": {"jobTemplate": JOB}},
        {"every": "hour", "find": {"http": {"url": "http://app"}}, "redispatch": {"jobTemplate": JOB}},
        {"selector": {}, "onFailure": {"jobTemplate": JOB}},
    ],
    ids=["run", "hook", "item", "group"],
)
def test_a_job_that_a_policy_forbids_stalls_its_object_until_that_is_lifted(spec):
    simulation, forbidden = Simulation(spec), [(403, {"message": "denied: no team label"})]
    admitting(simulation, lambda method, *_: method == "POST" and next(iter(forbidden), None))

    stalled = simulation.wait(5).condition("Stalled")
    assert (stalled["status"], "no team label" in stalled["message"]) == ("True", True)
    forbidden.clear()
    assert simulation.wait(65).condition("Stalled")["status"] == "False"


def test_a_quota_that_is_used_up_for_now_stalls_nothing():
    simulation = Simulation(HOURLY)
    full = (
        403,
        {"message": 'jobs.batch "x" is forbidden: exceeded quota: jobs, requested: count/jobs.batch=1'},
    )
    admitting(simulation, lambda method, *_: method == "POST" and full)

    assert simulation.wait(5).condition("Stalled")["status"] == "False"
