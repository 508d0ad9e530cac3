"""The keys, certificate, token and kubeconfig of one sandbox, made afresh each time."""

import secrets
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAME = "basalt-sandbox"
API_SERVICE = "10.96.0.1"
"""Where a Pod looks for the API server."""


class Credentials:
    """Writes its files into `folder`, which only the user may read."""

    def __init__(self, folder: Path, server: str, nodes: Sequence[str] = ()) -> None:
        self.token = secrets.token_urlsafe()
        self.node_tokens = {node: secrets.token_urlsafe() for node in nodes}
        self.token_file = folder / "tokens.csv"
        self.certificate = folder / "server.crt"
        self.key = folder / "server.key"
        self.signing_key = folder / "service-accounts.key"
        self.kubeconfig = folder / "kubeconfig"

        _write_key(self.signing_key)
        certificate = _self_signed(_write_key(self.key))
        self.certificate.write_bytes(certificate)
        users = [f"{self.token},admin,admin,system:masters"]
        users += [
            f"{token},system:node:{node},{node},system:nodes" for node, token in self.node_tokens.items()
        ]
        self.token_file.write_text("".join(f"{user}\n" for user in users))
        cluster = {"server": server, "certificate-authority-data": b64encode(certificate).decode()}
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(kubeconfig(cluster, self.token))


def kubeconfig(cluster: Mapping[str, str], token: str) -> str:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": NAME, "cluster": cluster}],
        "users": [{"name": NAME, "user": {"token": token}}],
        "contexts": [{"name": NAME, "context": {"cluster": NAME, "user": NAME, "namespace": "default"}}],
        "current-context": NAME,
    }
    return yaml.safe_dump(config)


def _write_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    path.write_bytes(
        key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    return key


def _self_signed(key: ec.EllipticCurvePrivateKey) -> bytes:
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, NAME)])
    hosts = [
        *(x509.IPAddress(ip_address(each)) for each in ("127.0.0.1", API_SERVICE)),
        x509.DNSName("localhost"),
    ]
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
