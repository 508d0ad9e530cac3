"""Running kopf on a thread and an event loop of its own.

There it takes no signals, and every task on the loop is its own, so that it can be ended whole.
"""

import asyncio
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import aiohttp
import kopf
import uvloop

from basalt.api import names
from basalt.cluster.client import Login
from basalt.cluster.resources import Resource
from basalt.cluster.store import Body

WATCH = 10
"""The server is asked to end each watch after this many seconds."""


class _NoDiffs(kopf.DiffBaseStorage):
    """kopf's default copies each object, and drops its events if an annotation of kopf's is no JSON."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        pass


@dataclass(frozen=True, slots=True)
class KopfThread:
    """`middleware` and `on_event` are called on kopf's thread."""

    login: Login
    selectors: Mapping[Resource, str | None]
    namespaces: Sequence[str]
    middleware: aiohttp.ClientMiddlewareType
    on_event: Callable[[Resource, Body, bool], object]
    """The last argument says whether the object was deleted."""

    async def run(self) -> str:
        """Until kopf gives up, and then say why. Cancelling this ends kopf and its thread."""
        os.environ.setdefault("POD_ID", "basalt")  # Without it kopf needs a user name, which the image lacks.
        stop = Future[None]()
        thread = ThreadPoolExecutor(1, "kopf")
        ended = asyncio.wrap_future(thread.submit(lambda: uvloop.run(self._operate(stop))))
        thread.shutdown(wait=False)
        try:
            return await asyncio.shield(ended)
        finally:
            stop.cancel()
            await asyncio.wait([ended])

    async def _operate(self, stop: Future[None]) -> str:
        # Its tasks leave errors behind whenever it exits, and the first of them is reported.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        async with self.login.session(self.middleware) as session:
            try:
                tasks = await kopf.spawn_tasks(
                    registry=self._registry(session),
                    settings=self._settings(),
                    standalone=True,
                    clusterwide=not self.namespaces,
                    namespaces=self.namespaces,
                )
                done, _ = await asyncio.wait(
                    [*tasks, asyncio.wrap_future(stop)], return_when="FIRST_COMPLETED"
                )
                return "; ".join(
                    repr(task.exception()) for task in done if not task.cancelled() and task.exception()
                )
            finally:
                # When one watcher fails, kopf abandons the others. Some of its tasks ignore a first cancel.
                while others := [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]:
                    for task in others:
                        task.cancel()
                    await asyncio.wait(others, timeout=0.1)

    def _registry(self, session: aiohttp.ClientSession) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()

        async def login(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(server=self.login.credentials.server, aiohttp_session=session)

        async def on_event(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
            self.on_event(param, event["object"], event["type"] == "DELETED")

        kopf.on.login(registry=registry)(login)
        for each in self.selectors:
            register = kopf.on.event(
                each.group, each.version, each.plural, registry=registry, id=str(each), param=each
            )
            register(on_event)
        return registry

    def _settings(self) -> kopf.OperatorSettings:
        settings = kopf.OperatorSettings()
        settings.process.ultimate_exiting_timeout = None
        settings.posting.enabled = False
        settings.scanning.disabled = True
        settings.queueing.idle_timeout = 0.05
        settings.persistence.diffbase_storage = _NoDiffs()
        # kopf removes its finalizer wherever it finds it, and the default one is another operator's.
        settings.persistence.finalizer = f"{names.GROUP}/unused"
        settings.networking.error_backoffs = itertools.repeat(0.5)
        settings.watching.server_timeout = WATCH
        settings.watching.inactivity_timeout = WATCH + 3
        for resource, selector in self.selectors.items():
            if selector:
                settings.watching.label_selectors[resource.group, resource.plural] = selector
        return settings
