"""Staging by default, on virtual time."""

import random
from collections import Counter

import pytest

from basalt.api import names
from basalt.core import herds
from rig.simulation.simulation import JOB, QUEUE, Simulation

HOURLY = {"every": "hour", "jobTemplate": JOB}
HERD = herds.CALM + 3


def herd(size=HERD, first=HOURLY, rest=HOURLY, **options):
    """Hourly Schedules, ten minutes before their slot. The first is x."""
    simulation = Simulation(first, start="2027-03-01T00:50:00.500Z", **options)
    for number in range(size - 1):
        simulation.add(f"n{number}", rest)
    return simulation


def staged(simulation):
    jobs = simulation.world.stores["jobs"].values()
    return {job["metadata"]["labels"]["basalt/schedule"] for job in jobs if names.STAGED in str(job)}


def runs_each_once_on_time(simulation):
    executions = simulation.wait_until("2027-03-01T01:01:00Z").world.executions
    assert len({each.run_id for each in executions}) == len(executions) == len(simulation.subjects)
    assert all(0 <= each.at - each.slot < 0.5 for each in executions)


def with_job(job=(), pod=(), labels=None):
    spec = {**dict(job), "template": {"spec": {**JOB["spec"]["template"]["spec"], **dict(pod)}}}
    return {**HOURLY, "jobTemplate": {"metadata": {"labels": labels or {}}, "spec": spec}}


def test_a_herd_is_staged_as_early_as_it_needs_and_slower_than_the_job_controller_works():
    simulation = herd(120).wait_until("2027-03-01T00:59:29Z")
    assert not staged(simulation)

    counts = [len(staged(simulation.wait(5))) for _ in range(5)]
    assert counts[-1] == 120
    assert max(b - a for a, b in zip([0, *counts], counts, strict=False)) < 5 * herds.PODS_A_SECOND
    assert not simulation.world.executions
    runs_each_once_on_time(simulation)


@pytest.mark.parametrize(
    "options",
    [{"size": 1}, {"size": herds.CALM}, {"rest": {"every": "hour", "queue": QUEUE}}, {"calm": None}],
    ids=["alone", "a few", "among messages", "turned off"],
)
def test_without_a_herd_of_jobs_nothing_is_staged(options):
    simulation = herd(**options).wait_until("2027-03-01T00:59:59Z")
    assert not simulation.world.stores["jobs"]
    runs_each_once_on_time(simulation)


@pytest.mark.parametrize(
    "unfit",
    [
        {**HOURLY, "stageAhead": "0s"},
        with_job(job={"suspend": True}),
        with_job(job={"managedBy": "kueue.x-k8s.io/multikueue"}),
        with_job(labels={"kueue.x-k8s.io/queue-name": "batch"}),
        with_job(pod={"nodeName": "node-1"}),
        with_job(pod={"volumes": [{"name": "scratch", "ephemeral": {}}]}),
        with_job(pod={"resourceClaims": [{"name": "gpu"}]}),
    ],
)
def test_a_job_that_staging_could_harm_is_left_out_of_its_herd(unfit):
    simulation = herd(first=unfit).wait_until("2027-03-01T00:59:59Z")
    assert staged(simulation) == set(simulation.subjects) - {"x"}


@pytest.mark.parametrize(
    ("limited", "stages"),
    [
        *((name, False) for name in ("pods", "count/jobs.batch", "limits.memory", "requests.nvidia.com/gpu")),
        *((name, True) for name in ("secrets", "requests.storage")),
    ],
)
def test_a_quota_on_pods_or_compute_leaves_only_requested_staging(limited, stages):
    simulation = herd(first={**HOURLY, "stageAhead": "1m"})
    simulation.add_quota({limited: "100"})
    simulation.wait_until("2027-03-01T00:59:59Z")
    assert staged(simulation) == (set(simulation.subjects) if stages else {"x"})
    runs_each_once_on_time(simulation)


def test_a_new_leader_keeps_the_staged_jobs():
    simulation = herd().wait_until("2027-03-01T00:59:52Z")
    before = {job["metadata"]["uid"] for job in simulation.world.stores["jobs"].values()}
    simulation.crash()
    runs_each_once_on_time(simulation)
    assert {job["metadata"]["uid"] for job in simulation.world.stores["jobs"].values()} == before


def test_turning_staging_off_removes_the_staged_job_and_keeps_the_slot():
    simulation = herd().wait_until("2027-03-01T00:59:52Z")
    simulation.edit(stageAhead="0s")
    assert staged(simulation.wait(5)) == set(simulation.subjects) - {"x"}
    runs_each_once_on_time(simulation)


def test_members_of_a_group_with_a_limit_are_no_herd():
    simulation = herd()
    simulation.add("group", {"selector": {}, "maxActive": 3})
    assert not simulation.wait_until("2027-03-01T00:59:59Z").world.stores["jobs"]


def test_a_growing_herd_wakes_each_member_only_a_few_times():
    counted, woken = herds.Herds(), Counter()
    for uid in map(str, range(10_000)):
        woken.update(counted.expect(uid, 3600))
    assert woken.total() < 4 * 10_000
    assert herds.lead_for(counted.size_at(3600)) == 300


def test_nothing_is_remembered_of_objects_that_have_left():
    counted, rng = herds.Herds(), random.Random(1)
    for _ in range(2000):
        counted.expect(str(rng.randrange(100)), rng.choice((None, 60, 61, 120)))
    assert counted.size_at(60) > herds.CALM
    for uid in list(counted.members):
        counted.expect(uid, None)
    assert (counted.size_at(60), counted.size_at(120), counted.members) == (0, 0, {})
