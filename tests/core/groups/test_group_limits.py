"""A group's places are used, and a limit that cannot apply says so. All on virtual time."""

import pytest

from basalt.api import names
from basalt.cli.triage.concerns import in_detail
from basalt.cli.triage.states import Outlook
from rig.simulation.by_hand import at, cluster
from rig.simulation.replica import Replica
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

AWAITED = {**QUEUE, "driver": "bullmq", "awaitResult": True}


@pytest.fixture(params=[4, 9, 16])
def write_time(request, monkeypatch):
    run = Replica._run

    def run_later(replica, coroutine, *reply):
        if coroutine.__name__ == "_write" and not reply:
            request.addfinalizer(coroutine.close)
            replica._later(request.param, lambda: run(replica, coroutine))
        else:
            run(replica, coroutine, *reply)

    monkeypatch.setattr(Replica, "_run", run_later)
    return request.param


@pytest.mark.parametrize("policy", ["Allow", "WaitLatest"])
@pytest.mark.parametrize("action", [{"http": HTTP}, {"queue": AWAITED}], ids=["call", "awaited"])
def test_places_are_used_while_status_takes_seconds_to_write(action, policy, write_time):
    group = Simulation({"selector": {}, "maxActive": 2})
    spec = {"every": "15s", "concurrencyPolicy": policy, **action}
    members = [group.add(name, spec) for name in "abcde"]
    group.world.job_time = group.world.call_time = 1
    at(group, "00:10:00")

    # At worst a run holds its place for four writes: its own two, each behind one that was under way.
    assert len(group.world.executions) >= 2 * 570 // (4 * write_time + 2)
    assert min(len(each.executions) for each in members) >= len(group.world.executions) // 10


def limit_applies(subject):
    return [each for each in subject.status["conditions"] if each["type"] == "LimitApplies"]


@pytest.mark.parametrize(
    "mend",
    [
        lambda _, member: member.edit(queue=AWAITED),
        lambda _, member: member.label(),
        lambda group, _: group.edit(maxActive=None),
    ],
    ids=["awaited", "relabelled", "no limit"],
)
def test_a_member_whose_runs_the_limit_cannot_count_says_so_and_so_does_its_group(mend):
    group = cluster({"selector": {"matchLabels": {"tier": "a"}}, "maxActive": 1})
    job = group.add("job", {"at": "01:00", "jobTemplate": JOB}).label(tier="a")
    message = group.add("message", {"at": "01:00", "queue": QUEUE}).label(tier="a")
    group.wait(5).crash()
    at(group, "01:01:00")

    (own,), (shared,) = limit_applies(message), limit_applies(group)
    assert (own["status"], own["reason"], shared["reason"]) == ("False", "NotAwaited", "NotAwaited")
    assert ("ScheduleGroup x" in own["message"], "runs of message," in shared["message"]) == (True, True)
    assert (len(message.executions), limit_applies(job)) == (1, [])
    outlook = Outlook(group.world.now, 0, True)
    assert [[c.reason for c in in_detail(each.body, outlook)] for each in (message, group)] == [
        ["NotAwaited"]
    ] * 2
    mend(group, message)
    group.wait(5)
    assert limit_applies(message) == limit_applies(group) == []


def test_a_wait_behind_the_job_of_a_member_that_has_left_is_told_after_an_hour():
    group = Simulation({"selector": {"matchLabels": {"in": "x"}}, "maxActive": 1})
    group.world.job_time = 10**7
    hung, waiting = (
        group.add(name, {"at": time, "jobTemplate": JOB}).label(**{"in": "x"})
        for name, time in (("a", "01:00"), ("b", "01:10"))
    )
    group.wait_until("2027-03-01T01:05:00Z")
    hung.label()
    assert not group.wait_until("2027-03-01T02:05:00Z").subjects["b"].status["recentProblems"]

    group.wait(600)
    assert waiting.status["recentProblems"][0]["message"].startswith("held up by ")


def test_a_run_that_waits_through_two_standstills_is_told_of_each_holder():
    group = Simulation({"selector": {}, "maxActive": 1})
    group.world.job_time = 5000
    for name, time in (("first", "01:00"), ("second", "01:01"), ("last", "01:02")):
        last = group.add(name, {"at": time, "jobTemplate": JOB})

    for time, holder, count in (("02:10", "first", 1), ("03:35", "second", 2)):
        group.wait_until(f"2027-03-01T{time}:00Z")
        (told,) = last.status["recentProblems"]
        assert (told["message"].split(":")[0], told["count"]) == (f"held up by {holder}", count)


@pytest.mark.parametrize("steps", range(8))
def test_a_call_that_is_paused_after_a_crash_holds_no_place_and_stays_in_doubt(steps):
    group = Simulation({"selector": {}, "maxActive": 1})
    call = group.add("call", {"at": "01:00", "http": HTTP})
    dump = group.add("dump", {"at": "01:05", "jobTemplate": JOB})
    at(group, "00:59:59").crash_after(steps)
    at(group, "01:00:02")
    call.annotate({names.PAUSED: "incident"})
    at(group, "01:05:10")
    assert len(dump.executions) == 1

    group.crash()
    at(group, "01:10:00")
    call.annotate({names.CANCEL: "all/1"})
    at(group, "01:11:00")
    counters = call.status["counters"]
    assert not (call.executions and counters.get("cancelled")), counters
