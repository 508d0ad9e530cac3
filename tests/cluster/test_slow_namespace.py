"""One namespace whose objects take the server for ever to list holds up only itself."""

import asyncio
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from basalt.api.names import Kind
from basalt.cluster import client, informer, kopf_thread, listing, watches
from basalt.cluster.informer import Informer
from basalt.cluster.peers import Peers
from basalt.cluster.resources import JOBS, KINDS
from basalt.cluster.store import Store
from basalt.core.state import Handover
from basalt.runtime import coverage
from basalt.runtime.coverage import Coverage

SCHEDULES = KINDS[Kind.SCHEDULE]
NAMESPACES = ("a", "b", "noisy", "y", "z")
NOISY = {(None, "noisy")}


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    for module, name, value in (
        (listing, "PATIENCE", 0.3),
        (informer, "BRIEFLY", 0.3),
        (informer, "POLL", 0.02),
        (client, "PAGE_RETRY_PAUSE", 0),
        (watches, "WATCH", 1),
        (kopf_thread, "WATCH", 1),
        (coverage, "POLL", 0.02),
    ):
        monkeypatch.setattr(module, name, value)


class Replica:
    """The real watches and coverage. It stands in for the cache, the controller and the Lease."""

    term, namespace, name = None, "home", "lease"

    def __init__(self, server, start, namespaces=(), patient=False):
        self.kept, self.halted, self.contested = set(), set(), Counter()
        self.annotations = {}
        stores = {each: Store(self) for each in (*KINDS.values(), JOBS)}
        informers = [Informer(each, at, None, stores[each]) for each in stores for at in namespaces or [None]]
        self.schedules = informers[0]
        self.coverage = Coverage(informers, self, self, Peers(None, self, namespaces or [None], None))
        self.coverage._started_at -= 0 if patient else informer.STALE
        start(watches.Watches(server.api(), informers, namespaces).run())
        start(self.coverage.run())

    def put(self, body):
        self.kept.add(body["metadata"]["uid"])

    def remove(self, uid, *_):
        self.kept.remove(uid)

    def halt(self, *scope):
        self.halted.add(scope)

    def resume(self, *scope, handover):
        self.halted.remove(scope)
        self.handover = handover

    def serves_all_but(self, halted):
        return self.coverage.in_sync() and self.halted == halted


def stored(server, but=None):
    metadata = (body["metadata"] for bodies in server.objects.values() for body in bodies.values())
    return {each["uid"] for each in metadata if each["namespace"] != but}


@pytest.fixture
def large(server):
    """Fills the server. No page with a large object is answered while `readable` is clear."""

    async def read(page):
        if any(each.get("large") for each in page):
            await readable.wait()

    def fill(resource=SCHEDULES):
        for namespace in NAMESPACES:
            for number in range(12):
                server.put(resource.path(namespace), f"small-{number}")
        server.put(resource.path("noisy"), "large", large=True)
        server.put(resource.path("noisy"), "last")

    readable, server.reading = asyncio.Event(), read
    return SimpleNamespace(fill=fill, readable=readable)


@pytest.mark.parametrize(
    ("resource", "namespaces"),
    [(SCHEDULES, ()), (JOBS, ()), (SCHEDULES, NAMESPACES)],
    ids=["everywhere", "jobs", "scoped"],
)
async def test_a_replica_serves_the_others_and_the_slow_namespace_once_it_is_whole(
    server, start, until, large, resource, namespaces
):
    large.fill(resource)
    replica = Replica(server, start, namespaces)
    await until(lambda: replica.serves_all_but(NOISY))
    assert replica.kept >= stored(server, but="noisy")
    assert replica.coverage.problems() == [
        f"the list of {resource} in namespace noisy is slow, and has not been read whole yet"
    ]
    server.put(resource.path("z"), "new")
    await until(lambda: replica.kept >= stored(server, but="noisy"))
    assert replica.halted == NOISY

    large.readable.set()
    await until(lambda: not replica.halted and not replica.schedules.apart)
    assert replica.kept == stored(server)
    assert not replica.coverage.problems()


async def test_a_slow_namespace_is_taken_over_from_when_the_last_leader_saw_it(server, start, until, large):
    large.fill()
    replica = Replica(server, start)
    await until(lambda: replica.serves_all_but(NOISY))
    now = time.time()
    replica.term = Handover(now, last_seen=now - 3600, last_launch=now - 3600)
    replica.coverage.update()
    large.readable.set()
    await until(lambda: not replica.halted)
    assert replica.handover.last_seen == now - 3600


async def test_a_list_that_expires_or_stumbles_goes_on_and_misses_no_deletion(
    server, start, until, large, monkeypatch
):
    async def fail_twice(request):
        return failures.pop() if failures and "continue" in request.query else None

    monkeypatch.setattr(client, "PAGE", 1)
    large.fill()
    replica, path = Replica(server, start), SCHEDULES.path("noisy")
    await until(lambda: replica.serves_all_but(NOISY) and f"{path}/small-11" in replica.kept)
    for name in ("small-0", "large"):  # One has been read, and the other is in the page that is on its way.
        server.delete(path, name)
    server.put(path, "new")
    await until(lambda: f"{path}/new" in replica.kept)
    server.compact()
    server.requests.clear()
    failures, server.interfere = [429, 503], fail_twice
    large.readable.set()

    await until(lambda: not replica.halted)
    assert replica.kept == stored(server)
    assert not failures
    assert all("continue" in each.query for each in server.requests if each.path == path)


async def test_deletions_that_no_watch_told_of_are_found_on_either_side_of_a_slow_namespace(
    server, start, until, large
):
    large.fill()
    server.put(SCHEDULES.path("emptied"), "only")
    large.readable.set()
    replica = Replica(server, start)
    await until(lambda: replica.serves_all_but(set()))
    await until(
        lambda: any(each.path == SCHEDULES.path() and "watch" in each.query for each in server.requests)
    )

    large.readable.clear()
    server.delete(SCHEDULES.path("emptied"), "only", unseen=True)
    for namespace in NAMESPACES:
        server.delete(SCHEDULES.path(namespace), "small-0", unseen=True)
    server.break_watches()
    gone = f"{SCHEDULES.path('noisy')}/small-0"
    await until(lambda: "noisy" in replica.schedules.apart and replica.kept == stored(server) | {gone})

    # The watch moves the other namespaces on, but says nothing for the one that has missed something.
    noisy = replica.schedules.apart["noisy"]
    frozen = noisy.current_at
    await until(lambda: replica.schedules.current_at > replica.schedules.listed_at > frozen)
    assert noisy.current_at == frozen

    large.readable.set()
    await until(lambda: not replica.schedules.apart)
    assert replica.kept == stored(server)


async def test_a_slow_list_begins_again_if_the_watch_breaks_beside_it(server, start, until, large):
    large.fill()
    replica, path = Replica(server, start), SCHEDULES.path("noisy")
    await until(lambda: replica.serves_all_but(NOISY) and f"{path}/small-0" in replica.kept)
    await until(
        lambda: any(each.path == SCHEDULES.path() and "watch" in each.query for each in server.requests)
    )
    for namespace in ("noisy", "z"):
        server.delete(SCHEDULES.path(namespace), "small-0", unseen=True)
    server.break_watches()
    await until(lambda: f"{SCHEDULES.path('z')}/small-0" not in replica.kept)
    assert replica.serves_all_but(NOISY)

    large.readable.set()
    await until(lambda: not replica.halted)
    assert replica.kept == stored(server)


async def test_a_shard_gets_its_objects_from_behind_another_shards_large_ones(server):
    async def time_out_on_a_selector(request):
        return await asyncio.sleep(0.6, 504) if "labelSelector" in request.query else None

    path, server.interfere, kept = SCHEDULES.path("noisy"), time_out_on_a_selector, []
    for name, labels in (("theirs", {"shard": "1"}), ("bare", {}), ("ours", {"shard": "2"})):
        server.put(path, name, {"labels": labels})
    store = Store(SimpleNamespace(put=lambda body: kept.append(body["metadata"]["name"])))
    shard, api = Informer(SCHEDULES, "noisy", "shard=2", store), server.api()
    assert not await shard.list(api)
    assert await shard.list(api)
    assert kept == ["ours"]


async def test_nothing_is_served_from_a_part_of_a_list_while_the_namespaces_cannot_be_found(
    server, start, until, large
):
    def searches():
        return sum("resourceVersionMatch" in each.query for each in server.requests)

    server.interfere = lambda request: asyncio.sleep(0, "resourceVersionMatch" in request.query and 504)
    large.fill()
    replica = Replica(server, start)
    await until(lambda: searches() >= 2)
    assert not replica.coverage.in_sync()
    replica.schedules.fail(client.ApiError(0, "no reply"))  # Nor is it ready for its Reconcilers alone.
    replica.coverage.update()
    assert not replica.coverage.in_sync()

    large.readable.set()
    await until(lambda: replica.serves_all_but(set()))
    assert replica.kept == stored(server)


@pytest.mark.parametrize("how", [{"namespaces": ["noisy"]}, {"patient": True}], ids=["alone", "patient"])
async def test_a_new_replica_gives_up_on_a_namespace_only_for_others_and_not_at_once(
    server, start, until, large, how
):
    large.fill()
    replica = Replica(server, start, **how)
    await until(lambda: replica.halted == NOISY)
    assert not replica.coverage.in_sync()
    assert "in namespace noisy is slow" in "; ".join(replica.coverage.problems())


async def test_a_list_that_keeps_moving_is_one_list(server, start, until, monkeypatch):
    monkeypatch.setattr(listing, "PATIENCE", 10)
    for namespace in NAMESPACES:
        for number in range(200):
            server.put(SCHEDULES.path(namespace), str(number))
    replica = Replica(server, start)
    await until(lambda: replica.serves_all_but(set()))
    lists = [each for each in server.requests if "schedules" in each.path and "watch" not in each.query]
    assert [each.query.get("limit") for each in lists] == [None, "10", "500", "500"]


async def test_a_list_is_slow_when_it_stalls_or_never_ends(monkeypatch):
    async def wait(_, timeout):
        clock.now += timeout
        progress.advanced_at = min(clock.now, stalls_at)

    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(listing, "time", clock)
    monkeypatch.setattr(listing, "asyncio", SimpleNamespace(wait=wait))
    for stalls_at, slow_at in ((30, 30 + listing.PATIENCE), (1000, listing.LONGEST)):  # noqa: B007
        clock.now = 0
        progress = listing.Progress()
        assert await progress.is_slow(asyncio.Future())
        assert clock.now == pytest.approx(slow_at)
