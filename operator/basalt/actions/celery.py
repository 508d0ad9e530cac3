"""The `celery` driver. As in Celery, the URL's scheme picks the broker."""

import asyncio
import string
from base64 import b64encode
from collections import defaultdict
from collections.abc import Hashable, Sequence

from basalt.actions import celery_message
from basalt.actions.amqp import AmqpQueue
from basalt.actions.launcher import Launcher
from basalt.actions.message import broker_address, queue_of, refused
from basalt.actions.redis_queue import Driver, RedisQueue
from basalt.actions.sqs import Sqs, SqsQueue
from basalt.api.action import Action
from basalt.api.broker_url import AMQP, SQS, RedisUrl, SqsUrl
from basalt.api.queue import Queue
from basalt.api.queue_drivers import NO_OPTIONS
from basalt.api.reasons import NEEDS_A_PERSON, Problem
from basalt.core.identity import Owner
from basalt.core.launch import NO_MARK, Launch, Mark, Receipt
from basalt.egress import Egress, Refusal
from basalt.egress.broker import find_broker
from basalt.egress.destination import read_url
from basalt.egress.refusal import Permit

_PUSH = "local function push(queue, row) call('LPUSH', queue, row[4]) end"
# Kombu's defaults for priorities on Redis, and its spelling of a queue's name on SQS.
_PRIORITY_STEPS = (0, 3, 6, 9)
_MAX_PRIORITY = 9
_SEPARATOR = "\x06\x16"
_SQS_SPELLING = str.maketrans({**dict.fromkeys(string.punctuation, "_"), "-": "-", ".": "-"})


def _key(queue: Queue) -> str:
    return f"{(queue.options or NO_OPTIONS).prefix or ''}{queue.name}"


def _priority_suffix(queue: Queue) -> str:
    """On Redis, each step of priority but 0 has a list of its own."""
    options = queue.options
    if options is None or not (options.priority or options.priority_steps):
        return ""
    steps, priority = options.priority_steps or _PRIORITY_STEPS, min(options.priority or 0, _MAX_PRIORITY)
    step = max((step for step in steps if step <= priority), default=steps[-1])
    return f"{options.priority_separator or _SEPARATOR}{step}" if step else ""


def _values(launch: Launch, _queue: Queue, fired_at: float) -> list[str]:
    return [celery_message.envelope(launch, fired_at).decode()]


DRIVER = Driver(_key, _values, _PUSH, _priority_suffix)


class _OnSqs(Sqs):
    def _name(self, queue: Queue) -> str:
        stem = _key(queue).removesuffix(".fifo")
        return stem.translate(_SQS_SPELLING) + _key(queue)[len(stem) :]

    def _body(self, launch: Launch, fired_at: float) -> str:
        return b64encode(celery_message.envelope(launch, fired_at)).decode()

    async def _destination(self, namespace: str, queue: Queue) -> SqsQueue:
        broker = await find_broker(self._egress.secrets, namespace, queue, SqsUrl)
        return SqsQueue(broker.target, broker.url.region, [broker.url.user, broker.url.password])


class Celery:
    """A `Launcher` that hands each call to the launcher of the URL's broker."""

    batch = RedisQueue.batch
    parallel = RedisQueue.parallel

    def __init__(self, egress: Egress, permit: Permit) -> None:
        self._egress, self._secrets = egress, egress.secrets
        self._redis = RedisQueue(DRIVER, egress, permit)
        self._amqp = AmqpQueue(egress, permit, celery_message.content)
        self._sqs = _OnSqs(egress, permit)

    def route(self, owner: Owner, action: Action) -> Hashable:
        return broker_address(owner, queue_of(action))

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        try:
            launcher = await self._launcher(launches[0].owner, launches[0].action)
        except Refusal as refusal:
            return [refused(refusal)] * len(launches)
        if launcher is self._redis:
            return await launcher.launch(launches)
        return await _in_batches(launcher, launches)

    async def verify(self, owner: Owner, action: Action) -> Problem | None:
        queue = queue_of(action)
        try:
            if queue.await_result and (backend := queue.result_backend) is not queue:
                await self._egress.reach(await find_broker(self._secrets, owner.namespace, backend, RedisUrl))
            return await (await self._launcher(owner, action)).verify(owner, action)
        except Refusal as refusal:
            return refusal.problem if refusal.problem.reason in NEEDS_A_PERSON else None

    async def mark(self, owner: Owner, action: Action) -> Mark | None:
        try:
            launcher = await self._launcher(owner, action)
        except Refusal:
            return None
        return await launcher.mark(owner, action) if launcher is self._redis else NO_MARK

    async def forget(self, owner: Owner, action: Action) -> None:
        await self._redis.forget(owner, action)  # It sends nothing to a broker of another kind.

    async def _launcher(self, owner: Owner, action: Action) -> Launcher:
        queue = queue_of(action)
        url = await read_url(self._secrets, owner.namespace, queue.url, queue.url_from)
        scheme = url.partition("://")[0].lower()
        return self._amqp if scheme in AMQP else self._sqs if scheme in SQS else self._redis


async def _in_batches(launcher: Launcher, launches: Sequence[Launch]) -> list[Receipt]:
    """Keep to the routes, the batch size and the parallelism of a launcher that takes less than Redis."""
    routes = defaultdict(list)
    for index, launch in enumerate(launches):
        routes[launcher.route(launch.owner, launch.action)].append(index)
    turns = asyncio.Semaphore(launcher.parallel)
    receipts: dict[int, Receipt] = {}

    async def send(indexes: list[int]) -> None:
        async with turns:
            sent = await launcher.launch([launches[index] for index in indexes])
        receipts.update(zip(indexes, sent, strict=True))

    size = launcher.batch
    await asyncio.gather(
        *(send(route[at : at + size]) for route in routes.values() for at in range(0, len(route), size))
    )
    return [receipts[index] for index in range(len(launches))]
