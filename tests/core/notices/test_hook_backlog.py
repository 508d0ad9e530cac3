"""Runs that end faster than their hook takes the notices. All on virtual time."""

import pytest

from basalt.api.instant import instant
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

YESTERDAY = {"basalt/backfill": "2027-02-28T00:00:00Z/2027-02-28T23:55:00Z/a"}


def outrunning(call_time, **spec):
    simulation = Simulation({"every": "5m", "queue": QUEUE, "onSuccess": {"http": HTTP}, **spec})
    simulation.world.call_time = call_time
    return simulation.wait(5)


def slots_of(simulation, *origins):
    return sorted(each.slot for each in simulation.executions if each.origin in origins)


def assert_every_run_was_told(simulation, runs):
    assert len(slots_of(simulation, "schedule", "backfill")) == runs
    assert sorted(set(slots_of(simulation, "onSuccess"))) == slots_of(simulation, "schedule", "backfill")
    assert not simulation.status["recentProblems"]


@pytest.mark.parametrize("hook", [{"http": HTTP}, {"jobTemplate": JOB}])
def test_a_backfill_waits_for_its_hook_and_says_so(hook):
    simulation = outrunning(0.2, onSuccess=hook)
    simulation.world.job_time = 10
    simulation.annotate(YESTERDAY)
    reasons = {run.get("reason") for _ in range(20) for run in simulation.wait(0.5).status["waiting"]}
    assert "WaitingForHook" in reasons
    assert len(simulation.status["ledger"]["outbox"]) < 25

    assert_every_run_was_told(simulation.wait(280), 288)


def test_a_slot_that_is_on_time_does_not_wait_for_the_hook():
    simulation = outrunning(2)
    simulation.annotate(YESTERDAY)
    simulation.wait(200).crash()
    simulation.wait(100)
    (live,) = (each for each in simulation.executions if each.origin == "schedule")
    assert simulation.status["backfill"]["finished"] < 288
    assert live.at - live.slot < 0.5

    assert_every_run_was_told(simulation.wait(500), 290)


@pytest.mark.parametrize("back_at", ["12:00:30", "12:04:30"])
def test_a_catch_up_loses_no_notice_and_no_slot_to_one_that_comes_meanwhile(back_at):
    simulation = outrunning(1, catchUp="All")
    simulation.outage(instant(f"2027-03-01T{back_at}Z") - simulation.world.now)
    simulation.wait_until(f"2027-03-01T{back_at}Z").wait(20)
    assert len(slots_of(simulation, "schedule")) < 50

    assert_every_run_was_told(simulation.wait_until("2027-03-01T12:09:00Z"), 145)


def test_a_backfill_outlasts_a_short_outage_of_its_hook():
    simulation = outrunning(0.2)
    simulation.disturb("http", "refused", 100)
    simulation.annotate(YESTERDAY)

    assert len(set(slots_of(simulation.wait(280), "onSuccess"))) == 288


def test_a_backfill_stops_waiting_for_a_hook_that_is_down():
    simulation = outrunning(0.2)
    simulation.disturb("http", "refused", 3600)
    simulation.annotate(YESTERDAY)
    status = simulation.wait(600).status

    assert status["backfill"]["finished"] == 288
    assert len(status["ledger"]["outbox"]) <= 50
    assert status["recentProblems"][0]["reason"] == "HookFailed"
