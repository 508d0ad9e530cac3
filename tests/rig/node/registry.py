"""A registry on the guest's own loopback address, which takes 40 seconds to send its one image."""

import base64
import hashlib
import json

from basalt.sandbox.node import BUSYBOX
from basalt.sandbox.node.images import file
from basalt.sandbox.node.seed import tar_of

PORT = 5000
SLOW_IMAGE = f"localhost:{PORT}/slow:1"
"""It holds no program."""
_OCI = "application/vnd.oci.image"
_ANSWER = r"""
read -r -t 3 method path _
while read -r -t 3 header && [ ${#header} -gt 1 ]; do :; done
begin() { printf 'HTTP/1.0 200 OK\r\nContent-Type: %s\r\nContent-Length: %s\r\n\r\n' "$1" "$2"; }
case $path in
    */manifests/*) begin "$MANIFEST_TYPE" ${#MANIFEST}; [ "$method" = HEAD ] || printf %s "$MANIFEST" ;;
    */"$CONFIG_DIGEST") begin application/json ${#CONFIG}; printf %s "$CONFIG" ;;
    */blobs/*)
        begin application/x-tar "$(wc -c </tmp/layer)"
        for part in 0 1 2 3 4 5 6 7 8 9; do
            sleep 4; dd if=/tmp/layer bs=1k skip=$part count=1 status=none
        done ;;
    *) printf 'HTTP/1.0 400 Bad Request\r\n\r\n' ;;
esac
"""
_SERVE = f"""
echo "$LAYER" | base64 -d >/tmp/layer
echo "$ANSWER" >/tmp/answer
nc -ll -p {PORT} -e sh /tmp/answer &
echo working; wait
"""


def _descriptor(kind, content):
    digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
    return {"mediaType": f"{_OCI}.{kind}", "digest": digest, "size": len(content)}


def registry_pod():
    layer = tar_of([file("note", b"slow\n")])
    layers = [_descriptor("layer.v1.tar", layer)]
    rootfs = {"type": "layers", "diff_ids": [layers[0]["digest"]]}
    config = json.dumps({"architecture": "amd64", "os": "linux", "config": {}, "rootfs": rootfs})
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_OCI}.manifest.v1+json",
        "config": _descriptor("config.v1+json", config.encode()),
        "layers": layers,
    }
    variables = {
        "ANSWER": _ANSWER,
        "MANIFEST": json.dumps(manifest),
        "MANIFEST_TYPE": manifest["mediaType"],
        "CONFIG": config,
        "CONFIG_DIGEST": manifest["config"]["digest"],
        "LAYER": base64.b64encode(layer).decode(),
    }
    environment = [{"name": name, "value": value} for name, value in variables.items()]
    main = {"name": "main", "image": BUSYBOX, "command": ["sh", "-c", _SERVE], "env": environment}
    spec = {"hostNetwork": True, "terminationGracePeriodSeconds": 1, "containers": [main]}
    return {"metadata": {"name": "registry"}, "spec": spec}
