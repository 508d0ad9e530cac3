"""The real kopf, on its thread, against a server that holds bad objects and refuses some requests."""

import asyncio
import signal
import threading

import pytest

from basalt.api.names import Kind
from basalt.cluster import client, informer, kopf_thread, watches
from basalt.cluster.client import FIRST_PAGE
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


@pytest.mark.parametrize("end", [None, 500])
async def test_a_watch_starts_beside_a_long_list_and_proves_nothing_without_it(
    server, watch, until, monkeypatch, end
):
    monkeypatch.setattr(watches, "HEAD_START", 0.1)
    monkeypatch.setattr(informer, "RELIST", 3)
    for module in (watches, kopf_thread):
        monkeypatch.setattr(module, "WATCH", 1)
    path, ending, ends = SCHEDULES.path("a"), asyncio.Event(), [end] * (client.PAGE_RETRIES + 1)
    monkeypatch.setattr(client, "PAGE_RETRY_PAUSE", 0)

    async def hold_the_second_page(request):
        if "continue" in request.query and ends:
            await ending.wait()
            return ends.pop()
        return None

    server.interfere = hold_the_second_page
    for number in range(FIRST_PAGE + 1):
        server.put(path, f"old {number}")
    seen, by_path, _ = watch()
    await until(lambda: len(seen) == FIRST_PAGE)
    server.put(path, "new")
    await until(lambda: "new" in seen)
    await until(lambda: sum(each.path == path and "watch" in each.query for each in server.requests) >= 3)
    assert not by_path[path].in_sync

    ending.set()
    await until(lambda: by_path[path].in_sync)
    assert seen == set(server.objects[path])
