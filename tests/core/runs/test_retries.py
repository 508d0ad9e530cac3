"""`retry`: a failed run is tried again for the same slot. All on virtual time."""

from itertools import pairwise

import pytest

from basalt.api import names
from basalt.api.instant import instant
from basalt.core.runs import retry_policy
from rig.simulation.observed.play import Play
from rig.simulation.observed.record import Conduct
from rig.simulation.observed.script import ACTIONS, HOOKS, START
from rig.simulation.observed.world import ObservedWorld
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import Simulation

HOUR = 3600
every_action = pytest.mark.parametrize("means", ["job", "call", "awaited"])


def hourly(means="job", failures=99, takes=20, attempts=3, retry=(), **fields):
    """Its first slot comes in a minute."""
    spec = {"every": "hour", **ACTIONS[means], "retry": {"attempts": attempts, **dict(retry)}}
    spec |= {"onFailure": HOOKS["message"], **fields}
    simulation = Simulation(spec, start="2027-03-01T00:59:00.500Z", world=ObservedWorld)
    simulation.world.usual["x", "run"] = Conduct(takes=takes)
    simulation.world.unusual["x", "run"].extend([{"fails": True}] * failures)
    return simulation


def tries(simulation, name="x"):
    work = simulation.world.record.work
    return [each for each in work if each.name == name and not each.origin.startswith("on")]


def attempts(simulation):
    return [each.tick["attempt"] for each in tries(simulation)]


def told(simulation):
    return [each.tick["failure"] for each in simulation.world.record.deliveries]


def counted(simulation):
    counters = simulation.status["counters"].items()
    return {name: count for name, count in counters if count and name != "skippedByLock"}


def latest(simulation):
    return simulation.status["recentRuns"][0]


@every_action
def test_a_passing_fault_mends_itself_and_tells_nobody(means):
    simulation = hourly(means, failures=2).wait(900)
    work = tries(simulation)
    assert attempts(simulation) == [1, 2, 3]
    assert len({each.tick["runId"] for each in work}) == 3
    assert {(each.tick["scheduledAt"], each.tick["trigger"]) for each in work} == {
        ("2027-03-01T01:00:00Z", "schedule")
    }
    assert counted(simulation) == {"started": 1, "retries": 2, "succeeded": 1}
    assert (latest(simulation)["attempt"], latest(simulation)["firstRunId"]) == (3, work[0].tick["runId"])
    assert not told(simulation) and simulation.condition("Ready")["reason"] == "Scheduled"


@every_action
def test_on_failure_is_told_once_after_the_last_try(means):
    simulation = hourly(means).wait(200)
    (waiting,) = simulation.status["waiting"]
    assert (waiting["reason"], waiting["attempt"], told(simulation)) == ("WaitingToRetry", 3, [])
    assert simulation.condition("Ready")["reason"] == "Retrying"
    assert "try 3 of 3 is due at" in simulation.condition("Ready")["message"]
    (failure,) = told(simulation.wait(900))
    assert failure["runId"] == tries(simulation)[2].tick["runId"]
    assert failure["message"].endswith("that was the last of 3 tries")
    assert counted(simulation) == {"started": 1, "retries": 2, "failed": 1}


def test_the_pause_doubles_up_to_its_limit():
    simulation = hourly("call", attempts=6, retry={"delay": "40s", "maxDelay": "5m"}).wait(1800)
    pauses = [later.began - earlier.ended for earlier, later in pairwise(tries(simulation))]
    bounds = [(40, 50), (80, 100), (160, 200), (240, 300), (240, 300)]
    assert all(low <= pause <= high + 1 for pause, (low, high) in zip(pauses, bounds, strict=True)), pauses


def test_objects_that_fail_together_do_not_retry_together():
    simulation = hourly("call")
    for index in range(60):
        simulation.add(f"n{index}", simulation.body["spec"])
        simulation.world.usual[f"n{index}", "run"] = Conduct(fails=True)
    work = simulation.wait(170).world.record.work
    seconds = [int(each.began) for each in work if each.tick.get("attempt") == 2]
    assert len(seconds) == 61 and max(map(seconds.count, seconds)) <= 12


@every_action
def test_a_pause_that_would_outlast_the_next_slot_ends_the_run_at_once(means):
    simulation = hourly(means, attempts=9, retry={"delay": "25m"}).wait(2200)
    assert attempts(simulation) == [1, 2]
    assert told(simulation)[0]["message"].endswith("not retried after try 2: the next slot comes first")


@every_action
def test_a_try_that_is_held_up_until_the_next_slot_ends_as_the_failure_before_it(means):
    simulation = hourly(means, failures=1).wait(100)
    simulation.outage(HOUR)
    simulation.wait(HOUR + 100)
    first, second = tries(simulation)
    assert second.slot == first.slot + HOUR
    (failure,) = told(simulation)
    assert (failure["runId"], failure["outcome"]) == (first.tick["runId"], "Failed")
    assert counted(simulation) == {"started": 2, "failed": 1, "succeeded": 1}


@every_action
@pytest.mark.parametrize("queueing", [{"catchUp": "All"}, {"concurrencyPolicy": "Wait"}], ids=str)
def test_where_slots_queue_tries_outlast_the_next_slot_which_is_on_time(means, queueing):
    simulation = hourly(means, failures=1, retry={"delay": "70m", "maxDelay": "2h"}, **queueing).wait(6500)
    first, live, again = tries(simulation)
    assert (again.slot, again.tick["attempt"]) == (first.slot, 2)
    assert live.began - live.slot < 2 and counted(simulation)["succeeded"] == 2


@every_action
def test_a_slot_waits_for_a_try_in_its_way_and_is_neither_skipped_nor_missed(means):
    simulation = hourly(means, failures=1, concurrencyPolicy="Forbid", startingDeadline="1m")
    simulation.world.unusual["x", "run"].append({"takes": HOUR + 300})
    _, long, live = tries(simulation.wait(HOUR + 900))
    assert live.began >= long.ended > live.slot + 60
    assert counted(simulation) == {"started": 2, "retries": 1, "succeeded": 2}


@pytest.mark.parametrize("means", ["call", "awaited"])
def test_work_that_may_still_be_running_is_not_retried(means):
    simulation = hourly(means, takes=600, timeout="1m").wait(1800)
    (failure,) = told(simulation)
    assert attempts(simulation) == [1]
    assert failure["message"].endswith("not retried after try 1: its work may still be running")


def test_a_call_with_no_answer_is_not_retried():
    simulation = hourly("call")
    simulation.disturb("http", "lost", 100)
    assert attempts(simulation.wait(900)) == [1]
    assert "may still be running" in told(simulation)[0]["message"]


def test_a_job_that_timed_out_is_retried_once_its_pod_has_gone():
    first, second = tries(hourly(takes=600, attempts=2, timeout="1m").wait(900))
    assert second.began > first.gone


def test_a_message_that_was_withdrawn_at_its_timeout_is_retried():
    simulation = Simulation(
        {"every": "hour", **ACTIONS["awaited"], "timeout": "1m", "retry": {"attempts": 2}}
    )
    simulation.world.queues.workers_are_up = False
    simulation.wait(HOUR + 90).world.queues.start_workers()
    assert counted(simulation.wait(200)) == {"started": 1, "retries": 1, "succeeded": 1}


def test_a_job_that_was_deleted_or_whose_pod_is_on_a_dead_node_is_not_retried():
    deleted = hourly(takes=600).wait(100)
    deleted.world.delete("jobs", deleted.status["active"][0]["jobName"])
    assert attempts(deleted.wait(900)) == [1] and "may have done its work" in told(deleted)[0]["message"]
    lost = hourly(failures=0, takes=3000)
    lost.world.unusual["x", "run"].append({"lost": "fails"})
    assert attempts(lost.wait(3000)) == [1] and "may still be running" in told(lost)[0]["message"]


def test_an_unknown_outcome_is_not_retried():
    simulation = hourly("call", takes=60).wait(80)
    simulation.crash()
    assert attempts(simulation.wait(900)) == [1] and latest(simulation)["outcome"] == "Unknown"


@every_action
@pytest.mark.parametrize("when", [70, 100], ids=["active", "waiting"])
def test_a_cancel_ends_the_tries(means, when):
    simulation = hourly(means).wait(when)
    simulation.annotate({names.CANCEL: f"{tries(simulation)[0].tick['runId']}/a"})
    assert attempts(simulation.wait(900)) == [1]
    assert (latest(simulation)["outcome"], told(simulation)) == ("Cancelled", [])


def test_a_replaced_run_is_not_retried():
    simulation = hourly(failures=0, takes=HOUR + 600, concurrencyPolicy="Replace", catchUp="All")
    assert attempts(simulation.wait(HOUR + 900)) == [1, 1]


def test_a_pause_holds_a_try_and_an_edit_can_end_it():
    simulation = hourly().wait(100)
    simulation.annotate({names.PAUSED: "incident"})
    assert attempts(simulation.wait(1200)) == [1]
    simulation.annotate({names.PAUSED: None})
    assert attempts(simulation.wait(30)) == [1, 2]
    simulation.edit(retry=None)
    assert attempts(simulation.wait(900)) == [1, 2]
    assert told(simulation)[0]["message"].endswith("an edit of retry has left it no further try")


@every_action
def test_manual_and_backfilled_runs_are_retried(means):
    simulation = hourly(means, failures=3)
    simulation.run_now()
    simulation.annotate({names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-01T01:00:00Z/a"})
    again = [each.tick["trigger"] for each in tries(simulation.wait(900)) if each.tick["attempt"] == 2]
    assert sorted(again) == ["backfill", "backfill", "manual"]
    assert (simulation.status["backfill"]["finished"], simulation.status["backfill"]["failed"]) == (2, 0)


@every_action
def test_a_run_that_waits_to_be_retried_holds_no_place_and_its_follower_waits(means):
    simulation = hourly(means, failures=1, retry={"delay": "10m"})
    simulation.add("group", {"selector": {}, "maxActive": 1})
    simulation.add("other", {"cron": "5 * * * *", **ACTIONS["job"]})
    follower = simulation.add("report", {"after": ["x"], **ACTIONS["job"], "onFailure": HOOKS["message"]})
    simulation.wait(500)
    (other,) = tries(simulation, "other")
    assert other.began - other.slot < 2 and follower.status["waiting"][0]["reason"] == "UpstreamNotDone"
    (report,) = tries(simulation.wait(900), "report")
    assert report.began >= tries(simulation)[1].ended and not told(simulation)


@every_action
def test_a_round_is_retried(means):
    simulation = hourly(means, failures=0)
    simulation.add("report", {"after": ["x"], **ACTIONS[means], "retry": {"attempts": 2}})
    simulation.world.unusual["report", "run"].append({"fails": True})
    first, second = tries(simulation.wait(900), "report")
    assert (first.slot, first.succeeded, second.succeeded) == (second.slot, False, True)


@pytest.mark.parametrize("means", ["job", "awaited"])
@pytest.mark.parametrize("moment", ["failure", "launch"])
def test_no_try_is_lost_or_repeated_wherever_the_leader_dies(means, moment):
    for steps in range(10):
        simulation = hourly(means, failures=2).wait(79 if moment == "failure" else 100)
        if moment == "launch":
            simulation.wait(instant(simulation.status["waiting"][0]["retryAt"]) - simulation.world.now - 0.1)
        simulation.crash_after(steps)
        assert attempts(simulation.wait(900)) == [1, 2, 3], steps
        assert counted(simulation) == {"started": 1, "retries": 2, "succeeded": 1}, steps


def test_a_try_whose_reply_was_lost_is_found_in_the_mark_after_the_next_slot_has_come():
    simulation = hourly("awaited", failures=1).wait(100)
    simulation.disturb("queue", "lost", HOUR)
    simulation.wait(HOUR + 200)
    assert attempts(simulation) == [1, 2, 1]
    assert counted(simulation) == {"started": 2, "retries": 1, "succeeded": 2}


def test_only_so_many_runs_wait_to_be_retried(monkeypatch):
    monkeypatch.setattr(retry_policy, "MAX_RETRYING", 2)
    simulation = hourly("call", retry={"delay": "30m"})
    simulation.annotate({names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-01T02:00:00Z/a"})
    assert len(simulation.wait(50).status["waiting"]) == 2
    assert told(simulation)[0]["message"].endswith("2 runs already wait to be retried")


def test_a_schedule_without_retry_has_no_attempt_in_its_tick():
    simulation = hourly("call")
    simulation.edit(retry=None)
    (only,) = tries(simulation.wait(900))
    assert "attempt" not in only.tick and "retries" not in simulation.status["counters"]


def test_a_schedule_that_takes_its_template_from_a_cron_job_is_retried():
    spec = {"fromCronJob": {}, "retry": {"attempts": 2}}
    cast = {"spec": spec, "cronJob": {"schedule": "5 * * * *"}, "handedOver": True}
    steps = [[1, "next", "x", "run", 1, {"fails": True}]]
    play = Play({"start": START, "seed": 0, "seconds": 900, "objects": {"x": cast}, "steps": steps}).run()
    assert [(each.attempt, each.succeeded) for each in tries(play)] == [(1, False), (2, True)]


@pytest.mark.parametrize(("stop_time", "launches"), [(20, 2), (900, 1)])
def test_a_row_is_retried_only_once_the_pod_of_its_job_has_stopped(stop_time, launches):
    retry = {"attempts": 2, "delay": "1s"}
    simulation = simulation_of({"at": "00:01", **ACTIONS["job"], "timeout": "30s", "retry": retry}, [{}])
    simulation.world.job_time, simulation.world.pod_stop_time = 600, stop_time
    times = [at for *_, at in simulation.wait(600).world.table.deliveries]
    assert len(times) == launches and all(later > earlier + 50 for earlier, later in pairwise(times))
    assert ("may still be running" in latest(simulation)["message"]) == (launches == 1)
