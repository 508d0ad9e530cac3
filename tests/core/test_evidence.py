"""What the rules believe of Jobs, stored status and marks, and what they keep. All on virtual time."""

import json

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

FORBID = {"every": "minute", "concurrencyPolicy": "Forbid", "jobTemplate": JOB}
COMPLETE = {"conditions": [{"type": "Complete", "status": "True"}]}


def running(job_time=200, **fields):
    """A Schedule at 00:01:10, and the Job of its first slot."""
    simulation = Simulation({**FORBID, **fields})
    simulation.world.job_time = job_time
    (job,) = simulation.wait(70).world.stores["jobs"].values()
    return simulation, job


def with_metadata(simulation, job, **metadata):
    simulation.world.store("jobs", job, metadata={**job["metadata"], **metadata})


def manual_runs(simulation):
    return [each.run_id for each in simulation.world.executions if each.origin == "manual"]


@pytest.mark.parametrize("place", ["namespace", "name"])
def test_a_copy_of_a_job_is_ignored(place):
    forbid, job = running()
    metadata = {key: job["metadata"][key] for key in ("name", "labels", "annotations")}
    metadata[place] = f"debug-{metadata['name']}"
    forbid.world.store("jobs", {"metadata": metadata, "spec": job["spec"], "status": COMPLETE})

    assert len(forbid.wait(120).slots) == 1
    assert forbid.status["counters"]["succeeded"] == 0


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("value", [None, "garbage"])
@pytest.mark.parametrize(
    "annotation", [names.JOB_NAME, names.RUN_ID, names.ORIGIN, names.SCHEDULED_AT, names.STOPPED, names.TTL]
)
def test_a_job_whose_annotations_are_rewritten_is_followed_to_its_end(annotation, value, restart):
    forbid, job = running()
    notes = {**job["metadata"]["annotations"], annotation: value}
    with_metadata(forbid, job, annotations={key: each for key, each in notes.items() if each})
    if restart:
        forbid.outage(10)
    forbid.wait(250)

    assert [slot[14:16] for slot in forbid.slots] == ["01", "05"]
    assert forbid.status["counters"]["succeeded"] == 1


@pytest.mark.parametrize("labels", [{}, {names.OWNER: "another"}])
def test_a_job_that_loses_its_label_holds_forbid_only_while_its_pod_runs(labels):
    forbid, job = running(job_time=400)
    with_metadata(forbid, job, labels=labels)
    forbid.wait(480)

    assert [slot[14:16] for slot in forbid.slots] == ["01", "08"]
    assert not forbid.world.overlaps


def test_a_job_whose_deletion_a_finalizer_holds_up_frees_its_schedule():
    forbid, job = running(job_time=10_000)
    with_metadata(forbid, job, deletionTimestamp=stamp(int(forbid.world.now)), finalizers=["example/hold"])
    forbid.world.delete("pods", forbid.world.pod_of(job)["metadata"]["name"])

    assert len(forbid.wait(60).slots) == 2
    assert forbid.status["recentRuns"][0]["reason"] == "JobDeleted"


def rewritten(change):
    """A queue Schedule that has had a manual run, whose status then changes while no operator runs."""
    nightly = Simulation({"at": "03:00", "queue": QUEUE}).wait(5)
    nightly.annotate({names.BACKFILL: "yesterday"})
    nightly.run_now()
    nightly.wait(4 * 3600).outage(20)
    status = json.loads(json.dumps(nightly.status))
    change(status)
    nightly.world.store("objects", nightly.body, status=status)
    nightly.last_status.clear()
    return nightly.wait(30)


DAMAGE = {
    "an unknown reason": lambda status: status["recentProblems"][0].update(reason="FromALaterRelease"),
    "an unknown outcome": lambda status: status["recentRuns"][0].update(outcome="Postponed"),
    "an unknown trigger": lambda status: status["recentRuns"][0].update(trigger="upstream"),
    "an unknown hook": lambda status: status["ledger"].update(outbox=[{"hook": "onSomething"}]),
    "an unknown stall": lambda status: status["conditions"][1].update(status="True", reason="Later"),
    "a lost counter": lambda status: status["counters"].pop("missed"),
    "a bad sequence": lambda status: status["ledger"].update(sequence="many"),
    "a bad position": lambda status: status["ledger"].update(through="soon"),
    "no ledger": lambda status: status.pop("ledger"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_what_can_be_read_of_a_status_is_kept_and_no_id_is_used_again(damage):
    nightly = rewritten(DAMAGE[damage])
    nightly.run_now()
    nightly.wait(5)

    assert len(set(manual_runs(nightly))) == len(manual_runs(nightly)) == 2
    assert len(nightly.slots) == 1
    assert nightly.status["counters"]["succeeded"] == 3
    assert nightly.condition("Ready")["status"] == "True"


def test_a_reason_of_a_later_release_is_written_back_as_it_was():
    nightly = rewritten(DAMAGE["an unknown reason"])
    nightly.run_now()
    assert nightly.wait(5).status["recentProblems"][0]["reason"] == "FromALaterRelease"


def test_a_manual_run_is_sent_after_the_whole_status_was_erased():
    nightly = rewritten(dict.clear)
    before = len(manual_runs(nightly))
    nightly.run_now()
    assert len(manual_runs(nightly.wait(5))) == before + 1 == 2


def test_an_object_restored_in_mid_backfill_launches_no_past_slot():
    hourly = Simulation({"every": "hour", "jobTemplate": JOB}).wait(5)
    hourly.annotate({names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-05T03:00:00Z/a"})
    hourly.wait(1).restore(with_status=True)
    uid = hourly.body["metadata"]["uid"]

    assert not [each for each in hourly.wait(600).world.executions if each.uid == uid]
    assert "restored" in hourly.status["backfill"]["refused"]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("moved_by", ["prefix", "secret"])
def test_the_counters_add_up_when_a_queue_is_moved_and_moved_back(moved_by, restart):
    queue = {**QUEUE, "driver": "bullmq"}
    minutely = Simulation({"every": "minute", "queue": queue}).wait(6010)
    for place in ("b", "a"):
        if restart:
            minutely.outage(10)
        if moved_by == "prefix":
            minutely.edit(queue={**queue, "options": {"prefix": place}} if place == "b" else queue)
        else:
            minutely.world.redis_server = place
        minutely.wait(120)

    assert minutely.status["counters"]["succeeded"] == len(minutely.slots) == 104


@pytest.mark.parametrize(
    "edit",
    [
        {"onFailure": {"http": {**HTTP, "timeout": "2h"}}},
        {"jobTemplate": {**JOB, "typo": 1}},
    ],
    ids=["refused by the model", "refused by the API server"],
)
def test_replace_stops_nothing_for_a_run_that_cannot_be_launched(edit):
    replace, _ = running(job_time=10_000, concurrencyPolicy="Replace")
    replace.edit(**edit)

    assert len(replace.wait(300).status["active"]) == 1
    assert not replace.world.stopped


def test_replace_goes_on_when_only_a_hook_is_refused_by_the_api_server():
    replace, _ = running(job_time=10_000, concurrencyPolicy="Replace")
    replace.edit(onFailure={"jobTemplate": {**JOB, "typo": 1}})

    assert len(replace.wait(120).slots) == 3
    assert replace.condition("Stalled")["message"].startswith("onFailure: ")


def test_an_invalid_spec_prunes_no_job():
    spec = {"find": {"http": HTTP}, "redispatch": {"jobTemplate": JOB}, "jobHistory": {"succeeded": 30}}
    reconciler = Simulation({"every": "minute", **spec}).wait(630)
    reconciler.edit(onError={"http": {**HTTP, "timeout": "2h"}})

    assert len(reconciler.wait(300).world.stores["jobs"]) == 30


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": QUEUE}, {"http": HTTP}])
def test_an_edit_keeps_a_slot_that_spread_is_delaying_if_both_cadences_hold_it(action, restart):
    spread = Simulation({"at": "01:00", "spread": "1h", **action}).wait(3602)
    launch = spread.status["nextRunTime"]
    if restart:
        spread.outage(10)
    spread.edit(**{"except": ["2027-12-25"]})
    assert spread.wait(20).status["nextRunTime"] == launch

    (execution,) = spread.wait(3600).world.executions
    assert stamp(int(execution.at)) == launch
    assert spread.status["counters"]["missed"] == 0


def test_an_edit_sorts_out_each_of_the_slots_that_spread_is_delaying():
    spread = Simulation({"every": "minute", "spread": "1h", "queue": QUEUE}).wait(250)
    spread.edit(every="2m")
    spread.wait(3600)

    assert [slot[14:16] for slot in spread.slots[:3]] == ["02", "04", "06"]
    assert spread.status["counters"]["missed"] == 2


def test_a_call_that_is_refused_for_a_missing_secret_has_not_started():
    calls = Simulation({"every": "hour", "http": HTTP}).wait(3590)
    calls.world.missing_secret, writes = True, calls.writes
    calls.wait(600)

    assert "lastScheduleTime" not in calls.status
    assert calls.writes - writes <= 3
    calls.world.missing_secret = False
    assert len(calls.wait(20).slots) == calls.status["counters"]["started"] == 1


@pytest.mark.parametrize(
    ("attempts", "calls", "outcome"), [({}, 1, "Unknown"), ({"attempts": 2}, 2, "Succeeded")]
)
def test_a_call_whose_leader_died_is_repeated_only_if_attempts_is_written(attempts, calls, outcome):
    hourly = Simulation({"every": "hour", "http": {**HTTP, **attempts}})
    hourly.world.call_time = 45
    hourly.wait(3610).crash()

    assert len(hourly.wait(100).world.executions) == calls
    assert [run["outcome"] for run in hourly.status["recentRuns"]] == [outcome]


def test_a_call_goes_on_while_its_leader_is_without_the_lease_for_a_moment():
    hourly = Simulation({"every": "hour", "http": HTTP})
    hourly.world.call_time = 45
    hourly.wait(3610).lapse(2)

    assert len(hourly.wait(100).world.executions) == hourly.status["counters"]["succeeded"] == 1
