"""The oracles of `finishWithin` and `pauseAfterFailures` notice a rule that is broken.

`test_green_means_done` plays their histories.
"""

import pytest

from basalt.core.notices import hooks
from basalt.core.requests import answers, self_pause
from basalt.core.runs import failed_slots, late_slots
from rig.simulation.observed import judging
from rig.simulation.observed.families import generate


def nothing(*_):
    return None


def in_place(rule):
    """The rulebook holds the function itself, so replacing the module's attribute would change nothing."""
    return rule, "__code__", nothing.__code__


def a_minute_early(view, run, deadline=late_slots._deadline):
    return deadline(view, run) - 60


def forgetting_no_failure(turn, run):
    if run.outcome == "Failed":
        turn.status.consecutive_failures = (turn.status.consecutive_failures or 0) + 1


def counting_no_retry(turn, run, count=failed_slots.count):
    if run.trigger == "schedule":
        count(turn, run)


# What is broken, the seed at which to start looking, and the breach that must be found.
BROKEN = [
    (*in_place(late_slots.report_unfinished), 2, "was late, and status did not say so"),
    (late_slots, "_deadline", a_minute_early, 2, "what was in time was called late"),
    (late_slots, "_hold_up", lambda *_: "", 2, "did not say what held it up"),
    (hooks, "late_runs", lambda _: [], 7, "it needed a person, and no incident was open"),
    (failed_slots, "count", nothing, 5, "it kept failing, and did not pause itself"),
    (failed_slots, "count", forgetting_no_failure, 10, "it paused itself too soon"),
    (failed_slots, "count", counting_no_retry, 74, "left its own pause"),
    (*in_place(self_pause.apply), 5, "it ran while"),
    (hooks, "tell_at_once", nothing, 5, "it paused itself, and onFailure was not told"),
    (answers, "_why_ignored", nothing, 5, "its own pause was lifted"),
]


@pytest.mark.parametrize(("where", "rule", "broken", "seed", "breach"), BROKEN, ids=[e[-1] for e in BROKEN])
def test_a_broken_rule_is_caught(monkeypatch, where, rule, broken, seed, breach):
    with monkeypatch.context() as patch:
        patch.setattr(where, rule, broken)
        histories = (generate("deadlines", each) for each in range(seed, seed + 400))
        failing = next(each for each in histories if breach in (judging.failure_of(each) or ""))
    assert judging.failure_of(failing) is None
