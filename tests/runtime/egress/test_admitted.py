"""Which specs count as checked by admission, in orders of events that are hard to stage on a cluster."""

import asyncio
import time

import pytest

from basalt.api.identity import APPROVED
from basalt.api.names import Kind
from basalt.api.reasons import Reason
from basalt.cluster.client import ApiError
from basalt.core.effects import Verify
from basalt.core.state import Handover
from basalt.egress import Egress, Guard, Refusal, Secrets
from basalt.runtime.controller import Controller
from basalt.runtime.egress.accounts import ServiceAccounts
from basalt.runtime.egress.admitted import Admitted
from basalt.runtime.egress.ready_identities import ReadyIdentities
from rig.schedules import RARELY, stamp

UID = "0b5e-11"
HOUR = 3600


def refusal_of(name, text):
    denied = "ValidatingAdmissionPolicy 'p' with binding 'b' denied request"
    return ApiError(403, f'schedules.basalt.dev "{name}" is forbidden: {denied}: {text}')


class Server:
    """An API server whose policy is an hour old."""

    def __init__(self):
        self.since = int(time.time()) - HOUR
        self.answer = self.in_force = f"identities have been checked since {stamp(self.since)} by {UID}"
        self.probes, self.patches, self.tokens = 0, [], []
        self.broken = set()
        self.answers = asyncio.Event()
        self.answers.set()

    async def request(self, method, path, body=None, query=None, media_type=None):
        name = path.rpartition("/")[2]
        if name == "selfsubjectreviews":
            return {"status": {"userInfo": {"username": "basalt"}}}
        if name == "token":
            self.tokens += (audiences := body["spec"]["audiences"])
            return {"spec": {**body["spec"], "audiences": audiences or ["api"]}, "status": {"token": "t"}}
        if not query:
            self.patches.append(body["metadata"])
            return {}
        self.probes += 1
        answer = "another policy refuses this" if name in self.broken else self.answer
        await self.answers.wait()
        if answer:
            raise refusal_of(name, answer)
        return {}


class Replica:
    """A real cache, which has every change up to `lag` seconds ago."""

    def __init__(self, server):
        self.server, self.lag = server, 0
        self.admitted = Admitted(server, lambda owner: time.monotonic() - self.lag)
        self.controller = Controller(self, time.time, "a")
        self.cache = self.controller.cache
        self.cache.on_read = self.admitted.see
        self._version = self.checks = 0

    def wake(self):
        pass

    def carry_out(self, entry, state, effect):
        if isinstance(effect, Verify):
            self.checks += 1
            self.controller.answer(entry, state, effect, None)

    def put(
        self, name="a", generation=1, age=0, url="http://receiver", audience="shop", notes=None, ns="shop"
    ):
        """Gives the arguments of `admit`. With no audience, the Schedule has no identity."""
        self._version += 1
        identity = {"identity": {"serviceAccountName": "billing", "audience": audience}} if audience else {}
        metadata = {
            "name": name,
            "namespace": ns,
            "uid": name,
            "generation": generation,
            "annotations": notes or {},
        }
        metadata |= {"creationTimestamp": stamp(time.time() - age), "resourceVersion": str(self._version)}
        body = {"metadata": metadata, "spec": {**RARELY, "http": {"url": url, **identity}}}
        self.cache.object_stores[Kind.SCHEDULE].put(body)
        definition = self.cache.entries[name].definition
        return definition.owner, definition.plan.action.http

    async def fault(self, owner, spec):
        try:
            await self.admitted.admit(owner, spec)
        except Refusal as refusal:
            return refusal.problem.message
        return None


@pytest.fixture
def replica():
    return Replica(Server())


async def test_one_dry_run_serves_a_namespace_and_no_later_use_needs_another(replica):
    everything = [replica.put(f"s{number}") for number in range(200)]
    for _ in range(2):
        assert not any(await asyncio.gather(*(replica.fault(*each) for each in everything)))
    assert replica.server.probes == 1
    replica.server.answer = None
    assert "no admission policy" in await replica.fault(*replica.put("b", ns="bank"))


@pytest.mark.parametrize("age", [2 * HOUR, HOUR])
async def test_a_spec_from_before_the_policy_took_effect_needs_the_bindings_own_approval(replica, age):
    assert f"{APPROVED}={UID}" in await replica.fault(*replica.put(age=age, generation=5))
    assert await replica.fault(*replica.put(age=age, generation=5, notes={APPROVED: "another"}))
    assert await replica.fault(*replica.put(age=age, generation=5, notes={APPROVED: UID})) is None


async def test_an_equal_spec_of_another_object_is_no_proof(replica):
    assert await replica.fault(*replica.put("checked")) is None
    assert await replica.fault(*replica.put("old", age=2 * HOUR))


async def test_an_old_object_that_is_seen_to_gain_an_identity_needs_nobody(replica):
    replica.put(age=2 * HOUR, audience=None)
    assert await replica.fault(*replica.put(age=2 * HOUR, generation=2)) is None
    (patch,) = replica.server.patches
    restarted = Replica(replica.server)
    assert (
        await restarted.fault(*restarted.put(age=2 * HOUR, generation=2, notes=patch["annotations"])) is None
    )


async def test_an_edit_that_arrives_late_may_be_older_than_the_policy(replica):
    replica.put(age=2 * HOUR, audience=None)
    replica.lag = HOUR
    assert await replica.fault(*replica.put(age=2 * HOUR, generation=2))
    await replica.admitted.record(*replica.admitted.present(replica.cache.entries))
    assert replica.server.patches == []


async def test_an_approval_does_not_cover_the_spec_that_it_replaced(replica):
    unchecked = replica.put(age=2 * HOUR, url="http://elsewhere")
    mended = replica.put(age=2 * HOUR, generation=2)
    assert await replica.fault(*mended) is None
    assert await replica.fault(*unchecked)
    assert await replica.fault(*replica.put(age=2 * HOUR, generation=3, url="http://newer")) is None
    assert await replica.fault(*mended) is None


async def test_a_dry_run_says_nothing_of_an_edit_that_came_after_it_began(replica):
    server = replica.server
    server.answers.clear()
    first = asyncio.create_task(replica.fault(*replica.put()))
    await asyncio.sleep(0)
    server.answer = None
    second = asyncio.create_task(replica.fault(*replica.put(generation=2, url="http://elsewhere")))
    server.answers.set()
    assert await first and "no admission policy" in await second


async def test_a_refusal_that_only_quotes_the_policy_is_no_proof(replica):
    replica.server.answer = f"bad label: {refusal_of('a', replica.server.in_force)}"
    assert "cannot try out" in await replica.fault(*replica.put())


async def test_an_object_on_which_the_dry_run_fails_stops_no_other(replica):
    replica.server.broken = {"broken"}
    broken, sound = replica.put("broken"), replica.put("sound")
    assert "another policy" in await replica.fault(*broken)
    assert await replica.fault(*sound) is None


async def test_the_audiences_that_the_api_server_names_are_refused(replica):
    with pytest.raises(Refusal, match="which the API server takes") as refusal:
        await ServiceAccounts(replica.server, replica.admitted).token("shop", "billing", "api")
    assert refusal.value.problem.reason is Reason.IDENTITY_UNUSABLE and replica.server.tokens == []


async def test_only_the_leader_keeps_tokens_ready_and_it_notices_that_the_policy_has_gone(
    replica, monkeypatch
):
    monkeypatch.setattr("basalt.runtime.egress.ready_identities.TICK", 0.001)
    monkeypatch.setattr("basalt.runtime.egress.ready_identities.ROUND", 0.01)
    monkeypatch.setattr("basalt.runtime.egress.accounts.TOKEN_SECONDS", 0.1)
    server, controller, schedule = replica.server, replica.controller, replica.put()
    egress = Egress(Guard(), Secrets(None), ServiceAccounts(server, replica.admitted))
    ready = ReadyIdentities(replica.admitted, egress.identities, controller)
    running = asyncio.create_task(ready.run())
    try:
        await asyncio.sleep(0.05)
        assert (server.probes, server.tokens) == (0, [])
        controller.lead(Handover(*[time.time()] * 3))
        async with asyncio.timeout(60):
            while len(server.tokens) < 3:
                controller.work(10)
                await asyncio.sleep(0.01)
            assert replica.checks == 1
            server.answer = None
            while replica.checks == 1:
                controller.work(10)
                await asyncio.sleep(0.01)
        assert "no admission policy" in await replica.fault(*schedule)
    finally:
        running.cancel()
        await egress.close()
