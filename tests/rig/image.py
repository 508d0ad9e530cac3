"""The operator's image: built from the real Dockerfile, and run, with no container engine and no registry."""

import json
import os
import platform
import shutil
import ssl
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from basalt.sandbox.downloads import cache_folder, locked
from basalt.sandbox.programs import Package, program
from rig import chart

VERSION = tomllib.loads((chart.ROOT / "pyproject.toml").read_text())["project"]["version"]
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
EARLIER_RELEASE = "13557b8"
BUILT = "BASALT_TEST_RELEASE"
"""The variable that names a folder which scripts/release has filled already."""
BUILDAH = Package(("buildah",), debian="buildah", any_version=True)
PATCHELF = Package(("patchelf",), debian="patchelf", any_version=True)
MMDEBSTRAP = Package(("mmdebstrap",), debian="mmdebstrap", any_version=True)
BASE_PACKAGES = "base-files,coreutils,dash,findutils,netbase,python3-venv"

# The arguments are the image's files, what to show at /run, and whether /tmp may be written.
ENTER = """
root=$1 run=$2 scratch=$3 user=$4
shift 4
mount --bind "$root" "$root"
mount -o remount,bind,ro "$root"
mount --rbind /dev "$root/dev"
mount --rbind /proc "$root/proc"
mount --bind "$run" "$root/run"
[ "$scratch" = False ] || mount -t tmpfs none "$root/tmp"
exec unshare --map-user="${user%:*}" --map-group="${user#*:}" --root="$root" env "$@"
"""


def _buildah():
    """buildah starts itself again with no environment, so an unpacked one needs its libraries' path."""
    launcher = program("buildah", BUILDAH)
    files = launcher.parent.parent / "files"
    if launcher.is_relative_to(cache_folder()):
        libraries = os.pathsep.join(
            map(str, [*files.glob("usr/lib/*-linux-gnu"), *files.glob("lib/*-linux-gnu")])
        )
        patchelf, binary = program("patchelf", PATCHELF), files / "usr/bin/buildah"
        with locked(files):
            if subprocess.check_output([patchelf, "--print-rpath", binary], text=True).strip() != libraries:
                subprocess.run([patchelf, "--force-rpath", "--set-rpath", libraries, binary], check=True)
    return launcher


@contextmanager
def _builder():
    """A scratch folder, and an environment in which buildah runs even if the machine lacks it."""
    folder = _buildah().parent
    with tempfile.TemporaryDirectory(prefix="basalt-image-", ignore_cleanup_errors=True) as name:
        policy = Path(name) / ".config/containers/policy.json"
        policy.parent.mkdir(parents=True)
        policy.write_text(json.dumps({"default": [{"type": "insecureAcceptAnything"}]}))  # As Debian's own.
        home = {"HOME": name, "BASALT_CACHE": str(cache_folder().parent)}
        yield Path(name), {**os.environ, **home, "PATH": f"{os.environ['PATH']}:{folder}"}


def release(*arguments):
    """Run scripts/release."""
    with _builder() as (_, environment):
        command = [sys.executable, chart.ROOT / "scripts/release", *arguments]
        subprocess.run(command, env=environment, check=True)


def base_image():
    """The OCI archive of a stand-in for Python's own image: Debian 12's Python, with no bytecode."""
    archive = cache_folder() / "base-image.oci.tar"
    with locked(archive):
        if not archive.exists():
            _build_base(archive)
    return archive


def _build_base(archive):
    with tempfile.TemporaryDirectory(prefix="basalt-base-", ignore_cleanup_errors=True) as name:
        work = Path(name)
        root = work / "root"
        options = "--variant=extract", f"--include={BASE_PACKAGES}"
        subprocess.run([program("mmdebstrap", MMDEBSTRAP), *options, "bookworm", root], check=True)
        (root / "var/run").rmdir()  # The script of base-files, which is not run, would make this link.
        (root / "var/run").symlink_to("/run")
        # pip, inside the build, trusts what this machine trusts.
        (root / "etc/ssl/certs").mkdir(parents=True, exist_ok=True)
        shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/ssl/certs/ca-certificates.crt")
        (work / "Dockerfile").write_text("FROM scratch\nCOPY root /\nENV PATH=/usr/bin:/bin\n")
        _build(work, archive)


def _build(context, archive, *options):
    with _builder() as (work, environment):
        store = f"--root={work}/store", f"--runroot={work}/run", "--storage-driver=vfs"
        options = "--isolation=chroot", f"--tag=oci-archive:{work}/image.tar", *options
        subprocess.run(["buildah", *store, "bud", *options, context], env=environment, check=True)
        Path(shutil.move(work / "image.tar", archive.with_suffix(".new"))).replace(archive)


def build_image(folder):
    """Build the Dockerfile for this machine. Gives an OCI archive, whose image is named basalt:VERSION."""
    release("image", f"--base=oci-archive:{base_image()}", f"--folder={folder}")
    return image_in(folder)


def image_in(folder):
    return Path(folder) / f"basalt-{VERSION}-{ARCHITECTURE}.oci.tar"


def earlier_release():
    """A checkout of the release before this one, and the OCI archive that its own Dockerfile gives."""
    home = cache_folder() / f"release-{EARLIER_RELEASE}"
    checkout, archive = home / "checkout", home / "image.oci.tar"
    with locked(home):
        if not archive.exists():
            checkout.mkdir(parents=True, exist_ok=True)
            files = subprocess.check_output(["git", "archive", EARLIER_RELEASE], cwd=chart.ROOT)
            subprocess.run(["tar", "--extract"], input=files, cwd=checkout, check=True)
            _build(checkout, archive, f"--build-arg=BASE=oci-archive:{base_image()}")
    return checkout, archive


def blob(archive, descriptor):
    return archive.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}")


def manifest_of(archive):
    """The manifest of this machine's image in an open OCI archive."""
    [top] = json.load(archive.extractfile("index.json"))["manifests"]
    manifest = json.load(blob(archive, top))
    if "manifests" not in manifest:
        return manifest
    [own] = [each for each in manifest["manifests"] if each["platform"]["architecture"] == ARCHITECTURE]
    return json.load(blob(archive, own))


class Image:
    """This machine's image from an OCI archive, unpacked into a folder."""

    def __init__(self, archive, root):
        self.root = root
        self.layers = []
        """For each layer, the size of each of its files."""
        with tarfile.open(archive) as outer:
            manifest = manifest_of(outer)
            self.config = json.load(blob(outer, manifest["config"]))["config"]
            for descriptor in manifest["layers"]:
                with tarfile.open(fileobj=blob(outer, descriptor)) as layer:
                    members = [each for each in layer if not each.isdev()]
                    self.layers.append({each.name: each.size for each in members if each.isfile()})
                    layer.extractall(root, members, filter="tar")

    def command(self, run, *arguments, scratch=False, **variables):
        """A command line that starts a program as the Pod would: as the image's user, on a read-only root.

        The program has only the image's variables and those given. It sees the folder `run` at /run.
        """
        environment = [*self.config["Env"], *(f"{name}={value}" for name, value in variables.items())]
        enter = "unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, "sh"
        return [*enter, self.root, run, str(scratch), self.config["User"], "-i", *environment, *arguments]

    def pod_command(self, cluster, folder, deployment):
        """What a Deployment's Pod would run, with its ServiceAccount's token mounted."""
        namespace, pod = deployment["metadata"]["namespace"], deployment["spec"]["template"]["spec"]
        account = folder / "run/secrets/kubernetes.io/serviceaccount"
        account.mkdir(parents=True)
        (account / "token").write_text(chart.token(cluster, namespace, pod["serviceAccountName"]))
        (account / "namespace").write_text(namespace)
        (account / "ca.crt").write_text(chart.certificate_authority(cluster))
        server = urlsplit(cluster.server)
        service = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": server.port}
        arguments = *self.config["Entrypoint"], *pod["containers"][0]["args"]
        return self.command(folder / "run", *arguments, **service)
