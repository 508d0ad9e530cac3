"""Puts the servers together into one throwaway cluster, and takes it down again."""

import shutil
import signal
import ssl
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from basalt.sandbox import servers
from basalt.sandbox.client import ApiError, Client, Json
from basalt.sandbox.credentials import Credentials
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.parts import START_SECONDS, Part, Tether, free_port
from basalt.sandbox.programs import is_emulated, kubernetes_program
from basalt.sandbox.versions import chosen_version


def install_crds(api: Client, crds: Iterable[Json]) -> None:
    """Apply CustomResourceDefinitions, and return once the API server serves them."""
    deadline = time.monotonic() + START_SECONDS
    for crd in crds:
        name = crd["metadata"]["name"]
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"
        stored = _apply(api, path, crd, deadline)
        while not _is_established(stored):
            if time.monotonic() > deadline:
                raise SandboxError(f"The API server did not establish {name}: {stored['status']}")
            time.sleep(0.1)
            stored = api.get(path)


def _apply(api: Client, path: str, crd: Json, deadline: float) -> Json:
    """An emulated server that is busy can run out of time while it compiles a CRD's rules."""
    while True:
        try:
            return api.apply(path, crd)
        except ApiError as error:
            if error.status != 504 or time.monotonic() > deadline:
                raise


def _is_established(crd: Json) -> bool:
    conditions = crd.get("status", {}).get("conditions") or []
    return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)


def interrupt_on_signals() -> None:
    """Make SIGTERM and SIGINT unwind as Ctrl-C does. A shell starts background jobs with SIGINT ignored."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)


class Sandbox:
    """Real etcd, kube-apiserver, controller manager and Redis on loopback, with a stand-in for the kubelet.

    Its attributes are set on entering the `with` block. Each of `etcd`, `api_server`, `controller_manager`,
    `kubelet` and `redis` is a Part, which can be stopped, signalled and started again. The Secret `redis` in
    the namespace `default` holds `redis_url` under the key `url`.
    """

    def __init__(self, crds: Iterable[Json] = (), kubernetes: str | None = None) -> None:
        self._crds = crds
        self.version = kubernetes or chosen_version()
        self._node_names: Sequence[str] = ()
        """The real nodes that may join."""
        self._api_flags: Sequence[str] = ()
        self._controller_flags: Sequence[str] = ()

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            self._prepare(undo)
            self._start()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.etcd, self.redis, self.api_server, self.controller_manager, self.kubelet

    def _prepare(self, undo: ExitStack) -> None:
        self.kubectl = kubernetes_program("kubectl", self.version)
        self.emulated = is_emulated(kubernetes_program("kube-apiserver", self.version))

        self.folder = folder = Path(tempfile.mkdtemp(prefix="basalt-sandbox-"))
        # The pause lets the servers' own tethers kill them first.
        undo.callback(Tether('sleep 1; rm -rf -- "$1"', str(folder)).release)
        undo.callback(shutil.rmtree, folder, ignore_errors=True)

        port, etcd_url = free_port(), f"http://127.0.0.1:{free_port()}"
        self.server = f"https://127.0.0.1:{port}"
        credentials = Credentials(folder, self.server, self._node_names)
        self.kubeconfig = credentials.kubeconfig
        self.ca_file = credentials.certificate
        self.token = credentials.token
        self.api = Client(
            self.server, ssl.create_default_context(cafile=self.ca_file), f"Bearer {self.token}"
        )
        undo.callback(self.api.close)

        self.etcd = servers.etcd(folder, etcd_url, self.api)
        self.redis, self.redis_url = servers.redis_server(folder)
        self.api_server = servers.api_server(
            folder, port, etcd_url, credentials, self.api, self.version, self._api_flags
        )
        self.controller_manager = servers.controller_manager(
            folder, credentials, self.api, self.version, self._controller_flags
        )
        self._prepare_nodes(undo, credentials)
        for part in self.parts:
            undo.callback(part.kill)

    def _prepare_nodes(self, undo: ExitStack, credentials: Credentials) -> None:
        self.kubelet = servers.kubelet(self.folder, self.server, credentials, self.api)

    def _start(self) -> None:
        self._start_servers()
        secret = {"metadata": {"name": "redis"}, "stringData": {"url": self.redis_url}}
        self.api.create("/api/v1/namespaces/default/secrets", secret)

    def _start_servers(self) -> None:
        self.etcd.start(wait=False)
        self.api_server.start(wait=False)
        self.redis.start()
        self.etcd.start()
        self.api_server.start()
        # Before the controllers, or the garbage collector would not know the kinds for half a minute.
        install_crds(self.api, self._crds)
        self.kubelet.start(wait=False)
        self.controller_manager.start()
        self.kubelet.start()
