"""`finishWithin`, on virtual time."""

import pytest

from basalt.api import names
from rig.simulation.by_hand import at, finish
from rig.simulation.notices import ALERTS, recording
from rig.simulation.observed import terminal
from rig.simulation.simulation import JOB, QUEUE

BY_SIX = {"at": "02:00", "jobTemplate": JOB, "finishWithin": "4h", "onFailure": ALERTS}
NOT_DONE = "the slot 2027-03-01T02:00:00Z was not done by 2027-03-01T06:00:00Z: "


def nightly(**fields):
    """A Schedule whose Jobs run until the test ends them, and its notices."""
    simulation, sent = recording({key: value for key, value in (BY_SIX | fields).items() if value})
    simulation.world.job_time = 10**7
    return simulation, sent


def late(sent):
    return [each.failure.message for each in sent if each.failure.reason == "Late"]


def ready(subject):
    return subject.condition("Ready")["reason"]


def test_a_run_that_is_not_done_in_time_is_told_once_and_goes_on():
    x, sent = nightly()
    assert ready(at(x, "05:59:59")) == "Scheduled" and not sent
    assert ready(at(x, "06:00:02")) == "Late"
    job = x.status["active"][0]["jobName"]
    assert late(sent) == [f"{NOT_DONE}run {job} has been active since 2027-03-01T02:00:00Z"]

    x.crash()
    finish(at(x, "09:00:00"), then=5)
    (run,) = x.status["recentRuns"]
    assert (run["outcome"], run["late"], ready(x), len(sent)) == ("Succeeded", True, "Scheduled", 1)


@pytest.mark.parametrize("ending", ["Complete", "Failed"])
def test_a_slot_that_ends_in_time_is_not_late(ending):
    x, sent = nightly()
    finish(at(x, "05:59:58"), ending)
    assert not late(sent) and "late" not in at(x, "07:00:00").status["recentRuns"][0]


@pytest.mark.parametrize("own_time", ["02:00", None])
def test_a_round_names_its_upstream_and_then_its_own_run(own_time):
    x, sent = nightly(at=own_time, after=["extract"])
    extract = x.add("extract", {"at": "02:00", "jobTemplate": JOB})
    at(x, "06:00:02")
    assert late(sent) == [
        f"{NOT_DONE}UpstreamNotDone: extract has not finished its slot 2027-03-01T02:00:00Z"
    ]
    finish(extract, then=5)
    assert "has been active since 2027-03-01T06:00" in x.condition("Ready")["message"] and len(sent) == 1


def test_a_run_that_waits_for_a_place_names_the_group_and_its_holder_to_both_hooks():
    x, sent = nightly(finishWithin="20m")
    x.add("team", {"selector": {}, "maxActive": 1, "onFailure": ALERTS})
    x.add("hog", {"at": "01:59", "jobTemplate": JOB})
    at(x, "02:21:00")
    assert [each.owner.name for each in sent] == ["x", "team"]
    assert all(each.endswith("place in ScheduleGroup team, held by hog") for each in late(sent))


def test_a_slot_in_its_own_queue_names_the_run_ahead():
    x, sent = nightly(concurrencyPolicy="Wait", finishWithin="10m")
    at(x, "01:00:00").run_now()
    at(x, "02:10:02")
    (message,) = late(sent)  # The manual run has no deadline.
    assert message.endswith(f"it waits for run {x.status['active'][0]['jobName']} to end")


def test_a_slot_that_waits_for_another_try_says_so_and_is_told_once_for_all_its_tries():
    x, sent = nightly(retry={"attempts": 3, "delay": "30m"})
    finish(at(x, "05:50:00"), "Failed")
    (message,) = at(x, "06:00:02") and late(sent)
    assert message.startswith(f"{NOT_DONE}WaitingToRetry: try 2 of 3 is due at") and "JobFailed" in message
    finish(at(x, "06:40:00"), then=5)
    assert x.status["recentRuns"][0]["late"] and len(sent) == 1 and ready(x) == "Scheduled"


def test_after_failures_does_not_hold_the_report_back():
    x, sent = nightly(notices={"afterFailures": 3})
    assert at(x, "06:00:02") and len(late(sent)) == 1


def test_spread_does_not_move_the_deadline():
    x, sent = nightly(spread="3h")
    assert at(x, "06:00:02") and len(late(sent)) == 1


@pytest.mark.parametrize(("ends", "told"), [("05:50:00", 0), ("06:10:00", 1)])
def test_a_job_that_ended_in_an_outage_is_judged_by_its_own_end(ends, told):
    x, sent = nightly()
    at(x, "05:30:00").outage(3600)
    finish(at(x, ends))
    at(x, "06:40:00")
    assert late(sent) == [f"{NOT_DONE}it succeeded only at 2027-03-01T{ends}Z"] * told
    assert ready(x) == "Scheduled"


def test_slots_that_are_caught_up_too_late_share_one_notice():
    queue = QUEUE | {"awaitResult": False}
    x, sent = nightly(at=None, every="hour", jobTemplate=None, queue=queue, catchUp="All", finishWithin="40m")
    at(x, "00:30:00").outage(4 * 3600)
    at(x, "04:35:00")
    assert [(each.failure.reason, each.failure.count) for each in sent] == [("Late", 3)]
    assert [run.get("late") for run in x.status["recentRuns"]] == [None, True, True, True]


@pytest.mark.parametrize("awaits", [False, True])
def test_a_message_that_status_lacked_at_a_failover_is_not_late(awaits):
    x, sent = nightly(jobTemplate=None, queue=QUEUE | {"driver": "bullmq", "awaitResult": awaits})
    x.world.job_time = 20
    at(x, "01:59:00").jam_status(120)
    at(x, "02:00:10").outage(5 * 3600)
    assert at(x, "08:00:00").status["counters"]["succeeded"] == 1 and not sent


@pytest.mark.parametrize(
    "relief",
    [
        lambda x: x.edit(finishWithin="8h"),
        lambda x: x.edit(finishWithin=None),
        lambda x: x.annotate({names.CANCEL: "all/a"}),
    ],
    ids=["longer", "removed", "cancelled"],
)
def test_a_late_slot_opens_an_incident_which_an_edit_or_a_cancel_resolves(relief):
    x, _ = nightly(onFailure={"http": {"url": "http://alertmanager/api/v2/alerts"}})
    (incident,) = at(x, "06:30:00").status["ledger"]["incidents"]
    assert incident["failure"]["reason"] == "Late" and "resolvedAt" not in incident
    relief(x)
    assert "resolvedAt" in x.wait(60).status["ledger"]["incidents"][0] and ready(x) == "Scheduled"


def test_basalt_status_says_what_holds_a_late_slot_up():
    x, _ = nightly(after=["extract"])
    x.add("extract", {"at": "02:00", "jobTemplate": JOB})
    look = terminal.look(at(x, "06:01:00").world, True, None)
    assert (
        look.exit_code == 1 and "Late x" in look.text and f"{NOT_DONE}UpstreamNotDone: extract" in look.text
    )
