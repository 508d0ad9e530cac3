"""Which Jobs of a herd the operator will stage, and why it will not stage the others."""

from collections import Counter
from collections.abc import Collection, Iterable

from basalt.api.schedule import ScheduleSpec
from basalt.cli.scope import Scope
from basalt.cli.timetable.entries import Entry
from basalt.cli.timetable.herds import Group, Herd
from basalt.core import herds


def _job_spec(entry: Entry) -> ScheduleSpec | None:
    return entry.spec if isinstance(entry.spec, ScheduleSpec) and entry.spec.job_template else None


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
    """How many Jobs the operator counts together with those of that second."""
    window = second // herds.WINDOW
    return sum(
        sum(bool(_job_spec(entry)) and not entry.spec.after for entry in group.entries)
        for group in day
        if any(launch // herds.WINDOW == window for launch in group.launches)
    )


def _why_not(entry: Entry, spec: ScheduleSpec, size: int, with_quota: Collection[str]) -> str | None:
    assert spec.job_template
    if spec.stage_ahead is not None:
        if not spec.stage_ahead:
            return "stageAhead is 0s"
        return herds.why_unfit(spec.job_template) if herds.is_pinned(spec.job_template) else None
    if size <= herds.CALM:
        return f"the Job controller keeps up with {herds.CALM} Jobs at once"
    if entry.spec.after:
        return "the Job waits for its upstreams"
    return (
        "the namespace has a quota" if entry.namespace in with_quota else herds.why_unfit(spec.job_template)
    )


def describe(herd: Herd, day: Iterable[Group], with_quota: Collection[str] | None) -> list[str]:
    """No lines for a herd that has no Jobs."""
    size = _size(day, herd.seconds[0])
    jobs = [(entry, spec) for entry in herd.entries if (spec := _job_spec(entry))]
    reasons = Counter(_why_not(entry, spec, size, with_quota or ()) for entry, spec in jobs)
    lines = []
    if staged := reasons.pop(None, 0):
        lead = max(spec.stage_ahead or 0 for _, spec in jobs)
        lead = max(lead, herds.lead_for(size)) if size > herds.CALM else lead
        unless = "a quota or a group's limit" if with_quota is None else "a group's limit"
        lines.append(f"staged: {staged:,}, up to {lead:.0f}s ahead, unless {unless} applies")
    return lines + [f"not staged: {count:,}, as {why}" for why, count in reasons.most_common()]
