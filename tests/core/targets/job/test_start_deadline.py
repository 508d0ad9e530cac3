"""A start deadline counts only time in which the Pod made no progress, and it holds for every Job."""

import pytest

from rig.node_states import INITIALIZING, NO_IMAGE, ByHand, pod_status, problems, template
from rig.simulation.by_hand import at, cluster
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import JOB, QUEUE, Simulation

AT_WORK = {"running": {}}
STUCK = "ImagePullBackOff: no such tag"
RECONCILER = {"find": {"http": {"url": "http://app"}}, "redispatch": {"jobTemplate": JOB}}


def with_init(**fields):
    return template(initContainers=[{"name": "dump", "image": "dump", **fields}])


def pending(status, job_template=JOB, **fields):
    """A manual run, whose Pod has just been given this status."""
    simulation = cluster({"cron": "*/15 * * * *", "jobTemplate": job_template, **fields})
    simulation.world.obstacle = status
    simulation.run_now()
    return simulation.wait(2), ByHand(simulation)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("policy", [{}, {"restartPolicy": "Never"}, {"restartPolicy": "OnFailure"}], ids=str)
def test_the_time_of_an_init_container_does_not_count(policy, restart):
    initializing = pod_status("Pending", INITIALIZING, dump=AT_WORK)
    simulation, job = pending(initializing, with_init(**policy))
    simulation.wait(16 * 60)
    job.pod_is(pod_status("Pending", INITIALIZING, dump=job.ended(0)))
    if restart:
        simulation.outage(10)

    assert not problems(simulation.wait(14 * 60))
    assert not job.is_stopped
    assert simulation.wait(65) and job.is_stopped


@pytest.mark.parametrize("step", ["scheduled", "sidecar started"])
def test_each_step_of_a_pod_begins_the_deadline_anew_and_clears_what_was_in_its_way(step):
    unschedulable = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "full"}
    status = {"phase": "Pending", "conditions": [unschedulable]}
    simulation, job = pending(status, with_init(restartPolicy="Always"), podStartTimeout="5m")
    assert simulation.wait(290).condition("Ready")["reason"] == "Blocked"
    scheduled = {"type": "PodScheduled", "status": "True", "lastTransitionTime": job.now}
    if step == "scheduled":
        job.pod_is(pod_status("Pending", INITIALIZING) | {"conditions": [scheduled]})
    else:
        job.pod_is(pod_status("Pending", INITIALIZING, dump={"running": {"startedAt": job.now}}))

    assert simulation.wait(290).condition("Ready")["reason"] == "Scheduled"
    assert not job.is_stopped
    assert simulation.wait(15) and job.is_stopped


def test_a_sidecar_that_keeps_crashing_makes_no_progress_and_is_named():
    simulation, job = pending({"phase": "Pending"}, with_init(restartPolicy="Always"), podStartTimeout="5m")
    for restarts in range(4):
        status = pod_status("Pending", INITIALIZING, dump=job.ended(9))
        status["initContainerStatuses"][0]["restartCount"] = restarts
        job.pod_is(status)
        assert (
            "container dump keeps ending, with exit code 9"
            in simulation.wait(70).condition("Ready")["message"]
        )

    (run,) = simulation.wait(30).status["recentRuns"]
    assert (run["reason"], run["container"], run["exitCode"]) == ("NeverStarted", "dump", 9)


def test_only_a_warning_that_keeps_a_pod_from_starting_is_an_obstacle():
    simulation, job = pending({"phase": "Pending"})
    job.event("MissingClusterDNS", "kubelet does not have ClusterDNS IP configured")
    assert not problems(simulation.wait(120))

    job.event("FailedMount", 'secret "db" not found')
    job.event("DNSConfigForming", "Nameserver limits were exceeded")
    assert 'secret "db" not found' in problems(simulation.wait(120))["PodNotStarted"]


def test_a_later_pod_that_cannot_start_is_told_and_its_job_is_not_stopped():
    simulation, job = pending(None, podStartTimeout="1m", concurrencyPolicy="Forbid")
    job.pod_is(pod_status("Failed", job.ended(1)))
    job.another_pod(pod_status("Pending", NO_IMAGE))

    assert "no such tag" in problems(simulation.wait(3600))["Overdue"]
    assert not job.is_stopped


# Hooks.


def with_hook(every="minute"):
    return Simulation({"every": every, "queue": QUEUE, "onSuccess": {"jobTemplate": JOB}})


def test_the_jobs_of_a_hook_that_cannot_start_are_told_and_do_not_pile_up():
    minutely = with_hook()
    minutely.world.obstacle = STUCK
    assert "no such tag" in problems(minutely.wait(130))["HookFailed"]

    minutely.wait(40 * 60)
    assert len(minutely.world.stores["jobs"]) <= 18
    assert len(minutely.world.stores["pods"]) <= 17


@pytest.mark.parametrize("restart", [False, True])
def test_the_job_of_a_groups_hook_has_a_start_deadline_too(restart):
    group = cluster({"selector": {}, "onFailure": {"jobTemplate": JOB}})
    group.add("member", {"once": "2027-03-01T00:01:00Z", "timeout": "1s", "jobTemplate": JOB})
    at(group, "00:01:01").world.obstacle = STUCK
    if restart:
        at(group, "00:05:00").outage(30)

    message = problems(at(group, "00:20:00"))["HookFailed"]
    assert "none of its Pods had started" in message and "no such tag" in message
    assert not group.status["ledger"].get("outbox")


def hook_job():
    hourly = with_hook("hour")
    hourly.world.job_time = 10**7
    return at(hourly, "01:00:05"), ByHand(hourly)


def test_a_hooks_job_that_is_at_work_is_never_stopped_and_is_told_after_a_day():
    hourly, job = hook_job()
    hourly.edit(suspend=True)
    job.pod_is(pod_status("Pending", INITIALIZING, dump=AT_WORK))

    assert not problems(hourly.wait(7200))
    assert "over a day old" in problems(hourly.wait(86400))["HookFailed"]
    assert not job.is_stopped


def test_a_hooks_job_that_fails_or_is_deleted_is_told_with_its_cause():
    (failed, job), (deleted, other) = hook_job(), hook_job()
    job.pod_is(pod_status("Failed", job.ended(137, "OOMKilled")))
    job.job_ends()
    deleted.world.delete("jobs", other.name)

    assert "OOMKilled (exit code 137) in container main" in problems(failed.wait(5))["HookFailed"]
    assert "was deleted before it finished" in problems(deleted.wait(5))["HookFailed"]


def test_a_hooks_job_is_not_in_the_way_of_a_run():
    hourly = cluster({"every": "hour", "concurrencyPolicy": "Forbid", "timeout": "1m", "jobTemplate": JOB})
    hourly.edit(onFailure={"jobTemplate": JOB})

    assert len(at(hourly, "03:00:05").slots) == 3


# Items.


def sweeping(every="hour", job_template=JOB):
    spec = RECONCILER | {"every": every, "redispatch": {"jobTemplate": job_template}, "onError": ALERTS}
    simulation, sent = recording(spec)
    simulation.world.job_time = 10**7
    return simulation, sent


def test_an_items_job_that_cannot_start_is_told_stopped_and_removed():
    hourly, sent = sweeping()
    hourly.world.obstacle = STUCK
    first = set(at(hourly, "01:59:00").world.stores["jobs"])
    assert not hourly.world.stopped
    hourly.world.obstacle = None

    assert len(first & set(at(hourly, "02:03:00").world.stores["jobs"])) == 1
    assert hourly.condition("Ready")["reason"] == "Failing"
    assert "no such tag" in problems(hourly)["NeverStarted"]
    assert [each.failure.reason for each in sent] == ["ItemFailed", "NeverStarted"]


@pytest.mark.parametrize("restart", [False, True])
def test_an_items_job_that_fails_is_told_once_with_its_cause(restart):
    hourly, sent = sweeping()
    hourly.edit(onRun={"queue": QUEUE})
    job = ByHand(at(hourly, "01:00:05"))
    job.pod_is(pod_status("Failed", job.ended(3)))
    job.job_ends()
    if restart:
        hourly.wait(5).outage(30)

    (problem,) = hourly.wait(120).status["recentProblems"]
    assert (problem["count"], problem["message"][:29]) == (1, "exit code 3 in container main")
    assert [(each.failure.exit_code, each.failure.job_name) for each in sent] == [(3, job.name)]
    assert [each.origin for each in hourly.executions].count("onRun") == 1
    assert at(hourly, "02:00:05").condition("Ready")["reason"] == "Scheduled"


def test_a_new_leader_does_not_tell_of_an_items_failure_from_before_the_last_sweep():
    hourly, sent = sweeping()
    job = ByHand(at(hourly, "01:00:05"))
    at(hourly, "02:10:00").outage(30)
    failed = {"type": "Failed", "status": "True", "lastTransitionTime": "2027-03-01T01:30:00Z"}
    job.job_is(conditions=[failed])

    assert (problems(hourly.wait(120)), sent) == ({}, [])


def test_an_items_job_that_is_suspended_or_hangs_is_told_and_is_not_stopped():
    (suspended, _), (hung, _) = sweeping(job_template=template({"suspend": True})), sweeping("12h")

    assert "suspended" in problems(at(suspended, "02:00:05"))["ItemFailed"]
    assert not problems(at(hung, "11:00:00", day=2))
    assert "over a day old" in problems(at(hung, "00:00:05", day=3))["ItemFailed"]
    assert not suspended.world.stopped | hung.world.stopped
