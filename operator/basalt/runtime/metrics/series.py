"""What `/metrics` tells of runs and of failing objects. A healthy object adds no series here."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice, product

from prometheus_client import Counter, Histogram, Metric, disable_created_metrics

from basalt.api.names import AnyKind, Kind
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.run import Trigger
from basalt.core.effects import Ended, Report, Started
from basalt.core.groups.places import Group
from basalt.core.identity import Owner
from basalt.runtime.cache.entry import Entry
from basalt.runtime.internal_errors import Activity
from basalt.runtime.metrics import catalog, namespace_series

disable_created_metrics()  # type: ignore[no-untyped-call]

MAX_NAMED = 500
"""How many failing objects a scrape names for each activity."""

_RUNS, _PROBLEMS, _ROWS, _ITEMS = (
    Counter(each.name, each.meaning, each.labels)
    for each in (catalog.RUNS, catalog.PROBLEMS, catalog.ROWS, catalog.ITEMS)
)
_LATENESS, _DURATION = (
    Histogram(each.name, each.meaning, each.labels, buckets=buckets)
    for each, buckets in (
        (catalog.LATENESS, (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900)),
        (catalog.DURATION, (0.1, 1, 5, 15, 60, 300, 900, 3600, 14400, 86400)),
    )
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
    family = catalog.INTERNAL_ERROR.family()
    for activity, entries in failing.items():
        for entry in islice(entries, MAX_NAMED):
            owner = entry.definition.owner
            family.add_metric([owner.kind, owner.namespace, owner.name, activity], 1)
    return family


_GROUP_USE: dict[catalog.Gauge, Callable[[Group], int | None]] = {
    catalog.GROUP_MEMBERS: lambda group: len(group.members),
    catalog.GROUP_MAX_ACTIVE: lambda group: group.policy.limit,
    catalog.GROUP_ACTIVE_RUNS: lambda group: group.held,
    catalog.GROUP_WAITING_MEMBERS: lambda group: group.waiting,
}


def group_use(by_namespace: Mapping[str, Mapping[str, Group]]) -> Iterable[Metric]:
    for gauge, read in _GROUP_USE.items():
        family = gauge.family()
        for namespace, groups in by_namespace.items():
            for group in groups.values():
                if group.policy.served and (value := read(group)) is not None:
                    family.add_metric([namespace, group.policy.name], value)
        yield family
