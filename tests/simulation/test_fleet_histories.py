"""Random switches of a fleet keep the promises, and the checks would notice if not."""

import math

import pytest

from basalt.api.duty import Assignment
from basalt.core.duty import assigning
from basalt.core.order import record
from rig.simulation.fleet_histories import explain, failure_of, generate


def test_random_switches_give_each_slot_to_one_cluster():
    for seed in range(30):
        assert explain(generate(seed, 12)) is None


def until_included(known, after, until):
    if known.since is None:
        return after, after
    return max(after, math.ceil(known.since) - 1), min(until, int(known.until or until))


def from_left_out(known, after, until, part_of=Assignment.part_of):
    return part_of(known, max(after, int(known.since or 0)), until)


@pytest.mark.parametrize(
    ("broken", "failure"),
    [
        ([(Assignment, "part_of", until_included), (Assignment, "holds", lambda *_: True)], "another's slot"),
        ([(Assignment, "part_of", from_left_out)], "slots, and counted"),
        ([(assigning, "fleet_prefix", lambda *_: None)], "different ids"),
        (
            [(record, "_note_unserved", lambda *_: None), (record, "_note_foreign", lambda *_: None)],
            "upstream",
        ),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, broken, failure):
    for each in broken:
        monkeypatch.setattr(*each)
    histories = (generate(seed, 2) for seed in range(200))
    histories = (each for each in histories if each["follower"] or failure != "upstream")
    failing = next(each for each in histories if failure in (failure_of(each) or ""))
    monkeypatch.undo()
    assert failure_of(failing) is None
