"""Putting a list in a store, and telling when the list has become too slow to wait for."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, field

from basalt.api.selector import parse, selects
from basalt.cluster.client import Json
from basalt.cluster.store import Store

TURN = 0.005
"""How long a list may keep the event loop to itself."""
PATIENCE, ENOUGH = 10, 100
"""A list is slow once it has taken that many seconds over this many objects."""
LONGEST = 60
"""It is also slow once it has taken this long in all."""


@dataclass(slots=True)
class Progress:
    """How far a list has got."""

    began: float = field(default_factory=lambda: time.monotonic())
    advanced_at: float = 0
    version: int = 0
    """That of the first page. Later pages may be newer."""
    found: set[str] = field(default_factory=set)
    namespace: str | None = None
    """That of the last object. A list is in the order of its namespaces."""
    passed: set[str | None] = field(default_factory=set)
    """The namespaces that have been listed whole."""

    async def is_slow(self, listing: asyncio.Task[None]) -> bool:
        """Wait until the list has either ended or become slow."""
        while not listing.done():
            slow_at = min(max(self.began, self.advanced_at) + PATIENCE, self.began + LONGEST)
            if time.monotonic() >= slow_at:
                return True
            await asyncio.wait([listing], timeout=slow_at - time.monotonic())
        return False


async def one_ahead(pages: AsyncIterator[Json]) -> AsyncGenerator[Json, None]:
    """The same pages. The server works on the next one while the caller takes the last."""
    coming = asyncio.ensure_future(anext(pages, None))
    try:
        while page := await coming:
            coming = asyncio.ensure_future(anext(pages, None))
            yield page
    finally:
        coming.cancel()
        await asyncio.gather(coming, return_exceptions=True)


async def selected(pages: AsyncIterator[Json], label_selector: str | None) -> AsyncIterator[Json]:
    """The same pages, with only the objects that the selector matches."""
    terms = parse(label_selector)
    async for page in pages:
        page["items"] = [each for each in page["items"] if selects(terms, each["metadata"].get("labels", {}))]
        yield page


async def fill(
    store: Store, pages: AsyncIterator[Json], progress: Progress | None = None
) -> tuple[set[str], int]:
    """Put a list in a store. Gives the uids that it had, and its version."""
    progress, newest = progress or Progress(), store.newest
    try:
        async for page in pages:
            if not progress.version:
                progress.version = store.lists[pages] = int(page["metadata"]["resourceVersion"])
                if progress.version < newest:
                    store.rewind()
            items, turn_ends = page["items"], 0.0
            items.reverse()
            while items:  # Each object is freed as soon as the store has had it.
                if time.monotonic() > turn_ends:
                    await asyncio.sleep(0)
                    turn_ends = time.monotonic() + TURN
                body = items.pop()
                store.put(body, listed=True)
                progress.found.add(body["metadata"]["uid"])
                if body["metadata"]["namespace"] != progress.namespace:
                    progress.passed.add(progress.namespace)
                    progress.namespace = body["metadata"]["namespace"]
                if len(progress.found) % ENOUGH == 0:
                    progress.advanced_at = time.monotonic()
    finally:
        store.lists.pop(pages, None)
    return progress.found, progress.version
