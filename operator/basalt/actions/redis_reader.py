"""Runs a driver's Lua, with one round trip for all the runs that share a broker.

The scripts run in Redis so that a worker's error text and return value never reach the operator.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import orjson

from basalt.actions.launcher import Reader
from basalt.actions.redis_layout import ITEMS, LOOK, OLDEST, SHARED, Layout
from basalt.api.actions.broker_url import BrokerUrl, RedisUrl
from basalt.api.actions.queue import Queue
from basalt.api.instant import instant
from basalt.core.identity import Owner, digest
from basalt.core.queue_requests import FINAL, CheckRun, Progress, RunRequest, Seen, Sighting, Unreadable
from basalt.egress import Egress, Refusal
from basalt.egress.broker import Broker, find_broker
from basalt.egress.redis import RedisRequest
from basalt.egress.redis_link import CREDENTIAL_CODES, explain
from basalt.egress.refusal import Permit, unavailable
from basalt.egress.resp import Command, ErrorReply

BATCH = 1000
"""Runs in one script."""

_TYPE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]{0,63}")


class RedisReader(Reader):
    def __init__(self, layout: Layout, egress: Egress, permit: Permit) -> None:
        self._layout, self._egress, self._permit = layout, egress, permit
        self._scripts = {ending: f"{SHARED}{layout.lua}{ending}" for ending in (LOOK, OLDEST, ITEMS)}

    def place(self, queue: Queue) -> tuple[str, str]:
        return self._layout.keys(queue)[0], self._layout.detail(queue)

    async def look(self, owner: Owner, requests: Sequence[RunRequest]) -> list[Seen]:
        queue = requests[0].queue
        backend = queue.result_backend
        if backend is queue:
            return await self._look(owner, queue, requests, results=True, search=True)
        # The list is searched first, so that a task which ends in between is not taken for lost.
        checks = [each for each in requests if isinstance(each, CheckRun)]
        listed = await self._look(owner, queue, checks, results=False, search=True) if checks else []
        on_list = dict(zip(map(id, checks), listed, strict=True))
        results = await self._look(owner, backend, requests, results=True, search=False)
        return [
            _better(result, on_list.get(id(each))) for each, result in zip(requests, results, strict=True)
        ]

    async def oldest(self, owner: Owner, queue: Queue) -> float | None:
        text = await self._survey(owner, queue, OLDEST)
        with suppress(ValueError, OverflowError):
            return int(text) / 1000 if text.isdigit() else instant(text)
        return None

    async def waiting_items(self, owner: Owner, queue: Queue, run_id: str) -> frozenset[str]:
        prefixes = f"{digest(owner.uid)}-", f"{run_id}-"
        return frozenset((await self._survey(owner, queue, ITEMS, *prefixes)).split())

    async def _redis(self, owner: Owner, queue: Queue) -> Broker[RedisUrl] | None:
        """None for a broker of another kind, which cannot tell whether a message is waiting."""
        broker = await find_broker(self._egress.secrets, owner.namespace, queue, BrokerUrl)
        return Broker(broker.url, broker.target) if isinstance(broker.url, RedisUrl) else None

    async def _survey(self, owner: Owner, queue: Queue, ending: str, *arguments: str) -> str:
        if (broker := await self._redis(owner, queue)) is None:
            return ""
        keys, detail = self._layout.keys(queue), self._layout.detail(queue)
        call = RedisRequest(keys[0], (len(keys), *keys, detail, *arguments), self._scripts[ending])
        with self._egress.redis(broker) as redis:
            await redis.run([call])
        return self._reply(broker, call).decode(errors="replace")

    async def _look(
        self, owner: Owner, server: Queue, requests: Sequence[RunRequest], *, results: bool, search: bool
    ) -> list[Seen]:
        try:
            broker = await self._redis(owner, server)
        except Refusal as refusal:
            return [Unreadable(refusal.problem)] * len(requests)
        if broker is None:
            return [Sighting(Progress.UNSEEN)] * len(requests)
        layout, places = self._layout, defaultdict(list)
        for index, request in enumerate(requests):
            # An ACL that lacks one object's keys refuses the whole script, so such objects share none.
            places[self.place(request.queue), layout.run_keys(request.queue, "")].append(index)
        batches = [each[at : at + BATCH] for each in places.values() for at in range(0, len(each), BATCH)]
        calls = [self._call([requests[index] for index in batch], results, search) for batch in batches]
        with self._egress.redis(broker) as redis:
            await redis.run(calls, self._permit)
        database = f"database {broker.url.database} at {broker.target.label}"
        seen: dict[int, Seen] = {}
        for batch, call in zip(batches, calls, strict=True):
            evidence = layout.evidence(requests[batch[0]].queue, database)
            seen.update(zip(batch, self._sightings(broker, call, len(batch), evidence), strict=True))
        return [seen[index] for index in range(len(requests))]

    def _sightings(
        self, broker: Broker[RedisUrl], call: RedisRequest, count: int, evidence: Mapping[Progress, str]
    ) -> Sequence[Seen]:
        try:
            reply = self._reply(broker, call)
            if len(reply) > 256 * count or len(rows := orjson.loads(reply)) != count:
                raise ValueError
            return [_sighting(evidence, *row) for row in rows]
        except Refusal as refusal:
            return [Unreadable(refusal.problem)] * count
        except (TypeError, ValueError) as error:
            return [Unreadable(unavailable(broker.target.label, error, maybe_sent=True).problem)] * count

    def _reply(self, broker: Broker[RedisUrl], call: RedisRequest) -> bytes:
        reply = call.reply
        if isinstance(reply, bytes):
            return reply
        if isinstance(reply, ErrorReply):
            problem = explain(broker.target, reply.text)
        else:
            garbled = unavailable(broker.target.label, ValueError(), maybe_sent=True)
            problem = (reply if isinstance(reply, Refusal) else garbled).problem
        if any(code in problem.message for code in CREDENTIAL_CODES):
            self._egress.distrust(broker.target)
        raise Refusal(problem)

    def _call(self, requests: Sequence[RunRequest], results: bool, search: bool) -> RedisRequest:
        """One script for runs of one queue. It declares only the keys that are on its own server."""
        queue, layout = requests[0].queue, self._layout

        def order(request: RunRequest) -> str:
            if not (search and isinstance(request, CheckRun)):
                return ""
            return "withdraw" if request.withdraw else "search"

        of_runs = [key for each in requests for key in layout.run_keys(queue, each.run_id)] if results else []
        keys = [*(layout.keys(queue) if search else ()), *of_runs]
        rows = orjson.dumps([(each.run_id, order(each)) for each in requests])
        arguments: Command = (len(keys), *keys, layout.detail(queue), rows, len(of_runs) // len(requests))
        return RedisRequest(keys[0], arguments, self._scripts[LOOK])


def _sighting(
    evidence: Mapping[Progress, str], progress: str, attempts: object, exception: object
) -> Sighting:
    return Sighting(
        Progress(progress),
        attempts if type(attempts) is int and attempts > 0 else None,
        exception if isinstance(exception, str) and _TYPE_NAME.fullmatch(exception) else None,
        evidence.get(Progress(progress), ""),
    )


def _better(result: Seen, on_list: Seen | None) -> Seen:
    """Of what the result backend says and what the broker's list does, the one that tells more."""
    is_final = isinstance(result, Sighting) and result.progress in FINAL
    return result if is_final or on_list is None or on_list == Sighting(Progress.UNSEEN) else on_list
