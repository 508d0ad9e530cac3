"""The counts from which a team's on-time rate follows."""

import pytest

from basalt.api.reasons import Outcome
from basalt.api.status.run import Run, Trigger
from basalt.runtime.metrics import namespace_series


@pytest.fixture(autouse=True)
def no_counts(monkeypatch):
    monkeypatch.setattr(namespace_series, "_counts", {})


def end(namespace, outcome, trigger=Trigger.SCHEDULE, **fields):
    namespace_series.count(namespace, Run("id", trigger, 0, outcome=outcome, **fields))


def scrape(*namespaces):
    samples = [each for family in namespace_series.families(namespaces) for each in family.samples]
    return {
        (each.labels["object_namespace"], each.labels.get("outcome", "late")): each.value for each in samples
    }


def test_slots_are_counted_by_namespace_and_outcome():
    end("shop", Outcome.SUCCEEDED)
    end("shop", Outcome.SUCCEEDED, caught_up=True)
    end("shop", Outcome.SUCCEEDED, late=True)
    end("shop", Outcome.SUCCEEDED, caught_up=True, late=True)
    end("shop", Outcome.FAILED, caught_up=True)
    end("shop", Outcome.SUCCEEDED, Trigger.MANUAL)
    end("wiki", Outcome.MISSED, count=12)

    assert {key: value for key, value in scrape("shop", "wiki").items() if value} == {
        ("shop", "Succeeded"): 4,
        ("shop", "late"): 3,
        ("shop", "Failed"): 1,
        ("wiki", "Missed"): 12,
    }


def test_a_namespace_has_its_series_before_its_first_slot_and_until_its_objects_go():
    assert list(scrape("shop").values()) == [0] * 7
    assert scrape() == {}


def test_the_namespaces_past_the_limit_are_counted_together():
    namespaces = [f"team-{number}" for number in range(1500)]
    for namespace in namespaces:
        end(namespace, Outcome.SUCCEEDED)

    series = scrape(*namespaces)

    assert (len(series), series["(others)", "Succeeded"]) == (7 * 1001, 500)
