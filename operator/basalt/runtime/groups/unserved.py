"""Telling a group across namespaces that the release in whose namespace it is does not serve that one.

Such a release does not watch the group, so without this the group would get no status at all.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from basalt.api.group import GroupStatus, dump
from basalt.api.reasons import Reason
from basalt.api.status.summary import Condition
from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import GROUPS
from basalt.core.groups.reach import Reach

POLL = 10


def _is_untold(body: Json) -> bool:
    """A status with a ledger is from another release, which does serve the group."""
    status = body.get("status") or {}
    is_told = "ledger" in status or status.get("observedGeneration") == body["metadata"]["generation"]
    return "namespaceSelector" in body.get("spec", {}) and not is_told


def _status(home: str, generation: int) -> bytes:
    message = (
        f"this release does not serve its own namespace, so the group does nothing; add {home} to namespaces"
    )
    conditions = [
        Condition("Ready", "False", Reason.OUT_OF_REACH, message, time.time(), generation),
        Condition("Stalled", "True", Reason.OUT_OF_REACH, message, time.time(), generation),
    ]
    return dump(GroupStatus(observed_generation=generation, conditions=conditions))


async def tell(api: Api, home: str) -> None:
    with suppress(ApiError):  # It is tried again. Roles that were written by hand may never allow it.
        for body in filter(_is_untold, await api.list(GROUPS.path(home))):
            metadata = body["metadata"]
            path, status = GROUPS.path(home, metadata["name"]), _status(home, metadata["generation"])
            await writes.replace_status(api, path, metadata["resourceVersion"], status)


async def keep_telling(api: Api, reach: Reach, leads: Callable[[], bool]) -> None:
    while reach.namespaces and reach.home not in reach.namespaces:
        await asyncio.sleep(POLL)
        if leads():
            await tell(api, reach.home)
