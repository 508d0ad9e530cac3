"""Reads the CronJobs that Schedules in a cluster name."""

from collections.abc import Iterable
from typing import Any

from basalt.api.cron_jobs.from_cron_job import is_handed_over, names_served_by
from basalt.cli.cron_jobs.links import cron_job_name, linker
from basalt.cli.live.bodies import status_of
from basalt.cli.live.connection import Cluster, ignoring
from basalt.cli.manifests.objects import Manifest
from basalt.cluster.client import Json
from basalt.cluster.resources import CRON_JOBS


def with_cron_jobs(cluster: Cluster, bodies: Iterable[dict[str, Any]]) -> list[Manifest]:
    """The objects, ready for `check`. A user who may not list CronJobs still gets all the others."""
    manifests = [Manifest(body) for body in bodies]
    if any(map(cron_job_name, manifests)):
        with ignoring(403):
            return list(map(linker(map(Manifest, cluster.of_kind(CRON_JOBS)), ""), manifests))
    return manifests


def _named_by(cluster: Cluster, schedule: Json) -> list[Json] | None:
    """The CronJobs that a Schedule names, or None if the user may not read them."""
    namespace = schedule["metadata"]["namespace"]
    paths = (CRON_JOBS.path(namespace, name) for name in sorted(names_served_by(schedule)))
    with ignoring(403):
        return [found for path in paths if (found := cluster.run(cluster.api.get(path)))]
    return None


def still_running(cluster: Cluster, schedule: Json) -> list[str]:
    """The names of a Schedule's CronJobs that their own controller runs, whatever is done to the Schedule."""
    if (found := _named_by(cluster, schedule)) is not None:
        return [each["metadata"]["name"] for each in found if not each["spec"].get("suspend")]
    ledger = status_of(schedule).ledger
    return sorted(names_served_by(schedule)) if ledger and ledger.deferring else []


def turned_off(cluster: Cluster, schedule: Json) -> str | None:
    """The name of the CronJob in `fromCronJob`, if it is suspended and not handed over."""
    found = _named_by(cluster, schedule) if "fromCronJob" in schedule.get("spec", {}) else None
    off = (each for each in found or () if each["spec"].get("suspend") and not is_handed_over(each))
    return next((each["metadata"]["name"] for each in off), None)
