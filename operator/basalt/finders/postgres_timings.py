"""Listing the different timings of a query's rows, without reading the rows.

A timing is read as one text, `CRON|ZONE`, which is what the manual's index holds. With that index each
different text costs one probe, however many rows have it. The texts sort by their first word, which is a
cron's minute. So where there are many, only those are listed whose minute some zone's clock shows.
Surveys also take turns through all of them, to find the bad ones.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence

from basalt.cadence.rows import EVERY_MINUTE, may_be_due, minutes_shown
from basalt.core.row_requests import Timing
from basalt.finders.postgres_columns import Values
from basalt.finders.postgres_pages import Query, fetch
from basalt.finders.postgres_session import Session
from basalt.finders.row_source import AT_ONCE, MAX_TIMING

FEW = 2000
"""Up to this many timings, a run lists them all."""
PAGE = 7500
"""Of texts, which at their longest still fit in a reply."""
PAGES_IN_TURN = 6
"""A survey checks so many pages of texts, whether or not they are due. That is about 1,000 texts a second."""
TEXTS = "pg_catalog.text[]"

Pages = AsyncIterator[list[str]]

_LAST = "\U0010ffff"


def _past(text: str) -> str:
    """What to go on after. A text that was cut short stands for all that begin with it."""
    return text + _LAST if len(text) >= MAX_TIMING else text


async def in_handfuls(pages: Pages) -> Pages:
    """So few texts at a time that judging them holds up nothing else."""
    async for page in pages:
        for at in range(0, len(page), AT_ONCE):
            yield page[at : at + AT_ONCE]
            await asyncio.sleep(0)


def often_among(expression: str, listed: str) -> str:
    """A condition that the planner takes to hold for half the rows.

    It then finds a page by walking the index of the keys. If it expected few rows, it would sort all that
    there are, for each page again.
    """
    return f"coalesce({expression} = ANY({listed}), false)"


class Timings:
    def __init__(self, session: Session, query: Query) -> None:
        """The query must have been described."""
        self._session, self._found = session, query.found
        self._present = [name for name in ("cron", "time_zone") if name in query.columns.types]
        joined = " || '|' || ".join(map(query.columns.timing, self._present))
        self.key = f'({joined}) COLLATE "C"' if joined else ""
        """The expression of a row's text. It is empty if the query has neither column."""
        self.word = f"pg_catalog.split_part({self.key}, ' ', 1)"
        minute, hour = (f"pg_catalog.split_part({query.columns.timing('cron')}, ' ', {n})" for n in (1, 2))
        zone = f" || '|' || {query.columns.timing('time_zone')}" if len(self._present) == 2 else ""
        self.clock = f"pg_catalog.left({minute} || ' ' || {hour} || ' * * *'{zone}, {MAX_TIMING})"
        """The text that the row would have if its cron named every day."""
        self.is_indexed = False
        self.listed_to: str | None = None
        """Where `in_turn` stopped. None if it gave every text."""

    def timing(self, text: str) -> Timing:
        if len(self._present) == 2:
            cron, bar, zone = text.rpartition("|")
            return (zone, cron) if bar else ("", text)
        return ("", text) if self._present == ["cron"] else (text, "")

    def text(self, timing: Timing) -> str:
        zone, cron = timing
        return f"{cron}|{zone}" if len(self._present) == 2 else cron or zone

    async def _texts(self, statement: str, *values: object) -> list[str]:
        async with self._session.transaction() as connection:
            return [row[0] for row in await fetch(connection, statement, *values)]

    def _first(self, condition: str) -> str:
        return f"(SELECT {self.key} FROM {self._found} WHERE {condition} ORDER BY 1 LIMIT 1)"

    async def _look_for_the_index(self) -> None:
        """Without it each probe would read the whole table, and one DISTINCT is far cheaper."""
        (plan,) = await self._texts(
            f"EXPLAIN (FORMAT JSON, COSTS false) {self._first(f'{self.key} > $1')}", ""
        )
        self.is_indexed = '"Node Type": "Sort"' not in plan and '"Node Type": "Index' in plan

    def _walk(self, start: str, step: str, selected: str = "key") -> str:
        """Hop from text to text. `start` and `step` are conditions on the next one."""
        return (
            f"WITH RECURSIVE basalt_walk(key) AS (SELECT {self._first(start)} UNION ALL "
            f"SELECT {self._first(step)} FROM basalt_walk WHERE basalt_walk.key IS NOT NULL) "
            f"SELECT pg_catalog.left({selected}, {MAX_TIMING}) AS key FROM basalt_walk WHERE key IS NOT NULL"
        )

    def _distinct(self, expression: str, condition: str) -> str:
        return (
            f"SELECT DISTINCT pg_catalog.left({expression}, {MAX_TIMING}) "
            f"FROM {self._found} WHERE {condition} ORDER BY 1"
        )

    async def _all(self, after: str | None, size: int) -> list[str]:
        values = Values()
        start = "true" if after is None else f"{self.key} > {values.add(_past(after))}"
        step = f"{self.key} > basalt_walk.key"
        statement = self._walk(start, step) if self.is_indexed else self._distinct(self.key, start)
        return await self._texts(f"{statement} LIMIT {size}", *values)

    async def words(self, minutes: int) -> Pages:
        """The first words that may be due. In the order of C, `!` comes right after the space."""
        start = ""
        while True:
            step = f"{self.key} >= pg_catalog.split_part(basalt_walk.key, ' ', 1) || '!'"
            if self.is_indexed:
                statement = self._walk(f"{self.key} >= $1", step, "pg_catalog.split_part(key, ' ', 1)")
            else:
                statement = self._distinct(self.word, f"{self.key} >= $1")
            page = await self._texts(f"{statement} LIMIT {PAGE}", start)
            chosen = []
            for at in range(0, len(page), AT_ONCE):
                chosen += [word for word in page[at : at + AT_ONCE] if may_be_due(word, minutes)]
                await asyncio.sleep(0)
            if chosen:
                yield chosen
            if len(page) < PAGE:
                return
            start = f"{_past(page[-1])}!"

    async def clocks(self, words: Sequence[str]) -> list[str] | None:
        """The different `clock` texts of the rows that have these first words, if they are few."""
        rows = f"{self._found} WHERE {self.word} = ANY($1::{TEXTS})"
        page = await self._texts(f"SELECT DISTINCT {self.clock} FROM {rows} LIMIT {PAGE}", words)
        return page if len(page) < PAGE else None

    async def _beginning_with(self, words: Sequence[str]) -> Pages:
        after: str | None = None
        while True:
            values = Values()
            beyond = "true" if after is None else f"{self.key} > {values.add(_past(after))}"
            if self.is_indexed:
                starts, stops = values.add(words, TEXTS), values.add([f"{_past(w)}!" for w in words], TEXTS)
                within = f"{self.key} < basalt_range.stop"
                walk = self._walk(
                    f"{beyond} AND {self.key} >= basalt_range.start AND {within}",
                    f"{self.key} > basalt_walk.key AND {within}",
                )
                statement = (
                    f"SELECT walked.key FROM unnest({starts}, {stops}) AS basalt_range(start, stop), "
                    f"LATERAL ({walk}) AS walked"
                )
            else:
                begins = f"pg_catalog.left({self.word}, {MAX_TIMING}) = ANY({values.add(words, TEXTS)})"
                statement = self._distinct(self.key, f"{beyond} AND {begins}")
            yield (page := await self._texts(f"{statement} LIMIT {PAGE}", *values))
            if len(page) < PAGE:
                return
            after = page[-1]

    async def of_these_minutes(self, after: int, until: int) -> Pages:
        """The texts whose minute some zone's clock shows in (after, until]."""
        # The first call reads every zone's rules.
        if (minutes := await asyncio.to_thread(minutes_shown, after, until)) != EVERY_MINUTE:
            async for words in self.words(minutes):
                async for page in self._beginning_with(words):
                    yield page
            return
        yield (page := await self._all(None, PAGE))
        while len(page) == PAGE:
            yield (page := await self._all(page[-1], PAGE))

    async def maybe_due(self, after: int, until: int) -> Pages:
        """At least the texts that are due in (after, until]."""
        await self._look_for_the_index()
        size = FEW if self.is_indexed else PAGE
        if len(page := await self._all(None, size)) < size:
            yield page
            return
        async for page in self.of_these_minutes(after, until):
            yield page

    async def in_turn(self, after: str | None) -> Pages:
        """A survey's share of all the texts. After the last, it goes on with the first."""
        await self._look_for_the_index()
        from_the_first = after is None
        for _ in range(PAGES_IN_TURN if self.is_indexed else 2):
            yield (page := await self._all(after, PAGE))
            if len(page) == PAGE:
                after = page[-1]
            elif from_the_first:
                return
            else:
                after, from_the_first = None, True
        self.listed_to = after or ""

    def rows_with(self, texts: Sequence[str], values: Values, probe: bool = True) -> str:
        """A relation named `found`, of the rows that have one of the texts.

        The planner cannot tell how many those are. With `probe` it is made to look each text up, and
        otherwise to expect many.
        """
        listed = values.add(texts, TEXTS)
        if any(len(text) >= MAX_TIMING for text in texts):
            condition = f"pg_catalog.left({self.key}, {MAX_TIMING}) = ANY({listed})"
        elif probe and self.is_indexed:
            rows = f"SELECT * FROM {self._found} WHERE {self.key} = basalt_wanted.key OFFSET 0"
            return f"unnest({listed}) AS basalt_wanted(key), LATERAL ({rows}) AS found"
        else:
            condition = often_among(self.key, listed)
        return f"(SELECT * FROM {self._found} WHERE {condition}) AS found"
