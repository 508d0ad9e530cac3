"""`stageAhead`, on virtual time."""

import pytest

from basalt.api import names
from rig.simulation.simulation import JOB, Simulation

SLOT = "2027-03-01T01:00:00Z"


def staged(**fields):
    """An hourly Schedule, half a minute before its slot."""
    return Simulation({"every": "hour", "stageAhead": "2m", "jobTemplate": JOB, **fields}).wait(3570)


def only(store):
    (body,) = store.values()
    return body


def test_a_staged_job_is_no_run_until_its_slot_releases_it():
    hourly = staged()
    job = only(hourly.world.stores["jobs"])
    assert only(hourly.world.stores["pods"])["spec"]["schedulingGates"] == [{"name": names.STAGED}]
    assert not hourly.status["active"]
    assert not hourly.world.executions

    (execution,) = hourly.wait(60).world.executions
    assert 0 <= execution.at - execution.slot < 0.1
    assert only(hourly.world.stores["jobs"])["metadata"]["uid"] == job["metadata"]["uid"]


@pytest.mark.parametrize(
    "change",
    [
        lambda hourly: hourly.edit(suspend=True),
        lambda hourly: hourly.edit(every=None, at="09:00"),
        lambda hourly: hourly.annotate({names.PAUSED: "incident"}),
    ],
)
def test_a_staged_job_whose_slot_is_cancelled_never_runs(change):
    hourly = staged()
    change(hourly)

    assert not hourly.wait(120).world.executions
    assert not hourly.world.stores["jobs"]


def test_a_staged_job_is_made_again_after_an_edit_of_its_template():
    hourly = staged()
    hourly.edit(
        jobTemplate={"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "new"}]}}}}
    )

    assert hourly.wait(60).slots == [SLOT]
    assert only(hourly.world.stores["jobs"])["spec"]["template"]["spec"]["containers"][0]["image"] == "new"


@pytest.mark.parametrize("fate", ["deleted", "failed"])
def test_a_staged_job_that_is_lost_or_fails_early_is_staged_again(fate):
    hourly = staged()
    job = only(hourly.world.stores["jobs"])
    hourly.world.delete("jobs", job["metadata"]["name"]) if fate == "deleted" else hourly.world.finish(
        job, "Failed"
    )
    assert len(hourly.wait(15).world.gated_pods) == 1

    assert hourly.wait(60).slots == [SLOT]
    assert [run["outcome"] for run in hourly.status["recentRuns"]] == ["Succeeded"]


def test_a_gated_pod_that_the_garbage_collector_misses_is_deleted():
    hourly = staged()
    world = hourly.world
    pod = only(world.stores["pods"])
    owner = {**pod["metadata"]["ownerReferences"][0], "uid": "an-earlier-job"}
    labels = {**pod["metadata"]["labels"], "batch.kubernetes.io/controller-uid": owner["uid"]}
    metadata = {"name": "orphan", "labels": labels, "ownerReferences": [owner]}
    world.store("pods", {"metadata": metadata, "spec": pod["spec"]})

    assert "orphan" in hourly.wait(50).world.stores["pods"]
    assert "orphan" not in hourly.wait(20).world.stores["pods"]
    assert hourly.slots == [SLOT]


def test_policy_is_judged_at_the_slot():
    hourly = staged(concurrencyPolicy="Forbid")
    hourly.world.job_time = 100
    hourly.run_now()

    assert hourly.wait(200).slots == []
    assert not hourly.world.gated_pods


@pytest.mark.parametrize(("wait", "kept"), [(5, True), (30, False)])
def test_a_staged_job_is_kept_for_a_run_that_waits_only_briefly(wait, kept):
    hourly = staged(concurrencyPolicy="Wait")
    uid = only(hourly.world.stores["jobs"])["metadata"]["uid"]
    hourly.world.job_time = 30 + wait
    hourly.run_now()

    assert hourly.wait(120).slots == [SLOT]
    assert (uid in [job["metadata"]["uid"] for job in hourly.world.stores["jobs"].values()]) == kept


def test_a_staged_job_that_an_outage_supersedes_never_runs():
    hourly = staged()
    hourly.outage(3700)

    assert hourly.wait(3760).slots == ["2027-03-01T02:00:00Z"]
    assert hourly.status["counters"]["missed"] == 1


def test_deadlines_and_fired_at_count_from_the_slot():
    hourly = staged(jobTemplate={"spec": {**JOB["spec"], "activeDeadlineSeconds": 60}})
    spec = only(hourly.world.stores["jobs"])["spec"]

    assert spec["activeDeadlineSeconds"] == 180
    assert {"name": "BASALT_FIRED_AT", "value": SLOT} in spec["template"]["spec"]["containers"][0]["env"]


def test_a_pod_that_names_its_node_is_launched_the_ordinary_way():
    hourly = staged(
        jobTemplate={"spec": {"template": {"spec": {**JOB["spec"]["template"]["spec"], "nodeName": "a"}}}}
    )
    assert not hourly.world.stores["jobs"]
    assert hourly.wait(60).slots == [SLOT]


@pytest.mark.parametrize(("operation", "kept"), [("Update", False), ("Apply", True)])
def test_a_released_pod_keeps_its_managed_fields_only_if_someone_has_applied_to_it(operation, kept):
    hourly, managers = staged(), [{"manager": "other", "operation": operation}]
    pod = only(hourly.world.stores["pods"])
    hourly.world.store("pods", pod, metadata={**pod["metadata"], "managedFields": managers})

    assert hourly.wait(31).world.executions
    assert (only(hourly.world.stores["pods"])["metadata"]["managedFields"] == managers) is kept


def test_a_new_leader_removes_no_staged_job_that_the_last_one_may_have_started():
    hourly = staged().wait_until("2027-03-01T00:59:59Z")
    hourly.jam_status(60)
    hourly.disturb("api", "refused", 3)  # The run starts, but its gate stays and status does not have it.
    hourly.wait(1.5).freeze(15)
    hourly.annotate({names.PAUSED: "incident"})  # So the next leader has no use for the Job.
    hourly.wait(20).crash()

    assert hourly.wait(120).slots == [SLOT]
    assert (hourly.status["counters"]["succeeded"], hourly.status["counters"]["failed"]) == (1, 0)


def test_a_new_leader_with_nothing_to_record_still_removes_a_staged_job_that_has_waited_too_long():
    waiting = Simulation(
        {"every": "hour", "stageAhead": "2m", "concurrencyPolicy": "Wait", "jobTemplate": JOB}
    )
    waiting.world.job_time = 5000
    waiting.wait_until("2027-03-01T02:00:02Z").crash()
    assert len(waiting.world.stores["jobs"]) == 2

    assert len(waiting.wait(60).world.stores["jobs"]) == 1
    assert len(waiting.wait(1500).slots) == 2
