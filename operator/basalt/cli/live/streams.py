"""Replies of the API server that are read as they come: watches and logs."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing

import aiohttp

from basalt.cluster import decoding
from basalt.cluster.client import Api, ApiError, Json, parse_reply

_CONNECT = 20


async def chunks(
    api: Api, path: str, query: Mapping[str, str], silence: float | None
) -> AsyncGenerator[bytes, None]:
    """The body of a GET. Raises `ApiError` if it is refused, breaks off, or is silent for that long."""
    server, timeout = api.login.credentials.server, aiohttp.ClientTimeout(connect=_CONNECT, sock_read=silence)
    try:
        async with (
            api.login.session() as session,
            session.get(server + path, params=query, timeout=timeout, allow_redirects=False) as response,
        ):
            if response.status != 200:
                await parse_reply(response.status, await response.read())
            async for chunk in response.content.iter_any():
                yield chunk
    except (aiohttp.ClientError, TimeoutError):
        raise ApiError(0, f"no reply from the API server at {server}") from None


async def events(
    api: Api, path: str, query: Mapping[str, str], seconds: int, silence: float
) -> AsyncGenerator[list[Json], None]:
    """The events of a watch that lasts so many seconds, as many at a time as have arrived."""
    query, rest = {**query, "watch": "true", "timeoutSeconds": str(seconds)}, b""
    async with aclosing(chunks(api, path, query, silence)) as received:
        async for chunk in received:
            *lines, rest = (rest + chunk).split(b"\n")
            if lines:
                yield [decoding.loads(line) for line in lines]
