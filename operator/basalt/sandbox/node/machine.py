"""What a machine must have to run a node, and the programs that are downloaded for it."""

import platform
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from basalt.sandbox.errors import SandboxError
from basalt.sandbox.programs import Package, program

GIB = 2**30
GUEST_MEMORY = 2 * GIB
CONTROL_PLANE_MEMORY = 2 * GIB
TOOLS = ("apt-get", "dpkg", "tar")
PROC = Path("/proc")
CGROUP = Path("/sys/fs/cgroup")

_QEMU_MODULES = f"{{prefix}}/usr/lib/{platform.machine()}-linux-gnu/qemu"
PACKAGES = {
    package.programs[0]: package
    for package in (
        Package(
            ("qemu-system-x86_64",), debian="qemu-system-x86", environment={"QEMU_MODULE_DIR": _QEMU_MODULES}
        ),
        Package(("socat",), debian="socat"),
        Package(("mke2fs",), debian="e2fsprogs", folders=("sbin",)),
        Package(("mksquashfs",), debian="squashfs-tools"),
        Package(("depmod",), debian="kmod", folders=("sbin",)),
        Package(("busybox",), debian="busybox-static"),
    )
}


def tool(name: str) -> Path:
    return program(name, PACKAGES[name])


def run(name: str, *arguments: object) -> str:
    """Run one of the downloaded programs, and give its output."""
    command = [str(word) for word in (tool(name), *arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(f"{name} failed:\n{(done.stdout + done.stderr).strip()}")
    return done.stdout


def check(nodes: int) -> None:
    """Refuse a machine that cannot run a sandbox with this many nodes."""
    if missing := [name for name in TOOLS if shutil.which(name) is None]:
        raise SandboxError(
            f"A real node is made from Debian's packages, and this machine has no {' or '.join(missing)}. "
            "Run it on Debian, or in a Debian container, which needs no privileges."
        )
    if (system := platform.freedesktop_os_release())["ID"] != "debian":
        raise SandboxError(
            f"A real node is made from Debian's packages, and this machine runs {system['PRETTY_NAME']}. "
            "Run it on Debian, or in a Debian container, which needs no privileges."
        )
    needed, available = CONTROL_PLANE_MEMORY + nodes * GUEST_MEMORY, _available_memory()
    if available < needed:
        raise SandboxError(
            f"The sandbox needs {needed / GIB:.0f} GiB of memory for this, and {available / GIB:.1f} GiB is "
            "available. Free some, or leave out --node."
        )


def _available_memory() -> int:
    """A container sees the whole machine in meminfo, and its own limit in its control group."""
    fields = dict(line.split(":") for line in (PROC / "meminfo").read_text().splitlines())
    limits = [int(fields["MemAvailable"].split()[0]) * 1024]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int((CGROUP / name).read_text()))
    return min(limits)
