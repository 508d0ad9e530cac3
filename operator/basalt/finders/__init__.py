"""Where a Reconciler's items and the rows of forEach come from.

The finders are imported on first use: an operator with no use for them never loads asyncpg, and
`basalt scan-sql` loads no client at all.
"""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from basalt.api.finders.find import Find
from basalt.api.reasons import NEEDS_A_PERSON, Problem
from basalt.core.identity import Owner
from basalt.finders.finder import Finder

if TYPE_CHECKING:
    from basalt.egress import Egress
    from basalt.finders.row_source import RowSource


async def finder_for(find: Find, owner: Owner, egress: "Egress") -> Finder:
    """A finder for one run. It connects when it is first asked for a page."""
    if find.postgres:
        # The import takes tens of milliseconds, which the clock cannot spare.
        await asyncio.to_thread(import_module, "basalt.finders.postgres")
        from basalt.finders.postgres import PostgresFinder

        return PostgresFinder(find.postgres, owner, egress)
    from basalt.finders.http import HttpFinder

    assert find.http
    return HttpFinder(find.http, owner, egress)


async def rows_of(find: Find, owner: Owner, egress: "Egress") -> "RowSource":
    """The same for one run or survey of forEach."""
    if find.postgres:
        await asyncio.to_thread(import_module, "basalt.finders.scanned_rows")
        from basalt.finders.postgres_rows import QueryRows
        from basalt.finders.scanned_rows import ScannedRows

        return (ScannedRows if find.postgres.scan_function else QueryRows)(find.postgres, owner, egress)
    from basalt.finders.http_rows import HttpRows

    assert find.http
    return HttpRows(find.http, owner, egress)


async def verify(find: Find, owner: Owner, egress: "Egress") -> Problem | None:
    """Find, without dialling the source, what would fail every run. An outage is no such fault."""
    from basalt.egress import Refusal

    finder = await finder_for(find, owner, egress)
    try:
        await finder.verify()
    except Refusal as refusal:
        if refusal.problem.reason in NEEDS_A_PERSON:
            return refusal.problem
    return None
