"""The Pods of the operator's Deployment on a real node, with the last state and the log of each."""

import ssl
import threading
from contextlib import suppress
from http.client import HTTPException
from urllib.request import Request, urlopen

import urllib3

from rig.eventually import eventually

PATIENCE = 240
"""On an emulated node, Python takes most of a minute to start."""
FAULTS = ":crashed", "installation:incomplete", "Traceback"
SELECTOR = "app.kubernetes.io/name=basalt"


def is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", ())}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


class ReplicaPods:
    """Make it before the install, so that it sees every Pod. Their logs go into `folder`."""

    def __init__(self, cluster, namespace, folder):
        self._cluster, self.namespace, self._folder = cluster, namespace, folder
        self.path = f"/api/v1/namespaces/{namespace}/pods"
        self.seen = {}
        """The last state of each Pod, by its name, even after it has gone."""
        self._followed = set()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self):
        with suppress(urllib3.exceptions.HTTPError):  # The sandbox has stopped.
            for event in self._cluster.watch(self.path, labelSelector=SELECTOR):
                pod = event["object"]
                name = pod["metadata"]["name"]
                self.seen[name] = pod
                if pod["status"]["phase"] == "Running" and name not in self._followed:
                    self._followed.add(name)
                    threading.Thread(target=self._follow, args=[name], daemon=True).start()

    def _follow(self, name):
        sandbox = self._cluster.sandbox
        url = f"{sandbox.server}{self.path}/{name}/log?follow=true"
        request = Request(url, headers={"Authorization": f"Bearer {sandbox.token}"})
        tls = ssl.create_default_context(cafile=sandbox.ca_file)
        with (self._folder / f"{name}.log").open("wb", 0) as log, suppress(OSError, HTTPException):
            log.writelines(urlopen(request, context=tls))

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def current(self):
        return {pod["metadata"]["name"]: pod for pod in self._cluster.list(self.path, labelSelector=SELECTOR)}

    def settled(self):
        """Wait for just two Pods, both ready. Gives the leader's name and the standby's."""

        def pair():
            pods = self.current()
            assert len(pods) == 2 and all(map(is_ready, pods.values())), [
                each["status"] for each in pods.values()
            ]
            [lease] = self._cluster.list(f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases")
            leaders = [name for name in pods if lease["spec"]["holderIdentity"].startswith(name)]
            return leaders[0], *(pods.keys() - leaders)

        return slowly_until(pair)

    def gone(self):
        slowly_until(lambda: not self.current())

    def check(self):
        """No Pod was restarted, had to be killed or lacked a permission."""
        for name, pod in {**self.seen}.items():
            [status] = pod["status"]["containerStatuses"]
            assert status["restartCount"] == 0, status
            assert status["state"].get("terminated", {"exitCode": 0})["exitCode"] == 0, status
            log = self.log(name)
            assert not [fault for fault in FAULTS if fault in log], log


def slowly_until(check):
    """Asks seldom, as each request takes CPU from the node."""
    __tracebackhide__ = True
    return eventually(check, PATIENCE, 1)
