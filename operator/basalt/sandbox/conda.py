"""Unpacks packages from conda-forge into a private folder, with no root and no system change."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

from basalt.sandbox.downloads import report_download
from basalt.sandbox.errors import SandboxError

# What conda-forge's linux-64 builds are run against under emulation.
SYSROOT_GLIBC = "2.34"


def from_conda(spec: str, prefix: Path, downloads: Path, *, emulated: bool) -> bool:
    """Install a conda-forge package. False if there is no build of it for the platform."""
    specs = [spec, f"sysroot_linux-64={SYSROOT_GLIBC}"] if emulated else [spec]
    try:
        # In a thread of its own, because the caller's may already run an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _solve_and_link(specs, prefix, downloads, emulated)).result()
    except SolverError:
        return False
    except (GatewayError, InstallerError) as error:
        raise SandboxError(f"Could not download {spec} from conda-forge: {error}") from error
    return True


async def _solve_and_link(specs: Sequence[str], prefix: Path, downloads: Path, emulated: bool) -> None:
    platform = rattler.Subdir("linux-64") if emulated else rattler.Subdir.current()
    machine: Sequence[rattler.GenericVirtualPackage | rattler.VirtualPackage]
    if emulated:
        build = rattler.BuildString("0")
        machine = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
            for name, version in (("__unix", "0"), ("__linux", "5.14"), ("__glibc", SYSROOT_GLIBC))
        ]
    else:
        machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        platforms=[platform, "noarch"],
        virtual_packages=machine,
    )
    report_download("conda-forge", [record.size or 0 for record in records])
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", platform=platform, execute_link_scripts=False
    )
