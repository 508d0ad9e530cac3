"""The clock changes of the coming year, at which schedulers disagree with each other."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from basalt.cadence import Cadence
from basalt.cadence.sources import Pattern
from basalt.cadence.zones import DAY, era_at


class Change(NamedTuple):
    at: int
    shift: int
    """By how many seconds the clock moves."""
    day: str
    """The local day and the zone, in words."""


@lru_cache(maxsize=1024)
def in_year(zone: str, start: int) -> list[Change]:
    changes, era = [], era_at(zone, start)
    while era.end < start + 366 * DAY:
        following = era_at(zone, era.end)
        if following.offset != era.offset:
            day = f"{datetime.fromtimestamp(era.end + following.offset, UTC):%Y-%m-%d} in {zone}"
            changes.append(Change(era.end, following.offset - era.offset, day))
        era = following
    return changes


def notes(cadence: Cadence, start: int, scheduler: str) -> Iterator[str]:
    """A sentence for each change that skips or repeats a time of the cadence."""
    (source,) = cadence.sources
    if not isinstance(source, Pattern):
        return
    for at, shift, day in in_year(cadence.zone, start):
        first = at + era_at(cadence.zone, at - 1).offset + min(shift, 0)
        walls = (divmod(wall, DAY) for wall in range(first, first + abs(shift), 60))
        if any(source.days.has(date) and source.times.minutes >> second // 60 & 1 for date, second in walls):
            if shift > 0:
                verb, ours = "skip", "runs as the gap ends" if source.fixed else "has no slot in the gap"
            else:
                verb = "repeat"
                ours = "runs on the first pass only" if source.fixed else "runs on both passes"
            yield (
                f"On {day} the clocks {verb} the time of a run. The Schedule {ours}, where {scheduler} may "
                "drop, move or repeat a run."
            )
