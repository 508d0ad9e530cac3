"""The cluster that a contestant runs on, put in the same state for each."""

import json
import math
import platform
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import psutil
from prometheus_client.parser import text_string_to_metric_families
from suite import objects
from suite.observer import Observer, open_raw
from suite.results import NotReady, Spoiled, say

from basalt.cluster.client import MERGE_PATCH, STRATEGIC_PATCH, USER_AGENT
from basalt.sandbox.control_plane import Sandbox
from basalt.sandbox.programs import program
from basalt.sandbox.servers import CONTROLLERS, GO_TUNING
from rig.brokers import running
from rig.cluster import existing_cluster, own_cluster
from rig.eventually import eventually
from rig.operators import Operators

PARALLEL = 32
WARM_UP = 64
REAL_TO_DRY = 0.7
TUNED = ("--kube-api-qps=2000", "--kube-api-burst=2000", "--concurrent-cron-job-syncs=64")
WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION")
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]}],
}


class Write(NamedTuple):
    arrived: float
    answered: float
    from_basalt: bool
    what: str


def sleep_until(moment):
    time.sleep(max(moment - time.time(), 0))


def in_parallel(function, items):
    with ThreadPoolExecutor(PARALLEL) as pool:
        return list(pool.map(function, items))


class _AuditedSandbox(Sandbox):
    """The API server logs who wrote what, and when each request reached it."""

    def _start(self):
        policy = self.folder / "audit-policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        self.etcd.start(wait=False)
        flags = f"--audit-policy-file={policy}", f"--audit-log-path={self.folder / 'audit.log'}"
        self.api_server.start(*flags, wait=False)
        super()._start()


class Arena:
    def __init__(self, cluster, folder, stack, write_rate):
        self.cluster, self.sandbox, self.folder = cluster, cluster.sandbox, folder
        self.write_rate = write_rate
        self._stack = stack

    def warm_up(self):
        """A new server is slow at first, and nobody should pay for that. Also plans for a slow one."""

        def dry_runs_a_second(resource, body):
            began, path = time.monotonic(), objects.path(resource, "default")
            in_parallel(lambda _: self.cluster.create(path, body, dryRun="All"), range(WARM_UP))
            return WARM_UP / (time.monotonic() - began)

        schedule = objects.job_schedule("warm-up", 0)
        dry_runs_a_second("jobs", objects.job("warm-up"))
        self._warm_up_gates()
        dry_runs_a_second("schedules", schedule)
        rate = dry_runs_a_second("schedules", schedule)
        self.write_rate = min(self.write_rate, REAL_TO_DRY * rate)
        say(f"{rate:.0f} dry runs of a Schedule a second: planning for {self.write_rate:.0f} writes")

    def _warm_up_gates(self):
        pod = objects.template("warm-up", schedulingGates=[{"name": objects.GATE}])["spec"]["template"]
        self.cluster.create(objects.path("pods", "default"), {**pod, "metadata": {"name": "warm-up"}})
        path, patch = objects.path("pods", "default") + "/warm-up", objects.LIFT
        forms = [MERGE_PATCH, STRATEGIC_PATCH] * (WARM_UP // 2)
        in_parallel(lambda form: self.cluster.request("PATCH", path, patch, form, dryRun="All"), forms)

    def drop_connections(self):
        """The server closes one that has been idle for 90 s, which fails a request that is sent just then."""
        self.cluster._pool.clear()

    def namespace(self):
        """On an existing cluster it is deleted afterwards. A sandbox is thrown away whole."""
        if not self.sandbox:
            return self._stack.enter_context(self.cluster.fresh_namespace())
        body = self.cluster.create("/api/v1/namespaces", {"metadata": {"generateName": "benchmark-"}})
        name = body["metadata"]["name"]
        eventually(lambda: self.cluster.exists(f"/api/v1/namespaces/{name}/serviceaccounts/default"), 60)
        return name

    @contextmanager
    def basalt(self, *namespaces, shared=False):
        """Two replicas with default settings. They keep to the namespaces only if others use the cluster."""
        served = namespaces if shared or not self.sandbox else ()
        scope = [f"--lease-namespace={namespaces[0]}", *(f"--namespace={name}" for name in served)]
        with Operators(self.cluster.kubeconfig, tempfile.mkdtemp(dir=self.folder), *scope) as operators:
            operators.start(2)
            yield operators

    def create(self, path, bodies):
        in_parallel(lambda body: self.cluster.create(path, body) and None, bodies)

    def schedule(self, namespace, schedules):
        """Create Schedules, and wait until the status of each says that it has been checked."""
        path = objects.path("schedules", namespace)
        with Observer(self.cluster, path, objects.is_checked) as checked:
            self.create(path, schedules)
            say(f"created {len(schedules)} Schedules")
            checked.wait_for(map(objects.name_of, schedules), 120 + len(schedules) / 5)

    def slot_after(self, writes, seconds=0, step=1):
        """The first multiple of `step` that leaves time for so many writes, and for quiet."""
        return math.ceil((time.time() + writes / self.write_rate + seconds + 8) / step) * step

    def wait_for_quiet(self):
        """Until etcd takes no more writes than Leases explain. Others may be using an existing cluster."""
        deadline, before = time.monotonic() + 300, -math.inf
        while self.sandbox:
            revision = int(self.cluster.get("/api/v1/namespaces", limit="1")["metadata"]["resourceVersion"])
            if revision - before <= 4:
                return
            if time.monotonic() > deadline:
                raise Spoiled("the cluster never became quiet")
            before = revision
            time.sleep(1.5)

    def await_slot(self, slot):
        self.wait_for_quiet()
        if (spare := slot - time.time()) < 0.5:
            raise NotReady(-spare, self.write_rate)
        say(f"quiet, {spare:.0f} s before the slot")
        sleep_until(slot)

    @contextmanager
    def tuned_cron_job_controller(self):
        """The rate flag holds for a whole process, so the CronJob controller gets one to itself.

        The Job controller thus keeps its default rate, and competes as it does with the other contestants.
        """
        self.sandbox.controller_manager.kill()
        others = ",".join(name for name in CONTROLLERS if name != "cronjob")
        with self._controllers("job", others), self._controllers("cronjob", "cronjob", *TUNED):
            yield

    def _controllers(self, name, controllers, *flags):
        command = [program("kube-controller-manager"), f"--kubeconfig={self.cluster.kubeconfig}"]
        command += ["--leader-elect=false", "--secure-port=0", f"--controllers={controllers}", *flags]
        log, started = self.folder / f"{name}.log", f'"Started controller" controller="{name}-controller"'
        return running(name, command, self.folder, lambda: started in log.read_text(), GO_TUNING)

    def server_load(self, moment):
        """The API server's CPU in the second after `moment`, in percent of one core, if it runs here."""
        sleep_until(moment)
        return psutil.Process(self.sandbox.api_server.pid).cpu_percent(1) if self.sandbox else None

    def writes_but_leases(self):
        """How many writes the API server has been asked for, by anyone. A permission check is no write."""
        text = open_raw(self.cluster, "/metrics").data.decode()
        lines = [line for line in text.splitlines() if line.startswith("apiserver_request_total")]
        return sum(
            int(sample.value)
            for family in text_string_to_metric_families("\n".join(lines))
            for sample in family.samples
            if sample.labels["verb"] in WRITES
            and sample.labels["resource"] not in ("leases", "selfsubjectaccessreviews")
        )

    def audited(self, namespace):
        """Each write in a namespace, but for Leases."""
        for line in (self.sandbox.folder / "audit.log").read_text().split("\n")[:-1]:
            event = json.loads(line)
            target = event.get("objectRef", {})
            if target.get("namespace") == namespace and target["resource"] != "leases":
                times = (event[key] for key in ("requestReceivedTimestamp", "stageTimestamp"))
                arrived, answered = (datetime.fromisoformat(each).timestamp() for each in times)
                dry = "dry run" if "dryRun" in event["requestURI"] else None
                what = filter(None, (event["verb"], target["resource"], target.get("subresource"), dry))
                yield Write(arrived, answered, event.get("userAgent") == USER_AGENT, " ".join(what))


@contextmanager
def arena(options, results, audited=False, kubelet=False):
    """A fresh sandbox, or the existing cluster if one was named."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="basalt-benchmark-")))
        if options.kubeconfig:
            cluster = stack.enter_context(existing_cluster(options.kubeconfig))
        else:
            say("starting a sandbox")
            cluster = stack.enter_context(own_cluster(_AuditedSandbox if audited else Sandbox))
            if not kubelet:
                cluster.sandbox.kubelet.kill()
        results.tables["machine"] = {
            "architecture": platform.machine(),
            "cores": psutil.cpu_count(),
            "memory GiB": round(psutil.virtual_memory().total / 2**30),
            "kubernetes": cluster.get("/version")["gitVersion"],
            "emulated": cluster.sandbox and cluster.sandbox.emulated,
        }
        place = Arena(cluster, folder, stack, options.write_rate)
        if place.sandbox:
            place.warm_up()
        yield place
