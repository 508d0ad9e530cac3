"""Cancel, retry, parameters, skip and a pause that ends. All on virtual time."""

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.requests import write
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

HOURLY = {"every": "hour", "jobTemplate": JOB, "onFailure": ALERTS}
WITH_DAY = {**HOURLY, "parameters": {"day": "today", "dry-run": "no"}}
ONE, TWO, THREE = (f"2027-03-01T0{hour}:00:00Z" for hour in (1, 2, 3))


def ask(simulation, annotation, value, manager="kubectl-annotate"):
    simulation.annotate({annotation: value}, manager)
    return next(each for each in simulation.wait(1).status["requests"] if each["annotation"] == annotation)


def manual(simulation):
    return [each for each in simulation.executions if each.origin == "manual"]


def outcomes(simulation):
    return [(run["outcome"], run.get("reason")) for run in reversed(simulation.status["recentRuns"])]


def busy(**fields):
    """One run is active, and one waits for it."""
    simulation, sent = recording({**HOURLY, "concurrencyPolicy": "Wait", **fields})
    simulation.world.job_time = simulation.world.call_time = 86400
    return simulation.wait_until(TWO).wait(10), sent


def failed_at_one(spec=HOURLY):
    simulation = Simulation(spec)
    simulation.world.job_fails = True
    simulation.wait_until(ONE).wait(10).world.job_fails = False
    return simulation


@pytest.mark.parametrize("steps", range(8))
def test_cancel_stops_active_and_waiting_runs_and_pages_nobody_wherever_the_leader_dies(steps):
    hourly, sent = busy()
    sent.clear()
    hourly.crash_after(steps)
    hourly.annotate({names.CANCEL: "all/a"})
    hourly.wait(60)

    assert outcomes(hourly) == [("Cancelled", "Cancelled")] * 2
    assert (hourly.slots, hourly.world.running, sent) == ([ONE], {}, [])
    assert (hourly.status["counters"]["cancelled"], hourly.status["recentProblems"]) == (2, [])
    assert hourly.condition("Ready")["reason"] == "Scheduled"
    assert hourly.wait(3600).slots == [ONE, THREE]
    assert len(hourly.status["active"]) == 1


def test_cancel_by_id_leaves_the_other_runs():
    hourly, _ = busy()
    ask(hourly, names.CANCEL, hourly.status["active"][0]["runId"])

    assert hourly.wait(10).slots == [ONE, TWO]
    assert outcomes(hourly) == [("Cancelled", "Cancelled")]


def test_cancel_ends_a_call_and_a_sweep():
    call = Simulation({"every": "hour", "http": HTTP})
    call.world.call_time = 100
    sweep = Simulation({"every": "hour", "find": {"http": HTTP}, "redispatch": {"queue": QUEUE}})
    sweep.disturb("queue", "dropped", 7200)
    for simulation in (call, sweep):
        ask(simulation.wait_until(ONE).wait(2), names.CANCEL, "all/a")
        assert outcomes(simulation.wait(200)) == [("Cancelled", "Cancelled")]


@pytest.mark.parametrize(("trouble", "outcome"), [("dropped", "Cancelled"), ("lost", "Succeeded")])
def test_a_message_that_may_have_gone_out_is_called_cancelled_only_if_it_has_not(trouble, outcome):
    hourly = Simulation({"every": "hour", "queue": QUEUE})
    hourly.disturb("queue", trouble, 3630)
    ask(hourly.wait_until(ONE).wait(10), names.CANCEL, "all/a")

    assert [each for each, _ in outcomes(hourly.wait(120))] == [outcome]
    assert len(hourly.slots) == (outcome == "Succeeded")


def test_a_cancel_that_waited_for_a_leader_spares_later_slots():
    hourly, _ = busy()
    hourly.outage(4000)
    hourly.annotate({names.CANCEL: "all/a"})

    assert hourly.wait(4100).slots == [ONE, THREE]


def test_cancel_ends_a_backfill():
    minutely = Simulation({"every": "minute", "suspend": True, "jobTemplate": JOB}).wait_until(TWO)
    minutely.world.job_time = 100
    minutely.annotate({names.BACKFILL: f"{ONE}/{TWO}/a"})
    ask(minutely.wait(5), names.CANCEL, "all/a")
    backfill = minutely.wait(3600).status["backfill"]

    assert len(minutely.executions) == 5
    assert backfill["finished"] == backfill["total"]


@pytest.mark.parametrize("steps", range(10))
def test_a_retry_runs_the_failed_slot_once_and_is_a_recovery_wherever_the_leader_dies(steps):
    hourly = failed_at_one().wait(1800)
    hourly.crash_after(steps)
    hourly.annotate({names.RETRY: "latest/a"})
    (run, original), (execution,) = hourly.wait(60).status["recentRuns"], manual(hourly)

    assert (run["scheduledAt"], run["request"], run["runId"]) == (ONE, "a", execution.run_id)
    assert run["runId"] == hourly.status["requests"][0]["runId"] != original["runId"]
    assert hourly.condition("LastRunSucceeded")["status"] == "True"
    assert [each["reason"] for each in hourly.status["recentProblems"]] == ["JobFailed"]
    assert ask(hourly, names.RETRY, "latest/b")["refused"]


@pytest.mark.parametrize("by", ["latest", "slot", "id"])
def test_a_slot_can_be_retried_after_it_has_left_the_recent_runs(by):
    hourly = failed_at_one()
    what = {"latest": "latest", "slot": ONE, "id": hourly.status["recentRuns"][0]["runId"]}[by]
    ask(hourly.wait(12 * 3600), names.RETRY, write(what, "a"))

    assert hourly.wait(10).status["recentRuns"][0]["scheduledAt"] == ONE


def test_latest_is_no_slot_that_came_after_the_request():
    hourly = failed_at_one().wait(600)
    hourly.outage(4 * 3600)
    hourly.annotate({names.RETRY: "latest/a"})
    hourly.wait(4 * 3600 + 60)

    assert hourly.status["counters"]["missed"] == 3
    assert [stamp(each.slot) for each in manual(hourly)] == [ONE]


def test_a_slot_is_not_retried_beside_its_own_run():
    hourly, _ = busy()

    assert "has not ended" in ask(hourly, names.RETRY, ONE)["message"]


def environment(simulation):
    *_, job = simulation.world.stores["jobs"].values()
    variables = job["spec"]["template"]["spec"]["containers"][0]["env"]
    return {each["name"]: each["value"] for each in variables if each["name"].startswith("BASALT_PARAM_")}


def test_an_override_is_for_one_run_and_its_retry():
    hourly = Simulation(WITH_DAY).wait(5)
    hourly.world.job_fails = True
    ask(hourly, names.RUN_WITH, write({"day": "a/b} $(HOME)"}, "a"))
    overridden = {"BASALT_PARAM_DAY": "a/b} $$(HOME)", "BASALT_PARAM_DRY_RUN": "no"}
    assert environment(hourly) == overridden
    assert hourly.wait(10).status["recentRuns"][0]["parameters"] == {"day": "a/b} $(HOME)", "dry-run": "no"}
    ask(hourly, names.RETRY, "latest/a")
    assert (len(manual(hourly)), environment(hourly)) == (2, overridden)
    hourly.run_now()

    assert environment(hourly.wait(1))["BASALT_PARAM_DAY"] == "today"


def test_a_staged_job_follows_an_edit_of_the_parameters():
    hourly = Simulation({**WITH_DAY, "stageAhead": "2m"}).wait(3540)
    hourly.edit(parameters={"day": "later"})

    assert environment(hourly.wait(70)) == {"BASALT_PARAM_DAY": "later"}


@pytest.mark.parametrize(
    ("annotation", "value", "says"),
    [
        (names.CANCEL, "true", "write all/<token>"),
        (names.RETRY, "true", "write latest"),
        (names.RETRY, "2027-03-01T00:30:00Z/a", "no slot that has passed"),
        (names.RETRY, f"{THREE}/a", "no slot that has passed"),
        (names.RETRY, "0001-01-01T00:00:00Z", "no slot that has passed"),
        (names.RUN_WITH, "day=x", "write JSON"),
        (names.RUN_WITH, '{"day":"\\ud800"}', "write JSON"),
        (names.RUN_WITH, '{"PATH":"x"}/a', "not in spec.parameters"),
        (names.RUN_WITH, '{"day":1}/a', "must be text"),
        (names.RUN_WITH, write({"day": "x" * 9000}, "a"), "longer than 4096"),
        (names.SKIP, "true", "write slots"),
        (names.SKIP, ONE, "has passed"),
        (names.SKIP, "2027-03-01T02:30:00Z", "is no slot"),
        (names.SKIP, "9999-12-31T23:59:59Z", "is no slot"),
    ],
    ids=lambda text: text[:30],
)
def test_a_request_that_cannot_be_followed_is_refused_once_with_the_reason(annotation, value, says):
    hourly = failed_at_one(WITH_DAY)
    answer = ask(hourly, annotation, value)
    hourly.crash()
    problem = hourly.wait(60).status["recentProblems"][0]

    assert answer["refused"]
    assert says in answer["message"]
    assert (problem["reason"], problem["count"], manual(hourly)) == ("RequestRefused", 1, [])


@pytest.mark.parametrize("with_status", [True, False])
def test_neither_a_restore_nor_a_sync_replays_a_request(with_status):
    hourly = failed_at_one(WITH_DAY)
    requests = {names.CANCEL: "all/a", names.RETRY: f"{ONE}/a", names.RUN_WITH: '{"day":"x"}/a'}
    hourly.annotate(requests)
    hourly.wait(10).restore(with_status)
    hourly.world.job_time = 86400
    hourly.wait(3600).annotate({key: f"{value}2" for key, value in requests.items()}, "git")
    hourly.wait(10).annotate(requests, "git")

    assert len(manual(hourly.wait(10))) == 2
    assert len(hourly.status["active"]) == 1


@pytest.mark.parametrize(
    "action",
    [{"queue": QUEUE}, {"jobTemplate": JOB, "stageAhead": "2m"}, {"jobTemplate": JOB, "spread": "20m"}],
    ids=["queue", "staged", "spread"],
)
def test_skip_leaves_out_the_one_slot_that_next_run_time_names(action):
    hourly, sent = recording({"every": "hour", "onFailure": ALERTS, **action})
    skipped = hourly.wait(3570).status["nextRunTime"]
    assert not ask(hourly, names.SKIP, skipped).get("refused")
    assert hourly.status["nextRunTime"] == skipped.replace("T01", "T02")
    hourly.crash()
    hourly.wait_until(THREE).wait(1500)

    assert (hourly.slots, sent, hourly.world.gated_pods) == ([TWO, THREE], [], [])
    assert outcomes(hourly)[0] == ("Cancelled", "SkippedOnRequest")


@pytest.mark.parametrize("manager", ["kubectl-annotate", "git"])
@pytest.mark.parametrize("away", [0, 7200], ids=["watched", "in an outage"])
def test_a_pause_ends_by_itself_at_its_time(manager, away):
    hourly = Simulation({**HOURLY, "catchUp": "All"}).wait(5)
    hourly.annotate({names.PAUSED: "failover", names.PAUSED_UNTIL: TWO}, manager)
    assert hourly.wait(4000).condition("Ready")["message"] == f"paused: failover (until {TWO})"
    if away:
        hourly.outage(away)
    hourly.wait(7300).crash()
    hourly.wait(30)

    assert (hourly.slots, hourly.status["counters"]["missed"]) == ([TWO, THREE], 0)
    assert not hourly.status["suspended"]
    assert bool(hourly.body["metadata"]["annotations"]) == (manager == "git")


def test_a_pause_that_began_and_ended_within_an_outage_is_not_caught_up():
    hourly = Simulation({**HOURLY, "catchUp": "All"}).wait(5)
    hourly.outage(3 * 3600 + 60)
    hourly.annotate({names.PAUSED: "failover", names.PAUSED_UNTIL: TWO})

    assert hourly.wait(3 * 3600 + 120).slots == [TWO, THREE]
    assert hourly.status["recentProblems"][0]["reason"] == "DefinitionChanged"
    assert not hourly.body["metadata"]["annotations"]


def test_an_end_in_the_past_fires_nothing_from_the_past():
    hourly = Simulation({**HOURLY, "catchUp": "All"}).wait(5)
    hourly.annotate({names.PAUSED_UNTIL: "2027-04-01T00:00:00Z"})
    hourly.wait_until(TWO).wait(10).annotate({names.PAUSED_UNTIL: ONE})

    assert hourly.wait(3600).slots == [THREE]


@pytest.mark.parametrize(("end", "manager"), [("soon", "kubectl-annotate"), ("2027-01-01T00:00:00Z", "git")])
def test_an_end_that_is_malformed_or_left_in_git_lifts_no_pause(end, manager):
    hourly = Simulation(HOURLY).wait(5)
    hourly.annotate({names.PAUSED_UNTIL: end}, manager)
    hourly.annotate({names.PAUSED: "failover"})

    assert not hourly.wait(7200).slots
