"""`after`. All on virtual time."""

import pytest
from pydantic import ValidationError

from basalt.api import names
from basalt.api.schedule import ScheduleSpec
from rig.simulation.by_hand import at, cluster, finish, running
from rig.simulation.simulation import HTTP, JOB, QUEUE

AWAITED = {**QUEUE, "driver": "bullmq", "awaitResult": True}
BOTH_FORMS = pytest.mark.parametrize("when", [{}, {"at": "01:00"}], ids=["alone", "with a cadence"])
ONE = "2027-03-01T01:00:00Z"


def job(*after, **spec):
    return {"jobTemplate": JOB, **({"after": list(after)} if after else {}), **spec}


def chain(when, **upstream):
    """x runs at 01:00, and report follows it."""
    x = cluster(job(**(upstream or {"at": "01:00"})))
    return x, x.add("report", job("x", **when))


def waits(subject):
    return [run.get("reason") for run in subject.status["waiting"]]


@BOTH_FORMS
def test_a_follower_starts_as_soon_as_its_upstream_has_succeeded(when):
    x, report = chain(when)
    assert running(at(x, "02:00:00")) == ["x"]
    assert not report.status["recentProblems"], "it is not overdue meanwhile"

    finish(x, then=0.3)
    assert report.slots == [ONE]


def test_alone_it_runs_once_for_each_slot_of_the_least_frequent_upstream():
    x = cluster(job(every="hour"))
    x.world.job_time = 5
    x.add("rates", job(at="02:30"))
    report = x.add("report", job("x", "rates", startingDeadline="2s"))
    at(x, "12:00:00", day=2)

    assert report.slots == ["2027-03-01T02:30:00Z", "2027-03-02T02:30:00Z"]
    assert (report.status["cadence"], report.condition("Ready")["reason"]) == ("after x, rates", "Following")


@BOTH_FORMS
@pytest.mark.parametrize(
    "mend", [{names.RUN_NOW: "true"}, {names.RETRY: "latest/1"}], ids=["manual", "retry"]
)
def test_a_failed_upstream_that_is_run_again_releases_its_follower(when, mend):
    x, report = chain(when)
    finish(at(x, "01:05:00"), "Failed", then=600)
    assert waits(report) == ["UpstreamFailed"]

    x.annotate(mend)
    finish(x.wait(5), then=600)
    assert len(report.slots) == 1


def test_a_slot_that_is_given_up_names_who_failed_or_is_not_done():
    x, report = chain({"at": "01:00", "startingDeadline": "1h"})
    at(x, "02:00:01")
    finish(x)
    finish(at(x, "01:05:00", day=2), "Failed", then=3600)

    failed, not_done = report.status["recentRuns"]
    assert (not_done["outcome"], not_done["reason"], failed["reason"]) == (
        "Missed",
        "UpstreamNotDone",
        "UpstreamFailed",
    )
    assert not_done["message"].startswith(f"x has not finished its slot {ONE}")
    assert "of x ended as Failed" in failed["message"]


@pytest.mark.parametrize(
    "policy", [{}, {"catchUp": "All"}, {"concurrencyPolicy": "Wait"}, {"concurrencyPolicy": "WaitLatest"}]
)
def test_a_failed_day_does_not_hold_up_the_next(policy):
    x, report = chain({"at": "01:00", **policy})
    finish(at(x, "01:05:00"), "Failed")
    finish(at(x, "01:05:00", day=2))

    assert report.slots == ["2027-03-02T01:00:00Z"]
    assert report.status["recentRuns"][0]["reason"] == "UpstreamFailed"


@BOTH_FORMS
def test_a_backfill_of_older_slots_starts_nothing(when):
    x, report = chain(when)
    finish(at(x, "01:05:00"), "Failed")
    finish(at(x, "01:05:00", day=2), "Failed")
    x.world.job_time = 1
    x.annotate({names.BACKFILL: "2027-02-10T00:00:00Z/2027-03-01T12:00:00Z/1"})

    assert x.wait(600).status["backfill"]["finished"] == 20
    assert not report.executions


def test_a_backfill_of_the_upstream_does_not_hide_its_success():
    x, _ = chain({"at": "03:00"})
    x.world.job_time = 1
    at(x, "02:00:00").annotate({names.BACKFILL: "2027-01-01T00:00:00Z/2027-02-28T00:00:00Z/1"})

    assert at(x, "03:00:01").subjects["report"].slots == ["2027-03-01T03:00:00Z"]


@BOTH_FORMS
def test_a_manual_run_ignores_after(when):
    x, report = chain(when)
    at(x, "01:05:00")
    report.run_now()

    assert running(x.wait(1)) == ["report", "x"]


def test_a_manual_run_of_the_upstream_is_followed_even_in_the_second_of_the_followers_creation():
    x, _ = chain({})
    x.run_now()
    finish(x.wait(1))

    assert running(x) == ["report"]


@pytest.mark.parametrize("moved_to", ["00:30", "01:30", "04:00"])
def test_an_upstream_that_is_rescheduled_after_its_run_still_counts(moved_to):
    x, _ = chain({"at": "03:00"})
    finish(at(x, "01:05:00"))
    at(x, "02:00:00").edit(at=moved_to)

    assert running(at(x, "03:00:01")) == ["report"]


def test_a_follower_waits_for_the_new_slot_of_a_rescheduled_upstream():
    x, _ = chain({"at": "03:00"})
    finish(at(x, "01:05:00"))
    x.edit(at="02:00")

    assert running(at(x, "03:05:00")) == ["x"]


@pytest.mark.parametrize("resumed", [False, True])
def test_a_slot_that_a_suspended_upstream_left_out_has_not_succeeded(resumed):
    x, report = chain({"at": "03:00"})
    x.world.job_time = 1
    at(x, "02:00:00").edit(suspend=True)
    at(x, "02:00:00", day=2).edit(suspend=not resumed)
    at(x, "04:00:00", day=2)

    assert (report.slots, waits(report)) == (["2027-03-01T03:00:00Z"], ["UpstreamNotDone"])


def test_a_suspension_between_two_slots_changes_nothing():
    x, _ = chain({"at": "03:00"})
    x.world.job_time = 1
    at(x, "01:30:00").edit(suspend=True)
    at(x, "02:00:00").edit(suspend=False)

    assert len(at(x, "04:00:00", day=2).subjects["report"].slots) == 2


@BOTH_FORMS
def test_a_follower_is_stalled_while_its_upstream_is_missing_and_follows_its_namesake(when):
    x, report = chain(when)
    x.world.job_time = 1
    at(x, "02:00:00").delete()
    x.wait(5)
    assert report.condition("Stalled")["reason"] == "UpstreamUnusable"

    x.add("x", job(at="01:00"))
    at(x, "02:00:00", day=2)
    assert report.slots == [ONE, "2027-03-02T01:00:00Z"]
    assert report.condition("Stalled")["status"] == "False"


def test_an_upstream_that_has_ended_for_good():
    x, alone = chain({}, once=ONE)
    daily = x.add("daily", job("x", at="03:00"))
    x.world.job_time = 1
    at(x, "04:00:00", day=2)

    assert (alone.slots, alone.condition("Ready")["reason"]) == ([ONE], "NoMoreSlots")
    assert len(daily.slots) == 2


def test_an_upstream_that_runs_more_often_is_judged_by_the_slot_before_the_followers():
    x = cluster(job(every="minute"))
    x.world.job_time = 1
    slow = x.add("slow", job(at="01:00"))
    report = x.add("report", job("x", "slow", at="01:00"))
    at(x, "00:59:59").world.job_time = 10**6
    finish(at(x, "01:00:05"))
    x.world.job_time = 1
    at(x, "03:00:30").world.job_fails = True
    at(x, "03:05:30")
    finish(slow)

    assert report.slots == [ONE]


def test_an_upstream_that_runs_less_often_releases_every_slot_until_its_next():
    x, _ = chain({"every": "hour"})
    x.world.job_time = 1

    assert len(at(x, "05:30:00").subjects["report"].slots) == 5


def test_a_waiting_follower_holds_no_place_that_its_upstream_needs():
    group = cluster({"selector": {}, "maxActive": 1})
    group.world.job_time = 5
    group.add("extract", job(at="01:00", spread="10m"))
    for name, action in (("a", {"jobTemplate": JOB}), ("b", {"http": HTTP}), ("c", {"queue": AWAITED})):
        group.add(name, {"at": "01:00", "after": ["extract"], **action})
    at(group, "01:15:00")

    assert [each.uid.split("-")[1] for each in group.world.executions] == ["extract", "a", "b", "c"]


@BOTH_FORMS
@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": QUEUE}], ids=["job", "queue"])
@pytest.mark.parametrize("steps", range(9))
def test_a_follower_runs_once_wherever_the_leader_dies(when, action, steps):
    x = cluster(job(at="01:00"))
    report = x.add("report", {"after": ["x"], **when, **action})
    at(x, "01:05:00").crash_after(steps)
    finish(x, then=60)

    assert (report.slots, report.status["counters"]["started"]) == ([ONE], 1)


def diamond():
    x = cluster(job(at="01:00"))
    return x, x.add("b", job("x")), x.add("c", job("x")), x.add("d", job("b", "c"))


def test_a_diamond_runs_its_last_step_once():
    x, b, c, d = diamond()
    for step in (at(x, "01:05:00"), b, c, d):
        assert step is d or not d.executions
        finish(step, then=60)

    assert d.slots == [ONE]


def test_a_diamond_stays_in_step_after_one_branch_has_failed():
    x, b, c, d = diamond()
    finish(at(x, "01:05:00"))
    finish(b)
    finish(c, "Failed")
    for day in (2, 3):
        for step in (at(x, "01:05:00", day), c, b, d):
            assert len(d.slots) == day - 2 + (step is d)
            finish(step)


def test_a_slot_waits_for_a_run_that_is_still_to_come_further_up_the_chain():
    x, report = chain({})
    mail = x.add("mail", job("report", at="02:00"))
    for day in (1, 2):
        assert running(at(x, "02:30:00", day)) == ["x"]
        assert mail.status["waiting"][0]["message"].startswith("x has not finished")
        for step in (x, report, mail):
            finish(step)


def test_under_catch_up_all_every_success_is_followed_whatever_order_they_come_in():
    x, report = chain({"catchUp": "All"}, every="hour")
    at(x, "03:30:00")
    for which in (2, 0, 0):
        finish(x, which=which)

    assert report.slots == [f"2027-03-01T0{hour}:00:00Z" for hour in (1, 2, 3)]


def test_a_new_follower_knows_of_an_earlier_success_and_alone_does_not_run_for_it():
    x = cluster(job(at="01:00"))
    finish(at(x, "01:05:00"), then=60)
    x.add("alone", job("x"))
    x.add("daily", job("x", at="02:00"))

    assert running(at(x, "02:00:01")) == ["daily"]


def test_a_cycle_is_stalled_and_named_until_it_is_broken():
    x, report = chain({})
    x.edit(after=["mail"])
    x.add("mail", job("report"))
    at(x, "01:05:00")
    assert x.condition("Stalled")["message"].endswith("x after mail after report after x")
    assert (report.condition("Stalled")["status"], running(x)) == ("True", [])

    x.edit(after=None)
    assert running(x.wait(1)) == ["x"]
    assert report.condition("Stalled")["status"] == "False"


def test_a_queue_upstream_must_await_its_result():
    x = cluster({"at": "01:00", "queue": QUEUE})
    report = x.add("report", job("x"))
    x.wait(5)
    assert "awaitResult" in report.condition("Stalled")["message"]

    x.edit(queue=AWAITED)
    x.world.job_time = 60
    at(x, "01:02:00")
    assert report.executions[0].at >= x.executions[0].at + 60


@pytest.mark.parametrize("field", [{"spread": "1m"}, {"except": ["2027-12-25"]}, {"daysOfWeek": ["mon"]}])
def test_after_alone_refuses_the_fields_that_it_would_ignore(field):
    with pytest.raises(ValidationError, match="after with no frequency"):
        ScheduleSpec.model_validate(job("x", **field))
    assert not ScheduleSpec.model_validate(job("x", at="01:00", **field)).follows_only


@pytest.mark.parametrize(("job_time", "minutes"), [(2, [1, 2, 3, 6]), (70, [1, 3])])
def test_a_slot_that_no_status_recorded_releases_no_follower_of_the_missed_slots_after_it(job_time, minutes):
    x = cluster(job(every="minute", concurrencyPolicy="Forbid"))
    report = x.add("report", job("x", every="minute", catchUp="All"))
    x.world.job_time = job_time
    x.wait(30).jam_status(170)
    x.wait(160).outage(200)
    x.wait(225)
    assert report.slots == [f"2027-03-01T00:0{minute}:00Z" for minute in minutes]


def test_a_manual_run_stands_in_for_no_missed_slot_after_it():
    x = cluster(job(every="minute"))
    report = x.add("report", job("x", every="minute", catchUp="All"))
    x.world.job_time = 2
    x.wait(5).run_now()
    x.wait(5).outage(300)
    assert x.wait(320).status["counters"]["missed"] == 4
    assert report.slots == ["2027-03-01T00:05:00Z"]
