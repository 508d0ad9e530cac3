"""`basalt import`: CronJobs to Schedules on standard output, and how they differ on standard error."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from textwrap import fill

import click
from pydantic import ValidationError

from basalt.api.faults import faults
from basalt.api.names import API_VERSION, Kind
from basalt.cadence.errors import Invalid, quoted
from basalt.cli import options, output
from basalt.cli.importers import cron_jobs, differences, job_differences, other_kinds, served
from basalt.cli.manifests.checks import check
from basalt.cli.manifests.objects import Finding, Manifest, printable
from basalt.cli.scope import Scope, files_or_cluster
from basalt.cluster.resources import CRON_JOBS, KINDS

_NAMED = 8
_FIELDS = frozenset({"apiVersion", "kind", "metadata", "spec", "status"})


@dataclass(slots=True)
class _Import:
    start: int
    existing: served.Schedules
    schedules: list[cron_jobs.Json] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    findings: list[Finding] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)

    def take(self, source: Iterable[Manifest | Finding]) -> None:
        found = []
        for each in source:
            if isinstance(each, Finding):
                self.findings.append(each)
            elif other_kinds.is_cron_job(each.body):
                found.append(each)
            elif (each.body.get("apiVersion"), each.body.get("kind")) == (API_VERSION, Kind.SCHEDULE):
                self.existing.add(each)
            else:
                self.findings += other_kinds.findings(each)
                self.passed_over[str(each.body.get("kind") or "without a kind")] += 1
        for each in found:
            if note := self.existing.note(each):
                self.notes[note].append(each.title)
            if note != served.LEFT_OUT:
                self.findings += self._convert(each)

    def _convert(self, manifest: Manifest) -> list[Finding]:
        try:
            cron_job = cron_jobs.CronJobSpec.model_validate(manifest.body.get("spec"))
            schedule = cron_jobs.schedule(manifest.metadata, cron_job)
        except ValidationError as error:
            return [manifest.finding(("spec", *fault.path), fault.message) for fault in faults(error)]
        except Invalid as fault:
            return [manifest.finding(("spec", "schedule"), str(fault))]
        spec, findings = check(replace(manifest, body=schedule), dialects=False)
        if spec:
            self.schedules.append(schedule)
            for note in (
                *differences.differences(cron_job, spec, self.start),
                *differences.of_metadata(manifest.metadata),
                *job_differences.job_differences(cron_job.job_template),
            ):
                self.notes[note].append(manifest.title)
        return findings + [
            manifest.finding((key,), f"{quoted(key)} is no field of a CronJob, and is dropped", warning=True)
            for key in manifest.body
            if key not in _FIELDS
        ]


def _read(scope: Scope) -> Iterator[Manifest | Finding]:
    """What the files hold, or the cluster's CronJobs and Schedules."""
    if scope.files:
        yield from scope.read()
        return
    from basalt.cli.live.connection import connect, explain
    from basalt.cluster.client import ApiError

    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        yield from map(Manifest, cluster.of_kind(CRON_JOBS))
        try:
            yield from map(Manifest, cluster.of_kind(KINDS[Kind.SCHEDULE]))
        except ApiError as error:
            if error.status == 403:
                message = f"cannot tell which CronJobs have one already, as {explain(error)}"
                yield Finding("Schedules", message, warning=True)
            elif error.status != 404:  # 404: Basalt is not installed yet.
                raise


def _report(notes: dict[str, list[str]], limit: int | None) -> None:
    for note, titles in sorted(notes.items(), key=lambda each: len(each[1])):
        named = titles[:limit]
        rest = f" and {len(titles) - len(named):,} more (--all-names)" if named != titles else ""
        text = f"{output.counted(len(titles), 'CronJob')}: {printable(', '.join(named))}{rest}"
        click.secho(fill(note, 100), fg="yellow", err=True)
        names = fill(
            text,
            100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
            break_long_words=False,
        )
        click.echo(f"{names}\n", err=True)


@click.command("import")
@files_or_cluster
@options.start
@click.option(
    "--all-names", is_flag=True, help=f"Name every CronJob under each difference, not just {_NAMED}."
)
@options.output
@click.pass_context
def command(ctx: click.Context, scope: Scope, start: int, all_names: bool, form: str | None) -> None:
    """Print a Schedule for each CronJob, and on standard error how the coming year's runs would differ.

    Changes nothing. Exits with 1 if a file or a CronJob has a fault, or if the files hold no CronJob.
    """
    done = _Import(start, served.Schedules(scope.namespace or "default"))
    done.take(_read(scope))
    if form == "json":
        output.data({"apiVersion": "v1", "kind": "List", "items": done.schedules}, form)
    else:
        click.echo("---\n".join(map(output.as_yaml, done.schedules)), nl=False)
    _report(done.notes, None if all_names else _NAMED)
    if done.schedules:
        for note in (differences.FOR_ALL, job_differences.FOR_ALL):
            click.echo(f"{fill(note, 100)}\n", err=True)
    for finding in done.findings:
        output.finding(finding)
    if done.passed_over:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in done.passed_over.most_common())
        click.echo(fill(printable(f"Passed over {kinds}."), 100), err=True)
    failed = any(not finding.warning for finding in done.findings)
    left_out = " What has a fault above was left out." if failed else ""
    click.echo(f"Imported {output.counted(len(done.schedules), 'CronJob')}.{left_out}", err=True)
    found_none = bool(scope.files) and not (done.schedules or done.notes)
    ctx.exit(1 if failed or found_none else 0)
