"""Reads a BullMQ queue's job schedulers from Redis, with the operator's client. It writes nothing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import click

from basalt.api.actions.broker_url import RedisUrl
from basalt.api.actions.queue import Queue
from basalt.egress import Refusal
from basalt.egress.broker import find_broker
from basalt.egress.guard import Guard
from basalt.egress.redis import Redis, RedisRequest
from basalt.egress.resp import ErrorReply
from basalt.egress.secrets import Secrets

MAX_SCHEDULERS = 10_000
_AT_ONCE = 10
"""Schedulers in one request, whose replies must fit the client's limit."""
_ANY_ADDRESS = ("0.0.0.0/0", "::/0", "127.0.0.0/8", "::1")
"""The user names this server, and the command dials from the user's own machine."""


@dataclass(frozen=True, slots=True)
class Stored:
    """A job scheduler, or a repeatable job of BullMQ 5, as Redis has it."""

    prefix: str
    queue: str
    id: str
    next: float
    """When its next job is due, in Unix milliseconds."""
    fields: dict[str, str]
    job: dict[str, str]
    """Its next job. A repeatable job keeps its data and options only there."""


async def _no_secrets(namespace: str, name: str) -> None:
    return None


async def _ask(redis: Redis, commands: Sequence[tuple[str, ...]]) -> list[list[str]]:
    requests = [RedisRequest(command[1], command) for command in commands]
    await redis.run(requests)
    replies: list[Any] = [request.reply for request in requests]
    for reply in replies:
        if isinstance(reply, Refusal):
            raise reply
        if isinstance(reply, ErrorReply):
            raise click.ClickException(f"Redis answered {reply.text.partition(' ')[0]}")
    return [[each.decode(errors="replace") for each in reply] for reply in replies]


def _pairs(flat: list[str]) -> dict[str, str]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


async def _of_queue(redis: Redis, prefix: str, queue: str) -> list[Stored]:
    key, found = f"{prefix}:{queue}:repeat", []
    (flat,) = await _ask(redis, [("ZRANGE", key, "0", str(MAX_SCHEDULERS), "WITHSCORES")])
    due = sorted((name, float(score)) for name, score in _pairs(flat).items())
    if len(due) > MAX_SCHEDULERS:
        raise click.ClickException(f"{queue} has more than {MAX_SCHEDULERS:,} job schedulers")
    for at in range(0, len(due), _AT_ONCE):
        some = due[at : at + _AT_ONCE]
        schedulers = await _ask(redis, [("HGETALL", f"{key}:{name}") for name, _ in some])
        jobs = await _ask(redis, [("HGETALL", f"{key}:{name}:{millis:.0f}") for name, millis in some])
        for (name, millis), fields, job in zip(some, schedulers, jobs, strict=True):
            found.append(Stored(prefix, queue, name, millis, _pairs(fields), _pairs(job)))
    return found


async def _read(spec: Queue, queues: Sequence[str]) -> dict[str, list[Stored]]:
    redis = Redis(Guard(_ANY_ADDRESS), await find_broker(Secrets(_no_secrets), "default", spec, RedisUrl))
    try:
        parts = {each: each.rpartition(":") for each in queues}
        return {
            each: await _of_queue(redis, prefix or "bull", name) for each, (prefix, _, name) in parts.items()
        }
    finally:
        await redis.close()


def read(url: str, queues: Sequence[str]) -> dict[str, list[Stored]]:
    """The schedulers of each queue, which is written `NAME` or `PREFIX:NAME`."""
    try:
        return asyncio.run(_read(Queue.model_construct(driver="bullmq", name="", url=url), queues))
    except Refusal as refusal:
        raise click.ClickException(f"cannot read from Redis: {refusal.problem.message}") from None
