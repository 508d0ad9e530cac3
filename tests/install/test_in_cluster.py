"""The operator as its Pod starts it, and what it says of an installation that lacks something."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import yaml

from rig import chart
from rig.deployment import site, start_replica
from rig.operators import Operators
from rig.schedules import RARELY, job_template, until

UNSHARE = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
PRIVATE_RUN = "mount -t tmpfs none /var/run"
MOUNT_ACCOUNT = f"""{PRIVATE_RUN}
mkdir -p /var/run/secrets/kubernetes.io
ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount
exec unshare --map-user=65532 --map-group=65532 "$@"  # As in the image, a user with no name and no home.
"""


def test_in_cluster_credentials_work_and_a_rotated_token_is_picked_up(cluster, namespace, tmp_path):
    if subprocess.run(["sh", "-c", '"$@"', "sh", *UNSHARE, PRIVATE_RUN], capture_output=True).returncode:
        pytest.skip("unshare may not make a mount namespace here, which /var/run/secrets needs")
    [deployment] = chart.of_kind(chart.render(namespace, namespaces=[namespace]), "Deployment")
    account = deployment["spec"]["template"]["spec"]["serviceAccountName"]
    chart.grant(cluster, namespace, namespace)
    core = f"/api/v1/namespaces/{namespace}"
    # A token that is bound to an object ends with it, long before it could expire.
    cluster.create(f"{core}/secrets", {"metadata": {"name": "anchor"}})
    request = {"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": "anchor"}}}
    first = cluster.create(f"{core}/serviceaccounts/{account}/token", request)["status"]["token"]
    files = {"token": first, "namespace": namespace, "ca.crt": chart.certificate_authority(cluster)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    server = urlsplit(cluster.server)
    environment = {
        "PATH": "/usr/bin:/bin",
        "KUBERNETES_SERVICE_HOST": server.hostname,
        "KUBERNETES_SERVICE_PORT": str(server.port),
    }

    def first_is_refused():
        review = cluster.create("/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": first}})
        return not review["status"].get("authenticated")

    with site(cluster, tmp_path, namespace, kubeconfig=None) as here:
        wrapper = (*UNSHARE, MOUNT_ACCOUNT, tmp_path)
        operator = start_replica(here.operators, deployment, wrapper, environment=environment)
        operator.wait_until_ready()
        schedule = here.create("work", **RARELY, jobTemplate=job_template())
        schedule.condition("Ready")

        (tmp_path / "next").write_text(chart.token(cluster, namespace))
        (tmp_path / "next").replace(tmp_path / "token")
        cluster.delete(f"{core}/secrets/anchor")
        until(first_is_refused)

        schedule.annotate("basalt/run-now", "true")
        schedule.reaches("succeeded", 1)
        assert len(schedule.jobs()) == 1
        assert not operator.events("installation:incomplete")


def complaints(operator):
    return [line["error"] for line in operator.events("installation:incomplete")]


def test_a_missing_permission_is_named(cluster, namespace, tmp_path):
    with Operators.serving(cluster, tmp_path, namespace) as operators:
        path = f"/apis/{chart.RBAC}/v1/namespaces/{namespace}/roles/basalt-{namespace}-operator"
        rules = cluster.get(path)["rules"]
        cluster.patch(path, {"rules": [rule for rule in rules if rule["resources"] != ["cronjobs"]]})
        user = f"system:serviceaccount:{namespace}:basalt"
        until(lambda: not chart.may(cluster, user, "list", "batch", "cronjobs", namespace))

        operator = operators.spawn()
        message = f"missing permission to get, list, watch cronjobs.batch in namespace {namespace}"
        assert until(lambda: complaints(operator)) == [message]
        until(lambda: "cronjobs" in operator.get("/readyz")[1])
        assert operator.get("/readyz")[0] == 503

        cluster.patch(path, {"rules": rules})
        operator.wait_until_ready()


class NothingInstalled(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("Content-Length", "0")
        self.end_headers()


def test_missing_crds_are_named(tmp_path):
    # Taking the CRDs from a real server would take every other test's objects with them.
    with ThreadingHTTPServer(("127.0.0.1", 0), NothingInstalled) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = {
            "clusters": [{"name": "bare", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "contexts": [{"name": "bare", "context": {"cluster": "bare"}}],
            "current-context": "bare",
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
        with Operators(tmp_path / "kubeconfig", tmp_path) as operators:
            operator = operators.spawn()
            until(lambda: len(complaints(operator)) >= 2)
            status, text = operator.get("/readyz")
            assert status == 503 and operator.get("/healthz")[0] == 200
            for crd in ("schedules.basalt.dev", "reconcilers.basalt.dev"):
                assert f"the CRD {crd} is not installed" in text
                assert any(crd in message for message in complaints(operator))
        server.shutdown()
