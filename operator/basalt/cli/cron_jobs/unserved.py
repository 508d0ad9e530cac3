"""The CronJobs that are handed over and that no Schedule serves, in the form that triage reads."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress

from basalt.api.cron_jobs.from_cron_job import (
    NO_SCHEDULE,
    NO_SCHEDULE_MESSAGE,
    is_handed_over,
    names_served_by,
)
from basalt.api.instant import instant, stamp
from basalt.api.names import Kind
from basalt.cli.live.bodies import CRON_JOB
from basalt.cli.live.connection import Cluster
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import CRON_JOBS, KINDS

POLL = 30

_Key = tuple[str, str]


def served_by(schedule: Json) -> list[_Key]:
    return [(schedule["metadata"]["namespace"], name) for name in sorted(names_served_by(schedule))]


def _described(cron_job: Json) -> Json:
    """The CronJob as a stalled object, whose `Ready` condition became false at its last slot."""
    metadata = {key: value for key, value in cron_job["metadata"].items() if key != "managedFields"}
    since = cron_job.get("status", {}).get("lastScheduleTime") or metadata["creationTimestamp"]
    ready = {"type": "Ready", "status": "False", "reason": NO_SCHEDULE, "message": NO_SCHEDULE_MESSAGE}
    ready["lastTransitionTime"] = stamp(instant(since))
    return {"kind": CRON_JOB, "metadata": metadata, "spec": {}, "status": {"conditions": [ready]}}


async def find(
    api: Api, namespace: str | None, selector: str | None, served: Iterable[_Key] = ()
) -> list[Json]:
    """None are found for a user who may not list CronJobs and Schedules."""
    known, found = set(served), dict[_Key, Json]()
    try:
        async for page in api.pages(CRON_JOBS.path(namespace), labelSelector=selector):
            for each in filter(is_handed_over, page["items"]):
                key = each["metadata"]["namespace"], each["metadata"]["name"]
                if key not in known and "deletionTimestamp" not in each["metadata"]:
                    found[key] = _described(each)
        if found:  # With no selector, as a Schedule need not have its CronJob's labels.
            async for page in api.pages(KINDS[Kind.SCHEDULE].path(namespace)):
                for key in (key for schedule in page["items"] for key in served_by(schedule)):
                    found.pop(key, None)
    except ApiError as error:
        if error.status == 403:
            return []
        if error.status != 404:
            raise
    return list(found.values())


async def polled(api: Api, namespace: str | None, selector: str | None) -> AsyncIterator[list[Json]]:
    while True:
        with suppress(ApiError):  # The watches say when the cluster is out of reach.
            yield await find(api, namespace, selector)
        await asyncio.sleep(POLL)


def added_to(bodies: Iterable[Json], cluster: Cluster, selector: str | None) -> Iterator[Json]:
    """The objects, and then the CronJobs that need a person."""
    served: list[_Key] = []
    for body in bodies:
        served += served_by(body)
        yield body
    yield from cluster.run(find(cluster.api, cluster.namespace, selector, served))
