"""One fault at a time, between real replicas and the real API server."""

import time
from contextlib import ExitStack

import pytest

from basalt.api.instant import instant
from basalt.cluster.informer import RELIST
from basalt.cluster.lease import DURATION
from basalt.cluster.resources import JOBS, LEASES
from rig.eventually import eventually
from rig.faults.site import JOB, STALE_BOUND, between, site
from rig.faults.tally import gated_pods


@pytest.fixture
def place(cluster, namespace, tmp_path):
    with site(cluster, namespace, tmp_path) as place:
        yield place


def start_streams(place, *names, replicas=1):
    started = place.operators.start(replicas)
    for name in names:
        place.stream(name)
    for name in names:
        place.served(name)
    return started


def assert_each_slot_once(slots):
    assert slots == list(range(slots[0], slots[-1] + 1))


def test_a_suspension_and_a_deletion_take_effect_though_every_watch_is_silent(place):
    start_streams(place, "suspended", "deleted", "untouched")
    place.proxy.silent = True
    place.cluster.patch(place.path("suspended"), {"spec": {"suspend": True}})
    place.cluster.delete(place.path("deleted"))
    bound = time.time() + STALE_BOUND

    place.served("untouched", bound + 2)
    assert place.proxy.seen["watch silenced"]
    assert max(place.slots("suspended")) <= bound
    assert max(place.slots("deleted")) <= bound
    assert_each_slot_once(place.slots("untouched"))
    eventually(lambda: place.cluster.get(place.path("suspended"))["status"]["suspended"], 90)


def test_a_schedule_deleted_during_a_relist_stops(place):
    start_streams(place, "deleted", "untouched")
    deleted_at = place.delete_during_a_relist("deleted")

    eventually(lambda: max(place.slots("untouched")) >= max(place.slots("deleted")) + 5, 120)
    assert max(place.slots("deleted")) <= deleted_at + STALE_BOUND
    assert_each_slot_once(place.slots("untouched"))


def test_schedules_are_listed_once_though_kopf_starts_slowly_and_every_watch_is_cut_short(place):
    lists = {}

    def note(request):
        if request.path == place.path() and "limit" in request.query:
            lists[id(request)] = request

    place.proxy.watch_seconds = 2
    with place.proxy.holding(note):
        with place.proxy.holding(lambda request: "fieldSelector" in request.query) as held:
            replica = place.operators.spawn()
            eventually(lambda: held, 90)
            time.sleep(2)
        replica.wait_until_ready()
        place.stream("billing")
        place.served("billing", time.time() + RELIST + 3)
    assert len(lists) == 1
    assert_each_slot_once(place.slots("billing"))


def test_a_replica_cut_off_from_the_lease_launches_nothing_and_catches_up_later(place):
    def expiry():
        """As standbys see it. The holder lengthens its Lease while the server is slow."""
        (lease,) = place.cluster.list(LEASES.path(place.namespace))
        return instant(lease["spec"]["renewTime"]) + lease["spec"]["leaseDurationSeconds"]

    (replica,) = start_streams(place, "billing")
    with place.proxy.holding(lambda request: "/leases" in request.path):
        eventually(lambda: time.time() > expiry() + 4, 60)
        assert max(place.slots("billing")) <= expiry()
        eventually(lambda: not replica.leading)
        assert replica.alive

    place.served("billing", time.time())
    assert_each_slot_once(place.slots("billing"))


def test_a_replica_stops_cleanly_after_kopf_has_exited_and_while_its_watches_are_refused(place):
    (replica,) = start_streams(place, "billing")
    for exits in 1, 2:
        eventually(lambda: place.proxy.break_watches(500, "InternalError", "schedules"))
        eventually(lambda exits=exits: len(replica.events("watch:restarting")) == exits, 60)
        place.served("billing", time.time() + 2)

    place.proxy.throttled = 1
    place.proxy.break_watches(410, "Expired")
    eventually(lambda: place.proxy.seen["429"] > 10, 60)
    assert replica.stop() == 0
    assert not [line for line in replica.events() if line["level"] == "ERROR"]


def test_a_replica_that_has_lost_the_lease_does_not_finish_removing_a_staged_job(place):
    (replica,) = start_streams(place, "billing")
    slot = int(time.time()) + 500
    place.schedule("staged", jobTemplate=JOB, stageAhead="10m", **between(slot, slot))
    eventually(lambda: gated_pods(place), 90)

    def looks_at_pods(request):
        return "controller-uid" in request.query_string

    with ExitStack() as cut_off:
        with place.proxy.holding(looks_at_pods) as held:
            place.cluster.patch(place.path("staged"), {"spec": {"suspend": True}})
            eventually(lambda: held, 60)
            cut_off.enter_context(place.proxy.holding(lambda request: "/leases" in request.path))
            eventually(lambda: not replica.leading, 60)
        time.sleep(3)
        assert place.cluster.list(JOBS.path(place.namespace))
    eventually(lambda: not place.cluster.list(JOBS.path(place.namespace)), 90)


def test_a_deleted_lease_is_made_again_and_no_slot_is_lost_or_repeated(place):
    replicas = start_streams(place, "billing", replicas=2)
    (old,) = place.cluster.list(LEASES.path(place.namespace))
    place.cluster.delete(LEASES.path(place.namespace, old["metadata"]["name"]))

    (new,) = eventually(lambda: place.cluster.list(LEASES.path(place.namespace)), 90)
    assert new["metadata"]["uid"] != old["metadata"]["uid"]
    place.served("billing", time.time() + DURATION + 1)
    eventually(lambda: sum(replica.leading for replica in replicas) == 1, 90)
    assert all(replica.alive for replica in replicas)
    assert_each_slot_once(place.slots("billing"))
