"""The Protocol behind every source of `forEach`."""

import asyncio
from collections.abc import AsyncIterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

from basalt.api.status.rows import MAX_NAMED, NamedRow
from basalt.api.status.run import Item
from basalt.core.row_requests import Checked, Timing
from basalt.core.row_slots import Choice, Verdict
from basalt.finders.finder import MAX_ID_BYTES, FindError

MAX_PAYLOAD_BYTES = 16 * 1024
MAX_TIMING = 256
"""A zone or a cron is cut to this many characters, which is still too long if it was."""
MAX_SUSPECTS = 5000
"""The most bad timings that a survey leaves for the next."""
AT_ONCE = 250
"""The event loop has a turn after this many rows or timings have been judged."""
BAD_ID = f"its id is missing, or it or the tenant is longer than {MAX_ID_BYTES} bytes"

Row = tuple[str | None, str, bool, str, str, float | None, str | None, str | None]
"""Tenant, id, whether the id is a number, zone, cron, `since`, and the payload and the args as JSON."""


class Judge(Protocol):
    def __call__(self, timing: Timing, if_due: bool = False) -> str | None:
        """Says what is wrong with a timing. With `if_due`, it may pass over one that is not due."""


class TooManyRows(FindError):
    """A limit was passed."""


@dataclass(slots=True)
class BadRows:
    count: int = 0
    named: list[NamedRow] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    checked_to: str | None = None

    def add(self, key: str | None, tenant: str | None, message: str, count: int = 1) -> None:
        self.count += count
        if len(self.named) < MAX_NAMED:
            self.named.append(NamedRow.of(key, tenant, message))


@dataclass(frozen=True, slots=True)
class Wanted:
    """The rows that a run is for."""

    choice: Choice
    item: Item | None = None
    """Only the rows with this id, whatever their timing. Without a tenant, those of any tenant."""
    is_paced: bool = False
    """They are read slowly, and many such runs may be going, so few should be kept."""

    def takes(self, row: Row) -> bool:
        tenant, key, _, zone, cron, since, _, _ = row
        if item := self.item:
            return key == item.id and item.tenant_id in (None, tenant)
        if since is not None and self.choice.slot is not None and since > self.choice.slot:
            return False
        return self.choice.verdict(zone, cron) is not Verdict.NOT_DUE


@dataclass(frozen=True, slots=True)
class Selected:
    order: str
    """Two sources with the same text here sort their rows alike."""
    total: int | None
    """How many rows are wanted, without the `unusable`. None if only reading them all would tell."""
    unusable: BadRows
    """The wanted rows that have no usable id. No page has them."""
    all_overtaken: bool = False


@dataclass(frozen=True, slots=True)
class RowPage:
    rows: Sequence[Row]
    """In the order of their keys. Some may be repeated, or not wanted."""
    is_last: bool


class RowSource(Protocol):
    """It holds no transaction between calls. Each raises FindError or a Refusal."""

    async def survey(self, after: int, until: int, judge: Judge, checked: Checked) -> BadRows:
        """Show the judge at least the timings that were bad, and those that may be due in (after, until]."""

    async def select(self, wanted: Wanted) -> Selected:
        """Get ready to read."""

    async def read(self, after: Item | None, until: Item | None, size: int) -> RowPage:
        """About `size` of the selected rows in (after, until]. Only the last page may be empty."""

    async def close(self) -> None:
        """Let go of the backend, promptly and without raising. A later call connects again."""


async def survey_all(pages: AsyncIterable[Sequence[Row]], judge: Judge) -> BadRows:
    """For a source that can only be read whole."""
    bad, fault_of = BadRows(), lru_cache(maxsize=8192)(judge)
    async for rows in pages:
        for at in range(0, len(rows), AT_ONCE):
            for tenant, key, _, zone, cron, _, _, _ in rows[at : at + AT_ONCE]:
                if fault := fault_of((zone, cron)):
                    bad.add(key, tenant, fault)
            await asyncio.sleep(0)
    return bad
