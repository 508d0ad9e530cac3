"""Carrying out the requests that are not launches."""

import time
from collections.abc import Awaitable, Callable

from basalt import finders
from basalt.actions.job import JobLauncher, is_denied
from basalt.api import names
from basalt.api.reasons import MAX_MESSAGE, Outcome
from basalt.cluster import diagnosis, writes
from basalt.cluster.client import Api, ApiError
from basalt.cluster.listing import fill
from basalt.cluster.resources import JOBS, PODS, Resource
from basalt.cluster.store import Store
from basalt.core import effects
from basalt.core.effects import UNANSWERED, Answer, Fault, Operation
from basalt.core.identity import Owner
from basalt.core.workloads.jobs import has_gate
from basalt.core.workloads.pods import JOB_UID
from basalt.egress import Egress
from basalt.runtime.cache.objects import Cache
from basalt.runtime.cron_jobs.requests import CronJobRequests
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.launch.quotas import Quotas


async def _unless_denied(work: Awaitable[object]) -> str | None:
    """Gives the server's refusal, if it would repeat that, or else any text that the work gives."""
    try:
        result = await work
    except ApiError as error:
        if not is_denied(error):
            raise
        return str(error)
    return result if isinstance(result, str) else None


class Operations:
    """Whatever a request changes is put in the cache before its answer is given."""

    def __init__(
        self,
        api: Api,
        cache: Cache,
        egress: Egress,
        dispatcher: Dispatcher,
        jobs: JobLauncher,
        staleness: Callable[[], float],
        permit: Callable[[], bool],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._clock, self._quotas = clock, Quotas(api, clock)
        self._api, self._cache, self._egress, self._permit = api, cache, egress, permit
        self._dispatcher, self._jobs, self._staleness = dispatcher, jobs, staleness

    async def do(self, owner: Owner, operation: Operation) -> Answer:
        """Raises `ApiError`."""
        api, cache, namespace = self._api, self._cache, owner.namespace
        match operation:
            case effects.Verify():
                return await self._verify(owner, operation)
            case effects.ReadMark():
                return (
                    await self._dispatcher.launcher(operation.action).mark(owner, operation.action)
                    or UNANSWERED
                )
            case effects.Diagnose(container=str(container)):
                return await diagnosis.killing_probe(api, namespace, operation.uid, container)
            case effects.Diagnose():
                return await diagnosis.of_start(api, namespace, operation.uid)
            case effects.Inspect():
                await self._inspect(owner, operation.since)
            case effects.Claim():
                cache.object_stores[owner.kind].put(await writes.claim_run_now(api, owner, operation.version))
            case effects.EndPause():
                cache.object_stores[owner.kind].put(await writes.end_pause(api, owner, operation.version))
            case effects.CheckSignatures():
                return await writes.refusal_of_a_forgery(api, owner)
            case effects.StopJob():
                cache.workloads.job_store.put(await writes.stop_job(api, namespace, operation, self._clock()))
            case effects.DeleteJob():
                await self._delete(owner, operation.name, operation.uid)
            case effects.StopPod():
                await writes.stop_pod(api, namespace, operation)
            case effects.StageJob():
                return await _unless_denied(self._stage(operation))
            case effects.UnstageJob():
                return await self._unstage(owner, operation)
            case effects.Release():
                return await self._release(namespace, operation)
            case effects.ReadCronJob() | effects.UpdateCronJob() | effects.RepairCronJob():
                await CronJobRequests(api, cache.workloads).do(owner, operation)
            case effects.DeletePod():
                return await _unless_denied(writes.delete_pod(api, namespace, operation))
        return None

    async def _stage(self, stage: effects.StageJob) -> str | None:
        """Returns why this slot is not to be staged, if that is certain."""
        if not stage.requested:
            if not await self._quotas.leave_room(stage.launch.owner.namespace):
                return None
            if why := await self._jobs.why_not_staged(stage):
                return why
        if self._clock() < stage.due:  # A slot that has come is launched as it is.
            await self._jobs.create(stage.launch, stage)
        return None

    async def _release(self, namespace: str, pod: effects.Release) -> str | None:
        workloads = self._cache.workloads
        try:
            workloads.pod_store.put(await writes.release_pod(self._api, namespace, pod))
        except ApiError as error:
            if not is_denied(error):
                raise
            workloads.staging_refused[namespace] = str(error)[:MAX_MESSAGE]
            return workloads.staging_refused[namespace]
        return None

    async def refresh(self, owner: Owner) -> None:
        if body := await self._api.get(writes.path_of(owner)):
            if body["metadata"]["uid"] in self._cache.entries:
                self._cache.object_stores[owner.kind].put(body)
            if body["metadata"]["uid"] == owner.uid:
                return
        self._cache.object_stores[owner.kind].discard(owner.uid)

    async def _verify(self, owner: Owner, operation: effects.Verify) -> Fault | None:
        for hook, action in operation.actions:
            if problem := await self._dispatcher.launcher(action).verify(owner, action):
                return Fault(problem, hook)
        problem = await finders.verify(operation.find, owner, self._egress) if operation.find else None
        return Fault(problem) if problem else None

    async def _relist(self, owner: Owner, resource: Resource, store: Store, expected: list[str]) -> None:
        pages = self._api.pages(resource.path(owner.namespace), labelSelector=f"{names.OWNER}={owner.uid}")
        store.discard_missing(expected, *await fill(store, pages))

    async def _inspect(self, owner: Owner, since: float) -> None:
        if self._clock() - self._staleness() > since:
            return
        workloads = self._cache.workloads
        expected = [job.uid for job in workloads.jobs_of(owner).values()]
        expected += workloads.item_jobs_of(owner).by_uid
        await self._relist(owner, JOBS, workloads.job_store, expected)
        if any(job.outcome is not Outcome.SUCCEEDED for job in workloads.jobs_of(owner).values()):
            expected = [uid for pods in workloads.pods_of(owner).values() for uid in pods]
            await self._relist(owner, PODS, workloads.pod_store, expected)
        # Last, because a Job is pruned only after status has it: one that the list lacked is in this status.
        await self.refresh(owner)

    async def _delete(self, owner: Owner, name: str, uid: str) -> None:
        try:
            await writes.delete_job(self._api, owner.namespace, name, uid)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
        self._cache.workloads.job_store.discard(uid)

    async def _unstage(self, owner: Owner, operation: effects.UnstageJob) -> Answer:
        pods = await self._api.list(PODS.path(owner.namespace), labelSelector=f"{JOB_UID}={operation.uid}")
        for pod in pods:
            self._cache.workloads.pod_store.put(pod, listed=True)
        if all(has_gate(pod["spec"]) for pod in pods):
            for pod in pods:  # Where admission refuses to update a Pod, it refuses a late release too.
                await _unless_denied(writes.fence_pod(self._api, pod))
            if not self._permit():  # The Lease has gone meanwhile, and the next leader may want this Job.
                return UNANSWERED
            await self._delete(owner, operation.name, operation.uid)
        return None
