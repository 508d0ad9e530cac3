"""What a Calendar, its edits and its absence do to runs, and what becomes of `once`. All on virtual time."""

import random
from datetime import date, timedelta

import pytest

from basalt.api import names
from basalt.api.instant import instant, stamp
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

DAY = 86400
ACTIONS = pytest.mark.parametrize(
    "action", [{"jobTemplate": JOB}, {"queue": QUEUE}, {"http": HTTP}], ids=lambda a: next(iter(a))
)


def write_calendar(simulation, **spec):
    earlier = simulation.world.stores["calendars"].get("office", {"metadata": {"generation": 0}})["metadata"]
    metadata = {**earlier, "name": "office", "generation": earlier["generation"] + 1}
    simulation.world.store("calendars", {"metadata": metadata, "spec": spec})


def using(calendar, start="2027-03-01T00:00:00.500Z", **spec):
    """1 March 2027 is a Monday."""
    action = {} if {"jobTemplate", "http"} & spec.keys() else {"queue": QUEUE}
    simulation = Simulation({"calendar": "office", **action, **spec}, start, leader=False)
    if calendar is not None:
        write_calendar(simulation, **calendar)
    simulation.outage(0.2)
    return simulation.wait(1)


def days(subject):
    return [slot[5:10] for slot in subject.slots]


def missed(subject):
    return subject.status["counters"].get("missed", 0)


def says(subject):
    ready = subject.condition("Ready")
    return ready["reason"], ready["message"]


@ACTIONS
def test_closed_days_have_no_runs_and_count_as_nothing(action):
    daily = using({"closed": ["2027-03-02"], "open": ["2027-03-07"]}, at="09:00", **action).wait(7 * DAY)
    assert (days(daily), missed(daily)) == (["03-01", "03-03", "03-04", "03-05", "03-07"], 0)
    assert daily.status["cadence"] == "daily at 09:00, on open days of office"


def test_an_edit_reaches_every_user_and_fires_nothing_from_the_past():
    first = using({"closed": ["2027-03-01"]}, at="09:00")
    second = first.add("y", {"every": "6h", "calendar": "ns/office", "queue": QUEUE})
    write_calendar(first.wait(10 * 3600))
    first.wait_until("2027-03-01T13:00:00Z")
    assert (first.slots, second.slots) == ([], ["2027-03-01T12:00:00Z"])
    assert (missed(first), missed(second)) == (0, 0)
    assert first.status["nextRunTime"] == "2027-03-02T09:00:00Z"


MONTHLY = {"every": "month", "at": "18:00"}


@ACTIONS
@pytest.mark.parametrize("upgraded", ["12-29T20", "12-30T20", "12-31T10"])
def test_a_slot_that_new_holiday_data_moves_into_the_past_is_counted(action, upgraded):
    payroll = using({}, "2027-12-29T00:00:00.500Z", businessDay="last", **MONTHLY, **action)
    payroll.wait_until(f"2027-{upgraded}:00:00Z").outage(20)
    write_calendar(payroll, publicHolidays=["SE"])
    payroll.wait_until("2028-01-02T00:00:00Z")
    counted = missed(payroll) + payroll.status["counters"]["unknown"]  # A call leaves no trace to ask.
    assert (days(payroll), counted) == ((["12-30"], 0) if upgraded == "12-29T20" else ([], 1))


@pytest.mark.parametrize(
    "when",
    [
        {"businessDay": "last"},
        {"businessDay": 1},
        *({"dayOfMonth": day, "onClosedDay": rule} for day in (29, 30, 31) for rule in ("Next", "Previous")),
    ],
    ids=str,
)
def test_a_new_leader_with_another_weekend_runs_or_counts_each_month_once(when):
    """29 January 2027 is a Friday. Israel works on the Sunday instead."""
    for day in ("01-28", "01-29", "01-30", "01-31", "02-01"):
        monthly = using({}, "2027-01-28T00:00:00.500Z", **MONTHLY, **when)
        monthly.wait_until(f"2027-{day}T20:00:00Z").outage(20)
        write_calendar(monthly, publicHolidays=["IL"])
        monthly.wait_until("2027-02-03T00:00:00Z")
        assert len(monthly.slots) + missed(monthly) == 1, (day, monthly.slots)


def test_an_edit_that_changes_none_of_its_slots_costs_an_object_no_write():
    weekly = using({}, every="week", daysOfWeek=["fri"]).wait(60)
    writes = weekly.writes
    write_calendar(weekly, closed=["2027-03-02"])
    assert weekly.wait(60).writes == writes


def test_an_edit_keeps_a_slot_that_spread_delays_unless_it_closes_that_day():
    for closed, expected in (("2027-03-02", ["03-01"]), ("2027-03-01", [])):
        spread = using({}, at="09:00", spread="12h").wait_until("2027-03-01T09:00:01Z")
        assert spread.slots == []
        write_calendar(spread, closed=[closed])
        assert (days(spread.wait(DAY / 2)), missed(spread)) == (expected, 1 - len(expected))


@ACTIONS
@pytest.mark.parametrize(("catch_up", "expected"), [("All", ["03-01", "03-04"]), ("Latest", ["03-04"])])
def test_an_edit_during_an_outage_drops_no_slot_that_both_versions_hold(action, catch_up, expected):
    daily = using({"closed": ["2027-03-03"]}, at="09:00", catchUp=catch_up, **action)
    daily.wait(60).outage(4.5 * DAY)
    write_calendar(daily.wait(DAY), closed=["2027-03-02", "2027-03-05"])
    daily.wait(4 * DAY)
    # The slots of the 2nd, 3rd and 5th belong to one version only, and nobody saw when the edit came.
    assert (sorted(days(daily)), missed(daily)) == (expected, 5 - len(expected))


def test_an_edit_that_moves_payday_into_the_past_is_told_and_not_fired():
    payroll = using({}, "2027-03-29T00:00:00Z", every="month", businessDay="last", at="18:00")
    write_calendar(payroll.wait_until("2027-03-31T08:00:00Z"), closed=["2027-03-31"])
    assert (payroll.wait(DAY).slots, missed(payroll)) == ([], 1)
    assert "moved the slot into the past" in payroll.status["recentProblems"][0]["message"]


@pytest.mark.parametrize(
    ("when", "before", "after", "following"),
    [
        ({"businessDay": "last"}, ["2027-03-25/2027-03-31"], [], "04-30"),
        ({"businessDay": "last", "months": [3, 9]}, ["2027-03-25/2027-03-31"], ["2027-03-31"], "09-30"),
        ({"dayOfMonth": 26, "onClosedDay": "Previous"}, ["2027-03-25/2027-03-26"], ["2027-03-26"], "04-26"),
        ({"dayOfMonth": 24, "onClosedDay": "Next"}, [], ["2027-03-24"], "04-26"),
    ],
)
def test_an_edit_that_moves_payday_after_it_has_run_does_not_pay_twice(when, before, after, following):
    payroll = using({"closed": before}, "2027-03-23T00:00:00Z", every="month", **when).wait(1.5 * DAY)
    write_calendar(payroll, closed=after)
    payroll.wait(60).crash()
    write_calendar(payroll.wait(60), closed=[*after, "2027-03-30"])
    assert (days(payroll.wait(9 * DAY)), missed(payroll)) == (["03-24"], 0)
    assert payroll.status["nextRunTime"][5:10] == following


def test_closing_a_day_between_two_of_its_slots_moves_only_the_later_one():
    twice = using({}, crons=["0 9 1 * *", "0 17 1 * *"], onClosedDay="Next").wait(DAY / 2)
    write_calendar(twice, closed=["2027-03-01"])
    assert twice.wait(2 * DAY).slots == ["2027-03-01T09:00:00Z", "2027-03-02T17:00:00Z"]


def test_a_day_that_is_opened_has_its_run_though_its_slot_had_met_an_earlier_one():
    daily = using({}, "2027-03-05T00:00:00Z", at="09:00", onClosedDay="Previous").wait(DAY / 2)
    write_calendar(daily, open=["2027-03-06"])
    assert days(daily.wait(2 * DAY)) == ["03-05", "03-06"]


@pytest.mark.parametrize("seed", range(12))
def test_through_edits_and_outages_each_slot_that_every_version_holds_runs_once(seed):
    rng, dates = random.Random(seed), [date(2027, 3, 1) + timedelta(each) for each in range(12)]
    versions = [{str(day) for day in rng.sample(dates, 2)} for _ in range(4)]
    action = rng.choice([{"jobTemplate": JOB}, {"queue": QUEUE}])
    subject = using({"weekend": [], "closed": [*versions[0]]}, every="12h", catchUp="All", **action)
    edits = [(0, versions[0])]
    for closed in versions[1:]:
        subject.wait_until(
            stamp((subject.world.now // DAY + 1) * DAY + rng.choice([-1, -0.05, 0, 0.05, 9000]))
        )
        rng.choice([subject.crash, lambda: subject.outage(2 * DAY), lambda: subject.freeze(20), tuple])()
        write_calendar(subject, weekend=[], closed=[*closed])
        edits.append((subject.world.now, closed))
        subject.wait(2.2 * DAY)
    subject.wait_until("2027-03-13T00:00:30Z")

    slots = [f"{day}T{hour}:00:00Z" for day in dates for hour in ("00", "12")][1:]
    assert len(set(subject.slots)) == len(subject.slots)
    assert {slot for slot in slots if all(slot[:10] not in each for each in versions)} <= {*subject.slots}
    for slot in subject.slots:
        in_force = ([each for at, each in edits if at <= instant(slot) - lag][-1] for lag in (0, 1))
        assert any(slot[:10] not in closed for closed in in_force), slot


def test_a_missing_calendar_stalls_its_users_and_their_slots_are_counted():
    daily = using(None, at="09:00", onFailure={"http": HTTP}).wait(3.5 * DAY)
    assert daily.condition("Stalled")["status"] == "True"
    assert says(daily) == (
        "CalendarUnusable",
        "Calendar ns/office does not exist; create it, or correct the name in calendar",
    )
    assert (daily.slots, missed(daily)) == ([], 3)
    assert [each for each in daily.executions if each.origin != "schedule"]
    write_calendar(daily)
    assert (days(daily.wait(60)), missed(daily), says(daily)[0]) == (["03-04"], 3, "Scheduled")


def test_an_object_that_is_applied_just_before_its_calendar_is_never_stalled():
    daily = using(None, at="09:00")
    assert daily.writes == 0
    write_calendar(daily)
    assert (says(daily.wait(10))[0], daily.writes) == ("Scheduled", 1)


def test_a_slot_that_waited_for_the_calendar_does_not_run_if_its_day_is_closed():
    daily = using(None, at="09:00").wait(DAY / 2)
    write_calendar(daily, closed=["2027-03-01"])
    assert (days(daily.wait(DAY)), missed(daily)) == (["03-02"], 1)


def test_a_moved_slot_survives_a_calendar_that_is_deleted_and_created_again():
    closed = {"closed": ["2027-03-03"]}
    moved = using(closed, every="week", daysOfWeek=["wed"], onClosedDay="Previous").wait(60)
    moved.world.delete("calendars", "office")
    moved.wait(60).crash()
    assert moved.wait(DAY + 60).slots == []
    write_calendar(moved, **closed)
    assert (days(moved.wait(3 * DAY)), missed(moved)) == (["03-02"], 0)


def test_an_invalid_calendar_stalls_its_users_with_its_fault():
    reason, message = says(using({"publicHolidays": ["DE-XX"]}, at="09:00").wait(5))
    assert (reason, "'DE-XX' is unknown" in message) == ("CalendarUnusable", True)


def test_a_cadence_with_no_open_day_says_so_and_comes_back_with_an_edit():
    sundays = using({}, every="week").wait(10 * DAY)
    assert says(sundays) == ("NoMoreSlots", "the Calendar closes every day that would have a slot")
    write_calendar(sundays, weekend=[])
    assert days(sundays.wait(5 * DAY)) == ["03-14"]


def test_a_backfill_leaves_closed_days_out():
    daily = using({}, at="09:00")
    daily.annotate({names.BACKFILL: "2027-02-26T00:00:00Z/2027-02-28T23:00:00Z/a"})
    assert [stamp(each.slot) for each in daily.wait(60).executions] == ["2027-02-26T09:00:00Z"]


def test_an_edit_does_not_move_once_after_it_has_run():
    single = using({"closed": ["2027-03-03"]}, once="2027-03-03T09:00", onClosedDay="Previous").wait(
        1.5 * DAY
    )
    write_calendar(single)
    single.wait(60).crash()
    assert (days(single.wait(3 * DAY)), says(single)[0]) == (["03-02"], "NoMoreSlots")


@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": QUEUE}], ids=["job", "queue"])
@pytest.mark.parametrize("steps", range(6))
def test_once_does_not_repeat_after_a_restart(action, steps):
    single = Simulation({"once": "2027-03-01T00:01", **action}).wait(59)
    single.crash_after(steps)
    single.wait(120).outage(600)
    assert single.wait(3600).slots == ["2027-03-01T00:01:00Z"]
    assert says(single) == ("NoMoreSlots", "the last slot has passed")


@ACTIONS
def test_once_that_is_created_two_seconds_ahead_runs_though_it_is_seen_late(action):
    cluster = Simulation({"every": "day", **action}).wait(60)
    cluster.stale("objects", 20)
    single = cluster.add("y", {"once": stamp(int(cluster.world.now) + 2), **action})
    cluster.wait(60)
    assert single.slots == ["2027-03-01T00:01:02Z"]


def rewrite(subject, once):
    """An edit, dated as the API server dates it."""
    body = subject.body
    entry = {"manager": "git", "time": stamp(int(subject.world.now)), "fieldsV1": {"f:spec": {}}}
    metadata = {
        **body["metadata"],
        "generation": body["metadata"]["generation"] + 1,
        "managedFields": [entry],
    }
    subject.world.store("objects", body, metadata=metadata, spec={**body["spec"], "once": once})


@ACTIONS
@pytest.mark.parametrize(
    "delay", [lambda s: s.stale("objects", 20), Simulation.crash], ids=["watch", "failover"]
)
def test_once_that_is_edited_two_seconds_ahead_runs_though_it_is_seen_late(action, delay):
    single = Simulation({"once": "2027-03-01T00:00:10", **action}).wait(60)
    delay(single)
    rewrite(single, "2027-03-01T00:01:02")
    assert single.wait(60).slots == ["2027-03-01T00:00:10Z", "2027-03-01T00:01:02Z"]
    assert missed(single) == 0


def test_once_that_had_passed_never_fires_and_says_so():
    created = Simulation({"once": "2027-02-28T23:59:59", "queue": QUEUE}).wait(60)
    edited = Simulation({"once": "2027-04-01T00:00", "queue": QUEUE}).wait(60)
    rewrite(edited, "2027-03-01T00:00:59")
    paused = Simulation({"once": "2027-04-01T00:00", "queue": QUEUE}, annotations={names.PAUSED: "x"}).wait(5)
    rewrite(paused, "2027-03-01T00:00:30")
    paused.wait(60).world.store(
        "objects", paused.body, metadata={**paused.body["metadata"], "annotations": {}}
    )
    for each in (created, edited, paused):
        assert (each.wait(60).slots, says(each)[0]) == ([], "AlreadyPassed")


def test_a_new_leader_follows_an_awaited_run_while_its_calendar_is_missing():
    daily = using({}, at="09:00", queue={**QUEUE, "driver": "bullmq", "awaitResult": True})
    daily.world.job_time = 600
    daily.wait_until("2027-03-01T09:01:00Z").world.delete("calendars", "office")
    daily.wait(10).crash()
    daily.wait(700)

    assert says(daily)[0] == "CalendarUnusable"
    assert (daily.status["active"], daily.status["counters"]["succeeded"]) == ([], 1)


@pytest.mark.parametrize(("in_doubt", "counter"), [(False, "missed"), (True, "unknown")])
def test_a_call_that_an_absent_calendar_kept_back_is_not_in_doubt_after_a_failover(in_doubt, counter):
    payroll = using({}, every="hour", http=HTTP)
    payroll.wait_until("2027-03-01T00:59:58Z")
    if in_doubt:  # The slot comes while this leader may still be launching.
        payroll.crash()
    payroll.world.delete("calendars", "office")
    payroll.wait_until("2027-03-01T01:10:00Z").crash()
    counters = payroll.wait_until("2027-03-01T02:01:00Z").status["counters"]
    assert {name: count for name, count in counters.items() if count} == {counter: 1}
