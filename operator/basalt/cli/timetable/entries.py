"""When each object launches, whether it comes from a file or from a cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from basalt.api import selector
from basalt.api.names import Kind
from basalt.api.schedule import ScheduleSpec
from basalt.api.when.fields import When
from basalt.cadence import Cadence
from basalt.cli import output
from basalt.cli.cron_jobs.links import linked
from basalt.cli.manifests.checks import check
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.scope import Scope
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.core.annotations import read_pause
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
    def why_no_slot(self) -> str:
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
            "after": list(self.spec.after or ()),
            "forEach": self.has_rows,
            "spreadSeconds": self.offset,
        }
        return {key: value for key, value in facts.items() if value}


def _has_rows(spec: When) -> bool:
    return isinstance(spec, ScheduleSpec) and spec.for_each is not None


def _entry(manifest: Manifest, spec: When, namespace: str, calendars: Calendars, at: int) -> Entry:
    # A file's managedFields have not been checked, so only its annotations are read.
    in_file = {"annotations": manifest.metadata.get("annotations") or {}}
    pause = read_pause(in_file if manifest.file else manifest.metadata)
    by_itself = not manifest.file and "selfPaused" in (manifest.body.get("status") or {})
    paused = by_itself or (pause is not None and pause.holds_at(at))
    # With rows, spread paces a slot and does not delay it.
    offset = 0 if _has_rows(spec) else int(spread_offset(namespace, manifest.metadata["name"], spec.spread))
    cadence, suspended = calendars.cadence(spec, namespace), spec.suspend or paused
    return Entry(manifest, spec, namespace, cadence, suspended, offset)


def timetable(
    source: Iterable[Manifest | Finding], default_namespace: str, at: int, cluster: "Cluster | None" = None
) -> list[Entry]:
    """The objects of `source`. Prints every fault, and exits with 1 if one is in a file.

    Calendars come from `source`, or from the `cluster`. A pause counts if it is in force at `at`.
    """
    source = linked(source, default_namespace)
    calendars = Calendars((each for each in source if isinstance(each, Manifest)), cluster)
    entries, faulty = [], False
    for each in source:
        spec, findings = check(each) if isinstance(each, Manifest) else (None, [each])
        if spec and isinstance(each, Manifest):
            try:
                entries.append(_entry(each, spec, each.key(default_namespace)[0], calendars, at))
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

    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        return timetable(with_cron_jobs(cluster, cluster.each(scope.selector)), "", at, cluster)


def note_rows(entries: Iterable[Entry]) -> None:
    if titles := [entry.title for entry in entries if entry.has_rows and not entry.suspended]:
        which = f"any rows of {output.listed(titles, 3)} that have a zone or a cron of their own"
        click.echo(f"Left out: {which}. `basalt next NAME --item ID` shows one.", err=True)


def note_unplaced(entries: Sequence[Entry]) -> None:
    """For a command that goes by the clock, which cannot place these."""
    note_rows(entries)
    if count := sum(entry.spec.follows_only and not entry.suspended for entry in entries):
        click.echo(f"Left out: {output.counted(count, 'object')} with no frequency but after.", err=True)
