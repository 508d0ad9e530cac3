"""Comparing the slots that one definition has under two versions of its Calendar."""

from calendar import monthrange
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from basalt.cadence import day_sets, days, open_days
from basalt.cadence.day_sets import DaySet
from basalt.cadence.definition import with_calendar
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.slots import Cadence
from basalt.cadence.sources import Interval, Pattern, Source
from basalt.cadence.zones import DAY, era_at


@lru_cache(maxsize=256)
def in_common(cadence: Cadence, other: Cadence) -> Cadence:
    """The slots that both have."""
    return _narrowed(cadence, other, lambda ours, theirs: ours & theirs)


@lru_cache(maxsize=256)
def only_in(cadence: Cadence, other: Cadence) -> Cadence:
    """The slots that `other` lacks."""
    return _narrowed(cadence, other, lambda ours, theirs: ours & ~theirs)


def last_day_behind(cadence: Cadence, slot: int) -> int:
    """The last of the days whose slots this one stands for."""
    (day, _), fields = _local(slot, cadence), cadence.fields
    if fields.business_day is not None:
        date = days.calendar_date(day)
        return day - date.day + monthrange(date.year, date.month)[1]
    if fields.on_closed_day is OnClosedDay.PREVIOUS and fields.open_days:
        return min(fields.open_days.first(day + 1), day_sets.LENGTH) - 1
    return day


@lru_cache(maxsize=1024)
def without_repeats_of(cadence: Cadence, slot: int, last_day: int) -> Cadence:
    """The cadence, with no slot after the day of `slot` that is written for a day up to `last_day`."""
    fields = cadence.fields
    if fields.open_days is None:
        return cadence
    day, second = _local(slot, cadence)
    past = day_sets.of_ranges([(0, day)])
    sources = []
    for placed, written in zip(cadence.sources, with_calendar(cadence, None).sources, strict=True):
        # A later time of day, from another expression, had not had its turn.
        has_run = isinstance(placed, Pattern) and (placed.times.first(0) or 0) <= second
        served = ((0, last_day),) if has_run else ()
        picked = written.picked if fields.business_day is None else placed.picked
        rule = fields.on_closed_day or OnClosedDay.SKIP
        coming = open_days.place(picked, served + cadence.closed.ranges, fields.open_days, rule)
        sources.append(placed._replace(listed=DaySet(day_sets.of(placed.picked) & past | coming.bits)))
    return replace(cadence, sources=tuple(sources))


def _local(slot: int, cadence: Cadence) -> tuple[int, int]:
    """The local day, and the second of it."""
    return divmod(slot + era_at(cadence.zone, slot).offset, DAY)


def _narrowed(cadence: Cadence, other: Cadence, keep: Callable[[int, int], int]) -> Cadence:
    """A calendar changes the days of each source and never its times. It moves the bounds only of `once`."""
    theirs: dict[object, int] = {}
    for source in other.sources if (cadence.start, cadence.end) == (other.start, other.end) else ():
        theirs[_times(source)] = theirs.get(_times(source), 0) | day_sets.of(source.picked)
    sources = (
        each._replace(listed=DaySet(keep(day_sets.of(each.picked), theirs.get(_times(each), 0))))
        for each in cadence.sources
    )
    return replace(cadence, sources=tuple(sources))


def _times(source: Source) -> object:
    return source.seconds if isinstance(source, Interval) else source.times
