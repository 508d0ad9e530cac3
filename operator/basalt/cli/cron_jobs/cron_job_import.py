"""The import of CronJobs, from files or from a cluster."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from basalt.api.cron_jobs.from_cron_job import is_handed_over
from basalt.api.names import API_VERSION, Kind
from basalt.cadence.errors import Invalid, quoted
from basalt.cli.cron_jobs import component, conversion, differences, job_differences, other_kinds, served
from basalt.cli.cron_jobs.links import CronJobSpec, cron_job_findings, is_cron_job
from basalt.cli.importers.report import Report
from basalt.cli.manifests.checks import check
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.output import counted
from basalt.cli.scope import Scope
from basalt.cluster.resources import CRON_JOBS, KINDS

_FIELDS = frozenset({"apiVersion", "kind", "metadata", "spec", "status"})
_SUSPENDED = "Not handed over: the CronJob is suspended, so it stays off."
_UNSERVED = "Not handed over: no Schedule with fromCronJob would serve the CronJob, so it stays as it is."
_NEVER_FIRES = "Left out: the expression never fires, so the CronJob needs no clock."
_OWNED = "The CronJob has an owner, whose controller may undo the hand-over."


@dataclass(slots=True)
class _Import:
    start: int
    keep: bool
    """Whether the CronJobs stay, and the Schedules are only their clocks."""
    existing: served.Schedules
    report: Report = field(default_factory=lambda: Report("CronJob"))
    passed_over: Counter[str] = field(default_factory=Counter)
    running: list[Manifest] = field(default_factory=list)
    left_off: dict[str, list[Manifest]] = field(default_factory=lambda: defaultdict(list))

    def take(self, source: Iterable[Manifest | Finding]) -> None:
        found = []
        for each in source:
            if isinstance(each, Finding):
                self.report.findings.append(each)
            elif is_cron_job(each.body):
                found.append(each)
            elif (each.body.get("apiVersion"), each.body.get("kind")) == (API_VERSION, Kind.SCHEDULE):
                self.existing.add(each)
            else:
                self.report.findings += other_kinds.findings(each)
                self.passed_over[str(each.body.get("kind") or "without a kind")] += 1
        for each in found:
            if note := self.existing.note(each):
                self.report.notes[note].append(each.title)
            is_served = self.existing.keep(each) if note == served.LEFT_OUT else self._convert(each)
            if self.keep:
                self._sort(each, is_served)

    def _sort(self, manifest: Manifest, is_served: bool) -> None:
        """Decide whether the Component hands this CronJob over."""
        if not is_served or cron_job_findings(manifest):
            self.left_off[_UNSERVED].append(manifest)
        elif manifest.body["spec"].get("suspend") and not is_handed_over(manifest.body):
            self.left_off[_SUSPENDED].append(manifest)
        else:
            self.running.append(manifest)

    def _convert(self, manifest: Manifest) -> bool:
        """Add the CronJob's Schedule and its differences, or else its faults."""
        if found := cron_job_findings(manifest):
            self.report.findings += found
            return False
        cron_job = CronJobSpec.model_validate(manifest.body["spec"], extra="ignore")
        try:
            schedule = conversion.schedule(manifest.metadata, cron_job)
        except Invalid as fault:
            self.report.findings.append(manifest.finding(("spec", "schedule"), str(fault)))
            return False
        if self.keep and "notAfter" in schedule["spec"]:
            self.report.notes[_NEVER_FIRES].append(manifest.title)
            return False
        spec, findings = check(replace(manifest, body=schedule), dialects=False)
        self.report.findings += findings + [
            manifest.finding((key,), f"{quoted(key)} is no field of a CronJob, and is dropped", warning=True)
            for key in manifest.body
            if key not in _FIELDS
        ]
        if spec is None:
            return False
        notes = [
            *differences.differences(cron_job, spec, self.start),
            *job_differences.job_differences(cron_job.job_template),
        ]
        if not self.keep:
            notes += differences.of_a_copy(manifest.metadata, cron_job)
        elif manifest.metadata.get("ownerReferences"):
            notes.append(_OWNED)
        for note in notes:
            self.report.notes[note].append(manifest.title)
        self.report.objects.append(conversion.clock(manifest.metadata) if self.keep else schedule)
        return True

    def write_component(self, folder: Path) -> None:
        self.report.findings += component.write(folder, self.running)
        for note, manifests in self.left_off.items():
            self.report.notes[note] += [each.title for each in manifests]
        self.report.remarks.append(
            f"The Component in {folder} hands over {counted(len(self.running), 'CronJob')}. Apply the "
            f"Schedules first. Once they are WaitingForCronJob, list {folder.name}/transformers.yaml under "
            "transformers, or the folder under components."
        )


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


def imported(scope: Scope, start: int, keep: bool, folder: Path | None) -> Report:
    """`folder` is where to write the Component."""
    done = _Import(start, keep, served.Schedules(scope.namespace or "default"))
    done.take(_read(scope))
    if done.report.objects:
        done.report.remarks += [differences.FOR_ALL, job_differences.FOR_ALL]
    if folder and (done.running or done.left_off):
        done.write_component(folder)
    if done.passed_over:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in done.passed_over.most_common())
        done.report.remarks.append(f"Passed over {kinds}.")
    return done.report
