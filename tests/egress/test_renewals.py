"""Credentials are renewed before they expire, and nobody waits for a renewal."""

import asyncio

import pytest

from basalt.api.reasons import Problem, Reason
from basalt.egress import Refusal
from basalt.egress.renewals import DOUBT_PAUSE, FIRST_RETRY, IDLE, Renewals

LIFE = 900
DOWN = Problem(Reason.BACKEND_UNAVAILABLE, "down")
DENIED = Problem(Reason.IDENTITY_UNUSABLE, "denied")


class Issuer:
    def __init__(self):
        self.now, self.asked, self.fault = 0, 0, None
        self.answers = asyncio.Event()
        self.answers.set()
        self.renewals = Renewals(lambda: self.now)

    async def _fetch(self):
        self.asked += 1
        number = self.asked
        await self.answers.wait()
        if self.fault:
            raise Refusal(self.fault)
        return number, LIFE

    async def get(self, patience=None):
        try:
            return await self.renewals.get("key", self._fetch, patience)
        except Refusal as refusal:
            return refusal.problem

    async def at(self, moment):
        self.now = moment
        self.renewals.renew()
        await asyncio.sleep(0)


@pytest.fixture
async def issuer():
    issuer = Issuer()
    yield issuer
    await issuer.renewals.close()


async def test_a_herd_shares_one_fetch(issuer):
    assert set(await asyncio.gather(*(issuer.get() for _ in range(1000)))) == {1}


async def test_a_value_is_renewed_at_half_its_life_and_serves_meanwhile(issuer):
    await issuer.get()
    await issuer.at(LIFE / 2 - 1)
    assert issuer.asked == 1
    issuer.answers.clear()
    await issuer.at(LIFE / 2)
    assert (issuer.asked, await issuer.get()) == (2, 1)
    issuer.answers.set()
    await issuer.at(LIFE / 2 + 1)
    assert (issuer.asked, await issuer.get()) == (2, 2)


async def test_a_value_serves_through_an_outage_but_not_up_to_its_expiry(issuer):
    await issuer.get()
    issuer.fault = DOWN
    for moment in range(LIFE // 2, 800):
        await issuer.at(moment)
        assert await issuer.get() == 1
    assert issuer.asked < 15
    await issuer.at(LIFE - 30)
    assert await issuer.get() == DOWN
    issuer.fault = None
    await issuer.at(LIFE + 60)
    assert await issuer.get() == issuer.asked


async def test_nobody_waits_for_an_issuer_that_is_known_to_be_down(issuer):
    issuer.fault = DOWN
    await issuer.get()
    issuer.answers.clear()
    issuer.now = FIRST_RETRY
    assert await issuer.get() == DOWN


async def test_a_refusal_ends_the_value_and_a_mended_one_is_noticed(issuer):
    await issuer.get()
    issuer.fault = DENIED
    await issuer.at(LIFE / 2)
    assert [await issuer.get() for _ in range(100)] == [DENIED] * 100 and issuer.asked == 2
    issuer.fault, issuer.now = None, issuer.now + FIRST_RETRY
    assert await issuer.get() == 3


async def test_a_check_that_runs_out_of_patience_keeps_the_last_refusal(issuer):
    issuer.answers.clear()
    assert (await issuer.get(patience=0)).reason is Reason.BACKEND_UNAVAILABLE
    issuer.fault = DENIED
    issuer.answers.set()
    assert await issuer.get() == DENIED
    issuer.answers.clear()
    issuer.now = FIRST_RETRY
    assert await issuer.get(patience=0) == DENIED


async def test_a_receiver_that_refuses_everything_causes_few_renewals(issuer):
    await issuer.get()
    for moment in range(int(2 * DOUBT_PAUSE) + 1):
        issuer.renewals.doubt("key")
        await issuer.at(moment)
    assert await issuer.get() == 3


async def test_a_value_that_nobody_asks_for_is_no_longer_renewed(issuer):
    await issuer.get()
    for moment in range(0, int(10 * IDLE), 50):
        await issuer.at(moment)
    assert issuer.asked == 2
