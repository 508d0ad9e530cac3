"""A sandbox with the real scheduler and real kubelets."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from basalt.sandbox import servers
from basalt.sandbox.client import Json
from basalt.sandbox.control_plane import Sandbox, install_crds
from basalt.sandbox.credentials import Credentials
from basalt.sandbox.downloads import report
from basalt.sandbox.node import API_PORT, BUSYBOX, NODES, PAUSE, REDIS_PORT, SERVERS, machine
from basalt.sandbox.node.guest import Guest
from basalt.sandbox.node.images import busybox, from_archive
from basalt.sandbox.node.root import root_files
from basalt.sandbox.parts import Part


class NodeSandbox(Sandbox):
    """Each of `guests` is a Node. The first `nodes` of them are booted, and `start` boots another.

    `archives` gives the Docker or OCI archive of each image that the nodes hold beside busybox, by its name.
    An image that is appended to `images` later is there from a guest's next boot.
    `controller_flags` go to the controller manager, as in `--node-monitor-grace-period=20s`.
    `feature_gates` are turned on in the API server and the kubelets.
    """

    redis_url_in_pods = f"redis://{SERVERS}:{REDIS_PORT}/0"

    def __init__(
        self,
        crds: Iterable[Json] = (),
        kubernetes: str | None = None,
        *,
        nodes: int = 1,
        archives: Mapping[str, Path] | None = None,
        controller_flags: Sequence[str] = (),
        feature_gates: Sequence[str] = (),
    ) -> None:
        super().__init__(crds, kubernetes)
        self._node_names = NODES
        self._controller_flags = controller_flags
        self._api_flags = [f"--feature-gates={gate}=true" for gate in feature_gates]
        self._feature_gates = feature_gates
        self._booted = nodes
        self.images = [from_archive(name, path) for name, path in (archives or {}).items()]

    @property
    def parts(self) -> tuple[Part, ...]:
        control_plane = self.etcd, self.redis, self.api_server, self.controller_manager, self.scheduler
        return *control_plane, *self.guests[: self._booted]

    def _prepare(self, undo: ExitStack) -> None:
        machine.check(self._booted)
        super()._prepare(undo)

    def _prepare_nodes(self, undo: ExitStack, credentials: Credentials) -> None:
        root = root_files(self.version)
        self.images += [busybox(BUSYBOX, root, "sh"), busybox(PAUSE, root, "sleep", "inf")]
        ports = {API_PORT: _port(self.server), REDIS_PORT: _port(self.redis_url)}
        self.scheduler = servers.scheduler(self.folder, credentials, self.api, self.version)
        self.guests = [
            Guest(name, self.folder, root, self.images, ports, credentials, self.api, self._feature_gates)
            for name in NODES
        ]
        self.kubelet = self.guests[0]
        for guest in self.guests:
            undo.callback(guest.kill)

    def _start_servers(self) -> None:
        guests = self.guests[: self._booted]
        self.etcd.start(wait=False)
        self.api_server.start(wait=False)
        self.redis.start()
        for guest in guests:
            report(f"Booting {guest.name}, an emulated machine. This takes a minute or two.")
            guest.start(wait=False)
        self.etcd.start()
        self.api_server.start()
        report("  The API server is ready")
        for guest in guests:
            guest.register()
        install_crds(self.api, self._crds)
        self.scheduler.start(wait=False)
        self.controller_manager.start()
        self.scheduler.start()
        report("  The controllers and the scheduler are ready")
        for guest in guests:
            guest.start()
            report(f"  {guest.name} is Ready")


def _port(url: str) -> int:
    return int(url.rpartition(":")[2].partition("/")[0])
