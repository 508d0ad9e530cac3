"""The socket under asyncpg.

Left to itself, asyncpg checks a certificate against the address that it dials, reads keys from the home
folder, and buffers a message of any size. So it is told to speak plain text, and is handed a loop whose
connections are opened here: to a checked address, with TLS for the host's name, and metered.

This is the only place that relies on how asyncpg works inside: with `ssl=False`, it opens each connection,
including one that cancels a query, by calling `create_connection(factory, host, port)` on the loop that it
was given. pyproject.toml bounds asyncpg's version for that reason, and tests/finders/test_postgres_wire.py
fails if a new version opens a connection in any other way.
"""

import asyncio
import re
import ssl
import struct
from collections.abc import Callable, Sequence
from typing import Any, cast

from basalt.finders.finder import FindError, Unreachable
from basalt.finders.postgres_binding import BoundLogin

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_LOGIN_BYTES = 64 * 1024
MAX_SCRAM_ROUNDS = 100_000
"""The server picks how many, 4,096 by default, and asyncpg works through them on the event loop."""
DIAL_SECONDS = 5

_ASK_FOR_TLS = struct.pack("!ii", 8, 80877103)
_SCRAM_ROUNDS = re.compile(rb",i=0*(\d{1,10})")


class TooLarge(FindError):
    """A reply has passed its limit, and the connection was cut."""


class Wire:
    """Stands in for the running loop. `tls` is offered if given, and insisted on unless `optional`.

    With `bound_password`, the login must use channel binding.
    """

    def __init__(
        self,
        addresses: Sequence[str],
        tls: ssl.SSLContext | None,
        *,
        optional: bool,
        bound_password: str | None,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._addresses = addresses
        self._tls = tls
        self._optional = optional
        self._bound_password = bound_password
        self._login: bytearray | None = bytearray()
        self._allowance = MAX_LOGIN_BYTES
        self.fault: FindError | None = None
        """Why the connection was cut from this side."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loop, name)

    def expect_page(self) -> None:
        self._login = None
        self._allowance = MAX_REPLY_BYTES

    @property
    def page_bytes(self) -> int:
        return MAX_REPLY_BYTES - self._allowance

    def admits(self, data: bytes) -> bool:
        self._allowance -= len(data)
        if self._allowance < 0:
            self.fault = TooLarge(f"PostgreSQL's reply is too large; a page may take {MAX_REPLY_BYTES} bytes")
        elif self._login is not None:
            self._login += data
            if any(int(rounds) > MAX_SCRAM_ROUNDS for rounds in _SCRAM_ROUNDS.findall(self._login)):
                self.fault = Unreachable(f"PostgreSQL asks for over {MAX_SCRAM_ROUNDS} SCRAM iterations")
        return self.fault is None

    async def create_connection(
        self, factory: Callable[[], asyncio.Protocol], host: str, port: int
    ) -> tuple[asyncio.Transport, asyncio.Protocol]:
        transport, meter = await self._dial(port)
        try:
            if self._tls:
                transport.write(_ASK_FOR_TLS)
                answer = await meter.answer
                if answer == b"S":
                    secured = await self._loop.start_tls(transport, meter, self._tls, server_hostname=host)
                    transport = cast(asyncio.Transport, secured)
                elif answer != b"N":
                    raise Unreachable("the server does not answer as PostgreSQL does")
                elif not self._optional:
                    raise Unreachable("the server offers no TLS, which the URL or caFrom requires")
            if self._bound_password is not None:
                session = transport.get_extra_info("ssl_object")
                meter.login = BoundLogin(self._bound_password, session, transport.write)
            return transport, meter.attach(transport, factory)
        except BaseException:
            transport.abort()
            raise

    async def _dial(self, port: int) -> tuple[asyncio.Transport, "_Meter"]:
        *others, last = self._addresses
        for address in others:
            try:
                async with asyncio.timeout(DIAL_SECONDS):
                    opened = await self._loop.create_connection(lambda: _Meter(self), address, port)
            except OSError:
                continue
            # A request to cancel a query must reach the same server.
            self._addresses = [address]
            return opened
        self._addresses = [last]
        return await self._loop.create_connection(lambda: _Meter(self), last, port)


class _Meter(asyncio.Protocol):
    """Takes the answer to the request for TLS, and then passes on what the wire admits."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._attached: tuple[asyncio.Transport, asyncio.Protocol] | None = None
        self._lost = False
        self.login: BoundLogin | None = None
        self.answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()

    def attach(
        self, transport: asyncio.Transport, factory: Callable[[], asyncio.Protocol]
    ) -> asyncio.Protocol:
        if self._lost:
            raise ConnectionResetError
        protocol = factory()
        self._attached = transport, protocol
        protocol.connection_made(transport)
        return protocol

    def data_received(self, data: bytes) -> None:
        if self._attached is None:
            if not self.answer.done():
                self.answer.set_result(data)
            return
        transport, protocol = self._attached
        try:
            if self._wire.admits(data) and (data := self.login.receive(data) if self.login else data):
                protocol.data_received(data)
        except Unreachable as fault:
            self._wire.fault = fault
        if self._wire.fault:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = True
        if self._attached:
            self._attached[1].connection_lost(exc)
        elif not self.answer.done():
            self.answer.set_result(b"")
