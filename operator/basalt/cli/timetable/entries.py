"""When each object launches, whether it comes from a file or from a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from basalt.api import selector
from basalt.api.instant import stamp
from basalt.api.names import Kind, SharedKind
from basalt.api.schedule import ScheduleSpec
from basalt.api.when.fields import When
from basalt.cadence import Cadence
from basalt.cadence.slots import HORIZON
from basalt.cli import output
from basalt.cli.cron_jobs.links import linked
from basalt.cli.groups.selection import Selection
from basalt.cli.manifests.checks import check, check_any_kind
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.scope import Scope
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.cli.timetable.holds import Holds, holds_on
from basalt.cli.timetable.served import as_served
from basalt.cluster.resources import GROUPS
from basalt.core.identity import spread_offset

if TYPE_CHECKING:
    from basalt.cli.live.connection import Cluster


@dataclass(frozen=True, slots=True)
class Entry:
    manifest: Manifest
    spec: When
    namespace: str
    cadence: Cadence
    suspended: bool
    offset: int
    """How many seconds after each slot it launches."""
    holds: Holds

    def slots(self, after: int, until: int = HORIZON) -> Iterator[int]:
        """Those in (after, until] that will be served."""
        return self.holds.slots(self.cadence, self.offset, after, until)

    @property
    def paused_until(self) -> int | None:
        return self.holds.resumes if self.suspended and self.holds.resumes < HORIZON else None

    @property
    def name(self) -> str:
        return str(self.manifest.metadata["name"])

    @property
    def title(self) -> str:
        return f"{'reconciler:' if self._sweeps else ''}{self.manifest.title}"

    @property
    def has_rows(self) -> bool:
        return _has_rows(self.spec)

    @property
    def leaves_duty(self) -> bool:
        """Whether this cluster stands by, or has an end to its duty."""
        return self.holds.duty[1] < HORIZON

    @property
    def why_no_slot(self) -> str:
        if self.leaves_duty:
            return "another cluster's"
        if self.has_rows and self.cadence.fields.no_frequency and not self.suspended:
            return "when its rows say"
        return (
            "suspended" if self.suspended else "when they succeed" if self.spec.follows_only else "none left"
        )

    @property
    def _sweeps(self) -> bool:
        return bool(self.manifest.body["kind"] == Kind.RECONCILER)

    def as_json(self) -> dict[str, Any]:
        """The name, and whichever other facts apply."""
        facts = {
            "name": self.name,
            "namespace": self.manifest.metadata.get("namespace"),
            "kind": self._sweeps and Kind.RECONCILER.value,
            "suspended": self.suspended,
            "pausedUntil": self.paused_until and stamp(self.paused_until),
            "after": list(self.spec.after or ()),
            "forEach": self.has_rows,
            "spreadSeconds": self.offset,
        }
        return {key: value for key, value in facts.items() if value}


def _has_rows(spec: When) -> bool:
    return isinstance(spec, ScheduleSpec) and spec.for_each is not None


def _read(manifest: Manifest, namespace: str) -> dict[str, Any]:
    """A file's managedFields and status have not been checked, so they are not read."""
    if not manifest.file:
        return manifest.body
    metadata = {key: manifest.metadata.get(key) or {} for key in ("name", "labels", "annotations")}
    spec = manifest.body["spec"]
    return {"kind": manifest.body["kind"], "metadata": metadata | {"namespace": namespace}, "spec": spec}


def _groups(
    source: Iterable[Manifest | Finding], default_namespace: str, cluster: "Cluster | None"
) -> Selection:
    if cluster:
        from basalt.cli.live.connection import ignoring

        with ignoring(403, 404):
            return Selection(cluster.of_kind(GROUPS))
    manifests = [each for each in source if isinstance(each, Manifest)]
    groups = (
        each for each in manifests if each.body.get("kind") == SharedKind.GROUP and check_any_kind(each)[0]
    )
    namespaces = (each.body for each in manifests if each.body.get("kind") == "Namespace")
    return Selection([*namespaces, *(_read(each, each.key(default_namespace)[0]) for each in groups)])


def _entry(
    manifest: Manifest, spec: When, namespace: str, calendars: Calendars, groups: Selection, at: int
) -> Entry:
    body = _read(manifest, namespace)
    try:
        calendar = calendars.spec(spec.calendar, namespace) if spec.calendar else None
    except Unusable:
        if (cadence := as_served(body, spec, None)) is None:
            raise
    else:
        cadence = as_served(body, spec, calendar) or spec.cadence
    # With rows, spread paces a slot and does not delay it.
    offset = 0 if _has_rows(spec) else int(spread_offset(namespace, manifest.metadata["name"], spec.spread))
    holds = holds_on(body, spec.suspend, groups)
    return Entry(manifest, spec, namespace, cadence, at < holds.resumes, offset, holds)


def timetable(
    source: Iterable[Manifest | Finding], default_namespace: str, at: int, cluster: "Cluster | None" = None
) -> list[Entry]:
    """The objects of `source`. Prints every fault, and exits with 1 if one is in a file.

    Calendars and groups come from `source`, or from the `cluster`. `suspended` is as of `at`.
    """
    source = linked(source, default_namespace)
    calendars = Calendars((each for each in source if isinstance(each, Manifest)), cluster)
    groups, entries, faulty = _groups(source, default_namespace, cluster), [], False
    for each in source:
        spec, findings = check(each) if isinstance(each, Manifest) else (None, [each])
        if spec and isinstance(each, Manifest):
            try:
                entries.append(_entry(each, spec, each.key(default_namespace)[0], calendars, groups, at))
            except Unusable as error:
                findings.append(each.finding(("spec", "calendar"), str(error)))
        live = isinstance(each, Manifest) and each.file is None  # One bad object must not hide the rest.
        for finding in findings:
            output.finding(finding)
            faulty |= not (finding.warning or live)
    if faulty:
        raise click.exceptions.Exit(1)
    if not entries:
        click.echo("No Schedule or Reconciler was found.", err=True)
    return entries


def timetable_of(scope: Scope, at: int) -> list[Entry]:
    """The objects in the scope's files, or with no files, in its cluster."""
    if scope.files:
        try:
            terms = selector.parse(scope.selector)
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--selector") from None
        entries = timetable(scope.read(), scope.namespace or "default", at)
        selected = [
            each for each in entries if selector.selects(terms, each.manifest.metadata.get("labels") or {})
        ]
        if entries and not selected:
            click.echo("No Schedule or Reconciler has those labels.", err=True)
        return selected
    from basalt.cli.cron_jobs.lookups import with_cron_jobs
    from basalt.cli.live.connection import connect
    from basalt.cli.triage import absence

    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        if not (found := with_cron_jobs(cluster, cluster.each(scope.selector))):
            absence.say_none_was_found(cluster, scope.selector)
            return []
        return timetable(found, "", at, cluster)


def note_rows(entries: Iterable[Entry]) -> None:
    if titles := [entry.title for entry in entries if entry.has_rows and not entry.suspended]:
        which = f"any rows of {output.listed(titles, 3)} that have a zone or a cron of their own"
        click.echo(f"Left out: {which}. `basalt next NAME --item ID` shows one.", err=True)


def note_unplaced(entries: Sequence[Entry]) -> None:
    """For a command that goes by the clock, which cannot place these."""
    note_rows(entries)
    if count := sum(entry.spec.follows_only and not entry.suspended for entry in entries):
        click.echo(f"Left out: {output.counted(count, 'object')} with no frequency but after.", err=True)
