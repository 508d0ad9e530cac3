"""The cluster that tests talk to: a sandbox of their own, or an existing one named by a kubeconfig.

Run as a program, this starts one sandbox and runs a command against it, so that xdist workers can share it.
"""

import os
import ssl
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.client import Client
from basalt.sandbox.control_plane import Sandbox, install_crds
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.kubelet import ANNOTATION_PREFIX, NODE
from basalt.sandbox.programs import program
from basalt.sandbox.servers import redis_server
from rig.eventually import eventually

EXISTING = "BASALT_TEST_KUBECONFIG"
CRDS = Path(__file__).parents[2] / "crds"


class Cluster(Client):
    """A raw JSON client with the admin's rights, and the real kubectl for when kubectl is the point.

    On real nodes, it skips a test as soon as that sends a manifest annotated for the stand-in kubelet.
    """

    def __init__(self, server, tls, authorization, *, kubeconfig, redis_url, folder, sandbox=None):
        super().__init__(server, tls, authorization)
        self.server = server
        self.kubeconfig = kubeconfig
        self.redis_url = redis_url
        self.sandbox = sandbox
        self._kubectl_cache = folder / "kubectl-cache"

    @cached_property
    def has_real_nodes(self):
        return any(node["metadata"]["name"] != NODE for node in self.list("/api/v1/nodes"))

    def require_stand_in(self):
        if self.has_real_nodes:
            pytest.skip("needs the sandbox's stand-in for the kubelet, but this cluster has real nodes")

    def request(self, method, path, body=None, media_type="application/json", /, **query):
        if body and ANNOTATION_PREFIX in repr(body):
            self.require_stand_in()
        return super().request(method, path, body, media_type, **query)

    def kubectl(self, *args, stdin=None, check=True):
        """Run kubectl. Returns the finished process, with its output as text."""
        if any(ANNOTATION_PREFIX in text for text in [stdin or "", *manifests_named(args)]):
            self.require_stand_in()
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._kubectl_cache}"]
        done = subprocess.run(
            [program("kubectl"), *options, *args], input=stdin or "", capture_output=True, text=True
        )
        assert not (check and done.returncode), f"kubectl {' '.join(map(str, args))} failed:\n{done.stderr}"
        return done

    @contextmanager
    def fresh_namespace(self):
        name = self.create("/api/v1/namespaces", {"metadata": {"generateName": "test-"}})["metadata"]["name"]
        path = f"/api/v1/namespaces/{name}"
        eventually(lambda: self.exists(f"{path}/serviceaccounts/default"), timeout=60, interval=0.05)
        try:
            yield name
        finally:
            if self.exists(path):
                self.delete(path)


def manifests_named(arguments):
    """The text of the files that kubectl would read."""
    for option, value in pairwise(arguments):
        if option in ("-f", "--filename"):
            path = Path(value)
            files = [path] if path.is_file() else path.glob("*.yaml")
            yield from (file.read_text(errors="replace") for file in files)


def crds():
    return [
        crd for path in sorted(CRDS.glob("*.yaml")) for crd in yaml.safe_load_all(path.read_text()) if crd
    ]


@contextmanager
def own_cluster(kind=Sandbox):
    with kind(crds()) as sandbox:
        yield Cluster(
            sandbox.server,
            ssl.create_default_context(cafile=sandbox.ca_file),
            f"Bearer {sandbox.token}",
            kubeconfig=sandbox.kubeconfig,
            redis_url=sandbox.redis_url,
            folder=sandbox.folder,
            sandbox=sandbox,
        )


@contextmanager
def existing_cluster(kubeconfig):
    # Slow to import, and of no use to most test runs.
    from kubernetes import client, config

    settings = client.Configuration()
    config.load_kube_config(str(kubeconfig), client_configuration=settings)
    tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
    if settings.cert_file:
        tls.load_cert_chain(settings.cert_file, settings.key_file)
    authorization = settings.auth_settings().get("BearerToken", {}).get("value")
    with tempfile.TemporaryDirectory(prefix="basalt-redis-") as name:
        redis, url = redis_server(Path(name))
        cluster = Cluster(
            settings.host, tls, authorization, kubeconfig=kubeconfig, redis_url=url, folder=Path(name)
        )
        # CRDs that are there already may belong to a Helm release.
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        install_crds(
            cluster, [crd for crd in crds() if not cluster.exists(f"{path}/{crd['metadata']['name']}")]
        )
        try:
            redis.start()
            yield cluster
        finally:
            redis.kill()


if __name__ == "__main__":
    try:
        with Sandbox(crds()) as shared:
            sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, EXISTING: str(shared.kubeconfig)}))
    except SandboxError as error:
        sys.exit(str(error))
