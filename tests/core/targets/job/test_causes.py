"""Why a Job's run failed, as status and the notice tell it. All on virtual time."""

import pytest

from basalt.api.instant import stamp
from basalt.core.workloads.pod_failures import read_cause
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import JOB
from rig.simulation.world import container

FIELDS = ("podReason", "exitCode", "container")
BORN = "2027-03-01T00:00:00Z"


def ended(code, reason="Error", name="main", at=BORN):
    return container(
        name, terminated={"exitCode": code, "reason": reason, "finishedAt": at, "message": "a log"}
    )


def failed(*containers, **rest):
    return {"phase": "Failed", "containerStatuses": list(containers), **rest}


def restarted(now, before):
    return {**now, "lastState": before["state"], "restartCount": 1}


OOM = ended(137, "OOMKilled")
LOOPING = {"phase": "Running", "containerStatuses": [restarted(container(waiting={}), OOM)]}
KILLED = ended(143, at="2027-03-01T00:01:01Z")
DELETING = {"deletionTimestamp": "2027-03-01T00:01:30Z", "deletionGracePeriodSeconds": 30}
DRAINED = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}


@pytest.mark.parametrize(
    ("status", "metadata", "expected"),
    [
        (failed(ended(3)), {}, ("Error", 3, "main")),
        (failed(ended(0, "Completed", "a"), ended(2, name="b")), {}, ("Error", 2, "b")),
        (failed(ended(1, name="a"), OOM), {}, ("OOMKilled", 137, "main")),
        (failed(ended(1, name="a", at="2027-03-01T00:00:09Z"), ended(4)), {}, ("Error", 4, "main")),
        (failed(initContainerStatuses=[ended(5, name="init")]), {}, ("Error", 5, "init")),
        (failed(ended(3), initContainerStatuses=[ended(137, "OOMKilled", "side")]), {}, ("Error", 3, "main")),
        (failed(ended(137, "ContainerStatusUnknown"), reason="Evicted"), {}, ("Evicted", None, None)),
        (failed(KILLED, conditions=[DRAINED]), DELETING, ("EvictionByEvictionAPI", 143, "main")),
        (failed(KILLED), DELETING, ("PodDeleted", 143, "main")),
        (failed(restarted(KILLED, OOM)), DELETING, ("OOMKilled", 137, "main")),
        (failed(ended(1, at="2027-03-01T00:01:05Z")), DELETING, ("PodDeleted", 1, "main")),
        (failed(ended(1, at="2027-03-01T00:01:00Z")), DELETING, ("Error", 1, "main")),
        (failed(KILLED), {"deletionTimestamp": "2027-03-01T00:01:02Z"}, ("PodDeleted", 143, "main")),
        (LOOPING, {}, ("OOMKilled", 137, "main")),
        ({"phase": "Running", "containerStatuses": [restarted(ended(0, "Completed"), OOM)]}, {}, None),
    ],
)
def test_the_cause_is_the_failure_that_came_first_and_never_a_log(status, metadata, expected):
    spec = {"initContainers": [{"name": "side", "restartPolicy": "Always"}, {"name": "init"}]}
    metadata = {"name": "p", "creationTimestamp": BORN, **metadata}
    cause = read_cause({"metadata": metadata, "spec": spec, "status": status})

    assert (cause and (cause.reason, cause.exit_code, cause.container)) == expected
    assert "a log" not in repr(cause)


class Hourly:
    """A Job whose Pod does what the test says."""

    def __init__(self, late=None, **fields):
        self.simulation, self.sent = recording(
            {"every": "hour", "jobTemplate": JOB, "onFailure": ALERTS, **fields}
        )
        self.world = self.simulation.world
        self.world.job_time = 86400
        if late:
            self.simulation.wait_until("2027-03-01T00:59:59Z").stale(*late)
        self.simulation.wait_until("2027-03-01T01:00:01Z")
        (self.job,) = self.world.stores["jobs"].values()
        self.pod = self.world.pod_of(self.job)

    def pod_is(self, status):
        self.world.store("pods", self.pod, status=status)

    def pod_goes(self):
        self.world.delete("pods", self.pod["metadata"]["name"])

    def job_fails(self):
        condition = {"type": "Failed", "status": "True", "lastTransitionTime": stamp(int(self.world.now))}
        condition |= {"reason": "BackoffLimitExceeded", "message": "no more tries"}
        self.world.store("jobs", self.job, status={"failed": 1, "conditions": [condition]})

    def last_run(self):
        return self.simulation.wait(60).status["recentRuns"][0]


@pytest.mark.parametrize("deleted", [False, True], ids=["kept", "deleted"])
@pytest.mark.parametrize("late", [None, ("pods", 4), ("jobs", 20)], ids=["at once", "pods late", "jobs late"])
def test_an_oom_kill_is_told_whichever_watch_comes_first(late, deleted):
    hourly = Hourly(late)
    hourly.pod_is(failed(OOM))
    if deleted:
        hourly.pod_goes()
    hourly.job_fails()
    run, (notice,), pod = hourly.last_run(), hourly.sent, hourly.pod["metadata"]["name"]

    assert run["message"].startswith(f"OOMKilled (exit code 137) in container main of Pod {pod}; Job ")
    for told in (run, notice.tick(0)["failure"]):
        assert [told[field] for field in (*FIELDS, "podName")] == ["OOMKilled", 137, "main", pod]


def test_pods_are_listed_if_their_watch_is_far_behind():
    hourly = Hourly(("pods", 50))
    hourly.pod_is(failed(ended(3)))
    hourly.job_fails()

    assert hourly.last_run()["message"].startswith("exit code 3 in container main")


def test_the_cause_outlives_its_pod_and_every_operator():
    hourly = Hourly()
    hourly.pod_is(LOOPING)
    hourly.simulation.wait(2).outage(30)
    hourly.pod_goes()
    hourly.job_fails()

    assert hourly.last_run()["podReason"] == "OOMKilled"


def test_an_eviction_says_what_the_node_lacked():
    hourly = Hourly()
    hourly.pod_is(failed(reason="Evicted", message="The node was low on resource: memory. "))
    hourly.job_fails()

    assert "low on resource: memory.; Job" in hourly.last_run()["message"]


def test_a_timeout_names_an_earlier_failure_and_a_success_forgets_it():
    stopped, mended = Hourly(timeout="10s"), Hourly()
    for hourly in (stopped, mended):
        hourly.pod_is(LOOPING)
        hourly.simulation.wait(2)
    mended.world.finish(mended.job, "Complete")

    assert "stopped at its timeout; it had met OOMKilled" in stopped.last_run()["message"]
    assert not mended.last_run().keys() & {*FIELDS, "podName"}


def test_ready_stays_true_and_says_what_is_wrong():
    hourly = Hourly(warnAfter="10m")

    def ready():
        condition = hourly.simulation.wait(5).condition("Ready")
        assert condition["status"] == "True"
        return condition["reason"], condition["message"]

    assert ready() == ("Scheduled", "")
    hourly.simulation.wait(600)
    assert ready()[0] == "RunningLong"
    hourly.pod_is(failed(OOM))
    hourly.job_fails()
    reason, message = ready()
    assert (reason, message[:20]) == ("Failing", "JobFailed: OOMKilled")
    assert "warnAfter" not in message
    hourly.world.obstacle = "ImagePullBackOff: no such image"
    hourly.simulation.wait(3600)
    reason, message = ready()
    assert (reason, message[-13:]) == ("Blocked", "no such image")
    hourly.world.obstacle, hourly.world.job_time = None, 1
    hourly.simulation.wait(7200)
    assert ready() == ("Scheduled", "")
