"""Histories of incidents and requests that once failed an oracle."""

import pytest

from rig.simulation.observed import judging
from rig.simulation.observed.families import generate

SEEDS = {
    "an object is deleted while PagerDuty is down": ("incidents", 623599),
    "a group is deleted while PagerDuty is down": ("incidents", 615974),
    "a pause has ended before it is set": ("incidents", 614463),
    "a pause has ended a minute before it is set": ("incidents", 617624),
    "an object is deleted in the instant of a request": ("incidents", 626699),
    "an alert that a self-pause opened gets new labels": ("deadlines", 614364),
}


@pytest.mark.parametrize(("family", "seed"), SEEDS.values(), ids=SEEDS)
def test_the_history_keeps_the_promise(family, seed):
    assert judging.failure_of(generate(family, seed)) is None


def test_a_deletion_is_told_soon_after_a_long_outage_of_pagerduty():
    history = generate("incidents", 623599)
    history["steps"] = [
        [100, "next", "alpha", "run", 9, {"fails": True}],
        [2000, "restart", "pagerduty", 3600],
        [2001, "delete", "alpha"],
    ]
    assert judging.failure_of(history) is None
