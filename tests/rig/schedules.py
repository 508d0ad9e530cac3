"""Schedules and Reconcilers on a real cluster: builders of their actions, and readers of what they did."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime

import redis
import yaml

from basalt.api.names import API_VERSION, SCHEDULED_AT
from rig.eventually import eventually
from rig.operators import Operators
from rig.pods import EXEC, pod_spec

PATIENCE = 90
RARELY = {"cron": "0 0 29 2 *", "notBefore": "2096-01-01T00:00:00Z"}
"""A cadence with no slot during a test."""


def until(check, timeout=PATIENCE):
    __tracebackhide__ = True
    return eventually(check, timeout, 0.3)


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def stamp(instant):
    return datetime.fromtimestamp(int(instant), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def every_slot(slots, step):
    """What `slots` would be with none lost and none repeated."""
    return list(range(min(slots), max(slots) + 1, step))


def slot_of(job):
    return int(seconds(job["metadata"]["annotations"][SCHEDULED_AT]))


def job_template(script=None, *, container=None, pod=None, **job):
    """A Job that runs the shell script as a local process. With no script, it succeeds at once."""
    spec = {**pod_spec(script or "true", **(container or {})), **(pod or {})}
    template = {"metadata": {"annotations": EXEC if script else {}}, "spec": spec}
    return {"spec": {"backoffLimit": 0, "template": template, **job}}


class Workload:
    """A script that notes the slot of each of its starts, and runs until it is told to finish."""

    def __init__(self, folder):
        self._starts, self._finish = folder / "starts", folder / "finish"
        self._starts.touch()
        self.script = (
            f"echo $BASALT_SCHEDULED_AT $(date +%s) >> {self._starts}; "
            f"until [ -e {self._finish} ]; do sleep 0.3; done"
        )

    def starts(self):
        """(slot, when the process started), in order of starting."""
        lines = [line.split() for line in self._starts.read_text().split("\n")[:-1]]
        return [(int(seconds(slot)), int(started)) for slot, started in lines]

    def slots(self):
        return [slot for slot, _ in self.starts()]

    def finish(self):
        self._finish.touch()


class Declared:
    """One Schedule or Reconciler."""

    def __init__(self, site, name, kind="Schedule"):
        self.name = name
        self.path = f"/apis/{API_VERSION}/namespaces/{site.namespace}/{kind.lower()}s/{name}"
        self._site, self._cluster = site, site.cluster
        self._asked = 0

    def get(self):
        return self._cluster.get(self.path)

    def edit(self, **spec):
        self._cluster.patch(self.path, {"spec": spec})

    def annotate(self, key, value):
        """As a person would. None removes the annotation."""
        patch = {"metadata": {"annotations": {key: value}}}
        self._cluster.patch(self.path, patch, fieldManager="kubectl-annotate")

    def delete(self):
        self._cluster.delete(self.path)

    def status(self):
        return self.get()["status"]

    def count(self, counter):
        return self.status()["counters"][counter]

    def reaches(self, counter, least):
        """Wait for a counter, and give the status."""

        def reached():
            status = self.status()
            assert status["counters"][counter] >= least, status
            return status

        return until(reached)

    def condition(self, kind, holds=True, reason=None):
        """Wait until the current generation has this condition, and give it."""

        def found():
            current = self.get()
            condition = {each["type"]: each for each in current["status"]["conditions"]}[kind]
            assert current["status"]["observedGeneration"] == current["metadata"]["generation"]
            assert condition["status"] == str(holds) and reason in (None, condition["reason"]), condition
            return condition

        return until(found)

    def manual_runs(self):
        """In the order in which they ended."""
        return [run for run in reversed(self.status().get("recentRuns", [])) if run["trigger"] == "manual"]

    def ask(self):
        """Ask for a run, and wait until the operator has taken the request."""
        self._asked += 1
        token = f"run-{self._asked}"
        # A token that is there when the operator first sees the object starts nothing.
        until(lambda: self.status()["conditions"])
        self.annotate("basalt/run-now", token)
        until(lambda: self.status()["lastHandledRunNow"] == token)

    def ended(self, count):
        """Wait for the `count`th manual run to end, and give it."""

        def run():
            runs = self.manual_runs()
            assert len(runs) >= count, self.status()
            return runs[count - 1]

        return until(run)

    def run(self):
        self.ask()
        return self.ended(self._asked)

    def settle(self):
        """Suspend it, wait until every run has an outcome, and give the status."""
        self.edit(suspend=True)
        self.condition("Ready", reason="Suspended")

        def idle():
            status = self.status()
            assert not status.get("active") and not status.get("waiting"), status
            return status

        return until(idle)

    def jobs(self):
        """Oldest slot first."""
        selector = f"basalt/owner={self.get()['metadata']['uid']}"
        return sorted(self._cluster.list(self._site.jobs_path, labelSelector=selector), key=slot_of)

    def job_slots(self):
        return [slot_of(job) for job in self.jobs()]

    def messages(self):
        return [fields for _, fields in self._site.redis.xrange(self._site.stream(self.name))]

    def message_slots(self):
        return [int(seconds(message["scheduledAt"])) for message in self.messages()]

    def sends(self, more=1, after=0):
        """Wait for this many messages of slots after an instant, and give all the slots."""
        until(lambda: sum(slot > after for slot in self.message_slots()) >= more)
        return self.message_slots()

    def event(self, reason):
        """Wait for an Event with this reason, and give it."""
        path = f"/api/v1/namespaces/{self._site.namespace}/events"
        selector = f"involvedObject.name={self.name},reason={reason}"
        return until(lambda: self._cluster.list(path, fieldSelector=selector))[0]


class Site:
    """A namespace, with the operators that serve it."""

    def __init__(self, cluster, namespace, operators, broker):
        self.cluster, self.namespace, self.operators, self.redis = cluster, namespace, operators, broker
        self.path = f"/apis/{API_VERSION}/namespaces/{namespace}/schedules"
        self.jobs_path = f"/apis/batch/v1/namespaces/{namespace}/jobs"

    def core(self, plural):
        return f"/api/v1/namespaces/{self.namespace}/{plural}"

    def stream(self, name):
        return f"{self.namespace}.{name}"

    def manifest(self, name, metadata=None, **spec):
        """With no action given, it sends to a stream of its own."""
        if not spec.keys() & {"jobTemplate", "queue", "http"}:
            spec["queue"] = {"name": self.stream(name), "url": self.cluster.redis_url}
        metadata = {"name": name, "namespace": self.namespace, **(metadata or {})}
        return {"apiVersion": API_VERSION, "kind": "Schedule", "metadata": metadata, "spec": spec}

    def create(self, name, metadata=None, **spec):
        self.cluster.create(self.path, self.manifest(name, metadata, **spec), fieldValidation="Strict")
        return Declared(self, name)

    def declare(self, kind, name, **spec):
        """It is suspended unless `spec` says otherwise, so that only the test starts runs."""
        spec = {"every": "day", "suspend": True, **spec}
        declared = Declared(self, name, kind)
        body = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
        self.cluster.apply(declared.path, body)
        return declared

    def secret(self, name, **data):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
        self.cluster.apply(f"{self.core('secrets')}/{name}", secret)
        return {"name": name, "key": next(iter(data))}

    @property
    def lease_losses(self):
        """A slow API server can cost a leader its Lease, and each loss may repeat a sweep or a call."""
        return sum(len(operator.events("lease:lost")) for operator in self.operators.all)

    def kubectl(self, *args, stdin=None):
        return self.cluster.kubectl(f"--namespace={self.namespace}", *args, stdin=stdin).stdout

    def apply(self, *manifests, options=()):
        self.kubectl("apply", "-f", "-", *options, stdin=yaml.safe_dump_all(manifests))
        return [Declared(self, manifest["metadata"]["name"]) for manifest in manifests]

    def pods(self, job):
        selector = f"batch.kubernetes.io/controller-uid={job['metadata']['uid']}"
        return self.cluster.list(self.core("pods"), labelSelector=selector)

    def let_slots_pass(self, count=2):
        """Wait until the operator has served more slots, so that "nothing ran" means something."""
        clock = self.create(f"clock-{time.time_ns()}", every="1s")
        clock.sends(count)
        clock.delete()

    def clear(self):
        self.cluster.delete(self.path)


@contextmanager
def served(cluster, folder, *arguments, replicas=2):
    with (
        cluster.fresh_namespace() as namespace,
        redis.Redis.from_url(cluster.redis_url, decode_responses=True) as broker,
        Operators.serving(cluster, folder, namespace, *arguments) as operators,
    ):
        if replicas:
            operators.start(replicas)
        yield Site(cluster, namespace, operators, broker)
