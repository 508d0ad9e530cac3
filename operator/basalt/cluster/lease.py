"""Leader election on a Lease. It limits duplicate attempts; run identity is what prevents duplicates.

No two clocks are compared. The leader counts its claim from the moment that it *sent* its last renewal, and
gives it up a second early. A standby counts from the moment that it *saw* the Lease last change.

A short Lease gives a quick failover, but could not be renewed in time on a server that is struggling. So the
holder lengthens it while its own requests are slow, and standbys go by the length that the Lease states.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from datetime import UTC, datetime

from basalt.api.instant import instant
from basalt.api.names import OPERATOR_LABELS
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import LEASES
from basalt.core.state import Handover

DURATION = 6
LONGEST_DURATION = 30
ROUND_TRIPS = 8
"""The Lease lasts at least this many of the slowest recent requests."""
MARGIN = 1
RENEW = 1.0
POLL = 0.25
WATCH = 60


_log = logging.getLogger(__name__)


def _micro_time() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Lease:
    def __init__(self, api: Api, namespace: str, name: str, identity: str) -> None:
        """`api` should be the Lease's alone, so that a renewal never queues behind other work."""
        self._api, self.namespace, self.name, self.identity = api, namespace, name, identity
        self._record: Json | None = None
        self._seen_at = -math.inf
        self._failing = False
        self._released = asyncio.Event()
        self._latencies = deque([0.0], maxlen=6)
        self.expires = -math.inf
        """On the monotonic clock."""
        self.term: Handover | None = None
        """A new one for each unbroken time as leader."""
        self.annotations: dict[str, str] = {}
        """Written with each renewal."""

    @property
    def acquired(self) -> str | None:
        """The `acquireTime` that others see, while this replica leads."""
        return self._spec().get("acquireTime") if self.is_held() else None

    def is_held(self) -> bool:
        return time.monotonic() < self.expires

    async def run(
        self,
        in_sync_until: Callable[[], float],
        changed: Callable[[], None],
        taken: Callable[[], Awaitable[None]],
    ) -> None:
        """Take the Lease when it is free and keep it, but never past the time that the view is good for.

        `taken` is awaited when others can see that the Lease is ours, and before the term begins.
        """
        while True:
            began = time.monotonic()
            try:
                if not self._is_ours():
                    await self._read()
                if in_sync_until() > time.monotonic() and (self._is_ours() or self._is_free()):
                    await self._write(in_sync_until, taken)
                    changed()
                self._failing = False
            except ApiError as error:
                # The holder may be as cut off as we are, so it gets its full time once the server is back.
                self._seen_at = time.monotonic()
                replaced = error.status == 404 and "metadata" in (self._record or ())
                if error.status == 409 or replaced:
                    self._record = self._record and {**self._record, "stale": True}
                    if self.is_held():
                        continue
                elif not self._failing:
                    self._failing = True
                    _log.warning("lease:unreachable", extra={"error": str(error)})
            pause = RENEW if self._is_ours() and not self._failing else POLL
            with suppress(TimeoutError):
                async with asyncio.timeout(began + pause - time.monotonic()):
                    await self._released.wait()
            self._released.clear()

    async def watch_for_release(self) -> None:
        """Cut a standby's pause short when the holder lets go. Without this, the next poll finds that."""
        path = LEASES.path(self.namespace)
        while True:
            version = (self._record or {}).get("metadata", {}).get("resourceVersion")
            if version and not self._is_ours():
                async with aclosing(self._api.watch(path, self.name, version, WATCH)) as changes:
                    async for record in changes:
                        if self._is_ours():
                            break
                        if not record.get("spec", {}).get("holderIdentity"):
                            self._released.set()
            await asyncio.sleep(RENEW if version else POLL)

    def _spec(self) -> Json:
        return self._record.get("spec", {}) if self._record else {}

    def _is_ours(self) -> bool:
        fresh = self._record is not None and "stale" not in self._record
        return fresh and self._spec().get("holderIdentity") == self.identity

    def _is_free(self) -> bool:
        spec = self._spec()
        expiry = self._seen_at + spec.get("leaseDurationSeconds", DURATION)
        return not spec.get("holderIdentity") or time.monotonic() >= expiry

    def _duration(self) -> int:
        return min(max(math.ceil(ROUND_TRIPS * max(self._latencies)), DURATION), LONGEST_DURATION)

    async def _request(self, method: str, name: str | None, body: Json | None = None) -> Json:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._duration() / 2):  # Time enough is left to try a new connection.
                return await self._api.request(method, LEASES.path(self.namespace, name), body)
        except TimeoutError:
            raise ApiError(0, "no reply from the API server") from None
        finally:
            self._latencies.append(time.monotonic() - began)

    async def _read(self) -> None:
        began, before = time.monotonic(), self._spec()
        try:
            record = await self._request("GET", self.name)
        except ApiError as error:
            if error.status != 404:
                raise
            record = None
        # If someone has deleted the Lease, its holder still gets its time.
        self._record = record or (self._record and {"spec": before})
        took = time.monotonic() - began
        if self._spec() != before:
            self._seen_at = began + took
        elif took > RENEW:
            self._seen_at += took  # A server this slow is slow for the holder too.
        if not self._is_ours():
            self.expires = -math.inf

    async def _write(self, in_sync_until: Callable[[], float], taken: Callable[[], Awaitable[None]]) -> None:
        before, ours, sent = self._spec(), self._is_ours(), time.monotonic()
        spec = {**before, "holderIdentity": self.identity, "leaseDurationSeconds": self._duration()}
        until = sent + spec["leaseDurationSeconds"] - MARGIN
        self.expires = min(self.expires, until)  # A shorter Lease may land even if no reply comes.
        spec["renewTime"] = _micro_time()
        if not (ours and self.is_held()):
            spec["acquireTime"] = spec["renewTime"]
        if not ours:
            spec["leaseTransitions"] = before.get("leaseTransitions", -1) + 1
        await self._store(spec)
        if not self.is_held():
            with suppress(TimeoutError):
                async with asyncio.timeout(RENEW):
                    await taken()
            now = time.time()
            last_seen = instant(before["renewTime"]) if before.get("renewTime") else 0
            lasted = before.get("leaseDurationSeconds", DURATION) if before.get("holderIdentity") else 0
            last_launch = last_seen + lasted if last_seen else now
            self.term = Handover(now, min(last_seen, now), min(last_launch, now))
        self.expires = min(until, in_sync_until())

    async def _store(self, spec: Json) -> None:
        metadata = self._record.get("metadata") if self._record else None
        stored: Json = metadata or {"name": self.name, "labels": OPERATOR_LABELS}
        annotations = stored.get("annotations", {}) | self.annotations
        body = {"metadata": {**stored, "annotations": annotations}, "spec": spec}
        method, name = ("PUT", self.name) if metadata else ("POST", None)
        self._record = await self._request(method, name, body)

    async def release(self) -> None:
        """Let a standby take over at once. `run` must have been stopped."""
        self.expires = -math.inf
        for attempt in range(3):  # A renewal that was cut short may have landed, or may still.
            with suppress(ApiError):
                if attempt or not self._is_ours():
                    await self._read()
                if self._is_ours():
                    await self._store({**self._spec(), "holderIdentity": "", "renewTime": _micro_time()})
                return
