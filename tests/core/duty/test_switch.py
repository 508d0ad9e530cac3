"""A fleet of two clusters on virtual time: which of them serves each slot, and under which id."""

from itertools import pairwise

import pytest

from basalt.api import names
from basalt.api.instant import instant, stamp
from rig.simulation.by_hand import at
from rig.simulation.cron_job import CronJob
from rig.simulation.fleet import LONG_AGO, MIDNIGHT, Region, two_regions
from rig.simulation.rows import AMQP, SOURCE
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation
from rig.simulation.together import AWAITED

SWEEP = {"find": {"http": {"url": "http://stuck"}}, "redispatch": {"queue": QUEUE}}
ACTIONS = {
    "job": {"jobTemplate": JOB},
    "staged": {"jobTemplate": JOB, "stageAhead": "30s"},
    "redis": {"queue": QUEUE},
    "amqp": {"queue": AMQP},
    "awaited": {"queue": AWAITED},
    "http": {"http": HTTP},
}
every_action = pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
MINUTELY = {"every": "minute"}


def minute(number):
    return MIDNIGHT + 60 * number


def minutes(subject, origins=("schedule",)):
    return [(each.slot - MIDNIGHT) / 60 for each in subject.executions if each.origin in origins]


def rows_got(region):
    return sorted(
        (slot - MIDNIGHT) // 60 * 10 + number for number, _, slot, _ in region.world.table.deliveries
    )


def counters(region):
    return {name: count for name, count in region.status["counters"].items() if count}


def ready(subject):
    return subject.condition("Ready")["reason"]


def switch(east, west, moment):
    east.roll_out(east.duty.start, moment)
    west.roll_out(moment)


@every_action
@pytest.mark.parametrize("ahead", [-9, 9])
def test_a_planned_switch_and_the_way_back_give_each_slot_to_one_cluster(action, ahead):
    east, west = two_regions(MINUTELY | action, ahead)
    switch(at(east, "00:01:20"), west, minute(3))
    at(east, "00:02:15")
    assert (ready(east), ready(west), west.status["nextRunTime"]) == (
        "Scheduled",
        "Standby",
        stamp(minute(3)),
    )
    at(east, "00:04:20")
    assert (ready(east), ready(west)) == ("Standby", "Scheduled")
    switch(west, east, minute(6))
    at(east, "00:07:30")
    assert (minutes(east), minutes(west)) == ([1, 2, 6, 7], [3, 4, 5])
    assert (counters(east), counters(west)) == (
        {"started": 4, "succeeded": 4},
        {"started": 3, "succeeded": 3},
    )
    assert len({each.run_id.split("-")[0] for each in (*east.executions, *west.executions)}) == 1


def test_the_first_slot_of_a_switch_is_staged_in_the_new_cluster_alone():
    east, west = two_regions(MINUTELY | ACTIONS["staged"])
    at(east, "00:01:40")
    assert (len(east.world.gated_pods), len(west.world.gated_pods)) == (1, 0)
    switch(east, west, minute(2))
    at(east, "00:01:59")
    assert (len(east.world.gated_pods), len(west.world.gated_pods), minutes(west)) == (0, 1, [])
    at(east, "00:02:01")
    assert (minutes(east), minutes(west)) == ([1], [2])


def test_the_first_message_of_a_switch_is_prepared_ahead_of_its_slot():
    east, west = two_regions(MINUTELY | {"queue": QUEUE})
    switch(at(east, "00:01:20"), west, minute(2))
    at(east, "00:01:59")
    (entry,) = west.leader.controller.cache.entries.values()
    assert entry.prepared.at == entry.wake_at == minute(2)


@pytest.mark.parametrize("action", [{"queue": QUEUE}, {"http": HTTP}, {"jobTemplate": JOB}])
def test_after_a_disaster_the_slots_since_from_are_an_outage(action):
    east, west = two_regions(MINUTELY | action)
    every = west.add("all", MINUTELY | action | {"catchUp": "All"})
    at(east, "00:02:30").go_down()
    at(west, "00:06:30").roll_out(minute(3))
    at(west, "00:07:30")
    assert (minutes(west), sorted(minutes(every))) == ([6, 7], [3, 4, 5, 6, 7])
    assert counters(west) == {"started": 2, "succeeded": 2, "missed": 3}


def test_calls_that_a_former_standby_never_sent_are_missed_and_not_unknown():
    east = Region("east", MINUTELY | {"http": HTTP}, LONG_AGO, minute(1) + 30)
    at(east, "00:06:30").roll_out(minute(4)).wait(10)
    assert counters(east) == {"started": 2, "succeeded": 2, "missed": 2}


def test_a_from_that_stays_in_git_fires_nothing_twice_and_nothing_from_before_an_object():
    spec = MINUTELY | {"jobTemplate": JOB, "catchUp": "All"}
    west = Region("west", spec)
    late = at(west, "00:02:30").add("late", spec)
    at(west, "00:04:30").roll_out(LONG_AGO + 1)
    at(west, "00:05:30").roll_out(LONG_AGO + 1).wait(10)
    assert (minutes(west), minutes(late)) == ([1, 2, 3, 4, 5], [3, 4, 5])


@pytest.mark.parametrize("off", [{"start": LONG_AGO, "until": minute(2)}, {}], ids=["until", "no from"])
def test_duty_that_is_regained_without_a_new_from_catches_up_nothing(off):
    east = Region("east", MINUTELY | {"jobTemplate": JOB, "catchUp": "All"}, LONG_AGO)
    at(east, "00:01:30").roll_out(**off)
    at(east, "00:05:30").roll_out(LONG_AGO)
    at(east, "00:06:30")
    assert (minutes(east), counters(east)) == ([1, 6], {"started": 2, "succeeded": 2})


def test_a_planned_from_can_be_moved_into_the_past():
    west = Region("west", MINUTELY | {"queue": QUEUE, "catchUp": "All"}, minute(60))
    at(west, "00:04:30").roll_out(minute(3)).wait(5)
    assert minutes(west) == [3, 4]


def test_slots_that_an_edit_in_the_standby_has_passed_are_counted_and_not_fired():
    west = Region("west", MINUTELY | {"jobTemplate": JOB, "catchUp": "All"})
    at(west, "00:04:30").edit(every=None, cron="* * * * *", timeZone="Europe/Berlin")
    at(west, "00:05:30")
    assert counters(west) == {}
    west.roll_out(minute(3)).wait(10)
    assert (minutes(west), counters(west)["missed"]) == ([5], 2)


def test_slots_before_until_that_no_operator_came_to_are_run_late_or_counted():
    for then, expected, missed in ((LONG_AGO, [1, 2, 3], None), (minute(9), [1], 2)):
        east = Region("east", MINUTELY | {"jobTemplate": JOB, "catchUp": "All"}, LONG_AGO, minute(4))
        at(east, "00:01:30").go_down()
        at(east, "00:06:30").roll_out(then, minute(4) if then == LONG_AGO else None).wait(20)
        assert (minutes(east), counters(east).get("missed")) == (expected, missed)


def test_a_backlog_outlasts_the_switch():
    east, west = two_regions(MINUTELY | {"queue": QUEUE, "catchUp": "All"})
    switch(at(east, "00:01:20"), west, minute(4))
    east.disturb("queue", "refused", 300)
    at(east, "00:06:10")
    assert (minutes(west), ready(east)) == ([4, 5, 6], "Blocked")
    at(east, "00:06:59")
    assert (minutes(east), ready(east)) == ([1, 2, 3], "Standby")


def test_a_cluster_that_comes_back_gives_up_the_waiting_slots_that_are_now_anothers():
    east = Region("east", MINUTELY | {"jobTemplate": JOB, "catchUp": "All"}, LONG_AGO)
    east.disturb("jobs", "refused", 200)
    at(east, "00:03:10").go_down()
    at(east, "00:06:00").roll_out(LONG_AGO, minute(2)).wait(30)
    assert (minutes(east), counters(east)) == ([1], {"started": 1, "succeeded": 1})


@pytest.mark.parametrize(
    ("action", "repeats"), [({"queue": QUEUE}, 1), ({"jobTemplate": JOB}, 2), (SWEEP, 2)]
)
def test_with_both_on_duty_a_job_or_a_sweep_repeats_and_a_message_does_not(action, repeats):
    east, west = two_regions(MINUTELY | action, ahead=0.01)
    at(west.roll_out(LONG_AGO), "00:05:30")
    runs = {(e.slot, e.uid) for region in (east, west) for e in region.executions}
    assert len(runs) == 5 * repeats == counters(east).get("succeeded", 0) + counters(west).get("succeeded", 0)
    assert not {"missed", "unknown"} & {*counters(east), *counters(west)}


def test_what_is_numbered_in_one_cluster_hides_nothing_of_the_others():
    east, west = two_regions({"every": "day", "queue": QUEUE})
    sweeps = [region.add("sweep", MINUTELY | SWEEP) for region in (east, west)]
    for token in "abc":
        east.wait(5).annotate({names.RUN_NOW: token})
    switch(at(east, "00:03:20"), west, minute(4))
    at(west, "00:04:10").run_now()
    west.wait(5)
    assert (len(east.executions), len(west.executions)) == (3, 1)
    assert [minutes(each, ["item"]) for each in sweeps] == [[1] * 3 + [2] * 3 + [3] * 3, [4] * 3]


@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": AWAITED}])
def test_a_slot_is_retried_after_the_switch_where_it_began_under_the_fleets_id(action):
    east, west = two_regions({"cron": "*/5 * * * *", "retry": {"attempts": 3, "delay": "40s"}} | action)
    east.world.job_fails = True
    switch(at(east, "00:04:00"), west, minute(5) + 10)
    at(east, "00:05:30").crash()
    at(east, "00:06:10")
    assert ready(east) == "Retrying"
    east.world.job_fails = False
    at(east, "00:09:00")
    first = east.executions[0].run_id
    assert [each.run_id for each in east.executions] == [first, f"{first}t2", f"{first}t3"]
    assert (counters(east)["succeeded"], ready(east), west.executions) == (1, "Standby", [])


@pytest.mark.parametrize("action", [{"queue": QUEUE}, {"queue": AMQP}, {"jobTemplate": JOB}, {"http": HTTP}])
@pytest.mark.parametrize("cron", ["", "*/2 * * * *"], ids=["one cadence", "own times"])
def test_each_row_gets_each_slot_from_one_cluster(action, cron):
    east, west = two_regions(MINUTELY | {"forEach": SOURCE, "catchUp": "All"} | action, ahead=3, rows=2)
    east.world.table.put(1, cron=cron)
    switch(at(east, "00:01:20"), west, minute(3))
    at(west, "00:04:30").go_down()
    at(east, "00:07:30").roll_out(minute(5)).wait(20)
    assert rows_got(east) == sorted([10, 20, 21, 50, 60, 61, 70, *(() if cron else (11, 51, 71))])
    assert rows_got(west) == sorted([30, 40, 41, *(() if cron else (31,))])
    assert counters(east)["succeeded"] == 5 and "missed" not in counters(east)


def test_the_new_cluster_goes_on_with_the_rows_that_a_disaster_has_cut_off():
    east, west = two_regions({"every": "hour", "forEach": SOURCE, "queue": QUEUE, "spread": "10m"}, rows=10)
    at(east, "01:03:30").go_down()
    at(west, "01:20:00").roll_out(minute(60)).wait(10)
    assert (rows_got(east), rows_got(west)) == ([*range(600, 604)], [*range(604, 610)])
    assert west.status["recentRuns"][0]["rows"]["sent"] == 10


@every_action
def test_joining_a_fleet_repeats_no_slot_that_status_lacks(action):
    east = Region("east", MINUTELY | action, joined=False)
    at(east, "00:01:50").jam_status(25)
    at(east, "00:02:05").roll_out(LONG_AGO)
    at(east, "00:02:12").crash()
    at(east, "00:04:30")
    ids = sorted({(each.slot, each.run_id) for each in east.executions})
    assert [slot for slot, _ in ids] == [minute(each) for each in (1, 2, 3, 4)]
    assert "http" in action or len(east.executions) == 4
    prefixes = [run_id.split("-")[0] for _, run_id in ids]
    assert prefixes[0] == prefixes[1] != prefixes[2] == prefixes[3]
    assert east.executions[-1].at - minute(4) < 1 and counters(east)["succeeded"] == 4


@pytest.mark.parametrize("rows", [{}, {"forEach": SOURCE}])
def test_a_cluster_that_has_only_just_joined_shares_its_mark(rows):
    east, west = two_regions(MINUTELY | {"queue": QUEUE} | rows, rows=1)
    at(east, "00:00:10").roll_out(joined=False)
    at(east, "00:02:55").roll_out(LONG_AGO)
    at(west, "00:03:30").roll_out(minute(3)).wait(10)
    assert (len(minutes(east) or rows_got(east)), minutes(west), rows_got(west)) == (3, [], [])


def test_rows_with_their_own_times_that_an_edit_in_the_standby_has_passed_are_told_of():
    west = Region("west", {"forEach": SOURCE, "queue": QUEUE})
    west.world.table.put(0, cron="2 * * * *")
    at(west, "00:04:30").edit(timeZone="Europe/Berlin")
    (problem,) = at(west, "00:05:30").roll_out(minute(1)).wait(10).status["recentProblems"]
    assert problem["outcome"] == "Missed" and "any row that was due after" in problem["message"]


def test_a_takeover_keeps_to_calendars_pauses_from_git_and_group_limits():
    daily = {"at": "01:00", "jobTemplate": JOB, "catchUp": "All"}
    west = Region("west", {"selector": {}, "maxActive": 1})
    west.world.store(
        "calendars", {"metadata": {"name": "office", "generation": 1}, "spec": {"closed": ["2027-03-03"]}}
    )
    office, paused = (
        west.add("office", daily | {"calendar": "office"}),
        west.add("paused", daily, {names.PAUSED: "git"}),
    )
    borrowed, cron_job = west.add("borrowed", {"fromCronJob": {}}), CronJob(west.world, "borrowed")
    cron_job.edit({names.HANDED_OVER: "true"}, suspend=True, schedule="0 1 * * *")
    cron_job._rest = lambda: None  # Its controller need not look at it for days on end.
    at(west, "02:00:00", day=4).roll_out(MIDNIGHT + 86400).wait(60)
    assert [slot[8:10] for slot in office.slots] == ["02", "04"]
    assert ([slot[8:10] for slot in borrowed.slots], paused.slots, ready(paused)) == (["04"], [], "Paused")
    starts = sorted(each.at for each in west.world.executions)
    assert all(later - earlier >= west.world.job_time for earlier, later in pairwise(starts))


def test_a_job_that_was_staged_before_the_fleet_is_staged_again_and_starts_on_time():
    east = Region("east", MINUTELY | ACTIONS["staged"], joined=False)
    at(east, "00:00:35").roll_out(LONG_AGO)
    at(east, "00:01:01")
    assert minutes(east) == [1]


def test_leaving_a_fleet_leaves_no_trace_and_catches_up_nothing():
    spec = MINUTELY | {"queue": QUEUE, "catchUp": "All"}
    west, alone = Region("west", spec), Simulation(spec)
    at(west, "00:03:30").roll_out(joined=False)
    at(west, "00:06:30"), at(alone, "00:06:30")
    assert [each.run_id for each in west.executions] == [each.run_id for each in alone.executions[3:]]
    assert "duty" not in west.status["ledger"]


@every_action
def test_an_object_that_is_made_again_loses_no_slot(action):
    east = Region("east", MINUTELY | action, LONG_AGO)
    at(east, "00:01:45").restore(with_status=False)
    assert minutes(at(east, "00:03:10")) == [1, 2, 3]


def test_an_object_for_every_cluster_runs_in_each_under_its_own_ids():
    regions = two_regions(MINUTELY | {"queue": QUEUE}, annotations={names.EVERY_CLUSTER: "true"})
    east, west = at(regions[0], "00:02:30"), regions[1]
    assert minutes(east) == minutes(west) == [1, 2] and ready(west) == "Scheduled"
    west.annotate({names.EVERY_CLUSTER: None})
    assert (minutes(at(west, "00:04:30")), ready(west)) == ([1, 2], "Standby")
    west.annotate({names.EVERY_CLUSTER: "true"})
    assert minutes(at(west, "00:05:30")) == [1, 2, 5]


def test_a_handed_over_cron_job_fires_in_neither_cluster_and_its_schedule_in_one():
    east, west = two_regions({"fromCronJob": {}})
    cron_jobs = [CronJob(region.world) for region in (east, west)]
    at(east, "00:00:10")
    assert ready(west) == "WaitingForCronJob"
    for each in cron_jobs:
        each.hand_over()
    switch(at(east, "00:02:20"), west, minute(4))
    assert ready(at(west, "00:03:00")) == "Standby"
    at(east, "00:05:30")
    assert (minutes(east), minutes(west), [each.slots for each in cron_jobs]) == ([1, 2, 3], [4, 5], [[], []])
    assert instant(cron_jobs[1].body["status"]["lastScheduleTime"]) == minute(5)


@every_action
def test_slots_are_not_silent_if_the_end_of_a_duty_never_reached_status(action):
    east, _ = two_regions(MINUTELY | action)
    at(east, "00:01:20").go_down()
    at(east, "00:09:20").roll_out(minute(11))
    at(east, "00:11:30")
    assert (minutes(east), counters(east)) == ([1, 11], {"started": 2, "succeeded": 2, "unknown": 1})
    assert "no more are counted up to 2027-03-01T00:09:" in east.status["recentProblems"][0]["message"]
