"""Installing, upgrading and uninstalling for the whole cluster, with the real helm and kubectl."""

import shutil

import pytest
import yaml

from rig import chart
from rig.deployment import container, site, start_replica
from rig.schedules import every_slot, job_template, until

pytestmark = [pytest.mark.control_plane, pytest.mark.long]

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"
KEEP = "    helm.sh/resource-policy: keep\n"


def test_no_slot_is_lost_in_an_upgrade_and_the_objects_outlive_an_uninstall(cluster, namespace, tmp_path):
    older = shutil.copytree(chart.CHART, tmp_path / "older")
    for template in (older / "templates/crds").iterdir():
        assert KEEP in template.read_text()
        template.write_text(template.read_text().replace(KEEP, f"{KEEP}    edition: older\n"))
    labels = {"labels": {"site": namespace}}
    values = {"shards": [{"name": "own", "selector": f"site={namespace}"}]}
    deployment = f"/apis/apps/v1/namespaces/{namespace}/deployments/basalt-own"

    def helm(*arguments, **options):
        return chart.helm(*arguments, f"--kubeconfig={cluster.kubeconfig}", f"-n={namespace}", **options)

    def editions():
        names = ("schedules.basalt.dev", "reconcilers.basalt.dev")
        return [cluster.get(f"{CRDS}/{name}")["metadata"]["annotations"].get("edition") for name in names]

    try:
        # The sandbox has applied the CRDs already.
        helm("install", "basalt", older, "--take-ownership", "--force-conflicts", values=values)
        assert editions() == ["older", "older"]
        with site(
            cluster, tmp_path, namespace, chart.account_kubeconfig(cluster, tmp_path, namespace)
        ) as here:
            old = [start_replica(here.operators, cluster.get(deployment)) for _ in range(2)]
            for replica in old:
                replica.wait_until_ready()
            schedule = here.create("steady", labels, every="1s", catchUp="All")
            schedule.sends(2)

            helm("upgrade", "basalt", chart.CHART, values={**values, "logLevel": "debug"})
            assert editions() == [None, None]
            assert "--log-level=debug" in container(cluster.get(deployment))["args"]
            for replica in old:
                start_replica(here.operators, cluster.get(deployment)).wait_until_ready()
                assert replica.stop() == 0
            schedule.sends(3, after=max(schedule.message_slots()))
            counters = schedule.settle()["counters"]
            slots = schedule.message_slots()
            assert sorted(slots) == every_slot(slots, 1)
            assert (counters["succeeded"], counters["missed"]) == (len(slots), 0)
            assert not [
                line for each in here.operators.all for line in each.events("installation:incomplete")
            ]
    finally:
        helm("uninstall", "basalt", "--ignore-not-found")
    assert not cluster.exists(deployment)
    assert not cluster.exists(f"/apis/{chart.RBAC}/v1/clusterroles/basalt-operator")
    assert editions() == [None, None]
    assert schedule.status()["counters"] == counters


def test_the_kustomize_base_installs_an_operator_that_runs_a_job(cluster, namespace, tmp_path):
    manifests, home = chart.ROOT / "manifests", "basalt-system"
    try:
        assert "PodSecurity" not in cluster.kubectl("apply", "-k", manifests).stderr
        kubeconfig = chart.account_kubeconfig(cluster, tmp_path, home)
        with site(cluster, tmp_path, namespace, kubeconfig, f"--shard-selector=site={namespace}") as here:
            deployment = cluster.get(f"/apis/apps/v1/namespaces/{home}/deployments/basalt")
            operator = start_replica(here.operators, deployment).wait_until_ready()
            labels = {"labels": {"site": namespace}}
            here.create("work", labels, every="5s", jobTemplate=job_template()).reaches("succeeded", 1)
            assert not operator.events("installation:incomplete")

            # At this verbosity kubectl shows the header in which the server names a request's flow.
            [lease] = cluster.list(f"/apis/coordination.k8s.io/v1/namespaces/{home}/leases")
            path = f"/apis/coordination.k8s.io/v1/namespaces/{home}/leases/{lease['metadata']['name']}"
            asking = ("get", "--raw", path, f"--kubeconfig={kubeconfig}", "-v=8")
            level = cluster.get(f"{FLOW_CONTROL}/prioritylevelconfigurations/leader-election")
            until(lambda: level["metadata"]["uid"] in cluster.kubectl(*asking).stderr)
    finally:
        for name in ("operator.yaml", "namespace.yaml"):
            for thing in filter(None, yaml.safe_load_all((manifests / name).read_text())):
                if cluster.exists(chart.path_of(thing)):
                    cluster.delete(chart.path_of(thing))
