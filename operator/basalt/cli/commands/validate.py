"""`basalt validate`: the verdict of `kubectl apply`, and a little more, without a cluster."""

import time
from collections.abc import Iterator

import click

from basalt.api.cron_jobs.from_cron_job import is_handed_over
from basalt.api.schedule import ScheduleSpec
from basalt.cli import options, output
from basalt.cli.cron_jobs import late_suspends
from basalt.cli.groups import limits
from basalt.cli.manifests import closed_days, order, retention, retries
from basalt.cli.manifests.objects import Finding
from basalt.cli.manifests.review import Review

_STILL_RUNS = (
    "A CronJob that is handed over runs, although it says suspend: true. Setting that again turns nothing "
    "off. Rendered files cannot show that mistake; to check for it, give -f the kustomization's folder."
)


def _findings(review: Review, now: int) -> Iterator[Finding]:
    """Only warnings are added here. A new fault goes into `Review`, where `diff` also finds it."""
    namespace, calendars = review.namespace, review.calendars
    for item in review.items:
        if isinstance(item, Finding):
            yield item
            continue
        each, spec, found = item
        yield from found
        yield from closed_days.warnings(each, spec, namespace, calendars, now)
        if isinstance(spec, ScheduleSpec) and (warning := retention.growth(spec, now)):
            yield each.finding(("spec", "queue"), warning, warning=True)
        for warning in retries.warnings(spec, now) if isinstance(spec, ScheduleSpec) else ():
            yield each.finding(("spec", "retry"), warning, warning=True)
    yield from review.between_objects()
    yield from limits.warnings(review.specs, namespace, review.manifests)
    yield from order.reversals(review.specs, namespace, calendars, now)


@click.command("validate")
@options.files
@options.namespace
@click.option("--strict", is_flag=True, help="Exit with 1 for a warning too.")
@click.pass_context
def command(ctx: click.Context, files: tuple[str, ...], namespace: str, strict: bool) -> None:
    """Check Basalt's objects without a cluster. Prints every fault, and exits with 1 if any."""
    review = Review((each for name in files for each in late_suspends.read(name)), namespace, dialects=True)
    findings = list(_findings(review, int(time.time())))
    stalled = {id(manifest) for manifest, finding in review.out_of_order if not finding.warning}
    valid = [
        each.manifest
        for each in review.checked
        if all(finding.warning for finding in each.findings) and id(each.manifest) not in stalled
    ]

    for finding in findings:
        output.finding(finding, err=False)
    if handed_over := [is_handed_over(each.cron_job.body) for each in valid if each.cron_job]:
        click.echo(f"Handed over: {sum(handed_over):,} of {output.counted(len(handed_over), 'CronJob')}.")
    unchecked = [each.cron_job for each in valid if not str(each.file).endswith(late_suspends.RENDERED)]
    if any(each and is_handed_over(each.body) for each in unchecked):
        click.secho(_STILL_RUNS, fg="yellow")
    faults, others = (
        sum(not finding.warning for finding in findings),
        len(review.manifests) - len(review.checked),
    )
    counts = [output.counted(faults, "fault"), output.counted(len(valid), "valid object")]
    if strict:
        counts.insert(1, output.counted(len(findings) - faults, "warning"))
    if others:
        counts.append(f"{others:,} of other kinds passed over")
    failed = bool(findings if strict else faults)
    click.secho(f"{', '.join(counts)}.", fg="red" if failed else "green")
    ctx.exit(1 if failed else 0)
