"""Asking a source of forEach when its rows are due."""

from basalt.api.reasons import Problem
from basalt.api.status.rows import Lookup
from basalt.api.status.run import Item
from basalt.cadence.errors import quoted
from basalt.core.row_requests import Checked, LookUp, Survey, Surveyed
from basalt.core.row_slots import Choice, Timetable, next_for_row
from basalt.finders.row_source import Row, RowSource, Wanted
from basalt.runtime.sweeps.outlet import problem_of

PAGE = 1000


async def survey(order: Survey, source: RowSource) -> Surveyed | Problem:
    timetable = Timetable(order)
    try:
        bad = await source.survey(order.after, order.until, timetable.see, order.checked)
    except Exception as error:
        return problem_of(error)
    finally:
        await source.close()
    return Surveyed(
        timetable.until,
        sorted(timetable.is_live),
        frozenset(slot for slot, is_live in timetable.is_live.items() if not is_live),
        timetable.next,
        timetable.own_times,
        bad.count,
        tuple(bad.named),
        Checked(bad.timings, bad.checked_to),
    )


async def one_row(source: RowSource, wanted: Wanted) -> Row | str:
    """The selected row that has the wanted id, or why there is no such one."""
    assert wanted.item
    found: dict[str | None, Row] = {}
    after = None
    while len(found) < 2:
        page = await source.read(after, None, PAGE)
        found = {row[0]: row for row in reversed(page.rows) if wanted.takes(row)} | found
        if page.is_last:
            break
        after = Item(page.rows[-1][1], page.rows[-1][0])
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        return f"several tenants have a row with the id {quoted(wanted.item.id)}; name the tenant"
    return f"the source has no row with the id {quoted(wanted.item.id)}"


async def look_up(order: LookUp, source: RowSource, now: float) -> Lookup:
    wanted = Wanted(Choice(order.cadence, None, None), order.item)
    try:
        await source.select(wanted)
        row = await one_row(source, wanted)
    except Exception as error:
        row = problem_of(error).message
    finally:
        await source.close()
    if isinstance(row, str):
        return Lookup(order.request, row, refused=True)
    return next_for_row(order.request, order.cadence, (row[3], row[4]), row[5], now)
