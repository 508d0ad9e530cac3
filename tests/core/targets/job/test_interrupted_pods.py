"""A Pod that is told to stop and exits with 0 is no proof of work, whatever its Job says."""

import pytest

from rig.node_states import NEWER, OLDER, ByHand, pod_status, problems, template
from rig.simulation.by_hand import at, cluster
from rig.simulation.simulation import JOB, QUEUE, Simulation


def at_work(job_template=JOB):
    return ByHand(at(cluster({"every": "hour", "jobTemplate": job_template}), "01:05:00"))


def exits_well(job):
    job.pod_is(pod_status("Succeeded", job.ended(0)))


def is_interrupted(job):
    """All within one second, as on a fast node."""
    job.pod_is_deleted()
    exits_well(job)
    job.pod_is(job.pod["status"], deletionTimestamp=job.now, deletionGracePeriodSeconds=0)
    job.pod_goes()


def outcome(job):
    run = job.simulation.wait(70).status["recentRuns"][0]
    return run["outcome"], run.get("reason"), run.get("podReason")


IN_DOUBT, SUCCEEDED = ("Unknown", "PodInterrupted", "PodDeleted"), ("Succeeded", None, None)


@pytest.mark.parametrize("version", [OLDER, NEWER])
@pytest.mark.parametrize("lag", [0, 30])
def test_a_pod_that_ends_before_the_job_controller_looks_is_no_success(version, lag):
    job = at_work()
    job.simulation.leader.stale_until["pods"] = job.world.elapsed + lag
    is_interrupted(job)
    job.job_ends(succeeded=True, version=version)

    assert outcome(job) == IN_DOUBT
    assert job.simulation.condition("Ready")["reason"] == "OutcomeUnknown"
    assert "lastSuccessfulTime" not in job.simulation.status


def test_a_new_leader_sees_it_in_a_pod_that_ended_in_the_second_of_its_deletion():
    job = at_work()
    job.simulation.crash()
    job.pod_is_deleted()
    exits_well(job)
    job.job_ends(succeeded=True)

    assert outcome(job) == IN_DOUBT


def test_a_new_leader_knows_it_from_status_once_the_pod_has_gone():
    job = at_work()
    job.pod_is_deleted()
    job.simulation.wait(5).crash()
    job.pod_goes()
    job.job_ends(succeeded=True)

    assert outcome(job) == IN_DOUBT


def test_an_earlier_failure_does_not_hide_it():
    job = at_work()
    job.another_pod(pod_status("Failed", job.ended(3)))
    job.job_is(failed=1)
    job.simulation.wait(20)
    is_interrupted(job)
    job.job_ends(succeeded=True)

    assert outcome(job) == IN_DOUBT


@pytest.mark.parametrize(("completions", "expected"), [(None, SUCCEEDED), (2, IN_DOUBT)])
def test_another_pod_settles_it_only_if_the_job_needs_no_more(completions, expected):
    job = at_work(template({"completions": completions} if completions else {}))
    job.another_pod(pod_status("Succeeded", job.ended(0)))
    is_interrupted(job)
    job.simulation.wait(1800)
    job.job_ends(succeeded=True)
    job.job_is(succeeded=2)

    assert outcome(job) == expected


def test_a_pod_that_is_deleted_in_the_second_after_its_end_has_succeeded():
    job = at_work()
    exits_well(job)
    job.pod_is_deleted(grace=0)
    job.pod_goes()
    job.job_ends(succeeded=True)

    assert outcome(job) == SUCCEEDED


def test_a_hooks_job_is_told():
    hourly = Simulation({"every": "hour", "queue": QUEUE, "onSuccess": {"jobTemplate": JOB}})
    hourly.world.job_time = 10**7
    job = ByHand(at(hourly, "01:00:05"))
    is_interrupted(job)
    job.job_ends(succeeded=True)

    assert "exited with 0" in problems(hourly.wait(5))["HookFailed"]
