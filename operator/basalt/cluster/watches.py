"""kopf's watches, supplying our informers.

kopf has no "synced" signal, never delivers a deletion that it missed, and exits on many errors. So it runs
under a supervisor, on a session of ours that sees its requests:

* Whenever kopf lists, we list too, and kopf's list is narrowed to match nothing. kopf would take many times
  as long over the objects, in pages of any size, and would fail on a page that holds one deep object.
* The server is asked to end each watch after `WATCH` seconds. One that ends on time has delivered
  everything up to then.
* A refused request fails only its informer. kopf is told of a lost connection, and asks again.

Informers and their stores are changed only on the main loop.
"""

import asyncio
import gc
import logging
import time
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar, cast

import aiohttp
from yarl import URL

from basalt.cluster import preflight
from basalt.cluster.client import Api, ApiError, parse_reply
from basalt.cluster.event_stream import EventStream
from basalt.cluster.informer import AFTER_A_REFUSAL, NOTHING, STALE, Informer, is_refusal
from basalt.cluster.kopf_thread import WATCH, KopfThread
from basalt.cluster.resources import KINDS, Resource
from basalt.cluster.store import Body

HEAD_START = 30
"""How long a watch waits for its list. The server keeps the events that it must replay for about 75 s."""

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Watches:
    def __init__(self, api: Api, informers: Sequence[Informer], namespaces: Sequence[str]) -> None:
        self._api, self._namespaces = api, namespaces
        self._informers = {informer.path: informer for informer in informers}
        self._prefix = URL(api.login.credentials.server).path.rstrip("/")
        self._loop = asyncio.get_running_loop()
        self._tasks = asyncio.TaskGroup()
        self._missing: set[Resource] = set()
        """The kinds that had no CRD at the last look."""

    async def run(self) -> None:
        """Keep the stores current."""
        async with self._tasks:
            for informer in self._informers.values():
                self._tasks.create_task(informer.run(self._api))
            while True:
                while not await self._look_for_crds() or self._missing >= set(KINDS.values()):
                    await asyncio.sleep(1)
                _log.warning("watch:restarting", extra={"error": await self._run_kopf()})
                await asyncio.sleep(0.5)
                gc.collect()  # It leaves cycles behind, and a replica seldom collects in full.

    async def _look_for_crds(self) -> bool:
        """Say whether the server answered."""
        try:
            missing = await preflight.missing_crds(self._api)
        except ApiError as error:
            for informer in self._informers.values():
                if not informer.in_sync:
                    informer.fail(error)
            return False
        for resource in missing - self._missing:
            _log.error("installation:incomplete", extra={"error": preflight.no_crd(resource)})
        self._missing = missing
        for informer in self._informers.values():
            if informer.resource in missing:
                informer.fail(ApiError(404, "not found"))
        return True

    async def _run_kopf(self) -> str:
        """Until it gives up or has to start again, and then say why."""
        missing = self._missing
        informers = [informer for informer in self._informers.values() if informer.resource not in missing]
        for informer in informers:
            informer.watched_at = time.monotonic()
        selectors = {informer.resource: informer.selector for informer in informers}
        thread = KopfThread(self._api.login, selectors, self._namespaces, self._observe, self._on_event)
        kopf = asyncio.create_task(thread.run())
        try:
            while not (await asyncio.wait([kopf], timeout=1))[0]:
                if missing and await self._look_for_crds() and missing - self._missing:
                    return "a CRD has been installed"  # kopf looks for them only as it starts.
                for informer in informers:
                    if informer.watched_at < time.monotonic() - STALE and not informer.listing.locked():
                        return f"kopf has stopped asking for {informer}"
            return kopf.result()
        finally:
            kopf.cancel()
            await asyncio.wait([kopf])

    async def _list(self, informer: Informer) -> bool:
        """Say whether kopf may go on to watch. A long list carries on beside the watch."""
        informer.gap_until = time.monotonic()
        listing = self._tasks.create_task(informer.list(self._api))
        await asyncio.wait([listing], timeout=HEAD_START)
        informer.watched_at = time.monotonic()
        return not listing.done() or listing.result()

    # What follows runs on kopf's thread.

    async def _on_main_loop(self, work: Coroutine[Any, Any, _T]) -> _T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _on_event(self, resource: Resource, body: Body, deleted: bool) -> None:
        informer = self._informers[resource.path(body["metadata"]["namespace"] if self._namespaces else None)]
        self._loop.call_soon_threadsafe(informer.take, body, deleted)

    async def _observe(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        informer = self._informers.get(request.url.path.removeprefix(self._prefix))
        if informer is None:
            return await send(request)
        began = informer.watched_at = time.monotonic()
        listing = "watch" not in request.url.query
        if listing:
            request.url = request.url.update_query(NOTHING)
        response = await send(request)
        refused = is_refusal(response.status)
        if listing and (response.ok or refused):
            await response.read()
            # kopf will watch from its own list's version, so ours must not be older. Ours reports a refusal.
            if not await self._on_main_loop(self._list(informer)) and not refused:
                raise aiohttp.ClientConnectionError
        elif refused:
            try:
                await parse_reply(response.status, await response.read())
            except ApiError as error:
                self._loop.call_soon_threadsafe(informer.fail, error)
        elif response.ok:
            self._follow(informer, response, began + WATCH - 0.5)
        if refused:
            await asyncio.sleep(AFTER_A_REFUSAL)
            raise aiohttp.ClientConnectionError
        return response

    def _follow(self, informer: Informer, response: aiohttp.ClientResponse, on_time: float) -> None:
        def ended() -> None:
            if time.monotonic() > on_time:
                self._loop.call_soon_threadsafe(informer.prove_by_watch, on_time)

        response.content.on_eof(ended)
        events = EventStream(response.content, lambda: self._on_main_loop(asyncio.sleep(0)))
        response.content = cast(aiohttp.StreamReader, events)
