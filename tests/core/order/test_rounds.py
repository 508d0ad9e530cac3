"""Rounds: which runs of its upstreams a follower goes with, whatever has disturbed them. On virtual time."""

import json
from pathlib import Path

import pytest

from basalt.api import names
from rig.simulation.by_hand import at, cluster, finish, running
from rig.simulation.cron_job import CronJob
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

BOTH_FORMS = pytest.mark.parametrize("when", [{}, {"at": "01:00"}], ids=["alone", "with a cadence"])
DRY_RUN = {names.RUN_WITH: '{"dry-run":"true"}/1'}


def job(*after, **spec):
    return {"jobTemplate": JOB, **({"after": list(after)} if after else {}), **spec}


def chain(when, **upstream):
    x = cluster(job(**{"at": "01:00", **upstream}))
    return x, x.add("report", job("x", **when))


def pipeline(job_time=5):
    """x extracts at 01:00, and the rates come at 01:30."""
    x = cluster(job(at="01:00"))
    x.world.job_time = job_time
    return x, x.add("rates", job(at="01:30"))


def nights(*days, time="01:30"):
    return [f"2027-03-{day:02}T{time}:00Z" for day in days]


def ended(subject):
    return [(run["outcome"], run.get("reason")) for run in reversed(subject.status["recentRuns"])]


def ready(subject):
    return subject.condition("Ready")["reason"], subject.condition("Ready")["message"]


def fail_tonight(x, time, day=1):
    at(x, time, day).world.job_fails = True
    x.wait(120).world.job_fails = False


def test_one_failure_costs_one_round_and_shifts_no_other():
    x, _ = pipeline()
    report = x.add("report", job("x", "rates"))
    fail_tonight(x, "00:59:00", day=2)
    at(x, "12:00:00", day=4)

    assert report.slots == nights(1, 3, 4)
    assert all(each.at > each.slot for each in report.executions)
    (missed,) = [run for run in report.status["recentRuns"] if run["outcome"] == "Missed"]
    assert (missed["scheduledAt"], missed["reason"]) == (*nights(2), "UpstreamFailed")
    assert "2027-03-02T01:00:00Z of x ended as Failed" in missed["message"]


def test_a_follower_that_is_created_between_its_upstreams_is_in_phase():
    x, _ = pipeline()
    report = at(x, "01:15:00").add("report", job("x", "rates"))

    assert at(x, "12:00:00", day=2) and report.slots == nights(1, 2)


@pytest.mark.parametrize("how", ["pause", "suspend"])
def test_a_first_follower_does_not_take_a_slot_that_a_past_pause_dropped_for_a_success(how):
    x = cluster(job(at="01:00"))
    x.world.job_time = 5
    at(x, "00:30:00", day=2)
    x.annotate({names.PAUSED: "repairs"}) if how == "pause" else x.edit(suspend=True)
    at(x, "01:30:00", day=2)
    x.annotate({names.PAUSED: None}) if how == "pause" else x.edit(suspend=None)
    report = x.wait(60).add("report", job("x", at="04:00"))
    at(x, "12:00:00", day=3)

    assert report.slots == nights(3, time="04:00")


def test_a_first_follower_goes_with_the_last_slot_from_before_an_edit():
    x = cluster(job(at="01:00"))
    x.world.job_time = 5
    at(x, "03:00:00").edit(at="02:00")
    report = x.wait(60).add("report", job("x", at="04:00"))

    assert at(x, "12:00:00") and report.slots == nights(1, time="04:00")


def test_a_pipeline_that_is_created_between_two_of_its_slots_begins_with_the_next_round():
    clock = at(cluster(job(at="12:00")), "01:15:00")
    clock.world.job_time = 5
    clock.add("extract", job(at="01:00")), clock.add("rates", job(at="01:30"))
    report = clock.add("report", job("extract", "rates"))
    at(clock, "06:00:00", day=2)

    assert (report.slots, ended(report)) == (nights(2), [("Succeeded", None)])


def test_a_manual_run_of_one_upstream_shifts_nothing_and_of_all_gives_one_extra_round():
    x, rates = pipeline()
    report = x.add("report", job("x", "rates"))
    mail = x.add("mail", job("report"))
    at(x, "10:00:00").run_now()
    at(x, "10:00:00", day=2)
    rates.run_now()
    assert x.wait(60) and [each.origin for each in report.executions] == ["schedule"] * 2

    x.run_now()
    at(x, "10:00:00", day=3)
    for follower in (report, mail):
        assert [each.origin for each in follower.executions] == ["schedule", "schedule", "manual", "schedule"]
        assert follower.slots == nights(1, 2, 3)


def test_a_manual_run_that_mends_a_round_gives_no_extra_one():
    x, rates = pipeline(10**7)
    report = x.add("report", job("x", "rates"))
    finish(at(x, "01:05:00"), "Failed")
    at(x, "01:35:00").world.job_time = 5
    x.run_now(), rates.run_now()
    assert x.wait(60) and not report.executions

    finish(rates, then=60)
    assert [each.origin for each in report.executions] == ["schedule"]


def test_a_clock_change_that_reverses_two_daily_slots_makes_the_follower_wait():
    x = Simulation(job(at="02:30"), start="2027-03-26T00:00:00.500Z")
    mail = x.add("mail", job("x", at="04:00", timeZone="Europe/Berlin"))
    step = x.add("step", job("x"))
    far = x.add("far", job("step", at="04:00", timeZone="Europe/Berlin"))
    at(x, "02:10:00", day=28)
    assert ready(mail)[0] == "Waiting" and "2027-03-28T02:30:00Z" in ready(mail)[1]

    at(x, "12:00:00", day=29)
    for follower, upstream in ((mail, x), (far, step)):
        assert follower.slots == [*nights(26, 27, time="03:00"), *nights(28, 29, time="02:00")]
        gaps = [
            ours.at - theirs.at for ours, theirs in zip(follower.executions, upstream.executions, strict=True)
        ]
        assert all(0 < gap < 3600 for gap in gaps)


def test_an_hourly_follower_waits_for_no_daily_upstream_that_is_still_to_come():
    x = Simulation(job(at="02:30"), start="2027-03-28T00:00:00.500Z")
    hourly = at(x, "12:00:00", day=28).add("hourly", job("x", every="hour", timeZone="Europe/Berlin"))

    assert at(x, "02:00:05", day=29) and hourly.slots[-1] == "2027-03-29T02:00:00Z"


def test_the_next_success_stands_in_for_a_slot_that_was_skipped():
    x = Simulation(job(every="10s", concurrencyPolicy="Forbid"))
    x.world.job_time = 25
    follower = x.add("follower", job("x", cron="45 * * * * *"))

    assert len(x.wait(340) and follower.slots) == 5


def test_the_success_that_the_next_round_needs_stands_in_for_no_earlier_one():
    x, report = chain({"at": "06:00"})
    finish(at(x, "01:05:00"), "Failed")
    finish(at(x, "01:05:00", day=2))

    assert at(x, "07:00:00", day=2) and report.slots == nights(2, time="06:00")


@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": QUEUE}], ids=["job", "queue"])
def test_a_slow_upstream_still_gets_its_follower(action):
    x = Simulation(job(every="minute"))
    x.world.job_time = 150
    follower = x.add("follower", {"after": ["x"], **action})
    x.wait(500)

    assert follower.slots == x.slots[:5]
    assert follower.status["counters"]["missed"] == 0


@pytest.mark.parametrize(
    ("action", "order"), [({"jobTemplate": JOB}, (2, 1)), ({"queue": QUEUE}, (2,))], ids=["job", "queue"]
)
def test_an_upstream_run_that_hangs_holds_up_no_later_round(action, order):
    x = cluster(job(at="01:00"))
    follower = x.add("follower", {"after": ["x"], **action})
    finish(at(x, "01:05:00", day=2), which=1)
    finish(x)

    assert follower.slots == nights(*order, time="01:00")
    assert follower.status["counters"]["missed"] == 2 - len(order)


def stop_and_start(x, report, how):
    group = x.add("group", {"selector": {"matchLabels": {"is": "report"}}})
    report.label(**{"is": "report"})
    if how == "suspend":
        return lambda: report.edit(suspend=True), lambda: report.edit(suspend=False)
    target = group if how == "group" else report
    return lambda: target.annotate({names.PAUSED: "a moment"}), lambda: target.annotate({names.PAUSED: None})


EVERY_PAUSE = pytest.mark.parametrize("how", ["own", "group", "suspend"])


@BOTH_FORMS
@EVERY_PAUSE
@pytest.mark.parametrize("fails_first", [False, True])
def test_a_pause_that_is_over_when_the_round_is_due_costs_nothing(when, how, fails_first):
    x, report = chain(when)
    stop, start = stop_and_start(x, report, how)
    at(x, "01:05:00")
    if fails_first:
        finish(x, "Failed")
    stop(), x.wait(60), start(), x.wait(60)
    if fails_first:
        x.annotate({names.RETRY: "latest/1"})
    finish(x.wait(5))

    assert report.slots == nights(1, time="01:00")


@BOTH_FORMS
@EVERY_PAUSE
def test_a_round_that_is_due_in_a_pause_is_counted_and_no_resume_releases_it(when, how):
    x, report = chain(when)
    stop, start = stop_and_start(x, report, how)
    at(x, "01:05:00"), stop(), x.wait(5)
    finish(x, then=60)
    start(), x.wait(600)

    assert (report.executions, ended(report)) == ([], [("Missed", "DefinitionChanged")])


@BOTH_FORMS
@EVERY_PAUSE
@pytest.mark.parametrize("done_by_then", [False, True])
def test_a_round_that_began_in_a_pause_runs_only_if_it_has_no_slot_and_is_due_later(when, how, done_by_then):
    x, report = chain(when)
    stop, start = stop_and_start(x, report, how)
    at(x, "00:30:00"), stop(), at(x, "01:05:00")
    if done_by_then:
        finish(x)
    start(), x.wait(60)
    if not done_by_then:
        finish(x)

    assert len(report.executions) == (not when and not done_by_then)
    assert report.status["counters"]["missed"] == 0


def test_a_pause_of_the_whole_chain_leaves_nothing_to_be_missed():
    x, report = chain({})
    group = x.add("group", {"selector": {}}, {names.PAUSED: "freeze"})
    at(x, "12:00:00").world.job_time = 5
    group.annotate({names.PAUSED: None})

    assert at(x, "12:00:00", day=2) and ended(report) == [("Succeeded", None)]


@pytest.mark.parametrize(("resumed_after", "extra_rounds"), [(1, 1), (2, 0)])
def test_a_chain_that_is_tried_by_hand_goes_on_unless_it_is_due_in_a_pause(resumed_after, extra_rounds):
    x, rates = pipeline()
    report = x.add("report", job("x", "rates"))
    at(x, "02:00:00")
    report.annotate({names.PAUSED: "repairs"})
    for count, upstream in enumerate((x, rates), 1):
        upstream.run_now()
        x.wait(60)
        if count == resumed_after:
            report.annotate({names.PAUSED: None})
    x.wait(60)

    assert [each.origin for each in report.executions] == ["schedule", *["manual"] * extra_rounds]


@pytest.mark.parametrize("steps", range(10))
def test_a_round_from_a_pause_runs_once_when_it_is_mended_after_the_resume(steps):
    x, _ = pipeline()
    report = x.add("report", job("x", "rates"))
    for paused in "repairs", None:
        for each in x, report:
            each.annotate({names.PAUSED: paused})
        at(x, "02:00:00" if paused else "03:00:00")
    assert report.executions == []

    x.run_now()
    x.wait(4).crash_after(steps)
    x.wait(600).run_now()
    x.wait(600)
    assert (report.slots, ended(report)) == (nights(1), [("Succeeded", None)])


@BOTH_FORMS
@EVERY_PAUSE
def test_a_round_is_overtaken_in_a_pause_too_and_never_runs(when, how):
    x, report = chain(when)
    stop, start = stop_and_start(x, report, how)
    finish(at(x, "01:05:00"), "Failed")
    stop()
    x.world.job_time = 5
    at(x, "01:00:01", day=2)
    assert ended(report) == [("Missed", "UpstreamFailed")]

    at(x, "12:00:00", day=21).run_now()
    x.wait(60), start(), x.wait(600)
    assert (report.executions, report.status["counters"]["missed"]) == ([], 1)


def test_a_waiting_slot_is_kept_when_its_own_time_is_moved_into_the_past():
    x, report = chain({"at": "01:00"})
    at(x, "02:00:00")
    report.edit(at="01:30")
    finish(x.wait(60))

    assert report.slots == nights(1, time="01:00")


@pytest.mark.parametrize("away", [False, True], ids=["watched", "in an outage"])
def test_the_rounds_of_an_absent_upstream_are_counted(away):
    x, report = chain({})
    x.world.job_time = 5
    at(x, "12:00:00").delete()
    if away:
        x.outage(60)
    at(x, "12:00:00", day=4).add("x", job(at="01:00"))
    at(x, "12:00:00", day=5)

    assert (report.slots, report.status["counters"]["missed"]) == (nights(1, 5, time="01:00"), 3)


def test_an_edit_of_an_upstream_starts_no_round_from_the_past():
    x, report = chain({})
    x.world.job_time = 5
    at(x, "12:00:00").edit(at="09:00")
    at(x, "12:00:00", day=2)

    assert (report.slots, ended(report)) == (x.slots, [("Succeeded", None)] * 2)


def test_a_day_that_the_upstreams_calendar_closes_has_no_round():
    x = Simulation(job(at="01:00"))
    body = {"metadata": {"name": "bank", "generation": 1}, "spec": {"closed": ["2027-03-02"]}}
    x.world.store("calendars", body)
    x.add("rates", job(at="01:30", calendar="bank"))
    report = x.add("report", job("x", "rates"))

    assert at(x, "12:00:00", day=3) and (report.slots, len(ended(report))) == (nights(1, 3), 2)


@BOTH_FORMS
def test_a_run_with_other_parameters_is_no_success_and_nor_is_its_retry(when):
    x, told = recording(job(at="01:00", parameters={"dry-run": "false"}, onFailure=ALERTS, onSuccess=ALERTS))
    report = x.add("report", job("x", **when))
    fail_tonight(x, "00:59:00")
    x.annotate(DRY_RUN)
    x.wait(60).annotate({names.RETRY: f"{x.status['recentRuns'][0]['runId']}/1"})
    x.wait(60)
    assert [outcome for outcome, _ in ended(x)] == ["Failed", "Succeeded", "Succeeded"]
    assert (ready(x)[0], x.status.get("lastSuccessfulTime"), report.executions) == ("Failing", None, [])
    assert [each.origin for each in told] == ["onFailure"]

    x.annotate({names.RETRY: 'latest{"dry-run":"no"}/2'})
    x.wait(60)
    assert (x.status["recentRuns"][0]["parameters"], ready(x)[0]) == ({"dry-run": "no"}, "Scheduled")
    assert (report.slots, told[-1].origin) == (nights(1, time="01:00"), "onSuccess")


def test_a_run_that_repeats_the_declared_values_is_a_plain_one():
    x, _ = chain({}, parameters={"dry-run": "true"})
    x.wait(5).annotate(DRY_RUN)
    finish(x.wait(5))

    assert running(x) == ["report"]


@pytest.mark.parametrize("when", [{}, {"every": "minute"}], ids=["alone", "with a cadence"])
def test_a_follower_says_that_it_cannot_follow_a_cron_job_that_is_not_handed_over(when):
    x = Simulation({"fromCronJob": {}})
    cron_job = CronJob(x.world)
    follower = x.add("follower", job("x", **when))
    x.wait(20)
    assert ready(follower)[0] == "Blocked" and "CronJob x still runs the slots" in ready(follower)[1]

    x.wait(120), cron_job.hand_over(), x.wait(140)
    assert follower.slots == x.slots != []


@BOTH_FORMS
@pytest.mark.parametrize("crash_at", ["00:59:58", "01:00:00", "03:00:00"])
def test_a_call_that_still_waited_when_the_leader_changed_is_missed_and_not_unknown(when, crash_at):
    x = cluster(job(at="01:00"))
    follower = x.add("follower", {"after": ["x"], "http": HTTP, **when})
    at(x, crash_at).crash()
    finish(at(x, "04:00:00"), "Failed")
    at(x, "01:05:00", day=2)

    assert ended(follower) == [("Missed", "UpstreamFailed")]


@BOTH_FORMS
def test_a_call_that_waited_through_a_failover_and_became_due_in_a_pause_is_missed_and_not_unknown(when):
    x = cluster(job(at="01:00"))
    follower = x.add("follower", {"after": ["x"], "http": HTTP, **when})
    at(x, "02:00:00").crash()
    at(x, "03:00:00"), follower.edit(suspend=True)
    finish(at(x, "04:00:00"))

    assert ended(follower) == [("Missed", "DefinitionChanged")]


@pytest.mark.parametrize("when", [{}, {"at": "02:00"}], ids=["alone", "with a cadence"])
def test_a_paused_upstream_whose_rounds_are_unknown_is_not_judged_by_an_earlier_success(when):
    x = cluster(job(at="01:00"))
    x.world.job_time = 5
    report, publish = x.add("report", job("x")), x.add("publish", job("report", **when))
    at(x, "12:00:00"), report.annotate({names.PAUSED: "incident"})
    x.wait(60).delete()
    x.wait(60).crash()
    at(x, "03:00:00", day=2)

    assert len(publish.slots) == len(report.slots) == 1


@pytest.mark.parametrize(
    ("named", "skipped"), [(["01:30"], True), (["01:00"], False), (["01:00", "01:30"], False)]
)
def test_a_skip_of_a_round_is_followed_or_refused_and_never_both(named, skipped):
    x, _ = pipeline()
    report = x.add("report", job("x", "rates"))
    assert x.wait(5) and report.status["nextRunTime"] == "2027-03-01T01:30:00Z"
    report.annotate({names.SKIP: ",".join(f"2027-03-01T{time}:00Z" for time in named)})
    at(x, "02:00:00")

    assert (not report.status["requests"][0].get("refused"), not report.slots) == (skipped, skipped)


def test_a_wait_shows_on_the_follower_and_on_what_it_waits_for():
    x, report = chain({})
    at(x, "01:05:00")
    assert ready(report) == (
        "Waiting",
        "UpstreamNotDone: x has not finished its slot 2027-03-01T01:00:00Z "
        "(waiting since 2027-03-01T01:00:00Z)",
    )
    assert x.status["holdsUp"] == ["report"]

    finish(x, then=5)
    assert (ready(report)[0], x.status.get("holdsUp")) == ("Following", None)


def test_a_wait_for_a_place_shows_in_ready():
    group = cluster({"selector": {}, "maxActive": 1})
    group.add("first", job(at="01:00"))
    second = group.add("second", job(at="01:01"))

    assert at(group, "01:05:00") and ready(second) == (
        "Waiting",
        "WaitingForGroup: waiting for a place in ScheduleGroup x (waiting since 2027-03-01T01:01:00Z)",
    )


def test_each_step_of_a_long_chain_costs_the_same():
    x = Simulation(job(at="00:01"))
    x.world.job_time, steps = 0.1, [x]
    for index in range(60):
        steps.append(x.add(f"s{index}", {"after": [steps[-1].name], "http": HTTP}))

    assert x.wait(120) and steps[-1].slots == x.slots == ["2027-03-01T00:01:00Z"]
    assert max(step.writes for step in steps) < 12


def test_a_failure_is_named_all_the_way_down_a_chain():
    x, _ = chain({})
    last = x.add("second", job("report")) and x.add("third", job("second"))
    finish(at(x, "01:05:00"), "Failed", then=5)

    assert ready(last)[0] == "Blocked" and "of x ended as Failed" in ready(last)[1]


STORED = json.loads(Path(__file__).with_name("stored_rounds.json").read_text())
"""What the release before rounds stored for the pipeline, on its third day."""


@pytest.mark.parametrize(
    ("scene", "days"),
    [
        ("out of phase, before its early run", (3, 4, 5)),
        ("out of phase, after its early run", (4, 5)),
        ("out of phase, at noon", (4, 5)),
        ("in phase, between its upstreams", (3, 4, 5)),
    ],
)
def test_after_an_upgrade_a_follower_is_in_phase_and_runs_no_round_twice(scene, days):
    x = Simulation(job(at="01:00"), leader=False)
    x.add("rates", job(at="01:30"))
    report = x.add("report", job("x", "rates"))
    x.wait_until(STORED[scene]["at"])
    for name, status in STORED[scene]["statuses"].items():
        x.subjects[name].store_status(status)
    x.outage(8)
    at(x, "12:00:00", day=5)

    assert (report.slots, report.status["counters"]["missed"]) == (nights(*days), 0)
    assert "followed" not in report.status["ledger"]


def test_a_reconcilers_missed_round_is_told_to_on_error():
    x, told = recording(job(at="01:00"))
    sweep = {"find": {"http": {"url": "http://stuck"}}, "redispatch": {"queue": QUEUE}}
    x.add("sweep", {"after": ["x"], **sweep, "onError": ALERTS})
    fail_tonight(x, "00:59:00")
    at(x, "01:05:00", day=2)

    assert [(each.origin, each.failure.reason) for each in told] == [("onError", "UpstreamFailed")]


@BOTH_FORMS
def test_a_run_that_ends_in_a_second_pause_does_not_stand_for_the_slot_that_the_pause_drops(when):
    x, report = chain(when)
    x.wait(5).annotate({names.PAUSED: "first"})
    at(x, "12:00:00").annotate({names.PAUSED: None})
    at(x, "12:00:00", day=2).annotate({names.PAUSED: "second"})
    at(x, "00:30:00", day=4).annotate({names.PAUSED: None})
    finish(x.wait(5), then=60)

    assert not [slot for slot in report.slots if slot not in x.slots]


def test_a_first_round_is_counted_if_its_upstream_is_made_again_across_it():
    x, report = chain({})
    at(x, "00:55:00").delete()
    at(x, "01:00:15").add("x", job(at="01:00"))

    assert at(x, "01:05:00", day=2) and ended(report) == [("Missed", "UpstreamNotDone")]


def test_a_follower_that_was_created_in_an_outage_catches_up_no_round_on_a_later_success():
    x = cluster(job(every="hour"))
    x.world.job_time = 5
    at(x, "00:30:00").outage(2 * 3600)
    report = x.wait(5).add("report", job("x", catchUp="All"))

    assert at(x, "02:40:00") and report.slots == x.slots == ["2027-03-01T02:00:00Z"]


def test_a_round_that_is_overtaken_during_a_failover_still_names_its_upstream():
    x = cluster({"at": "00:30", "after": ["extract"], "http": HTTP})
    extract = x.add("extract", job(at="01:00"))
    finish(at(x, "01:05:00") and extract, "Failed")
    at(x, "00:29:59", day=3).outage(60)

    assert x.wait(120) and ended(x)[-1] == ("Missed", "UpstreamFailed")


def test_a_slot_that_a_cron_job_took_back_in_an_outage_releases_no_follower():
    x = Simulation({"fromCronJob": {}})
    cron_job = CronJob(x.world)
    follower = x.add("follower", job("x"))
    x.wait(5), cron_job.hand_over()
    at(x, "00:02:50").outage(30)
    cron_job.hand_back()

    assert at(x, "00:03:50") and cron_job.slots == ["2027-03-01T00:03:00Z"]
    assert follower.slots == x.slots != []


def test_a_manual_run_before_a_paused_slot_does_not_stand_in_for_it_with_a_new_follower():
    x = cluster(job(at="01:00"))
    at(x, "00:30:00").edit(suspend=True)
    at(x, "12:00:00").run_now()
    finish(x.wait(5))
    at(x, "02:00:00", day=2)
    report = x.add("report", job("x", at="06:00"))

    assert at(x, "07:00:00", day=2) and len(x.executions) == 1
    assert (report.executions, ready(report)[0]) == ([], "Waiting")


def test_a_backfill_that_ends_while_the_clock_is_set_back_mends_no_later_slot():
    x = cluster(job(at="00:00"))
    x.world.job_time = 5
    report = x.add("report", job("x", at="06:00"))
    x.wait(1).annotate({names.BACKFILL: "2027-02-27T12:00:00Z/2027-02-28T12:00:00Z/a"})
    x.wait(2).step_clock(-600)
    at(x, "07:00:00")

    assert [each.origin for each in x.executions] == ["backfill"]
    assert (report.executions, ready(report)[0]) == ([], "Waiting")
