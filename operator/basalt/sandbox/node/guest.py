"""One node: a machine under qemu, whose network ends at the sandbox's own servers."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from basalt.sandbox.client import Client
from basalt.sandbox.credentials import Credentials
from basalt.sandbox.node import GUEST, SERVERS
from basalt.sandbox.node.images import Image
from basalt.sandbox.node.machine import GUEST_MEMORY, run, tool
from basalt.sandbox.node.root import kernel_of
from basalt.sandbox.node.seed import settings, write_seed
from basalt.sandbox.parts import Part, free_port

DISK_SIZE = "6G"
KERNEL_OPTIONS = (
    "root=/dev/nvme0n1 rootwait rw init=/init console=ttyS0 quiet panic=-1",
    # qemu translates code again for each address at which it is loaded, and emulates the other clocks slowly.
    "norandmaps mitigations=off tsc=reliable",
)


def network(kubelet_port: int, servers: Mapping[int, int]) -> str:
    """qemu's own network stack, which with `restrict` passes on nothing but the listed ports."""
    options = ["user", "id=network", "restrict=on", "ipv6=off"]
    options.append(f"hostfwd=tcp:127.0.0.1:{kubelet_port}-{GUEST}:{kubelet_port}")
    for inside, outside in servers.items():
        # Without a command, qemu would carry one connection only.
        relay = shlex.join([str(tool("socat")), "STDIO", f"TCP4:127.0.0.1:{outside},nodelay"])
        options.append(f"guestfwd=tcp:{SERVERS}:{inside}-cmd:{relay}")
    return ",".join(option.replace(",", ",,") for option in options)


def _command(name: str, root: Path, network_options: str) -> list[object]:
    qemu = tool("qemu-system-x86_64")
    firmware = qemu.parents[1] / "files/usr/share"
    return [
        *(qemu, "-L", firmware / "qemu", "-L", firmware / "seabios"),
        *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
        *("-accel", "tcg,tb-size=512", "-cpu", "Nehalem", "-m", f"{GUEST_MEMORY >> 20}M"),
        *("-kernel", kernel_of(root), "-append", " ".join(KERNEL_OPTIONS)),
        *("-drive", f"id=root,file={name}.disk,format=raw,if=none,cache=unsafe"),
        *("-device", "nvme,drive=root,serial=root"),
        *("-drive", f"file={name}.seed,format=raw,if=virtio,readonly=on"),
        *("-chardev", f"file,id=console,path={name}.log,append=on", "-serial", "chardev:console"),
        *("-netdev", network_options, "-device", "virtio-net-pci,netdev=network,romfile="),
    ]


class Guest(Part):
    """`kill` cuts its power. `start` boots it again from the same disk, and waits until it takes Pods.

    Its log has the console, on which containerd and the kubelet write.
    """

    def __init__(
        self,
        name: str,
        folder: Path,
        root: Path,
        images: Sequence[Image],
        servers: Mapping[int, int],
        credentials: Credentials,
        api: Client,
        feature_gates: Sequence[str],
    ) -> None:
        port = free_port()
        super().__init__(name, _command(name, root, network(port, servers)), folder, self._takes_pods)
        self.path = f"/api/v1/nodes/{name}"
        self._root, self._images, self._api = root, images, api
        self._settings = settings(name, port, credentials, feature_gates)
        self._boot = self._earlier_boot = ""

    def start(self, *flags: str, wait: bool = True) -> None:
        if not self.running:
            self._earlier_boot = self._boot
            if not (disk := self.log.with_suffix(".disk")).exists():
                eager = "lazy_itable_init=0,lazy_journal_init=0"
                run("mke2fs", "-q", "-t", "ext4", "-E", eager, "-d", self._root, disk, DISK_SIZE)
            write_seed(self.log.with_suffix(".seed"), self._settings, self._images)
        if wait:
            self.register()
        super().start(*flags, wait=wait)

    def register(self) -> None:
        """Create its Node, as a cloud would. The API server finds the kubelet at the external address."""
        if not self._api.exists(self.path):
            labels = {"kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux"}
            addresses = {"InternalIP": GUEST, "ExternalIP": "127.0.0.1", "Hostname": self.name}
            status = {"addresses": [{"type": kind, "address": each} for kind, each in addresses.items()]}
            node = {"metadata": {"name": self.name, "labels": labels}, "status": status}
            self._api.create("/api/v1/nodes", node)

    def _takes_pods(self) -> bool:
        node = self._api.get(self.path)
        self._boot = node["status"]["nodeInfo"]["bootID"]
        conditions = {each["type"]: each["status"] for each in node["status"].get("conditions", ())}
        taints = {
            taint["key"].removeprefix("node.kubernetes.io/") for taint in node["spec"].get("taints", ())
        }
        is_up = conditions.get("Ready") == "True" and taints.isdisjoint(("not-ready", "unreachable"))
        return is_up and self._boot != self._earlier_boot
