"""Reading a CronJob and writing its status. Its spec is never written."""

from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import CRON_JOBS, JOBS
from basalt.core.cron_jobs.cron_job import manager_for, read_cron_job
from basalt.core.effects import ReadCronJob, RepairCronJob, UpdateCronJob
from basalt.core.identity import Owner
from basalt.runtime.cache.workloads import Workloads


class CronJobRequests:
    def __init__(self, api: Api, workloads: Workloads) -> None:
        self._api, self._workloads = api, workloads

    async def do(self, owner: Owner, request: ReadCronJob | RepairCronJob | UpdateCronJob) -> None:
        if isinstance(request, ReadCronJob):
            await self._read(owner.namespace, request.name)
        elif isinstance(request, RepairCronJob):
            await self._repair(owner.namespace, request)
        else:
            try:
                await self._write(owner.namespace, request, manager_for(owner))
            except ApiError as error:
                if error.status != 409:
                    raise
                await self._read(owner.namespace, request.name)  # The rules then judge its new version.

    async def _read(self, namespace: str, name: str) -> Json:
        body = await self._api.request("GET", CRON_JOBS.path(namespace, name))
        self._workloads.put_whole_cron_job(body)
        return body

    async def _write(self, namespace: str, update: UpdateCronJob, manager: str) -> None:
        written = await writes.update_cron_job(self._api, namespace, update, {"fieldManager": manager})
        self._workloads.cron_job_store.put(written)

    async def _repair(self, namespace: str, request: RepairCronJob) -> None:
        for slot in request.slots:
            # The CronJob controller names a Job after its slot, in minutes.
            name = f"{request.name}-{slot // 60}"
            if (job := await self._api.get(JOBS.path(namespace, name))) is None:
                continue
            cron_job = read_cron_job(await self._read(namespace, request.name), keep_template=False)
            if (cron_job.last_slot or 0) < slot:
                # The controller takes the Job off this list when it has finished.
                active = tuple(dict.fromkeys((*cron_job.active, (name, job["metadata"]["uid"]))))
                update = UpdateCronJob(cron_job.name, cron_job.version, last_slot=slot, active=active)
                await self._write(namespace, update, "basalt")
