"""The pull of an image is progress, though only the Pod's Events show it."""

import pytest

from basalt.cluster import diagnosis
from basalt.cluster.client import ApiError
from rig.node_states import ByHand, pod_status, problems
from rig.simulation.by_hand import at, cluster
from rig.simulation.simulation import JOB, QUEUE, Simulation

CREATING = pod_status("Pending", {"waiting": {"reason": "ContainerCreating"}})


def creating(**fields):
    simulation = cluster(
        {"cron": "*/15 * * * *", "concurrencyPolicy": "Forbid", "jobTemplate": JOB, **fields}
    )
    simulation.world.obstacle = CREATING
    simulation.run_now()
    job = ByHand(simulation.wait(2))
    job.pod_is(CREATING)
    return simulation, job


def pulls(job):
    job.event("Pulling", 'Pulling image "app"', "Normal")


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("end", ["Pulled", "Failed"])
@pytest.mark.parametrize(
    ("timeout", "seconds"), [({"podStartTimeout": "10s"}, 10), ({}, 900)], ids=["set", "default"]
)
def test_the_deadline_begins_when_the_pull_ends(timeout, seconds, end, restart):
    simulation, job = creating(**timeout)
    pulls(job)
    simulation.wait(20 * 60)
    if restart:
        simulation.outage(30)
    assert "Overdue" in problems(simulation.wait(60))
    job.event(end, "it is over")

    assert simulation.wait(seconds - 2) and not job.is_stopped
    assert simulation.wait(5) and job.is_stopped


def test_a_pull_that_hangs_is_given_an_hour():
    simulation, job = creating(podStartTimeout="5m")
    pulls(job)

    assert simulation.wait(64 * 60) and not job.is_stopped
    assert simulation.wait(70) and job.is_stopped


def test_a_pull_that_is_repeated_is_no_progress():
    simulation, job = creating(podStartTimeout="5m")
    for _ in range(5):
        pulls(job)
        job.event("Pulled", "Successfully pulled", "Normal")
        simulation.wait(65)

    assert job.is_stopped


def test_a_pull_shows_that_an_earlier_obstacle_has_gone():
    simulation, job = creating()
    job.event("FailedMount", 'secret "db" not found')
    assert simulation.wait(60).condition("Ready")["reason"] == "Blocked"
    pulls(job)

    assert simulation.wait(70).condition("Ready")["reason"] == "Scheduled"


def test_events_that_cannot_be_read_put_the_stop_off_for_a_minute_only(monkeypatch):
    async def refuse(*_):
        raise ApiError(403, "Forbidden")

    monkeypatch.setattr(diagnosis, "of_start", refuse)
    simulation, job = creating(podStartTimeout="1m")

    assert simulation.wait(110) and not job.is_stopped
    assert simulation.wait(15) and job.is_stopped


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "spec",
    [
        {"queue": QUEUE, "onSuccess": {"jobTemplate": JOB}},
        {"find": {"http": {"url": "http://app"}}, "redispatch": {"jobTemplate": JOB}},
    ],
    ids=["hook", "item"],
)
def test_the_job_of_a_hook_or_an_item_is_spared_too(spec, restart):
    simulation = Simulation({"every": "hour", **spec})
    simulation.world.obstacle = CREATING
    job = ByHand(at(simulation, "01:00:05"))
    job.pod_is(CREATING)
    simulation.world.obstacle = None
    at(simulation, "01:30:00")
    pulls(job)
    if restart:
        at(simulation, "01:59:00").outage(300)

    assert job.pod_name in at(simulation, "02:45:00").world.stores["pods"]
    assert job.pod_name not in at(simulation, "02:47:00").world.stores["pods"]
