"""Finds items in PostgreSQL, one short read-only transaction for each page.

Nothing is kept on the session, neither a setting nor a named statement, so a pooler may hand every
transaction to another server connection.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import asyncpg
import orjson

from basalt.api.finders.find import Postgres
from basalt.api.status.run import Item
from basalt.egress import Egress
from basalt.finders.finder import MAX_ID_BYTES, PAGE_SECONDS, FindError, Page, fits
from basalt.finders.postgres_faults import worded
from basalt.finders.postgres_pages import Query, Rows, ScanFunction, Source
from basalt.finders.postgres_server import read_server
from basalt.finders.postgres_wire import Wire

MIN_ROWS = 100
"""Enough to see past repeated and unusable rows."""
MAX_ROWS = 1000
GRACE_SECONDS = 5
"""How long past the statement timeout a server may stay silent."""
CLOSE_SECONDS = 0.5

_TOO_LONG = f"an id or a tenant_id is longer than {MAX_ID_BYTES} bytes"


class PostgresFinder:
    def __init__(self, spec: Postgres, namespace: str, egress: Egress) -> None:
        self._spec = spec
        self._namespace = namespace
        self._egress = egress
        self._seconds = spec.timeout or PAGE_SECONDS
        self._source: Source = (
            ScanFunction(spec.scan_function) if spec.scan_function else Query(spec.query or "", self._seconds)
        )
        self._open: tuple[asyncpg.Connection, Wire] | None = None
        self._settings: Mapping[str, str] = {}

    async def page(self, place: str | None, wanted: int) -> Page:
        rows, last = await self._read(_item_at(place), min(max(wanted, MIN_ROWS), MAX_ROWS))
        found = dict.fromkeys(Item(key, tenant) for tenant, key in rows if key is not None)
        items = list(filter(fits, found))
        if not items and not last:
            raise FindError(f"in a whole page of rows, {_TOO_LONG}")
        return Page(
            items,
            before=lambda index: _place_after(items[index - 1]),
            next=None if last else _place_after(items[-1]),
            numbers=frozenset(items if self._source.id_is_numeric else ()),
            flaw=f"rows were left out: {_TOO_LONG}" if len(items) < len(found) else None,
        )

    async def verify(self) -> None:
        server = await read_server(self._spec, self._namespace, self._egress)
        await self._egress.resolve(server.target)

    async def close(self) -> None:
        if self._open:
            (connection, _), self._open = self._open, None
            # This cancels a statement that is still running, and cuts the socket if that takes too long.
            with suppress(Exception):
                await connection.close(timeout=CLOSE_SECONDS)

    async def _read(self, after: Item | None, size: int) -> tuple[Rows, bool]:
        # A server or a pooler may have dropped the connection while slow items went out.
        if self._open is None or self._open[0].is_closed():
            server = await read_server(self._spec, self._namespace, self._egress)
            self._open, self._settings = await server.connect(self._egress), server.url.local_settings
        connection, wire = self._open
        wire.expect_page()
        milliseconds = min(max(round(self._seconds * 1000), 1), 2**31 - 1)
        try:
            # A page is up to three statements.
            async with asyncio.timeout(3 * self._seconds + GRACE_SECONDS):
                await connection.execute(
                    "BEGIN READ ONLY; SET LOCAL row_security = off;"
                    f" SET LOCAL statement_timeout = {milliseconds}"
                )
                for name, value in self._settings.items():
                    await connection.fetch("SELECT pg_catalog.set_config($1, $2, true)", name, value)
                read = await self._source.read(connection, after, size)
                await connection.execute("ROLLBACK")
                return read
        except Exception as error:
            await self.close()
            raise wire.fault or self._fault(error) from None

    def _fault(self, error: Exception) -> FindError:
        subject = self._source.subject
        if isinstance(error, FindError):
            return error
        if isinstance(error, asyncpg.PostgresError):
            return worded(error, subject, self._seconds)
        if isinstance(error, TimeoutError):
            return FindError(f"{subject} got no reply in time (find.postgres.timeout is {self._seconds:g}s)")
        return FindError(f"{subject} got no valid reply ({type(error).__name__})")


def _place_after(item: Item) -> str:
    return orjson.dumps([item.tenant_id, item.id]).decode()


def _item_at(place: str | None) -> Item | None:
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(place or "null"):
            case [str() | None as tenant, str() as key]:
                return Item(key, tenant)
    return None
