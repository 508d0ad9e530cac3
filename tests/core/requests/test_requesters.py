"""Who made a request, and why. All on virtual time."""

import random

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.signatures import KEYS, RESUMED, Signature
from basalt.core.effects import Requested
from rig.simulation.simulation import JOB, QUEUE, Simulation

HOURLY = {"every": "hour", "parameters": {"day": "monday"}, "queue": QUEUE}
REQUESTS = {
    names.RUN_CLAIMED: "cli-{}",
    names.RUN_WITH: '{{"day":"friday"}}/{}',
    names.RETRY: "2027-02-28T20:00:00Z/{}",
    names.BACKFILL: "2027-02-28T20:00:00Z/2027-02-28T20:00:00Z/{}",
}


@pytest.fixture
def told(monkeypatch):
    """The message of each Event about a request."""
    messages, make = [], Requested.of

    def note(annotation, who):
        messages.append((report := make(annotation, who)).message)
        return report

    monkeypatch.setattr(Requested, "of", note)
    return messages


def signed(subject, key, value, user="alice", reason="ticket 7"):
    signature = Signature(user, stamp(subject.world.now), reason, value or "")
    return {key: value, KEYS[key if value else RESUMED]: str(signature)}


def ask(subject, key, value, **who):
    subject.annotate(signed(subject, key, value, **who), "basalt" if key == names.RUN_CLAIMED else key)


def requesters(subject):
    return [(run.get("requestedBy"), run.get("requestReason")) for run in subject.status["recentRuns"][::-1]]


@pytest.mark.parametrize("key", REQUESTS)
def test_a_run_keeps_who_asked_and_why(key, told):
    x = Simulation(HOURLY).wait(5)
    ask(x, key, REQUESTS[key].format("a"))

    assert requesters(x.wait(5)) == [("alice", "ticket 7")]
    assert [each.partition(" ")[2] for each in told] == ["requested by alice: ticket 7"]


def test_bare_kubectl_is_never_put_down_to_the_last_person(told):
    x = Simulation(HOURLY).wait(5)
    ask(x, names.RUN_CLAIMED, "cli-a")
    x.wait(5).run_now()
    x.wait(5)

    assert requesters(x) == [("alice", "ticket 7"), (None, None)]
    assert x.status["recentRuns"][0]["requestManager"] == "kubectl-annotate"
    assert told[1] == "run-now requested by an unnamed user, with the field manager kubectl-annotate"


def test_a_signature_does_not_count_again_when_its_value_comes_back():
    x = Simulation(HOURLY).wait(5)
    ask(x, names.RETRY, first := REQUESTS[names.RETRY].format("a"))
    x.wait(5).crash()
    for value in (REQUESTS[names.RETRY].format("b"), first):
        x.wait(20).annotate({names.RETRY: value})

    assert [name for name, _ in requesters(x.wait(5))] == ["alice", None, None]


def test_a_signature_that_an_object_is_created_with_names_nobody():
    value = REQUESTS[names.RETRY].format("a")
    forged = {KEYS[names.RETRY]: str(Signature("alice", "", "", value))}
    x = Simulation(None).wait(5)
    made = x.add("made", HOURLY, annotations=forged)
    x.wait(5)
    made.annotate({names.RETRY: value})
    x.wait(5)

    assert requesters(made) == [(None, None)]


def test_without_the_policy_the_name_is_unverified():
    x = Simulation(HOURLY).wait(5)
    x.world.checks_signatures = False
    ask(x, names.RUN_CLAIMED, "cli-a")

    assert requesters(x.wait(5)) == [("alice (unverified)", "ticket 7")]


def test_a_backfill_that_waits_for_another_keeps_its_name():
    x = Simulation({"every": "hour", "jobTemplate": JOB}).wait(5)
    x.world.job_time = 60
    ask(x, names.BACKFILL, REQUESTS[names.BACKFILL].format("a"))
    ask(x.wait(5), names.BACKFILL, REQUESTS[names.BACKFILL].format("b"), user="bob")

    assert [name for name, _ in requesters(x.wait(200))] == ["alice", "bob"]


def test_a_cancelled_run_and_a_skipped_slot_say_who_stopped_them():
    x = Simulation({"every": "hour", "jobTemplate": JOB}).wait(5)
    x.world.job_time = 600
    ask(x, names.RUN_CLAIMED, "cli-a")
    ask(x.wait(10), names.CANCEL, "all/a", user="bob", reason="wrong day")
    ask(x.wait(60), names.SKIP, "2027-03-01T01:00:00Z", user="carol", reason="")

    skipped, cancelled = x.wait(3600).status["recentRuns"]

    assert (cancelled["requestedBy"], cancelled["cancelledBy"]) == ("alice", "bob: wrong day")
    assert skipped["message"].endswith("was last set by carol")


@pytest.mark.parametrize("spec", [HOURLY, {"selector": {"matchLabels": {"a": "b"}}}], ids=["own", "group"])
def test_each_pause_and_resume_is_told_once(spec, told):
    x = Simulation(spec).wait(5)
    ask(x, names.PAUSED, "incident", reason="incident")
    assert x.wait(5).status["pausedBy"] == "alice: incident"
    x.crash()
    assert x.wait(30).status["pausedBy"] == "alice: incident"
    ask(x, names.PAUSED, None, user="bob", reason="")
    assert "pausedBy" not in x.wait(5).status
    x.annotate({names.PAUSED: "incident"})
    x.wait(5).annotate({names.PAUSED: None})
    x.wait(5)

    assert told == [
        "pause requested by alice: incident",
        "resume requested by bob",
        "pause requested by an unnamed user, with the field manager kubectl-annotate",
        "resume requested by an unnamed user",
    ]


def test_a_pause_that_came_and_went_in_an_outage_is_told(told):
    x = Simulation(HOURLY).wait(5)
    x.world.later(10, lambda: ask(x, names.PAUSED, "incident", reason=""))
    x.world.later(20, lambda: ask(x, names.PAUSED, None, user="bob", reason=""))
    x.outage(60)
    x.wait(70)

    assert told == ["pause requested by alice", "resume requested by bob"]


@pytest.mark.parametrize("seed", range(20))
def test_each_run_names_its_own_requester_through_failovers(seed):
    chance, x, expected = random.Random(seed), Simulation(HOURLY).wait(5), {}
    for step in range(10):
        key = chance.choice([names.RUN_CLAIMED, names.RUN_WITH, names.RETRY])
        value, user = REQUESTS[key].format(step), chance.choice(["alice", "bob", None])
        if user:
            ask(x, key, value, user=user)
        else:
            x.annotate({key: value}, "basalt" if key == names.RUN_CLAIMED else key)
        expected[value.rpartition("/")[2]] = user
        if chance.random() < 0.5:
            x.wait(chance.choice([0, 0.01, 0.05, 1])).crash()
        x.wait(30)

    assert {run["request"]: run.get("requestedBy") for run in x.status["recentRuns"]} == expected
