"""Run-now and backfill. All on virtual time."""

import pytest

from basalt.api import names
from basalt.core.effects import Report
from rig.simulation.simulation import JOB, QUEUE, Simulation

NIGHTLY = {"at": "03:00", "jobTemplate": JOB}


def runs(simulation, origin="manual"):
    return [each for each in simulation.world.executions if each.origin == origin]


def test_run_now_works_again_and_again_even_while_suspended_and_uses_up_no_slot():
    nightly = Simulation({**NIGHTLY, "suspend": True})
    for _ in range(3):
        nightly.run_now()
        assert names.RUN_NOW not in nightly.wait(1).body["metadata"]["annotations"]
    nightly.edit(suspend=None)
    nightly.wait(4 * 3600)

    assert len({each.run_id for each in runs(nightly)}) == 3
    assert nightly.slots == ["2027-03-01T03:00:00Z"]


@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": QUEUE}], ids=["job", "queue"])
@pytest.mark.parametrize("steps", range(14))
def test_run_now_runs_once_wherever_the_leader_dies(action, steps):
    nightly = Simulation({"at": "03:00", **action}).wait(5)
    nightly.crash_after(steps)
    nightly.run_now()

    assert len(runs(nightly.wait(30))) == nightly.status["counters"]["succeeded"] == 1


@pytest.mark.parametrize("value", ["true", "ticket-1"])
def test_run_now_set_before_any_operator_saw_the_object_runs_and_is_dated_when_it_was_asked(value):
    nightly = Simulation(NIGHTLY, leader=False)
    nightly.outage(600)
    nightly.wait(60).annotate({names.RUN_NOW: value})

    assert nightly.wait(600).status["recentRuns"][0]["scheduledAt"] == "2027-03-01T00:01:00Z"


def test_run_now_during_a_forbidden_overlap_is_skipped_and_status_says_why():
    forbid = Simulation({**NIGHTLY, "concurrencyPolicy": "Forbid"})
    forbid.world.job_time = 600
    forbid.wait(3 * 3600 + 10).run_now()
    skipped = forbid.wait(1).status["recentRuns"][0]

    assert (skipped["trigger"], skipped["outcome"], skipped["reason"]) == ("manual", "Skipped", "Overlap")
    assert forbid.status["active"][0]["jobName"] in skipped["message"]
    assert not runs(forbid.wait(1000))


def test_true_from_git_runs_once_however_often_it_is_synced_and_is_never_removed():
    nightly = Simulation(NIGHTLY).wait(5)
    for _ in range(10):
        nightly.annotate({names.RUN_NOW: "true"}, "git")
        nightly.wait(20).crash()

    assert len(runs(nightly)) == 1
    assert nightly.body["metadata"]["annotations"] == {names.RUN_NOW: "true"}
    assert nightly.status["lastHandledRunNow"] == "true"


def test_each_change_of_a_token_is_one_run_but_false_and_empty_are_none():
    nightly = Simulation(NIGHTLY).wait(5)
    for token in ("a", "b", "a", "false", "", "a", None, "a"):
        nightly.annotate({names.RUN_NOW: token}, "git")
        nightly.wait(5)

    assert len(runs(nightly)) == 4


@pytest.mark.parametrize(
    "annotations",
    [
        {names.RUN_NOW: "true"},
        {names.RUN_NOW: "ticket-1"},
        {names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-05T00:00:00Z/a"},
    ],
)
def test_a_request_that_the_object_was_created_with_starts_nothing_and_an_event_says_so(annotations):
    nightly = Simulation(NIGHTLY, annotations=annotations).wait(60)
    nightly.crash()

    assert not nightly.wait(60).world.executions
    assert [each.reason for each in nightly.told if isinstance(each, Report)] == ["RequestIgnored"]


def test_a_restored_claim_starts_nothing():
    nightly = Simulation(NIGHTLY).wait(5)
    nightly.run_now()
    nightly.wait(5).restore(with_status=False)

    assert len(runs(nightly.wait(60))) == 1


def test_stripping_the_annotations_starts_nothing_and_cancels_nothing():
    nightly = Simulation(NIGHTLY).wait(5)
    nightly.world.job_time = 60
    nightly.run_now()
    nightly.wait(5).annotate({names.RUN_NOW: None, names.RUN_CLAIMED: None}, "git")
    nightly.wait(5).crash()

    assert len(runs(nightly.wait(120))) == nightly.status["counters"]["succeeded"] == 1


def test_run_now_on_an_invalid_definition_fails_instead_of_running_some_other_day():
    broken = Simulation({"at": "03:00", "queue": {"name": "no-url"}}).wait(5)
    broken.run_now()
    broken.wait(5).edit(queue=QUEUE)

    assert not runs(broken.wait(60))
    assert broken.status["recentRuns"][0]["reason"] == "InvalidDefinition"


@pytest.mark.parametrize("action", [{"jobTemplate": JOB, "concurrencyPolicy": "Forbid"}, {"queue": QUEUE}])
def test_a_backfill_runs_each_slot_of_its_range_once_under_a_new_id_through_crashes(action):
    hourly = Simulation({"every": "hour", **action}).wait(3700)
    hourly.annotate({names.BACKFILL: "2027-02-27T00:00:00Z/2027-03-01T01:00:00Z/a"})
    for steps in (3, 20, 41):
        hourly.crash_after(steps)
        hourly.wait(40)
    hourly.wait(200)

    slots = [each.slot for each in runs(hourly, "backfill")]
    assert slots == [slots[0] + 3600 * hour for hour in range(50)]
    assert slots[-1] == runs(hourly, "schedule")[0].slot
    assert [hourly.status["backfill"][key] for key in ("total", "finished", "failed")] == [50, 50, 0]


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        ("yesterday", "write <from>/<to>/<token>"),
        ("2027-02-01T00:00:00/2027-02-02T00:00:00/a", "write <from>/<to>/<token>"),
        ("2027-02-02T00:00:00Z/2027-02-01T00:00:00Z/a", "not after"),
        ("2028-01-01T00:00:00Z/2028-01-02T00:00:00Z/a", "has passed"),
        ("1970-01-01T00:00:00Z/9999-01-01T00:00:00Z/a", "the limit is 10000"),
    ],
)
def test_a_bad_backfill_is_refused_in_status(request_, why):
    hourly = Simulation({"every": "hour", "queue": QUEUE}).wait(5)
    hourly.annotate({names.BACKFILL: request_})

    assert why in hourly.wait(5).status["backfill"]["refused"]
    assert hourly.status["recentProblems"][0]["reason"] == "BackfillRefused"
    assert not hourly.world.executions


def test_changing_the_annotation_ends_a_backfill_and_status_says_how_much_was_left():
    hourly = Simulation({"every": "hour", "jobTemplate": JOB}).wait(5)
    hourly.annotate({names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-05T03:00:00Z/a"})
    hourly.wait(1).annotate({names.BACKFILL: "false"})

    assert len(runs(hourly.wait(600), "backfill")) == 20
    assert "80 slots" in hourly.status["recentProblems"][0]["message"]


@pytest.mark.parametrize(("minute", "holds"), [("01", "False"), ("02", "True")])
def test_an_older_slot_hides_no_newer_failure(minute, holds):
    minutely = Simulation({"every": "minute", "jobTemplate": JOB})
    minutely.world.job_fails = True
    minutely.wait(130).outage(7)
    minutely.world.job_fails = False
    minutely.annotate({names.BACKFILL: f"2027-03-01T00:{minute}:00Z/2027-03-01T00:{minute}:00Z/a"})

    assert minutely.wait(20).status["backfill"]["finished"] == 1
    assert minutely.condition("LastRunSucceeded")["status"] == holds
