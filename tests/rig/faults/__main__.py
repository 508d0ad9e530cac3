"""The long form of the fault run, on a control plane of its own."""

import shutil
import sys
import tempfile
from pathlib import Path

import click

from rig.cluster import own_cluster
from rig.faults.run import SLOTS_A_SECOND, plan, run


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1, help="Fixes the faults, their order and their lengths.")
@click.option("--faults", default=200, type=click.IntRange(0), help="At least this many faults.")
@click.option(
    "--slots", default=20_000, type=click.IntRange(1), help="At least this many slots, 17 a second."
)
@click.option("--only-noisy-tenant", is_flag=True, help="Run the noisy tenant alone, with no other fault.")
@click.option(
    "--seconds-for-large",
    default=60,
    type=click.IntRange(1),
    help="How long the noisy tenant may take to create its 300 large objects.",
)
def main(seed, faults, slots, only_noisy_tenant, seconds_for_large):
    """Run three operator replicas under faults, and count every slot. Exits 1 if a promise was broken."""
    folder = Path(tempfile.mkdtemp(prefix="basalt-fault-run-"))
    click.echo(f"Logs are kept in {folder}. To follow the faults, read faults.log there.")
    lanes, slots = ({}, 10 * SLOTS_A_SECOND) if only_noisy_tenant else (plan(seed, faults), slots)
    with own_cluster() as cluster:
        try:
            verdict = run(cluster, folder, seed, lanes, slots, seconds_for_large)
        finally:
            for part in cluster.sandbox.parts:
                shutil.copy(part.log, folder)
    click.echo(verdict.summary)
    sys.exit(1 if verdict.problems else 0)


main(prog_name="scripts/fault-run")
