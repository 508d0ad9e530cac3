"""What counts as wrong, and whether the suggested step ends it. The real rules write each status."""

import pytest

from basalt.api import names
from basalt.cli.triage import advice
from basalt.cli.triage.concerns import in_detail, next_launch
from basalt.cli.triage.states import Outlook
from rig.simulation.simulation import JOB, QUEUE, Simulation

HOUR = 3600


def judged(simulation, later=0, leading=True, window=12 * HOUR):
    now = simulation.world.now + later
    return in_detail(simulation.body, Outlook(now, now - window, leading))


def states(simulation, **how):
    return [(each.state, each.reason) for each in judged(simulation, **how)]


def needs_a_person(simulation, **how):
    return any(each.needs_a_person for each in judged(simulation, **how))


def commands(simulation):
    return [
        step.command
        for step in advice.steps(simulation.body, judged(simulation)[0], advice.Setting())
        if step.command
    ]


def hourly(**spec):
    return Simulation({"every": "hour", "jobTemplate": JOB, **spec}).wait(3 * HOUR + 600)


def test_a_failure_counts_until_a_run_succeeds_however_old_it_is():
    weekly = Simulation({"every": "week", "jobTemplate": JOB})
    weekly.world.job_fails = True
    assert [each.state for each in judged(weekly.wait(9 * 24 * HOUR))] == ["Failed"]

    weekly.world.job_fails = False
    weekly.run_now()
    assert states(weekly.wait(60)) == []


def test_a_failure_that_is_over_is_shown_for_a_while_and_needs_nobody():
    schedule = hourly()
    schedule.world.job_fails = True
    schedule.wait(HOUR).world.job_fails = False
    assert [each.state for each in judged(schedule.wait(HOUR))] == ["Recovered"]
    assert not needs_a_person(schedule)
    assert states(schedule, window=HOUR // 2) == []


def test_an_old_failure_of_a_suspended_schedule_is_left_out():
    schedule = hourly()
    schedule.world.job_fails = True
    schedule.wait(HOUR).edit(suspend=True)
    assert needs_a_person(schedule.wait(60))
    assert states(schedule.wait(13 * HOUR)) == []


def test_missed_slots_outlast_later_successes_until_the_suggested_backfill_has_run():
    schedule = hourly()
    schedule.outage(4 * HOUR)
    assert states(schedule.wait(5 * HOUR)) == [("Missed", "Superseded")]
    first, last = "2027-03-01T04:00:00Z", "2027-03-01T06:00:00Z"
    assert commands(schedule) == [f"basalt backfill x -n ns --from {first} --to {last}"]

    schedule.annotate({names.BACKFILL: f"{last}/{last}/part"})
    assert needs_a_person(schedule.wait(60))
    schedule.annotate({names.BACKFILL: f"{first}/{last}/whole"})
    assert states(schedule.wait(60)) == []


def test_a_dead_broker_shows_while_the_launch_is_retried():
    schedule = Simulation({"every": "hour", "queue": QUEUE}).wait(HOUR - 10)
    schedule.disturb("queue", "refused", 600)
    assert states(schedule.wait(60)) == [("Stuck", "BackendUnavailable")]
    assert states(schedule.wait(600)) == []


@pytest.mark.parametrize("policy", ["Allow", "Forbid", "Wait"])
def test_a_run_that_hangs_is_found_with_no_setting(policy):
    schedule = hourly(concurrencyPolicy=policy)
    schedule.world.job_time = 100 * HOUR
    assert states(schedule.wait(HOUR)) == []
    assert states(schedule.wait(3 * HOUR)) == [("Stuck", "RunningLong")]
    assert commands(schedule)[-1] == f"basalt cancel x -n ns --run {schedule.status['active'][0]['runId']}"


def test_a_run_that_is_always_long_does_not_hang():
    schedule = Simulation({"every": "hour", "concurrencyPolicy": "Forbid", "jobTemplate": JOB})
    schedule.world.job_time = 3.5 * HOUR
    assert states(schedule.wait(8.2 * HOUR)) == []


def test_status_that_lags_is_no_missed_run_while_a_leader_holds_its_lease():
    schedule = hourly()
    assert states(schedule, later=HOUR - 300) == [("Lagging", "StatusBehind")]
    assert not needs_a_person(schedule, later=HOUR - 300, leading=None)
    assert states(schedule, later=HOUR - 300, leading=False) == [("Unserved", "NoOperator")]
    assert states(schedule, later=HOUR + 600) == [("Unserved", "NoOperator")]


def test_the_status_of_a_redis_queue_may_lag_longer_and_its_next_slot_comes_from_the_cadence():
    schedule = Simulation({"every": "minute", "queue": QUEUE}).wait(130)
    now = schedule.world.now + 1800
    assert states(schedule, later=1800) == []
    assert next_launch(schedule.body, Outlook(now, 0, True)) == now // 60 * 60 + 60
    assert needs_a_person(schedule, later=1800, leading=False)


@pytest.mark.parametrize(
    ("reason", "stuck"),
    [
        ("WaitingForGroup", False),
        ("UpstreamNotDone", False),
        ("WaitingForHook", False),
        ("UpstreamFailed", True),
        ("FromTheFuture", True),
    ],
)
def test_waiting_in_turn_is_no_fault_and_any_other_reason_is_passed_on(reason, stuck):
    schedule = hourly()
    run = {"runId": "a-1", "trigger": "schedule", "scheduledAt": "2027-03-01T03:00:00Z"}
    schedule.status["waiting"] = [run | {"reason": reason, "message": "why"}]
    assert [(each.cause, each.needs_a_person) for each in judged(schedule)] == [(f"{reason}: why", stuck)]
    assert not stuck or advice.steps(schedule.body, judged(schedule)[0], advice.Setting())


def test_a_pause_needs_nobody_and_says_how_to_end_it():
    schedule = hourly()
    schedule.annotate({names.PAUSED: "failover"})
    assert [each.cause for each in judged(schedule.wait(5))] == ["failover"]
    assert not needs_a_person(schedule)
    assert commands(schedule) == ["basalt resume x -n ns"]


def test_the_suggested_retry_ends_a_failure_and_is_not_suggested_twice():
    schedule = hourly()
    schedule.world.job_fails = True
    schedule.wait(HOUR).world.job_fails = False
    slot = "2027-03-01T04:00:00Z"
    assert commands(schedule) == ["basalt logs x -n ns --failed", f"basalt retry x -n ns --run {slot}"]

    schedule.world.job_time = 60
    schedule.annotate({names.RETRY: f"{slot}/a"})
    assert commands(schedule.wait(10)) == ["basalt logs x -n ns --failed"]
    assert not needs_a_person(schedule.wait(100))


def test_missed_slots_are_still_counted_when_only_the_long_history_has_them():
    schedule = Simulation({"every": "5m", "jobTemplate": JOB}).wait(360)
    schedule.outage(1200)
    assert [each.slots for each in judged(schedule.wait(3 * HOUR))] == [3]


def test_a_cancelled_run_and_a_refused_request_need_nobody():
    schedule = hourly()
    schedule.world.job_time = 100 * HOUR
    schedule.wait(HOUR).annotate({names.CANCEL: "all/a", names.RETRY: "nonsense/a"})
    assert states(schedule.wait(120)) == []
