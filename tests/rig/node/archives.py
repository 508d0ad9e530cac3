"""Small image archives, written as Docker and as OCI tools write them."""

import gzip
import hashlib
import json
import tarfile

from basalt.sandbox.node.images import file
from basalt.sandbox.node.seed import tar_of


def link(name, target, kind=tarfile.SYMTYPE):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.mode = kind, target, 0o755
    return entry, None


def _config(config, architecture):
    return json.dumps({"architecture": architecture, "os": "linux", "config": config}).encode()


def docker_archive(path, layers, config, architecture="amd64"):
    """Each layer is a list of files, and the lowest comes first."""
    names = [f"{number}/layer.tar" for number in range(len(layers))]
    manifest = json.dumps([{"Config": "config.json", "Layers": names}]).encode()
    members = [file("manifest.json", manifest), file("config.json", _config(config, architecture))]
    path.write_bytes(tar_of([*members, *map(file, names, map(tar_of, layers))]))
    return path


def oci_archive(path, layers, config, architecture="amd64"):
    members = []

    def blob(content):
        digest = hashlib.sha256(content).hexdigest()
        members.append(file(f"blobs/sha256/{digest}", content))
        return {"digest": f"sha256:{digest}", "size": len(content)}

    packed = [blob(gzip.compress(tar_of(layer))) for layer in layers]
    manifest = blob(json.dumps({"config": blob(_config(config, architecture)), "layers": packed}).encode())
    other = {"digest": "sha256:absent", "platform": {"architecture": "s390x"}}
    ours = manifest | {"platform": {"architecture": architecture}}
    platforms = blob(json.dumps({"manifests": [other, ours]}).encode())
    path.write_bytes(tar_of([file("index.json", json.dumps({"manifests": [platforms]}).encode()), *members]))
    return path
