"""What `/metrics` tells of runs and of failing objects. A healthy object adds no series here."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice, product

from prometheus_client import Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily

from basalt.api.names import AnyKind, Kind
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.run import Trigger
from basalt.core.effects import Ended, Report, Started
from basalt.core.groups.places import Group
from basalt.core.identity import Owner
from basalt.runtime.cache.entry import Entry
from basalt.runtime.internal_errors import Activity
from basalt.runtime.metrics import namespace_series

disable_created_metrics()  # type: ignore[no-untyped-call]

MAX_NAMED = 500
"""How many failing objects a scrape names for each activity."""

_RUNS = Counter("basalt_runs", "Runs and slots, by outcome.", ["kind", "outcome"])
_PROBLEMS = Counter("basalt_problems", "Problems reported, by reason.", ["kind", "reason"])
_ROWS = Counter("basalt_rows", "Rows of the runs of Schedules with forEach.", ["result"])
_ITEMS = Counter("basalt_reconciler_items", "Items of Reconcilers' runs.", ["result"])
_LATENESS = Histogram(
    "basalt_launch_lateness_seconds",
    "From when a scheduled run was due to its launch.",
    ["kind"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900),
)
_DURATION = Histogram(
    "basalt_run_duration_seconds",
    "From a run's launch to its outcome.",
    ["kind"],
    buckets=(0.1, 1, 5, 15, 60, 300, 900, 3600, 14400, 86400),
)

# Every series exists from the start, as `increase` cannot see a series' first value. Holding on to them
# also spares each run of a herd the look-up by label.
_runs: dict[tuple[AnyKind, Outcome], Counter] = {
    (kind, outcome): _RUNS.labels(kind, outcome) for kind in Kind for outcome in Outcome
}
_lateness: dict[AnyKind, Histogram] = {kind: _LATENESS.labels(kind) for kind in Kind}
_duration: dict[AnyKind, Histogram] = {kind: _DURATION.labels(kind) for kind in Kind}
_found, _redispatched, _failed = map(_ITEMS.labels, ("found", "redispatched", "failed"))
for _labels in product(Kind, Reason):
    _PROBLEMS.labels(*_labels)


def record(owner: Owner, news: Started | Ended | Report) -> None:
    if isinstance(news, Report):
        if news.warning:
            _PROBLEMS.labels(owner.kind, news.reason).inc()
        return
    run = news.run
    if isinstance(news, Started):
        if run.trigger is Trigger.SCHEDULE:
            _lateness[owner.kind].observe(max(news.lateness, 0))
        return
    assert run.outcome is not None
    _runs[owner.kind, run.outcome].inc(run.count or 1)
    namespace_series.count(owner.namespace, run)
    # A queue run is over as it begins, and would only drown the others.
    if run.started_at and run.finished_at and run.finished_at > run.started_at:
        _duration[owner.kind].observe(run.finished_at - run.started_at)
    if run.rows:
        for name, count in run.rows.counts.items():
            _ROWS.labels(name).inc(count)
    elif result := run.result:
        _found.inc(result.found)
        _redispatched.inc(result.redispatched)
        _failed.inc(result.failed)


def internal_errors(failing: Mapping[Activity, Iterable[Entry]]) -> Metric:
    family = GaugeMetricFamily(
        "basalt_internal_error",
        "Present while the operator fails at this stage of its work on an object.",
        labels=["kind", "object_namespace", "name", "stage"],
    )
    for activity, entries in failing.items():
        for entry in islice(entries, MAX_NAMED):
            owner = entry.definition.owner
            family.add_metric([owner.kind, owner.namespace, owner.name, activity], 1)
    return family


_GROUP_USE: dict[str, tuple[str, Callable[[Group], int | None]]] = {
    "members": ("Objects that a group selects.", lambda group: len(group.members)),
    "max_active": ("A group's limit, if it has one.", lambda group: group.policy.limit),
    "active_runs": ("Runs that are active among a group's members.", lambda group: group.held),
    "waiting_members": ("Members that wait for a place.", lambda group: sum(map(len, group.lines.values()))),
}


def group_use(by_namespace: Mapping[str, Mapping[str, Group]]) -> Iterable[Metric]:
    for suffix, (meaning, read) in _GROUP_USE.items():
        family = GaugeMetricFamily(f"basalt_group_{suffix}", meaning, labels=["object_namespace", "name"])
        for namespace, groups in by_namespace.items():
            for group in groups.values():
                if group.policy.served and (value := read(group)) is not None:
                    family.add_metric([namespace, group.policy.name], value)
        yield family
