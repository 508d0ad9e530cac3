"""What was never sent is not unknown, and what may have been sent is not cancelled. All on virtual time."""

import pytest

from basalt.api import names
from basalt.core.effects import Report
from rig.simulation.by_hand import at, cluster
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

ONE = "2027-03-01T01:00:00Z"
QUEUES = {"sent": QUEUE, "awaited": {**QUEUE, "driver": "bullmq", "awaitResult": True}}
REQUESTS = {
    "manual": {names.RUN_NOW: "true"},
    "retry": {names.RETRY: "2027-02-28T20:00:00Z/a"},
    "backfill": {names.BACKFILL: "2027-02-28T20:00:00Z/2027-02-28T20:00:00Z/a"},
}


def counted(subject):
    return {key: n for key, n in subject.status["counters"].items() if n and key != "skippedByLock"}


@pytest.mark.parametrize("queue", QUEUES)
@pytest.mark.parametrize("trouble", ["lost", "dropped"])
def test_a_skip_after_a_lost_reply_asks_the_mark(queue, trouble):
    x = Simulation({"every": "hour", "queue": QUEUES[queue]})
    x.disturb("queue", trouble, 3630)
    at(x, "01:00:10").annotate({names.SKIP: ONE})
    at(x, "02:01:00")

    sent = {"started": 2, "succeeded": 2}
    assert counted(x) == (sent if trouble == "lost" else {"started": 1, "succeeded": 1, "cancelled": 1})
    assert len(x.slots) == counted(x)["started"]


@pytest.mark.parametrize(
    ("action", "fate"),
    [({"queue": QUEUE}, "Succeeded"), ({"jobTemplate": JOB}, "Succeeded"), ({"http": HTTP}, "Unknown")],
)
def test_a_skip_that_follows_a_launch_which_status_never_had_does_not_cancel_it(action, fate):
    x = Simulation({"every": "hour", **action})
    at(x, "00:59:59").jam_status(5)
    at(x, "01:00:02").crash()
    x.annotate({names.SKIP: ONE})

    assert [run["outcome"] for run in x.wait(60).status["recentRuns"]] == [fate]


@pytest.mark.parametrize("queue", QUEUES)
@pytest.mark.parametrize("unrecorded", [1, 2])
def test_after_an_outage_the_slots_that_went_out_succeed_and_the_later_ones_are_missed(queue, unrecorded):
    x = Simulation({"every": "hour", "queue": QUEUES[queue]})
    at(x, "00:59:59").jam_status(3600 * (unrecorded - 1) + 5)
    at(x, f"0{unrecorded}:00:02").outage(3600 * (5 - unrecorded) + 60)
    runs = at(x, "05:10:00").status["recentRuns"]

    fates = {run["scheduledAt"][11:16]: (run["outcome"], run.get("count", 1)) for run in runs}
    assert fates[f"0{unrecorded}:00"][0] == fates["05:00"][0] == "Succeeded"
    assert fates["04:00"] == ("Missed", 4 - unrecorded)
    assert len(x.slots) == counted(x)["succeeded"] == unrecorded + 1


@pytest.mark.parametrize(("action", "fate"), [({"http": HTTP}, "unknown"), ({"queue": QUEUE}, "succeeded")])
def test_what_a_new_leader_launches_before_it_sees_a_pause_is_counted(action, fate):
    x = Simulation({"every": "3s", "catchUp": "All", **action})
    at(x, "00:00:05").stale("objects", 28)
    x.annotate({names.PAUSED: "incident"})
    at(x, "00:00:07").freeze(40)
    x.wait(120)

    assert x.slots[-1] > "2027-03-01T00:00:06Z"
    assert sum(counted(x).get(each, 0) for each in {"succeeded", fate}) == len(set(x.slots))


def test_a_mark_that_cannot_be_asked_after_an_outage_does_not_hide_why_the_slot_waits():
    x = Simulation({"every": "hour", "queue": QUEUE})
    at(x, "00:30:00").outage(3 * 3600)
    x.disturb("queue", "refused", 4 * 3600)

    assert [run["message"] for run in at(x, "03:31:00").status["waiting"]] == ["down"]


@pytest.mark.parametrize("action", [{"queue": QUEUE}, {"http": HTTP}])
def test_a_skip_that_the_last_leader_knew_of_is_no_doubt(action):
    x = Simulation({"every": "hour", **action}).wait(5)
    x.annotate({names.SKIP: ONE})
    at(x, "00:59:58").crash()

    assert counted(x.wait(60)) == {"cancelled": 1}


@pytest.mark.parametrize("fail_over", [False, True])
@pytest.mark.parametrize("trouble", ["lost", "dropped"])
@pytest.mark.parametrize("queue", QUEUES)
@pytest.mark.parametrize("request_", REQUESTS)
def test_a_cancelled_request_gets_its_fate_from_the_mark(request_, queue, trouble, fail_over):
    x = Simulation({"every": "hour", "queue": QUEUES[queue]}).wait(5)
    x.disturb("queue", trouble, 40)
    x.annotate(REQUESTS[request_])
    if fail_over:
        x.wait(5).crash()
    x.wait(5).annotate({names.CANCEL: "all/a"})

    assert counted(x.wait(90)) == ({"started": 1, "succeeded": 1} if trouble == "lost" else {"cancelled": 1})


@pytest.mark.parametrize("steps", range(16))
def test_a_later_manual_run_does_not_make_a_cancelled_one_look_sent(steps):
    x = Simulation({"at": "03:00", "queue": QUEUE}).wait(5)
    x.disturb("queue", "dropped", 20)
    x.run_now()
    x.wait(5).annotate({names.CANCEL: "all/a"})
    x.wait(5).run_now()
    x.wait(10).crash_after(steps)

    assert counted(x.wait(90)) == {"started": 1, "succeeded": 1, "cancelled": 1}


def test_a_cancelled_manual_run_is_unknown_once_redis_has_been_away_for_a_quarter_of_an_hour():
    x = Simulation({"at": "03:00", "queue": QUEUE}).wait(5)
    x.disturb("queue", "dropped", 2000)
    x.run_now()
    x.wait(5).annotate({names.CANCEL: "all/a"})

    assert (counted(x.wait(800)), counted(x.wait(200))) == ({}, {"unknown": 1})


@pytest.mark.parametrize("request_", [{}, REQUESTS["manual"]], ids=["slot", "manual"])
def test_a_cancelled_message_that_turns_out_to_wait_in_its_queue_is_withdrawn(request_):
    x = Simulation({"at": "02:00" if request_ else "01:00", "queue": QUEUES["awaited"]})
    x.world.queues.workers_are_up = False
    at(x, "00:59:59").disturb("queue", "lost", 30)
    x.annotate(request_)
    x.wait(10).annotate({names.CANCEL: "all/a"})

    assert counted(x.wait(90)) == {"started": 1, "cancelled": 1}


@pytest.mark.parametrize("given_up", [{}, {names.CANCEL: "all/a"}, {names.SKIP: ONE}])
def test_a_call_that_never_had_a_place_is_not_unknown_after_a_failover(given_up):
    group = cluster({"selector": {}, "maxActive": 1})
    group.add("holder", {"at": "00:30", "jobTemplate": JOB})
    call = group.add("call", {"every": "hour", "http": HTTP})
    at(group, "01:10:00").crash()
    call.annotate(given_up)
    at(group, "02:01:00")

    assert counted(call) == ({"cancelled": 1} if given_up else {"missed": 1})


@pytest.mark.parametrize("key", [names.RUN_NOW, names.BACKFILL])
def test_a_request_from_git_that_came_before_the_first_operator_is_not_said_to_be_as_old_as_the_object(key):
    x = Simulation({"at": "03:00", "jobTemplate": JOB}, leader=False)
    x.outage(600)
    x.wait(60).annotate({key: "2027-02-27T00:00:00Z/2027-02-28T00:00:00Z/a"}, "git")
    (problem,) = x.wait(600).status["recentProblems"]

    assert "before an operator first saw the object" in problem["message"]
    assert not [each for each in x.told if isinstance(each, Report) and "created with" in each.message]
    x.annotate({key: "2027-02-27T00:00:00Z/2027-02-28T00:00:00Z/b"}, "git")
    assert len(x.wait(10).executions) == 1


def test_an_object_is_not_green_while_its_last_run_is_unknown():
    x = Simulation({"at": "01:00", "http": HTTP})
    x.world.call_time = 30
    x.wait_until("2027-03-01T01:00:10Z").crash()
    assert x.wait(60).condition("Ready")["reason"] == "OutcomeUnknown"

    assert x.wait(86400).condition("Ready")["reason"] == "Scheduled"


def test_the_success_of_an_earlier_slot_does_not_settle_a_later_one_that_is_unknown():
    x = Simulation({"at": "01:00", "http": HTTP})
    x.world.call_time = 30
    x.wait_until("2027-03-02T01:00:10Z").crash()
    for day, reason in (1, "OutcomeUnknown"), (2, "Scheduled"):
        x.wait(60).annotate({names.RETRY: f"2027-03-0{day}T01:00:00Z/a"})
        assert x.wait(60).status["recentRuns"][0]["outcome"] == "Succeeded"
        assert x.condition("Ready")["reason"] == reason
