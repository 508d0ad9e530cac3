"""The leader keeps the credentials of every identity ready, so that no slot waits for them."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import suppress

from basalt.api.reasons import NEEDS_A_PERSON
from basalt.core.runs import obstacles
from basalt.egress import Refusal
from basalt.egress.identities import Identities
from basalt.runtime.controller import Controller
from basalt.runtime.egress.admitted import Admitted, Subject
from basalt.runtime.metrics.logs import crash_fields

TICK = 0.5
ROUND = 60
"""How often each namespace's policy is tried out again, and every identity is asked for."""
AT_ONCE = 16
"""Namespaces at a time."""

_log = logging.getLogger(__name__)


class ReadyIdentities:
    def __init__(self, admitted: Admitted, identities: Identities, controller: Controller) -> None:
        self._admitted, self._identities, self._controller = admitted, identities, controller

    async def run(self) -> None:
        await asyncio.gather(self._renew(), self._go_round())

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if self._controller.leading:
                self._identities.renew()

    async def _go_round(self) -> None:
        """A round also begins with each term."""
        began, led = -math.inf, False
        while True:
            await asyncio.sleep(TICK)
            leads, now = self._controller.leading, time.monotonic()
            if now >= began + ROUND or (leads and not led):
                began, subjects = now, self._admitted.present(self._controller.cache.entries)
                if leads:
                    await self._prepare(subjects, began)
            led = leads

    async def _prepare(self, subjects: list[Subject], since: float) -> None:
        by_namespace, turns = defaultdict(list), asyncio.Semaphore(AT_ONCE)
        for subject in subjects:
            by_namespace[subject.owner.namespace].append(subject)

        async def prepare_all(neighbours: list[Subject]) -> None:
            async with turns:
                for subject in neighbours:
                    try:
                        await self._prepare_one(subject, since)
                    except Exception as error:
                        _log.error("identity:crashed", extra=crash_fields(error))
                    await asyncio.sleep(0)

        await asyncio.gather(*map(prepare_all, by_namespace.values()))

    async def _prepare_one(self, subject: Subject, since: float) -> None:
        with suppress(Refusal):
            await self._admitted.binding(subject, since)
        for spec in subject.specs:
            try:
                await self._identities.check(subject.owner, spec)
            except Refusal as refusal:
                if refusal.problem.reason in NEEDS_A_PERSON:
                    self._check_again(subject)
        await self._admitted.record(subject)

    def _check_again(self, subject: Subject) -> None:
        """So that the object is `Stalled` now, and not only once its slot has come."""
        if (entry := self._controller.cache.entries.get(subject.owner.uid)) and entry.state:
            obstacles.recheck_at(entry.state, self._controller.now())
            self._controller.changed(entry)
