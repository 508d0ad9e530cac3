"""Reads Secrets by name, so seldom that a herd costs one request and so often that rotation just works."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from basalt.api.reasons import Problem, Reason
from basalt.api.secret import SecretKey
from basalt.egress.refusal import Refusal, unavailable

Fetch = Callable[[str, str], Awaitable[dict[str, bytes] | None]]
"""Reads a Secret, given namespace and name. None if there is no such Secret. May raise Refusal."""

FRESH = 10.0
RETRY = 1.0
"""How long a read that got no answer stands before the next."""
USABLE = 300.0
"""How long a value serves while the API server is away."""
PATIENCE = 0.5
"""How long a read may hold up a launch for which there is an older value."""
TIMEOUT = 10.0
MAX_BYTES = 16 * 1024 * 1024
_ENTRY_BYTES = 1024


@dataclass(slots=True)
class _Entry:
    data: dict[str, bytes] | Problem
    fresh_until: float
    usable_until: float = 0.0

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + (sum(map(len, self.data.values())) if isinstance(self.data, dict) else 0)


class Secrets:
    """A short, bounded cache in front of `fetch`. Every method that reads raises Refusal."""

    def __init__(self, fetch: Fetch, clock: Callable[[], float] = time.monotonic) -> None:
        self._fetch = fetch
        self._clock = clock
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._reads: dict[tuple[str, str], tuple[float, asyncio.Task[_Entry]]] = {}
        self._size = 0

    async def text(self, namespace: str, source: SecretKey) -> str:
        """One value, without the white space around it."""
        if value := (await self.data(namespace, source.name)).get(source.key):
            try:
                return value.decode("utf-8-sig").strip()
            except UnicodeDecodeError:
                raise unusable(source, "is not UTF-8 text") from None
        self.drop(namespace, source.name)
        raise unusable(source, "is missing or empty")

    async def data(self, namespace: str, name: str) -> dict[str, bytes]:
        """A whole Secret."""
        key = (namespace, name)
        entry = self._entries.get(key)
        if entry is None or entry.fresh_until <= self._clock():
            if key not in self._reads:
                self._reads[key] = (self._clock(), asyncio.create_task(self._read(key)))
            began, read = self._reads[key]
            if entry and self._clock() < entry.usable_until:
                await asyncio.wait([read], timeout=max(0, began + PATIENCE - self._clock()))
                entry = read.result() if read.done() else entry
            else:
                entry = await asyncio.shield(read)
        if isinstance(entry.data, Problem):
            raise Refusal(entry.data)
        return entry.data

    def drop(self, namespace: str, name: str) -> None:
        """The value was refused, and may have been rotated: read it again next time."""
        if entry := self._entries.get((namespace, name)):
            entry.fresh_until = 0.0

    async def close(self) -> None:
        reads = [read for _, read in self._reads.values()]
        for read in reads:
            read.cancel()
        await asyncio.gather(*reads, return_exceptions=True)

    async def _read(self, key: tuple[str, str]) -> _Entry:
        namespace, name = key
        try:
            async with asyncio.timeout(TIMEOUT):
                data = await self._fetch(namespace, name)
            if data is None:
                message = f"there is no Secret {name} in namespace {namespace}"
                raise Refusal(Problem(Reason.SECRET_UNUSABLE, message))
            entry = _Entry(data, self._clock() + FRESH, self._clock() + USABLE)
        except Refusal as refusal:
            entry = self._after_failure(key, refusal.problem)
        except OSError as error:
            entry = self._after_failure(key, unavailable(f"the API server for Secret {name}", error).problem)
        finally:
            del self._reads[key]
        self._keep(key, entry)
        return entry

    def _after_failure(self, key: tuple[str, str], problem: Problem) -> _Entry:
        now, old = self._clock(), self._entries.get(key)
        if problem.reason is not Reason.BACKEND_UNAVAILABLE:
            return _Entry(problem, 0.0)  # Whoever mends it may ask for a run at once.
        if old and now < old.usable_until:
            return _Entry(old.data, now + RETRY, old.usable_until)
        return _Entry(problem, now + RETRY)

    def _keep(self, key: tuple[str, str], entry: _Entry) -> None:
        if old := self._entries.pop(key, None):
            self._size -= old.size
        self._entries[key] = entry
        self._size += entry.size
        while self._size > MAX_BYTES:
            self._size -= self._entries.pop(next(iter(self._entries))).size


def describe(source: SecretKey) -> str:
    return f"key {source.key} of Secret {source.name}"


def unusable(source: SecretKey, fault: str) -> Refusal:
    return Refusal(Problem(Reason.SECRET_UNUSABLE, f"{describe(source)} {fault}"))
