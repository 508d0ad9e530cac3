"""How the slots of each namespace have ended, from which a team's on-time rate follows."""

from collections import Counter
from collections.abc import Collection, Iterator

from prometheus_client import Metric

from basalt.api.reasons import Outcome
from basalt.api.status.run import Run, Trigger
from basalt.runtime.metrics import catalog

MAX_NAMESPACES = 1000
OTHERS = "(others)"
"""Stands for the namespaces past the limit. No namespace can have this name."""
_LATE = "late"

_counts: dict[str, Counter[Outcome | str]] = {}


def _counts_of(namespace: str) -> Counter[Outcome | str]:
    if (counts := _counts.get(namespace)) is None:
        counts = _counts.setdefault(namespace if len(_counts) < MAX_NAMESPACES else OTHERS, Counter())
    return counts


def count(namespace: str, run: Run) -> None:
    """Manual runs and backfills are left out, as nobody expected them at a certain time."""
    if run.trigger is Trigger.SCHEDULE and run.outcome:
        counts = _counts_of(namespace)
        counts[run.outcome] += run.count or 1
        if run.outcome is Outcome.SUCCEEDED and (run.caught_up or run.late):
            counts[_LATE] += run.count or 1


def families(namespaces: Collection[str]) -> Iterator[Metric]:
    """Every replica gives these namespaces from the start, as `increase` cannot see a series' first value."""
    for gone in _counts.keys() - {OTHERS, *namespaces}:
        del _counts[gone]
    for namespace in namespaces:
        _counts_of(namespace)
    slots, late = catalog.NAMESPACE_SLOTS.family(), catalog.NAMESPACE_LATE_SLOTS.family()
    for namespace, counts in _counts.items():
        for outcome in Outcome:
            slots.add_metric([namespace, outcome], counts[outcome])
        late.add_metric([namespace], counts[_LATE])
    yield from (slots, late)
