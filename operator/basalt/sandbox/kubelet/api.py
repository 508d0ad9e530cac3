"""The stand-in's connection to the API server, which waits out restarts and overload."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import orjson

Json = dict[str, Any]

RETRY_SECONDS = 0.5
CONNECTION_ERRORS = (aiohttp.ClientError, TimeoutError)

log = logging.getLogger(__name__)


class Api:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def call(self, method: str, path: str, body: Json | None = None, **query: str) -> Json | None:
        """Retry until the server gives a verdict. None if it is a refusal, such as "not found"."""
        # A strategic patch merges conditions by type, which keeps the one that an eviction adds.
        media_type = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        data = None if body is None else orjson.dumps(body)
        while True:
            try:
                async with self._session.request(
                    method, path, params=query, data=data, headers={"Content-Type": media_type}
                ) as response:
                    status, content = response.status, await response.read()
            except CONNECTION_ERRORS as error:
                log.info("%s %s will be retried: %r", method, path, error)
            else:
                if status < 300:
                    answer: Json = orjson.loads(content)
                    return answer
                if status != 404:
                    log.warning("%s %s answered %d: %s", method, path, status, content.decode())
                if status < 500 and status != 429:
                    return None
            await asyncio.sleep(RETRY_SECONDS)

    async def watch(self, path: str, **query: str) -> AsyncIterator[Json]:
        """Yield events until the stream ends for any reason, 410 included. The caller then lists again."""
        try:
            async with self._session.get(
                path, params={"watch": "true", **query}, raise_for_status=True, read_bufsize=2**22
            ) as response:
                async for line in response.content:
                    event = orjson.loads(line)
                    if event["type"] == "ERROR":
                        return
                    yield event
        except (*CONNECTION_ERRORS, orjson.JSONDecodeError) as error:
            log.info("The watch broke: %r", error)
