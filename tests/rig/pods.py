"""Bare Pods for testing the kubelet stand-in, and a look at the processes behind them."""

import psutil

from rig.eventually import eventually

EXEC = {"basalt/sandbox-exec": "true"}


def pod_spec(script, **container):
    main = {"name": "main", "image": "busybox", "command": ["sh", "-c", script], **container}
    return {"restartPolicy": "Never", "containers": [main]}


def is_alive(pid):
    """A zombie counts as dead: in a container, nothing may be there to reap it."""
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Pods:
    def __init__(self, cluster, namespace):
        self.namespace = namespace
        self.path = f"/api/v1/namespaces/{namespace}/pods"
        self._cluster = cluster

    def create(self, spec, annotations=EXEC):
        pod = {"metadata": {"generateName": "pod-", "annotations": annotations}, "spec": spec}
        return self._cluster.create(self.path, pod)["metadata"]["name"]

    def status(self, name):
        return self._cluster.get(f"{self.path}/{name}")["status"]

    def reaches(self, name, phase):
        def status_in_phase():
            status = self.status(name)
            assert status["phase"] == phase, status
            return status

        return eventually(status_in_phase)

    def state(self, name, kind):
        return eventually(lambda: self.status(name)["containerStatuses"][0]["state"][kind])
