"""Host name lookups that cannot hold each other up.

The system resolver blocks and cannot be cancelled, so in a shared pool a few dead names would take every
thread. Here each name in flight has one thread of its own, and each namespace a share of threads.
"""

import asyncio
import socket
import threading
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass

TIMEOUT = 4.0
FRESH = 5.0
MAX_REMEMBERED = 4096
MAX_PER_NAMESPACE = 64


@dataclass(frozen=True, slots=True)
class Answer:
    """What a name stands for."""

    canonical: str
    """The name at the end of any aliases."""
    addresses: tuple[str, ...]


class ResolverDown(Exception):
    """The resolver did not say whether the name exists."""


def ask_system(name: str) -> Answer | None:
    """None if there is no such name. Raises ResolverDown."""
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM, flags=socket.AI_CANONNAME)
    except UnicodeError:
        return None
    except OSError as error:
        if error.errno in (socket.EAI_NONAME, socket.EAI_NODATA):
            return None
        raise ResolverDown from None
    return Answer(found[0][3] or name, tuple(dict.fromkeys(str(entry[4][0]) for entry in found)))


class Names:
    """Shares lookups in flight, and remembers for a few seconds what was found and what was not."""

    def __init__(self) -> None:
        self._answers: dict[str, tuple[float, Answer | None]] = {}
        self._flights: dict[str, asyncio.Future[Answer | None]] = {}
        self._threads: Counter[str] = Counter()

    async def look_up(self, namespace: str, name: str) -> Answer | None:
        """The answer, or None if there is no such name. Raises ResolverDown."""
        if (known := self._answers.get(name)) and time.monotonic() < known[0]:
            return known[1]
        try:
            async with asyncio.timeout(TIMEOUT):
                while name not in self._flights and self._threads[namespace] >= MAX_PER_NAMESPACE:
                    await asyncio.wait(self._flights.values(), return_when=asyncio.FIRST_COMPLETED)
                return await asyncio.shield(self._flights.get(name) or self._start(namespace, name))
        except TimeoutError:
            raise ResolverDown from None

    def _start(self, namespace: str, name: str) -> asyncio.Future[Answer | None]:
        def land(flight: asyncio.Future[Answer | None]) -> None:
            del self._flights[name]
            self._threads -= Counter([namespace])
            if not flight.exception():
                if len(self._answers) >= MAX_REMEMBERED:
                    self._answers.clear()
                self._answers[name] = (time.monotonic() + FRESH, flight.result())

        def ask() -> None:
            try:
                result.set_result(ask_system(name))
            except ResolverDown as error:
                result.set_exception(error)

        result: Future[Answer | None] = Future()
        threading.Thread(target=ask, daemon=True).start()
        self._threads[namespace] += 1
        flight = self._flights[name] = asyncio.wrap_future(result)
        flight.add_done_callback(land)
        return flight
