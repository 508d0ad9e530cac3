"""The one object through which actions and finders reach the network."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from basalt.api.actions.broker_url import AmqpUrl, BrokerUrl, RedisUrl
from basalt.api.actions.http import HEADER_VALUE, Endpoint
from basalt.api.actions.queue import Queue
from basalt.api.reasons import Problem, Reason
from basalt.api.secret import SecretKey
from basalt.core.identity import Owner
from basalt.egress.aws import AwsKeys
from basalt.egress.broker import Broker
from basalt.egress.destination import Destination, parse, read_ca, read_url
from basalt.egress.guard import Guard
from basalt.egress.identities import Accounts, Identities, Sts, WithIdentity
from basalt.egress.pool import Pool
from basalt.egress.redis import Redis
from basalt.egress.refusal import Permit, Refusal
from basalt.egress.secrets import Secrets, unusable
from basalt.egress.web import Response, Web

if TYPE_CHECKING:
    from basalt.egress.amqp import Amqp

IDLE = 90.0
"""Longer than a minute, so that the commonest cadence keeps its connection."""


class Egress:
    """Secrets, identities, the guard and pooled connections. Every method but `close` raises Refusal."""

    def __init__(
        self, guard: Guard, secrets: Secrets, accounts: Accounts | None = None, sts: Sts | None = None
    ) -> None:
        self.guard = guard
        self.secrets = secrets
        self._identities = Identities(accounts, sts or Sts(), self.request) if accounts else None
        self._webs: Pool[Web] = Pool()
        self._redises: Pool[Redis] = Pool()
        self._amqps: Pool[Amqp] = Pool()
        self._reaper: asyncio.Task[None] | None = None

    @property
    def identities(self) -> Identities:
        if self._identities is None:
            raise Refusal(Problem(Reason.IDENTITY_UNUSABLE, "only the operator can use an identity"))
        return self._identities

    async def target(
        self,
        namespace: str,
        url: str | None,
        url_from: SecretKey | None,
        schemes: Sequence[str] = ("http", "https"),
        ca_from: SecretKey | None = None,
    ) -> Destination:
        """Read and parse a spec's `url` or `urlFrom`, and its `caFrom`. Dials nothing."""
        text = await read_url(self.secrets, namespace, url, url_from)
        ca = await read_ca(self.secrets, namespace, ca_from)
        return Destination(namespace, parse(text, url_from, schemes), url_from, ca)

    async def endpoint(self, namespace: str, spec: Endpoint) -> tuple[Destination, dict[str, str]]:
        """The target of an HTTP spec, and its headers."""
        target = await self.target(namespace, spec.url, spec.url_from, ca_from=spec.ca_from)
        headers = dict(spec.headers or {})
        for name, source in (spec.headers_from or {}).items():
            headers[name] = await self.header(namespace, source)
        if "@" in target.url.raw_authority and "authorization" in map(str.lower, headers):
            raise target.unusable("has credentials, though an Authorization header is set too")
        return replace(target, header_sources=tuple((spec.headers_from or {}).values())), headers

    async def bearer(self, owner: Owner, spec: Endpoint, target: Destination) -> dict[str, str]:
        """The header with the token of a spec's identity. It is for `target`, the spec's own, alone."""
        token = await self.identities.token(owner, spec)
        await self._keep_off_the_internet(target)
        return {"Authorization": f"Bearer {token}"}

    async def keys(self, owner: Owner, spec: Queue, target: Destination) -> AwsKeys:
        """The same for the keys of its IAM role."""
        keys = await self.identities.keys(owner, spec)
        await self._keep_off_the_internet(target)
        return keys

    async def check(self, owner: Owner, spec: WithIdentity, target: Destination) -> None:
        """Ask the guard about a spec's target, and get the credentials of any identity. Sends it nothing."""
        if spec.identity:
            # An outage of STS or of DNS must not hide a fault that needs a person.
            results = await asyncio.gather(
                self.identities.check(owner, spec),
                self.resolve(target),
                self._keep_off_the_internet(target),
                return_exceptions=True,
            )
            if errors := [each for each in results if isinstance(each, BaseException)]:
                raise min(errors, key=_is_outage)
        else:
            await self.resolve(target)

    async def _keep_off_the_internet(self, target: Destination) -> None:
        if target.url.scheme == "http" and any(
            map(self.guard.leaves_the_cluster, await self.resolve(target))
        ):
            message = f"{target.label} is a public address, to which an identity goes only over TLS"
            raise Refusal(Problem(Reason.IDENTITY_UNUSABLE, message))

    async def header(self, namespace: str, source: SecretKey) -> str:
        """A Secret's value that is fit to send as a header."""
        value = await self.secrets.text(namespace, source)
        if not re.fullmatch(HEADER_VALUE, value):
            raise unusable(source, "has a line break or a control character, which no header may hold")
        return value

    async def resolve(self, target: Destination) -> list[str]:
        """The addresses to dial, as passed by the guard."""
        return await self.guard.resolve(target.namespace, target.host, target.label)

    async def reach(self, broker: Broker[BrokerUrl]) -> None:
        """Check that the guard passes at least one of a broker's hosts. Dials nothing."""
        target, refusals = broker.target, []
        for host, _ in broker.url.nodes:
            try:
                await self.guard.resolve(target.namespace, host, target.label)
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                return
        raise refusals[0]

    def distrust(self, target: Destination) -> None:
        """The backend refused the credentials: read their Secrets again next time."""
        for source in filter(None, (target.source, *target.header_sources)):
            self.secrets.drop(target.namespace, source.name)

    async def request(
        self,
        method: str,
        target: Destination,
        *,
        timeout: float,
        limit: int,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        permit: Permit | None = None,
    ) -> Response:
        """One HTTP request. `limit` caps the reply's body, after decompression; with 0 it is not read."""
        self._reap_later()
        with self._webs.use(target.namespace, None, lambda: Web(self.guard, target.namespace)) as web:
            reply = await web.request(method, target, headers or {}, body, timeout, limit, permit)
        if reply.status in (401, 403):
            self.distrust(target)
        return reply

    def redis(self, broker: Broker[RedisUrl]) -> AbstractContextManager[Redis]:
        """The client for a URL. A broker includes its namespace, so no two namespaces share one."""
        self._reap_later()
        return self._redises.use(broker.target.namespace, broker, lambda: Redis(self.guard, broker))

    def amqp(self, broker: Broker[AmqpUrl]) -> AbstractContextManager["Amqp"]:
        """The namespace's client for a RabbitMQ URL. The first call imports aiormq."""
        from basalt.egress.amqp import Amqp

        self._reap_later()
        return self._amqps.use(broker.target.namespace, broker, lambda: Amqp(self.guard, broker))

    async def close(self) -> None:
        if self._reaper:
            self._reaper.cancel()
            await asyncio.wait([self._reaper])
        if self._identities:
            await self._identities.close()
        await self._close_pools()
        await self.secrets.close()

    def _reap_later(self) -> None:
        self._reaper = self._reaper or asyncio.create_task(self._reap())

    async def _reap(self) -> None:
        while True:
            await asyncio.sleep(IDLE / 3)
            await self._close_pools(time.monotonic() - IDLE)

    async def _close_pools(self, idle_since: float | None = None) -> None:
        for pool in self._webs, self._redises, self._amqps:
            await pool.close(idle_since)


def _is_outage(error: BaseException) -> bool:
    return isinstance(error, Refusal) and error.problem.reason is Reason.BACKEND_UNAVAILABLE
