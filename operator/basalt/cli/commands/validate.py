"""`basalt validate`: the verdict of `kubectl apply`, and a little more, without a cluster."""

import click

from basalt.cli import options, output
from basalt.cli.manifests.checks import check
from basalt.cli.manifests.files import read_files
from basalt.cli.manifests.objects import Manifest


@click.command("validate")
@options.files
@click.pass_context
def command(ctx: click.Context, files: tuple[str, ...]) -> None:
    """Check Schedules and Reconcilers without a cluster. Prints every fault, and exits with 1 if any."""
    valid = others = faults = 0
    for each in read_files(files):
        spec, findings = check(each) if isinstance(each, Manifest) else (None, [each])
        valid += spec is not None
        others += spec is None and not findings
        for finding in findings:
            output.finding(finding, err=False)
            faults += not finding.warning
    passed = f", {others:,} of other kinds passed over" if others else ""
    summary = f"{output.counted(faults, 'fault')}, {output.counted(valid, 'valid object')}{passed}."
    click.secho(summary, fg="red" if faults else "green")
    ctx.exit(1 if faults else 0)
