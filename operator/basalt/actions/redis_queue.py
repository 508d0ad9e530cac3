"""Launches onto any queue that lives in Redis. A driver says only which key, and what to push there."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import orjson

from basalt.actions import once
from basalt.actions.base_launcher import BaseLauncher, in_portions
from basalt.actions.message import queue_of, refused
from basalt.api.actions.action import Action
from basalt.api.actions.broker_url import RedisUrl
from basalt.api.actions.queue import Queue
from basalt.core.identity import Owner, is_shared, prefix_of
from basalt.core.launch import Accepted, Launch, Mark, Origin, Receipt, Refused
from basalt.core.row_requests import Elsewhere, Step, Stepped
from basalt.egress import Destination, Egress, Refusal
from basalt.egress.broker import Broker, find_broker
from basalt.egress.redis import Redis, RedisRequest, slot
from basalt.egress.redis_link import CREDENTIAL_CODES, error_code, explain
from basalt.egress.refusal import Permit, unavailable
from basalt.egress.resp import ErrorReply

FORGET_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class Sending:
    """How a driver puts a message in Redis."""

    key: Callable[[Queue], str]
    """The queue's key, or what its keys start with."""
    values: Callable[[Launch, Queue, float], list[str]]
    """What `push` needs for a launch that is fired at the given instant."""
    push: str
    """Lua that defines `push(queue, row)`; see `once.script`."""
    suffix: Callable[[Queue], str] = lambda _queue: ""
    """Ends the key that `push` is given. A Cluster then refuses a queue whose keys share no hash tag."""


class RedisQueue(BaseLauncher):
    batch = 500
    parallel = 2
    """So that one batch is made ready while Redis takes the other."""

    def __init__(self, sending: Sending, egress: Egress, permit: Permit) -> None:
        super().__init__(egress, permit)
        self._sending = sending
        self._script = once.script(sending.push)
        self._step_scripts = {shared: once.step_script(sending.push, shared) for shared in (False, True)}

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        return await in_portions(launches, self._send)

    async def _send(self, launches: Sequence[Launch]) -> list[Receipt]:
        broker = await self._broker(launches[0].owner, launches[0].action)
        with self._egress.redis(broker) as redis:
            return await self._push(redis, broker.target, launches)

    async def step(
        self, run: Launch, step: Step, launches: Sequence[Launch]
    ) -> Stepped | Elsewhere | Refused:
        queue, cursor = queue_of(run.action), step.cursor
        key, values, fired_at = self._sending.key(queue), self._sending.values, time.time()
        if shared := is_shared(run.owner, run.run_id):
            mark = once.shared_mark_key(prefix_of(run.run_id), run.attempt, key)
        else:
            mark = once.mark_key(run.owner.uid, key)
        keys, script = (mark, key + self._sending.suffix(queue)), self._step_scripts[shared]
        named = cursor.series, cursor.position, " ".join(map(str, cursor.open_before))
        rows = orjson.dumps([[0, 0, 0, *values(launch, queue, fired_at)] for launch in launches])
        call = RedisRequest(keys[0], (2, *keys, *named, step.expected, step.new, rows), script)
        try:
            broker = await self._broker(run.owner, run.action)
            with self._egress.redis(broker) as redis:
                await redis.run([call], self._permit)
        except Refusal as refusal:
            return refused(refusal)
        return self._stepped(broker.target, call.reply)

    def _stepped(self, target: Destination, reply: object) -> Stepped | Elsewhere | Refused:
        if not isinstance(reply, bytes):
            return cast(Refused, self._receipts(target, reply, 1)[0])
        if reply == b"x" or reply.startswith(b"="):
            return Elsewhere(reply[1:] or None)
        count, _, error = reply[1:].decode(errors="replace").partition(" ")
        if not (reply.startswith(b"+") and count.isdecimal()):
            return _garbled(target)
        return Stepped(int(count), self._no(target, error).problem if error else None)

    async def check(self, owner: Owner, action: Action) -> None:
        await self._egress.reach(await self._broker(owner, action))

    async def mark(self, owner: Owner, action: Action) -> Mark | None:
        origins = Origin.SCHEDULE, Origin.MANUAL, Origin.BACKFILL, Origin.RETRY
        reply = await self._on_mark(owner, action, "HMGET", *origins)
        match [_mark(each or b"0 0") for each in reply] if isinstance(reply, list) else None:
            case [Mark() as slots, Mark() as manual, Mark() as backfill, Mark() as retry]:
                return Mark(slots.position, slots.count, manual.position, backfill.position, retry.position)
        return None

    async def forget(self, owner: Owner, action: Action) -> None:
        await self._on_mark(owner, action, "EXPIRE", FORGET_SECONDS)

    async def _broker(self, owner: Owner, action: Action) -> Broker[RedisUrl]:
        return await find_broker(self._egress.secrets, owner.namespace, queue_of(action), RedisUrl)

    async def _on_mark(self, owner: Owner, action: Action, command: str, *arguments: str | int) -> object:
        key = once.mark_key(owner.uid, self._sending.key(queue_of(action)))
        call = RedisRequest(key, (command, key, *arguments))
        try:
            with self._egress.redis(await self._broker(owner, action)) as redis:
                await redis.run([call])
        except Refusal as refusal:
            return refusal
        return call.reply

    async def _push(self, redis: Redis, target: Destination, launches: Sequence[Launch]) -> list[Receipt]:
        fired_at, key_of, values, item_origin = (
            time.time(),
            self._sending.key,
            self._sending.values,
            Origin.ITEM,
        )
        marks, queues = [], []
        rows: list[list[object]] = []
        shared: dict[int, tuple[str, str, str]] = {}
        for launch in launches:
            queue = queue_of(launch.action)
            key = key_of(queue)
            item = launch.origin is item_origin and f"item:{launch.run_id}"
            if launch.fleet and not item:
                at, mark = int(launch.scheduled_at), once.shared_mark_key(launch.fleet, launch.attempt, key)
                shared[len(rows)] = mark, str(at), str(launch.previous or at)
            marks.append(once.mark_key(launch.owner.uid, key))
            queues.append(key + self._sending.suffix(queue))
            rows.append([launch.origin, str(launch.position), item, *values(launch, queue, fired_at)])

        def call(group: Sequence[int]) -> RedisRequest:
            keys = [key for index in group for key in (marks[index], queues[index])]
            for index in filter(shared.__contains__, group) if shared else ():
                keys.append(shared[index][0])
                rows[index][2] = len(keys), *shared[index][1:]
            return RedisRequest(
                keys[0], (len(keys), *keys, orjson.dumps([rows[i] for i in group])), self._script
            )

        receipts: dict[int, Receipt] = {}
        groups = _grouped(range(len(rows)), lambda index: redis.clustered and slot(queues[index]))
        while groups:
            calls = [(group, call(group)) for group in groups]
            await redis.run([each for _, each in calls], self._permit)
            groups = []
            for group, each in calls:
                # These two refuse a whole call, before it runs, for the sake of some of its keys.
                code = error_code(each.reply.text) if isinstance(each.reply, ErrorReply) else None
                redis.clustered |= code == "CROSSSLOT"
                if code == "CROSSSLOT" and len(parts := _grouped(group, lambda i: slot(queues[i]))) > 1:
                    groups += parts
                elif code == "NOPERM" and len(group) > 1:
                    groups += [[index] for index in group]
                else:
                    receipts.update(zip(group, self._receipts(target, each.reply, len(group)), strict=True))
        return [receipts[index] for index in range(len(rows))]

    def _receipts(self, target: Destination, reply: object, count: int) -> list[Receipt]:
        if isinstance(reply, Refusal):
            if any(code in reply.problem.message for code in CREDENTIAL_CODES):
                self._egress.distrust(target)
            return [refused(reply)] * count
        if isinstance(reply, ErrorReply):
            return [self._no(target, reply.text)] * count
        if not isinstance(reply, bytes) or len(lines := reply.split(b"\n")) != count:
            return [_garbled(target)] * count
        now = time.time()
        # A herd's replies are mostly alike.
        by_line = {line: self._receipt(target, line, now) for line in set(lines)}
        return [by_line[line] for line in lines]

    def _receipt(self, target: Destination, line: bytes, now: float) -> Receipt:
        if line.startswith(b"-"):
            return self._no(target, line.decode(errors="replace"))
        mark, foreign = _mark(line[1:]), line.startswith(b"~")
        return (
            Accepted(now, foreign or line.startswith(b"="), mark, None, foreign) if mark else _garbled(target)
        )

    def _no(self, target: Destination, error: str) -> Refused:
        if error_code(error) in CREDENTIAL_CODES:
            self._egress.distrust(target)
        return Refused(explain(target, error))


def _grouped(indexes: Sequence[int], by: Callable[[int], int]) -> list[list[int]]:
    groups = defaultdict(list)
    for index in indexes:
        groups[by(index)].append(index)
    return list(groups.values())


def _mark(text: object) -> Mark | None:
    if not isinstance(text, bytes):
        return None
    position, _, count = text.partition(b" ")
    try:
        return Mark(int(position), int(count))
    except ValueError:
        return None


def _garbled(target: Destination) -> Refused:
    return refused(unavailable(target.label, ValueError(), maybe_sent=True))
