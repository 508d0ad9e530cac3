"""Unpacks Debian packages into a private folder, with no root and no system change.

apt is told that nothing is installed, so the folder gets the same files on every machine.

This file needs only the standard library, because scripts/setup runs it to fetch pip where that is missing:
`python -m basalt.sandbox.debian FOLDER PACKAGE...`
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from basalt.sandbox.downloads import cache_folder, locked, report, report_download
from basalt.sandbox.errors import SandboxError

# apt reads the system's sources and keys, but keeps its state here and runs none of the system's hooks.
APT_CONFIG = """
Dir::State "{state}";
Dir::State::lists "{state}/lists";
Dir::State::status "/dev/null";
Dir::Cache "{state}";
Dir::Cache::archives "{archives}";
Debug::NoLocking "true";
APT::Sandbox::User "root";
APT::Install-Recommends "false";
APT::Install-Suggests "false";
#clear APT::Update;
#clear DPkg;
"""

# Programs are started by the system's dynamic loader, which works only with the C library of its own build.
C_LIBRARY = "libc6_"


def from_debian(packages: Sequence[str], prefix: Path) -> None:
    """Unpack Debian packages and all that they depend on, but for the C library."""
    _unpack(packages, prefix, None)
    _keep_links_inside(prefix)


def foreign_root(packages: Sequence[str], root: Path, architecture: str) -> None:
    """Unpack packages and all that they depend on, as the root of another machine."""
    _unpack(packages, root, architecture)


def _unpack(packages: Sequence[str], prefix: Path, architecture: str | None) -> None:
    with tempfile.TemporaryDirectory(prefix="basalt-apt-") as name:
        archives = Path(name)
        _download(packages, archives, architecture)
        report("  Unpacking")
        prefix.mkdir(parents=True)
        for archive in sorted(archives.glob("*.deb")):
            if architecture or not archive.name.startswith(C_LIBRARY):
                _run(["dpkg", "--extract", str(archive), str(prefix)])


def _download(packages: Sequence[str], archives: Path, architecture: str | None) -> None:
    state = cache_folder() / "downloads" / (f"apt-{architecture}" if architecture else "apt")
    with locked(state):
        for folder in (state / "lists", archives):
            (folder / "partial").mkdir(parents=True, exist_ok=True)
        config = archives / "apt.conf"
        config.write_text(APT_CONFIG.format(state=state, archives=archives))
        apt = ["apt-get", "--config-file", str(config), "-qq"]
        if architecture:
            apt += [f"--option=APT::{key}={architecture}" for key in ("Architecture", "Architectures")]
        report("  Reading Debian's package lists")
        _run([*apt, "update"])
        install = [*apt, "install", "--download-only", *packages]
        # A line for each file: its quoted URI, its name, its size and its checksum.
        files = [line.split() for line in _run([*install, "--print-uris"]).splitlines() if line[:1] == "'"]
        report_download("Debian", [int(file[2]) for file in files])
        _run(install)


def _keep_links_inside(prefix: Path) -> None:
    """Point each absolute symbolic link at the unpacked file, since the system may lack its own."""
    for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute() and (unpacked := prefix / target.relative_to("/")).exists():
            link.unlink()
            link.symlink_to(unpacked)


def _run(command: Sequence[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(f"`{' '.join(command)}` failed:\n{(done.stdout + done.stderr).strip()}")
    return done.stdout


if __name__ == "__main__":
    try:
        from_debian(sys.argv[2:], Path(sys.argv[1]).absolute())
    except SandboxError as error:
        sys.exit(str(error))
