"""Raw JSON over aiohttp. Typed models would cost five times as much, and refuse fields they don't know."""

import asyncio
import math
import re
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import orjson
from aiohttp.http import HttpProcessingError

from basalt.cluster import decoding
from basalt.cluster.credentials import Credentials, NoCluster

Json = dict[str, Any]
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
USER_AGENT = "basalt"
"""The API server also takes this as the name of the field manager."""
PAGE = 500
FIRST_PAGE = 10
"""A server may decode the first page from etcd, and then serve the others from its cache."""
PAGE_BYTES = 512 * 1024
"""What a page should weigh, as it takes ten times that once parsed.

None is read past twice this, unless it holds a single object.
"""
PAGE_RETRIES, PAGE_RETRY_PAUSE = 3, 1
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_UNPAGED_TIMEOUT = aiohttp.ClientTimeout(total=60)
_NAMESPACE = re.compile(rb'"namespace": ?"([a-z0-9-]{1,63})"')
_OVERLAP = 100
"""More bytes than that pattern can match."""
_RELOAD_PAUSE = 1
_REREAD_PAUSE = 10
"""Credentials that are due but not refused are read at most this often, as when the last reading failed."""


class ApiError(Exception):
    """The API server refused a request, or gave no answer, in which case `status` is 0."""

    def __init__(self, status: int, message: str, sent: bool = True, *, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """As the server names it, such as AlreadyExists or Conflict."""
        self.maybe_sent = sent and (status == 0 or status >= 500)
        """The request may have taken effect all the same."""
        self.continuation: str | None = None
        """For a list that has expired, the token with which it can go on at a newer version."""


class _TimedOut(ApiError):
    pass


class _TooLong(ApiError):
    pass


class Login:
    """Holds the credentials for sessions on any thread, and reads them again when they are old or refused."""

    def __init__(self, load: Callable[[], Credentials]) -> None:
        self.credentials = load()
        self._load = load
        self._loaded_at = -math.inf
        self._due = time.monotonic() + self.credentials.fresh_for
        self._lock = threading.Lock()

    def _renew(self, used: Credentials) -> None:
        with self._lock:
            if self.credentials is used and time.monotonic() > self._loaded_at + _RELOAD_PAUSE:
                try:
                    with suppress(NoCluster):
                        self.credentials = (used.reread or self._load)()
                        self._due = time.monotonic() + max(self.credentials.fresh_for, _REREAD_PAUSE)
                finally:
                    self._loaded_at = time.monotonic()

    async def _refused(self, used: Credentials) -> None:
        # Waiting for a renewal that is under way would hold a thread for each refused request.
        if not self._lock.locked():
            await asyncio.to_thread(self._renew, used)

    async def __call__(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Sign a request, as an aiohttp middleware."""
        credentials = self.credentials
        if time.monotonic() > self._due and not self._lock.locked():
            self._due = time.monotonic() + _REREAD_PAUSE
            # The request goes ahead with the old ones, so that a slow exec plugin cannot cost the Lease.
            threading.Thread(target=self._renew, args=[credentials], daemon=True).start()
        if credentials.authorization:
            request.headers["Authorization"] = credentials.authorization
        try:
            response = await send(request)
        except aiohttp.ClientSSLError:  # The cluster's CA may have been replaced.
            await self._refused(credentials)
            raise
        if response.status == 401:
            await self._refused(credentials)
        return response

    def session(self, *middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        login = self

        class Request(aiohttp.ClientRequest):
            """Takes the TLS settings of the moment, as a client certificate may be renewed too."""

            def __init__(self, *args: Any, **options: Any) -> None:
                current = login.credentials
                options.update(ssl=current.tls, server_hostname=current.server_name)
                super().__init__(*args, **options)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=80),
            headers={"User-Agent": USER_AGENT},
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.credentials.proxy,
            request_class=Request,
            middlewares=(*middlewares, self),
        )


class Api:
    """A pool of connections to the API server. Every method raises `ApiError`, and repeats no write."""

    def __init__(self, login: Login, timeout: float = 20) -> None:
        self.login = login
        self._session = login.session()
        self._timeout = aiohttp.ClientTimeout(total=timeout)

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str] | None = None,
        media_type: str = "application/json",
    ) -> Json:
        return await parse_reply(*await self._exchange(method, path, body, query, media_type))

    async def _exchange(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str] | None = None,
        media_type: str = "application/json",
        longest: float = math.inf,
    ) -> tuple[int, bytes]:
        data = None if body is None else orjson.dumps(body)
        async with self._open(
            method, path, query, {"Content-Type": media_type}, self._timeout, data
        ) as reply:
            chunks = []
            while chunk := await reply.content.readany():
                chunks.append(chunk)
                if reply.content.total_bytes > longest:
                    raise _TooLong(0, "the API server's reply is too long")
            return reply.status, b"".join(chunks)

    @asynccontextmanager
    async def _open(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: Mapping[str, str],
        limit: aiohttp.ClientTimeout,
        data: bytes | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        server = self.login.credentials.server
        if self._session.closed:
            raise ApiError(0, "this process is stopping", sent=False)
        try:
            async with self._session.request(
                method,
                server + path,
                params=query,
                data=data,
                headers={**headers, "Accept-Encoding": "identity"},
                timeout=limit,
                allow_redirects=False,
            ) as response:
                yield response
        except aiohttp.ClientProxyConnectionError as error:
            proxy = f"{error.host}:{error.port}"
            raise ApiError(
                0, f"cannot connect to {proxy}, the proxy for {server}: {error.os_error}", False
            ) from None
        except aiohttp.ClientHttpProxyError as error:
            raise ApiError(0, f"the proxy for {server} answered {error.status}", False) from None
        except aiohttp.ClientConnectorError as error:
            raise ApiError(
                0, f"cannot connect to the API server at {server}: {error.os_error}", False
            ) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = _TimedOut if isinstance(error, TimeoutError) else ApiError
            raise failure(0, f"no reply from the API server at {server}") from None

    async def open_connections(self, count: int) -> None:
        """Have that many in the pool, so that the requests to come need no TLS handshake. Raises nothing."""
        await asyncio.gather(*(self.request("GET", "/version") for _ in range(count)), return_exceptions=True)

    async def get(self, path: str) -> Json | None:
        """The object, or None if there is none."""
        try:
            return await self.request("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(
        self, path: str, *, persistent: bool = False, begin_small: bool = False, **selectors: str | None
    ) -> AsyncIterator[Json]:
        """A list, a page at a time. The selectors are `labelSelector` and `fieldSelector`.

        The server counts a page in objects, whatever their size. So each page is sized by the one before,
        and one that turns out too long or too slow is dropped and asked for again with fewer objects.

        A `persistent` list does not give up what it has read. It asks again for a page that failed, and it
        goes on at a newer version if its own expires. Any other list is consistent.
        """
        query = {name: value for name, value in selectors.items() if value}
        limit, ceiling, failures = 1 if begin_small else FIRST_PAGE, PAGE, 0
        while True:
            longest = 2 * PAGE_BYTES if limit > 1 else math.inf
            try:
                status, content = await self._exchange(
                    "GET", path, query=query | {"limit": str(limit)}, longest=longest
                )
                page = await parse_reply(status, content)
            except ApiError as error:
                begun = "continue" in query
                # A server that is silent about the first few objects is not held up by their size.
                if limit > 1 and (isinstance(error, _TooLong) or (isinstance(error, _TimedOut) and begun)):
                    limit = ceiling = max(limit // 8, 1)
                    continue
                failures += 1
                if not (persistent and begun and failures <= PAGE_RETRIES):
                    raise
                if error.continuation:
                    query["continue"] = error.continuation
                elif error.status in (0, 429) or error.status >= 500:
                    await asyncio.sleep(PAGE_RETRY_PAUSE)
                else:
                    raise
                continue
            failures = 0
            ceiling = min(2 * ceiling, PAGE)
            if page["items"]:
                limit = min(max(len(page["items"]) * PAGE_BYTES // len(content), 1), ceiling)
            query["continue"] = page["metadata"].get("continue")
            yield page
            if not query["continue"]:
                return
            del page, content

    async def namespaces(self, path: str, version: int, **selectors: str | None) -> set[str]:
        """The namespaces that have such objects, at that version or a later one. It may name a few more.

        Only a list with no pages is sure to come from the server's watch cache, where it costs little even
        beside large objects. It may then be of any length, so it is searched as it arrives and never parsed.
        """
        query = {name: value for name, value in selectors.items() if value}
        query |= {"resourceVersion": str(version), "resourceVersionMatch": "NotOlderThan"}
        found, text = set[bytes](), b""
        async with self._open("GET", path, query, {"Accept": _METADATA_ONLY}, _UNPAGED_TIMEOUT) as reply:
            if reply.status != 200:
                await parse_reply(reply.status, await reply.read())
            while chunk := await reply.content.readany():
                text = text[-_OVERLAP:] + chunk
                found.update(_NAMESPACE.findall(text))
        if not text.rstrip().endswith(b"}"):
            raise ApiError(0, "the API server answered with no JSON")
        return {each.decode() for each in found}

    async def watch(self, path: str, name: str, version: str, seconds: int) -> AsyncGenerator[Json, None]:
        """One small object as it changes after a version. A refusal or a failure only ends the stream."""
        query = {"watch": "1", "fieldSelector": f"metadata.name={name}", "resourceVersion": version}
        with suppress(aiohttp.ClientError, HttpProcessingError, TimeoutError, ValueError):
            async with self._session.get(
                self.login.credentials.server + path,
                params=query | {"timeoutSeconds": str(seconds)},
                timeout=aiohttp.ClientTimeout(total=seconds + 1),
                raise_for_status=True,
            ) as response:
                async for line in response.content:
                    if (event := orjson.loads(line)).get("type") == "MODIFIED":
                        yield event["object"]

    async def list(self, path: str, **selectors: str | None) -> list[Json]:
        return [
            item
            async for page in self.pages(path, persistent=False, begin_small=False, **selectors)
            for item in page["items"]
        ]


async def parse_reply(status: int, content: bytes) -> Json:
    try:
        answer: Json = orjson.loads(content)
    except orjson.JSONDecodeError:
        answer = {}
        with suppress(orjson.JSONDecodeError):  # Perhaps it is only too deep. Mending that is slow.
            answer = await asyncio.to_thread(decoding.loads, content)
    if status >= 300 or not answer:
        message = answer.get("message") or f"the API server answered {status}"
        if status < 300:
            raise ApiError(0, f"{message}, but with no JSON")
        error = ApiError(status, message, reason=answer.get("reason", ""))
        if status == 410:
            error.continuation = answer.get("metadata", {}).get("continue")
        raise error
    return answer
