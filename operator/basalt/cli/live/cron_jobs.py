"""Reads the CronJobs that Schedules in a cluster name in `fromCronJob`."""

from collections.abc import Iterable
from typing import Any

from basalt.cli.live.connection import Cluster
from basalt.cli.manifests.cron_job_links import cron_job_name, linker
from basalt.cli.manifests.objects import Manifest
from basalt.cluster.client import ApiError
from basalt.cluster.resources import CRON_JOBS


def with_cron_jobs(cluster: Cluster, bodies: Iterable[dict[str, Any]]) -> list[Manifest]:
    """The objects, ready for `check`. A user who may not list CronJobs still gets all the others."""
    manifests = [Manifest(body) for body in bodies]
    if not any(map(cron_job_name, manifests)):
        return manifests
    try:
        link = linker(map(Manifest, cluster.of_kind(CRON_JOBS)), "")
    except ApiError as error:
        if error.status != 403:
            raise
        return manifests
    return list(map(link, manifests))
