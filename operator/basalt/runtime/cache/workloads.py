"""The Jobs, Pods and CronJobs that a replica remembers, each reduced to what the rules read."""

import sys
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from basalt.api import names
from basalt.api.names import Kind
from basalt.cluster.store import Body, Store
from basalt.core.cron_jobs.cron_job import CronJob, read_cron_job
from basalt.core.definition import Definition
from basalt.core.identity import CRON_JOB, Owner, Reference, label_value
from basalt.core.state import Snapshot
from basalt.core.workloads.item_jobs import NO_ITEM_JOBS, ItemJobs
from basalt.core.workloads.jobs import Job, read_job
from basalt.core.workloads.pod_failures import Cause, latest, read_cause
from basalt.core.workloads.pods import Pod, read_pod

_NOTHING: dict[Any, Any] = {}
_Key = tuple[str, str]
"""A namespace and an owner's uid. A label can be copied to another namespace, so a uid is no proof."""
_Left = tuple[dict[str, Job], dict[str, dict[str, Pod]]]


@dataclass(slots=True)
class Callbacks:
    put: Callable[[Body], object]
    remove: Callable[[str, Any, Body | None], None]


@dataclass(slots=True)
class _Deleted:
    """What has been deleted, and is still worth knowing for a few minutes."""

    jobs: list[tuple[_Key, Job]] = field(default_factory=list)
    cron_jobs: list[Reference] = field(default_factory=list)


class Workloads:
    def __init__(
        self,
        owner_changed: Callable[[str], None],
        changed: Callable[[Reference], None],
        is_named: Callable[[Reference], bool],
    ) -> None:
        self._owner_changed, self._changed = owner_changed, changed
        self._is_named = is_named
        self.on_grouped: Callable[[str, str], None] = lambda namespace, uid: None
        """Is told when something changes for an owner in `grouped`."""
        self.grouped: dict[str, set[str]] = {}
        """By namespace, the uids of the owners that have Jobs or Pods which were launched in a group."""
        self.staging_refused: dict[str, str] = {}
        """The namespaces in which admission has refused to lift a gate, with its words."""
        self._namesakes: dict[_Key, set[str]] = {}
        """By namespace and `basalt/schedule` label, the uids of the owners that have Jobs or Pods."""
        self._names: dict[_Key, _Key] = {}
        self._heirs: dict[_Key, str] = {}
        """For a deleted owner, the uid of the Schedule that has its name now."""
        self._jobs: dict[_Key, dict[str, Job]] = {}
        """By owner and run id. The Jobs of items are kept apart."""
        self._job_places: dict[str, tuple[_Key, str]] = {}
        self._items: dict[_Key, ItemJobs] = {}
        self._item_places: dict[str, _Key] = {}
        self._pods: dict[_Key, dict[str, dict[str, Pod]]] = {}
        """By owner, Job name and uid."""
        self._pod_places: dict[str, tuple[_Key, str, bool]] = {}
        """The owner; the Job's name, or its uid if it is an item's; and whether it is."""
        self._cron_jobs: dict[Reference, CronJob] = {}
        self._causes = ChainMap[tuple[str, str], Cause]({}, {})
        """Of deleted Pods: those since the last call of `age`, and those from before."""
        self._interruptions: dict[_Key, Cause] = {}
        self._recent, self._older = _Deleted(), _Deleted()
        self.job_store = Store(Callbacks(self._put_job, self._remove_job))
        self.pod_store = Store(Callbacks(self._put_pod, self._remove_pod))
        self.cron_job_store = Store(Callbacks(self._put_cron_job, self._remove_cron_job))

    def jobs_of(self, owner: Owner) -> dict[str, Job]:
        return self._jobs.get((owner.namespace, owner.uid), _NOTHING)

    def item_jobs_of(self, owner: Owner) -> ItemJobs:
        return self._items.get((owner.namespace, owner.uid), NO_ITEM_JOBS)

    def has_jobs(self, owner: Owner) -> bool:
        key = owner.namespace, owner.uid
        return key in self._jobs or key in self._items

    def pods_of(self, owner: Owner) -> dict[str, dict[str, Pod]]:
        return self._pods.get((owner.namespace, owner.uid), _NOTHING)

    def cron_job(self, name: Reference) -> CronJob | None:
        return self._cron_jobs.get(name)

    def handed_over(self) -> list[tuple[Reference, str]]:
        """Those CronJobs, with their uids."""
        return [
            (name, each.uid) for name, each in self._cron_jobs.items() if each.handed_over and not each.gone
        ]

    def snapshot(self, definition: Definition, version: str) -> Snapshot:
        owner = definition.owner
        named = [found for each in definition.references if (found := self._cron_jobs.get(each))]
        return Snapshot(
            definition,
            version,
            self.jobs_of(owner),
            self.pods_of(owner),
            named,
            causes=self._causes,
            interruptions=self._interruptions,
            item_jobs=self.item_jobs_of(owner),
            namesakes=self._left_by_namesakes(owner) if self._namesakes else (),
            staging_refused=self.staging_refused.get(owner.namespace),
        )

    def of_owner(self, namespace: str, uid: str) -> _Left:
        return self._jobs.get((namespace, uid), _NOTHING), self._pods.get((namespace, uid), _NOTHING)

    def _left_by_namesakes(self, owner: Owner) -> list[_Left]:
        uids = self._namesakes.get((owner.namespace, label_value(owner)), ())
        earlier = [uid for uid in uids if uid != owner.uid and owner.kind is Kind.SCHEDULE]
        for uid in earlier:
            self._heirs[owner.namespace, uid] = owner.uid
        return [self.of_owner(owner.namespace, uid) for uid in earlier]

    def _index(self, key: _Key, body: Body, groups: tuple[str, ...]) -> None:
        """Note how else than by its owner's uid a Job or a Pod has to be found."""
        if key not in self._names and (name := body["metadata"].get("labels", {}).get(Kind.SCHEDULE.label)):
            self._names[key] = key[0], name
            self._namesakes.setdefault(self._names[key], set()).add(key[1])
        if groups:
            self.grouped.setdefault(key[0], set()).add(key[1])

    def _tell(self, key: _Key) -> None:
        namespace, uid = key
        self._owner_changed(uid)
        if key in self._heirs:
            self._owner_changed(self._heirs[key])
        if uid in self.grouped.get(namespace, ()):
            self.on_grouped(namespace, uid)
        self._unindex(key)

    def _unindex(self, key: _Key) -> None:
        if key not in self._jobs and key not in self._pods:
            self._heirs.pop(key, None)
            _discard(self._namesakes, self._names.pop(key, None), key[1])
            _discard(self.grouped, *key)

    def age(self) -> None:
        """Forget what was already gone at the last call."""
        for key, job in self._older.jobs:
            if self._jobs.get(key, _NOTHING).get(job.run_id) is job:
                _pop(self._jobs, key, job.run_id)
                self._unindex(key)
        for name in self._older.cron_jobs:
            if name in self._cron_jobs and self._cron_jobs[name].gone:
                del self._cron_jobs[name]
                self._changed(name)
        for name, cron_job in self._cron_jobs.items():
            if cron_job.template and not self._is_named(name):
                self._cron_jobs[name] = replace(cron_job, template=None)
        self._recent, self._older = _Deleted(), self._recent
        self._causes.maps = [{}, self._causes.maps[0]]
        for job_key in [each for each in self._interruptions if each[1] not in self._job_places]:
            del self._interruptions[job_key]
        for store in (self.job_store, self.pod_store, self.cron_job_store):
            store.age()

    def _put_job(self, body: Body) -> None:
        job, key, uid = read_job(body), _key(body), body["metadata"]["uid"]
        place = job and (key, job.run_id)
        if self._job_places.get(uid, place) != place or self._item_places.get(uid, key) != key:
            self._remove_job(uid, None, None)  # Its label has been changed.
        if job is None:
            return
        if job.item:
            self._put_item_job(key, job)
            return
        jobs = self._jobs.setdefault(key, {})
        known = jobs.get(job.run_id)
        if known and not known.gone and known.name != job.name and known.created <= job.created:
            return  # This is a copy that has lost the annotation with the original's name.
        self._job_places[uid] = key, job.run_id
        if known != job:
            jobs[job.run_id] = job
            self._index(key, body, job.groups)
            self._tell(key)

    def _items_for(self, key: _Key) -> ItemJobs:
        if key not in self._items:
            self._items[key] = ItemJobs()
        return self._items[key]

    def _put_item_job(self, key: _Key, job: Job) -> None:
        if job.gone:
            self._remove_item_job(job.uid)
            return
        self._item_places[job.uid] = key
        if self._items_for(key).put(job):
            self._tell(key)

    def _remove_item_job(self, uid: str) -> None:
        if key := self._item_places.pop(uid, None):
            self._items[key].remove(uid)
            if not self._items[key]:
                del self._items[key]
            self._tell(key)

    def _remove_job(self, uid: str, _: None, body: Body | None) -> None:
        self._remove_item_job(uid)
        key, run_id = self._job_places.pop(uid, (None, ""))
        job = key and self._jobs.get(key, _NOTHING).get(run_id)
        if key and job and job.uid == uid:
            job = self._jobs[key][run_id] = replace((body and read_job(body)) or job, gone=True)
            self._recent.jobs.append((key, job))
            self._tell(key)

    def _known_pod(self, uid: str) -> Pod | None:
        if (place := self._pod_places.get(uid)) is None:
            return None
        key, job, of_item = place
        return self._items[key].pod(job, uid) if of_item else self._pods[key][job][uid]

    def _put_pod(self, body: Body) -> None:
        pod, key = read_pod(body), _key(body)
        of_item = (pod.run_id or "").count("-") > 1
        place = key, pod.job_uid if of_item else pod.job_name, of_item
        if self._pod_places.get(pod.uid, place) != place:
            self._remove_pod(pod.uid, None, None)
        known = self._known_pod(pod.uid)
        if known and known.cause and pod.deleted:  # The kubelet drops what it knew of a Pod that is deleted.
            pod = replace(pod, cause=latest(pod.cause, known.cause))
        if known == pod:
            return
        if pod.succeeded and pod.cause:
            self._interruptions[key[0], pod.job_uid] = pod.cause
        self._pod_places[pod.uid] = place
        if of_item:
            self._items_for(key).put_pod(pod)
        else:
            self._pods.setdefault(key, {}).setdefault(pod.job_name, {})[pod.uid] = pod
            self._index(key, body, pod.groups)
        self._tell(key)

    def _remove_pod(self, uid: str, _: None, body: Body | None) -> None:
        if (pod := self._known_pod(uid)) is None:
            return
        key, job_name, of_item = self._pod_places[uid]
        job = key[0], pod.job_uid
        if cause := latest(read_cause(body) if body else None, pod.cause, self._causes.get(job)):
            self._causes[job] = cause
        del self._pod_places[uid]
        if of_item:
            self._items[key].remove_pod(pod)
        else:
            _pop(self._pods[key], job_name, uid)
        owners = self._items if of_item else self._pods
        if not owners[key]:
            del owners[key]
        self._tell(key)

    def put_whole_cron_job(self, body: Body) -> None:
        """Keep the template too, even if this version of the CronJob has been seen before."""
        self.cron_job_store.put(body)
        known = self._cron_jobs.get(_cron_job_name(body))
        if known and known.template is None and known.version == body["metadata"]["resourceVersion"]:
            self._put_cron_job(body)

    def _put_cron_job(self, body: Body) -> Reference:
        name = _cron_job_name(body)
        self._cron_jobs[name] = read_cron_job(body, keep_template=self._is_named(name))
        self._changed(name)
        return name

    def _remove_cron_job(self, uid: str, name: Reference, body: Body | None) -> None:
        if (known := self._cron_jobs.get(name)) and known.uid == uid:
            last = read_cron_job(body, keep_template=False) if body else known
            self._cron_jobs[name] = replace(last, template=None, gone=True)
            self._recent.cron_jobs.append(name)
            self._changed(name)


def _cron_job_name(body: Body) -> Reference:
    return Reference(CRON_JOB, body["metadata"]["namespace"], body["metadata"]["name"])


def _key(body: Body) -> _Key:
    metadata = body["metadata"]
    return sys.intern(metadata["namespace"]), sys.intern(metadata.get("labels", {}).get(names.OWNER, ""))


def _discard(outer: dict[Any, set[str]], key: object, member: str) -> None:
    if members := outer.get(key):
        members.discard(member)
        if not members:
            del outer[key]


def _pop(outer: dict[Any, dict[str, Any]], key: object, inner_key: str) -> None:
    del outer[key][inner_key]
    if not outer[key]:
        del outer[key]
