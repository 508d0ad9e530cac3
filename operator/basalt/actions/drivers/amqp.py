"""Launches onto RabbitMQ, at least once. By default it sends the message of the `amqp` driver."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from basalt.actions.base_launcher import BaseLauncher, in_portions
from basalt.actions.message import expiry, plain_message, queue_of, refused
from basalt.api.actions.action import Action
from basalt.api.actions.broker_url import AmqpUrl
from basalt.api.actions.queue_options import NO_OPTIONS
from basalt.api.drivers.amqp import Amqp
from basalt.api.reasons import Problem, Reason
from basalt.core.identity import Owner
from basalt.core.launch import Accepted, Launch, Receipt
from basalt.egress import Egress, Refusal
from basalt.egress.amqp_message import Publication
from basalt.egress.broker import Broker, find_broker
from basalt.egress.refusal import Permit

Content = Callable[[Launch, float], tuple[bytes, dict[str, Any] | None]]
"""The body and the headers for a launch that is fired at the given instant."""


def _plain(launch: Launch, fired_at: float) -> tuple[bytes, None]:
    return plain_message(launch, fired_at), None


def _publication(launch: Launch, fired_at: float, content: Content) -> Publication:
    queue = queue_of(launch.action)
    options = queue.options or NO_OPTIONS
    body, headers = content(launch, fired_at)
    # An awaited task must reach a worker even once it has expired, for only a worker stores that.
    lifetime = None if queue.await_result else expiry(queue)
    place = options.exchange or "", queue.routing_key
    return Publication(*place, launch.run_id, body, headers, options.priority, lifetime)


def rendered(launch: Launch, fired_at: float, content: Content = _plain) -> dict[str, object]:
    what = _publication(launch, fired_at, content)
    properties = {name: value for name, value in what.properties().items() if value is not None}
    place = {"exchange": what.exchange, "routingKey": what.routing_key}
    return {
        **place,
        "headers": properties.pop("headers"),
        "properties": properties,
        "body": json.loads(what.body),
    }


class AmqpQueue(BaseLauncher):
    batch = 500
    parallel = 3
    _library_loaded = False

    def __init__(self, egress: Egress, permit: Permit, content: Content = _plain) -> None:
        super().__init__(egress, permit)
        self._content = content

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        return await in_portions(launches, self._publish)

    async def check(self, owner: Owner, action: Action) -> None:
        if fault := Amqp().why_refused(queue_of(action)):
            raise Refusal(Problem(Reason.INVALID_DEFINITION, fault))
        await self._egress.reach(await self._broker(owner, action))

    async def _broker(self, owner: Owner, action: Action) -> Broker[AmqpUrl]:
        broker = await find_broker(self._egress.secrets, owner.namespace, queue_of(action), AmqpUrl)
        if not self._library_loaded:
            await asyncio.to_thread(import_module, "basalt.egress.amqp")  # Too slow for the event loop.
            self._library_loaded = True
        return broker

    async def _publish(self, launches: Sequence[Launch]) -> list[Receipt]:
        broker = await self._broker(launches[0].owner, launches[0].action)
        fired_at = time.time()
        publications = [_publication(launch, fired_at, self._content) for launch in launches]
        with self._egress.amqp(broker) as amqp:
            refusals = await amqp.publish(publications, self._permit)
        if any(each and each.problem.reason is Reason.LAUNCH_REFUSED for each in refusals):
            self._egress.distrust(broker.target)
        now = time.time()
        return [refused(each) if each else Accepted(now) for each in refusals]


launcher = AmqpQueue
