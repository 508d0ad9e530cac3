"""Random histories keep a group's limit and the order of `after`, and the checks would notice if not."""

import pytest

from basalt.core.groups import places
from basalt.core.order import upstreams
from basalt.runtime.order import Order
from rig.simulation.histories import explain, failure_of, generate_together


def test_random_histories_keep_the_limit_and_the_order():
    for seed in range(25):
        assert explain(generate_together(seed, length=20)) is None


def test_an_upstream_whose_messages_are_awaited_keeps_them_too():
    for seed in range(8):
        assert explain(generate_together(seed, length=20, awaited=True)) is None


@pytest.mark.parametrize("seed", [149, 241])
def test_a_manual_run_that_was_asked_for_amid_missed_slots_stands_in_for_none_after_it(seed):
    assert explain(generate_together(seed, length=30)) is None


def report_and_wake_nobody(order, node, view, waits_for):
    node.status, node.cadence = view.status, view.plan.cadence


@pytest.mark.parametrize(
    ("where", "rule", "broken", "failure"),
    [
        (places, "set_reported", lambda *_: None, "above the limit"),
        (upstreams, "_unmet", lambda *_, **__: None, "before its upstream"),
        (places, "grant", lambda *_: [], "waited while it could start"),
        (Order, "report", report_and_wake_nobody, "waited while"),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, where, rule, broken, failure):
    monkeypatch.setattr(where, rule, broken)
    histories = (generate_together(seed, 20) for seed in range(100))
    failing = next(each for each in histories if failure in (failure_of(each) or ""))
    monkeypatch.undo()
    assert failure_of(failing) is None


@pytest.mark.parametrize("seed", [34322, 38422, 39722])
def test_a_leader_that_returns_has_no_place_that_it_never_wrote_down(seed):
    assert explain(generate_together(seed, length=30)) is None
