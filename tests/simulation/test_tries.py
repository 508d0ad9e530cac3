"""The oracle of `retry` notices a rule that is broken. `test_green_means_done` plays its histories."""

import math

import pytest

from basalt.core.runs import making_up, retry_policy, tries
from basalt.core.runs.target import Target
from basalt.core.targets.job import job_run
from rig.simulation.observed import judging
from rig.simulation.observed.families import generate


def nothing(*_):
    return None


# What is broken, the seed at which to start looking, and the breach that must be found.
BROKEN = [
    (tries.number_the_next, "__code__", nothing.__code__, 0, "a try was lost"),
    (retry_policy, "_pause_after", lambda *_: 1, 0, "before its pause was over"),
    (job_run, "_why_unsafe", nothing, 8, "a Pod that nobody saw stop"),
    (Target, "superseded_at", lambda *_: math.inf, 5, "after the next slot had come"),
    (making_up, "mark", nothing, 14, "a slot that was on time was given up"),
]


@pytest.mark.parametrize(("where", "rule", "broken", "seed", "breach"), BROKEN, ids=[e[-1] for e in BROKEN])
def test_a_broken_rule_is_caught(monkeypatch, where, rule, broken, seed, breach):
    with monkeypatch.context() as patch:
        patch.setattr(where, rule, broken)
        histories = (generate("retries", each) for each in range(seed, seed + 40))
        failing = next(each for each in histories if breach in (judging.failure_of(each) or ""))
    assert judging.failure_of(failing) is None
