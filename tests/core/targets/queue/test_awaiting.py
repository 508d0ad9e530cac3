"""Queue runs that end when the work does, and queues that nobody reads. All on virtual time."""

import pytest

from basalt.api import names
from basalt.core.queue_requests import Progress, Sighting
from rig.simulation.simulation import QUEUE, Simulation

BULL = {**QUEUE, "driver": "bullmq"}
AWAITED = {**BULL, "awaitResult": True}
PAGER = {"queue": {**QUEUE, "name": "alerts"}}
DAY = 86400


def schedule(job_time=2, queue=BULL, every="minute", workers=True, celery=False, **fields):
    simulation = Simulation({"every": every, "queue": queue, **fields})
    simulation.world.job_time = job_time
    simulation.world.queues.workers_are_up = workers
    simulation.world.queues.shows_running = not celery
    return simulation


def counted(simulation):
    return {
        name: count
        for name, count in simulation.status["counters"].items()
        if count and name != "skippedByLock"
    }


def latest(simulation):
    return simulation.status["recentRuns"][0]


def notices(simulation):
    return [each for each in simulation.executions if each.origin == "onFailure"]


def test_by_default_status_says_that_only_the_delivery_is_known():
    run = latest(schedule(30).wait(65))
    assert (run["outcome"], run["message"]) == ("Succeeded", "the broker has it; no result is awaited")


def test_an_awaited_run_is_active_until_the_worker_ends_and_takes_its_outcome():
    simulation = schedule(30, AWAITED, onFailure=PAGER).wait(70)
    assert (len(simulation.status["active"]), counted(simulation)) == (1, {"started": 1})
    simulation.world.job_fails = True
    assert latest(simulation.wait(25))["outcome"] == "Succeeded"
    run = latest(simulation.wait(60))
    assert (run["reason"], run["message"]) == (
        "TaskFailed",
        "the worker failed with KeyError after 3 attempts",
    )
    assert len(notices(simulation)) == 1


@pytest.mark.parametrize("policy", ["Forbid", "Wait"])
def test_with_workers_down_a_policy_keeps_one_message_in_the_queue(policy):
    simulation = schedule(workers=False, concurrencyPolicy=policy).wait(630)
    assert len(simulation.slots) == 1
    simulation.world.queues.start_workers()
    simulation.wait(100)
    assert counted(simulation)["succeeded"] == (3 if policy == "Forbid" else 12)
    assert not simulation.world.overlaps


def test_at_a_timeout_a_waiting_message_is_withdrawn_and_a_running_one_is_let_go():
    waiting = schedule(workers=False, timeout="20s").wait(85)
    assert (latest(waiting)["reason"], "withdrawn" in latest(waiting)["message"]) == ("TimedOut", True)
    assert [each.progress for each in waiting.world.queues.messages.values()] == [Progress.WITHDRAWN]
    run = latest(schedule(100, timeout="20s").wait(85))
    assert (run["reason"], "may still run" in run["message"]) == ("TimedOut", True)


def test_a_job_that_ended_while_no_operator_ran_keeps_its_outcome_past_the_timeout():
    simulation = schedule(10, every="hour", timeout="20s").wait(3603)
    simulation.outage(300)
    assert counted(simulation.wait(320)) == {"started": 1, "succeeded": 1}


@pytest.mark.parametrize("outage", [8, 100, 200])
@pytest.mark.parametrize("policy", ["Forbid", "Wait"])
def test_a_launch_that_status_never_had_is_followed_and_not_overlapped(policy, outage):
    simulation = schedule(400, concurrencyPolicy=policy).wait(55)
    simulation.jam_status(10)
    simulation.wait(7).outage(outage)
    assert len(simulation.wait(300).slots) == len(simulation.status["active"]) == 1
    assert counted(simulation.wait(110))["succeeded"] == 1
    assert not simulation.world.overlaps


def test_a_new_leader_skips_the_slots_that_its_inherited_run_overlaps():
    simulation = schedule(workers=False, concurrencyPolicy="Forbid").wait(70)
    simulation.crash()
    assert counted(simulation.wait(300)) == {"started": 1, "skippedOverlaps": 5}
    assert not simulation.status["waiting"]


@pytest.mark.parametrize("policy", ["Forbid", "Wait", "WaitLatest"])
def test_slots_in_doubt_are_settled_while_a_later_one_waits_for_an_active_run(policy):
    simulation = schedule(workers=False, concurrencyPolicy=policy).wait(70)
    simulation.outage(180)
    assert counted(simulation.wait(190)) == {"started": 1, "missed": 2}
    assert len(simulation.status["waiting"]) == 1
    assert "unknown" not in counted(simulation.wait(1000))


@pytest.mark.parametrize(("job_time", "outcome"), [(90, "started"), (400, "skippedOverlaps")])
def test_an_inherited_slot_gives_way_to_a_later_one_only_if_it_was_not_launched(job_time, outcome):
    simulation = schedule(job_time, concurrencyPolicy="WaitLatest").wait(140)
    simulation.jam_status(30)
    simulation.wait(15).outage(30)
    assert counted(simulation.wait(40))[outcome] == (2 if outcome == "started" else 1)
    assert len(simulation.status["active"]) == len(simulation.status["waiting"]) == 1
    assert not simulation.world.overlaps and "missed" not in counted(simulation)


def test_a_launch_after_an_edit_that_status_never_had_is_not_overlapped():
    simulation = schedule(every="hour", workers=False, concurrencyPolicy="Forbid").wait(10)
    simulation.jam_status(60)
    simulation.edit(every="minute")
    simulation.wait(55).crash()
    assert counted(simulation.wait(120)) == {"started": 1, "skippedOverlaps": 2}
    assert len(simulation.slots) == 1


@pytest.mark.parametrize("fault", ["lost reply", "crash"])
def test_a_slot_does_not_overlap_a_backfill_whose_launch_was_not_recorded(fault):
    simulation = schedule(100, concurrencyPolicy="Wait").wait(50)
    if fault == "lost reply":
        simulation.disturb("queue", "lost", 12)
    simulation.annotate({names.BACKFILL: "2027-02-01T00:00:30Z/2027-02-01T00:01:30Z/once"})
    if fault == "crash":
        while not simulation.executions:
            simulation.wait(0.001)
        simulation.outage(20)
    assert [each.origin for each in simulation.wait(80).executions] == ["backfill"]
    assert [each.origin for each in simulation.wait(50).executions] == ["backfill", "schedule"]


def test_several_unrecorded_launches_each_get_their_outcome():
    simulation = schedule(500, AWAITED).wait(55)
    simulation.jam_status(200)
    simulation.wait(190).outage(100)
    simulation.wait(110).edit(suspend=True)
    assert counted(simulation.wait(600)) == {"started": 5, "succeeded": 5}


def test_catching_up_loses_no_slot_to_one_that_comes_on_time():
    simulation = schedule(100, AWAITED, catchUp="All").wait(10)
    simulation.outage(1200)
    simulation.wait(2400)
    assert simulation.slots == sorted(simulation.slots)
    assert (len(simulation.slots), "missed" in counted(simulation)) == (40, False)


def test_an_edit_leaves_a_run_followed_until_the_leader_changes():
    for crash, outcome in (False, "succeeded"), (True, "unknown"):
        simulation = schedule(100, AWAITED, every="hour").wait(3610)
        simulation.edit(queue={**AWAITED, "name": "other"})
        simulation.wait(10)
        if crash:
            simulation.crash()
        assert counted(simulation.wait(120)) == {"started": 1, outcome: 1}


def test_a_broker_that_cannot_be_asked_is_reported_and_ends_no_run():
    simulation = schedule(10, AWAITED, every="hour").wait(3603)
    simulation.disturb("queue", "refused", 100)
    assert simulation.wait(60).status["active"][0]["reason"] == "BackendUnavailable"
    assert counted(simulation.wait(60)) == {"started": 1, "succeeded": 1}


def test_a_task_with_no_result_is_unknown_after_a_day_unless_it_still_waits():
    for workers, expected in (True, {"started": 1, "unknown": 1}), (False, {"started": 1}):
        simulation = schedule(queue=AWAITED, every="day", suspend=True, workers=workers, celery=True).wait(5)
        simulation.world.queues.keeps_results = False
        simulation.run_now()
        assert counted(simulation.wait(DAY - 100)) == {"started": 1}
        assert counted(simulation.wait(4000)) == expected


@pytest.mark.parametrize("policy", ["Forbid", "WaitLatest"])
def test_a_run_with_no_trace_that_costs_slots_is_told_and_named_as_the_cause(policy):
    simulation = schedule(every="5m", concurrencyPolicy=policy, celery=True, onFailure=PAGER)
    simulation.world.queues.keeps_results = False
    ready = simulation.wait(1300).condition("Ready")
    assert (ready["reason"], counted(simulation)["started"], len(notices(simulation))) == ("Blocked", 1, 1)
    assert "is active; no result so far" in ready["message"]


@pytest.mark.parametrize("outage", [0, 300])
def test_a_result_that_was_never_seen_is_unknown_and_no_timeout(outage):
    simulation = schedule(every="hour", timeout="1m", celery=True, onFailure=PAGER)
    simulation.world.queues.keeps_results = False
    simulation.wait(3605)
    if outage:
        simulation.outage(outage)
    run = latest(simulation.wait(400))
    assert (run["outcome"], run["reason"], len(notices(simulation))) == ("Unknown", "ResultLost", 1)


@pytest.mark.parametrize(("fields", "seconds"), [({"timeout": "1h"}, 3600), ({}, DAY)])
def test_a_run_with_no_result_says_where_the_driver_looked(fields, seconds, monkeypatch):
    simulation = schedule(queue=AWAITED, every="day", suspend=True, **fields).wait(5)
    unseen = Sighting(Progress.UNSEEN, evidence="database 1 has no key")
    monkeypatch.setattr(simulation.world.queues, "look", lambda *_: unseen)
    simulation.run_now()
    assert simulation.wait(400).status["active"][0]["message"] == "no result so far: database 1 has no key"
    run = latest(simulation.wait(seconds + 3600))
    assert run["outcome"] == "Unknown" and run["message"].endswith(": database 1 has no key")


def test_correcting_the_result_backend_frees_the_run_that_holds_up_the_rest(monkeypatch):
    def look(queue, *_):
        return Sighting(Progress.SUCCEEDED if queue.options and queue.options.result_url else Progress.UNSEEN)

    tasks = {**QUEUE, "driver": "celery", "task": "t"}
    simulation = schedule(queue=tasks, every="hour", concurrencyPolicy="Forbid")
    monkeypatch.setattr(simulation.world.queues, "look", look)
    assert counted(simulation.wait(4000)) == {"started": 1}
    simulation.edit(queue={**tasks, "options": {"resultUrl": "redis://redis/2"}})
    assert counted(simulation.wait(10)) == {"started": 1, "succeeded": 1}


def test_a_success_claims_no_more_than_its_driver_knows(monkeypatch):
    simulation = schedule(queue=AWAITED)
    seen = Sighting(Progress.SUCCEEDED, evidence="it is not pending")
    monkeypatch.setattr(simulation.world.queues, "look", lambda *_: seen)
    assert latest(simulation.wait(70))["message"] == "it is not pending"


@pytest.mark.parametrize("celery", [False, True])
def test_a_cancelled_run_says_that_its_worker_goes_on(celery):
    simulation = schedule(600, AWAITED, every="hour", celery=celery).wait(3610)
    simulation.annotate({names.CANCEL: "all/now"})
    run = latest(simulation.wait(10))
    assert run["outcome"] == "Cancelled" and run["message"].endswith("one that has begun goes on")


def test_a_queue_that_nobody_reads_is_reported_once_by_each_object_that_feeds_it():
    simulation = schedule(workers=False, onFailure=PAGER)
    other = simulation.add("y", {"every": "minute", "queue": BULL})
    assert not simulation.wait(930).status["recentProblems"]
    simulation.wait(120).crash()
    simulation.wait(2 * 3600)
    for each in simulation, other:
        (problem,) = each.status["recentProblems"]
        assert (problem["reason"], problem["count"]) == ("NotConsumed", 1)
        assert each.condition("QueueConsumed")["status"] == "False"
    assert len(notices(simulation)) == 1

    simulation.world.queues.start_workers()
    assert simulation.wait(70).condition("QueueConsumed")["status"] == "True"
