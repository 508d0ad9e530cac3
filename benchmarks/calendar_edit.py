"""How late an edit of a Calendar with many users makes launches.

    python benchmarks/calendar_edit.py [--users N] [--edits N]

It starts a sandbox, unless BASALT_TEST_KUBECONFIG names a cluster. The users are due daily, and each edit
changes the slots of all of them. Probes that name the same Calendar send to Redis every second.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from rig.cluster import EXISTING, existing_cluster, own_cluster
from rig.schedules import Declared, Site, seconds, served, until

PROBES = 4
WINDOW = 6
"""For how many seconds after an edit the launches are timed."""
CODES = ("DE-BY", "NYSE", "JP", "IN", "GB-ENG")


def worst_lateness(site: Site, first: int) -> float:
    """From each slot of the window until Redis had its entry, in milliseconds."""
    time.sleep(max(first + WINDOW + 1 - time.time(), 0))
    late = [
        int(entry.partition("-")[0]) - slot * 1000
        for probe in range(PROBES)
        for entry, fields in site.redis.xrange(site.stream(f"probe-{probe}"))
        if first <= (slot := seconds(fields["scheduledAt"])) < first + WINDOW
    ]
    if len(late) != PROBES * WINDOW:
        raise click.ClickException(f"{len(late)} launches came where {PROBES * WINDOW} were due")
    return max(late)


@click.command(context_settings={"show_default": True})
@click.option("--users", default=5000, type=click.IntRange(1), help="Schedules that name the Calendar.")
@click.option("--edits", default=5, type=click.IntRange(1), help="Each also names a new holiday code.")
def main(users: int, edits: int) -> None:
    """Measure the lateness of launches just after an edit of their Calendar. The target is 100 ms more."""
    kubeconfig = os.environ.get(EXISTING)
    with (
        existing_cluster(Path(kubeconfig)) if kubeconfig else own_cluster() as cluster,
        tempfile.TemporaryDirectory() as folder,
        served(cluster, Path(folder), replicas=1) as site,
    ):
        now, office = datetime.now(UTC), Declared(site, "office", "Calendar")
        spec = {"weekend": [], "open": [f"{now:%F}/{now + timedelta(1):%F}"]}
        cluster.apply(
            office.path,
            {"apiVersion": "basalt.dev/v1", "kind": "Calendar", "metadata": {"name": "office"}, "spec": spec},
        )

        def create(number: int) -> Declared:
            at = now + timedelta(hours=2, minutes=number % 1200)
            return site.create(f"user-{number}", at=f"{at:%H:%M}", calendar="office")

        with ThreadPoolExecutor(8) as pool:
            *_, last = pool.map(create, range(users))
        until(lambda: last.status()["conditions"], timeout=600)
        for probe in range(PROBES):
            site.create(f"probe-{probe}", every="1s", calendar="office").sends()
        print(f"With no edit: worst lateness {worst_lateness(site, int(time.time()) + 2):,.0f} ms")

        for edit in range(edits):
            # Each edit comes at another moment of the half second before a slot.
            first = int(time.time()) + 2
            time.sleep(first - 0.05 - 0.1 * (edit % 5) - time.time())
            office.edit(
                closed=[f"{now + timedelta(10 + edit):%F}"], publicHolidays=[CODES[edit % len(CODES)]]
            )
            worst = worst_lateness(site, first)
            print(f"After edit {edit + 1} with {users:,} users: worst lateness {worst:,.0f} ms")


if __name__ == "__main__":
    main()
