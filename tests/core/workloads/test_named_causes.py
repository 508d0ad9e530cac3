"""Each way in which a real node ends a Pod is named, and the advice for it can work."""

import pytest

from basalt.cli.live import pod_logs
from basalt.cli.triage import advice
from basalt.cli.triage.concerns import concerns_of
from basalt.cli.triage.states import Outlook
from rig.node_states import NEWER, NODE, OLDER, ByHand, pod_status, template
from rig.simulation.by_hand import at, cluster

NO_BINARY = (
    "failed to create containerd task: failed to create shim task: OCI runtime create failed: "
    "runc create failed: unable to start container process: error during container init: "
    'exec: "/no/such/binary": stat /no/such/binary: no such file or directory: unknown'
)
PREEMPTED = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}


@pytest.fixture
def job():
    probed = template(main={"livenessProbe": {"exec": {"command": ["true"]}}})
    return ByHand(at(cluster({"every": "hour", "jobTemplate": probed}), "01:05:00"))


def last_run(job):
    return job.simulation.wait(70).status["recentRuns"][0]


def advised(job):
    body, now = job.simulation.body, job.world.now
    concern, *_ = concerns_of(body, Outlook(now, now - 3600, leading=True))
    return " ".join(" ".join(step) for step in advice.steps(body, concern, advice.Setting()))


def test_a_program_that_cannot_be_run_is_explained_in_the_runtimes_words(job):
    job.pod_is(pod_status("Failed", job.ended(128, "StartError", message=NO_BINARY)))
    job.job_ends()

    assert "stat /no/such/binary: no such file or directory" in last_run(job)["message"]
    assert "correct the command" in advised(job) and "basalt logs" not in advised(job)


def test_a_reboot_is_named_with_its_node(job):
    job.pod_is(pod_status("Failed", job.ended(255, "Unknown")))
    job.job_ends()

    run = last_run(job)
    assert (run["podReason"], f"on node {NODE}" in run["message"]) == ("NodeRestarted", True)


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        ("Container main failed liveness probe, will be restarted", "LivenessProbeFailed"),
        ("Container main failed startup probe, will be restarted", "StartupProbeFailed"),
        ("Container proxy failed liveness probe, will be restarted", "Error"),
        ("Stopping container main", "Error"),
    ],
)
def test_a_probe_is_blamed_only_if_it_had_the_container_killed(job, event, reason):
    job.event("Killing", event, "Normal")
    job.event("Unhealthy", "Liveness probe failed: a secret")
    job.pod_is(pod_status("Failed", job.ended(137)))
    job.job_ends()

    assert last_run(job)["podReason"] == reason
    assert "a secret" not in str(job.simulation.status)
    assert "basalt logs" in advised(job)


@pytest.mark.parametrize("version", [OLDER, NEWER])
@pytest.mark.parametrize(("conditions", "reason"), [((), "PodDeleted"), ((PREEMPTED,), PREEMPTED["reason"])])
def test_a_pod_that_is_deleted_and_exits_with_zero_is_named(job, version, conditions, reason):
    job.pod_is_deleted(*conditions)
    job.job_ends(version=version)
    job.simulation.wait(2)
    succeeded = pod_status("Succeeded", job.ended(0)) | {"conditions": list(conditions)}
    job.pod_is(succeeded, deletionTimestamp=job.now, deletionGracePeriodSeconds=0)
    job.pod_goes()

    assert last_run(job)["podReason"] == reason
    assert "basalt retry" in advised(job) and "basalt logs" not in advised(job)


def test_a_crash_loop_keeps_its_cause_when_its_pod_is_deleted_and_the_advice_keeps_the_next_log(job):
    looping = pod_status("Running", {"waiting": {"reason": "CrashLoopBackOff"}})
    looping["containerStatuses"][0] |= {"lastState": job.ended(3), "restartCount": 6}
    job.pod_is(looping)
    job.simulation.wait(2)
    job.pod_is_deleted()
    job.job_ends(version=NEWER)
    job.pod_is(pod_status("Failed", job.ended(137, "ContainerStatusUnknown")))
    job.pod_goes()

    assert last_run(job)["exitCode"] == 3
    assert "restartPolicy: Never" in advised(job) and "basalt logs" not in advised(job)


def test_a_job_that_runs_out_of_time_blames_no_pod(job):
    job.pod_is_deleted()
    job.job_ends(version=NEWER, reason="DeadlineExceeded")
    job.pod_goes()

    assert "podReason" not in last_run(job)
    assert "activeDeadlineSeconds" in advised(job) and "basalt logs" not in advised(job)


class Listing:
    def __init__(self, job):
        self._pods = job.world.stores["pods"]

    async def list(self, path, **_):
        return list(self._pods.values())


@pytest.mark.parametrize(
    ("fate", "words"),
    [("no binary", "no such file"), ("crash loop", "Never keeps it"), ("timeout", "a Job that is stopped")],
)
async def test_basalt_logs_says_why_there_is_no_log(job, fate, words):
    if fate == "timeout":
        job.simulation.edit(timeout="1m")
    else:
        ending = job.ended(3) if fate == "crash loop" else job.ended(128, "StartError", message=NO_BINARY)
        job.pod_is(pod_status("Failed", ending))
        if fate == "crash loop":
            job.pod_goes()
        job.job_ends()
    run = last_run(job)

    with pytest.raises(pod_logs.NoLog, match=words):
        await pod_logs.locate(Listing(job), job.simulation.body, run)
