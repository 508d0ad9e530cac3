"""What keeps one store current, and the proof that it is.

A list is such a proof, and so is a watch that ends on time, or that reaches the server's present version.
A watch that has started afresh proves nothing until a list has covered the gap before it.
An informer with no proof for `RELIST` seconds is listed again, and one with none for `STALE` is out of sync.

One namespace can make a list of all namespaces take minutes. Such a list is therefore given up, and the rest
is listed one namespace at a time. A namespace that is slow there too is set apart: it gets an informer of its
own, which shares the store and the watch. The first informer speaks for all other namespaces meanwhile.
"""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from basalt.cluster import preflight
from basalt.cluster.client import Api, ApiError
from basalt.cluster.listing import Progress, fill, one_ahead, selected
from basalt.cluster.resources import CUSTOM, Resource
from basalt.cluster.store import Body, Store

STALE = 38
RELIST = 22
CATCH_UP = 8
"""For this long before that, the watch is given the chance to prove itself."""
AFTER_A_REFUSAL = 2
SIDE_BY_SIDE, BRIEFLY = 4, 5
"""That many namespaces are listed at once, and one that takes more than this many seconds is set apart."""
POLL = 1
NOTHING = {"fieldSelector": "metadata.name=-,metadata.namespace=default"}
"""Narrows a list to its version. Without the namespace, the server may read every object to find none."""

_log = logging.getLogger(__name__)


def is_refusal(status: int) -> bool:
    """Whether the server's answer will stand until a person acts, as for a lost permission or CRD."""
    return 400 <= status < 500 and status not in (408, 410, 429)


async def _end(task: asyncio.Task[Any]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


@dataclass(eq=False)
class Informer:
    """One resource in one namespace, or in all."""

    resource: Resource
    namespace: str | None
    selector: str | None
    store: Store
    current_at: float = -math.inf
    """The store has everything up to this moment, on the monotonic clock."""
    proved_at: float = -math.inf
    listed_at: float = -math.inf
    """When the latest whole list began."""
    gap_until: float = -math.inf
    """The watch has started afresh, and will not deliver what happened before this moment."""
    watched_at: float = 0
    position: int = 0
    """The version of the latest event that a watch delivered."""
    listing: asyncio.Lock = field(default_factory=asyncio.Lock)
    error: str | None = None
    refused: bool = False
    no_crd: bool = False
    slow: bool = False
    """Its list has been slow, and it has not been in sync since."""
    apart: dict[str, "Informer"] = field(default_factory=dict)
    """The namespaces that have been set apart. Nothing that this informer says holds for them."""
    _tasks: asyncio.TaskGroup = field(default_factory=asyncio.TaskGroup)

    def __str__(self) -> str:
        return f"{self.resource} in namespace {self.namespace}" if self.namespace else str(self.resource)

    @property
    def about(self) -> dict[str, object]:
        return {"resource": str(self.resource), "namespace": self.namespace}

    @property
    def in_sync(self) -> bool:
        return time.monotonic() < self.current_at + STALE

    @property
    def incomplete(self) -> bool:
        """Its first list is slow, so the store may have only some of the objects."""
        return self.slow and self.listed_at == -math.inf

    @property
    def path(self) -> str:
        return self.resource.path(self.namespace)

    def prove(self, current_at: float) -> None:
        self.current_at, self.proved_at = max(self.current_at, current_at), time.monotonic()
        self.error, self.refused, self.no_crd = None, False, False
        self.slow &= not self.in_sync

    def prove_by_watch(self, current_at: float) -> None:
        for each in (self, *self.apart.values()):
            if each.listed_at >= self.gap_until:
                each.prove(current_at)

    def fail(self, error: ApiError) -> None:
        known, refused = self.error is not None, is_refusal(error.status)
        no_crd = error.status == 404 and self.resource in CUSTOM
        self.error = preflight.no_crd(self.resource) if no_crd else f"cannot watch {self}: {error}"
        if not known or refused != self.refused:
            _log.warning("watch:failed", extra={**self.about, "error": self.error})
        self.refused = refused
        if refused:  # An outage says nothing about the CRD.
            self.no_crd, self.slow = no_crd, False

    def take(self, body: Body, deleted: bool) -> None:
        (self.store.remove if deleted else self.store.put)(body)
        self.position = int(body["metadata"]["resourceVersion"])

    async def list(self, api: Api) -> bool:
        asked = time.monotonic()
        async with self.listing:
            if self.listed_at > asked:  # Several were waiting for a long list, and one serves them all.
                return True
            progress = Progress()
            whole = asyncio.create_task(self._list_whole(api, progress))
            try:
                if slow := await progress.is_slow(whole):
                    self._note_slow()
                await (self._go_round(api, whole, progress) if slow and not self.namespace else whole)
            except ApiError as error:
                self.fail(error)
                return False
            finally:
                await _end(whole)
            self._note_listed(progress.began)
            return True

    def _note_listed(self, began: float) -> None:
        self.listed_at = max(self.listed_at, began)
        self.prove(began)

    def _note_slow(self) -> None:
        if not self.slow:
            _log.warning("watch:slow", extra=self.about)
        self.slow = True

    async def _list_whole(self, api: Api, progress: Progress) -> None:
        # What a persistent list loses in consistency, the watch beside it makes up for.
        ask = partial(api.pages, self.path, persistent=True, begin_small=self.slow)
        if self.slow and self.namespace:  # To fill a page by a selector, the server reads all that it skips.
            pages = selected(ask(), self.selector)
        else:
            pages = ask(labelSelector=self.selector)
        async with aclosing(one_ahead(pages)) as ahead:
            self.store.complete(self.namespace, *await fill(self.store, ahead, progress))
        for each in self.apart.values():
            each._note_listed(progress.began)

    async def _go_round(self, api: Api, whole: asyncio.Task[None], progress: Progress) -> None:
        """Finish a slow list of all namespaces one namespace at a time, unless it ends by itself first."""
        finding = asyncio.create_task(self._find_namespaces(api, whole, progress))
        try:
            await asyncio.wait([whole, finding], return_when=asyncio.FIRST_COMPLETED)
            if whole.done() and not whole.exception():
                return
            namespaces, version = await finding
        finally:
            await _end(finding)
        await _end(whole)
        left = sorted((namespaces | self.store.namespaces) - progress.passed - self.apart.keys())
        for first in range(0, len(left), SIDE_BY_SIDE):
            await self._list_briefly(api, left[first : first + SIDE_BY_SIDE])
        self.store.complete(None, progress.found, progress.version or version, but={*left, *self.apart})

    async def _find_namespaces(
        self, api: Api, whole: asyncio.Task[None], progress: Progress
    ) -> tuple[set[str], int]:
        """Those that have objects, and a version that the answer covers. It tries while the list goes on."""
        version = progress.version
        while True:
            # Leaving out the likely culprits spares the server their metadata, which can be large too.
            known = {*self.apart, *filter(None, [progress.namespace])}
            others = ",".join(f"metadata.namespace!={each}" for each in sorted(known))
            try:
                version = version or await self._present(api)
                found = await api.namespaces(
                    self.path, version, labelSelector=self.selector, fieldSelector=others
                )
            except ApiError:
                if (await asyncio.wait([whole], timeout=BRIEFLY))[0]:
                    raise
            else:
                return found | known, version

    async def _list_briefly(self, api: Api, namespaces: Sequence[str]) -> None:
        """List each of these, or else set it apart."""
        parts = [
            Informer(
                self.resource, each, self.selector, self.store, self.current_at, listed_at=self.listed_at
            )
            for each in namespaces
        ]
        began, lists = time.monotonic(), {self._tasks.create_task(part.list(api)): part for part in parts}
        done, _ = await asyncio.wait(lists, timeout=BRIEFLY)
        for namespace, (listing, part) in zip(namespaces, lists.items(), strict=True):
            if listing not in done:
                part._note_slow()
                self.apart[namespace] = part
                self._tasks.create_task(self._keep_apart(api, namespace, listing, began))
        if error := next(filter(None, (lists[each].error for each in done)), None):
            raise ApiError(0, error)

    async def _keep_apart(self, api: Api, namespace: str, listing: asyncio.Task[bool], began: float) -> None:
        """Until the namespace's view is as good as that of the others."""
        part = self.apart[namespace]
        while self.listing.locked() or part.listed_at < self.gap_until or part.current_at < self.current_at:
            # A list from before the watch started afresh can no longer make the view current.
            if began < self.gap_until or (listing.done() and (part.error or part._is_overdue(RELIST))):
                await _end(listing)
                began, listing = time.monotonic(), self._tasks.create_task(part.list(api))
            await asyncio.sleep(POLL)
        del self.apart[namespace]
        listing.cancel()

    async def _present(self, api: Api) -> int:
        return int((await api.request("GET", self.path, query=NOTHING))["metadata"]["resourceVersion"])

    async def _await_watch(self, api: Api) -> None:
        """A saturated server cuts busy watches short, and a list is the last thing that it needs."""
        began, position = time.monotonic(), self.position
        try:
            async with asyncio.timeout(self.proved_at + RELIST - began):
                present = await self._present(api)
                while self.position <= position or self.position < present:
                    await asyncio.sleep(0.1)
        except (ApiError, TimeoutError):
            return
        self.prove_by_watch(began)

    def _is_overdue(self, after: float) -> bool:
        return time.monotonic() >= self.proved_at + after and not self.listing.locked()

    async def run(self, api: Api) -> None:
        """List again whenever a proof is overdue, and look after the namespaces that are set apart."""
        async with self._tasks:
            await self._audit(api)

    async def _audit(self, api: Api) -> None:
        await asyncio.sleep(RELIST)  # kopf is about to list, and a second list would hold its watch up.
        while True:
            if self._is_overdue(RELIST - CATCH_UP) and not self._is_overdue(RELIST):
                await self._await_watch(api)
            if self._is_overdue(RELIST):
                await self.list(api)
            pause = AFTER_A_REFUSAL if self.refused else 1
            await asyncio.sleep(max(self.proved_at + RELIST - CATCH_UP - time.monotonic(), pause))
