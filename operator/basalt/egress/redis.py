"""Runs commands on a Redis server, a Cluster or the primary that Sentinel names, for one namespace.

A Cluster needs no setting: a node answers MOVED for a slot that is not its own, and the slot's node is
remembered. That reply names an address of the server's choosing, so it goes through the guard as a URL does.
So does Sentinel's answer.
A command is sent again only after a reply which says that it did not run.

redis-py's own Cluster client cannot take this over. See Libraries in docs/internals/architecture.md.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha1

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from basalt.api.actions.broker_url import Node, RedisUrl
from basalt.egress.broker import Broker
from basalt.egress.guard import Guard, literal
from basalt.egress.redis_link import Link
from basalt.egress.refusal import NotPermitted, Permit, Refusal, unavailable
from basalt.egress.resp import Command, ErrorReply
from basalt.egress.sentinel import Sentinels

TIMEOUT = 5.0
MAX_LINKS = 8
"""To each node."""
MAX_NODES = 256
ROUNDS = 5
SLOTS = REDIS_CLUSTER_HASH_SLOTS

_NOT_THE_PRIMARY = ("READONLY", "MASTERDOWN", "NOREPLICAS")
"""The errors of a server that a failover has demoted or cut off."""
_MOVED = re.compile(r"MOVED \d+ (\S{0,253}):(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3})")


def hashed_part(key: str) -> str:
    """What a Cluster hashes: the text in the first pair of braces if there is any, or else the whole key."""
    tag, brace, _ = key.partition("{")[2].partition("}")
    return tag if tag and brace else key


def slot(key: str) -> int:
    return key_slot(key.encode())


@cache
def _sha(script: str) -> str:
    return sha1(script.encode(), usedforsecurity=False).hexdigest()


@dataclass(slots=True)
class RedisRequest:
    """A command on `key`, or with `script` the arguments of an EVAL. `Redis.run` fills in the reply."""

    key: str
    arguments: Command
    script: str | None = None
    reply: object = None
    """What Redis answered, which may be an ErrorReply, or the Refusal that stood in the way."""

    def command(self) -> Command:
        if self.script is None:
            return self.arguments
        if _is_error(self.reply, "NOSCRIPT"):
            return ("EVAL", self.script, *self.arguments)
        return ("EVALSHA", _sha(self.script), *self.arguments)


def _is_error(reply: object, code: str | tuple[str, ...]) -> bool:
    return isinstance(reply, ErrorReply) and reply.text.startswith(code)


class Redis:
    """The connections of one namespace to one URL."""

    def __init__(self, guard: Guard, broker: Broker[RedisUrl]) -> None:
        self.clustered = False
        """Whether the keys of one command must share a slot, as far as is known."""
        self._guard = guard
        self._broker = broker
        self._target = broker.target
        self._sentinels = Sentinels(guard, broker) if broker.url.sentinel else None
        self._demoted: list[str] = []
        """The addresses that were last found not to be the primary, oldest first. They are dialled last."""
        self._seed = broker.url.nodes[0]
        self._default = self._seed
        self._owners: dict[int, Node] = {}
        self._idle: defaultdict[Node, list[Link]] = defaultdict(list)
        self._turns: defaultdict[Node, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MAX_LINKS))

    async def run(self, requests: Sequence[RedisRequest], permit: Permit | None = None) -> None:
        """Give each request its reply, within TIMEOUT. The requests of one node travel together."""
        deadline = asyncio.get_running_loop().time() + TIMEOUT
        if self._sentinels:
            try:
                primary = await self._sentinels.primary(deadline)
            except Refusal as refusal:
                for request in requests:
                    request.reply = refusal
                return
            if primary != self._seed:
                self._hang_up()
                self._idle.clear()
                self._turns.clear()
                self._seed = self._default = primary
        await self._route(requests, permit, deadline, ROUNDS)

    async def close(self) -> None:
        self._hang_up()
        if self._sentinels:
            await self._sentinels.close()

    def _hang_up(self) -> None:
        for links in self._idle.values():
            while links:
                links.pop().close()

    def _node(self, request: RedisRequest) -> Node:
        return self._owners.get(slot(request.key), self._default) if self._owners else self._default

    async def _route(
        self, requests: Sequence[RedisRequest], permit: Permit | None, deadline: float, rounds: int
    ) -> None:
        async def visit(node: Node, share: list[RedisRequest]) -> None:
            again = await self._send(node, share, permit, deadline)
            if again and rounds > 1 and asyncio.get_running_loop().time() < deadline:
                await self._route(again, permit, deadline, rounds - 1)

        shares = defaultdict(list)
        for request in requests:
            shares[self._node(request)].append(request)
        if len(shares) == 1:
            await visit(*shares.popitem())
        else:
            await asyncio.gather(*(visit(node, share) for node, share in shares.items()))

    async def _send(
        self, node: Node, requests: list[RedisRequest], permit: Permit | None, deadline: float
    ) -> list[RedisRequest]:
        """One round trip. Returns the requests that did not run and are worth sending again."""
        link, sent = None, False
        try:
            async with asyncio.timeout_at(deadline), self._turns[node]:
                commands = [request.command() for request in requests]
                link = await self._link(node)
                if permit and not permit():
                    raise NotPermitted
                sent = True
                replies = await link.exchange(commands)
                if any(_is_error(reply, _NOT_THE_PRIMARY) for reply in replies):
                    self._leave(link.address)
                else:
                    self._idle[node].append(link)
                    link = None
        except (Refusal, OSError) as error:
            refusal = error if isinstance(error, Refusal) else unavailable(self._target.label, error, sent)
            for request in requests:
                request.reply = refusal
            return requests if isinstance(error, OSError) and self._avoid(node) and not sent else []
        finally:
            if link:
                link.close()
        for request, reply in zip(requests, replies, strict=True):
            request.reply = reply
        return [
            request
            for request in requests
            if _is_error(request.reply, "NOSCRIPT") or self._follow(node, request)
        ]

    def _leave(self, address: str) -> None:
        """After a failover, the host name leads to another server than the open links do."""
        self._hang_up()
        self._demoted = [*(each for each in self._demoted if each != address), address][-MAX_NODES:]

    def _follow(self, node: Node, request: RedisRequest) -> bool:
        moved = isinstance(request.reply, ErrorReply) and _MOVED.fullmatch(request.reply.text)
        if not moved or len(self._turns) >= MAX_NODES:
            return False
        self.clustered = True
        self._owners[slot(request.key)] = (moved[1] or node[0], int(moved[2]))
        return True

    def _avoid(self, node: Node) -> bool:
        """Stop counting on a node that does not answer. Says whether there is another to ask."""
        self._owners = {number: owner for number, owner in self._owners.items() if owner != node}
        if self._default == node:
            self._default = next(iter(self._owners.values()), self._seed)
        return self._default != node

    async def _link(self, node: Node) -> Link:
        if self._idle[node]:
            if await (link := self._idle[node].pop()).is_alive():
                return link
            # The other idle links are probably dead too, and a ping on each would have to time out.
            self._hang_up()
        host, port = node
        # A node that is announced by its address shows the certificate of the Cluster's name.
        server_name = self._target.host if literal(host) else host
        rank = {address: index for index, address in enumerate(self._demoted)}
        addresses = sorted(await self._addresses(host), key=lambda address: rank.get(address, -1))
        link, url = await Link.open(self._broker, addresses, port, server_name), self._broker.url
        await link.log_in(self._target, url.user, url.password, url.database)
        return link

    async def _addresses(self, host: str) -> list[str]:
        target = self._target
        try:
            return await self._guard.resolve(target.namespace, host, target.label)
        except Refusal:
            # Nodes announce their Pods' addresses, which are open if the URL's headless Service lists them.
            for named, _ in self._broker.url.nodes if literal(host) else ():
                with suppress(Refusal):
                    if host in await self._guard.resolve(target.namespace, named, target.label):
                        return [host]
            raise
