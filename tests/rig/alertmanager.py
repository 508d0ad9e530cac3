"""Debian's Alertmanager on loopback, with one receiver that is a webhook, and a Service for its replicas."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

from basalt.sandbox.parts import Part, free_port
from basalt.sandbox.programs import Package, program

ALERTMANAGER = Package(("prometheus-alertmanager", "amtool"), debian="prometheus-alertmanager")


class Alertmanager:
    def __init__(self):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.part = None
        self.url = f"http://{self.address}/api/v2/alerts"

    def firing(self):
        with build_opener(ProxyHandler({})).open(self.url, timeout=5) as reply:
            return json.load(reply)

    def answers(self):
        try:
            return self.firing() == []
        except OSError:
            return False


def _relocated(folder):
    """Debian's build has the folder of its templates compiled in, so a copy gets a relative path instead."""
    files = program("prometheus-alertmanager", ALERTMANAGER).parents[1] / "files"
    (folder / "usr").symlink_to(files / "usr")
    binary = (files / "usr/bin/prometheus-alertmanager").read_bytes()
    copy = folder / "alertmanager"
    copy.write_bytes(binary.replace(b"/usr/share/prometheus/", b"usr//share/prometheus/"))
    copy.chmod(0o755)
    return copy


@contextmanager
def alertmanager(folder, webhook_url, flags=("--cluster.listen-address=",), routes=None):
    """It would resolve an alert that has no end of its own after a second.

    `routes` has the matchers of each further receiver, whose name is the path of its webhook.
    """
    folder.mkdir(exist_ok=True)
    settings = {
        "global": {"resolve_timeout": "1s"},
        "route": {"receiver": "hook", "group_wait": "0s", "group_interval": "200ms"},
        "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook_url}]}],
    }
    for name, matchers in (routes or {}).items():
        route = {"receiver": name, "matchers": matchers, "group_by": ["..."]}
        settings["route"].setdefault("routes", []).append(route)
        settings["receivers"].append({"name": name, "webhook_configs": [{"url": f"{webhook_url}/{name}"}]})
    (folder / "alertmanager.yml").write_text(json.dumps(settings))
    server = Alertmanager()
    command = [
        _relocated(folder),
        "--config.file=alertmanager.yml",
        "--storage.path=data",
        f"--web.listen-address={server.address}",
        *flags,
    ]
    part = server.part = Part("alertmanager", command, folder, server.answers)
    try:
        part.start()
        yield server
    finally:
        part.kill()


async def _pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def service(replicas):
    """The URL of one address for all replicas. As with kube-proxy, a connection stays with one of them."""
    turns = itertools.cycle(replicas)

    async def connect(reader, writer):
        from_replica, to_replica = await asyncio.open_connection("127.0.0.1", next(turns).port)
        await asyncio.gather(_pipe(reader, to_replica), _pipe(from_replica, writer))

    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/api/v2/alerts"
    finally:
        server.close()
