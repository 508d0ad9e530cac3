"""The launches that a live object has ahead of it. They are those of `basalt next`, delayed by `spread`."""

from bisect import bisect_right
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from basalt.cadence import Cadence
from basalt.cadence.zones import DAY
from basalt.cli.live.bodies import salvaging
from basalt.cli.timetable.holds import Holds
from basalt.cli.triage import rows
from basalt.cli.triage.sources import Sources, offset_of
from basalt.cluster.client import Json

STEP = 15 * 60
_HOUR = 3600
_LISTED = 1600
"""A cadence with more slots than this in a day is counted, and not listed."""


class Quarter(NamedTuple):
    """The launches in one quarter of an hour."""

    first: int
    launches: int


@salvaging
def launch_after(body: Json, now: float, sources: Sources) -> int | None:
    when = None if rows.have_own_times(body) else sources.when(body)
    if when is None or (cadence := sources.cadence(body, when)) is None:
        return None
    offset = offset_of(body)
    slot = next(sources.holds(body, when).slots(cadence, offset, int(now) - offset), None)
    return slot and slot + offset


@lru_cache(maxsize=16384)
def _slots(cadence: Cadence, hour: int) -> list[int]:
    return cadence.newest(hour * _HOUR, (hour + 1) * _HOUR + DAY, _LISTED + 1)


def _counted(cadence: Cadence, offset: int, holds: Holds, after: int, until: int) -> list[Quarter]:
    named = {int(each) - delay for each in holds.skipped for delay in (0, offset)}
    skipped, found = [slot for slot in named if cadence.holds(slot)], []
    while first := next(holds.slots(cadence, offset, after, until), None):
        after = min(((first + offset) // STEP + 1) * STEP - 1 - offset, until)
        count = cadence.count(first - 1, after) - sum(first <= slot <= after for slot in skipped)
        found.append(Quarter(first + offset, count))
    return found


@lru_cache(maxsize=16384)
def _quarters(cadence: Cadence, offset: int, holds: Holds, now: int) -> tuple[Quarter, ...]:
    after, until = holds.part_of(now - offset, now - offset + DAY)
    if len(slots := _slots(cadence, (now - offset) // _HOUR)) > _LISTED:
        return tuple(_counted(cadence, offset, holds, after, until))
    slots = slots[bisect_right(slots, after) : bisect_right(slots, until)]
    if holds.skipped:
        slots = [slot for slot in slots if not holds.skips(slot, offset)]
    steps = (list(together) for _, together in groupby(slots, lambda slot: (slot + offset) // STEP))
    return tuple(Quarter(together[0] + offset, len(together)) for together in steps)


@salvaging
def launches(body: Json, now: int, sources: Sources) -> tuple[Quarter, ...] | None:
    """Those of the 24 hours after `now`, or None if the clock alone does not tell them."""
    if (when := sources.when(body)) is None:
        return None
    holds, offset = sources.holds(body, when), offset_of(body)
    after, until = holds.part_of(now - offset, now - offset + DAY)
    if after >= until:
        return ()
    cadence = sources.cadence(body, when)
    return _quarters(cadence, offset, holds, now) if cadence else None
