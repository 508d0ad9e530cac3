"""Plays scenarios with the real operator, and keeps every state that their Jobs and Pods show."""

import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import urllib3

from basalt.api.names import API_VERSION
from basalt.sandbox.node.cluster import NodeSandbox
from rig.cluster import own_cluster
from rig.node.scenarios import RATIONED
from rig.operators import BASALT
from rig.pods import EVICT
from rig.schedules import RARELY, served, until

PODS_AT_ONCE = 4
PATIENCE = 120


@contextmanager
def node_cluster(**options):
    """A cluster on a NodeSandbox, which takes these options."""
    with own_cluster(partial(NodeSandbox, **options)) as cluster:
        cluster.require_stand_in = lambda: None  # A real node ignores the stand-in's annotations.
        yield cluster


@dataclass
class Played:
    run: dict
    logs: subprocess.CompletedProcess
    changes: list


class Stage:
    def __init__(self, site):
        self.site, self.cluster = site, site.cluster
        self._changes = []
        """When each was seen, its resource, its type and the object."""
        paths = {"jobs": site.jobs_path, "pods": site.core("pods"), "events": site.core("events")}
        for resource, path in paths.items():
            threading.Thread(target=self._watch, args=(resource, path), daemon=True).start()

    def _watch(self, resource, path):
        with suppress(urllib3.exceptions.HTTPError):  # The sandbox has stopped.
            for event in self.cluster.watch(path, resourceVersion="0"):
                self._changes.append((time.time(), resource, event["type"], event["object"]))

    def changes_of(self, job_name):
        """Those of the Job, of its Pods, and of the Events about either."""
        return [each for each in [*self._changes] if each[3]["metadata"]["name"].startswith(job_name)]

    def basalt(self, *arguments):
        command = [BASALT, *arguments, f"--namespace={self.site.namespace}"]
        environment = {**os.environ, "KUBECONFIG": str(self.cluster.kubeconfig)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)

    def pods(self, schedule):
        return self.cluster.list(self.site.core("pods"), labelSelector=f"basalt/schedule={schedule.name}")

    def working_pod(self, schedule):
        return self._at_work(lambda: self.pods(schedule)[0])

    def _at_work(self, read_pod):
        """Wait until a Pod's script has said that it is at work, and so has set its traps."""

        def found():
            pod = read_pod()
            assert pod["status"]["phase"] == "Running", pod["status"]
            assert "working" in self.cluster.text(f"{self.site.core('pods')}/{pod['metadata']['name']}/log")
            return pod

        return until(found, PATIENCE)

    def begin(self, scenario, name=None, labels=None):
        schedule = self.site.create(
            name or scenario.name,
            {"labels": labels or {}},
            **RARELY,
            **scenario.policy,
            jobTemplate=scenario.template,
        )
        schedule.ask()
        return schedule

    def conclude(self, schedule, *, pods_end=True):
        """Wait for the end of the run that `begin` asked for."""

        def ended():
            runs = schedule.manual_runs()
            assert runs, schedule.status()
            return runs[0]

        def is_quiet():
            pods = [pod for pod in self.pods(schedule) if pod["metadata"]["name"].startswith(run["jobName"])]
            return all(
                pod["status"]["phase"] in ("Succeeded", "Failed")
                and "deletionTimestamp" not in pod["metadata"]
                for pod in pods
            )

        def job_has_ended():
            *_, (_, _, kind, job) = (each for each in self.changes_of(run["jobName"]) if each[1] == "jobs")
            conditions = {each["type"] for each in job["status"].get("conditions", ())}
            return kind == "DELETED" or conditions & {"Complete", "Failed"}

        run = until(ended, PATIENCE)
        if pods_end:
            until(is_quiet, PATIENCE)
            until(job_has_ended, PATIENCE)
        logs = self.basalt("logs", schedule.name, f"--run={run['runId']}")
        return Played(run, logs, self.changes_of(run["jobName"]))

    def play(self, scenario):
        pods = self.site.core("pods")
        if scenario.needs:
            needed = self.cluster.create(pods, scenario.needs)["metadata"]["name"]
            self._at_work(lambda: self.cluster.get(f"{pods}/{needed}"))
        schedule = self.begin(scenario)
        if scenario.deed:
            pod = self.working_pod(schedule)["metadata"]
            match scenario.deed:
                case "delete the Pod":
                    self.cluster.delete(f"{pods}/{pod['name']}")
                case "evict the Pod":
                    eviction = {
                        "apiVersion": "policy/v1",
                        "kind": "Eviction",
                        "metadata": {"name": pod["name"]},
                    }
                    self.cluster.create(f"{pods}/{pod['name']}/eviction", eviction)
                case "delete the Job":
                    self.cluster.delete(f"{self.site.jobs_path}/{pod['ownerReferences'][0]['name']}")
                case "have the stand-in evict it":
                    self.cluster.patch(f"{pods}/{pod['name']}", {"metadata": {"annotations": EVICT}})
                case "cancel":
                    self.basalt("cancel", schedule.name).check_returncode()
        return self.conclude(schedule)

    @contextmanager
    def side_by_side(self, scenarios, at_once=PODS_AT_ONCE):
        """Gives the future of each scenario, by its name."""
        quota = {"metadata": {"name": "licences"}, "spec": {"hard": {f"requests.{RATIONED}": "0"}}}
        self.cluster.create(self.site.core("resourcequotas"), quota)
        until(lambda: self.cluster.get(f"{self.site.core('resourcequotas')}/licences")["status"]["used"])
        pool = ThreadPoolExecutor(at_once)
        try:
            yield {scenario.name: pool.submit(self.play, scenario) for scenario in scenarios}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def group(self, name, **spec):
        spec = {"selector": {"matchLabels": {"group": name}}, **spec}
        body = {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": name}, "spec": spec}
        self.cluster.create(f"/apis/{API_VERSION}/namespaces/{self.site.namespace}/schedulegroups", body)
        return {"group": name}


@contextmanager
def staged(cluster, folder):
    with served(cluster, folder, replicas=1) as site:
        yield Stage(site)


def selected(request):
    """The scenarios of this file's tests, less those that the command line leaves out."""
    tests = (item for item in request.session.items if item.module is request.module)
    found = (item.callspec.params.get("scenario") for item in tests if hasattr(item, "callspec"))
    return [*{scenario.name: scenario for scenario in found if scenario}.values()]


def check_logs(scenario, logs):
    if scenario.log:
        assert (logs.returncode, logs.stdout) == (0, scenario.log), logs
    else:
        assert (logs.returncode, logs.stdout) == (1, ""), logs
        assert scenario.no_log in logs.stderr
