"""The real `basalt status`, run against what the simulated API server holds."""

import asyncio
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import orjson
from click.testing import CliRunner

from basalt.api.instant import stamp
from basalt.cli.commands import status
from basalt.cli.live.connection import Cluster
from basalt.cluster.client import Api


@dataclass(frozen=True)
class Look:
    at: float
    text: str
    exit_code: int
    may_list_leases: bool
    unserved_since: float | None
    """Since when no replica has led."""

    @property
    def is_all_clear(self):
        return self.exit_code == 0 and "Nothing needs a person" in self.text


class _ReadOnlyApi(Api):
    def __init__(self, world, leases):
        self._world, self._leases = world, leases
        self.login = SimpleNamespace(credentials=SimpleNamespace(server="simulation", namespace="ns"))

    async def _exchange(self, method, path, body=None, query=None, media_type="", longest=None):
        stores, plural = self._world.stores, path.rpartition("/")[2]
        objects = [each for each in stores["objects"].values() if each["kind"].plural == plural]
        items = self._leases if plural == "leases" else [*stores.get(plural, {}).values(), *objects]
        if method != "GET" or items is None:
            return 403, b'{"reason": "Forbidden", "message": "forbidden"}'
        return 200, orjson.dumps({"metadata": {"resourceVersion": "1"}, "items": items})


@cache
def _runner():
    return SimpleNamespace(run=asyncio.new_event_loop().run_until_complete)


def look(world, may_list_leases, unserved_since):
    spec = {"holderIdentity": "r", "leaseDurationSeconds": 6, "renewTime": stamp(unserved_since or world.now)}
    leases = [{"metadata": {"name": "basalt", "namespace": "basalt"}, "spec": spec}]
    api = _ReadOnlyApi(world, leases if may_list_leases else None)

    @contextmanager
    def connect(*_):
        yield Cluster(_runner(), api, "ns")

    with patch.object(status, "connect", connect), patch.object(time, "time", lambda: world.now):
        result = CliRunner().invoke(status.command, catch_exceptions=False)
    return Look(world.now, " ".join(result.output.split()), result.exit_code, may_list_leases, unserved_since)
