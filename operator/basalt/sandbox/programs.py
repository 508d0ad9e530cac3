"""Gives a runnable path to each program that the sandbox and the tests need, installing it on first use.

The order of preference is conda-forge's native build, Debian's native build, then conda-forge's x86_64 build
under qemu. Each program gets a launcher script in the cache. The launcher is written last, so its presence
means that the install finished.
"""

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from basalt.sandbox.conda import from_conda
from basalt.sandbox.debian import from_debian
from basalt.sandbox.downloads import cache_folder, locked, report
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.versions import NEWEST, chosen_version

QEMU = "qemu-x86_64-static"
SYSROOT = "x86_64-conda-linux-gnu/sysroot"
# Fewer garbage collections and no preemption signals save an emulated Go program up to a fifth of its CPU.
GO_TUNING = {"GOGC": "800", "GOMEMLIMIT": "3GiB", "GODEBUG": "asyncpreemptoff=1"}


@dataclass(frozen=True)
class Package:
    """Where a set of programs comes from."""

    programs: tuple[str, ...]
    conda: str | None = None
    debian: str | None = None
    """The names of one or more Debian packages, with spaces between them."""
    any_version: bool = False
    """Whether a copy that is already on the machine will do."""
    folders: tuple[str, ...] = ()
    """Patterns for the folders that hold the programs, if these are not `bin`, `usr/bin` or `usr/sbin`."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables that the programs need. In a value, `{prefix}` stands for the folder of unpacked files."""
    relocate: tuple[str, ...] = ()
    """Absolute paths to rewrite in those programs that are scripts, so that they find the unpacked files."""
    variant: str = ""
    """Sets apart, in the cache, several versions of the same programs."""


PACKAGES = (
    Package(("helm",), conda="kubernetes-helm"),
    Package(("etcd",), conda="etcd<3.6", debian="etcd-server"),
    Package(("redis-server", "redis-cli"), conda="redis-server>=7", debian="redis-server"),
    Package(
        ("postgres", "initdb"),
        conda="postgresql",
        debian="postgresql",
        any_version=True,
        folders=("usr/lib/postgresql/*/bin",),
    ),
    Package(("node", "npm"), conda="nodejs", any_version=True),
    # conda-forge's build has no promtool.
    Package(("prometheus", "promtool"), debian="prometheus", any_version=True),
    Package(("actionlint",), conda="actionlint", any_version=True),
    Package((QEMU,), debian="qemu-user-static", any_version=True),
)


def program(name: str, package: Package | None = None) -> Path:
    """The path of an executable that runs `name`. Give `package` for a program that PACKAGES lacks."""
    package = package or _package_of(name, chosen_version())
    if package.any_version and (found := _find(name, package, Path("/"), os.environ.get("PATH", ""))):
        return found
    home = cache_folder() / (package.programs[0] + package.variant)
    launcher = home / "bin" / name
    if not launcher.exists():
        with locked(home):
            if not launcher.exists():
                _install(package, home)
    return launcher


def kubernetes_program(name: str, version: str) -> Path:
    """kubectl or a server of the control plane, in one version of Kubernetes."""
    return program(name, _package_of(name, version))


def is_emulated(launcher: Path) -> bool:
    """Whether the program runs under qemu, and so several times slower than it should."""
    return (launcher.parent.parent / "files" / SYSROOT).exists()


def _package_of(name: str, kubernetes: str) -> Package:
    variant = "" if kubernetes == NEWEST else f"-{kubernetes}"
    servers = ("kube-apiserver", "kube-controller-manager")
    known = (
        Package(servers, conda=f"kubernetes-server={kubernetes}", variant=variant),
        Package(("kube-scheduler",), conda=f"kubernetes-server={kubernetes}", variant=variant),
        Package(("kubectl",), conda=f"kubernetes-client={kubernetes}", variant=variant),
        *PACKAGES,
    )
    return {each: package for package in known for each in package.programs}[name]


def _install(package: Package, home: Path) -> None:
    report(f"Installing {', '.join(package.programs)} into {home}")
    shutil.rmtree(home, ignore_errors=True)
    prefix = home / "files"
    variables, emulator = _unpack(package, prefix)
    variables |= {name: value.format(prefix=prefix) for name, value in package.environment.items()}
    exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    staging = home / "staging"
    staging.mkdir()
    for name in package.programs:
        target = _find(name, package, prefix)
        if target is None:
            raise SandboxError(f"The package unpacked in {prefix} holds no {name}.")
        with target.open("rb") as file:
            is_script = file.read(2) == b"#!"
        for fixed in package.relocate if is_script else ():
            target.write_text(target.read_text().replace(fixed, f"{prefix}{fixed}"))
        # A script, such as npm, looks for its interpreter on the PATH: give it the launcher.
        path = [f'export PATH={shlex.quote(str(home / "bin"))}:"$PATH"'] if is_script else []
        command = shlex.join([*([] if is_script else emulator), str(target)])
        (staging / name).write_text("\n".join(["#!/bin/sh", *exports, *path, f'exec {command} "$@"\n']))
        (staging / name).chmod(0o755)
    staging.rename(home / "bin")


def _unpack(package: Package, prefix: Path) -> tuple[dict[str, str], list[str]]:
    """Install from the best source. Returns the variables to set, and the words to put before a binary."""
    downloads = cache_folder() / "downloads"
    has_apt = shutil.which("apt-get") is not None
    if package.conda and from_conda(package.conda, prefix, downloads, emulated=False):
        return {}, []
    if package.debian and has_apt:
        from_debian(package.debian.split(), prefix)
        folders = [prefix / "usr/lib", *prefix.glob("usr/lib/*-linux-gnu"), *prefix.glob("lib/*-linux-gnu")]
        return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}, []
    can_emulate = sys.platform == "linux" and (has_apt or shutil.which(QEMU) is not None)
    if package.conda and can_emulate and from_conda(package.conda, prefix, downloads, emulated=True):
        return dict(GO_TUNING), [str(program(QEMU)), "-L", str(prefix / SYSROOT)]
    machine = f"{sys.platform} on {platform.machine()}"
    lacking = [f"conda-forge has no {package.conda} for {machine}"] if package.conda else []
    if not has_apt:
        lacking.append(f"there is no apt-get to fetch {package.debian or 'an x86_64 emulator'} with")
    raise SandboxError(
        f"The sandbox cannot run here: it needs {package.programs[0]}, but {' and '.join(lacking)}. "
        "It runs on Linux on x86_64, and on Debian on aarch64."
    )


def _find(name: str, package: Package, root: Path, search_path: str = "") -> Path | None:
    patterns = (*package.folders, "bin", "usr/bin", "usr/sbin")
    folders = [folder for pattern in patterns for folder in sorted(root.glob(pattern), reverse=True)]
    found = shutil.which(name, path=os.pathsep.join(filter(None, [search_path, *map(str, folders)])))
    return Path(found) if found else None
