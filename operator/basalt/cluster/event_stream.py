"""The body of a watch's response, made safe for kopf to parse."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import aiohttp

from basalt.cluster import decoding

READ_AHEAD = 128 * 1024
"""How many bytes of events a watch reads before it waits for the cache to take them."""


class EventStream:
    """Stands in for the response's `content`, which kopf reads with `iter_chunked`."""

    def __init__(self, content: aiohttp.StreamReader, caught_up: Callable[[], Awaitable[None]]) -> None:
        self._content, self._caught_up = content, caught_up

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        """Whole events only, none of them too deep. kopf asks again for one that was cut off."""
        rest, ahead = b"", 0
        try:
            async for chunk in self._content.iter_chunked(size):
                *events, rest = (rest + chunk).split(b"\n")
                for event in events:
                    yield (decoding.truncate(event) if decoding.is_too_deep(event) else event) + b"\n"
                if (ahead := ahead + len(chunk)) > READ_AHEAD:
                    ahead = 0
                    await self._caught_up()
        except aiohttp.ClientConnectionError as error:
            # aiohttp raises one shared error in every closed stream, and its traceback would grow for ever.
            error.__traceback__ = None
