"""Hooks, and the rules of a Reconciler's runs. All on virtual time."""

import pytest

from rig.simulation.backends import Backends
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

CHAT = {"http": {"url": "http://chat", "format": "slack"}}
RECONCILER = {"every": "minute", "find": {"http": HTTP}, "redispatch": {"queue": QUEUE}}


def told(sent):
    return [(launch.failure.reason, launch.failure.count) for launch in sent]


def test_deliveries_resolve_no_incident_while_nobody_reads_the_queue():
    pager = {"http": {"url": "http://hook", "format": "slack"}}
    simulation = Simulation(
        {"every": "minute", "queue": {"name": "q", "url": "redis://r"}, "onFailure": pager}
    )
    simulation.world.queues.workers_are_up = False
    assert simulation.wait(1500).status["ledger"].get("incident")
    assert simulation.condition("Ready")["message"].startswith("NotConsumed")
    simulation.world.queues.start_workers()
    assert not simulation.wait(150).status["ledger"].get("incident")


def test_repeats_of_one_reason_give_one_notice_an_hour_with_a_count_across_restarts():
    failing, sent = recording({"every": "minute", "jobTemplate": JOB, "onFailure": ALERTS})
    failing.world.job_fails = True
    failing.wait(1830).outage(10)
    failing.wait(1200).edit(suspend=True)
    failing.wait(3 * 3600)

    assert told(sent) == [("JobFailed", 1), ("JobFailed", 49)]


@pytest.mark.parametrize("steps", range(10))
def test_a_notice_is_sent_once_wherever_the_leader_dies(steps):
    failing, sent = recording({"every": "hour", "jobTemplate": JOB, "onFailure": ALERTS})
    failing.world.job_fails = True
    failing.wait(3601).crash_after(steps)
    failing.wait(60)

    assert told(sent) == [("JobFailed", 1)]


def test_only_a_second_skip_in_a_row_is_told():
    forbid, sent = recording(
        {"every": "minute", "concurrencyPolicy": "Forbid", "jobTemplate": JOB, "onFailure": ALERTS}
    )
    forbid.world.job_time = 90
    assert forbid.wait(600).status["counters"]["skippedOverlaps"] > 1
    assert not sent
    forbid.world.job_time = 150
    forbid.wait(300)

    assert told(sent) == [("Overlap", 1)]


def test_missed_slots_are_told_with_their_count():
    minutely, sent = recording({"every": "minute", "queue": QUEUE, "onFailure": ALERTS})
    minutely.wait(10).outage(600)
    minutely.wait(620)

    assert told(sent) == [("Superseded", 9)]


@pytest.mark.parametrize("stuck_at", ["launch", "pod"])
def test_a_slot_not_started_after_fifteen_minutes_is_told_once(stuck_at):
    daily, sent = recording({"at": "01:00", "jobTemplate": JOB, "onFailure": ALERTS})
    if stuck_at == "pod":
        daily.world.obstacle = "Unschedulable"
    else:
        daily.disturb("jobs", "refused", 86400)
    daily.wait(3600 + 890)
    assert not sent
    daily.wait(20).crash()
    daily.wait(3 * 3600)

    assert told(sent) == [("Overdue", 1)]


def test_a_broken_hook_is_reported_goes_no_further_and_delays_no_slot():
    failing, sent = recording({"every": "minute", "jobTemplate": JOB, "onFailure": ALERTS})
    failing.world.job_fails = True
    failing.disturb("queue", "refused", 1000)
    failing.wait(610)

    assert not sent
    assert max(each.at - each.slot for each in failing.world.executions) < 0.1
    assert {each["reason"]: each["count"] for each in failing.status["recentProblems"]} == {
        "JobFailed": 10,
        "HookFailed": 1,
    }


def test_a_hooks_own_job_is_followed_and_its_failure_reported():
    failing = Simulation({"every": "hour", "jobTemplate": JOB, "onFailure": {"jobTemplate": JOB}})
    failing.world.job_fails = True
    failing.wait(3700)

    assert [each.origin for each in failing.world.executions] == ["schedule", "onFailure"]
    assert [each["reason"] for each in failing.status["recentProblems"]] == ["HookFailed", "JobFailed"]


@pytest.mark.parametrize("steps", range(14))
def test_a_sweep_repeated_after_a_crash_adds_no_duplicate(steps):
    reconciler, sent = recording({**RECONCILER, "onRun": ALERTS})
    reconciler.wait(59).crash_after(steps)
    reconciler.wait(30)

    assert sum(each.origin == "item" for each in reconciler.world.executions) == 3
    assert [launch.result.redispatched for launch in sent] == [3]
    assert reconciler.status["counters"]["redispatched"] == 3


def test_a_slot_that_finds_a_sweep_going_is_skipped_and_counted():
    reconciler, sent = recording({**RECONCILER, "every": "5s", "onError": ALERTS})
    reconciler.disturb("queue", "dropped", 12)
    first, second = reversed(reconciler.wait(14.4).status["recentRuns"])

    assert (first["outcome"], first["result"]["skipped"]) == ("Skipped", True)
    assert (second["reason"], second["result"]["failed"]) == ("ItemFailed", 3)
    assert [launch.failure.reason for launch in sent] == ["ItemFailed"]


@pytest.mark.parametrize(("down", "notices"), [(120, 1), (23 * 3600, 1), (25 * 3600, 0)])
def test_a_notice_is_tried_for_a_day_across_restarts(down, notices):
    failing, sent = recording({"cron": "1 0 1 3 *", "jobTemplate": JOB, "onFailure": ALERTS})
    failing.world.job_fails = True
    failing.wait(50).disturb("queue", "refused", down)
    failing.wait(down / 2).outage(10)

    assert not failing.wait(down / 2 + 600).status["ledger"]["outbox"]
    assert len(sent) == notices


def test_a_notice_by_http_outlasts_an_outage_of_its_endpoint():
    failing = Simulation({"every": "hour", "jobTemplate": JOB, "onFailure": {"http": HTTP}})
    failing.world.job_fails = True
    failing.wait(3590).disturb("http", "refused", 120)

    assert [each.origin for each in failing.wait(400).world.executions] == ["schedule", "onFailure"]


def test_a_recovery_ends_the_quiet_hour():
    minutely, sent = recording({"every": "minute", "jobTemplate": JOB, "onFailure": ALERTS})
    minutely.wait(30)
    for fails, runs in ((True, 1), (False, 25), (True, 3)):
        minutely.world.job_fails = fails
        minutely.wait(60 * runs)

    assert told(sent) == [("JobFailed", 1), ("JobFailed", 1)]


def test_flapping_gives_a_few_notices_an_hour_and_loses_no_count():
    minutely, sent = recording({"every": "minute", "jobTemplate": JOB, "onFailure": ALERTS})
    minutely.wait(30)
    for run in range(58):
        minutely.world.job_fails = run % 2 == 0
        minutely.wait(60)
    assert len(sent) == 3

    minutely.wait(600)
    assert sum(count for _, count in told(sent)) == 29


@pytest.mark.parametrize("steps", range(0, 12, 2))
def test_each_success_is_told_once_wherever_the_leader_dies(steps):
    minutely, sent = recording({"every": "minute", "jobTemplate": JOB, "onSuccess": ALERTS})
    minutely.wait(61).crash_after(steps)
    minutely.wait(90).world.job_fails = True
    minutely.wait(120)

    assert [launch.tick(0)["scheduledAt"] for launch in sent] == minutely.slots[:2]


def test_a_long_run_is_told_once_and_goes_on():
    slow, sent = recording({"at": "01:00", "jobTemplate": JOB, "warnAfter": "10m", "onFailure": ALERTS})
    slow.world.job_time = 3 * 3600
    slow.wait(3600 + 595)
    assert not sent
    slow.wait(10).crash()
    assert slow.wait(2 * 3600).status["active"][0]["reason"] == "RunningLong"

    assert slow.wait(3600).status["recentRuns"][0]["outcome"] == "Succeeded"
    assert told(sent) == [("RunningLong", 1)]


@pytest.fixture
def calls(monkeypatch):
    """What each call of a hook would tell a chat."""
    made, launch = [], Backends.launch

    def record(self, launches):
        if launches[0].origin in ("onFailure", "onError"):
            made.append("resolve" if launches[0].recovered else launches[0].failure.reason)
        return launch(self, launches)

    monkeypatch.setattr(Backends, "launch", record)
    return made


def play(hook, outcomes):
    minutely = Simulation({"every": "minute", "jobTemplate": JOB, "onFailure": hook}).wait(30)
    for outcome in outcomes:
        minutely.world.job_fails = outcome == "x"
        minutely.wait(60).crash()
    return minutely


def test_a_chat_is_told_of_a_recovery_once_and_another_hook_is_not(calls):
    play({"http": HTTP}, ".x...")
    assert calls == ["JobFailed"]
    calls.clear()
    play(CHAT, ".x...x..")

    assert calls == ["JobFailed", "resolve"] * 2


def test_failures_that_are_told_after_the_recovery_are_told_as_past(calls):
    play(CHAT, "xxx.").wait(2 * 3600)

    assert calls == ["JobFailed", "resolve", "resolve"]


def test_a_chat_hears_that_an_object_which_flaps_has_recovered_once_the_hour_is_over(calls):
    minutely = play(CHAT, "x.x.x.x.x")
    assert calls == ["JobFailed", "resolve", "JobFailed", "resolve", "JobFailed"]
    minutely.world.job_fails = False
    minutely.wait(3 * 3600)

    assert calls[5:] == ["resolve"]


def test_the_success_of_another_run_does_not_resolve_one_that_is_taking_long(calls):
    minutely = Simulation({"every": "minute", "jobTemplate": JOB, "warnAfter": "2m", "onFailure": CHAT})
    minutely.world.job_time = 600
    minutely.wait(70).world.job_time = 1
    minutely.wait(500)
    assert calls == ["RunningLong"]
    minutely.wait(200)

    assert calls == ["RunningLong", "resolve"]


def test_the_end_of_an_earlier_quiet_hour_does_not_resolve_a_later_incident(calls):
    minutely = play(CHAT, "x.")
    minutely.world.job_time = 86400
    minutely.edit(warnAfter="10s", concurrencyPolicy="Allow")
    minutely.wait(60).edit(suspend=True)
    minutely.wait(2 * 3600)
    assert calls == ["JobFailed", "resolve", "RunningLong"]
    minutely.annotate({"basalt/cancel": "all"})
    minutely.wait(60)

    assert calls[3:] == ["resolve"]
