"""The operator's image for the emulated node, which is amd64 on every machine.

The Dockerfile runs programs of the image, so an arm64 machine can build it only for arm64. There, one more
layer brings the amd64 builds of Python and of the pinned packages' extension modules. The rest is still the
Dockerfile's own: the choice of files, their bytecode, the user, the environment and the entry point.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from hashlib import sha256
from pathlib import Path

from basalt.sandbox.debian import foreign_root
from basalt.sandbox.downloads import cache_folder, locked
from basalt.sandbox.node.images import file
from rig.image import ARCHITECTURE, blob, manifest_of

PYTHON = "3.11"
"""That of the base image."""
PACKAGES = "python3-minimal", f"libpython{PYTHON}-stdlib", "libstdc++6"
PLATFORMS = "manylinux_2_28_x86_64", "manylinux2014_x86_64"


def for_the_node(built, checkout, folder):
    """An amd64 archive of the image that this machine has built from the checkout."""
    if ARCHITECTURE == "amd64":
        return built
    path = folder / "amd64.tar"
    with tarfile.open(built) as native, tarfile.open(path, "w") as archive:
        manifest = manifest_of(native)
        config = json.load(blob(native, manifest["config"])) | {"architecture": "amd64"}
        for layer in manifest["layers"]:
            archive.addfile(*file(layer["digest"], blob(native, layer).read()))
        archive.add(_machine_code(checkout / "requirements.txt"), "amd64")
        layers = [*(layer["digest"] for layer in manifest["layers"]), "amd64"]
        for name, content in {
            "config": config,
            "manifest.json": [{"Config": "config", "Layers": layers}],
        }.items():
            archive.addfile(*file(name, json.dumps(content).encode()))
    return path


def _machine_code(requirements):
    layer = cache_folder() / f"amd64-layer-{sha256(requirements.read_bytes()).hexdigest()[:16]}.tar"
    with locked(layer), tempfile.TemporaryDirectory(prefix="basalt-layer-") as name:
        if not layer.exists():
            root, wheels = Path(name) / "root", Path(name) / "wheels"
            foreign_root(PACKAGES, root, "amd64")
            # The image's own sources stay, as their bytecode holds only while their times match.
            for source in root.rglob("*.py"):
                if not source.name.startswith("_sysconfigdata"):
                    source.unlink()
            options = f"--python-version={PYTHON}", *(f"--platform={each}" for each in PLATFORMS)
            download = sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={wheels}"
            subprocess.run([*download, *options, f"--requirement={requirements}"], check=True)
            for path in wheels.glob("*x86_64.whl"):
                with zipfile.ZipFile(path) as wheel:
                    compiled = [each for each in wheel.namelist() if ".so" in Path(each).suffixes]
                    wheel.extractall(root / f"opt/basalt/lib/python{PYTHON}/site-packages", compiled)
            with tarfile.open(layer.with_suffix(".new"), "w") as archive:
                archive.add(root, ".")
            layer.with_suffix(".new").replace(layer)
    return layer
