"""Basalt in its own Pods, installed as docs/admin/install.md says. No slot is lost or repeated.

Each class is one installation, and its tests are an admin's steps in their order. The Schedules stay from one
installation to the next, so each later one must also make up for the gap before it.
"""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
import redis

from basalt.sandbox.client import ApiError
from basalt.sandbox.node import BUSYBOX, SERVERS
from basalt.sandbox.node.cluster import NodeSandbox
from rig import chart
from rig.cluster import own_cluster
from rig.image import BUILT, EARLIER_RELEASE, VERSION, build_image, earlier_release, image_in
from rig.node_image import for_the_node
from rig.operators import BASALT
from rig.replica_pods import PATIENCE, ReplicaPods, slowly_until
from rig.schedules import Site, every_slot
from rig.steady_work import HandedOver, SteadyWork

pytestmark = pytest.mark.timeout(1800)  # Any test may be the one that waits for the images.

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
WAIT = "--wait", f"--timeout={PATIENCE}s"
VALUES = {"allowedDestinations": [f"{SERVERS}/32"]}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """It has both releases' images, and no CRDs yet."""
    folder = tmp_path_factory.mktemp
    built = image_in(os.environ[BUILT]) if os.environ.get(BUILT) else build_image(folder("image"))
    checkout, earlier = earlier_release()
    archives = {
        f"basalt:{VERSION}": for_the_node(built, chart.ROOT, folder("image")),
        f"basalt:{EARLIER_RELEASE}": for_the_node(earlier, checkout, folder("image")),
    }
    with own_cluster(lambda _crds: NodeSandbox(archives=archives)) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def work(node):
    with (
        node.fresh_namespace() as name,
        redis.Redis.from_url(node.redis_url, decode_responses=True) as broker,
    ):
        yield SteadyWork(Site(node, name, None, broker))


@contextmanager
def home(node, name, tmp_path_factory):
    """The operator's namespace. Deleting its Deployment frees the node even after a failure."""
    try:
        yield ReplicaPods(node, name, tmp_path_factory.mktemp(name))
    finally:
        node.delete(f"/apis/apps/v1/namespaces/{name}/deployments")


def restricted_namespace(node, name):
    node.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": RESTRICTED}})


def helm(node, pods, *arguments, **values):
    where = f"--kubeconfig={node.kubeconfig}", f"--namespace={pods.namespace}"
    chart.helm(*arguments, *where, values=values)


def basalt(node, *arguments):
    environment = {**os.environ, "KUBECONFIG": str(node.kubeconfig)}
    done = subprocess.run([BASALT, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout


def serves(node, pods, work):
    """Two ready replicas do the work, in a namespace that refuses an unconfined Pod."""
    pods.settled()
    work.begin()
    unconfined = {"metadata": {"name": "root"}, "spec": {"containers": [{"name": "main", "image": BUSYBOX}]}}
    with pytest.raises(ApiError, match=r"violates PodSecurity .+restricted"):
        node.create(pods.path, unconfined, dryRun="All")
    work.goes_on()
    pods.check()


def the_standby_takes_over(node, pods, work):
    leader, standby = pods.settled()
    node.delete(f"{pods.path}/{leader}")
    # The disruption budget keeps the last ready replica from a drain.
    budget = f"/apis/policy/v1/namespaces/{pods.namespace}/poddisruptionbudgets/basalt"
    slowly_until(lambda: node.get(budget)["status"]["disruptionsAllowed"] == 0)
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": standby}}
    with pytest.raises(ApiError, match="disruption budget"):
        node.create(f"{pods.path}/{standby}/eviction", eviction, dryRun="All")

    assert standby in pods.settled()
    assert "lease:acquired" in pods.log(standby) and "operator:stopped" in pods.log(leader)
    work.goes_on()
    pods.check()


def has_left(node, pods, work):
    """The replicas have ended by themselves, and the Schedules and their Jobs are still there."""
    pods.gone()
    pods.check()
    assert not node.exists(f"/api/v1/namespaces/{pods.namespace}/serviceaccounts/basalt")
    for schedule in work.messages, work.jobs:
        assert not schedule.get()["metadata"].keys() & {"finalizers", "deletionTimestamp"}
    assert work.jobs.jobs()


class TestHelm:
    @pytest.fixture(scope="class")
    @classmethod
    def pods(cls, node, tmp_path_factory):
        restricted_namespace(node, "by-helm")
        with home(node, "by-helm", tmp_path_factory) as pods:
            earlier = earlier_release()[0] / "charts/basalt"
            helm(node, pods, "install", "basalt", earlier, *WAIT, **VALUES, image={"tag": EARLIER_RELEASE})
            yield pods

    @pytest.fixture(scope="class")
    @classmethod
    def cron_job(cls, pods, work):
        cron_job = HandedOver(work.site)
        yield cron_job
        cron_job.delete()

    def test_the_earlier_release_serves(self, node, pods, work, cron_job):
        serves(node, pods, work)

    def test_an_upgrade_replaces_the_replicas(self, node, pods, work):
        helm(node, pods, "upgrade", "basalt", chart.CHART, *WAIT, **VALUES)
        images = [pods.seen[name]["spec"]["containers"][0]["image"] for name in pods.settled()]
        assert images == [f"basalt:{VERSION}"] * 2
        work.goes_on()
        pods.check()

    def test_the_leaders_pod_is_deleted(self, node, pods, work):
        the_standby_takes_over(node, pods, work)
        basalt(node, "status", "-A")

    def test_an_uninstall_leaves_the_objects_and_a_cron_job_that_runs(self, node, pods, work, cron_job):
        slowly_until(cron_job.slots)
        assert "report" in basalt(node, "hand-back", "-A", "--dry-run")
        assert node.get(cron_job.path)["spec"]["suspend"]
        basalt(node, "hand-back", "-A")
        handed_back = time.time()
        helm(node, pods, "uninstall", "basalt")
        pods.gone()
        basalt(node, "hand-back", "-A")

        has_left(node, pods, work)
        slowly_until(lambda: cron_job.slots()[-1] > handed_back)
        assert cron_job.slots() == every_slot(cron_job.slots(), 60)


class TestManifests:
    @pytest.fixture(scope="class")
    @classmethod
    def pods(cls, node, tmp_path_factory):
        overlay = tmp_path_factory.mktemp("overlay")
        shutil.copytree(chart.ROOT / "manifests", overlay / "base")
        arguments = "/spec/template/spec/containers/0/args/-"
        allow = [{"op": "add", "path": arguments, "value": f"--allow-destination={SERVERS}/32"}]
        patch = {"target": {"kind": "Deployment"}, "patch": json.dumps(allow)}
        (overlay / "kustomization.yaml").write_text(json.dumps({"resources": ["base"], "patches": [patch]}))
        with home(node, "basalt-system", tmp_path_factory) as pods:
            node.kubectl("apply", "-k", overlay)
            yield pods

    def test_it_serves(self, node, pods, work):
        serves(node, pods, work)

    def test_the_leaders_pod_is_deleted(self, node, pods, work):
        the_standby_takes_over(node, pods, work)

    def test_a_leader_that_is_scaled_down_stops_in_good_order(self, node, pods):
        leader, _ = pods.settled()
        ours = f"--namespace={pods.namespace}", "-l", "app.kubernetes.io/instance=basalt"
        node.kubectl("scale", "deployment", *ours, "--replicas=0")
        node.kubectl("wait", "pod", *ours, "--for=delete", "--timeout=60s")
        assert "operator:stopped" in pods.log(leader) and "status:unwritten" not in pods.log(leader)
        [lease] = node.list(f"/apis/coordination.k8s.io/v1/namespaces/{pods.namespace}/leases")
        assert not lease["spec"].get("holderIdentity")

    def test_an_uninstall_leaves_the_objects(self, node, pods, work):
        node.kubectl("delete", "-f", chart.ROOT / "manifests/operator.yaml")
        has_left(node, pods, work)


class TestOneNamespace:
    """Its token comes from a Secret, as the kubelet renews one of its own after eight minutes at the soonest.

    The kubelet swaps the mounted file in the same way for both.
    """

    SOURCES = (
        {"secret": {"name": "token"}},
        {"configMap": {"name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
    )

    @staticmethod
    def issue(node, anchor):
        """Give the Pods a token that ends when the Secret `anchor` is deleted."""
        site = Site(node, "scoped", None, None)
        site.secret(anchor, unused="")
        token = chart.token(
            node, "scoped", boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": anchor}
        )
        site.secret("token", token=token)
        return token

    @pytest.fixture(scope="class")
    @classmethod
    def pods(cls, node, work, tmp_path_factory):
        restricted_namespace(node, "scoped")
        node.kubectl("apply", "-f", chart.ROOT / "crds")
        values = {
            **VALUES,
            **{name: {"enabled": False} for name in ("crds", "admissionPolicy", "aggregatedRoles")},
            "namespaces": [work.site.namespace],
            "volumes": [{"name": "account", "projected": {"sources": cls.SOURCES}}],
            "volumeMounts": [
                {"name": "account", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
            ],
        }
        with home(node, "scoped", tmp_path_factory) as pods:
            helm(node, pods, "install", "basalt", chart.CHART, **values)
            yield pods

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def first_token(cls, node, pods):
        return cls.issue(node, "first")

    def test_it_serves_with_no_rights_elsewhere(self, node, pods, work):
        serves(node, pods, work)
        user = "system:serviceaccount:scoped:basalt"
        assert not chart.may(node, user, "list", "basalt.dev", "schedules", "default")

    def test_the_token_is_rotated(self, node, pods, work, first_token):
        before = pods.settled()
        self.issue(node, "second")
        for name in before:  # A change to a Pod makes the kubelet refresh its volumes at once.
            node.patch(f"{pods.path}/{name}", {"metadata": {"annotations": {"rotated": "true"}}})
        node.delete("/api/v1/namespaces/scoped/secrets/first")
        review = "/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": first_token}}
        slowly_until(lambda: not node.create(*review)["status"].get("authenticated"))

        # Only a replica with the new token can create a Job.
        refused = time.time()
        slowly_until(lambda: work.jobs.job_slots()[-1] > refused)
        assert set(pods.settled()) == set(before)
        work.goes_on()
        pods.check()

    def test_the_leaders_pod_is_deleted(self, node, pods, work):
        the_standby_takes_over(node, pods, work)

    def test_an_uninstall_leaves_the_objects(self, node, pods, work):
        helm(node, pods, "uninstall", "basalt")
        has_left(node, pods, work)
