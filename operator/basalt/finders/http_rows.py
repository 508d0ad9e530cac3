"""The rows of `forEach` from a service. Its order is its own, so the list is read whole and sorted here.

Only the first rows in that order are kept, as many as fit in a budget. The list is read again for the rest.
"""

import asyncio
import json
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from basalt.api.instant import instant
from basalt.api.status.run import Item
from basalt.core.row_requests import Checked
from basalt.finders.finder import FindError
from basalt.finders.http import Service, item_of, read_reply
from basalt.finders.row_source import (
    AT_ONCE,
    BAD_ID,
    MAX_PAYLOAD_BYTES,
    MAX_TIMING,
    BadRows,
    Judge,
    Row,
    RowPage,
    Selected,
    TooManyRows,
    Wanted,
    survey_all,
)

MAX_ROWS = 100_000
MAX_EMPTY_PAGES = 1000
MAX_KEPT_BYTES = 24 * 1024 * 1024
ROW_BYTES = 200
"""What a row takes in memory, besides its text."""
FRESH = 25
"""For how many seconds a list serves."""
UNREADABLE_SINCE = float("nan")


def _timing(value: object) -> str:
    """Whatever is no text is shown as JSON, and is then no zone and no cron."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text[:MAX_TIMING].encode(errors="replace").decode()


def _since(value: object) -> float | None:
    if value is None:
        return None
    with suppress(ValueError):
        return instant(value) if isinstance(value, str) else UNREADABLE_SINCE
    return UNREADABLE_SINCE


def _document(value: object) -> str | None:
    """Cut short, yet still too long if it was."""
    if value is None:
        return None
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)[: MAX_PAYLOAD_BYTES + 1]


def row_of(entry: Any) -> Row:
    """An entry with no usable id gets an empty one."""
    fields = entry if isinstance(entry, dict) else {}
    item, is_number = item_of(entry) or Item(""), type(fields.get("id")) is int
    zone, cron = _timing(fields.get("timeZone", fields.get("time_zone"))), _timing(fields.get("cron"))
    documents = _document(fields.get("payload")), _document(fields.get("args"))
    return item.tenant_id, item.id, is_number, zone, cron, _since(fields.get("since")), *documents


def _rows(body: bytes) -> tuple[list[Row], str | None]:
    entries, cursor = read_reply(body, object_hook=lambda fields: fields)
    if len(entries) > MAX_ROWS:
        raise _too_many()
    return [row_of(entry) for entry in entries], cursor


def _too_many() -> TooManyRows:
    return TooManyRows(f"there are over {MAX_ROWS:,} rows, which is the limit for an HTTP source")


def _key(tenant: str | None, key: str) -> tuple[bool, str, int, str]:
    """Whole numbers sort as numbers do."""
    return tenant is None, tenant or "", len(key), key


def _key_of(row: Row) -> tuple[bool, str, int, str]:
    return _key(row[0], row[1])


def _size(row: Row) -> int:
    return ROW_BYTES + len(row[0] or "") + len(row[1]) + len(row[6] or "") + len(row[7] or "")


def _first_that_fit(rows: list[Row], budget: int) -> tuple[list[Row], int]:
    rows, size = sorted(rows, key=_key_of), 0
    for count, row in enumerate(rows):
        if size >= budget:
            return rows[:count], size
        size += _size(row)
    return rows, size


class HttpRows(Service):
    _wanted: Wanted
    _kept: Sequence[Row] = ()
    _kept_after: Item | None = None
    _kept_all = False
    _fresh_until = 0.0

    async def _pages(self) -> AsyncIterator[Sequence[Row]]:
        cursor: str | None = None
        visited: set[int] = set()
        count = empty = 0
        while True:
            rows, cursor = await asyncio.to_thread(_rows, await self.get(cursor))
            count, empty = count + len(rows), empty + (not rows)
            if count > MAX_ROWS:
                raise _too_many()
            yield rows
            if cursor is None:
                return
            if hash(cursor) in visited:
                raise FindError("the cursor does not advance: a page led back to one that was already read")
            if empty >= MAX_EMPTY_PAGES:
                raise FindError(f"{MAX_EMPTY_PAGES} pages had no row, and none was the last")
            visited.add(hash(cursor))

    async def survey(self, after: int, until: int, judge: Judge, checked: Checked) -> BadRows:
        return await survey_all(self._pages(), judge)

    async def select(self, wanted: Wanted) -> Selected:
        self._wanted = wanted
        return await self._list(None)

    async def _list(self, after: Item | None) -> Selected:
        kept: list[Row] = []
        total, size, unusable = 0, 0, BadRows()
        low, high = _key(after.tenant_id, after.id) if after else None, None
        self._kept, budget = (), MAX_KEPT_BYTES // (12 if self._wanted.is_paced else 1)
        async for rows in self._pages():
            for at in range(0, len(rows), AT_ONCE):
                for row in filter(self._wanted.takes, rows[at : at + AT_ONCE]):
                    if not row[1]:
                        unusable.add(None, None, BAD_ID)
                        continue
                    total += 1
                    if (low is None or low < _key_of(row)) and (high is None or _key_of(row) <= high):
                        kept.append(row)
                        size += _size(row)
                await asyncio.sleep(0)
            if size > budget * 1.25:
                kept, size = await asyncio.to_thread(_first_that_fit, kept, budget)
                high = _key_of(kept[-1])
        self._kept = await asyncio.to_thread(sorted, kept, key=_key_of)
        self._kept_after, self._kept_all, self._fresh_until = after, high is None, time.monotonic() + FRESH
        return Selected("http", total, unusable)

    def _index(self, item: Item | None) -> int:
        return bisect_right(self._kept, _key(item.tenant_id, item.id), key=_key_of) if item else 0

    def _covers(self, after: Item | None) -> bool:
        begins = self._kept_after
        if begins and (after is None or _key(after.tenant_id, after.id) < _key(begins.tenant_id, begins.id)):
            return False
        return time.monotonic() < self._fresh_until and (
            self._kept_all or self._index(after) < len(self._kept)
        )

    async def read(self, after: Item | None, until: Item | None, size: int) -> RowPage:
        if not self._covers(after):
            await self._list(after)
        start, end = self._index(after), self._index(until) if until else len(self._kept)
        is_last = start + size >= end and (self._kept_all or end < len(self._kept))
        return RowPage(self._kept[start : min(start + size, end)], is_last)
