"""The Jobs, Pods and CronJobs that a replica remembers, each reduced to what the rules read."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from basalt.api import names
from basalt.cluster.mirror import Body, Mirror
from basalt.core import views
from basalt.core.definition import Definition
from basalt.core.state import Snapshot

_NOTHING: dict[Any, Any] = {}


@dataclass(slots=True)
class Keeper:
    put: Callable[[Body], object]
    remove: Callable[[str, Any, Body | None], None]


@dataclass(slots=True)
class _Deleted:
    """What has been deleted, and is still worth knowing for a few minutes."""

    jobs: list[tuple[str, views.Job]] = field(default_factory=list)
    cron_jobs: list[tuple[str, str]] = field(default_factory=list)


class Workloads:
    def __init__(
        self, owner_changed: Callable[[str], None], cron_job_changed: Callable[[tuple[str, str]], None]
    ) -> None:
        self._tell, self._cron_job_changed = owner_changed, cron_job_changed
        self.jobs: dict[str, dict[str, views.Job]] = {}
        """By owner and run id."""
        self.pods: dict[str, dict[str, views.StagedPod]] = {}
        self._cron_jobs: dict[tuple[str, str], tuple[str, views.CronJob]] = {}
        self._recent, self._older = _Deleted(), _Deleted()
        self.job_mirror = Mirror(Keeper(self._put_job, self._remove_job))
        self.pod_mirror = Mirror(Keeper(self._put_pod, self._remove_pod))
        self.cron_job_mirror = Mirror(Keeper(self._put_cron_job, self._remove_cron_job))

    def snapshot(self, definition: Definition, version: str) -> Snapshot:
        owner, replaces = definition.owner, definition.plan.replaces
        cron_job = self._cron_jobs.get((owner.namespace, replaces)) if replaces else None
        jobs, pods = self.jobs.get(owner.uid, _NOTHING), self.pods.get(owner.uid, _NOTHING)
        return Snapshot(definition, version, jobs, pods, cron_job[1] if cron_job else None)

    def age(self) -> None:
        """Forget what was already gone at the last call."""
        for owner_uid, job in self._older.jobs:
            if self.jobs.get(owner_uid, _NOTHING).get(job.run_id) is job:
                _pop(self.jobs, owner_uid, job.run_id)
        for key in self._older.cron_jobs:
            if key in self._cron_jobs and self._cron_jobs[key][1].gone:
                del self._cron_jobs[key]
        self._recent, self._older = _Deleted(), self._recent
        for mirror in (self.job_mirror, self.pod_mirror, self.cron_job_mirror):
            mirror.age()

    def _put_job(self, body: Body) -> tuple[str, str] | None:
        job, owner_uid = views.read_job(body), _owner_uid(body)
        if job is None:
            return None
        jobs = self.jobs.setdefault(owner_uid, {})
        if jobs.get(job.run_id) != job:
            jobs[job.run_id] = job
            self._tell(owner_uid)
        return owner_uid, job.run_id

    def _remove_job(self, uid: str, handle: tuple[str, str] | None, body: Body | None) -> None:
        job = self.jobs.get(handle[0], _NOTHING).get(handle[1]) if handle else None
        if handle and job and job.uid == uid:
            job = self.jobs[handle[0]][handle[1]] = replace((body and views.read_job(body)) or job, gone=True)
            self._recent.jobs.append((handle[0], job))
            self._tell(handle[0])

    def _put_pod(self, body: Body) -> str:
        pod, owner_uid = views.read_staged_pod(body), _owner_uid(body)
        self.pods.setdefault(owner_uid, {})[pod.uid] = pod
        self._tell(owner_uid)
        return owner_uid

    def _remove_pod(self, uid: str, owner_uid: str, body: Body | None) -> None:
        _pop(self.pods, owner_uid, uid)
        self._tell(owner_uid)

    def _set_cron_job(self, key: tuple[str, str], uid: str, cron_job: views.CronJob) -> None:
        self._cron_jobs[key] = uid, cron_job
        self._cron_job_changed(key)

    def _put_cron_job(self, body: Body) -> tuple[str, str]:
        key = body["metadata"]["namespace"], body["metadata"]["name"]
        self._set_cron_job(key, body["metadata"]["uid"], views.read_cron_job(body))
        return key

    def _remove_cron_job(self, uid: str, key: tuple[str, str], body: Body | None) -> None:
        if key in self._cron_jobs and self._cron_jobs[key][0] == uid:
            last = views.read_cron_job(body) if body else self._cron_jobs[key][1]
            self._recent.cron_jobs.append(key)
            self._set_cron_job(key, uid, replace(last, gone=True))


def _owner_uid(body: Body) -> str:
    return sys.intern(body["metadata"].get("labels", {}).get(names.OWNER, ""))


def _pop(by_owner: dict[str, dict[str, Any]], owner_uid: str, key: str) -> None:
    del by_owner[owner_uid][key]
    if not by_owner[owner_uid]:
        del by_owner[owner_uid]
