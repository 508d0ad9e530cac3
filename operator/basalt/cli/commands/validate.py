"""`basalt validate`: the verdict of `kubectl apply`, and a little more, without a cluster."""

import time

import click

from basalt.api.cron_jobs.from_cron_job import is_handed_over
from basalt.api.schedule import ScheduleSpec
from basalt.cli import options, output
from basalt.cli.cron_jobs import late_suspends, links
from basalt.cli.groups import limits
from basalt.cli.manifests import closed_days, order, retention, retries
from basalt.cli.manifests.checks import check_any_kind
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.timetable.calendars import Calendars

_STILL_RUNS = (
    "A CronJob that is handed over runs, although it says suspend: true. Setting that again turns nothing "
    "off. Rendered files cannot show that mistake; to check for it, give -f the kustomization's folder."
)


@click.command("validate")
@options.files
@options.namespace
@click.pass_context
def command(ctx: click.Context, files: tuple[str, ...], namespace: str) -> None:
    """Check Basalt's objects without a cluster. Prints every fault, and exits with 1 if any."""
    items = links.linked((each for name in files for each in late_suspends.read(name)), namespace)
    manifests = [each for each in items if isinstance(each, Manifest)]
    calendars = Calendars(manifests)
    findings: list[Finding] = []
    valid: list[Manifest] = []
    checked: list[tuple[Manifest, object]] = []
    others, now = 0, int(time.time())
    for each in items:
        if isinstance(each, Finding):
            findings.append(each)
            continue
        spec, found = check_any_kind(each)
        if spec is None and not found:
            others += 1
            continue
        checked.append((each, spec))
        if all(finding.warning for finding in found):
            valid.append(each)
        findings += found
        findings += closed_days.warnings(each, spec, namespace, calendars, now)
        if isinstance(spec, ScheduleSpec) and (warning := retention.growth(spec, now)):
            findings.append(each.finding(("spec", "queue"), warning, warning=True))
        for warning in retries.warnings(spec, now) if isinstance(spec, ScheduleSpec) else ():
            findings.append(each.finding(("spec", "retry"), warning, warning=True))
    findings += links.hand_over_findings(manifests, namespace)
    findings += limits.warnings(checked, namespace)
    out_of_order = list(order.findings(checked, namespace))
    findings += [finding for _, finding in out_of_order]
    findings += order.reversals(checked, namespace, calendars, now)
    stalled = {id(manifest) for manifest, finding in out_of_order if not finding.warning}
    valid = [each for each in valid if id(each) not in stalled]

    for finding in findings:
        output.finding(finding, err=False)
    if handed_over := [is_handed_over(each.cron_job.body) for each in valid if each.cron_job]:
        click.echo(f"Handed over: {sum(handed_over):,} of {output.counted(len(handed_over), 'CronJob')}.")
    unchecked = [each.cron_job for each in valid if not str(each.file).endswith(late_suspends.RENDERED)]
    if any(each and is_handed_over(each.body) for each in unchecked):
        click.secho(_STILL_RUNS, fg="yellow")
    faults = sum(not finding.warning for finding in findings)
    passed = f", {others:,} of other kinds passed over" if others else ""
    summary = f"{output.counted(faults, 'fault')}, {output.counted(len(valid), 'valid object')}{passed}."
    click.secho(summary, fg="red" if faults else "green")
    ctx.exit(1 if faults else 0)
