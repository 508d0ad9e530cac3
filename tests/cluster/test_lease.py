"""Leader election, with every time a fifth of the real one."""

import asyncio
import math
import time

import pytest

from basalt.cluster import lease as leases
from basalt.cluster.lease import Lease
from basalt.cluster.resources import LEASES

PATH = LEASES.path("home")
DURATION, MARGIN = 1, 0.2


@pytest.fixture
def elect(server, start, monkeypatch):
    for name, value in {"DURATION": DURATION, "MARGIN": MARGIN, "RENEW": 0.2, "POLL": 0.05}.items():
        monkeypatch.setattr(leases, name, value)

    def elect(identity, in_sync_until=lambda: math.inf, taken=lambda: asyncio.sleep(0)):
        lease = Lease(server.api(), "home", "basalt", identity)
        lease.running = start(lease.run(in_sync_until, lambda: None, taken))
        return lease

    return elect


def spec(server):
    return server.objects[PATH]["basalt"]["spec"]


async def test_one_of_many_leads_and_a_release_hands_over_at_once(server, elect, until):
    candidates = [elect(name) for name in "abc"]
    await until(lambda: len(server.requests) > 20 and any(each.is_held() for each in candidates))
    (leader,) = [each for each in candidates if each.is_held()]
    leader.running.cancel()
    await leader.release()
    assert not leader.is_held()

    await until(lambda: any(each.is_held() for each in candidates))
    (term,) = [each.term for each in candidates if each.is_held()]
    assert term.last_launch == term.last_seen  # Nobody had to wait for the Lease to run out.
    assert spec(server)["leaseTransitions"] == 1


async def test_a_standby_hears_of_a_release_between_two_polls(server, elect, start, until, monkeypatch):
    leader = elect("a")
    await until(leader.is_held)
    standby = elect("b")
    start(standby.watch_for_release())
    watches = []
    server.interfere = lambda request: asyncio.sleep(0, watches.append("watch" in request.query))
    await until(lambda: any(watches))
    monkeypatch.setattr(leases, "POLL", 3600)
    await asyncio.sleep(0.1)
    leader.running.cancel()
    await leader.release()
    await until(standby.is_held)


async def test_a_standby_that_may_not_watch_the_lease_still_takes_over(server, elect, start, until):
    refused = []

    async def refuse_watches(request):
        if "watch" in request.query:
            refused.append(request)
            return 403
        return None

    server.interfere, leader = refuse_watches, elect("a")
    await until(leader.is_held)
    standby = elect("b")
    watching = start(standby.watch_for_release())
    await until(lambda: len(refused) > 1)
    leader.running.cancel()
    await leader.release()
    await until(standby.is_held)
    assert not watching.done()


async def test_a_standby_waits_until_a_dead_leader_has_surely_stopped(elect, until):
    leader = elect("a")
    await until(leader.is_held)
    leader.running.cancel()
    standby = elect("b")
    await until(standby.is_held)
    assert time.monotonic() >= leader.expires + MARGIN
    assert standby.term.last_launch >= standby.term.last_seen + DURATION - 0.01


async def test_a_standby_goes_by_the_stated_length_and_not_by_the_holders_clock(server, elect, until):
    held = {"holderIdentity": "slow", "leaseDurationSeconds": 2, "renewTime": "2001-01-01T00:00:00.000000Z"}
    server.put(PATH, "basalt", spec=held)
    began = time.monotonic()
    await until(elect("b").is_held)
    assert time.monotonic() >= began + 2


async def test_a_leader_that_cannot_renew_stops_and_later_begins_a_new_term(server, elect, until):
    leader = elect("a")
    await until(leader.is_held)
    term, acquired = leader.term, leader.acquired
    server.interfere = lambda _: asyncio.sleep(0, 500)
    await until(lambda: not leader.is_held())
    server.interfere = None
    await until(leader.is_held)
    assert leader.term is not term and leader.acquired > acquired


async def test_a_leader_stops_when_another_has_taken_the_lease(server, elect, until):
    leader = elect("a")
    await until(leader.is_held)
    server.put(PATH, "basalt", spec={"holderIdentity": "b", "leaseDurationSeconds": 30})
    await until(lambda: not leader.is_held())
    assert spec(server)["holderIdentity"] == "b"


async def test_a_slow_server_lengthens_the_lease(server, elect, until):
    server.interfere = lambda _: asyncio.sleep(0.3)
    await until(elect("a").is_held)
    assert spec(server)["leaseDurationSeconds"] >= leases.ROUND_TRIPS * 0.3


async def test_a_replica_leads_only_for_as_long_as_its_view_is_good(server, elect, until):
    good_until = -math.inf
    lease = elect("a", lambda: good_until)
    await until(lambda: len(server.requests) > 2)
    assert not server.objects[PATH]
    good_until = time.monotonic() + 30
    await until(lease.is_held)
    good_until = time.monotonic() + 0.5
    await until(lambda: not lease.is_held())
    assert lease.expires <= good_until


async def test_a_new_leader_can_be_seen_before_it_looks_around_and_leads_only_afterwards(
    server, elect, until
):
    async def taken():
        states.append((spec(server)["holderIdentity"], lease.is_held()))
        await asyncio.sleep(60)

    states, lease = [], elect("a", taken=taken)
    await until(lease.is_held)
    assert states[0] == ("a", False)
