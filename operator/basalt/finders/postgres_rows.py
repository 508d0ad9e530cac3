"""The rows of `forEach` from a query. The server is asked only for those whose timing is due."""

import asyncio
from dataclasses import replace
from typing import cast

import asyncpg

from basalt.api.finders.find import Postgres
from basalt.api.status.rows import MAX_NAMED
from basalt.api.status.run import Item
from basalt.cadence.rows import minutes_shown
from basalt.core.identity import Owner
from basalt.core.row_requests import Checked
from basalt.core.row_slots import Verdict
from basalt.egress import Egress
from basalt.finders.postgres_columns import Values
from basalt.finders.postgres_pages import Query, Records, fetch, fill
from basalt.finders.postgres_session import Session
from basalt.finders.postgres_timings import TEXTS, Pages, Timings, in_handfuls, often_among
from basalt.finders.row_source import (
    BAD_ID,
    MAX_SUSPECTS,
    MAX_TIMING,
    BadRows,
    Judge,
    Row,
    RowPage,
    Selected,
    TooManyRows,
    Wanted,
)

MAX_ROWS = 10_000_000
MAX_TEXTS = 20_000
"""The most timings, or first words, that a statement lists. Beyond that, rows are read and then judged."""
MAX_SEEN = 60_000
"""A run looks through so many timings for those that are due. Past that, a scan of the rows is quicker."""
PROBED_PAGES = 12
"""Each page sorts all the rows that were looked up. With more pages, the planner may do better by itself."""


def too_many() -> TooManyRows:
    return TooManyRows(f"there are over {MAX_ROWS:,} rows, which is the limit for PostgreSQL")


class QueryRows(Session):
    _timings: Timings

    def __init__(self, spec: Postgres, owner: Owner, egress: Egress) -> None:
        super().__init__(spec, owner, egress)
        self._query = Query(spec.query or "", self.seconds)
        self._texts: list[str] | None = None
        """The timings that are due, if they are few enough to list."""
        self._values, self._condition = Values(), "true"
        self._total = 0

    async def _describe(self) -> None:
        async with self.transaction() as connection:
            await self._query.describe(connection)
        self._query.columns.check_since()
        self._timings = Timings(self, self._query)

    async def _fetch(self, statement: str, values: Values) -> Records:
        async with self.transaction() as connection:
            return await fetch(connection, statement, *values)

    async def survey(self, after: int, until: int, judge: Judge, checked: Checked) -> BadRows:
        await self._describe()
        bad, timings = BadRows(), self._timings
        if not timings.key:
            judge(("", ""))
            return bad
        faults: dict[str, str] = {}
        counted: set[str] = set()

        async def show(pages: Pages, if_due: bool = False) -> None:
            async for texts in in_handfuls(pages):
                for text in texts:
                    if text not in counted and (why := judge(timings.timing(text), if_due)):
                        faults[text] = why
                        if not if_due:  # The last listing repeats no text, and has no bound.
                            counted.add(text)
                if len(faults) >= MAX_TEXTS // 4:
                    await self._count(faults, bad)
                    faults.clear()

        async def were_bad() -> Pages:
            yield [timings.text(each) for each in checked.bad]

        await show(timings.in_turn(checked.up_to))
        if (checked_to := timings.listed_to) is not None:
            await show(were_bad())
            await show(timings.of_these_minutes(after, until), if_due=True)
        if faults:
            await self._count(faults, bad)
        return replace(bad, checked_to=checked_to)

    async def _count(self, faults: dict[str, str], bad: BadRows) -> None:
        """Add the rows that have these timings, which are given with what is wrong with each."""
        values, timings, columns = Values(), self._timings, self._query.columns
        found, key = timings.rows_with(list(faults), values), f"pg_catalog.left({timings.key}, {MAX_TIMING})"
        if not (counts := await self._fetch(f"SELECT {key}, count(*) FROM {found} GROUP BY 1", values)):
            return
        bad.count += sum(count for _, count in counts)
        bad.timings += [timings.timing(text) for text, _ in counts[: MAX_SUSPECTS - len(bad.timings)]]
        first = f"SELECT {columns.item}, {key} FROM {found} ORDER BY {columns.order} LIMIT {MAX_NAMED}"
        for tenant, row_id, text in await self._fetch(first, values):
            bad.add(row_id, tenant, faults[text], count=0)

    async def select(self, wanted: Wanted) -> Selected:
        await self._describe()
        columns, slot = self._query.columns, wanted.choice.slot
        order = ",".join(map(columns.type_of, columns.keys))
        if wanted.item:
            await self._only(wanted.item)
            return Selected(order, None, BadRows())
        if slot is not None and "since" in columns.types:
            self._condition = f"coalesce({columns.since} <= {slot}, true)"
        verdicts = await self._narrow(wanted)
        if verdicts is not None and not verdicts:
            self._condition = "false"
        values = Values(self._values)
        usable, found = columns.has_usable_id, f"{self._found(values, True)} WHERE {self._condition}"
        counted = f"SELECT {usable} AS usable FROM {found} LIMIT {MAX_ROWS + 1}"
        ((self._total, good),) = await self._fetch(
            f"SELECT count(*), count(*) FILTER (WHERE usable) FROM ({counted}) AS counted", values
        )
        if self._total > MAX_ROWS:
            raise too_many()
        unusable = BadRows(self._total - good)
        if unusable.count:
            first = f"SELECT {columns.item} FROM {found} AND NOT ({usable}) LIMIT {MAX_NAMED}"
            for tenant, key in await self._fetch(first, values):
                unusable.add(key, tenant, BAD_ID, count=0)
        return Selected(order, None if verdicts is None else good, unusable, verdicts == {Verdict.OVERTAKEN})

    async def _only(self, item: Item) -> None:
        """The id is compared in its column's type, so that the index serves. Any other text names no row."""
        kind = self._query.columns.type_of("id")
        async with self.transaction() as connection:
            try:
                await connection.fetch(f"SELECT $1::pg_catalog.text::{kind} IS NULL", item.id)
            except asyncpg.DataError:
                self._condition = "false"
                return
        self._condition = f"found.id = {self._values.add(item.id)}::{kind}"

    async def _narrow(self, wanted: Wanted) -> set[Verdict] | None:
        """Work out what to ask the server for. Returns the verdicts on those rows, if all are wanted."""
        timings, choice = self._timings, wanted.choice
        due: list[str] = []
        verdicts: set[Verdict] = set()
        if not timings.key:
            verdicts.add(choice.verdict("", ""))
            return verdicts - {Verdict.NOT_DUE}
        after, until = (0, 3600) if choice.slot is None else (choice.slot - 1, choice.slot)
        seen = 0
        async for texts in in_handfuls(timings.maybe_due(after, until)):
            for text in texts:
                if (verdict := choice.verdict(*timings.timing(text))) is not Verdict.NOT_DUE:
                    due.append(text)
                    verdicts.add(verdict)
            if len(due) > MAX_TEXTS or (seen := seen + len(texts)) > MAX_SEEN:
                break
        else:
            self._texts = due
            return verdicts
        words: list[str] = []
        async for more in timings.words(await asyncio.to_thread(minutes_shown, after, until)):
            if len(words := words + more) > MAX_TEXTS:
                return None
        expression, listed = timings.word, words
        if choice.slot is not None and (clocks := await timings.clocks(words)) is not None:
            may_be_due = choice.cadences.may_be_due
            expression = timings.clock
            listed = [each for each in clocks if may_be_due(*timings.timing(each), after, until)]
        self._condition += f" AND {often_among(expression, self._values.add(listed, TEXTS))}"
        return None

    def _found(self, values: Values, probe: bool) -> str:
        return self._timings.rows_with(self._texts, values, probe) if self._texts else self._query.found

    async def read(self, after: Item | None, until: Item | None, size: int) -> RowPage:
        columns = self._query.columns

        async def page(connection: asyncpg.Connection, size: int) -> tuple[Records, bool]:
            values = Values(self._values)
            found = self._found(values, probe=self._total <= PROBED_PAGES * size)

            def statement(condition: str, limit: int) -> str:
                # The brackets keep the server from printing the payloads of rows that miss the page.
                return (
                    f"SELECT {columns.row} FROM (SELECT * FROM {found} WHERE {self._condition} "
                    f"AND {condition} AND {columns.has_usable_id} ORDER BY {columns.order} LIMIT {limit}) "
                    f"AS found ORDER BY {columns.order}"
                )

            return await fill(connection, columns.stretches(after, until, values), statement, size)

        rows, is_last = await self.within_a_reply(page, size)
        return RowPage(cast(list[Row], rows), is_last)
