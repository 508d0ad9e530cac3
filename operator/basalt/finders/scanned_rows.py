"""The rows of `forEach` from a scan function. It takes no condition, so all its rows are read."""

from collections.abc import AsyncIterator, Sequence
from typing import cast

import asyncpg

from basalt.api.finders.find import Postgres
from basalt.api.status.run import Item
from basalt.core.identity import Owner
from basalt.core.row_requests import Checked
from basalt.egress import Egress
from basalt.finders.postgres_columns import OF_FOR_EACH
from basalt.finders.postgres_pages import Records, ScanFunction
from basalt.finders.postgres_rows import MAX_ROWS, too_many
from basalt.finders.postgres_session import Session
from basalt.finders.row_source import BadRows, Judge, Row, RowPage, Selected, Wanted, survey_all

PAGE = 5000


class ScannedRows(Session):
    def __init__(self, spec: Postgres, owner: Owner, egress: Egress) -> None:
        super().__init__(spec, owner, egress)
        self._function = ScanFunction(spec.scan_function or "", OF_FOR_EACH)

    async def _describe(self) -> None:
        async with self.transaction() as connection:
            await self._function.describe(connection)
        self._function.columns.check_since()

    async def _pages(self) -> AsyncIterator[Sequence[Row]]:
        after, count = None, 0
        while rows := (await self.read(after, None, PAGE)).rows:
            if (count := count + len(rows)) > MAX_ROWS:
                raise too_many()
            yield rows
            after = Item(rows[-1][1], rows[-1][0])

    async def survey(self, after: int, until: int, judge: Judge, checked: Checked) -> BadRows:
        await self._describe()
        if self._function.columns.types.keys() & {"time_zone", "cron"}:
            return await survey_all(self._pages(), judge)
        judge(("", ""))
        return BadRows()

    async def select(self, wanted: Wanted) -> Selected:
        await self._describe()
        return Selected(f"function {self._function.columns.type_of('id')}", None, BadRows())

    async def read(self, after: Item | None, until: Item | None, size: int) -> RowPage:
        function = self._function

        async def page(connection: asyncpg.Connection, size: int) -> tuple[Records, bool]:
            rows, is_last = await function.read(connection, after, size, function.columns.row)
            if until is None:
                return rows, is_last
            # Only the function knows its order, and the row at `until` may have gone.
            beyond, _ = await function.read(connection, until, 1)
            keys = [(row[0], row[1]) for row in rows]
            if (until.tenant_id, until.id) in keys:
                return rows[: keys.index((until.tenant_id, until.id)) + 1], True
            if beyond and tuple(beyond[0]) in keys:
                return rows[: keys.index(tuple(beyond[0]))], True
            return rows, is_last

        rows, is_last = await self.within_a_reply(page, size)
        return RowPage(cast(list[Row], rows), is_last)
