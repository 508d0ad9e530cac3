"""Putting a list in a store, while the server works on the next page."""

import asyncio

from basalt.cluster.client import ApiError
from basalt.cluster.informer import Informer
from basalt.cluster.resources import JOBS
from basalt.cluster.store import Store
from basalt.runtime.cache.workloads import Callbacks


class Server:
    """Gives two pages of one object each, and then does what `end` does."""

    def __init__(self, end):
        self.end, self.log = end, []
        store = Store(Callbacks(lambda body: self.log.append(f"put {body['metadata']['uid']}"), None))
        self.informer = Informer(JOBS, None, None, store)

    async def pages(self, path, **_):
        try:
            for uid in "ab":
                self.log.append(f"ask {uid}")
                metadata = {"uid": uid, "namespace": "n", "resourceVersion": "1"}
                yield {"metadata": metadata, "items": [{"metadata": metadata}]}
            await self.end()
        finally:
            self.log.append("closed")

    def fill(self):
        return self.informer.list(self)


async def test_the_next_page_is_asked_for_before_the_last_is_stored():
    server = Server(lambda: asyncio.sleep(0.01))
    assert await server.fill()
    assert server.log == ["ask a", "ask b", "put a", "put b", "closed"]


async def test_a_later_page_that_fails_fails_the_list():
    async def expire():
        raise ApiError(410, "the continue token is too old")

    server = Server(expire)
    assert not await server.fill()
    assert "too old" in server.informer.error


async def test_a_list_that_is_cancelled_leaves_no_request_going():
    server = Server(asyncio.Event().wait)
    filling = asyncio.create_task(server.fill())
    while "put a" not in server.log:
        await asyncio.sleep(0)
    filling.cancel()
    await asyncio.wait([filling])
    assert server.log[-1] == "closed"


async def test_an_object_that_is_deleted_during_a_long_list_does_not_come_back():
    ending = asyncio.Event()
    server = Server(ending.wait)
    store, filling = server.informer.store, asyncio.create_task(server.fill())
    while not store.lists:
        await asyncio.sleep(0)
    server.informer.take({"metadata": {"uid": "b", "resourceVersion": "2"}}, deleted=True)
    for _ in range(3):
        store.age()
    ending.set()
    assert await filling
    assert "put a" in server.log and "put b" not in server.log
    assert not store.lists


async def test_those_who_wait_for_a_list_share_the_next():
    server = Server(lambda: asyncio.sleep(0.01))
    assert all(await asyncio.gather(*(server.fill() for _ in range(4))))
    assert server.log.count("ask a") == 2
