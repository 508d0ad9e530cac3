"""Finds a Reconciler's items in PostgreSQL."""

from basalt.api.finders.find import Postgres
from basalt.api.status.run import Item
from basalt.core.identity import Owner
from basalt.egress import Egress
from basalt.finders.finder import MAX_ID_BYTES, FindError, Page, fits, item_at, place_after
from basalt.finders.postgres_pages import Query, ScanFunction
from basalt.finders.postgres_session import Session

MIN_ROWS = 100
"""Enough to see past repeated and unusable rows."""
MAX_ROWS = 1000

_TOO_LONG = f"an id or a tenant_id is longer than {MAX_ID_BYTES} bytes"


class PostgresFinder(Session):
    def __init__(self, spec: Postgres, owner: Owner, egress: Egress) -> None:
        super().__init__(spec, owner, egress)
        self._source = (
            ScanFunction(spec.scan_function) if spec.scan_function else Query(spec.query or "", self.seconds)
        )

    async def page(self, place: str | None, wanted: int) -> Page:
        size = min(max(wanted, MIN_ROWS), MAX_ROWS)
        async with self.transaction() as connection:
            rows, last = await self._source.read(connection, item_at(place), size)
        found = dict.fromkeys(Item(key, tenant) for tenant, key in rows)
        items = list(filter(fits, found))
        if not items and not last:
            raise FindError(f"in a whole page of rows, {_TOO_LONG}")
        return Page(
            items,
            before=lambda index: place_after(items[index - 1].tenant_id, items[index - 1].id),
            next=None if last else place_after(items[-1].tenant_id, items[-1].id),
            numbers=frozenset(items if self._source.columns.id_is_numeric else ()),
            flaw=f"rows were left out: {_TOO_LONG}" if len(items) < len(found) else None,
        )
