"""A guest's second disk: its boot script, its settings and its images.

Under emulation, containerd takes many minutes to unpack a large image. So it imports a stub of each, which
has the real configuration and a layer with one marker file. The real files are on this disk, and `boot.sh`
mounts them over the folder in which containerd has unpacked that marker.
"""

import io
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

import orjson
import yaml

from basalt.sandbox.credentials import Credentials, kubeconfig
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.node import API_PORT, GUEST, NODES, PAUSE, REDIS_PORT, SERVERS
from basalt.sandbox.node.images import File, Image, file, folder
from basalt.sandbox.node.machine import tool

CONTAINERD = f"""\
version = 2

[debug]
level = "warn"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE}"
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "/seed/cni"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
BinaryName = "/usr/bin/crun"
"""


def settings(
    node: str, port: int, credentials: Credentials, feature_gates: Iterable[str] = ()
) -> dict[str, str]:
    """The text of each file that `boot.sh` reads. `port` is the kubelet's."""
    pods = f"10.244.{NODES.index(node)}.0/24"
    variables = {
        "NODE": node,
        "GUEST": GUEST,
        "PODS": pods,
        "SERVERS": SERVERS,
        "API_PORT": API_PORT,
        "REDIS_PORT": REDIS_PORT,
    }
    addresses = {
        "type": "host-local",
        "subnet": pods,
        "routes": [{"dst": "0.0.0.0/0"}],
        "dataDir": "/run/ipam",
    }
    bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": addresses}
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "featureGates": dict.fromkeys(feature_gates, True),
        "registerNode": False,
        "port": port,
        "tlsCertFile": "/seed/server.crt",
        "tlsPrivateKeyFile": "/seed/server.key",
        # Only the API server has a certificate to show.
        "authentication": {"x509": {"clientCAFile": "/seed/server.crt"}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "makeIPTablesUtilChains": False,
        # Nothing answers there. Without an address, every Pod gets a Warning.
        "clusterDNS": ["10.96.0.10"],
        # An image that was collected could not be pulled again.
        "imageGCHighThresholdPercent": 100,
        "volumeStatsAggPeriod": "10s",
        "runtimeRequestTimeout": "10m",
    }
    cluster = {
        "server": f"https://{SERVERS}:{API_PORT}",
        "tls-server-name": "localhost",
        "certificate-authority": "/seed/server.crt",
    }
    return {
        "boot.sh": files(__package__).joinpath("boot.sh").read_text(),
        "variables": "".join(f"{name}={value}\n" for name, value in variables.items()),
        "containerd.toml": CONTAINERD,
        "cni/pods.conflist": orjson.dumps(
            {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}
        ).decode(),
        "kubelet.yaml": yaml.safe_dump(kubelet),
        "kubeconfig": kubeconfig(cluster, credentials.node_tokens[node]),
        "server.crt": credentials.certificate.read_text(),
        "server.key": credentials.key.read_text(),
    }


def write_seed(path: Path, texts: Mapping[str, str], images: Iterable[Image]) -> None:
    """Make a squashfs from a stream, which keeps the files' owners and needs no root."""
    uncompressed = ["-noI", "-noD", "-noF", "-noX"]
    command = [str(tool("mksquashfs")), "-", str(path), "-tar", "-noappend", "-quiet", "-no-progress"]
    with Popen([*command, "-mem", "128M", *uncompressed], stdin=PIPE, stdout=PIPE, stderr=STDOUT) as process:
        # In Python's default format, mksquashfs drops the first slash of a long link's target.
        with (
            suppress(BrokenPipeError),
            tarfile.open(fileobj=process.stdin, mode="w|", format=tarfile.GNU_FORMAT) as stream,
        ):
            for entry, content in _contents(texts, images):
                stream.addfile(entry, content)
        output, _ = process.communicate()
    if process.returncode:
        raise SandboxError(f"mksquashfs failed:\n{output.decode(errors='replace').strip()}")


def _contents(texts: Mapping[str, str], images: Iterable[Image]) -> Iterator[File]:
    yield from (file(name, text.encode(), 0o600) for name, text in texts.items())
    stubs, manifest = [], []
    for image in images:
        key = sha256(image.name.encode()).hexdigest()[:16]
        yield folder(f"images/{key}")
        for entry, content in image.files():
            entry.name = f"images/{key}/{entry.name}"
            yield entry, content
        layer = tar_of([file(f".image-{key}", b"")])
        layers = {"type": "layers", "diff_ids": [f"sha256:{sha256(layer).hexdigest()}"]}
        config = {"architecture": "amd64", "os": "linux", "config": image.config, "rootfs": layers}
        stubs += [file(f"{key}.tar", layer), file(f"{key}.json", orjson.dumps(config))]
        manifest.append({"RepoTags": [image.name], "Config": f"{key}.json", "Layers": [f"{key}.tar"]})
    yield file("stubs.tar", tar_of([*stubs, file("manifest.json", orjson.dumps(manifest))]))


def tar_of(members: Iterable[File]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for entry, content in members:
            archive.addfile(entry, content)
    return buffer.getvalue()
