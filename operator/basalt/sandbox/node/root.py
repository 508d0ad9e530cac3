"""The files of a guest's first disk: Debian's kernel and container runtime, and the kubelet.

They are kept in the cache. Nothing in them belongs to one sandbox, and none of them runs on this machine.
"""

import shutil
from pathlib import Path

from basalt.sandbox.conda import from_conda
from basalt.sandbox.debian import foreign_root
from basalt.sandbox.downloads import cache_folder, locked, report
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.node.machine import run

PACKAGES = (
    # This kernel has NVMe and ext4 built in, so it needs no initramfs.
    "linux-image-cloud-amd64",
    "containerd",
    # Under emulation it starts a container much sooner than runc does.
    "crun",
    "containernetworking-plugins",
    "iptables",
    "busybox-static",
    "coreutils",
    "dash",
    "kmod",
    "mount",
)
FIRST_PROCESS = """\
#!/bin/dash -e
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
modprobe --all virtio_pci virtio_blk squashfs
mount -t squashfs -o ro /dev/vda /seed
exec dash -e /seed/boot.sh
"""


def root_files(version: str) -> Path:
    """The folder that becomes the guest's root, with the kubelet of this version of Kubernetes."""
    home = cache_folder() / f"node-{version}"
    root = home / "root"
    with locked(home):
        if not root.exists():
            report(f"Installing the node's kernel, containerd and kubelet into {home}")
            shutil.rmtree(home, ignore_errors=True)
            staging = home / "staging"
            foreign_root(PACKAGES, staging, "amd64")
            _complete(staging)
            _add_kubelet(version, home / "conda", staging)
            staging.rename(root)
    return root


def kernel_of(root: Path) -> Path:
    return next(root.glob("boot/vmlinuz-*"))


def _complete(root: Path) -> None:
    """Do what the packages' own scripts would have done."""
    for name in ("bin", "sbin", "lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")
    for name in ("proc", "sys", "dev", "run", "tmp", "seed", "var/log"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "var/run").symlink_to("../run")
    (root / "init").write_text(FIRST_PROCESS)
    (root / "init").chmod(0o755)
    run("depmod", "--basedir", root, kernel_of(root).name.removeprefix("vmlinuz-"))


def _add_kubelet(version: str, prefix: Path, root: Path) -> None:
    if not from_conda(f"kubernetes-node={version}", prefix, cache_folder() / "downloads", emulated=True):
        raise SandboxError(f"conda-forge has no kubelet of Kubernetes {version}.")
    shutil.copy(prefix / "bin/kubelet", root / "usr/bin")
    shutil.rmtree(prefix)
