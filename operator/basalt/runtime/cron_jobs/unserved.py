"""Telling of a CronJob that is handed over and that no Schedule serves, as after its Schedule was pruned.

The cache has only this shard's Schedules, so it only gives the suspects. A list of all the Schedules in a
suspect's namespace decides. Every shard comes to the same verdict, and gives its Event the same name.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from prometheus_client import Metric

from basalt.api.cron_jobs.from_cron_job import NO_SCHEDULE, NO_SCHEDULE_MESSAGE, names_served_by
from basalt.api.names import Kind
from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError
from basalt.cluster.resources import KINDS
from basalt.core.effects import Report
from basalt.core.identity import CRON_JOB, Reference, digest
from basalt.runtime.cache.objects import Cache
from basalt.runtime.metrics import catalog
from basalt.runtime.metrics.series import MAX_NAMED

POLL = 10
GRACE = 60
"""A sync may change a CronJob and its Schedule this many seconds apart."""
RECHECK = 300
"""How often a namespace is listed in which other shards serve all the suspects."""
EVENT_PERIOD = 1800
"""The cluster keeps an Event for an hour."""

_log = logging.getLogger(__name__)


class UnservedCronJobs:
    def __init__(
        self, api: Api, cache: Cache, leads: Callable[[], bool], clock: Callable[[], float] = time.time
    ) -> None:
        self._api, self._cache, self._leads, self._clock = api, cache, leads, clock
        self._listed: dict[str, tuple[float, set[str]]] = {}
        """For each namespace with suspects, when it was listed, and the CronJobs that Schedules named."""
        self._since: dict[Reference, float] = {}
        """When a list first had no Schedule for each."""
        self._told: dict[Reference, int] = {}
        """Those that need a person, with the period of their latest Event."""

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL)
            await self.check()

    async def check(self) -> None:
        suspects: dict[str, dict[Reference, str]] = defaultdict(dict)
        for name, uid in self._cache.workloads.handed_over() if self._leads() else ():
            if not self._cache.references.readers_of(name):
                suspects[name.namespace][name] = uid
        self._listed = {key: listed for key, listed in self._listed.items() if key in suspects}
        self._since = {
            name: at for name, at in self._since.items() if name in suspects.get(name.namespace, ())
        }
        self._told = {name: period for name, period in self._told.items() if name in self._since}
        for namespace, uids in suspects.items():
            with suppress(ApiError):  # The watch of Schedules reports what keeps them from being listed.
                await self._judge(namespace, uids)

    async def _judge(self, namespace: str, uids: dict[Reference, str]) -> None:
        now, (listed_at, served) = self._clock(), self._listed.get(namespace, (0, set()))
        if now < listed_at + (RECHECK if all(name.name in served for name in uids) else GRACE):
            return
        served = set()
        async for page in self._api.pages(KINDS[Kind.SCHEDULE].path(namespace)):
            served.update(*map(names_served_by, page["items"]))
        self._listed[namespace] = now, served
        for name, uid in uids.items():
            if name.name in served:
                self._since.pop(name, None)
                self._told.pop(name, None)
            elif now >= self._since.setdefault(name, now) + GRACE:
                await self._tell(name, uid, int(now))

    async def _tell(self, name: Reference, uid: str, now: int) -> None:
        period = now // EVENT_PERIOD
        if self._told.get(name) == period:
            return
        self._told[name] = period
        _log.warning("cronjob:unserved", extra={"namespace": name.namespace, "object": name.name})
        involved = {"apiVersion": "batch/v1", "kind": CRON_JOB, "name": name.name, "uid": uid}
        message = f"{NO_SCHEDULE_MESSAGE}; restore its Schedule, or run basalt hand-back {name.name}"
        with suppress(ApiError):  # Another shard has posted it, or else the metric and the log have it.
            await writes.post_event(
                self._api, name.namespace, involved, Report(NO_SCHEDULE, message), digest(uid, period)
            )

    def family(self) -> Metric:
        family = catalog.CRON_JOB_UNSERVED.family()
        for name in islice(self._told, MAX_NAMED):
            family.add_metric([name.namespace, name.name], 1)
        return family
