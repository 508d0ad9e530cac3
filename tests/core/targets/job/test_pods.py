"""Whether a run has started, and whether it is over, comes from its Pods. All on virtual time."""

import pytest

from rig.simulation.simulation import JOB, Simulation
from rig.simulation.world import container

NO_IMAGE = container(waiting={"reason": "ImagePullBackOff", "message": "no such tag"})
SIDECAR = container("proxy", running={})
WITH_NATIVE_SIDECAR = {
    "spec": {
        "template": {
            "spec": {
                **JOB["spec"]["template"]["spec"],
                "initContainers": [{"name": "proxy", "image": "proxy", "restartPolicy": "Always"}],
            }
        }
    }
}


def stuck(status, template=JOB):
    hourly = Simulation({"every": "hour", "podStartTimeout": "20m", "jobTemplate": template})
    hourly.world.obstacle = status
    return hourly.wait(3660)


def problems(simulation):
    return {each["reason"]: each["message"] for each in simulation.status["recentProblems"]}


@pytest.mark.parametrize(
    "policy", [{"concurrencyPolicy": "Replace"}, {"concurrencyPolicy": "Forbid", "timeout": "50s"}]
)
def test_the_next_run_waits_for_pods_that_outlive_their_failed_job(policy):
    minutely = Simulation({"every": "minute", "jobTemplate": JOB, **policy})
    minutely.world.job_time, minutely.world.pod_stop_time = 10_000, 25
    minutely.wait(170)

    assert len(minutely.slots) == 2
    assert not minutely.world.overlaps


@pytest.mark.parametrize("how", ["fails by itself", "is deleted"])
def test_forbid_waits_for_the_pods_of_a_job_that(how):
    forbid = Simulation({"every": "minute", "concurrencyPolicy": "Forbid", "jobTemplate": JOB})
    world = forbid.world
    world.job_time, world.pod_stop_time = 10_000, 25
    (job,) = forbid.wait(110).world.stores["jobs"].values()
    world.delete("jobs", job["metadata"]["name"]) if how == "is deleted" else world.finish(
        job, "Failed", True
    )

    assert len(forbid.wait(40).slots) == 2
    assert not world.overlaps


def test_a_pod_on_a_dead_node_holds_its_run_only_a_little_past_its_grace_period():
    replace = Simulation({"every": "hour", "concurrencyPolicy": "Replace", "jobTemplate": JOB})
    replace.world.job_time = replace.world.pod_stop_time = 100_000

    assert len(replace.wait(7200 + 55).slots) == 1
    assert len(replace.wait(10).slots) == 2


@pytest.mark.parametrize(
    ("status", "template"),
    [
        ({"phase": "Pending", "containerStatuses": [SIDECAR, NO_IMAGE]}, JOB),
        (
            {"phase": "Pending", "initContainerStatuses": [SIDECAR], "containerStatuses": [NO_IMAGE]},
            WITH_NATIVE_SIDECAR,
        ),
    ],
    ids=["classic", "native"],
)
def test_a_running_sidecar_is_no_start(status, template):
    creating = container(waiting={"reason": "ContainerCreating"})
    at_first = {**status, "containerStatuses": [*status["containerStatuses"][:-1], creating]}
    hourly = stuck(at_first, template)
    (pod,) = hourly.world.stores["pods"].values()
    hourly.world.store("pods", pod, status=status)
    hourly.wait(1200)

    assert all(
        "no such tag" in problems(hourly)[reason] for reason in ("PodNotStarted", "Overdue", "NeverStarted")
    )


@pytest.mark.parametrize("restart", [False, True])
def test_a_pod_that_is_evicted_while_pending_is_no_start(restart):
    hourly = stuck({"phase": "Failed", "reason": "Evicted", "message": "the node was low on memory"})
    (job,) = hourly.world.stores["jobs"].values()
    hourly.world.store("jobs", job, status={**job["status"], "failed": 1})
    if restart:
        hourly.outage(10)

    assert "Evicted" in problems(hourly.wait(1200))["NeverStarted"]


def test_a_long_init_container_is_not_stopped_for_never_starting():
    initializing = container(waiting={"reason": "PodInitializing"})
    status = {"initContainerStatuses": [container("dump", running={})], "containerStatuses": [initializing]}

    assert not problems(stuck({"phase": "Pending", **status}).wait(1800))


def test_a_job_between_two_of_its_pods_is_not_taken_for_never_started_after_a_restart():
    hourly = Simulation({"every": "hour", "podStartTimeout": "1m", "jobTemplate": JOB})
    hourly.world.job_time = 3000
    (job,) = hourly.wait(4000).world.stores["jobs"].values()
    hourly.outage(600)
    hourly.world.delete("pods", hourly.world.pod_of(job)["metadata"]["name"])
    hourly.world.store("jobs", job, status={**job["status"], "failed": 1})

    assert not problems(hourly.wait(700))


def test_a_stale_pod_watch_stops_no_run_that_has_started():
    hourly = Simulation({"every": "hour", "podStartTimeout": "5s", "jobTemplate": JOB}).wait(3595)
    hourly.world.job_time = 60
    hourly.stale("pods", 30)

    assert hourly.wait(100).status["counters"]["succeeded"] == 1


def test_a_suspended_job_that_is_never_admitted_is_overdue_and_is_not_stopped():
    hourly = stuck({"phase": "Pending"}, {"spec": {**JOB["spec"], "suspend": True}})
    assert not problems(hourly)

    assert "suspended" in problems(hourly.wait(1800))["Overdue"]
    assert not hourly.world.stopped
