"""HTTP for one namespace: guarded, capped in time and size, with no redirect, proxy or cookie."""

import asyncio
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from basalt.api.reasons import Problem, Reason
from basalt.egress.destination import Destination
from basalt.egress.guard import Guard
from basalt.egress.refusal import NotPermitted, Permit, Refusal, unavailable


@dataclass(frozen=True, slots=True)
class Response:
    """An HTTP reply of any status. Only the status is safe to show."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


@dataclass(slots=True)
class _Attempt:
    permit: Permit | None
    sent: bool = False


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: Guard, namespace: str) -> None:
        self._guard = guard
        self._namespace = namespace

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.resolve(self._namespace, host)
        ]

    async def close(self) -> None:
        """The guard outlives the session."""


async def _on_connected(_session: aiohttp.ClientSession, context: SimpleNamespace, _event: object) -> None:
    """The last moment before the request is written."""
    attempt: _Attempt = context.trace_request_ctx
    if attempt.permit and not attempt.permit():
        raise NotPermitted
    attempt.sent = True


class Web:
    """A namespace's own pool, so that it never reuses a connection opened on another's verdict."""

    def __init__(self, guard: Guard, namespace: str) -> None:
        self._guard = guard
        trace = aiohttp.TraceConfig()
        trace.on_connection_create_end.append(_on_connected)
        trace.on_connection_reuseconn.append(_on_connected)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                resolver=_GuardedResolver(guard, namespace), use_dns_cache=False, limit=0
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "basalt"},
            timeout=aiohttp.ClientTimeout(),
            trace_configs=[trace],
            trust_env=False,
        )

    async def request(
        self,
        method: str,
        target: Destination,
        headers: Mapping[str, str],
        body: bytes | None,
        timeout: float,
        limit: int,
        permit: Permit | None,
    ) -> Response:
        attempt = _Attempt(permit)
        try:
            async with asyncio.timeout(timeout):
                # aiohttp asks no resolver about an IP address.
                await self._guard.resolve(target.namespace, target.host, target.label)
                async with self._session.request(
                    method,
                    target.url,
                    headers=headers,
                    data=body,
                    allow_redirects=False,
                    ssl=target.tls if target.url.scheme == "https" else True,
                    trace_request_ctx=attempt,
                ) as response:
                    return Response(response.status, response.headers, await _read(response, limit, target))
        except Refusal as refusal:
            # aiohttp repeats an idempotent request on a dead connection, so one may have gone out already.
            refusal.maybe_sent = attempt.sent
            raise
        except aiohttp.ClientConnectorError as error:
            raise unavailable(target.label, error.os_error, attempt.sent) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise unavailable(target.label, error, attempt.sent) from None

    async def close(self) -> None:
        await self._session.close()


async def _read(response: aiohttp.ClientResponse, limit: int, target: Destination) -> bytes:
    if not limit:
        return b""
    body = bytearray()
    async for chunk in response.content.iter_chunked(64 * 1024):
        body += chunk
        if len(body) > limit:
            message = f"the reply from {target.label} is larger than {limit} bytes"
            raise Refusal(Problem(Reason.LAUNCH_REFUSED, message))
    return bytes(body)
