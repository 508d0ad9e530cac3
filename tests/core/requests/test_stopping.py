"""Stopped is stopped, and a group's pause acts as the member's own. All on virtual time."""

import random

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

TWO = "2027-03-01T02:00:00Z"
ACTIONS = (
    {"jobTemplate": JOB},
    {"jobTemplate": JOB, "stageAhead": "15s", "concurrencyPolicy": "Wait"},
    {"queue": QUEUE},
    {"queue": {**QUEUE, "driver": "bullmq"}, "concurrencyPolicy": "WaitLatest"},
    {"http": HTTP},
)
SWEEP = {"find": {"http": HTTP}, "redispatch": {"queue": QUEUE}}


def lived_through(seed, whose):
    """What the member did, if the pauses of one seeded history were written on `whose`."""
    rng = random.Random(seed)
    spec = {"cron": "*/20 * * * * *"} | rng.choice(
        [SWEEP, *({**action, "catchUp": rng.choice(("Latest", "All"))} for action in ACTIONS)]
    )
    group = Simulation({"selector": {}}, seed=seed, leader=False)
    member = group.add("member", spec)
    paused, group.world.job_time = group.subjects[whose], rng.choice((2, 27))
    group.outage(rng.choice((1, 1, 71)))
    # Every step is whole seconds away from a slot, so the time that a request takes decides nothing.
    group.wait(4.5)
    for _ in range(8):
        end = stamp(int(group.world.now) - 5 + rng.choice((-40, 20, 30, 60)))
        match rng.randrange(7):
            case 0:
                paused.annotate({names.PAUSED: "incident", names.PAUSED_UNTIL: None})
            case 1:
                paused.annotate({names.PAUSED: None, names.PAUSED_UNTIL: None})
            case 2:
                paused.annotate({names.PAUSED: "freeze", names.PAUSED_UNTIL: end}, "git")
            case 3:
                paused.annotate({names.PAUSED: None, names.PAUSED_UNTIL: end}, "git")
            case 4:
                group.crash()
            case _:
                group.outage(rng.choice((26, 66)))
        group.wait(rng.choice((20, 40)))
    group.wait(80)
    counters = {**member.status["counters"], "skippedByLock": None}
    return member.slots, counters, member.condition("Ready")["reason"], member.status.get("nextRunTime")


@pytest.mark.parametrize("seed", range(40))
def test_a_groups_pause_gives_the_same_launches_and_counters_as_the_members_own(seed):
    assert lived_through(seed, "x") == lived_through(seed, "member")


@pytest.mark.parametrize("away", [0, 4000], ids=["watched", "in an outage"])
def test_the_slot_at_the_end_of_a_groups_pause_runs(away):
    group = Simulation({"selector": {}})
    member = group.add("member", {"every": "hour", "catchUp": "All", "jobTemplate": JOB})
    group.wait(5).annotate({names.PAUSED: "freeze", names.PAUSED_UNTIL: TWO})
    if away:
        at(group, "01:59:00").outage(away)

    assert [slot[11:13] for slot in at(group, "03:30:00").subjects["member"].slots] == ["02", "03"]
    assert member.status["counters"]["missed"] == 0


def test_the_end_of_a_groups_earlier_pause_does_not_lift_its_next():
    group = Simulation({"selector": {}})
    member = group.add("member", {"every": "hour", "jobTemplate": JOB})
    group.wait(5).annotate({names.PAUSED: "freeze", names.PAUSED_UNTIL: TWO})
    at(group, "02:30:00").annotate({names.PAUSED: "incident"})
    at(group, "04:30:00")

    assert (member.slots, member.condition("Ready")["reason"]) == ([TWO], "Paused")


@pytest.mark.parametrize("longer", ["x", "member"])
def test_slots_begin_when_the_last_of_two_pauses_ends(longer):
    group = Simulation({"selector": {}})
    member = group.add("member", {"every": "hour", "catchUp": "All", "jobTemplate": JOB})
    for name, subject in group.wait(5).subjects.items():
        subject.annotate({names.PAUSED_UNTIL: TWO if name == longer else "2027-03-01T00:30:00Z"})
    group.wait(5).outage(3 * 3600)
    at(group, "03:30:00")

    assert ([slot[11:13] for slot in member.slots], member.status["counters"]["missed"]) == (["02", "03"], 0)
    assert [each.body["metadata"]["annotations"] for each in (group, member)] == [{}, {}]


@pytest.mark.parametrize("staged", [{}, {"stageAhead": "1m"}], ids=["ordinary", "staged"])
@pytest.mark.parametrize("policy", ["Wait", "WaitLatest"])
def test_a_suspension_holds_a_waiting_slot_until_it_is_lifted(policy, staged):
    x = cluster({"every": "hour", "concurrencyPolicy": policy, "jobTemplate": JOB, **staged})
    at(x, "02:00:02").edit(suspend=True)
    finish(x.wait(1), then=600)
    assert (len(x.slots), x.condition("Ready")["reason"], x.world.gated_pods) == (1, "Suspended", [])
    x.edit(suspend=None)

    assert x.wait(5).slots[1:] == [TWO]


@pytest.mark.parametrize("stop", [lambda x: x.edit(suspend=True), lambda x: x.annotate({names.PAUSED: "a"})])
def test_an_object_says_that_it_is_stopped_only_once_a_launch_on_its_way_has_been_answered(stop):
    x = Simulation({"every": "hour", "queue": QUEUE})
    at(x, "00:59:59").disturb("queue", "dropped", 2)
    stop(at(x, "01:00:00.500"))

    assert x.wait(1).condition("Ready")["reason"] == "Scheduled"
    assert x.wait(5).condition("Ready")["reason"] in ("Suspended", "Paused")
    assert not x.wait(60).slots


def test_a_slot_that_a_suspension_holds_is_missed_once_the_next_would_have_come():
    group = cluster({"selector": {}, "maxActive": 1})
    holder = group.add("holder", {"once": "2027-03-01T01:00:00Z", "jobTemplate": JOB})
    nightly = group.add("nightly", {"at": "02:00", "jobTemplate": JOB})
    at(group, "02:00:05")
    nightly.edit(suspend=True)
    group.wait(1)
    finish(holder)
    at(group, "12:00:00", day=2)
    nightly.edit(suspend=None)
    group.wait(60)

    assert (nightly.slots, nightly.status["counters"]["missed"]) == ([], 1)
