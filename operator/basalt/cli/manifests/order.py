"""What is wrong with `after`, where that shows only when the objects of a namespace are seen together."""

from collections.abc import Iterator, Sequence

from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.schedule import ScheduleSpec
from basalt.api.when.fields import When
from basalt.cadence import rounds
from basalt.cadence.zones import DAY
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.timetable.cadences import Cadences
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.core.order.cycles import find_cycle

_Key = tuple[str, str]
_PATH = ("spec", "after")


def findings(
    checked: Sequence[tuple[Manifest, object]], default_namespace: str
) -> Iterator[tuple[Manifest, Finding]]:
    """`checked` has each of Basalt's objects with its spec, or with None if it has no valid one."""
    schedules = {
        manifest.key(default_namespace): spec
        for manifest, spec in checked
        if manifest.body.get("kind") == Kind.SCHEDULE
    }

    def upstreams_of(key: _Key) -> list[_Key]:
        spec = schedules.get(key)
        return [(key[0], name) for name in spec.after or ()] if isinstance(spec, When) else []

    for manifest, spec in checked:
        if not (isinstance(spec, When) and spec.after):
            continue
        key = manifest.key(default_namespace)
        for name in spec.after:
            if (key[0], name) not in schedules:
                message = f"after: the Schedule {name} is not in these files"
                yield manifest, manifest.finding(_PATH, message, warning=True)
            elif (
                isinstance(upstream := schedules[key[0], name], ScheduleSpec) and upstream.ends_at_the_broker
            ):
                message = f"after: a run of {name} ends at the broker; give it queue.awaitResult"
                yield manifest, manifest.finding(_PATH, message)
            elif isinstance(upstream, ScheduleSpec) and upstream.for_each and _has_only_crons(upstream):
                message = f"after: the rows of {name} have crons of their own, so they make no common round"
                yield manifest, manifest.finding(_PATH, message)
        if isinstance(spec, ScheduleSpec) and (cycle := find_cycle(key, upstreams_of)):
            way = " after ".join(name for _, name in cycle)
            yield manifest, manifest.finding(_PATH, f"after: there is a cycle, {way}")


def _has_only_crons(spec: ScheduleSpec) -> bool:
    return spec.cadence.fields.no_frequency and not spec.after


def reversals(
    checked: Sequence[tuple[Manifest, object]], default_namespace: str, calendars: Calendars, now: int
) -> Iterator[Finding]:
    """A warning for each upstream that a clock change of the coming year puts after its follower."""
    specs = {
        manifest.key(default_namespace): spec for manifest, spec in checked if isinstance(spec, ScheduleSpec)
    }
    cadences = Cadences(calendars, lambda *key: specs.get(key))
    for manifest, spec in checked:
        if not (isinstance(spec, When) and spec.after) or spec.follows_only or spec.borrows_its_frequency():
            continue
        namespace, _ = manifest.key(default_namespace)
        for name in spec.after:
            try:
                own, theirs = cadences.of(spec, namespace), cadences.of_upstream(namespace, name)
            except Unusable:
                continue  # That has a finding of its own.
            if found := rounds.first_reversal(own, theirs, now, now + 366 * DAY):
                message = (
                    f"after: from {stamp(found[0])} a clock change puts this slot before that of {name}, "
                    f"so it waits for {stamp(found[1])}; give both one timeZone, or more time between them"
                )
                yield manifest.finding(_PATH, message, warning=True)
