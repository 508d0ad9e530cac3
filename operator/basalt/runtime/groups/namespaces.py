"""Reading the labels of namespaces. Nothing is read unless a group's `namespaceSelector` needs them.

A Role can allow a `get` of its own namespace, but no list and no watch. So a release that serves only some
namespaces gets each of them, and both kinds of release poll.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from basalt.cluster.client import Api, ApiError
from basalt.cluster.informer import STALE, is_refusal
from basalt.cluster.resources import NAMESPACES
from basalt.runtime.groups.members import Groups

POLL = 5
PAUSE = 0.25
"""The least time between two reads. A namespace whose labels are not known brings the next one forward."""

_log = logging.getLogger(__name__)


class NamespaceReader:
    def __init__(self, api: Api, groups: Groups, clock: Callable[[], float] = time.monotonic) -> None:
        self._api, self._groups, self._clock = api, groups, clock
        self._failing_since: float | None = None

    async def _list(self, wanted: set[str], found: dict[str, Mapping[str, str]]) -> None:
        listed: dict[str, Mapping[str, str]] = {each: {} for each in wanted}  # One may have been deleted.
        async for page in self._api.pages(NAMESPACES.path()):
            listed |= {each["metadata"]["name"]: each["metadata"].get("labels", {}) for each in page["items"]}
        found |= listed

    async def _get_each(self, wanted: set[str], found: dict[str, Mapping[str, str]]) -> None:
        failure = None
        for name in sorted(wanted):
            try:
                body = await self._api.get(NAMESPACES.path(name=name))
                found[name] = body["metadata"].get("labels", {}) if body else {}
            except ApiError as error:
                if not is_refusal(error.status):
                    raise
                failure = error
        if failure:
            raise failure

    async def read(self) -> bool:
        """Say whether it worked. Objects wait for their labels, unless it is refused or keeps failing."""
        groups, unreadable = self._groups, None
        found: dict[str, Mapping[str, str]] = {}
        try:
            if wanted := groups.namespaces_to_read():
                await (self._get_each if groups.reach.namespaces else self._list)(wanted, found)
            self._failing_since = None
        except ApiError as error:
            self._failing_since = self._failing_since or self._clock()
            lasts = is_refusal(error.status) or self._clock() >= self._failing_since + STALE
            unreadable = groups.reach.unreadable or (str(error) if lasts else None)
        if unreadable and not groups.reach.unreadable:
            _log.warning("namespaces:unreadable", extra={"error": unreadable})
        groups.put_namespaces(found, unreadable)
        return self._failing_since is None

    async def run(self) -> None:
        wanted = asyncio.Event()
        self._groups.on_unknown_namespace = wanted.set
        while True:
            wanted.clear()
            await self.read()
            await asyncio.sleep(PAUSE)
            with suppress(TimeoutError):
                await asyncio.wait_for(wanted.wait(), POLL)
