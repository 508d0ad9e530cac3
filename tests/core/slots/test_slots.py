"""Which slots run, through clock changes, outages and edits. All on virtual time."""

from collections import Counter

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from basalt.core.identity import spread_offset
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

ACTIONS = pytest.mark.parametrize(
    "action", [{"jobTemplate": JOB}, {"queue": QUEUE}, {"http": HTTP}], ids=lambda a: next(iter(a))
)


def counted(simulation):
    return {name: count for name, count in simulation.status["counters"].items() if count}


def test_a_fixed_time_in_the_autumn_fold_runs_once_though_the_operator_restarts_between_its_passes():
    daily = Simulation(
        {"cron": "0 2 * * *", "timeZone": "Europe/Berlin", "jobTemplate": JOB}, "2023-10-28T22:00:00Z"
    )
    daily.wait_until("2023-10-29T00:30:00Z").outage(10)
    daily.wait_until("2023-10-29T12:00:00Z")

    assert daily.slots == ["2023-10-29T00:00:00Z"]
    assert daily.status["nextRunTime"] == "2023-10-30T01:00:00Z"


def test_an_hourly_cadence_runs_in_both_passes_of_the_fold():
    hourly = Simulation(
        {"every": "hour", "timeZone": "Europe/Berlin", "queue": QUEUE}, "2023-10-28T23:30:00Z"
    )
    assert hourly.wait(2 * 3600).slots == ["2023-10-29T00:00:00Z", "2023-10-29T01:00:00Z"]


def test_a_fixed_time_in_the_spring_gap_runs_when_the_gap_ends():
    daily = Simulation(
        {"cron": "30 2 * * *", "timeZone": "America/New_York", "queue": QUEUE}, "2021-03-14T00:00:00Z"
    )
    assert daily.wait(2 * 86400).slots == ["2021-03-14T07:00:00Z", "2021-03-15T06:30:00Z"]


def test_an_evening_slot_keeps_its_wall_time_after_the_clocks_go_back():
    daily = Simulation(
        {"cron": "0 20 * * *", "timeZone": "Europe/Paris", "queue": QUEUE}, "2022-10-29T22:00:00Z"
    )
    assert daily.wait(3 * 86400).slots == [
        "2022-10-30T19:00:00Z",
        "2022-10-31T19:00:00Z",
        "2022-11-01T19:00:00Z",
    ]


def test_days_of_the_month_or_a_weekday_run_on_either_and_status_says_so():
    both = Simulation({"cron": "0 18 1-7,15-21 * TUE", "queue": QUEUE}, "2024-07-01T00:00:00Z").wait(
        31 * 86400
    )

    assert [int(slot[8:10]) for slot in both.slots] == [*range(1, 8), 9, *range(15, 22), 23, 30]
    assert " or " in both.status["cadence"]


@pytest.mark.parametrize("unseen", [False, True], ids=["watched", "during a restart"])
def test_an_edit_of_the_cadence_fires_no_slot_from_before_it(unseen):
    edited = Simulation({"cron": "0 21 * * tue,fri", "jobTemplate": JOB}, "2024-01-30T00:00:00Z")
    edited.wait_until("2024-02-02T08:05:00Z")
    if unseen:
        edited.outage(30)
    edited.edit(cron="0 23 * * wed,sun")
    edited.wait(5 * 3600).outage(60)
    edited.wait_until("2024-02-05T00:00:00Z")

    assert edited.slots == ["2024-01-30T21:00:00Z", "2024-02-04T23:00:00Z"]
    assert counted(edited) == {"started": 2, "succeeded": 2}


@pytest.mark.parametrize("how", ["suspend", "annotation"])
def test_resuming_does_not_fire_the_slot_that_passed_meanwhile(how):
    def halt(on):
        hourly.edit(suspend=on) if how == "suspend" else hourly.annotate(
            {names.PAUSED: "incident" if on else None}
        )

    hourly = Simulation({"cron": "45 * * * *", "jobTemplate": JOB}, "2027-03-01T10:00:00Z")
    hourly.wait(43 * 60)
    halt(True)
    hourly.wait(7 * 60)
    assert hourly.condition("Ready")["status"] == "True"
    assert "nextRunTime" not in hourly.status
    halt(False)

    assert hourly.wait(3600).slots == ["2027-03-01T11:45:00Z"]
    assert counted(hourly) == {"started": 1, "succeeded": 1}


@ACTIONS
def test_after_an_outage_the_newest_slot_runs_and_the_rest_are_missed(action):
    minutely = Simulation({"cron": "* * * * *", **action}, "2027-03-01T21:59:30Z")
    minutely.wait(60).outage(8 * 3600)
    minutely.wait_until("2027-03-02T06:01:30Z")

    assert minutely.slots == ["2027-03-01T22:00:00Z", "2027-03-02T06:00:00Z", "2027-03-02T06:01:00Z"]
    assert counted(minutely) == {"started": 3, "succeeded": 3, "missed": 479}
    assert [(each["reason"], each["count"]) for each in minutely.status["recentProblems"]] == [
        ("Superseded", 479)
    ]


@pytest.mark.parametrize(("catch_up", "runs"), [("Latest", 1), ("All", 1000)])
def test_a_year_of_a_one_second_cadence_is_counted_exactly(catch_up, runs):
    spec = {
        "every": "1s",
        "timeZone": "Europe/Berlin",
        "notAfter": "2028-01-01T00:00:00Z",
        "catchUp": catch_up,
    }
    secondly = Simulation({**spec, "queue": QUEUE}, "2027-01-01T00:00:00.100Z")
    secondly.wait(0.5).outage(10)
    secondly.step_clock(366 * 86400)
    secondly.wait(300)

    assert counted(secondly) == {"started": runs, "succeeded": runs, "missed": 365 * 86400 - runs}
    assert secondly.slots[-1] == "2028-01-01T00:00:00Z"
    assert secondly.condition("Ready")["reason"] == "NoMoreSlots"


@ACTIONS
def test_catching_up_on_all_runs_each_slot_oldest_first(action):
    hourly = Simulation({"every": "hour", "catchUp": "All", **action}, "2027-03-01T00:30:00Z")
    hourly.wait(1).outage(5 * 3600)
    hourly.wait(5 * 3600 + 60)

    in_order = sorted if "http" in action else list  # Calls are begun in order, and go side by side.
    assert in_order(hourly.slots) == [f"2027-03-01T0{hour}:00:00Z" for hour in range(1, 6)]


def test_an_edit_that_an_outage_hides_misses_the_slots_and_says_so():
    nightly = Simulation({"at": "02:00", "jobTemplate": JOB}, "2027-03-01T00:00:00Z")
    nightly.wait(3600).outage(2 * 3600)
    nightly.wait(5400).edit(at="04:00")
    nightly.wait(86400 / 2)

    assert nightly.slots == ["2027-03-01T04:00:00Z"]
    (problem,) = nightly.status["recentProblems"]
    assert (problem["reason"], problem["scheduledAt"]) == ("DefinitionChanged", "2027-03-01T02:00:00Z")


def test_a_suspension_and_resumption_that_an_outage_hides_fires_nothing():
    nightly = Simulation({"at": "02:00", "queue": QUEUE}, "2027-03-01T00:00:00Z")
    nightly.wait(3600).outage(2 * 3600)
    nightly.edit(suspend=True)
    nightly.wait(5400).edit(suspend=None)

    assert nightly.wait(7200).slots == []
    assert counted(nightly) == {"missed": 1}


def test_another_edit_during_an_outage_drops_no_slot():
    nightly = Simulation({"at": "02:00", "queue": QUEUE}, "2027-03-01T00:00:00Z")
    nightly.wait(3600).outage(2 * 3600)
    nightly.edit(queue={**QUEUE, "name": "elsewhere"})

    assert nightly.wait(3 * 3600).slots == ["2027-03-01T02:00:00Z"]


@pytest.mark.parametrize("with_status", [False, True])
def test_a_restored_object_fires_no_earlier_slot(with_status):
    hourly = Simulation({"every": "hour", "catchUp": "All", "jobTemplate": JOB}, "2027-03-01T00:30:00Z")
    hourly.wait(3600).outage(4 * 3600)
    hourly.wait(4 * 3600 - 60).restore(with_status)

    assert hourly.wait(3600).slots == ["2027-03-01T01:00:00Z", "2027-03-01T06:00:00Z"]


def test_a_slot_past_its_starting_deadline_is_missed():
    hourly = Simulation(
        {"every": "hour", "startingDeadline": "5m", "jobTemplate": JOB}, "2027-03-01T00:30:00Z"
    )
    hourly.wait(1).outage(36 * 60)

    assert hourly.wait(40 * 60).slots == []
    assert hourly.status["recentRuns"][0]["reason"] == "DeadlinePassed"


def test_spread_delays_the_launch_and_keeps_the_nominal_slot_across_a_restart():
    spread = Simulation({"cron": "*/10 * * * *", "spread": "10m", "queue": QUEUE}, "2027-03-01T00:05:00Z")
    spread.wait(1800).outage(7)
    spread.wait(1800)

    assert {int(each.at - each.slot) for each in spread.world.executions} == {spread_offset("ns", "x", 600)}
    assert spread.slots[:2] == ["2027-03-01T00:10:00Z", "2027-03-01T00:20:00Z"]


def test_spread_shares_a_herd_out_evenly():
    per_minute = Counter(spread_offset("team", f"sync-{number}", 600) // 60 for number in range(2000))

    assert sorted(per_minute) == list(range(10))
    assert all(160 <= launches <= 240 for launches in per_minute.values())


def test_a_clock_that_is_far_behind_the_served_slots_stalls_the_object():
    minutely = Simulation({"every": "minute", "queue": QUEUE})
    minutely.step_clock(86400)
    minutely.wait(90).step_clock(-86400)
    served = minutely.slots
    minutely.run_now()

    assert minutely.wait(120).slots == served
    assert minutely.condition("Stalled")["reason"] == "ClockBehind"
    assert stamp(int(minutely.world.now) + 86400)[:10] in minutely.condition("Stalled")["message"]


def test_a_date_that_never_comes_stalls_the_object():
    never = Simulation({"cron": "0 0 31 4 *", "jobTemplate": JOB}).wait(1)

    assert never.condition("Stalled")["status"] == "True"
    assert never.condition("Stalled")["message"].startswith("CRON_INVALID")
    assert never.condition("Ready")["status"] == "False"


def test_slots_are_still_counted_while_the_action_is_invalid():
    broken = Simulation({"every": "minute", "queue": {"name": "no-url"}}).wait(190)

    assert counted(broken) == {"missed": 2}
    broken.edit(queue=QUEUE)
    assert broken.wait(5).slots == ["2027-03-01T00:03:00Z"]


@ACTIONS
def test_a_restart_writes_nothing_to_an_unchanged_object(action):
    hourly = Simulation({"every": "hour", **action}).wait(3700)
    writes = hourly.writes
    hourly.outage(30)

    assert hourly.wait(600).writes == writes
