"""Watches the cluster from outside the operators: every Job and Pod by uid, and who holds the Lease.

A restarted API server cannot replay what a watch missed, so the observer lists again. That list misses
nothing as long as nothing is deleted while `in_sync` is false, which the harness sees to.
"""

import asyncio
import math
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from datetime import datetime

import aiohttp
import orjson

from basalt.api.names import Kind
from basalt.cluster.resources import JOBS, KINDS, LEASES, PODS
from rig.faults.background import session


def epoch(text):
    return int(datetime.fromisoformat(text).timestamp())


ENDINGS = ("SuccessCriteriaMet", "Complete", "Failed")
"""A Job has the first of these once its Pod has succeeded, a moment before it has the second."""


def _run_of(pod_spec):
    tick = {each["name"]: each["value"] for each in pod_spec["containers"][0]["env"]}
    return tick["BASALT_SCHEDULE_NAME"], epoch(tick["BASALT_SCHEDULED_AT"])


class Observer:
    def __init__(self, cluster, namespace):
        self._cluster, self._namespace = cluster, namespace
        self.jobs = defaultdict(dict)
        """For each Schedule and slot, when each Job was first seen, by uid."""
        self.spans = {}
        """By uid, each Job's Schedule and slot, and the versions at which it appeared and ended."""
        self.pods = defaultdict(dict)
        """The same, from when the Job first had a Pod with no scheduling gate."""
        self.pods_by_job = defaultdict(set)
        """The Job controller makes a second Pod if it loses the reply about the first."""
        self.staged = set()
        """The uids of Jobs that were seen with a gated Pod."""
        self.terms = []
        """Each new holder of the Lease: when it was seen, and its process id."""
        self.renewed_at = 0
        self.last_scheduled = {}
        """The latest slot in each Schedule's status."""
        self.ready = set()
        self._handlers = {
            JOBS: self._job,
            PODS: self._pod,
            LEASES: self._lease,
            KINDS[Kind.SCHEDULE]: self._schedule,
        }
        self._current = set()

    @property
    def in_sync(self):
        return len(self._current) == len(self._handlers)

    @asynccontextmanager
    async def watching(self):
        async with session(self._cluster, admin=True) as self._session:
            tasks = [asyncio.create_task(self._follow(resource)) for resource in self._handlers]
            try:
                yield self
            finally:
                for task in tasks:
                    task.cancel()
                    with suppress(asyncio.CancelledError):
                        await task

    async def _follow(self, resource):
        path, handle = resource.path(self._namespace), self._handlers[resource]
        while True:
            with suppress(aiohttp.ClientError):
                async with self._session.get(path, raise_for_status=True) as answer:
                    listing = await answer.json()
                for item in listing["items"]:
                    handle(item)
                query = {"watch": "true", "resourceVersion": listing["metadata"]["resourceVersion"]}
                async with self._session.get(path, params=query, raise_for_status=True) as answer:
                    self._current.add(resource)
                    async for line in answer.content:
                        event = orjson.loads(line)
                        if event["type"] == "ERROR":
                            break
                        handle(event["object"])
            self._current.discard(resource)
            await asyncio.sleep(0.3)

    def _job(self, job):
        run, uid = _run_of(job["spec"]["template"]["spec"]), job["metadata"]["uid"]
        self.jobs[run].setdefault(uid, time.time())
        version = int(job["metadata"]["resourceVersion"])
        *_, begin, end = self.spans.get(uid, (version, math.inf))
        if any(each["type"] in ENDINGS for each in job["status"].get("conditions", ())):
            end = min(end, version)
        self.spans[uid] = (*run, begin, end)

    def _pod(self, pod):
        job = pod["metadata"]["labels"]["batch.kubernetes.io/controller-uid"]
        if pod["spec"].get("schedulingGates"):
            self.staged.add(job)
        else:
            self.pods[_run_of(pod["spec"])].setdefault(job, time.time())
            self.pods_by_job[job].add(pod["metadata"]["uid"])

    def _schedule(self, schedule):
        name, status = schedule["metadata"]["name"], schedule.get("status", {})
        if "lastScheduleTime" in status:
            self.last_scheduled[name] = epoch(status["lastScheduleTime"])
        if any((each["type"], each["status"]) == ("Ready", "True") for each in status.get("conditions", ())):
            self.ready.add(name)

    def _lease(self, lease):
        if holder := lease["spec"].get("holderIdentity"):
            pid = int(holder.split("_")[-2])
            if not self.terms or self.terms[-1][1] != pid:
                self.terms.append((time.time(), pid))
            self.renewed_at = time.time()
