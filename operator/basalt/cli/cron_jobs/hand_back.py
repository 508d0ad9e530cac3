"""The requests of a hand-back, in an order in which it can be interrupted and run again.

An operator claims a slot on the version of the CronJob that it saw suspended, and each write here names the
version that it was worked out from. So a running operator and this command never both give a slot away.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.cli import output
from basalt.cli.cron_jobs.pair import Pair
from basalt.cli.groups.members import as_argument
from basalt.cli.live import leases
from basalt.cli.live.bodies import path_of, status_of
from basalt.cluster import writes
from basalt.cluster.client import MERGE_PATCH, STRATEGIC_PATCH, Api, ApiError, Json
from basalt.cluster.resources import CRON_JOBS, JOBS, PODS
from basalt.core.cron_jobs.cron_job import manager_for
from basalt.core.effects import Release, UpdateCronJob
from basalt.core.identity import run_of_job
from basalt.core.workloads.pods import JOB_UID, read_pod

MANAGER = "basalt-hand-back"
ATTEMPTS = 10
_PAUSE = "being handed back"


@dataclass(slots=True)
class Result:
    """What was done for one pair, or would be."""

    returned: bool = False
    stays_off: bool = False
    released: set[str] = field(default_factory=set)
    withdrawn: set[str] = field(default_factory=set)
    staged: list[str] = field(default_factory=list)
    """The running Jobs whose further Pods would come gated."""
    remarks: list[str] = field(default_factory=list)
    refusal: str | None = None


@dataclass(slots=True)
class HandBack:
    api: Api
    namespace: str
    cron_job: str | None
    schedule: Json | None
    """As it was listed."""
    paused_by: str | None
    """The ScheduleGroup that pauses the Schedule."""
    dry_run: bool
    patience: float
    """How long an operator may take to answer a pause."""
    result: Result = field(default_factory=Result)

    async def run(self) -> Result:
        pair = await self._read()
        if not self._is_to_be_resumed(pair):
            await self._keep_trying(pair, resume=False, is_current=False)
        elif self.schedule and pair.definition and not pair.definition.plan.source and not self.dry_run:
            async with self._paused(self.schedule) as answered:
                if answered or not await self._is_served(self.schedule):
                    await self._keep_trying(await self._read(), resume=True, is_current=answered)
                else:
                    self.result.refusal = "an operator leads and has not answered; try again"
        else:
            await self._keep_trying(pair, resume=True, is_current=False)
        return self.result

    def _is_to_be_resumed(self, pair: Pair) -> bool:
        """A CronJob stays suspended if it was turned off, or if its Schedule is suspended or paused."""
        cron_job, definition = pair.cron_job, pair.definition
        if cron_job is None or not cron_job.suspended:
            return False
        if not cron_job.handed_over and (definition is None or definition.plan.source):
            return False
        by_itself = self.schedule and status_of(self.schedule).self_paused
        if definition and definition.plan.suspend:
            self.result.stays_off = True
        elif definition and (definition.paused is not None or self.paused_by or by_itself):
            paused = as_argument(self.paused_by) if self.paused_by else definition.owner.name
            self.result.refusal = f"its Schedule is paused; `basalt resume {paused}` first"
        return not (self.result.stays_off or self.result.refusal)

    async def _is_served(self, schedule: Json) -> bool:
        seen = await leases.leadership(self.api, self.namespace)
        return any(reach.has(schedule["metadata"]) for reach in seen.reaches)

    @asynccontextmanager
    async def _paused(self, schedule: Json) -> AsyncIterator[bool]:
        """With replacesCronJob no slot is claimed, so the operator is stopped. Yields whether it answered."""

        async def annotate(reason: str | None) -> Json:
            patch = {"metadata": {"annotations": {names.PAUSED: reason, names.PAUSED_UNTIL: None}}}
            return await self._patch(path_of(schedule), patch)

        try:
            status, deadline = status_of(await annotate(_PAUSE)), time.monotonic() + self.patience
            while not status.suspended and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
                status = status_of(await self.api.request("GET", path_of(schedule)))
            yield bool(status.suspended)
        finally:
            await annotate(None)

    async def _read(self) -> Pair:
        """The CronJob is read before the Jobs. A slot that is claimed later then makes our write fail."""
        api, namespace, now = self.api, self.namespace, time.time()
        cron_job = await api.get(CRON_JOBS.path(namespace, self.cron_job)) if self.cron_job else None
        schedule = self.schedule and await api.get(path_of(self.schedule))
        if schedule:
            owned = f"{names.OWNER}={schedule['metadata']['uid']}"
            jobs = await api.list(JOBS.path(namespace), labelSelector=owned)
        else:  # It may have been deleted without its Jobs.
            listed = (cron_job or {}).get("status", {}).get("active", ())
            jobs = [job for each in listed if (job := await api.get(JOBS.path(namespace, each["name"])))]
        staged = [
            job["metadata"]["uid"] for job in jobs if names.STAGED in job["metadata"].get("annotations", ())
        ]
        of_staged = f"{JOB_UID} in ({','.join(staged)})"
        pods = await api.list(PODS.path(namespace), labelSelector=of_staged) if staged else []
        return Pair(cron_job, schedule and schedule | {"kind": Kind.SCHEDULE}, jobs, pods, now)

    async def _keep_trying(self, pair: Pair, resume: bool, is_current: bool) -> None:
        for attempt in range(ATTEMPTS):
            try:
                await self._carry_out(await self._read() if attempt else pair, resume, is_current)
                return
            except ApiError as error:
                if error.status not in (404, 409) or attempt == ATTEMPTS - 1:
                    raise

    async def _carry_out(self, pair: Pair, resume: bool, is_current: bool) -> None:
        cron_job = pair.cron_job
        # First, while the CronJob's status still shows which slot was claimed.
        await self._lift_gates(pair)
        if cron_job is None:
            return
        if self.result.stays_off and cron_job.handed_over:
            await self._patch(self._path, {"metadata": {"annotations": {names.HANDED_OVER: None}}})
        if resume and cron_job.suspended:
            last_slot = pair.last_slot(is_current)
            version = await self._write_status(pair, last_slot)
            metadata = {"resourceVersion": version, "annotations": {names.HANDED_OVER: None}}
            await self._patch(self._path, {"metadata": metadata, "spec": {"suspend": False}})
            self.result.returned, self.result.remarks = True, _remarks(pair, last_slot)
        elif not cron_job.suspended:
            await self._write_status(pair, 0)
        if resume or not cron_job.suspended:
            await self._give_jobs(pair)

    @property
    def _path(self) -> str:
        return CRON_JOBS.path(self.namespace, self.cron_job)

    def _query(self, manager: str) -> dict[str, str]:
        """A dry run is sent too, so that it shows what the server would refuse."""
        return {"fieldManager": manager, **({"dryRun": "All"} if self.dry_run else {})}

    async def _patch(self, path: str, patch: Json, form: str = MERGE_PATCH) -> Json:
        return await self.api.request("PATCH", path, patch, self._query(MANAGER), form)

    async def _lift_gates(self, pair: Pair) -> None:
        self.result.staged = [job.name for job in pair.running if job.staged and not job.stopped]
        for job in pair.running:
            for pod in map(read_pod, pair.gated_pods(job)):
                if pod.gate_version and not self.dry_run:
                    release = Release(pod.name, pod.gate_version, pod.applied)
                    await writes.release_pod(self.api, self.namespace, release)
                self.result.released.add(job.name)

    async def _write_status(self, pair: Pair, last_slot: int) -> str:
        """Tell the CronJob how far the Schedule got and which Jobs are running. Returns its new version."""
        cron_job, owner = pair.cron_job, pair.definition and pair.definition.owner
        assert cron_job is not None
        ours = {job.uid for job in pair.jobs}
        active = [
            *(
                each
                for each in cron_job.active
                if not (each[1] in ours or (owner and run_of_job(owner.uid, each[0])))
            ),
            *((job.name, job.uid) for job in pair.running),
        ]
        update = UpdateCronJob(
            cron_job.name,
            cron_job.version,
            last_slot=last_slot if last_slot > (cron_job.last_slot or 0) else None,
            active=tuple(active) if set(active) != set(cron_job.active) else None,
        )
        if update.last_slot is None and update.active is None:
            return cron_job.version
        query = self._query(manager_for(owner) if owner else MANAGER)
        written = await writes.update_cron_job(self.api, self.namespace, update, query)
        return str(written["metadata"]["resourceVersion"])

    async def _give_jobs(self, pair: Pair) -> None:
        """The CronJob follows the running Jobs to their end, and makes its own for the staged slots."""
        assert pair.cron_job is not None
        owner = {
            "apiVersion": "batch/v1",
            "kind": "CronJob",
            "name": pair.cron_job.name,
            "uid": pair.cron_job.uid,
        }
        for job in pair.running:
            patch = {"metadata": {"ownerReferences": [owner | {"controller": True}]}}
            await self._patch(JOBS.path(self.namespace, job.name), patch, form=STRATEGIC_PATCH)
        for job in pair.unreleased:
            if not self.dry_run:
                for pod in pair.pods[job.uid]:
                    await writes.fence_pod(self.api, pod)
                await writes.delete_job(self.api, self.namespace, job.name, job.uid)
            self.result.withdrawn.add(job.name)


def _remarks(pair: Pair, last_slot: int) -> list[str]:
    remarks, lost = [], pair.lost(last_slot)
    if slot := pair.made_up(last_slot):
        remarks.append(f"It makes up the slot at {stamp(slot)}.")
    if lost.total:
        earlier = f" and {lost.total - len(lost.newest):,} earlier" if lost.total > len(lost.newest) else ""
        slots = f"{output.counted(lost.total, 'slot')} with no recorded run"
        remarks.append(f"It cannot make up {slots}: {', '.join(map(stamp, reversed(lost.newest)))}{earlier}.")
    if coming := sorted(slot for slot in pair.skipped if slot > pair.now):
        remarks.append(f"It knows nothing of basalt/skip, and will run {', '.join(map(stamp, coming))}.")
    return remarks
