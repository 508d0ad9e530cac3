"""What a replica halts when a watch fails or another operator overlaps it. Time is virtual."""

import time
from collections import Counter
from types import SimpleNamespace

import pytest

from basalt.api.names import Kind
from basalt.cluster.client import ApiError
from basalt.cluster.informer import STALE, Informer
from basalt.cluster.lease import DURATION
from basalt.cluster.peers import NAMESPACES, Peers
from basalt.cluster.resources import JOBS, KINDS
from basalt.runtime.coverage import Coverage

RECONCILERS = KINDS[Kind.RECONCILER]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    for name in ("monotonic", "time"):
        monkeypatch.setattr(time, name, lambda: clock.now)
    return clock


class Replica:
    """It stands in for the controller and the Lease too."""

    term, namespace = None, "home"

    def __init__(self, name, namespaces=("a", "b"), selector=None, acquired="1"):
        self.name, self.acquired, self.halted, self.contested = name, acquired, set(), Counter()
        self.annotations = {}
        self.informers = [
            Informer(each, where, None, None) for each in (*KINDS.values(), JOBS) for where in namespaces
        ]
        self.coverage = Coverage(self.informers, self, self, Peers(None, self, namespaces, selector))

    def halt(self, *scope):
        self.halted.add(scope)

    def resume(self, *scope, handover):
        self.halted.remove(scope)
        self.handover = handover

    def sync(self, but=lambda informer: False, status=403):
        for informer in self.informers:
            informer.fail(ApiError(status, "no")) if but(informer) else informer.prove(time.monotonic())
        self.coverage.update()
        return self

    def lease(self, holder="someone"):
        spec = {"holderIdentity": holder, "acquireTime": self.acquired, "renewTime": str(time.time())}
        metadata = {"name": self.name, "namespace": self.namespace, "annotations": self.annotations}
        return {"metadata": metadata, "spec": spec}

    def sees(self, *leases):
        self.coverage.peers.observe(leases, time.monotonic())
        return self.sync().halted


@pytest.mark.parametrize(
    ("resource", "scope"), [(RECONCILERS, (Kind.RECONCILER, "b")), (JOBS, (None, "b"))], ids=["kind", "jobs"]
)
def test_a_lost_watch_halts_what_depends_on_it_until_it_is_back(clock, resource, scope):
    replica = Replica("one").sync()
    clock.now += STALE
    halted_at = clock.now
    replica.sync(but=lambda informer: (informer.resource, informer.namespace) == (resource, "b"))
    assert replica.halted == {scope}
    assert replica.coverage.in_sync() and replica.coverage.staleness() == 0
    assert replica.coverage.problems() == [f"cannot watch {resource} in namespace b: no"]
    clock.now += 600
    assert not replica.sync().halted
    assert replica.handover.at == clock.now and halted_at <= replica.handover.last_launch < halted_at + 1


def test_a_replica_with_nothing_left_to_serve_does_not_lead(clock):
    replica = Replica("one").sync()
    clock.now += STALE
    assert not replica.sync(but=lambda informer: informer.resource == JOBS).coverage.in_sync()


def test_a_new_replica_waits_out_a_passing_failure_but_not_a_refusal(clock):
    def in_b(informer):
        return informer.namespace == "b"

    assert Replica("one").sync(in_b, 403).coverage.in_sync()
    replica = Replica("one").sync(in_b, 500)
    assert not replica.coverage.in_sync()
    clock.now += STALE
    assert replica.sync(in_b, 500).coverage.in_sync()


@pytest.mark.parametrize(
    ("older", "newer", "ceded"),
    [
        ({"namespaces": ["a", "b"]}, {"namespaces": ["b", "c"]}, ["b"]),
        ({"namespaces": ["a"]}, {"namespaces": [None]}, ["a"]),
        ({"namespaces": [None]}, {"namespaces": ["a", "b"]}, ["a", "b"]),
        ({"namespaces": ["a"]}, {"namespaces": ["b"]}, []),
        ({"selector": "x=1, y"}, {"selector": "y,x=1", "namespaces": ["a"]}, ["a"]),
        ({"selector": "x=1"}, {"selector": "x!=1"}, []),
        ({"selector": "x in (1,2)"}, {"selector": "x in (1,3,2)"}, []),
        ({}, {"selector": "x=1"}, ["a", "b"]),
    ],
)
def test_the_newer_leader_leaves_only_what_the_older_one_serves(older, newer, ceded):
    old, new = Replica("z", **older).sync(), Replica("y", acquired="2", **newer).sync()
    assert not old.sees(old.lease(), new.lease())
    assert new.sees(old.lease(), new.lease()) == {(None, namespace) for namespace in ceded}


def test_a_shard_gives_way_to_an_operator_for_all_objects():
    shard, whole = Replica("shard", ["a"], "x=1").sync(), Replica("whole", ["a"], acquired="2").sync()
    assert shard.sees(whole.lease()) == {(None, "a")}
    assert not whole.sees(shard.lease())


def test_a_namespace_is_taken_over_when_the_other_stops_dies_or_loses_it(clock):
    old, new = Replica("old", ["a", "c"]).sync(), Replica("new", acquired="2").sync()
    assert new.sees(old.lease())
    assert not new.sees(old.lease(holder=""))

    assert new.sees(last := old.lease())
    clock.now += DURATION - 0.1
    assert new.sees(last)
    clock.now += 0.2
    assert not new.sees(last)
    assert new.handover.last_launch == clock.now

    assert new.sees(old.lease())
    clock.now += STALE
    old.sync(but=lambda informer: informer.namespace == "a")
    assert old.annotations[NAMESPACES] == "c"
    assert not new.sees(old.lease())


@pytest.mark.parametrize("ours", [[None], ["a", "b"]])
def test_a_lease_in_a_tenants_namespace_takes_that_namespace_and_no_other(ours):
    central, tenant = Replica("central", ours).sync(), Replica("tenant", [None], acquired="2").sync()
    tenant.namespace = "a"
    assert central.sees(tenant.lease()) == {(None, "a")}


def test_status_that_another_keeps_writing_is_reported_once_a_minute(clock, caplog):
    replica = Replica("one").sync()
    for _ in range(3):
        replica.contested["a"] += 1
        replica.sync()
        clock.now += 40
    assert [(each.msg, each.namespace) for each in caplog.records] == [("status:contested", "a")] * 2
    assert replica.coverage.overlapping == {"a"}
