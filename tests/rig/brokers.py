"""Real brokers on loopback: Redis alone, with TLS, as a Cluster and under Sentinel, and moto's SQS."""

import socket
import sys
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import redis
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from basalt.sandbox.parts import Part, free_port
from basalt.sandbox.programs import program
from rig.eventually import eventually


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextmanager
def running(name, command, folder, is_ready, environment=None):
    folder.mkdir(parents=True, exist_ok=True)
    part = Part(name, command, folder, is_ready, environment)
    try:
        part.start()
        yield part
    finally:
        part.kill()


@contextmanager
def redis_server(folder, *flags, host="127.0.0.1", port=None, password=None):
    port = port or free_port()
    command = [program("redis-server"), "--bind", host, "--port", port, "--save", "", *flags]
    with (
        running("redis", command, folder, lambda: listens(port, host)) as part,
        redis.Redis(host, port, password=password, decode_responses=True, protocol=2) as client,
    ):
        yield SimpleNamespace(part=part, port=port, url=f"redis://{host}:{port}", client=client)


@contextmanager
def redis_cluster(folder):
    """Two primaries, each with half of the slots."""
    with ExitStack() as stack:
        buses = [free_port(), free_port()]
        nodes = [
            stack.enter_context(
                redis_server(folder / str(bus), "--cluster-enabled", "yes", "--cluster-port", bus)
            )
            for bus in buses
        ]
        for index, node in enumerate(nodes):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", index * 8192, index * 8192 + 8191)
        nodes[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
        eventually(lambda: all(node.client.cluster("INFO")["cluster_state"] == "ok" for node in nodes))
        yield nodes


@contextmanager
def redis_sentinel(folder, password=None, sentinel_password=None):
    """A primary named `main`, its replica and one Sentinel."""
    logins = ["--masterauth", password, "--requirepass", password] if password else []
    flags = [*logins, "--repl-diskless-sync-delay", 0]
    with (
        redis_server(folder / "first", *flags, password=password) as first,
        redis_server(
            folder / "second", *flags, "--replicaof", "127.0.0.1", first.port, password=password
        ) as second,
    ):
        # Writes flow to a replica only some time after it has loaded the first snapshot.
        eventually(lambda: second.client.info("replication")["master_link_status"] == "up")
        first.client.set("replicated", "yes")
        eventually(lambda: second.client.get("replicated"))
        port = free_port()
        lines = [
            f"bind 127.0.0.1\nport {port}",
            f"sentinel monitor main 127.0.0.1 {first.port} 1",
            "sentinel down-after-milliseconds main 2000",
            f"sentinel auth-pass main {password}" if password else "",
            f"requirepass {sentinel_password}" if sentinel_password else "",
        ]
        (folder / "sentinel.conf").write_text("\n".join(lines) + "\n")
        # Debian's redis-sentinel is a link to this same program.
        command = [program("redis-server"), folder / "sentinel.conf", "--sentinel"]
        with (
            running("sentinel", command, folder, lambda: listens(port)) as part,
            redis.Redis("127.0.0.1", port, password=sentinel_password, protocol=2) as client,
        ):
            eventually(
                lambda: any(each.get("master-link-status") == "ok" for each in client.sentinel_slaves("main"))
            )
            yield SimpleNamespace(part=part, port=port, client=client, first=first, second=second)


def private_ca(folder, client="client"):
    """A new CA, the files of a certificate that it signed for `localhost` only, and a client's TLS Secret."""
    ca_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())

    def sign(subject, subject_key, extension):
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={subject}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=test-ca"))
            .public_key(subject_key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(datetime.now(UTC) - timedelta(days=1))
            .not_valid_after(datetime.now(UTC) + timedelta(days=1))
            .add_extension(extension, critical=False)
            .sign(ca_key, hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )

    ca = sign("test-ca", ca_key, x509.BasicConstraints(ca=True, path_length=0))
    files = SimpleNamespace(pem=ca.decode(), certificate=folder / "tls.crt", key=folder / "tls.key")
    files.certificate.write_bytes(
        sign("server", key, x509.SubjectAlternativeName([x509.DNSName("localhost")]))
    )
    files.key.write_bytes(
        key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
    )
    files.file = folder / "ca.crt"
    files.file.write_bytes(ca)
    leaf = sign(client, key, x509.BasicConstraints(ca=False, path_length=None))
    files.client = {"tls.crt": leaf.decode(), "tls.key": files.key.read_text()}
    return files


@contextmanager
def sqs_server(folder):
    """moto's server. Yields its URL."""
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with running("moto", command, folder, lambda: listens(port)):
        yield f"http://127.0.0.1:{port}"
