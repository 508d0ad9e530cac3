"""A backfill, a catch-up or a retry costs no slot that is on time. All on virtual time."""

import pytest

from basalt.api import names
from basalt.api.instant import instant
from rig.simulation.by_hand import at, cluster, finish, running
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

AWAITED = {**QUEUE, "driver": "bullmq", "awaitResult": True}
ACTIONS = {"job": {"jobTemplate": JOB}, "call": {"http": HTTP}, "awaited": {"queue": AWAITED}}
POLICIES = ("Allow", "Forbid", "Wait", "WaitLatest")
PAST_HOURS = "2027-02-28T20:00:00Z/2027-02-28T23:55:00Z/a"
ONE_PAST_SLOT = "2027-02-28T20:00:00Z/2027-02-28T20:00:00Z/a"


def taking(seconds, simulation):
    simulation.world.job_time = simulation.world.call_time = seconds
    return simulation


def lost(subject):
    return subject.status["counters"]["missed"] + subject.status["counters"]["skippedOverlaps"]


def lateness(subject, since="00:00:00"):
    start = instant(f"2027-03-01T{since}Z")
    return [e.at - e.slot for e in subject.executions if e.origin == "schedule" and e.slot >= start]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("action", ACTIONS)
def test_a_slot_waits_for_the_backfilled_run_in_its_way_and_goes_next(action, policy):
    x = taking(35, Simulation({"every": "5m", "concurrencyPolicy": policy, **ACTIONS[action]}))
    x.annotate({names.BACKFILL: PAST_HOURS})
    at(x, "00:41:00")

    assert (lost(x), len(x.slots), x.status["backfill"]["finished"]) == (0, 8, 48)
    assert max(lateness(x)) < 40
    assert policy == "Allow" or not x.world.overlaps


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("action", ACTIONS)
def test_no_slot_is_lost_to_a_catch_up(action, policy):
    spec = {"every": "minute", "catchUp": "All", "concurrencyPolicy": policy, **ACTIONS[action]}
    x = taking(35, Simulation(spec)).wait(5)
    x.outage(40 * 60)
    at(x, "01:50:50")

    assert (lost(x), len(x.slots)) == (0, 110)
    if policy == "Wait" or action == "awaited":
        assert x.slots == sorted(x.slots)
    else:
        assert max(lateness(x, "00:41:00")) < 40


def test_a_manual_run_in_the_line_of_a_catch_up_costs_no_slot():
    spec = {"every": "minute", "catchUp": "All", "concurrencyPolicy": "WaitLatest", **ACTIONS["awaited"]}
    x = taking(35, Simulation(spec)).wait(5)
    x.world.later(300, lambda: x.annotate({names.RUN_NOW: "a"}))
    x.outage(10 * 60)
    at(x, "00:40:50")

    assert (lost(x), [e.origin for e in x.executions].count("manual")) == (0, 1)


@pytest.mark.parametrize("policy", ["Forbid", "WaitLatest"])
def test_the_one_slot_that_is_caught_up_by_default_costs_none_either(policy):
    x = taking(30, Simulation({"every": "5m", "concurrencyPolicy": policy, "jobTemplate": JOB})).wait(5)
    x.outage(585)

    assert [slot[14:16] for slot in at(x, "00:11:00").slots] == ["05", "10"]


@pytest.mark.parametrize("policy", ["Forbid", "Wait", "WaitLatest"])
@pytest.mark.parametrize(
    "request_", [{names.BACKFILL: ONE_PAST_SLOT}, {names.RETRY: "2027-02-28T20:00:00Z/a"}]
)
def test_every_slot_runs_that_came_during_a_long_run_or_while_those_slots_were_worked_off(policy, request_):
    x = cluster({"every": "minute", "concurrencyPolicy": policy, "jobTemplate": JOB})
    x.annotate(request_)
    at(x, "00:10:30").crash()
    finish(taking(40, at(x, "00:25:30")))
    at(x, "01:30:50")

    assert (lost(x), len(x.slots), x.world.overlaps) == (0, 90, [])
    assert lateness(x)[-1] < 1


@pytest.mark.parametrize("policy", ["Forbid", "WaitLatest"])
def test_runs_that_outlast_their_interval_still_cost_slots_so_the_line_does_not_grow(policy):
    x = taking(150, Simulation({"every": "minute", "concurrencyPolicy": policy, "jobTemplate": JOB}))
    x.annotate({names.BACKFILL: ONE_PAST_SLOT})

    assert len(at(x, "01:00:30").status["waiting"]) <= 1
    assert lateness(x)[-1] < 60


def test_a_run_that_a_failover_made_a_few_seconds_late_gathers_no_line():
    x = cluster({"every": "minute", "concurrencyPolicy": "Forbid", "jobTemplate": JOB})
    at(x, "00:00:58").crash()

    assert (at(x, "00:30:30").status["waiting"], lost(x)) == ([], 29)


def test_under_replace_a_retry_stops_no_run():
    x = cluster({"every": "hour", "concurrencyPolicy": "Replace", "jobTemplate": JOB})
    at(x, "01:00:10").annotate({names.RETRY: "2027-02-28T20:00:00Z/a"})
    finish(x.wait(60))

    assert x.status["recentRuns"][0]["outcome"] == "Succeeded"
    assert [each.origin for each in x.executions] == ["schedule", "manual"]


def test_a_retry_waits_under_forbid_and_a_later_manual_run_does_not_move_the_mark_past_it():
    x = taking(100, Simulation({"every": "hour", "concurrencyPolicy": "Wait", "queue": AWAITED}))
    at(x, "01:00:10").annotate({names.RETRY: "2027-02-28T20:00:00Z/a"})
    x.wait(5).run_now()
    forbid = taking(100, Simulation({"every": "hour", "concurrencyPolicy": "Forbid", "queue": AWAITED}))
    at(forbid, "01:00:10").annotate({names.RETRY: "2027-02-28T20:00:00Z/a"})

    assert [each.origin for each in x.wait(400).executions] == ["schedule", "manual", "manual"]
    assert [each.origin for each in forbid.wait(400).executions] == ["schedule", "manual"]


@pytest.mark.parametrize("late", ["retry", "outage"])
def test_a_reconcilers_slot_waits_for_a_sweep_that_makes_up(late):
    x = Simulation({"every": "minute", "find": {"http": HTTP}, "redispatch": {"queue": QUEUE}})
    x.disturb("queue", "dropped", 600)  # Each of its three items then takes three seconds.
    if late == "retry":
        at(x, "00:01:55").annotate({names.RETRY: "2027-02-28T20:00:00Z/a"})
    else:
        at(x, "00:00:55").outage(60)

    assert lost(at(x, "00:02:30")) == 0
    assert x.status["lastScheduleTime"] == "2027-03-01T00:02:00Z"


def test_a_starting_deadline_still_holds_for_a_slot_that_gives_way():
    x = cluster(
        {"every": "hour", "concurrencyPolicy": "Forbid", "startingDeadline": "1m", "jobTemplate": JOB}
    )
    x.annotate({names.BACKFILL: ONE_PAST_SLOT})

    assert at(x, "01:02:00").status["recentRuns"][0]["reason"] == "DeadlinePassed"


@pytest.mark.parametrize("policy", [*POLICIES, "Replace"])
def test_no_slot_is_lost_while_another_members_backfill_has_the_groups_place(policy):
    group = cluster({"selector": {}, "maxActive": 1})
    old = group.add("old", {"at": "23:00", "jobTemplate": JOB})
    live = group.add("live", {"every": "minute", "concurrencyPolicy": policy, "jobTemplate": JOB})
    old.annotate({names.BACKFILL: "2027-02-28T23:00:00Z/2027-02-28T23:00:00Z/a"})
    taking(30, at(group, "00:10:30"))
    finish(old)

    assert (lost(at(group, "00:30:50").subjects["live"]), live.status["counters"]["succeeded"]) == (0, 30)


def test_a_groups_next_place_goes_to_a_slot_that_is_on_time_before_a_backlog():
    group = cluster({"selector": {}, "maxActive": 1})
    backlog = group.add("backlog", {"cron": "*/10 0 * * *", "catchUp": "All", "jobTemplate": JOB})
    group.add("live", {"at": "01:30", "jobTemplate": JOB})
    group.wait(5).outage(3600)
    at(group, "01:31:00")
    finish(backlog)

    assert running(group) == ["live"]


def test_a_group_that_is_too_small_for_its_members_gathers_no_line_after_a_backfill():
    group = taking(50, Simulation({"selector": {}, "maxActive": 1}))
    members = [group.add(name, {"every": "minute", "jobTemplate": JOB}) for name in "abcd"]
    members[0].annotate({names.BACKFILL: ONE_PAST_SLOT})
    taking(200, group).wait(30)
    at(taking(50, group), "01:00:30")

    assert max(len(each.status["waiting"]) for each in members) == 1
