"""`basalt validate`: the verdict of `kubectl apply`, and a little more, without a cluster."""

import time

import click

from basalt.api.when import When
from basalt.cli import options, output
from basalt.cli.calendars import Calendars, Unusable
from basalt.cli.manifests.checks import check_any_kind
from basalt.cli.manifests.files import read_files
from basalt.cli.manifests.objects import Finding, Manifest


def _slot_warnings(manifest: Manifest, spec: When, calendars: Calendars) -> list[Finding]:
    try:
        cadence = calendars.cadence(spec, manifest.metadata.get("namespace") or "default")
    except Unusable as error:
        return [manifest.finding(("spec", "calendar"), str(error), warning=True)]
    if not (spec.once or spec.calendar) or cadence.next_after(now := int(time.time())) is not None:
        return []
    if spec.calendar and spec.cadence.next_after(now) is not None:
        message = f"calendar: {spec.calendar} closes every day that would have a slot; see onClosedDay"
        return [manifest.finding(("spec", "calendar"), message, warning=True)]
    message = "once: no slot is left, so an object that is created now never runs"
    return [manifest.finding(("spec", "once"), message, warning=True)] if spec.once else []


@click.command("validate")
@options.files
@click.pass_context
def command(ctx: click.Context, files: tuple[str, ...]) -> None:
    """Check Basalt's objects without a cluster. Prints every fault, and exits with 1 if any."""
    valid = others = faults = 0
    source = list(read_files(files))
    calendars = Calendars(each for each in source if isinstance(each, Manifest))
    for each in source:
        spec, findings = check_any_kind(each) if isinstance(each, Manifest) else (None, [each])
        if isinstance(each, Manifest) and isinstance(spec, When):
            findings += _slot_warnings(each, spec, calendars)
        valid += spec is not None
        others += spec is None and not findings
        for finding in findings:
            output.finding(finding, err=False)
            faults += not finding.warning
    passed = f", {others:,} of other kinds passed over" if others else ""
    summary = f"{output.counted(faults, 'fault')}, {output.counted(valid, 'valid object')}{passed}."
    click.secho(summary, fg="red" if faults else "green")
    ctx.exit(1 if faults else 0)
