"""The real kopf, on its thread, against a server that holds bad objects and refuses some requests."""

import asyncio
import signal
import threading

import pytest

from basalt.api.names import Kind
from basalt.cluster import informer, watches
from basalt.cluster.informer import Informer
from basalt.cluster.resources import JOBS, KINDS
from basalt.cluster.store import Store
from rig.api_server import nested

SCHEDULES, RECONCILERS = KINDS[Kind.SCHEDULE], KINDS[Kind.RECONCILER]


class Names(set):
    def put(self, body):
        assert threading.current_thread() is threading.main_thread()
        self.add(body["metadata"]["name"])


@pytest.fixture
def watch(server, start, monkeypatch):
    for module in (informer, watches):
        monkeypatch.setattr(module, "AFTER_A_REFUSAL", 0.01)

    def watch():
        seen = Names()
        by_path = {
            resource.path(namespace): Informer(resource, namespace, None, Store(seen))
            for resource in (SCHEDULES, RECONCILERS, JOBS)
            for namespace in "ab"
        }
        return seen, by_path, start(watches.Watches(server.api(), list(by_path.values()), ["a", "b"]).run())

    return watch


def restarts(caplog):
    return [record for record in caplog.records if record.msg == "watch:restarting"]


async def test_no_object_stops_a_watch_or_is_written_to(server, watch, until, caplog):
    handler = signal.getsignal(signal.SIGTERM)
    seen, by_path, running = watch()
    await until(lambda: all(each.in_sync for each in by_path.values()))
    path = JOBS.path("a")
    server.put(path, "deep", spec=nested(9000))
    server.put(path, "too deep to copy", spec=nested(600))
    server.put(path, "large", spec=[{"a": [1]}] * 100_000)
    server.put(path, "annotated", {"annotations": {"kopf.zalando.org/last-handled-configuration": "{"}})
    server.put(path, "another operator's", {"finalizers": ["kopf.zalando.org/KopfFinalizerMarker"]})
    await until(lambda: len(seen) == 5)
    server.put(path, "plain")
    await until(lambda: "plain" in seen)
    assert not restarts(caplog)
    assert {request.method for request in server.requests} == {"GET"}
    assert signal.getsignal(signal.SIGTERM) is handler

    running.cancel()
    await until(lambda: running.done() and not any("kopf" in each.name for each in threading.enumerate()))


@pytest.mark.parametrize("status", [403, 404])
async def test_a_refused_namespace_fails_alone_and_comes_back(server, watch, until, caplog, status):
    server.interfere = lambda request: asyncio.sleep(0, "/namespaces/b/" in request.path and status)
    seen, by_path, _ = watch()
    await until(
        lambda: all(each.refused if each.namespace == "b" else each.in_sync for each in by_path.values())
    )
    assert "jobs.batch in namespace b" in by_path[JOBS.path("b")].error
    server.put(JOBS.path("a"), "in a")
    server.put(JOBS.path("b"), "in b")
    await until(lambda: seen == {"in a"})

    server.interfere = None
    await until(lambda: "in b" in seen and not any(each.error for each in by_path.values()))
    assert not restarts(caplog)


async def test_a_kind_is_watched_once_its_crd_is_installed_and_the_others_meanwhile(server, watch, until):
    server.resources.remove(RECONCILERS)
    seen, by_path, _ = watch()
    late = by_path[RECONCILERS.path("a")]
    await until(lambda: by_path[SCHEDULES.path("a")].in_sync)
    assert "the CRD reconcilers.basalt.dev is not installed" in late.error
    server.put(SCHEDULES.path("a"), "schedule")
    await until(lambda: "schedule" in seen)

    server.resources.add(RECONCILERS)
    await until(lambda: late.in_sync)
    server.put(late.path, "reconciler")
    await until(lambda: "reconciler" in seen)
