"""The command line and the readiness check of each server in the sandbox."""

import sys
from collections.abc import Sequence
from pathlib import Path

import redis

from basalt.sandbox.client import Client
from basalt.sandbox.credentials import Credentials
from basalt.sandbox.kubelet import NODE
from basalt.sandbox.parts import Part, free_port
from basalt.sandbox.programs import GO_TUNING, kubernetes_program, program

# No Deployment, ReplicaSet or StatefulSet controller: a chart can be installed without anything starting.
CONTROLLERS = (
    "clusterrole-aggregation",
    "cronjob",
    "garbagecollector",
    "job",
    "namespace",
    "resourcequota",
    "serviceaccount",
    "ttl-after-finished",
    "validatingadmissionpolicy-status-controller",
)
# With real nodes, Deployments run, and the Pods of a lost node are evicted.
NODE_CONTROLLERS = (
    "deployment",
    "disruption",
    "nodelifecycle",
    "podgc",
    "replicaset",
    "root-ca-cert-publisher",
    "taint-eviction-controller",
)


def etcd(folder: Path, url: str, api: Client) -> Part:
    peer = f"http://127.0.0.1:{free_port()}"
    command = [
        program("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--enable-grpc-gateway=false",
        # The data need not outlive the machine.
        "--unsafe-no-fsync",
        # Without this, etcd 3.4 ends a watch that has no resource version in "Too large resource version".
        "--experimental-watch-progress-notify-interval=500ms",
    ]
    environment = {"ETCD_UNSUPPORTED_ARCH": "arm64"}
    return Part("etcd", command, folder, lambda: bool(api.health(f"{url}/health")), environment)


def api_server(
    folder: Path,
    port: int,
    etcd_url: str,
    credentials: Credentials,
    api: Client,
    version: str,
    flags: Sequence[str] = (),
) -> Part:
    command = [
        kubernetes_program("kube-apiserver", version),
        *_serving(port, credentials),
        f"--etcd-servers={etcd_url}",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        f"--token-auth-file={credentials.token_file}",
        f"--authorization-mode={'Node,RBAC' if credentials.node_tokens else 'RBAC'}",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={credentials.signing_key}",
        f"--service-account-signing-key-file={credentials.signing_key}",
        # A guest's internal address means nothing on this machine, and must never be dialled.
        f"--kubelet-preferred-address-types={'ExternalIP' if credentials.node_tokens else 'InternalIP'}",
        f"--kubelet-certificate-authority={credentials.certificate}",
        f"--kubelet-client-certificate={credentials.certificate}",
        f"--kubelet-client-key={credentials.key}",
        # Otherwise open watches hold a stopping server up for a minute.
        "--shutdown-watch-termination-grace-period=1s",
        *flags,
    ]
    ready = f"https://127.0.0.1:{port}/readyz"
    return Part("kube-apiserver", command, folder, lambda: bool(api.health(ready)), GO_TUNING)


def controller_manager(
    folder: Path, credentials: Credentials, api: Client, version: str, flags: Sequence[str] = ()
) -> Part:
    port = free_port()
    controllers = CONTROLLERS + NODE_CONTROLLERS if credentials.node_tokens else CONTROLLERS
    command = [
        kubernetes_program("kube-controller-manager", version),
        *_serving(port, credentials),
        f"--kubeconfig={credentials.kubeconfig}",
        "--leader-elect=false",
        f"--controllers={','.join(controllers)}",
        f"--root-ca-file={credentials.certificate}",
        *flags,
    ]

    def is_ready() -> bool:
        # The health endpoint lists a controller only once it has been started.
        checks = api.health(f"https://127.0.0.1:{port}/healthz?verbose")
        return "job-controller" in checks and api.exists("/api/v1/namespaces/default/serviceaccounts/default")

    return Part("kube-controller-manager", command, folder, is_ready, GO_TUNING)


def scheduler(folder: Path, credentials: Credentials, api: Client, version: str) -> Part:
    port = free_port()
    command = [
        kubernetes_program("kube-scheduler", version),
        *_serving(port, credentials),
        f"--kubeconfig={credentials.kubeconfig}",
        "--leader-elect=false",
    ]
    healthy = f"https://127.0.0.1:{port}/healthz"
    return Part("kube-scheduler", command, folder, lambda: bool(api.health(healthy)), GO_TUNING)


def kubelet(folder: Path, server: str, credentials: Credentials, api: Client) -> Part:
    command = [
        sys.executable,
        "-m",
        "basalt.sandbox.kubelet",
        server,
        credentials.certificate,
        credentials.key,
        free_port(),
        folder / "pods",
    ]
    environment = {"BASALT_SANDBOX_TOKEN": credentials.token}
    return Part(NODE, command, folder, lambda: api.exists(f"/api/v1/nodes/{NODE}"), environment)


def redis_server(folder: Path) -> tuple[Part, str]:
    """A Redis that keeps its data across restarts, and its URL."""
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    command += ["--appendonly", "yes", "--save", ""]

    def is_ready() -> bool:
        try:
            with redis.Redis.from_url(url, socket_timeout=1) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False

    return Part("redis", command, folder, is_ready), url


def _serving(port: int, credentials: Credentials) -> list[str]:
    return [
        "--bind-address=127.0.0.1",
        f"--secure-port={port}",
        f"--tls-cert-file={credentials.certificate}",
        f"--tls-private-key-file={credentials.key}",
    ]
