"""Publishes to RabbitMQ for one namespace, and waits for the broker's confirms.

Under a memory or disk alarm RabbitMQ stops reading, and takes what was already sent once the alarm ends. So a
blocked connection is kept and given nothing more, and a message that is tried again waits for the confirm of
its first copy. Otherwise each try would add a copy, and workers would get them all.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import cast

from aiormq import Channel

from basalt.api.actions.broker_url import AmqpUrl
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.egress.amqp_batch import Batch
from basalt.egress.amqp_link import AmqpLink, explain
from basalt.egress.amqp_message import Publication
from basalt.egress.broker import Broker
from basalt.egress.guard import Guard
from basalt.egress.refusal import NotPermitted, Permit, Refusal, unavailable

TIMEOUT = 5.0
MAX_CHANNELS = 16
MAX_REMEMBERED = 2000


@dataclass(slots=True)
class _Delivery:
    outcome: asyncio.Future[Refusal | None]
    sent: bool = False

    def end(self, outcome: Refusal | None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


_Deliveries = list[tuple[Publication, _Delivery]]


class Amqp:
    """The connection of one namespace to one URL."""

    def __init__(self, guard: Guard, broker: Broker[AmqpUrl]) -> None:
        self._guard = guard
        self._broker = broker
        self._nodes = list(broker.url.nodes)
        self._link: AmqpLink | None = None
        self._dialling = asyncio.Lock()
        self._channels = asyncio.Semaphore(MAX_CHANNELS)
        self._tasks: set[asyncio.Task[None]] = set()
        self._late: dict[tuple[str, str, str], _Delivery] = {}
        """The messages that were sent and then held up by an alarm."""

    async def publish(self, publications: Sequence[Publication], permit: Permit) -> list[Refusal | None]:
        """For each, None once the broker has confirmed it. Ends within TIMEOUT."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + TIMEOUT
        keys = [(each.exchange, each.routing_key, each.id) for each in publications]
        deliveries = [self._late.pop(key, _Delivery(loop.create_future())) for key in keys]
        if fresh := [pair for pair in zip(publications, deliveries, strict=True) if not pair[1].sent]:
            await self._start(fresh, permit, deadline)
        link = self._link
        blocked = link and await link.is_blocked()
        if not blocked:
            # Confirms mostly come in order, so waiting for the last one first spares waiting for the others.
            for outcome in (each.outcome for each in reversed(deliveries) if not each.outcome.done()):
                await asyncio.wait([outcome], timeout=max(0, deadline - loop.time()))
            blocked = link and await link.is_blocked()

        if late := [pair for pair in zip(keys, deliveries, strict=True) if not pair[1].outcome.done()]:
            if blocked:
                self._late.update(pair for pair in late if pair[1].sent)
                while len(self._late) > MAX_REMEMBERED:
                    del self._late[next(iter(self._late))]
                for _, delivery in late:
                    if not delivery.sent:
                        delivery.end(self._blocked())
            else:
                for _, delivery in late:
                    delivery.end(unavailable(self._broker.target.label, TimeoutError(), delivery.sent))
                if link:
                    await link.close()
        return [each.outcome.result() if each.outcome.done() else self._blocked(True) for each in deliveries]

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=0.1)
        if self._link:
            await self._link.close(politely=True)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _blocked(self, maybe_sent: bool = False) -> Refusal:
        message = f"RabbitMQ at {self._broker.target.label} blocks publishers: it is low on memory or disk"
        return Refusal(Problem(Reason.BACKEND_UNAVAILABLE, message), maybe_sent)

    async def _start(self, batch: _Deliveries, permit: Permit, deadline: float) -> None:
        try:
            async with asyncio.timeout_at(deadline), self._dialling:
                if not (self._link and self._link.is_open):
                    self._link = await self._connect(deadline)
            link = self._link
            if await link.is_blocked():
                raise self._blocked()
        except (Refusal, TimeoutError) as error:
            for _, delivery in batch:
                delivery.end(explain(self._broker.target, error))
            return
        if not self._tasks:
            link.reader.reset()
        # A missing exchange, or a routing key that the user may not use on it, closes the whole channel.
        groups: defaultdict[tuple[str, str], _Deliveries] = defaultdict(list)
        for publication, delivery in batch:
            key = publication.exchange, publication.exchange and publication.routing_key
            groups[key].append((publication, delivery))
        for group in groups.values():
            task = asyncio.create_task(self._on_channel(link, group, permit))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _connect(self, deadline: float) -> AmqpLink:
        if self._link:
            await self._link.close()
        target, refusals, nodes = self._broker.target, [], list(self._nodes)
        for node in nodes:
            # The node goes to the back first, so that the next try begins with another if this one hangs.
            self._nodes.append(self._nodes.pop(0))
            remains = deadline - asyncio.get_running_loop().time()
            try:
                async with asyncio.timeout(None if node == nodes[-1] else remains / 2):
                    addresses = await self._guard.resolve(target.namespace, node[0], target.label)
                    return await AmqpLink.open(self._broker, addresses, node)
            except Exception as error:  # A garbled frame can raise anything in the library.
                refusals.append(explain(target, error))
        raise min(refusals, key=lambda each: each.problem.reason in NEEDS_A_PERSON)

    async def _on_channel(self, link: AmqpLink, group: _Deliveries, permit: Permit) -> None:
        """Opening a channel also finds a dead connection, before any message is in doubt on it."""
        fault: BaseException = ConnectionError()
        try:
            async with self._channels:
                channel = cast(Channel, await link.connection.channel(on_return_raises=True))
                await self._send(link, Batch(channel), group, permit)
                with suppress(Exception):
                    await channel.close()
        except Exception as error:
            fault = error
            await link.close()
        finally:
            # The library cancels what waits on a connection that it has found dead.
            for _, delivery in group:
                if not delivery.outcome.done():
                    delivery.end(explain(self._broker.target, fault, delivery.sent))

    async def _send(self, link: AmqpLink, batch: Batch, group: _Deliveries, permit: Permit) -> None:
        for what, delivery in group:
            if delivery.outcome.done() or not permit():
                delivery.end(NotPermitted())
                continue
            try:
                batch.add(what, partial(self._answered, delivery))
            except Exception as error:
                delivery.end(explain(self._broker.target, error))
                continue
            link.reader.expect(len(what.body))
            delivery.sent = True
        await batch.send()

    def _answered(self, delivery: _Delivery, error: BaseException | None) -> None:
        delivery.end(explain(self._broker.target, error, sent=True) if error else None)
