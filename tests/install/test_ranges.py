"""What an operator learns of the cluster's ranges with the chart's roles. No address here is dialled."""

from functools import partial
from ipaddress import ip_address

import pytest

from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.egress import Guard
from basalt.runtime.egress.cluster_ranges import ClusterRanges
from rig import chart
from rig.deployment import installed
from rig.schedules import until

POD, OUTSIDE = "11.7.0.9", "11.7.1.9"


@pytest.mark.stand_in_kubelet
@pytest.mark.parametrize("is_scoped", [False, True])
async def test_the_charts_roles_are_enough_to_learn_the_ranges(
    cluster, namespace, tmp_path, monkeypatch, is_scoped
):
    objects = chart.render(namespace, namespaces=[namespace] if is_scoped else [])
    access = chart.of_kind(objects, "ServiceAccount")
    for thing in objects:
        if (
            thing["kind"] in ("ClusterRole", "ClusterRoleBinding")
            and thing["metadata"]["name"] == "basalt-operator"
        ):
            # Another test may have installed the chart under its usual name.
            thing["metadata"]["name"] = namespace
            thing.get("roleRef", {})["name"] = namespace
            access.append(thing)
    api_service = cluster.get("/api/v1/namespaces/default/services/kubernetes")["spec"]["clusterIP"]
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", api_service if is_scoped else "")
    learned = []
    guard = Guard()
    tell = guard.set_cluster_ranges
    monkeypatch.setattr(guard, "set_cluster_ranges", lambda ranges: learned.extend(ranges) or tell(ranges))
    cluster.create("/api/v1/nodes", {"metadata": {"name": namespace}, "spec": {"podCIDR": "11.7.0.0/24"}})
    try:
        with installed(cluster, access):
            account = f"system:serviceaccount:{namespace}:basalt"
            until(lambda: is_scoped or chart.may(cluster, account, "list", "", "nodes", None))
            monkeypatch.setenv("KUBECONFIG", str(chart.account_kubeconfig(cluster, tmp_path, namespace)))
            api = Api(Login(partial(credentials.load, None)))
            try:
                await ClusterRanges(api, guard, []).refresh()
            finally:
                await api.close()
    finally:
        cluster.delete(f"/api/v1/nodes/{namespace}")
    assert any(ip_address(api_service) + 9 in each for each in learned)
    assert bool(guard.check("shop", POD, POD)) is not is_scoped
    assert guard.check("shop", OUTSIDE, OUTSIDE) is None
