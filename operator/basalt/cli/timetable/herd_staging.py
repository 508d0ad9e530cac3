"""Which Jobs of a herd the operator will stage, and why it will not stage the others."""

from collections import Counter
from collections.abc import Collection, Iterable

from basalt.api.schedule import ScheduleSpec
from basalt.cli.scope import Scope
from basalt.cli.timetable.entries import Entry
from basalt.cli.timetable.herds import Group, Herd
from basalt.core import herds


def _job_spec(entry: Entry) -> ScheduleSpec | None:
    """The Jobs of rows are never staged."""
    spec = entry.spec
    return spec if isinstance(spec, ScheduleSpec) and spec.job_template and not spec.for_each else None


def namespaces_with_quota(scope: Scope) -> set[str] | None:
    """None if that cannot be known: from files, or without the permission to list quotas."""
    if scope.files:
        return None
    from basalt.cli.live.connection import connect
    from basalt.cluster.client import ApiError
    from basalt.cluster.resources import QUOTAS

    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        try:
            quotas = cluster.items(QUOTAS.path(cluster.namespace))
        except ApiError:
            return None
    return {each["metadata"]["namespace"] for each in quotas if herds.counts_gated_pods([each])}


def _size(day: Iterable[Group], second: int) -> int:
    """The size of the herd that the operator would count at that second, or 0 if it would see none."""
    counted = herds.Herds()
    for group in day:
        due = min(
            group.launches,
            key=lambda launch: abs(launch // herds.WINDOW - second // herds.WINDOW),
            default=None,
        )
        for entry in group.entries:
            if _job_spec(entry) and not herds.why_apart(entry.spec.after or (), is_limited=False):
                counted.expect(str(id(entry)), due)
    return counted.size_at(second)


def _why_not(entry: Entry, spec: ScheduleSpec, size: int, with_quota: Collection[str]) -> str | None:
    assert spec.job_template
    if spec.stage_ahead is None:
        if not size:
            return f"the Job controller keeps up with {herds.CALM} Jobs at once"
        if apart := herds.why_apart(spec.after or (), is_limited=False):
            return apart
        if entry.namespace in with_quota:
            return "the namespace has a quota"
    return herds.why_never_staged(spec.job_template, spec.stage_ahead)


def describe(herd: Herd, day: Iterable[Group], with_quota: Collection[str] | None) -> list[str]:
    """No lines for a herd that has no Jobs."""
    size = _size(day, herd.seconds[0])
    jobs = [(entry, spec) for entry in herd.entries if (spec := _job_spec(entry))]
    reasons = Counter(_why_not(entry, spec, size, with_quota or ()) for entry, spec in jobs)
    lines = []
    if staged := reasons.pop(None, 0):
        lead = max(size and herds.lead_for(size), *(spec.stage_ahead or 0 for _, spec in jobs))
        unless = "a quota or a group's limit" if with_quota is None else "a group's limit"
        lines.append(f"staged: {staged:,}, up to {lead:.0f}s ahead, unless {unless} applies")
    return lines + [f"not staged: {count:,}, as {why}" for why, count in reasons.most_common()]
