"""The world outside the operator, on virtual time: stored objects, Jobs that run, a Redis and a web hook.

Nothing here is ever changed in place, so a version that a slow watch delivers late is still that version.
"""

import heapq
import itertools
from collections import Counter
from dataclasses import dataclass
from hashlib import blake2b

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.status.run import Item
from basalt.core.launch import Mark, Origin
from rig.simulation.queues import Queues


@dataclass(frozen=True)
class Execution:
    """Work that really began."""

    uid: str
    run_id: str
    origin: str
    slot: float
    at: float


def key_in(namespace, name):
    """The operator's own namespace is ns, and most histories have no other."""
    return name if namespace == "ns" else f"{namespace}/{name}"


def key_of(body, name=None):
    """That of the body, or of another name in its namespace."""
    return key_in(body["metadata"].get("namespace", "ns"), name or body["metadata"]["name"])


def is_watched(resource, body):
    return resource not in ("jobs", "pods") or names.OWNER in body["metadata"].get("labels", ())


def container(name="main", **state):
    return {"name": name, "state": state}


ITEMS = [Item("1"), Item("2"), Item("3")]
RUNNING = {"phase": "Running", "containerStatuses": [container(running={})]}


class World:
    def __init__(self, start, seed=0):
        self.elapsed = 0.0
        self.offset = start
        self._seed = seed
        self._agenda, self._order, self._versions = [], itertools.count(), itertools.count(1)
        self.version, self._births = 0, Counter()
        self.stores = {"objects": {}, "jobs": {}, "pods": {}, "cronjobs": {}, "calendars": {}}
        self.namespaces, self.refuses_namespaces = {}, False
        """The labels of each namespace, and whether the operator lacks the permission to read them."""
        self.watchers = []
        self.marks, self.redis_server = {}, "a"
        self.queues = Queues(self)
        self.executions = []
        self.stopped, self.latecomers = set(), set()
        """Runs whose Jobs were stopped; and those whose Jobs arrived after status had given them up."""
        self.running = {}
        self.overlaps = []
        self.job_time, self.job_fails, self.obstacle = 2, False, None
        self.pod_stop_time = 0
        """How long a Pod outlives its Job's failure, as it does before Kubernetes 1.31."""
        self.call_time, self.missing_secret = 0, False
        self.api_time = 0
        """How long the API server takes to reply."""
        self.checks_signatures = True
        self.refuses_pod_updates = False
        self.deduplicates = True

    @property
    def now(self):
        return self.offset + self.elapsed

    def chance(self, label, low=0.0, high=1.0):
        """A number that follows from the seed, the time and the label, and not from earlier draws.

        So a change to the rules that only reorders the requests of one moment plays the same history.
        """
        draw = blake2b(f"{self._seed} {self.elapsed:.6f} {label}".encode(), digest_size=4).digest()
        return low + (high - low) * int.from_bytes(draw) / 2**32

    def later(self, delay, action):
        heapq.heappush(self._agenda, (self.elapsed + max(delay, 0), next(self._order), action))

    def run(self, seconds):
        end = self.elapsed + seconds
        while self._agenda and self._agenda[0][0] <= end:
            self.elapsed, _, action = heapq.heappop(self._agenda)
            action()
        self.elapsed = end

    def store(self, resource, body, **parts):
        self.version = next(self._versions)
        body = {**body, **parts}
        born = {"creationTimestamp": stamp(int(self.now)), "namespace": "ns"}
        if "uid" not in body["metadata"]:
            name = body["metadata"]["name"]
            self._births[name] += 1
            born["uid"] = f"uid-{name}-{self._births[name]}"
        body["metadata"] = {**born, **body["metadata"], "resourceVersion": str(self.version)}
        before = self.stores[resource].get(key_of(body))
        self.stores[resource][key_of(body)] = body
        if is_watched(resource, body) or (before and is_watched(resource, before)):
            for watcher in self.watchers:
                watcher.notify(resource, body, deleted=not is_watched(resource, body))
        return body

    def delete(self, resource, name):
        body = self.stores[resource].pop(name)
        self.version = next(self._versions)
        body = {**body, "metadata": {**body["metadata"], "resourceVersion": str(self.version)}}
        for watcher in self.watchers if is_watched(resource, body) else ():
            watcher.notify(resource, body, deleted=True)
        if resource == "jobs":
            self._end_pods(body)

    def find(self, resource, name, uid):
        body = self.stores[resource].get(name)
        return body if body and body["metadata"]["uid"] == uid else None

    def label_namespace(self, name, labels):
        self.namespaces[name] = labels
        for watcher in self.watchers:
            watcher.poll_namespaces()

    def write_cron_job_status(self, cron_job, changes, manager):
        metadata, status = cron_job["metadata"], cron_job.get("status", {})
        if changes.get("lastScheduleTime") not in (None, status.get("lastScheduleTime")):
            fields = {"f:status": {"f:lastScheduleTime": {}}}
            metadata = {**metadata, "managedFields": [{"manager": manager, "fieldsV1": fields}]}
        return self.store("cronjobs", cron_job, metadata=metadata, status={**status, **changes})

    def execute(self, uid, run_id, origin, slot):
        self.executions.append(Execution(uid, run_id, origin, slot, self.now))

    def call(self, launch):
        """An endpoint is called. Gives the status of its reply, and how long that takes."""
        self.execute(launch.owner.uid, launch.run_id, launch.origin, launch.scheduled_at)
        return 200, self.call_time

    def stranded(self, sweep):
        """The items that a Reconciler finds, or None if the search fails."""
        return ITEMS

    def mark_key(self, owner, action, origin):
        queue = action.queue
        return owner.uid, self.redis_server, queue.name, queue.options and queue.options.prefix, origin

    def push(self, launch):
        """The once-only script. Gives whether the launch was a repeat, and the mark."""
        key = self.mark_key(launch.owner, launch.action, launch.origin)
        mark, items = self.marks.get(key, (Mark(0, 0), frozenset()))
        if launch.origin is Origin.ITEM and launch.position == mark.position:
            repeat = launch.run_id in items
        else:
            repeat, items = launch.position <= mark.position, frozenset()
        if not repeat or not self.deduplicates:
            mark = Mark(launch.position, mark.count + 1)
            self.marks[key] = mark, items | {launch.run_id}
            self.execute(launch.owner.uid, launch.run_id, launch.origin, launch.scheduled_at)
            self.queues.add(launch)
        return repeat, mark

    def create_job(self, job):
        """Gives whether the name was taken, and the Job."""
        name = key_of(job)
        if name in self.stores["jobs"] and self.deduplicates:
            return True, self.stores["jobs"][name]
        job = self.store("jobs", job, status={"startTime": stamp(int(self.now))})
        (reference,) = job["metadata"]["ownerReferences"]
        notes, owner = (
            job["metadata"]["annotations"],
            self.find("objects", key_of(job, reference["name"]), reference["uid"]),
        )
        status = owner.get("status", {}) if owner else {}
        passed = "ledger" in status and instant(notes[names.SCHEDULED_AT]) <= instant(
            status["ledger"]["through"]
        )
        if passed and notes[names.RUN_ID] not in [run["runId"] for run in status.get("waiting", ())]:
            self.latecomers.add(notes[names.RUN_ID])
        if owner is None:
            self.delete("jobs", name)  # The garbage collector.
        elif names.STAGED in notes:
            self.later(self.chance(name, 0.05, 1.5), lambda: self._create_gated_pod(job))
        else:
            self._start(job)
        return False, job

    def _current(self, job):
        return self.find("jobs", key_of(job), job["metadata"]["uid"])

    def pod_of(self, job):
        return self.stores["pods"].get(key_of(job, f"pod-{job['metadata']['uid']}"))

    def create_pod(self, job, status):
        template, uid = job["spec"]["template"], job["metadata"]["uid"]
        owner = {"name": job["metadata"]["name"], "uid": uid, "controller": True}
        labels = {
            **template.get("metadata", {}).get("labels", {}),
            "batch.kubernetes.io/controller-uid": uid,
            "batch.kubernetes.io/job-name": owner["name"],
        }
        metadata = {"labels": labels, "name": f"pod-{uid}", "ownerReferences": [owner]}
        metadata["namespace"] = job["metadata"].get("namespace", "ns")
        metadata["annotations"] = template.get("metadata", {}).get("annotations", {})
        return self.store("pods", {"metadata": metadata, "spec": template["spec"], "status": status})

    def _create_gated_pod(self, job):
        if (job := self._current(job)) and "conditions" not in job["status"]:
            self.create_pod(job, {"phase": "Pending"})

    @property
    def gated_pods(self):
        return [pod for pod in self.stores["pods"].values() if "schedulingGates" in pod["spec"]]

    def schedule(self, pod):
        """The Pod's gate has been lifted."""
        owner = pod["metadata"]["ownerReferences"][0]
        self._start(self.find("jobs", key_of(pod, owner["name"]), owner["uid"]))

    def run_out_of_time(self, job):
        self.stopped.add(job["metadata"]["annotations"].get(names.RUN_ID))
        self.later(1, lambda: self.finish(job, "Failed", stopped=True))

    def _start(self, job):
        metadata = job["metadata"]
        notes, owner = metadata["annotations"], metadata["labels"][names.OWNER]
        self.execute(owner, notes[names.RUN_ID], notes[names.ORIGIN], instant(notes[names.SCHEDULED_AT]))
        if notes[names.ORIGIN] in ("schedule", "manual", "backfill", "retry"):
            self.overlaps += [
                (by, other, metadata["name"]) for by, other in self.running.values() if by == owner
            ]
            self.running[metadata["uid"]] = owner, metadata["name"]
        status = self.obstacle or RUNNING
        if isinstance(status, str):
            reason, _, message = status.partition(": ")
            waiting = container(waiting={"reason": reason, "message": message})
            status = {"phase": "Pending", "containerStatuses": [waiting]}
        pod = self.pod_of(job)
        self.store("pods", pod, status=status) if pod else self.create_pod(job, status)
        if not self.obstacle:
            ending = "Failed" if self.job_fails else "Complete"
            self.later(self.job_time, lambda: self.finish(job, ending))

    def finish(self, job, ending, stopped=False):
        if (job := self._current(job)) and "conditions" not in job["status"]:
            condition = {"type": ending, "status": "True", "lastTransitionTime": stamp(int(self.now))}
            pod = self.pod_of(job)
            if stopped or pod is None or "schedulingGates" in pod["spec"]:
                self._end_pods(job)
            else:
                failed = ending == "Failed"
                ended = container(
                    terminated={"exitCode": int(failed), "reason": "Error" if failed else "Completed"}
                )
                phase = "Failed" if failed else "Succeeded"
                self.store("pods", pod, status={"phase": phase, "containerStatuses": [ended]})
                self.running.pop(job["metadata"]["uid"], None)
            self.store("jobs", job, status={**job["status"], "conditions": [condition]})

    def _end_pods(self, job):
        def end():
            self.running.pop(job["metadata"]["uid"], None)
            if pod := self.pod_of(job):
                self.delete("pods", key_of(pod))

        pod = self.pod_of(job)
        if pod and self.pod_stop_time and pod["status"]["phase"] == "Running":
            self.store("pods", pod, metadata={**pod["metadata"], "deletionTimestamp": stamp(int(self.now))})
            self.later(self.pod_stop_time, end)
        else:
            end()
