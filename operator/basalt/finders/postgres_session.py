"""A connection to PostgreSQL, on which each page is read in a short read-only transaction.

Nothing is kept on the session, neither a setting nor a named statement, so a pooler may hand every
transaction to another server connection.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import asyncpg

from basalt.api.finders.find import Postgres
from basalt.core.identity import Owner
from basalt.egress import Egress
from basalt.finders.finder import PAGE_SECONDS, FindError
from basalt.finders.postgres_faults import worded
from basalt.finders.postgres_pages import Records
from basalt.finders.postgres_server import read_server
from basalt.finders.postgres_wire import MAX_REPLY_BYTES, TooLarge, Wire

GRACE_SECONDS = 5
"""How long past the statement timeout a server may stay silent."""
CLOSE_SECONDS = 0.5
SURE_TO_FIT = 40
"""So many rows fit in a reply, however long their payloads are."""


class Session:
    def __init__(self, spec: Postgres, owner: Owner, egress: Egress) -> None:
        self._spec = spec
        self._owner = owner
        self._egress = egress
        self.seconds = spec.timeout or PAGE_SECONDS
        self._subject = "the scan function" if spec.scan_function else "the query"
        self._open: tuple[asyncpg.Connection, Wire] | None = None
        self._settings: Mapping[str, str] = {}
        self._likely_to_fit = 400

    async def verify(self) -> None:
        server = await read_server(self._spec, self._owner.namespace, self._egress)
        await self._egress.check(self._owner, self._spec, server.target)

    async def close(self) -> None:
        if self._open:
            (connection, _), self._open = self._open, None
            # This cancels a statement that is still running, and cuts the socket if that takes too long.
            with suppress(Exception):
                await connection.close(timeout=CLOSE_SECONDS)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[asyncpg.Connection]:
        """For up to three statements. Whatever goes wrong inside comes out as a FindError."""
        # A server or a pooler may have dropped the connection while slow items went out.
        if self._open is None or self._open[0].is_closed():
            server = await read_server(self._spec, self._owner.namespace, self._egress)
            if self._spec.identity:
                keys = await self._egress.identities.keys(self._owner, self._spec)
                server = await server.signed_by(keys, self._spec.aws_region)
            self._open, self._settings = await server.connect(self._egress), server.url.local_settings
        connection, wire = self._open
        wire.expect_page()
        milliseconds = min(max(round(self.seconds * 1000), 1), 2**31 - 1)
        try:
            async with asyncio.timeout(3 * self.seconds + GRACE_SECONDS):
                # Compiling a statement that runs once would take longer than the page.
                await connection.execute(
                    "BEGIN READ ONLY; SET LOCAL row_security = off; SET LOCAL jit = off;"
                    f" SET LOCAL statement_timeout = {milliseconds}"
                )
                for name, value in self._settings.items():
                    await connection.fetch("SELECT pg_catalog.set_config($1, $2, true)", name, value)
                yield connection
                await connection.execute("ROLLBACK")
        except Exception as error:
            await self.close()
            raise wire.fault or self._fault(error) from None

    async def within_a_reply(
        self, read: Callable[[asyncpg.Connection, int], Awaitable[tuple[Records, bool]]], size: int
    ) -> tuple[Records, bool]:
        """Read up to `size` rows. By the page before, it asks for no more than would half fill a reply."""
        while True:
            size = min(size, self._likely_to_fit)
            try:
                async with self.transaction() as connection:
                    rows, is_last = await read(connection, size)
            except TooLarge:
                if size <= SURE_TO_FIT:
                    raise
                self._likely_to_fit = max(size // 8, SURE_TO_FIT)
                continue
            if self._open and rows:
                fit = len(rows) * MAX_REPLY_BYTES // 2 // self._open[1].page_bytes
                self._likely_to_fit = max(fit, SURE_TO_FIT)
            return rows, is_last

    def _fault(self, error: Exception) -> FindError:
        if isinstance(error, FindError):
            return error
        if isinstance(error, asyncpg.PostgresError):
            return worded(error, self._subject, self.seconds)
        if isinstance(error, TimeoutError):
            return FindError(f"{self._subject} got no reply in time (postgres.timeout is {self.seconds:g}s)")
        return FindError(f"{self._subject} got no valid reply ({type(error).__name__})")
