"""Asks Redis Sentinel where the primary is.

It is asked before every round trip. A replaced primary goes on taking writes for some seconds and then drops
them, so waiting for its connections to fail would lose messages. redis-py's Sentinel client does wait.
"""

import asyncio
from dataclasses import dataclass

from basalt.api.actions.broker_url import Node, RedisUrl
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.egress.broker import Broker
from basalt.egress.guard import Guard
from basalt.egress.redis_link import Link, error_code, explain
from basalt.egress.refusal import Refusal, unavailable
from basalt.egress.resp import Command, ErrorReply

GRACE = 0.1
"""How long the other Sentinels get to answer once one has."""


@dataclass(frozen=True, slots=True)
class _Answer:
    epoch: int
    """Rises with each failover."""
    primary: Node
    is_leaving: bool
    """Whether a failover has begun, and this is still the old primary."""


class Sentinels:
    """The Sentinels of one URL."""

    def __init__(self, guard: Guard, broker: Broker[RedisUrl]) -> None:
        assert broker.url.sentinel is not None
        self._guard = guard
        self._broker = broker
        self._settings = broker.url.sentinel
        self._links: dict[Node, Link] = {}
        self._inquiry: asyncio.Task[Node | Problem] | None = None

    async def primary(self, deadline: float) -> Node:
        """The address is the Sentinels' word, and has yet to pass the guard. Raises Refusal."""
        if self._inquiry is None or self._inquiry.done():
            self._inquiry = asyncio.create_task(self._inquire(deadline))
        found = await asyncio.shield(self._inquiry)
        if isinstance(found, Problem):
            raise Refusal(found)
        return found

    async def close(self) -> None:
        if self._inquiry:
            self._inquiry.cancel()
            await asyncio.wait([self._inquiry])
        while self._links:
            self._links.popitem()[1].close()

    async def _inquire(self, deadline: float) -> Node | Problem:
        asked = [asyncio.create_task(self._ask(node, deadline)) for node in self._broker.url.nodes]
        try:
            for reply in asyncio.as_completed(asked):
                if isinstance(await reply, _Answer):
                    await asyncio.wait(asked, timeout=GRACE)
                    break
            replies = [task.result() for task in asked if task.done()]
        finally:
            for task in asked:
                task.cancel()
        answers = [reply for reply in replies if isinstance(reply, _Answer)]
        if not answers:
            problems = [reply for reply in replies if isinstance(reply, Problem)]
            return max(problems, key=lambda problem: problem.reason in NEEDS_A_PERSON)
        newest = max(answers, key=lambda answer: (answer.epoch, answer.is_leaving))
        if newest.is_leaving:
            return self._problem(Reason.BACKEND_UNAVAILABLE, "is in the middle of a failover")
        return newest.primary

    async def _ask(self, node: Node, deadline: float) -> _Answer | Problem:
        name = self._settings.master_name
        commands: list[Command] = [
            ("SENTINEL", "MASTER", name),
            ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name),
        ]
        link = self._links.pop(node, None)
        try:
            async with asyncio.timeout_at(deadline):
                if not (link and await link.is_alive()):
                    link = await self._open(node)
                state, address = await link.exchange(commands)
            self._links[node] = link
            return self._read(state, address)
        except Refusal as refusal:
            return refusal.problem
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            return unavailable(f"Sentinel at {self._broker.target.label}", error).problem

    async def _open(self, node: Node) -> Link:
        target, url, settings = self._broker.target, self._broker.url, self._settings
        addresses = await self._guard.resolve(target.namespace, node[0], target.label)
        link = await Link.open(self._broker, addresses, node[1], node[0])
        (reply,) = await link.exchange([("PING",)])
        if isinstance(reply, ErrorReply) and error_code(reply.text) == "NOAUTH":
            login = settings if settings.password else url
            await link.log_in(target, login.user, login.password, server="Sentinel")
        return link

    def _read(self, state: object, address: object) -> _Answer | Problem:
        if isinstance(state, ErrorReply):
            if "No such master" in state.text:
                return self._problem(Reason.LAUNCH_REFUSED, "knows no such primary; check options.masterName")
            if "unknown command" in state.text:
                return self._problem(Reason.LAUNCH_REFUSED, "is a plain Redis server; check the port")
            return explain(self._broker.target, state.text, server="Sentinel")
        if not isinstance(state, list) or not isinstance(address, list):
            raise ValueError
        fields = dict(zip(state[::2], state[1::2], strict=True))
        host, port = address[0].decode("ascii"), int(address[1] if len(address) == 2 else 0)
        if not (0 < len(host) < 254 and 0 < port < 65536):
            raise ValueError
        # Once a replica is promoted, the second reply names it while the first still names the old primary.
        is_leaving = b"failover_in_progress" in fields[b"flags"] and address == [
            fields[b"ip"],
            fields[b"port"],
        ]
        return _Answer(int(fields[b"config-epoch"]), (host, port), is_leaving)

    def _problem(self, reason: Reason, fault: str) -> Problem:
        return Problem(reason, f"Sentinel at {self._broker.target.label} {fault}")
