"""Bare Pods for testing the kubelet stand-in, and a look at the processes behind them."""

import psutil

from rig.eventually import eventually

EXEC = {"basalt/sandbox-exec": "true"}
EVICT = {"basalt/sandbox-evict": "memory"}
"""Annotations that make the stand-in evict a Pod, as a node that is short of memory does."""
UNPULLABLE = "registry.invalid/app"
LINGERS = "trap '' TERM; echo trapped; sleep 300"
"""A script that takes its whole grace period to stop."""
HUNGRY = "hoard=$(yes | head -c 32000000); sleep 300"
"""A script that is killed for lack of memory, given `resources=LITTLE_MEMORY`."""
LITTLE_MEMORY = {"limits": {"memory": "16Mi"}}


def pod_spec(script, **container):
    main = {"name": "main", "image": "busybox", "command": ["sh", "-c", script], **container}
    return {"restartPolicy": "Never", "containers": [main]}


def with_sidecar(spec, *, native, script="sleep 300"):
    sidecar = {"name": "sidecar", "image": "busybox", "command": ["sh", "-c", script]}
    if native:
        return {**spec, "initContainers": [{**sidecar, "restartPolicy": "Always"}]}
    return {**spec, "containers": [*spec["containers"], sidecar]}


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

    def evict(self, name):
        """As `kubectl drain` does. The Pod is deleted."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        self._cluster.create(f"{self.path}/{name}/eviction", eviction)

    def evict_for_memory(self, name):
        """As the kubelet does. The Pod stays, as Failed."""
        self._cluster.patch(f"{self.path}/{name}", {"metadata": {"annotations": EVICT}})

    def logs(self, *arguments, check=True):
        return self._cluster.kubectl("logs", f"--namespace={self.namespace}", *arguments, check=check)

    def state(self, name, kind):
        return eventually(lambda: self.status(name)["containerStatuses"][0]["state"][kind])
