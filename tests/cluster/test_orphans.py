"""Removing a gated Pod that has lost its Job, beside the real Job controller."""

import time

import pytest

from basalt.api import names
from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.cluster.resources import PODS
from basalt.cluster.writes import delete_pod
from basalt.core.effects import DeletePod
from basalt.core.workloads.pods import JOB_TRACKING, read_pod
from rig import chart
from rig.eventually import eventually

# Only a race makes the Job controller forget the Pod of a Job.
# From 1.34 at the latest, it leaves another owner's.
GONE = {"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "an-earlier-one", "controller": True}
HELD = {"ownerReferences": [GONE], "finalizers": [JOB_TRACKING]}


@pytest.mark.parametrize("metadata", [{}, HELD], ids=["never deleted", "held by the finalizer"])
async def test_an_orphan_is_removed(cluster, namespace, tmp_path, monkeypatch, metadata):
    if metadata and int(cluster.get("/version")["minor"].rstrip("+")) < 34:
        pytest.skip("this Job controller may remove the finalizer itself, so the Pod cannot be made to stick")
    chart.grant(cluster, namespace, namespace)
    monkeypatch.setenv("KUBECONFIG", str(chart.account_kubeconfig(cluster, tmp_path, namespace)))
    spec = {"containers": [{"name": "main", "image": "busybox"}], "schedulingGates": [{"name": names.STAGED}]}
    cluster.create(PODS.path(namespace), {"metadata": {"name": "orphan", **metadata}, "spec": spec})
    path = PODS.path(namespace, "orphan")
    if metadata:
        cluster.delete(path)  # The garbage collector does so too, once it has caught up with other tests.
        eventually(lambda: cluster.get(path)["status"]["phase"] == "Failed", 60)
    time.sleep(5)  # Kubernetes does no more about it.
    pod = read_pod(cluster.get(path))
    assert pod.gate_version and pod.deleted == pod.tracked == bool(metadata)

    api = Api(Login(credentials.load))
    try:
        await delete_pod(api, namespace, DeletePod(pod.name, pod.gate_version))
    finally:
        await api.close()
    eventually(lambda: not cluster.exists(path), 30)
